"""Hand-written and mined rules in one file."""

import os

import numpy as np
import pytest
from synthetic import table

import ccp


def test_kept_rules_are_not_mined_again():
    ratings = table(10_000, effect=lambda t: (t["genre"] == "a") * 1.0)
    kept = ccp.parse("genre=a ≻ others by 0.95")
    assert [
        rule for rule in ccp.mine(ratings, keep=kept, purpose="ratings").rules if rule.preferences
    ] == [*kept.rules]


HOUSE = "# ours\nmean 3\nmood  in <sad>  |  genre=comedy over genre=war # why\n"
HOUSE += "\n# her own\n[user ana]\nrating +0.1\n"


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


def test_mining_again_remembers_how_the_file_was_mined(cli, write):
    flags = "--method reorder --scale 0..10 --context mood --similarity 50 --categories year"
    first = cli(f"mine ratings.csv {flags}").out
    assert cli(f"mine ratings.csv --keep {write('r.ccp', first)}").out == first


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("moood=sad | rating +1", 'did you mean "mood"'),
        ("genre=war | rating +1", "fixed for each item"),
    ],
)
def test_a_kept_mistake_is_not_built_upon(cli, write, rule, words):
    write("r.ccp", rule)
    result = cli("mine ratings.csv --keep r.ccp")
    assert (result.status, words in result.err) == (2, True)
    assert words in cli("check r.ccp --ratings ratings.csv").err


def commented_out(text, rule, mark="# "):
    typed = rule.origin.text
    return text.replace(typed, "\n".join(mark + line for line in typed.splitlines()))


def test_a_commented_out_rule_stays_out(folder):
    text = ccp.dumps(ccp.mine("ratings.csv", purpose="ratings"))
    rules = ccp.parse(text).rules
    of_each_kind = {(bool(r.user), bool(r.shift)): r for r in rules}.values()
    for rule, mark in zip(of_each_kind, ["# ", "#", "## "], strict=True):
        again = commented_out(text, rule, mark)
        for _ in range(2):
            again = ccp.dumps(
                ccp.mine("ratings.csv", keep=ccp.parse(again), purpose="ratings"), as_typed=True
            )
            assert set(ccp.parse(again).rules) == set(rules) - {rule}


def test_a_commented_out_list_of_several_lines_stays_out_with_new_ratings():
    ratings = table(5000, effect=lambda t: np.cos(t["item"]) * 0.6)
    text = ccp.dumps(ccp.mine(ratings[:4000], purpose="ratings"))
    (rule,) = [r for r in ccp.parse(text).rules if r.is_long]
    assert "\n" in rule.origin.text
    again = ccp.mine(
        ratings, keep=ccp.parse("# too long\n" + commented_out(text, rule)), purpose="ratings"
    )
    assert not any(r.is_long for r in again.rules)
