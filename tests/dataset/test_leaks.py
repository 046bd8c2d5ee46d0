"""What holds the answer is told by its values, under any name. Strong real effects stay."""

import numpy as np
import polars as pl
import pytest
from polars import col
from surveying import surveyed

from ccp.dataset import leaks, profile

rng = np.random.default_rng(0)
ROWS = 1200
USER, ITEM = rng.integers(40, size=ROWS), rng.integers(60, size=ROWS)
QUALITY = rng.normal(0, 0.6, 60)[ITEM]
LIKING = 3 + QUALITY + rng.normal(0, 0.4, 40)[USER] + rng.normal(0, 0.6, ROWS)
NOISE, CAUSE = rng.normal(0, 0.7, ROWS), rng.integers(1, 6, ROWS)
RATING = col("rating")


@pytest.fixture(autouse=True, params=["small", "large"])
def size(request, monkeypatch):
    """A large table is first judged by some of its rows."""
    if request.param == "large":
        monkeypatch.setattr(leaks, "ROWS_TO_TELL", 400)
        monkeypatch.setattr(profile, "FIRST_ROWS", 119)


def role_of(values, name="x", effect=0):
    rating = (LIKING + effect).round().clip(1, 5)
    ratings = pl.DataFrame({"user": USER, "item": ITEM, "rating": rating})
    report = surveyed(ratings.with_columns(**{name: values}))
    return (
        report.columns[0].detail
        if report.columns[0].role == "set aside"
        else report.columns[0].role
    )


LEAKS = {
    "sub-rating": (RATING + NOISE).round().clip(1, 5),
    "out of a hundred": ((RATING + NOISE) * 20).round(1),
    "in words": pl.format("word{}", (RATING + NOISE).round().clip(1, 5)),
    "nearly always yes from 4 on": RATING + NOISE / 2 > 3.5,
    "the item's mean": RATING.mean().over("item").round(2),
    "the same in percent": (RATING.mean().over("item") * 20).round(),
    "the mean on a larger site": (QUALITY + 3.2).round(1),
    "the user's mean": RATING.mean().over("user"),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_leaks_are_set_aside(kind):
    assert role_of(LEAKS[kind]) == "would leak the rating"


def test_a_sub_rating_with_the_name_of_a_context():
    assert role_of(LEAKS["sub-rating"], "location") == "would leak the rating"


def test_strong_causes_stay():
    assert role_of(CAUSE, effect=(CAUSE - 3) * 0.6) == "context"
    assert role_of(CAUSE % 2, effect=CAUSE % 2 * 2 - 1) == "context"
    assert role_of((QUALITY * 30 + 100).round(1)) == "attribute"


def test_a_feeling_that_goes_with_the_rating_stays():
    assert role_of((RATING + NOISE * 3).round().clip(0, 6)) == "context"
