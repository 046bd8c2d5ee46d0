"""`[ranking]`, constraints, reasons and titles, on rules written by hand."""

import json
from math import hypot, log

import pandas as pd
import polars as pl
import pytest
from pytest import approx

import ccp

FILMS = [
    {"item": "m1", "title": "Alpha", "genre": "horror", "year": 1980},
    {"item": "m2", "title": "Beta", "genre": "horror", "year": 2001},
    {"item": "m3", "title": "=Gamma", "genre": "comedy", "year": 2010},
    {"item": "m4", "title": "Delta", "genre": None, "year": None},
]
LINK = "after=m1 | item=m4 ≻ others by 2"


def ranked(text, query, ratings=None, **keywords):
    return ccp.Model(ccp.parse(text), ratings, FILMS).recommend(query, **keywords)


def items(*arguments, **keywords):
    return [entry.item for entry in ranked(*arguments, **keywords)]


@pytest.mark.parametrize(
    ("lines", "query", "lift"),
    [
        (LINK, {}, 0),
        (LINK, {"history": ["m1"]}, 2),
        (LINK, {"history": ["m2", "m1"]}, 2 / hypot(1, 2**-0.6)),
        (LINK, {"history": ["m1", "m2"]}, 2 * 2**-0.6 / hypot(1, 2**-0.6)),
        (f"recency 0\n{LINK}", {"history": ["m1", "m2", "m3", "m3"]}, 1),
        (LINK, {"history": [{"item": "m1", "rating": 1}]}, 0.8),
        (f"mood=sad ∧ {LINK}", {"history": ["m1"]}, 0),
        (f"mood=sad ∧ {LINK}", {"history": ["m1"], "context": {"mood": "sad"}}, 2),
        (f"after=m3 ∧ {LINK}", {"history": ["m1"]}, 0),
        (f"recency 0\nafter=m3 ∧ {LINK}", {"history": ["m1", "m3", "m3", "m2"]}, 1),
        ("after.genre=horror | item=m4 ≻ others by 2", {"history": ["m1", "m2"]}, 2),
        ("after.year∈<2000..> | item=m4 ≻ others by 2", {"history": ["m1"]}, 0),
        ("repeats 3", {"history": ["m4", "m4"]}, 3),
        (
            "repeats 3\ncarryover mood=0.25\nmood=x | item=m1 ≻ others",
            {"history": [{"item": "m4", "context": {"mood": "sad"}}], "context": {"mood": "glad"}},
            1.5,
        ),
    ],
)
def test_lift(lines, query, lift):
    best = ranked(f"[ranking]\n{lines}", query, include_rated=True)
    assert next(entry.lift for entry in best if entry.item == "m4") == approx(lift)


def test_dates_order_a_table_and_counts_weigh_its_rows():
    rows = [
        {"user": "u", "item": "m1", "when": "2020-02-01", "plays": 10},
        {"user": "u", "item": "m2", "when": "2020-01-01", "plays": 1},
    ]
    latest = 1 + log(10)
    best = ranked(f"[ranking]\n{LINK}", {"user": "u"}, rows)
    assert best[0].lift == approx(2 * latest / hypot(latest, 2**-0.6))


def test_the_unclipped_rating_orders_a_list():
    best = ranked("scale 1..5\nmean 5\nyear∈<2005..> ≻ year∈<2000..2004> ≻ others by 1", {}, n=2)
    assert [(e.item, e.rating, e.total) for e in best] == [("m3", 5, 7), ("m2", 5, 6)]


def test_reorder_ranks_by_rating_alone():
    assert (
        items("method reorder\ngenre=comedy ≻ others\n[ranking]\nitem=m4 ≻ others by 9", {})[0]
        == "m3"
    )


def test_a_reason_is_what_set_the_item_apart():
    best = ranked("mean 3\nyear∈<1900..> ≻ others by 0.5\nothers ≻ item=m1 by 3", {})
    assert (best[-1].title, best[-1].reason) == ("Alpha", "-3.00 lowered by name (line 3)")


