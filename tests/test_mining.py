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
    rules = ccp.mine(table(20_000, seed, lambda t: planted(t) + people(t)))
    (found,) = [rule for rule in rules.rules if len(rule.conditions) > 1]
    assert set(found.conditions) == {Selector("mood", "sad"), Selector("company", "kids")}
    assert found.preferences[0].sides == (("a",), ("b",))
    assert float(found.preferences[0].strength) == approx(1, rel=0.2)
    assert len(preferences(rules)) <= 15


def test_a_planted_shift_leaves_no_echo():
    rules = ccp.mine(
        table(20_000, effect=lambda t: 0.8 * (t["mood"] == "sad") * (t["weather"] == "rain"))
    )
    assert [(len(r.conditions), float(r.shift)) for r in rules.rules] == [(2, approx(0.8, rel=0.1))]


def test_one_users_taste_in_one_context_is_found():
    def effect(t):
        return 1.5 * (t["user"] == 3) * (t["company"] == "alone") * (t["genre"] == "c")

    (rule,) = [r for r in ccp.mine(table(8000, effect=effect, users=10)).rules if r.conditions]
    assert (rule.user, rule.conditions, rule.preferences[0].sides) == (
        "3",
        (Selector("company", "alone"),),
        (("c",), ()),
    )


@pytest.mark.parametrize("rows", [300, 2000, 20_000])
def test_noise_gives_next_to_nothing(rows):
    assert len(preferences(ccp.mine(table(rows)))) <= 3


def test_a_sparse_table_does_not_lose_to_the_mean():
    whole = table(3000, users=2500, items=2000)
    train, test = whole[:1000], whole[1000:]
    of_mean = np.sqrt(((test["rating"] - train["rating"].mean()) ** 2).mean())
    assert rmse(ccp.Model(ccp.mine(train), train), test) < of_mean * 1.003


@pytest.mark.parametrize("method", ["weighted", "reorder"])
def test_row_order_and_frame_library_do_not_matter(method):
    ratings = table(1500, effect=people)
    shuffled = ratings.sample(fraction=1, shuffle=True, seed=1).to_dicts()
    assert ccp.dumps(ccp.mine(ratings, method=method)) == ccp.dumps(
        ccp.mine(shuffled, method=method)
    )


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
    rules = ccp.parse(ccp.dumps(ccp.mine(ratings, method=method)))
    predicted = ccp.Model(rules, ratings).predict_many(ratings).ratings
    assert ratings["rating"].min() <= predicted.min() <= predicted.max() <= ratings["rating"].max()
    assert not ccp.check(rules).problems


@pytest.mark.parametrize("method", ["weighted", "reorder"])
def test_the_text_is_the_whole_model(folder, method):
    rules = ccp.mine("ratings.csv", method=method)
    text = ccp.dumps(rules)
    before, after = (
        ccp.Model(r, "ratings.csv").predict_many("ratings.csv") for r in (rules, ccp.parse(text))
    )
    assert before.ratings.tolist() == after.ratings.tolist()
    assert formatted(text) == text


def test_the_papers_form(folder):
    rules = ccp.mine("ratings.csv", method="reorder").rules
    assert {rule.user is None for rule in rules} == {True, False}
    assert all(
        [c.name for c in rule.conditions] == ["company", "mood"] and not rule.is_weighted
        for rule in rules
    )
    assert all(len(p.sides) == 2 and all(p.sides) for rule in rules for p in rule.preferences)


def test_limits_on_rules(folder):
    assert not ccp.mine("ratings.csv", max_rules=0, individual=False).rules
    rules = ccp.mine("ratings.csv", max_rules=2, individual=["ana"]).rules
    assert [(rule.user, rule.conditions[:1]) for rule in rules] == [
        (None, (Selector("mood", "happy"),)),
        (None, (Selector("company", "kids"),)),
        ("ana", ()),
    ]


def test_thousands_of_values_do_not_drown_the_file():
    ratings = table(6000, effect=lambda t: np.cos(t["item"]) * 0.4, items=3000)
    assert len(ccp.dumps(ccp.mine(ratings)).splitlines()) < 60


def test_kept_rules_are_not_mined_again():
    ratings = table(10_000, effect=lambda t: (t["genre"] == "a") * 1.0)
    kept = ccp.parse("genre=a ≻ others by 0.95")
    assert preferences(ccp.mine(ratings, keep=kept)) == preferences(kept)


HOUSE = "# ours\nmean 3\nmood  in <sad>  |  genre=comedy over genre=war # why\n\n# her own\n[user ana]\nrating +0.1\n"


def test_keep_carries_lines_over_as_typed_and_is_stable(cli, write, folder):
    write("r.ccp", HOUSE)
    assert cli("mine ratings.csv --keep r.ccp -o r.ccp").status == 0
    once = (folder / "r.ccp").read_text()
    assert set(HOUSE.splitlines()) < set(once.splitlines())
    assert "# her own\n[user ana]" in once
    assert ccp.parse(once).settings.mean == 3
    assert cli("mine ratings.csv --keep r.ccp").out == once


def test_an_edited_line_becomes_hand_written(cli, write):
    text = cli("mine ratings.csv").out
    write("r.ccp", text)
    assert cli("fmt r.ccp --ascii --write").status == cli("mine ratings.csv -o r.ccp").status == 0
    line = next(line for line in text.splitlines() if line.startswith("company=kids | genre"))
    edited = line.replace("by 1", "by 2")
    write("r.ccp", text.replace(line, edited))
    assert "add --keep r.ccp" in cli("mine ratings.csv -o r.ccp").err
    assert edited in cli("mine ratings.csv --keep r.ccp").out


@pytest.mark.parametrize("content", [HOUSE, "# a thought\n", "g=a ≻\n", "user,item,rating\n"])
@pytest.mark.parametrize("keep", ["", "--keep paper.ccp"])
def test_output_never_destroys_what_was_not_kept(cli, write, folder, content, keep):
    write("r.ccp", content)
    assert cli(f"mine ratings.csv -o r.ccp {keep}").status == 2
    assert (folder / "r.ccp").read_text() == content


def test_a_flag_overrides_a_kept_declaration_without_losing_it(cli, write):
    text = cli(f"mine ratings.csv --keep {write('r.ccp', 'method weighted')} --method reorder").out
    assert ccp.parse(text).method == "reorder"
    assert "# overridden by a flag: method weighted" in text


def test_an_interrupted_write_leaves_the_old_file(cli, folder, monkeypatch):
    cli("mine ratings.csv -o r.ccp")
    before = {path: path.read_bytes() for path in folder.iterdir()}

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    assert cli("mine ratings.csv --max-rules 1 -o r.ccp").status == 130
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
