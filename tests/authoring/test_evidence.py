import numpy as np
import pytest
from pytest import approx

import ccp

rng = np.random.default_rng(3)
USER, ITEM, MOOD, HEAT = (rng.integers(size, size=400) for size in (12, 30, 3, 9))
RATING = np.clip(rng.integers(1, 4, size=400) + USER % 3 * (ITEM % 2), 1, 5)
ROWS = [
    {
        "user": u,
        "item": i,
        "mood": m or None,
        "heat": h,
        "genre": f"{i % 2}|{2 + i % 3}",
        "rating": r,
    }
    for u, i, m, h, r in zip(*(c.tolist() for c in (USER, ITEM, MOOD, HEAT, RATING)), strict=True)
]
ALL, ODD, THIRD = USER >= 0, ITEM % 2 == 1, ITEM % 3 == 0


def by_the_book(rows, level):
    """Least squares over every row, with the larger of the plain and the clustered variance."""
    x, y, user = level[rows] - level[rows].mean(), RATING[rows], USER[rows]
    slope, freedom = x @ y / (x @ x), len(x) - 2
    error = y - y.mean() - slope * x
    variance = error @ error / freedom / (x @ x)
    if (users := len(set(user))) >= 5:
        clustered = (np.bincount(user, x * error) ** 2).sum() / (x @ x) ** 2
        variance = max(variance, clustered * users / (users - 1))
    margin = (1.96 + 2.4 / freedom + 3.3 / freedom**2) * variance**0.5
    return slope - margin, slope + margin


@pytest.mark.parametrize(
    ("rule", "rows", "level"),
    [
        ("mood=1 ∧ heat∈<..4> | rating +1", ALL, (MOOD == 1) & (HEAT <= 4)),
        ("mood∈<?,2> | genre=1 ≻ others", MOOD != 1, ODD),
        ("heat∈<1..> | others ≻ item∈<3,4>", HEAT >= 1, -1 * np.isin(ITEM, [3, 4])),
        ("heat=2 | genre=1 ≻ genre=2", (HEAT == 2) & (ODD | THIRD), 0.5 * ODD - 0.5 * THIRD),
        ("(genre=1 ∧ genre=2) ≻ genre=0", ~ODD | THIRD, ODD - 0.5),
        ("[user 2]\ngenre=1 ≻ others by 1±1", USER == 2, ODD),
    ],
)
def test_the_gap_is_that_of_a_regression_over_all_its_rows(rule, rows, level):
    (found,) = ccp.check(f"context mood, heat\nattributes genre\n{rule}", ROWS).evidence
    assert found.interval == approx(by_the_book(rows, level * 1.0), abs=1e-5)
    assert found.ratings == (level if "rating" in rule else rows).sum()


def test_lines_that_claim_nothing_about_ratings_get_no_verdict():
    text = "genre=1 ≻ genre=0 by ±1\nnever genre=2\n[ranking]\ngenre=0 ≻ genre=1 by 1"
    assert ccp.check(text, ROWS) == ([], [])