def test_a_discreet_model_names_no_past_item():
    rules, rows = ccp.parse(f"[ranking]\n{LINK}\nrepeats 1"), [{"user": "u", "item": "m1"}]
    said = [
        json.dumps(
            ccp.Model(rules, rows, FILMS, suggest_users=on)
            .recommend({"user": "u"}, explain=True)
            .to_dict()
        )
        for on in (True, False)
    ]
    assert "after Alpha (line 2)" in said[0]
    assert not any(told in said[1] for told in ("after Alpha", '"line": 2', "chosen before"))


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("never genre=horror", {}, "m3 m4"),
        ("only genre=horror", {}, "m1 m2"),
        ("first item=m4\nfirst genre=comedy\nnever item=m4", {}, "m3 m1 m2"),
        ("only year∈<..$until>", {"context": {"until": 2001}}, "m1 m2"),
        ("only year∈<..$until>", {}, "m1 m2 m3 m4"),
        ("(genre=horror ∧ year∈<2000..>) ≻ others by 1", {}, "m2 m1 m3 m4"),
        ("mean 3", {"never": {"item": ["m1"]}, "only": {"year": "..2005"}}, "m2"),
        ("mean 3", {"only": {"genre": ["comedy", "horror"], "year": "2000.."}}, "m2 m3"),
        ("mean 3", {"only": {"genre": []}}, ""),
        ("[user ana]\nnever item=m1", {"user": "ben"}, "m1 m2 m3 m4"),
    ],
)
def test_constraints(text, query, expected):
    assert items(text, query) == expected.split()


@pytest.mark.parametrize(
    ("text", "query", "note"),
    [
        (
            "only genre=comedy\nnever year∈<2005..>",
            {},
            "0 of 4 items left: only genre=comedy (line 1) removes 3",
        ),
        ("only year∈<..$until>", {}, "does not apply: the context has no until"),
        ("mean 3", {"never": {"genre": "horor"}}, 'did you mean "horror"'),
        ("mean 3", {"items": ["m1"], "never": {"gnere": "horror"}}, 'did you mean "genre"'),
        ("mean 3", {"only": {"genre": []}}, "the query's empty list for genre removes 4"),
        (
            "[ranking]\nday=monday | item=m1 ≻ others",
            {"context": {"day": "mondy"}},
            'did you mean "monday"',
        ),
    ],
)
def test_a_list_says_what_may_surprise(text, query, note):
    assert note in " ".join(ranked(text, query).notes)


def test_a_misspelt_never_is_pointed_out(cli, write):
    write("r.ccp", "never genre=horor")
    assert 'did you mean "horror"' in cli("recommend r.ccp tonight.json --items films.csv").err


def test_eval_names_the_line_that_bars_an_item(cli, write):
    write("r.ccp", "mean 4\ncompany=kids | never genre=animation")
    out = cli("eval r.ccp query.json --items films.csv").out
    assert out.startswith("4 ")
    assert "never genre=animation (line 2)" in out


def test_many_lists_become_a_frame():
    rows = [{"user": 2, "item": "m1"}, {"user": 1, "item": "m4"}]
    model = ccp.Model(ccp.parse(f"[ranking]\n{LINK}"), rows, FILMS)
    expected = [[1, "m1"], [2, "m4"]]
    for queries in None, [{"user": 1}, {"user": 2}], pl.DataFrame({"user": [1, 2]}):
        lists = model.recommend_many(queries, 1)
        assert pd.DataFrame(lists)[["user", "item"]].to_numpy().tolist() == expected
        assert pl.DataFrame(lists)["title"].to_list() == ["Alpha", "Delta"]


def test_many_lists_on_the_command_line(cli, write):
    write("r.ccp", f"[ranking]\n{LINK}\nitem=m3 ≻ others")
    write("i.json", FILMS)
    write("log.csv", "user,item\nana,m1\nben,m2\n")
    write("q.csv", "user\nana\nben\n")
    flags = "--items i.json --ratings log.csv -n 1 --format"
    out = cli(f"recommend r.ccp --all-users {flags} csv").out
    assert out == cli(f"recommend r.ccp q.csv {flags} csv").out
    assert [line.split(",")[1:4] for line in out.splitlines()[1:]] == [
        ["ana", "1", "m4"],
        ["ben", "1", "m3"],
    ]
    assert "'=Gamma" in out
    found = cli(f"recommend r.ccp q.csv {flags} json").json
    assert [(one["user"], one["items"][0]["rating"]) for one in found] == [
        ("ana", None),
        ("ben", None),
    ]
    assert (
        "1  Delta   2.00  +2.00 after Alpha (line 2)"
        in cli(f"recommend r.ccp q.csv {flags} text").out
    )
    assert "no rating to predict" in cli("eval r.ccp query.json").err


def test_a_flat_row_keeps_what_only_a_constraint_names():
    text = "company=kids | never genre=horror\nonly year∈<..$until>"
    row = {"": 5, "company": "kids", "until": 2020}
    model = ccp.Model(ccp.parse(text), items=FILMS)
    for queries in [row], pl.DataFrame([row]):
        assert [entry.item for entry in model.recommend_many(queries)] == ["m3"]
    asked = pl.DataFrame([row | {"item": "new", "genre": "horror", "year": 2000}])
    assert model.predict_many(asked)[0].barred_by.endswith("(line 1)")


