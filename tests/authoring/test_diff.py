import json
from collections import Counter

import pytest
from hypothesis import given, settings
from strategies import queries, rule_sets

import ccp
from ccp import diff


def changes(old, new):
    found = diff(ccp.parse("method weighted\n" + old), ccp.parse("method weighted\n" + new))
    return [(change.kind, change.summary) for change in found.changes]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a=1 ∧ b=x | g∈<p,q> ≻ others by 1.0  # c", "B=X and a=1 | G in <Q,p> over others"),
        ("g=a ≻ g=b ∧ h=a ≻ h=b", "h=a ≻ h=b\ng=a ≻ g=b"),
        ("rating +0.1\nrating +0.2\ng=a ≻ g=b by 1\ng=a ≻ g=b by 1", "rating +0.3\ng=a ≻ g=b by 2"),
        ("g=a ≻ g=b by ±1", "g=b ≻ g=a by ±1"),
        ("item=a ≻ item=b ≻ item=c", "item=a ≻ others ≻ item=c"),
        ("(a=1 ∧ b=2) ≻ others", "(b=2 ∧ a=1) ≻ others"),
        ("context a, b", "context B\ncontext a"),
        ("never g=a\nonly y∈<..$Hour>", "only y∈<..$hour>\n[ranking]\nnever g=a"),
        ("[user a]\nfirst g=a\n[user b]\nfirst g=b", "[user b]\nfirst g=b\n[user a]\nfirst g=a"),
    ],
)
def test_the_same_meaning_is_no_change(old, new):
    assert changes(old, new) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("g=a ≻ g=b by 1", "g=a ≻ g=b by 1.5", [("stronger", "was by 1")]),
        ("m=x | rating -0.5", "m=x | rating -0.2", [("weaker", "was -0.5")]),
        ("rating -0.5", "rating +0.5", [("reversed", "was -0.5")]),
        ("g=a ≻ g=b by ±1", "g=a ≻ g=b by ±2", [("stronger", "was by 0±1")]),
        ("g=a ≻ g=b", "g=b ≻ g=a", [("reversed", "up: b (+1); down: a (-1)")]),
        (
            "g∈<a,B> ≻ g=c ≻ others",
            "g=a ≻ g∈<B,c,d> ≻ others",
            [("changed", "up: d (+1); down: B (-1)")],
        ),
        (
            "g=a ≻ others",
            "g∈<a,b,c,d,e,f,g> ≻ others",
            [("changed", "up: b (+1), c (+1), d (+1), e (+1) and 2 more")],
        ),
        ("g=a ≻ others by 2", "g=b ≻ others", [("removed", ""), ("added", "")]),
        ("item=a ≻ others by 2", "item=A ≻ others", [("removed", ""), ("added", "")]),
        ("g=a ≻ others by 2", "[ranking]\ng=a ≻ others", [("removed", ""), ("added", "")]),
        ("g=a ≻ others by 2", "[user u]\ng=a ≻ others", [("removed", ""), ("added", "")]),
        ("(a=1 ∧ b=2) ≻ others by 2", "(a=1 ∧ b=3) ≻ others", [("removed", ""), ("added", "")]),
        (
            "[ranking]\nafter=a | item=b ≻ others",
            "[ranking]\nafter=a | item=c ≻ others",
            [("changed", "up: c (+1); down: b (-1)")],
        ),
        (
            "g=a ≻ others by 3 ∧ g=b ≻ others by 1",
            "g=a ≻ g=b ≻ others by 1",
            [("changed", "down: a (-1)")],
        ),
        (
            "g=a ≻ others by 3 ∧ g=b ≻ others by 1",
            "g=a ≻ others by 6 ∧ g=b ≻ others by 2",
            [("stronger", "was by 1")],
        ),
        (
            "g∈<a,b> ≻ others",
            "g=a ≻ others ∧ g=b ≻ others",
            [("changed", "each value keeps its points, but an item with several of them may not")],
        ),
        ("never g∈<a,b>", "never g∈<b,c>", [("changed", "with c; without a")]),
        (
            "first g=a\nfirst g=b",
            "first g=b\nfirst g=a",
            [("changed", "now comes after first g=b")],
        ),
        ("mean 3", "mean 3.5", [("changed", "was mean 3")]),
    ],
)
def test_changes(old, new, expected):
    assert changes(old, new) == expected


