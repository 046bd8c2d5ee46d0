import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import table

from ccp.benchmarking import protocols
from ccp.errors import TableError

RATINGS = table(600, users=30)
USER, ITEM = RATINGS["user"].to_numpy(), RATINGS["item"].to_numpy()


def latest(user, time, seed=0):
    found = protocols.latest(np.array(user), np.array(time, float), np.random.default_rng(seed))
    return found.nonzero()[0].tolist()


def test_cold_start():
    found = protocols.splits("cold-start", USER, ITEM, 5, 2, 8, 0)
    subsets = [set(USER[np.append(s.train, s.test)]) for s in found]
    assert subsets[:5] == subsets[5:]
    assert sum(map(len, subsets[:5])) == len(set().union(*subsets)) == 30
    assert all(
        np.bincount(USER[s.train]).max() == 8 and not set(s.train) & set(s.test) for s in found
    )
    assert np.ptp([len(s.train) + len(s.test) for s in found]) < 15
    assert set(found[0].train) != set(found[5].train)


@pytest.mark.parametrize(
    ("protocol", "group"), [("k-fold", np.arange(600)), ("users", USER), ("items", ITEM)]
)
def test_folds(protocol, group):
    found = protocols.splits(protocol, USER, ITEM, 3, 1, 8, 0)
    assert sorted(np.concatenate([s.test for s in found])) == list(range(600))
    assert not any(set(group[s.train]) & set(group[s.test]) for s in found)


def test_holdout_is_one_fold():
    [split] = protocols.splits("holdout", USER, ITEM, 5, 1, 8, 0)
    assert (len(split.test), sorted([*split.train, *split.test])) == (120, list(range(600)))


def test_latest_holds_out_a_fifth_of_each_user_and_at_most_five():
    user = [0] * 4 + [1] * 11 + [2] * 40
    assert latest(user, range(55)) == [13, 14, *range(50, 55)]


def test_latest_holds_out_whole_baskets_but_not_an_only_one():
    assert latest([0, 0, 0, 0, 0, 1, 1], [9, 1, 9, 1, 9, 5, 5]) == [0, 2, 4]


def test_rows_without_a_date_train():
    assert latest([0] * 5 + [1] * 5, [np.nan] * 6 + [3, 2, 1, np.nan]) == [6]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 40)), min_size=1, max_size=50))
def test_no_user_trains_on_a_row_that_is_later_than_their_test_rows(rows):
    held = latest(*zip(*rows, strict=True))
    known = [row for place, row in enumerate(rows) if place not in held]
    for user, time in (rows[place] for place in held):
        assert max(when for who, when in known if who == user) <= time


def test_one_part_is_refused():
    with pytest.raises(TableError, match="2 or more"):
        protocols.splits("cold-start", USER, ITEM, 1, 1, 8, 0)


def test_latest_needs_dates():
    with pytest.raises(TableError, match="needs a column of dates"):
        protocols.splits("latest", USER, ITEM, 5, 1, 8, 0)
