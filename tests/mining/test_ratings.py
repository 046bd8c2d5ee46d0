import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from pytest import approx
from synthetic import rmse, table

import ccp
from ccp import Selector
from ccp.authoring.formatting import formatted


def mine(ratings, **options):
    return ccp.mine(ratings, purpose="ratings", **options)


def planted(t):
    return ((t["mood"] == "sad") & (t["company"] == "kids")) * (
        (t["genre"] == "a") * 0.5 - (t["genre"] == "b") * 0.5
    )


def people(t):
    return np.sin(t["user"]) * 0.5 + np.cos(t["item"]) * 0.4


def preferences(rules):
    return [p for rule in rules.rules for p in rule.preferences]


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_rule_is_recovered(seed):
    rules = mine(table(20_000, seed, lambda t: planted(t) + people(t)))
    (found,) = [rule for rule in rules.rules if len(rule.conditions) > 1]
    assert set(found.conditions) == {Selector("mood", "sad"), Selector("company", "kids")}
    assert found.preferences[0].sides == (("a",), ("b",))
    assert float(found.preferences[0].strength) == approx(1, rel=0.2)
    assert len(preferences(rules)) <= 15


def test_a_planted_shift_leaves_no_echo():
    rules = mine(
        table(20_000, effect=lambda t: 0.8 * (t["mood"] == "sad") * (t["weather"] == "rain"))
    )
    assert [(len(r.conditions), float(r.shift)) for r in rules.rules] == [(2, approx(0.8, rel=0.1))]


def test_one_users_taste_in_one_context_is_found():
    def effect(t):
        return 1.5 * (t["user"] == 3) * (t["company"] == "alone") * (t["genre"] == "c")

    (rule,) = [r for r in mine(table(8000, effect=effect, users=10)).rules if r.conditions]
    assert (rule.user, rule.conditions, rule.preferences[0].sides) == (
        "3",
        (Selector("company", "alone"),),
        (("c",), ()),
    )


@pytest.mark.parametrize("rows", [300, 2000, 20_000])
def test_noise_gives_next_to_nothing(rows):
    assert len(preferences(mine(table(rows)))) <= 3


def test_a_sparse_table_does_not_lose_to_the_mean():
    whole = table(3000, users=2500, items=2000)
    train, test = whole[:1000], whole[1000:]
    of_mean = np.sqrt(((test["rating"] - train["rating"].mean()) ** 2).mean())
    assert rmse(ccp.Model(mine(train), train), test) < of_mean * 1.003


@pytest.mark.parametrize("method", ["weighted", "reorder"])
def test_row_order_and_frame_library_do_not_matter(method):
    ratings = table(1500, effect=people)
    shuffled = ratings.sample(fraction=1, shuffle=True, seed=1).to_dicts()
    assert ccp.dumps(mine(ratings, method=method)) == ccp.dumps(mine(shuffled, method=method))


def test_hash_seed_does_not_matter(folder):
    command = [sys.executable, "-m", "ccp", "mine", "ratings.csv"]
    one, other = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": s}) for s in "12"
    )
    assert one == other


@pytest.mark.parametrize("method", ["weighted", "reorder"])
@pytest.mark.parametrize(
    "ratings",
    [
        table(50).with_columns(rating=4),
        table(50).with_columns(rating=0),
        table(50).with_columns(user=1),
        table(50).with_columns(item=1),
        table(1),
        table(2),
        table(50).with_columns(pl.col("rating") - 4),
        table(50).with_columns(pl.col("rating") * 1000),
        table(50).with_columns(pl.col("rating") / 1000),
        table(50).select("user", "item", "rating"),
        table(50).drop("genre", "country"),
        table(50).with_columns(mood=None),
    ],
)
def test_degenerate_tables(ratings, method):
    rules = ccp.parse(ccp.dumps(mine(ratings, method=method)))
    predicted = ccp.Model(rules, ratings).predict_many(ratings).ratings
    assert ratings["rating"].min() <= predicted.min() <= predicted.max() <= ratings["rating"].max()
    assert not ccp.check(rules).problems


