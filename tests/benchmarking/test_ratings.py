import pickle
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from synthetic import table

import ccp
from ccp.benchmarking.ratings import measures, peers
from ccp.benchmarking.ratings.trial import RatingTrial
from ccp.benchmarking.runner import benchmark
from ccp.benchmarking.study import Study
from ccp.cli import benchmark as command

RATINGS = table(600, effect=lambda t: (t["mood"] == "sad") * 1.5, users=30)
rows = st.lists(
    st.tuples(st.integers(0, 2), st.integers(0, 6), st.integers(0, 3)), min_size=1, max_size=40
)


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


def test_no_method_sees_the_test_ratings():
    tests = RATINGS[150:200], RATINGS[150:200].with_columns(rating=9 - pl.col("rating"))
    one, other = (RatingTrial(Study.of(RATINGS[:150], test=test), 0) for test in tests)
    for method in RatingTrial.methods:
        rating = one.answer(method).rating.tolist()
        assert (len(rating), rating) == (50, other.answer(method).rating.tolist())


def test_a_baseline_that_diverges_is_left_out(monkeypatch):
    monkeypatch.setattr(peers, "MOST_PAIRS_TO_TUNE", 0)
    wide = RATINGS.with_columns(pl.col("rating") * 1000)
    found = benchmark(wide, protocol="holdout", methods="weighted,svd++")
    assert found.methods == ["weighted"]
    assert found.notes == ["SVD++ is left out: it diverges on these ratings"]


def test_rows_that_an_export_doubled_count_once():
    study = Study.of(pl.concat([RATINGS, RATINGS]), protocol="holdout")
    assert len(study.splits[0].train) + len(study.splits[0].test) == len(RATINGS.unique())
    assert "doubled rows" in study.notes[-1]


def test_results_become_a_frame():
    found = benchmark(RATINGS[:400], test=RATINGS[400:], methods="weighted, global average")
    plain = np.sqrt(((RATINGS[400:]["rating"] - RATINGS[:400]["rating"].mean()) ** 2).mean())
    for frame in pd.DataFrame(found), pl.DataFrame(pickle.loads(pickle.dumps(found))):
        assert list(frame["method"]) == ["weighted", "Global Average"]
        assert frame["rmse"][1] == approx(plain) == frame["rmse"][0] + frame["gap"][1]
        assert 0 < frame["low"][1] < frame["gap"][1] < frame["high"][1]
        assert 0.7 < frame["in_interval"][0] < 0.95
    assert "Global Average" in found._repr_html_()


def test_the_command(cli, folder):
    RATINGS.write_csv("t.csv")
    line = "benchmark t.csv --parts 2 --repeats 1 --methods weighted,ccp,svd++"
    found = cli(line + ",ridge,camf-c,randomguess --format json")
    assert 'did you mean "Random Guess"?' in found.err
    found = cli(line + ",ridge,camf-c --format json --plot p.png").json
    rmse = {method["method"]: method["rmse"] for method in found["methods"]}
    assert max(rmse["weighted"], rmse["Ridge"], rmse["CAMF-C"]) < 0.9 * rmse["SVD++"]
    assert [comparison["pairs"] for comparison in found["comparisons"]] == [30] * 6
    assert (folder / "p.png").read_bytes().startswith(b"\x89PNG")

    text = " ".join(cli(line).out.split())
    gap = next(method for method in found["methods"] if method["method"] == "SVD++")
    margin = gap["high"] - gap["gap"]
    assert f"SVD++ {gap['rmse']:.3f} {gap['gap']:+.3f} {margin:.3f} behind" in text
    assert f"{rmse['weighted']:.3f}) beat the best baseline (SVD++, {rmse['SVD++']:.3f})" in text
    assert "by the paper's Wilcoxon test at 5%: CCP beats" in text
    assert cli(line + " --format csv").out.startswith("method,rmse,rmse_median,mae,mae_median,")


def test_a_log_of_a_long_run_shows_progress(cli, monkeypatch):
    line = "benchmark ratings.csv --protocol holdout --methods weighted,ridge"
    assert cli(line).err == ""
    monkeypatch.setattr(command, "QUIET_FOR", 0)
    assert cli(line).err.splitlines()[-1] == "Benchmarking: 1 of 2 done"


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--per-user 99", "no user has more than 99 ratings; lower --per-user"),
        ("--methods=", "--methods names no method"),
        ("--task list", 'did you mean "lists"?'),
        ("--test ratings.csv --protocol k-fold", "give --test or --protocol, not both"),
        ("--methods ease", 'no method "ease" for this task'),
    ],
)
def test_refusals(cli, flags, said):
    result = cli(f"benchmark ratings.csv {flags}")
    assert (result.status, said in result.err) == (2, True)


def test_without_the_extra(cli, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("ccp.benchmarking.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "surprise", None)
    assert callable(ccp.benchmark)
    result = cli("benchmark ratings.csv")
    assert (result.status, 'pip install ".[benchmark]"' in result.err) == (2, True)


def test_benchmark_says_what_reading_the_tables_noticed(tmp_path):
    for name in "train.csv", "test.csv":
        (tmp_path / name).write_text("user;item;rating;price\na;x;4;1.500\nb;y;2;2.500\nb;x;;\n")
    found = benchmark(tmp_path / "train.csv", test=tmp_path / "test.csv", methods="weighted")
    said = (
        'in "price", 1.500 is read as 1.5; '
        "if that is wrong, save the file without thousands separators",
        "1 row without a rating; they count only as choices",
    )
    assert found.notes == [
        f"{tmp_path / name}: {note}" for name in ("train.csv", "test.csv") for note in said
    ]