def test_the_most_important_change_comes_first():
    new = (
        "mean 3\ng=a ≻ others by 0.1\nm=x | g=b ≻ others by 2\n[user u]\ng=c ≻ others by 9\n"
        "[ranking]\nafter=a | item=b ≻ others by 20\ng=d ≻ others\n[everyone]\nnever g=e"
    )
    found = diff(ccp.parse(""), ccp.parse(new))
    assert [change.line for change in found.changes] == [10, 3, 2, 8, 1, 5, 7]
    assert found.changes[5].section == "user u"
    assert found.summary[1] == "2 rules: 2 added"


@settings(max_examples=40)
@given(rule_sets, queries)
def test_a_line_that_changes_a_rating_is_a_change(rules, query):
    assert not diff(rules, ccp.parse(ccp.dumps(rules)))
    shorter = ccp.RuleSet(rules.statements[:-1])
    found = diff(rules, shorter)
    assert bool(found) == bool(diff(shorter, rules))
    json.dumps(found.to_dict())
    assert (
        found or ccp.Model(rules).predict(query).rating == ccp.Model(shorter).predict(query).rating
    )


@pytest.fixture
def edited(folder, write):
    text = (folder / "film-night.ccp").read_text()
    return write("new.ccp", text + "[everyone]\nmood=sad | never genre=comedy\n")


def test_the_effect_is_that_of_the_lists(edited):
    old, new = (ccp.Model(name, "ratings.csv", "films.csv") for name in ("film-night.ccp", edited))
    sad = [user | {"context": {"mood": "sad"}} for user in old.all_users()]
    was, now = ([[e.item for e in model.recommend(q, 3)] for q in sad] for model in (old, new))
    pairs = [(a, b) for a, b in zip(was, now, strict=True) if a != b]
    effect = diff(old, new, n=3, query=sad[was.index(pairs[0][0])]).effect
    assert (effect.users, effect.changed) == (len(sad), len(pairs))
    replaced = round(sum(len(set(a) - set(b)) for a, b in pairs) / len(pairs), 2)
    assert effect.contexts == [({"mood": "sad"}, len(pairs), replaced), ({}, 0, 0)]
    losses = Counter(i for a, _ in pairs for i in a) - Counter(i for _, b in pairs for i in b)
    assert {e.item: e.old - e.new for e in effect.lost} == losses
    assert all(e.new > e.old for e in effect.gained)
    assert [e.item for e in effect.chosen if e.new and e.new <= 3] == pairs[0][1]
    assert {e.item for e in effect.chosen if not e.new} == set(pairs[0][0]) - set(pairs[0][1])


def test_a_sample_holds_the_user_whose_rules_changed(folder):
    model = ccp.Model("film-night.ccp", "ratings.csv", "films.csv")
    user = model.all_users()[-1]["user"]
    draft = ccp.parse(f"{ccp.dumps(model.rules)}[user {user}]\nonly genre=war")
    effect = diff(model, draft, sample=2).effect
    assert (effect.users, effect.known_users, effect.changed) == (2, len(model.all_users()), 1)


def test_a_variable_takes_the_chosen_value_or_is_noted():
    items = [{"item": "a", "price": 5}, {"item": "b", "price": 50}]
    old, new = ccp.parse(""), ccp.parse("only price∈<..$budget>")
    assert "$budget" in diff(old, new, items=items).effect.notes[0]
    effect = diff(old, new, items=items, query={"context": {"budget": 10}}).effect
    assert (effect.changed, effect.lost, effect.notes) == (1, [("b", None, 2, 1)], [])


def test_the_command(cli, edited):
    assert cli("diff film-night.ccp film-night.ccp --ratings ratings.csv") == (0, "", "")
    line = f"diff film-night.ccp {edited} --ratings ratings.csv --items films.csv"
    status, out, _ = cli(f"{line} --user ana --context mood=sad")
    assert status == 1
    assert all(part in out for part in ("added    mood=sad | never", "Lose most", "chosen list"))
    assert cli(f"{line} --format json").json["changes"][0]["new"] == "mood=sad | never genre=comedy"
    assert cli(f"diff film-night.ccp {edited} --user ana").status == 2
    assert cli(f"{line} --context mood").status == 2


def test_git_gives_an_empty_file_for_one_that_is_new(write):
    found = diff(write("none.ccp", ""), "film-night.ccp")
    assert {change.kind for change in found.changes} == {"added"}