@pytest.mark.parametrize("method", ["weighted", "reorder"])
def test_the_text_is_the_whole_model(folder, method):
    rules = mine("ratings.csv", method=method)
    text = ccp.dumps(rules)
    before, after = (
        ccp.Model(r, "ratings.csv").predict_many("ratings.csv") for r in (rules, ccp.parse(text))
    )
    assert before.ratings.tolist() == after.ratings.tolist()
    assert formatted(text) == text


def test_the_papers_form(folder):
    rules = mine("ratings.csv", method="reorder").rules
    assert {rule.user is None for rule in rules} == {True, False}
    assert all(
        [c.name for c in rule.conditions] == ["company", "mood"] and not rule.is_weighted
        for rule in rules
    )
    assert all(len(p.sides) == 2 and all(p.sides) for rule in rules for p in rule.preferences)


def test_limits_on_rules(folder):
    assert not mine("ratings.csv", max_rules=0, individual=False).rules
    rules = mine("ratings.csv", max_rules=2, individual=["ana"]).rules
    assert [(rule.user, rule.conditions[:1]) for rule in rules] == [
        (None, (Selector("mood", "happy"),)),
        (None, (Selector("company", "kids"),)),
        ("ana", ()),
    ]


def test_thousands_of_values_do_not_drown_the_file():
    ratings = table(6000, effect=lambda t: np.cos(t["item"]) * 0.4, items=3000)
    assert len(ccp.dumps(mine(ratings)).splitlines()) < 60


@pytest.mark.parametrize(
    ("values", "scale", "step"),
    [
        ([2, 3, 4], (1, 5), None),
        ([7, 8, 9], (1, 10), None),
        ([0, 1, 2], (0, 2), None),
        ([1, 2.5, 4.5], (0.5, 5), 0.5),
        ([12, 55, 71, 96], (0, 100), None),
        ([20, 40, 60, 100], (0, 100), 20),
    ],
)
def test_the_scale_is_a_usual_one(values, scale, step):
    settings = mine(table(60).with_columns(rating=np.resize(values, 60))).settings
    assert (settings.scale, settings.step) == (scale, step)


def test_a_stray_rating_is_refused():
    ratings = table(200).with_columns(
        pl.when(pl.int_range(200) == 6).then(55).otherwise("rating").alias("rating")
    )
    with pytest.raises(ccp.TableError, match=r"line 7.*55 is far from all others"):
        mine(ratings)
    assert mine(ratings, scale="0..100").settings.scale == (0, 100)


def test_records_with_optional_keys_in_any_order():
    records = [
        {k: v for k, v in row.items() if v not in ("sad", "kids")}
        for row in table(400, effect=people).to_dicts()
    ]
    ordered = sorted(records, key=lambda record: "mood" in record)
    assert ccp.dumps(mine(ordered)) == ccp.dumps(mine(ordered[::-1]))


def test_individual_rules_cost_no_accuracy_and_yield_to_new_ratings():
    def taste(t):
        return 1.2 * np.sin(t["user"] * 7 + t["genre"].view(np.int32) * t["user"])

    whole = table(6000, effect=taste, users=30)
    train, test = whole[:4000], whole[4000:]
    rules = mine(train)
    assert rmse(ccp.Model(rules, train), test) < 1.01 * rmse(
        ccp.Model(mine(train, individual=False), train), test
    )
    rule = max((r for r in rules.rules if r.user and r.preferences[0].sides[0]), key=ccp.Rule.reach)
    query = {"user": rule.user, "item": {"genre": rule.preferences[0].sides[0][0]}}
    fallen = query | {"history": [{"item": query["item"], "rating": 1}] * 100}
    assert (
        ccp.Model(rules, train).predict(fallen).rating
        < 2
        < 3.5
        < ccp.Model(rules, train).predict(query).rating
    )


def test_a_flag_gets_one_rule_and_no_mirror():
    ratings = table(1500, effect=lambda t: -0.9 * (t["genre"] < "c"), items=200)
    flagged = ratings.select("user", "item", "rating", smoky=pl.col("genre") < "c")
    (found,) = [p for p in preferences(mine(flagged, individual=False)) if p.attribute == "smoky"]
    assert float(found.strength) * (len(found.sides) - 1) == approx(0.9, abs=0.15)
