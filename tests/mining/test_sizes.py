"""What only large or wide tables meet, with every threshold forced low."""

import warnings

import numpy as np
import polars as pl
import pytest
from pytest import approx
from synthetic import rmse, table, themed

import ccp
from ccp.arrays import threads
from ccp.engine import scorer, tastes
from ccp.mining import (
    bundles,
    design,
    drafts,
    effects,
    factors,
    general,
    interactions,
    likelihood,
    narrowing,
    odds,
    paper_form,
    sample,
    themes,
    variances,
)
from ccp.mining.api import mine_report

LOW = {
    bundles: {"FEW_COMBINATIONS": 4},
    effects: {
        "ROWS_AT_ONCE": 100,
        "ROWS_CHECKED": 200,
        "CHECKED_TABLES": (1, 2),
        "LARGE_TABLES": (1, 2),
    },
    design: {"SCIPY_FROM": 0},
    drafts: {"LONG_LADDER": 3, "RATINGS_FOR_TIERS": 100, "RATINGS_FOR_RANKS": 100},
    factors: {"ITEMS_AT_ONCE": 16},
    general: {"ROWS_REFITTED": 400, "MOST_REFITTED": 3},
    interactions: {"ROWS_SCREENED": 400, "SCREENING_BUDGET": 2000, "MOST_SINGLES": 5},
    likelihood: {"CELLS_AT_ONCE": 5000},
    odds: {"ENTRIES_AT_ONCE": 500},
    sample: {"ROWS_AT_ONCE": 300},
    scorer: {"BUDGET": 2000},
    tastes: {"ROWS_AT_ONCE": 100},
    themes: {"SMALL_TABLE": 1, "SCREENED_USERS": 20, "SCREENED_ITEMS": 10, "LEAST_PRIOR_GAIN": 0},
    threads: {"LEAST_SIZE": 0},
    variances: {"LARGE_TABLES": (1, 2), "LARGEST_BLOCK": 20, "MOST_ROWS": 300},
}


@pytest.fixture
def as_if_large(monkeypatch):
    for module, constants in LOW.items():
        for name, value in constants.items():
            monkeypatch.setattr(module, name, value)
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        yield


def mine(ratings, **options):
    return ccp.parse(ccp.dumps(ccp.mine(ratings, purpose="ratings", **options)))


def ordinary(t):
    by_genre = (t["genre"] == "a") * (np.sin(t["user"]) + (t["mood"] == "sad"))
    return by_genre + 0.5 * np.cos(t["item"]) + 0.4 * (t["company"] == "kids") + themed(t, 0.5)


WHOLE = table(2000, effect=ordinary, users=40, items=30)
TRAIN, TEST = WHOLE[:1500], WHOLE[1500:]


def test_the_paths_of_large_tables_predict_as_well_in_any_row_order(request):
    plain = rmse(ccp.Model(mine(TRAIN), TRAIN), TEST)
    request.getfixturevalue("as_if_large")
    rules = mine(TRAIN)
    assert rmse(ccp.Model(rules, TRAIN), TEST) < plain * 1.02
    assert ccp.dumps(mine(TRAIN.sample(fraction=1, shuffle=True, seed=0))) == ccp.dumps(rules)


@pytest.mark.parametrize(
    "ratings",
    [
        table(2),
        table(500),
        table(500).with_columns(user=1),
        table(500).with_columns(item=1).drop("genre", "country"),
        table(500).with_columns(user=pl.int_range(500), item=pl.int_range(500)),
        table(500).with_columns(rating=pl.col("item") % 2 + 1),
        table(500).select("user", "item", "rating"),
    ],
)
def test_the_paths_of_large_tables_divide_by_no_zero(as_if_large, ratings):
    predicted = ccp.Model(mine(ratings), ratings).predict_many(ratings).ratings
    assert 1 <= predicted.min() <= predicted.max() <= 5


def test_no_size_is_a_cliff_for_the_tastes(monkeypatch):
    """Across the sizes where doubtful tastes fade out, a few more rows change little."""
    sizes = []
    for first in 1500, 1470, 30, 0:
        monkeypatch.setattr(variances, "LARGE_TABLES", (first, first + 1500))
        sizes.append(mine(TRAIN).settings.taste)
    assert sizes[0] != sizes[-1]
    for before, after in sizes[:2], sizes[2:]:
        assert [after.get(name, 0) for name in before] == approx([*before.values()], abs=0.04)


def test_a_few_more_ratings_draw_nearly_the_same_sample(monkeypatch):
    drawn = []

    def record(coded):
        rows = coded.rows.take(coded.some_users(500, 15))
        ids = coded.ids.members
        items = [ids[level] for level in coded.ids.single[rows.item]]
        drawn.append({*zip((rows.users[user] for user in rows.user), items, strict=True)})
        return learn(coded)

    learn = variances.learn
    monkeypatch.setattr(variances, "learn", record)
    ratings = table(1500, users=100, items=500)
    for part in ratings, ratings.filter(pl.col("user") > 0, pl.col("item") > 4):
        mine(part)
    assert len(drawn[0] & drawn[1]) > 0.9 * len(drawn[0])


def test_of_too_many_columns_the_strongest_are_mined(monkeypatch):
    monkeypatch.setattr(narrowing, "MOST_COLUMNS", 1)
    ratings = table(600, effect=lambda t: 1.0 * (t["weather"] == "sun") + (t["country"] == "it"))
    report = mine_report(ratings, purpose="ratings")
    named = {c.name for rule in report.rules.rules for c in rule.conditions}
    assert named == {"weather"}
    assert [note.split(",")[0] for note in report.notes] == ["of 3 contexts", "of 2 attributes"]


def test_the_papers_form_keeps_the_rules_with_the_most_ratings(monkeypatch):
    def ratings_of(report):
        rules = report.rules.rules
        return [[int(r.remark.split()[0]) for r in rules if bool(r.user) == own] for own in (0, 1)]

    every = ratings_of(mine_report(TRAIN[:300], method="reorder"))
    monkeypatch.setattr(paper_form, "MOST_RULES", 5)
    report = mine_report(TRAIN[:300], method="reorder")
    assert [sorted(part) for part in ratings_of(report)] == [sorted(part)[-5:] for part in every]
    assert len(report.notes) == 2
