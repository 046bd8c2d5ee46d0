import sys
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import ndcg_score
from synthetic import table

from ccp.benchmarking import protocols, runner, significance
from ccp.benchmarking.ratings import measures

RATINGS = table(600, effect=lambda t: (t["mood"] == "sad") * 1.5, users=30)
USER, ITEM = RATINGS["user"].to_numpy(), RATINGS["item"].to_numpy()
rows = st.lists(
    st.tuples(st.integers(0, 2), st.integers(0, 6), st.integers(0, 3)), min_size=1, max_size=40
)


def test_cold_start_protocol():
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
def test_held_out_protocols(protocol, group):
    found = protocols.splits(protocol, USER, ITEM, 3, 1, 8, 0)
    assert sorted(np.concatenate([s.test for s in found])) == list(range(600))
    assert not any(set(group[s.train]) & set(group[s.test]) for s in found)


@given(rows)
def test_pair_accuracy_counts_pairs(rows):
    agreement = [
        (np.sign((a[1] - b[1]) * (a[2] - b[2])) + 1) / 2
        for a, b in combinations(rows, 2)
        if a[0] == b[0] and a[1] != b[1]
    ]
    assert measures.pair_accuracy(*np.array(rows).T) == (
        approx(np.mean(agreement)) if agreement else None
    )


@given(rows)
def test_ndcg_is_scikit_learns(rows):
    user, gain, predicted = np.array(rows).T
    each = [
        ndcg_score([gain[user == u]], [predicted[user == u]], k=10)
        for u in set(user)
        if np.ptp(gain[user == u])
    ]
    assert measures.ndcg(user, gain, predicted) == (approx(np.mean(each)) if each else None)


def test_significance():
    assert significance.holm([0.04, 0.01, 0.03, 0.5]) == approx([0.09, 0.04, 0.09, 0.5])
    ours = np.arange(20.0)
    errors = {"weighted": ours, "poor": ours + 1, "good": ours - 1, "same": ours}
    assert [c.outcome for c in significance.compare(errors, ["weighted"])] == [
        "better",
        "worse",
        "unclear",
    ]


def test_no_method_sees_the_test_ratings(monkeypatch):
    seen, scored = [], runner._scored
    monkeypatch.setattr(
        runner,
        "_scored",
        lambda answer, *rest: seen.append(answer.rating.tolist()) or scored(answer, *rest),
    )
    for test in RATINGS[400:], RATINGS[400:].with_columns(rating=9 - pl.col("rating")):
        runner.benchmark(RATINGS[:400], test=test)
    half = len(runner.OURS) + len(runner.PEERS)
    assert len(seen) == 2 * half
    assert seen[:half] == seen[half:]
    assert {len(ratings) for ratings in seen} == {200}


def test_the_command(cli, folder):
    RATINGS.write_csv("t.csv")
    line = "benchmark t.csv --parts 2 --repeats 1 "
    found = cli(line + "--format json --plot p.png").json
    rmse = {method["method"]: method["rmse"] for method in found["methods"]}
    assert (
        max(rmse["weighted"], rmse["Ridge"], rmse["CAMF-C"])
        < 0.9 * rmse["SVD++"]
        < rmse["Random Guess"]
    )
    assert {comparison["pairs"] for comparison in found["comparisons"]} == {30}
    assert (folder / "p.png").read_bytes().startswith(b"\x89PNG")
    text = cli(line + "--methods weighted,svd++").out
    assert (
        f"{rmse['weighted']:.3f}) beat the best baseline (SVD++, {rmse['SVD++']:.3f})"
        in " ".join(text.split())
    )
    assert cli(line + "--methods pmf --format csv").out.startswith("method,rmse,")
    assert "no user has more than 99 ratings" in cli(line + "--per-user 99").err


def test_without_the_extra(cli, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("ccp.benchmarking.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "surprise", None)
    result = cli("benchmark ratings.csv")
    assert (result.status, 'pip install ".[benchmark]"' in result.err) == (2, True)


def test_benchmark_says_what_reading_the_tables_noticed(tmp_path):
    for name in "train.csv", "test.csv":
        (tmp_path / name).write_text("user;item;rating;price\na;x;4;1.500\nb;y;2;2.500\nb;x;;\n")
    found = runner.benchmark(tmp_path / "train.csv", test=tmp_path / "test.csv", methods="weighted")
    said = (
        'in "price", 1.500 is read as 1.5; '
        "if that is wrong, save the file without thousands separators",
        "1 row without a rating; they count only as choices",
    )
    assert found.notes == [
        f"{tmp_path / name}: {note}" for name in ("train.csv", "test.csv") for note in said
    ]
