import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from strategies import items, members, past_ratings, queries, rule_sets

import ccp
from ccp.engine import reorder, scorer, tastes

PAPER = ccp.parse("decision=1 ∧ physical=1 | genre∈<1,3> ≻ genre∈<6,13>")
NOW = {"decision": 1, "physical": 1}
HISTORY = [
    {"item": {"genre": g}, "context": NOW, "rating": 5 - n} for n, g in enumerate([1, 3, 9, 6, 13])
]
A_OVER_B = "mean 3\ngenre=a ≻ genre=b by 1"


def predict(text, **query):
    return ccp.Model(ccp.parse(text)).predict(query)


@pytest.mark.parametrize(("genre", "rating"), [(1, 4.5), (7, 3.5), ([1, 6], 3.5), (13, 1.5)])
def test_worked_example(genre, rating):
    found = ccp.Model(PAPER).predict({"context": NOW, "item": {"genre": genre}, "history": HISTORY})
    assert (found.rating, found.method, found.source) == (rating, "reorder", "rules")


@pytest.mark.parametrize(
    ("text", "item", "rating"),
    [
        (A_OVER_B, {"genre": "A"}, 3.5),
        (A_OVER_B, {"genre": "b"}, 2.5),
        (A_OVER_B, {"genre": "c"}, 3),
        (A_OVER_B, {"genre": "a|c"}, 3.5),
        ('mean 3\ngenre="a|c" ≻ others by 1', {"genre": "a|c"}, 4),
        ("mean 3\ngenre=a ≻ others by 1", {"genre": ["a", "c"]}, 4),
        ("mean 3\nothers ≻ genre=a by 1", {"genre": None}, 3),
        ("scale 1..5\nmean 4\nrating +3", {}, 5),
        ("method weighted\nscale 0..100\ngenre=a ≻ others", {"genre": "a"}, 75),
        ("mean 3\nyear∈<..1990> ≻ others by 1", {"year": -1}, 4),
        ("mean 3\nunknown -1\nyear∈<..1990> ≻ others by 1", {"year": -1}, 3),
        ("mean 3\nyear∈<-5..5> ≻ others by 1", {"year": -1}, 4),
        ("mean 3\nunknown NA\nyear∈<..5> ≻ others by 1", {"year": -1}, 4),
        ("mean 3\nitem=NA ≻ item=na by 1", {"id": "NA"}, 3.5),
        ("mean 3\ngenre=7 ≻ others by 1", {"genre1": 2, "genre2": "7.0"}, 4),
    ],
)
def test_weighted_without_history(text, item, rating):
    assert predict(text, item=item).rating == rating


@given(rule_sets, queries)
def test_engine_agrees_with_the_formulas(rules, query):
    expected = getattr(reference, rules.method)(rules, query)
    assert ccp.Model(rules).predict(query).rating == approx(expected, abs=1e-7)


@given(members, members, items)
def test_two_sides_order_as_the_papers_sim_cont(left, right, item):
    preference = ccp.Preference("genre", [left, right])
    model = ccp.Model(ccp.RuleSet([ccp.Rule((), [preference])]))
    better, worse = (reference.sim_cont(side, item, "genre") for side in preference.sides)
    assert 4 * model.predict_many([{"item": item}]).scores[0] == better - worse


@given(rule_sets, st.lists(queries, min_size=2, max_size=5), st.booleans())
def test_batch_equals_its_queries(rules, batch, in_small_parts):
    model = ccp.Model(rules)
    singly = [model.predict(query) for query in batch]
    with pytest.MonkeyPatch.context() as patch:
        if in_small_parts:
            patch.setattr(scorer, "BUDGET", 5)
            patch.setattr(tastes, "ROWS_AT_ONCE", 2)
            patch.setattr(reorder, "PAIRS_AT_ONCE", 2)
        together = model.predict_many(batch)
    assert together.ratings == approx([p.rating for p in singly], abs=1e-7)
    assert together.sources == [p.source for p in singly]


@given(rule_sets, queries, st.randoms())
def test_order_of_history_does_not_matter(rules, query, rng):
    shuffled = query | {"history": rng.sample(query["history"], len(query["history"]))}
    model = ccp.Model(rules)
    assert model.predict(shuffled).rating == approx(model.predict(query).rating, abs=1e-7)


@given(rule_sets, queries, st.lists(past_ratings, min_size=1, max_size=6), st.booleans())
def test_a_table_is_history_too(rules, query, history, one_off):
    def numbered(n, past):
        return past | {"item": past["item"] | {"id": f"p{n}"}}

    history = [numbered(n, past) for n, past in enumerate(history)]
    declared = {"context": "mood,company,heat", "attributes": "genre,year"}
    query = query | {"user": "ana", "history": []}
    from_table = ccp.Model(
        rules, [past | {"user": "ana"} for past in history], one_off=one_off, **declared
    ).predict(query)
    inline = ccp.Model(rules, **declared).predict(query | {"history": history})
    if inline.baseline != "the declared mean":  # a table's mean comes before that
        assert from_table.rating == approx(inline.rating, abs=1e-7)


def test_neighbours_weigh_by_context_item_and_number():
    def lift(*history):
        past = [{"item": item, "context": {"mood": mood}, "rating": 5} for item, mood in history]
        return predict(A_OVER_B, item="m", context={"mood": "sad"}, history=past).rating - 3

    assert 0 < lift(("x", "glad")) < lift(("x", "sad")) < lift(("m", "sad")) < 2
    assert lift(("x", "glad")) < lift(("x", "glad"), ("y", "glad"))


def test_a_new_users_taste_comes_from_the_history():
    history = [
        {"item": {"id": n, "genre": "xy"[n % 2]}, "rating": 5 - 4 * (n % 2)} for n in range(10)
    ]
    liked, disliked = (predict(A_OVER_B, item={"genre": g}, history=history) for g in "xy")
    assert liked.rating > 3.4 > 2.6 > disliked.rating
    assert liked.source == "history"


@pytest.mark.parametrize("method", ["weighted", "reorder"])
@pytest.mark.parametrize(
    "query",
    [{"item": "new"}, {"user": "new", "item": "new", "context": {"mood": "new"}, "history": []}],
)
def test_a_fallback_is_never_silent(method, query):
    table = [{"user": "u", "item": "m", "rating": r} for r in (1, 2)]
    found = ccp.Model(ccp.parse("mood=sad | g=a ≻ g=b"), table, method=method).predict(query)
    assert found[2:6] == (1.5, method, "baseline", "the mean of the ratings table")


def test_interval_and_most_likely_step():
    text = "scale 0.5..5\nstep 0.5\nnoise 0.3\ndoubt 0\nspread 0.4\ntaste\nrating +0\nmean "
    found = predict(text + "3.3", item="m")
    assert found.interval == approx((2.5, 3.3 + 0.641), abs=1e-3)  # 3 and 3.5 alone hold 68%
    fine = predict(text.replace("step 0.5", "step 0.01") + "3.3", item="m")
    assert fine.interval == approx((3.3 - 0.641, 3.3 + 0.641), abs=0.011)
    assert found.most_likely == 3.5
    assert predict(text + "4.7", item="m").most_likely == 5
