"""The array tools against plain lists."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccp.arrays import Ragged, combine, in_parallel, ints, renumber, threads

VALUES = st.integers(0, 5)


def lists_of_lists(size):
    """Of any lengths, or all of one."""
    one_width = st.integers(0, 3).flatmap(
        lambda width: st.lists(st.lists(VALUES, min_size=width, max_size=width), **size)
    )
    return one_width | st.lists(st.lists(VALUES, max_size=3), **size)


SIX_LISTS = lists_of_lists({"min_size": 6, "max_size": 6})


def as_lists(ragged):
    return [ragged[place].tolist() for place in range(len(ragged))]


@given(SIX_LISTS, SIX_LISTS, st.lists(VALUES))
def test_ragged_lists_behave_as_lists_do(lists, others, index):
    ragged, other, picks = Ragged.of(lists), Ragged.of(others), ints(index)
    assert as_lists(ragged.take(picks)) == [lists[place] for place in index]
    assert list(zip(*ragged.expand(picks), strict=True)) == [
        (position, value) for position, place in enumerate(index) for value in lists[place]
    ]
    assert as_lists(ragged.through(other)) == [
        sorted({mapped for value in values for mapped in others[value]}) for values in lists
    ]
    assert as_lists(Ragged.joined([ragged, other.shifted(9)])) == lists + [
        [value + 9 for value in values] for values in others
    ]
    beside = Ragged.side_by_side([(ragged, picks), (other, picks)], len(index))
    assert as_lists(beside) == [lists[place] + others[place] for place in index]


@given(st.lists(st.tuples(VALUES, VALUES, VALUES)), st.sampled_from([np.int8, np.intp]))
def test_combinations_are_numbered_in_order_and_the_codes_stay(rows, kind):
    columns = np.array(rows, kind).reshape(-1, 3).T.copy()
    some, group = combine(columns, len(rows))
    found = sorted(set(rows))
    assert [rows[row] for row in some] == found
    assert group.tolist() == list(map(found.index, rows))
    assert list(zip(*columns.tolist(), strict=True)) == rows


def test_keys_without_gaps_are_renumbered_into_a_copy():
    keys = np.array([1, 0, 2, 1])
    places = renumber(keys)[1]
    assert places.tolist() == keys.tolist() and not np.shares_memory(places, keys)


def test_parallel_work_keeps_its_order_and_its_errors(monkeypatch):
    monkeypatch.setattr(threads.os, "cpu_count", lambda: 2)
    both_started = threading.Barrier(2, timeout=20)

    def doubled(number):
        both_started.wait()
        return 2 * number

    assert in_parallel(doubled, range(6)) == [0, 2, 4, 6, 8, 10]
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda number: 1 / number, [1, 0])


def test_small_parts_stay_on_the_callers_thread():
    names = in_parallel(lambda _: threading.current_thread(), range(4), size=10)
    assert set(names) == {threading.current_thread()}


def test_another_thread_starts_none_of_its_own():
    def threads_used():
        return set(in_parallel(lambda _: threading.current_thread(), range(4)))

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(threads_used).result() == {
            pool.submit(threading.current_thread).result()
        }
