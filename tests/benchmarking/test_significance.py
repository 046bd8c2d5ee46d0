import numpy as np
import pytest
from pytest import approx
from scipy import stats

from ccp.benchmarking.significance import NDCG, RMSE, Evidence, Tally, compare


def compared(measure, user, ours, theirs, runs=1):
    evidence = (Evidence.of(measure, [Tally.of(user, scores)] * runs) for scores in (ours, theirs))
    return compare(measure, ("ours", "theirs"), *evidence)


def test_with_one_case_a_user_it_is_the_paired_t_interval():
    ours, theirs = np.random.default_rng(0).random((2, 30))
    found = compared(NDCG, np.arange(30), ours, theirs)
    assert (found.low, found.high) == approx(stats.ttest_rel(theirs, ours).confidence_interval())
    assert found.p == approx(stats.wilcoxon(theirs, ours).pvalue)


def test_the_interval_of_rmse_is_that_of_resampling_whole_users():
    rng = np.random.default_rng(0)
    user = rng.integers(200, size=4000)
    ours, theirs = (rng.normal(size=(2, 200))[:, user] + rng.normal(size=(2, 4000))) ** 2
    weights = rng.multinomial(200, np.full(200, 1 / 200), 2000)
    rmse = [
        np.sqrt(weights @ np.bincount(user, squares) / (weights @ np.bincount(user)))
        for squares in (ours, theirs)
    ]
    found = compared(RMSE, user, ours, theirs)
    assert found.gap == approx(np.sqrt(theirs.mean()) - np.sqrt(ours.mean()))
    assert found.high - found.gap == approx(1.96 * np.std(rmse[1] - rmse[0]), rel=0.06)


def test_repeating_a_run_is_no_further_evidence():
    ours, theirs = np.random.default_rng(0).random((2, 30))
    once, often = (compared(RMSE, np.arange(30), ours, theirs, runs) for runs in (1, 10))
    assert (often.low, often.high, often.p) == approx((once.low, once.high, once.p))


@pytest.mark.parametrize(
    ("measure", "shift", "outcome"),
    [(RMSE, 1, "better"), (RMSE, -1, "worse"), (NDCG, 1, "worse"), (NDCG, 0, "tie")],
)
def test_outcomes(measure, shift, outcome):
    ours = np.arange(1.0, 21)
    found = compared(measure, np.arange(20), ours, ours + shift)
    assert found.outcome == found.wilcoxon == outcome


def test_one_user_shows_nothing():
    found = compared(RMSE, np.zeros(50, int), np.zeros(50), np.ones(50))
    assert (found.gap, found.low, found.outcome, found.wilcoxon) == (1, None, "tie", "tie")