SNACKS = [
    {"item": "s1", "allergens": "nuts, soy", "age": "18+", "stock": -1},
    {"item": "s2", "allergens": "milk", "age": "6", "stock": 4},
]


@pytest.mark.parametrize(
    ("text", "query", "note"),
    [
        ("company=kids | never item=s1", {}, "does not apply: the context has no company"),
        ("company=kids | never item=s1", {"company": "kid"}, 'did you mean "kids"'),
        ("company=kids | never item=s1", {"company": "kids, dog"}, 'separator company=","'),
        ("viewer∈<..17> | never item=s1", {"viewer": "10 years"}, "is not a number"),
        ("never allergens=nuts", {}, 'declare separator allergens=","'),
        ("never allergens=$allergy", {"allergy": "nuts"}, 'declare separator allergens=","'),
        ("never allergens=$allergy", {"allergy": "milk, egg"}, "is read as one value"),
        ("never allergens=$allergy", {"allergy": "millk"}, 'did you mean "milk"'),
        ("never age∈<16..>", {}, 'no range holds the age "18+"'),
        ("unknown -1\nnever stock∈<..0>", {}, 'declare "signed stock"'),
        ("never allergens=milk", {"items": ["S2", "s2"]}, "gives the allergens of S2"),
        ("[user Ana]\nnever item=s1", {"user": "ana"}, "ids keep their case"),
    ],
)
def test_nothing_slips_past_a_never_in_silence(text, query, note):
    model = ccp.Model(ccp.parse(text), items=SNACKS)
    assert note in " ".join([*model.notes, *model.recommend(query).notes])
    if model.notes and "$" not in text:
        assert any(note in problem.message for problem in ccp.check(text, items=SNACKS).problems)


@pytest.mark.parametrize("count", [20, 7000])
def test_a_misspelt_never_is_pointed_out_in_a_catalogue_of_any_size(count):
    brands = [*(f"brand{number}" for number in range(count)), "Zucchini"]
    model = ccp.Model(ccp.parse(""), items=[{"item": b.lower(), "brand": b} for b in brands])
    best = model.recommend({"never": {"brand": ["zuchini", "BRAND0"], "item": ["brand1", "gone"]}})
    assert best.notes == [
        'no item has brand=zuchini; did you mean "Zucchini"?',
        "no item has item=gone",
    ]
    by_variable = model.with_rules(ccp.parse("never brand=$b")).recommend({"b": "Aucchini"})
    assert 'did you mean "Zucchini"' in by_variable.notes[0]
    assert {"brand0", "brand1"}.isdisjoint(entry.item for entry in best)


@pytest.mark.parametrize("rule", ["item={} ≻ others by {}", "others ≻ item={} by {}"])
def test_no_reason_points_away_from_where_an_item_stands(rule):
    text = "\n".join(["method ranking", "[ranking]", rule.format("a", 5), rule.format("b", 0.3)])
    best = ccp.Model(ccp.parse(text), items=[{"item": item} for item in "abcd"]).recommend({})
    reasons = {entry.item: entry.reason for entry in best}
    assert "5.00" in reasons["a"] and reasons["b"] == "no rule sets it apart"


def test_a_context_that_plainly_differs_needs_no_note():
    model = ccp.Model(ccp.parse("company=kids | never item=s1"), items=SNACKS)
    assert [model.recommend({"company": v}).notes for v in ("alone", None)] == [[], []]
    with pytest.raises(ccp.QueryError, match='did you mean "company"'):
        model.recommend({"context": {"compnay": "kids"}})


def test_a_flat_list_query_may_share_a_name_with_an_attribute():
    assert items("attributes year\nonly year∈<..$year>", {"year": 1990}) == ["m1"]


def test_every_rule_of_a_log_counts():
    best = ranked(
        "method ranking\n[user ana]\ngenre=comedy ≻ others by 2", {"user": "ana"}, explain=True
    )
    assert (best[0].item, best[0].rating, best[0].total) == ("m3", None, 2)


def test_refunds_are_no_choices_and_one_user_can_go():
    rows = [{"user": u, "item": "m1", "quantity": n} for u, n in [(1, 2), (12, 1), (3, -3)]]
    model = ccp.Model(ccp.parse("[ranking]\nrepeats 1"), rows, FILMS)
    assert model.recommend({"user": 3})[0].lift == 0
    assert "1 row with a negative" in model.notes[0]
    assert [model.without_users(user).history.users for user in ("12", 12, [12])] == [["1"]] * 3
