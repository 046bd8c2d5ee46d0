"""Lists in cells and columns of flags give the rules of `a|b`, and answer later queries."""

import json

import polars as pl
import pytest
from polars import col
from surveying import surveyed
from synthetic import table

import ccp

TAGS = ["war", "noir", "epic", "teen"]
LISTS = [sorted({TAGS[n % 4], TAGS[n // 4 % 4], TAGS[n % 3]}) for n in range(24)]
BASE = table(600, items=24, effect=lambda t: t["item"] % 4 == 0).select("user", "item", "rating")


def with_cells(name, cells):
    return BASE.with_columns(pl.Series(name, cells).gather(BASE["item"]))


def mined(ratings, **options):
    return ccp.parse(ccp.dumps(ccp.mine(ratings, purpose="ratings", **options)))


def scores(rules, *items):
    return ccp.Model(rules).predict_many([{"item": item} for item in items]).scores.tolist()


CLEAN = with_cells("kind", list(map("|".join, LISTS)))
EXPECTED = mined(CLEAN)


@pytest.mark.parametrize("spell", [", ".join, ",".join, "; ".join, str, json.dumps])
def test_lists_in_cells(spell):
    rules = mined(with_cells("kind", list(map(spell, LISTS))))
    assert rules.rules == EXPECTED.rules
    pair, as_list, other = scores(
        rules, {"kind": spell(["war", "teen"])}, {"kind": ["war", "teen"]}, {"kind": "teen"}
    )
    assert pair == as_list > other


def test_recbole_sequences_in_a_side_table():
    items = [{"item_id:token": n, "kind:token_seq": " ".join(t)} for n, t in enumerate(LISTS)]
    rules = mined(BASE, items=items)
    assert scores(rules, {"kind:token_seq": "war teen"}) == scores(EXPECTED, {"kind": "war|teen"})


@pytest.mark.parametrize(
    "cells",
    [
        [
            f"{last}, {first}"
            for last in ("Smith", "Lee", "Roy")
            for first in ("Jo", "Al", "Lee", "Di")
        ],
        [
            f"{town}, {state}"
            for town in ("Salem", "Dover", "Troy")
            for state in ("NY", "OH", "NH", "OR")
        ],
        [f"{a},{b}" for a in "123" for b in "1235"],
    ],
    ids=["people", "towns", "decimal commas"],
)
def test_other_commas_part_nothing(cells):
    assert surveyed(with_cells("maker", cells * 2)).settings.separator is None


def test_a_flag_settles_it(cli):
    with_cells("kind", list(map("/".join, LISTS))).write_csv("t.csv")
    assert ccp.parse(cli("mine t.csv --for ratings --separator kind=/").out).rules == EXPECTED.rules


@pytest.mark.parametrize(("prefix", "name"), [("kind_", "kind"), ("", "tag"), ("is_", "tag")])
def test_flags_are_one_attribute(prefix, name):
    tags = [*TAGS, *(f"rare{n}" for n in "abc")]
    flags = {prefix + tag: col("kind").str.contains(tag).cast(int) for tag in tags}
    rules = mined(CLEAN.with_columns(**flags).drop("kind"))
    assert rules.settings.attributes == (name,)
    asked = {f"{prefix}war": True, f"{prefix}teen": 0}
    assert scores(rules, asked, {name: "war"}) == scores(EXPECTED, {"kind": "war"}) * 2
    assert mined(CLEAN.with_columns(**flags).drop("kind"), keep=rules) == rules


def test_separate_questions_stay_apart():
    flags = {name: col("item") // 2**n % 2 for n, name in enumerate(["wifi", "bar", "pets"])}
    assert surveyed(BASE.with_columns(**flags)).settings.attributes == ("wifi", "bar", "pets")


def test_na_among_codes_is_a_value_and_elsewhere_is_not():
    ratings = with_cells("region", ["NA", "EU", "AS", "AF"] * 6).with_columns(
        size=pl.Series(["NA", "big", "small"] * 200)
    )
    rules = mined(ratings)
    assert rules.settings.literal == ("region",)
    north_america, unknown = scores(rules, {"region": "NA"}, {"region": None})
    assert north_america > unknown + 0.5
