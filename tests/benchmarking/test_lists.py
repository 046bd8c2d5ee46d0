from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse
from sklearn.metrics import ndcg_score

from ccp.benchmarking.lists import ease, peers, trial
from ccp.benchmarking.lists.measures import NOTHING, Wanted
from ccp.benchmarking.lists.trial import ListTrial
from ccp.benchmarking.runner import benchmark
from ccp.benchmarking.study import Study
from ccp.errors import TableError


def wandering_log():
    """Each user walks along a ring of 100 items, in steps of one or two."""
    rng = np.random.default_rng(0)
    start = datetime(2024, 1, 1)
    return pl.DataFrame(
        {"user": f"u{user}", "item": f"i{item % 100}", "when": start + timedelta(days=day)}
        for user in range(150)
        for day, item in enumerate(rng.integers(100) + rng.integers(1, 3, 14).cumsum())
    ).sample(fraction=1, shuffle=True, seed=0)


def choices(text, *more):
    """From "ax ay bx": a row for each word, and a column for each of its letters."""
    return [dict(zip(("user", "item", *more), word, strict=True)) for word in text.split()]


def lists_for(method, train, test, **options):
    found = ListTrial(Study.of(train, test=test, task="lists", **options), 0)
    ids = list(found._items)
    return ["".join(ids[i] for i in row if i != NOTHING) for row in found.answer(method).lists]


LOG = wandering_log()


@given(st.permutations(range(14)), st.sets(st.integers(0, 13), min_size=1))
def test_ndcg_is_scikit_learns(order, items):
    wanted = Wanted.of(np.zeros(len(items), int), np.array(list(items)), 14)
    expected = ndcg_score([[item in items for item in order]], [range(14, 0, -1)], k=10)
    assert wanted.ndcg(np.array([order[:10]])) == approx([expected])


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_ease_is_a_ridge_regression_of_each_item_on_the_others(shape):
    chosen = np.random.default_rng(0).random(shape).round()
    expected = np.empty(shape)
    for item in range(shape[1]):
        others = np.delete(chosen, item, axis=1)
        gram = others.T @ others + 3 * np.eye(shape[1] - 1)
        expected[:, item] = others @ np.linalg.solve(gram, others.T @ chosen[:, item])
    matrix = sparse.csr_matrix(chosen)
    assert ease.fit(matrix, 3)[1](matrix) == approx(expected, abs=1e-5)


def test_the_baselines_find_what_there_is_to_find():
    found = benchmark(LOG, methods=list(peers.PEERS))
    ndcg = {row["method"]: row["ndcg"] for row in found}
    assert found.heading[1:3] == ("lists", "latest")
    assert ndcg["EASE with recency"] > 1.3 * ndcg["EASE"]
    assert min(ndcg["EASE"], ndcg["ALS"], ndcg["Item KNN"]) > 3 * ndcg["Most popular"]
    assert {row["items"] for row in found} == {100}
    assert [note.split(":")[0] for note in found.notes] == ["Own most frequent is left out"]


def test_large_tables_are_cut_down_and_it_shows(monkeypatch):
    monkeypatch.setattr(ease, "MOST_INVERTED", 30)
    monkeypatch.setattr(trial, "MOST_QUERIES", 50)
    monkeypatch.setattr(peers, "MOST_VALIDATED_USERS", 20)
    whole = benchmark(LOG, methods="ease")
    monkeypatch.setattr(peers, "BATCH", 700)
    found = benchmark(LOG, methods="ease")
    assert (found[0]["items"], len(found.runs[0].tally.units)) == (30, 50)
    assert found[0]["ndcg"] == whole[0]["ndcg"] > 0
    assert 0 < found[0]["coverage"] <= 0.3
    assert found.notes == ["a random 50 of the lists are asked for"]


def test_measures_over_the_whole_catalogue():
    train, test = choices("aw bw cw bx cx cy"), choices("ay az bz")
    assert lists_for("Most popular", train, test) == ["xy", "y"]
    [row] = benchmark(train, test=test, items=[{"item": "z", "size": 1}], methods="most popular")
    second = 1 / np.log2(3)
    assert row["ndcg"] == approx(second / (1 + second) / 2)
    assert [row[m] for m in ("recall", "hit_rate", "coverage", "items")] == [0.25, 0.5, 0.5, 3]


def test_where_users_come_back_lists_keep_their_own_items():
    train, test = choices("ay ay ax bx bw cx cw"), choices("ay dx")
    assert lists_for("Own most frequent", train, test) == ["yxw", "xwy"]


def test_only_liked_rows_are_to_be_found_each_in_its_context():
    train = choices("aw2s ax4h bx3s by3h", "rating", "mood")
    test = choices("ay5s az3h av4h bw1s", "rating", "mood")
    found = ListTrial(Study.of(train, test=test, task="lists", context="mood"), 0)
    asked = [tuple(found.queries.record(row).values()) for row in range(len(found.queries))]
    assert dict(zip(asked, found._wanted.sizes, strict=True)) == {("a", "s"): 1, ("a", "h"): 2}
    with pytest.raises(TableError, match="nothing to find"):
        benchmark(train, test=test[3:], task="lists")


def test_no_method_sees_the_test_items():
    train, test = LOG[:600], LOG[600:700]
    tests = test, test.with_columns(pl.col("item").reverse())
    for method in set(peers.PEERS) - {"Own most frequent"}:
        assert lists_for(method, train, tests[0]) == lists_for(method, train, tests[1])


def test_the_command(cli, folder):
    text = cli("benchmark ratings.csv --task lists --plot p.svg").out
    assert "ratings.csv: lists, holdout, 1 run" in text
    assert text.splitlines()[2].split()[5:] == ["recall", "hits", "cover", "items", "secs"]
    assert "The rules (weighted, nDCG" in text
    assert b"<svg" in (folder / "p.svg").read_bytes()
