import sys

import numpy as np
import polars as pl
import pytest
from synthetic import coverage, rmse, table, themed

import ccp

WHOLE = table(10_000, effect=themed, users=250, items=120).select("user", "item", "rating", "genre")
TRAIN, TEST = WHOLE[:8000], WHOLE[8000:]
TITLES = [{"item": n, "title": f"{'Odd' if n % 2 else 'Even;'}\nfilm over {n}"} for n in range(120)]


def mine(ratings, **options):
    return ccp.parse(ccp.dumps(ccp.mine(ratings, purpose="ratings", **options)))


def themes(rules):
    return [rule for rule in rules.rules if any(p.deviation for p in rule.preferences)]


@pytest.fixture(scope="module")
def rules():
    return mine(TRAIN, items=TITLES)


def test_a_planted_theme_is_found_and_named(rules):
    (theme,) = themes(rules)
    sides = theme.preferences[0].sides
    assert {int(item) % 2 for item in sides[0]} ^ {int(item) % 2 for item in sides[-1]} == {0, 1}
    user = max(range(250), key=lambda n: np.sin(n * 12.9898))
    tastes = ccp.Model(rules, TRAIN).explain({"user": user, "item": 1}).tastes
    liked, disliked = max(tastes, key=tastes.get).split("” over “")
    assert liked.startswith("leans to “Odd film over ")
    assert (liked.count("Odd"), disliked.count("Even")) == (2, 2)


def test_a_theme_pays_and_the_intervals_stay_honest(rules):
    model = ccp.Model(rules, TRAIN)
    assert rmse(model, TEST) < 0.8 < 0.9 < TEST["rating"].std()
    assert 0.75 < coverage(model, TEST) < 0.87


def test_row_order_does_not_matter(rules):
    shuffled = TRAIN.sample(fraction=1, shuffle=True, seed=1)
    assert ccp.dumps(mine(shuffled, items=TITLES)) == ccp.dumps(rules)


def test_themes_count_among_the_general_rules():
    assert not mine(TRAIN, max_rules=0, individual=False).rules


def test_no_theme_comes_of_noise():
    assert not themes(mine(table(7000, 0, lambda t: np.cos(t["item"]) / 2, items=1500)))


def test_a_small_table_spends_no_time_on_themes(monkeypatch):
    monkeypatch.setitem(sys.modules, "ccp.mining.latent", None)
    assert not themes(mine(TRAIN[:2500]))


def test_where_popular_items_are_better_an_unseen_item_is_taken_for_a_rare_one():
    rng = np.random.default_rng(0)
    item = (rng.random(7000) ** 3 * 2000).astype(int)
    rating = 2.3 + 0.35 * np.log(np.bincount(item)[item]) + rng.normal(0, 0.7, 7000)
    user, rating = rng.integers(300, size=7000), rating.round().clip(1, 5)
    model = ccp.Model(mine(pl.DataFrame({"user": user, "item": item, "rating": rating})))
    assert model.predict({"item": "new"}).rating < 2.6 < 3 < rating.mean()
