"""Preferences on which users differ."""

import pytest
import reference
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from strategies import queries, rules

import ccp

FEAR = "mean 3\ntaste\nspread 0\nnoise 1\ndoubt 0\ngenre=horror ≻ genre=romance by 0.2±2"
CATALOGUE = [{"item": n, "genre": ["horror", "romance", "war"][n % 3]} for n in range(9)]


def as_theme(rule, deviation):
    return evolve(rule, preferences=[evolve(p, deviation=deviation) for p in rule.preferences])


themed_sets = st.builds(
    ccp.RuleSet.of,
    st.lists(st.builds(as_theme, rules, st.sampled_from([None, 0, 0.3, 2])), max_size=4),
    method=st.just("weighted"),
    use=st.sampled_from([None, "general", "individual"]),
    mean=st.sampled_from([None, 3.5]),
)


def rated(genre, rating):
    return [{"item": {"id": "seen", "genre": genre}, "rating": rating}]


@settings(max_examples=40)
@given(themed_sets, queries)
def test_themes_agree_with_the_formulas_and_add_up(rules, query):
    found = ccp.Model(rules).explain(query)
    assert found.prediction.rating == approx(reference.weighted(rules, query), abs=1e-7)
    assert sum(part.amount for part in found.contributions) == approx(found.prediction.rating)
    from_history = sum(part.amount for part in found.contributions if part.kind == "rating")
    assert sum(found.tastes.values()) == approx(from_history, abs=1e-7)


@settings(max_examples=25)
@given(themed_sets, queries)
def test_a_list_agrees_with_its_ratings(rules, query):
    item = query.pop("item") | {"id": "new"}
    asked = query | {"items": [item, {"id": "other", "genre": 1, "year": 2}]}
    for entry in ccp.Model(rules).recommend(asked):
        assert entry.total == approx(entry.rating, abs=1e-6)


def test_a_new_users_strength_comes_from_the_history():
    model, query = ccp.Model(ccp.parse(FEAR)), {"item": {"genre": "romance"}}
    stranger, fan = (model.predict(query | {"history": h}) for h in ([], rated("horror", 5.1)))
    assert (stranger.rating, fan.rating) == approx((2.9, 1.9))
    widths = [p.interval[1] - p.rating for p in (stranger, fan)]
    assert widths == approx([1.2816 * 2**0.5, 1.2816 * (1.5 * 14 / 13) ** 0.5], abs=1e-3)


@pytest.mark.parametrize(
    ("comment", "rating", "words"),
    [
        ("", 5, "leans to genre=horror over genre=romance"),
        ("", 1, "leans to genre=romance over genre=horror"),
        ("# leans to A and B over C and D; 9 ratings", 5, "leans to A and B over C and D"),
        ("# leans to “All over” and B over C", 1, "leans to C over “All over” and B"),
    ],
)
def test_explanations_and_reasons_say_which_way_a_user_leans(comment, rating, words):
    model = ccp.Model(ccp.parse(FEAR + comment), items=CATALOGUE)
    query = {"history": rated("horror", rating)}
    assert words in model.explain(query | {"item": 0}).tastes
    assert words in model.recommend(query)[0].reason
