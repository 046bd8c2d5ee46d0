"""The contract that every method keeps."""

import pickle

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from strategies import (
    DIMENSIONS,
    catalogues,
    constraints,
    histories,
    list_queries,
    ranking_rules,
    rules,
)
from thresholds import as_if_large

import ccp
from ccp.engine.methods import METHODS

pytestmark = pytest.mark.parametrize("method", METHODS)
some = settings(max_examples=25)
LINKS = ccp.parse(
    "[ranking]\nafter∈<1,2> | item=2 ≻ others by 0.37\nafter∈<3,4> | item=3 ≻ item=1 by 0.71"
).ranking
statements = st.lists(rules | ranking_rules, max_size=6)


def model_of(method, lines, history, catalogue, **keywords):
    declared = {"context": DIMENSIONS, "attributes": ["genre", "year"], "scale": (1, 5)}
    found = ccp.RuleSet.of(lines, method=method, repeats=0.5, similarity=30, **declared)
    return ccp.Model(found, history or None, catalogue, **keywords)


def figures(best):
    return {entry.item: (entry.rating or 0, entry.lift, entry.total) for entry in best}


def assert_same(first, second):
    assert figures(first) == {item: approx(f, abs=1e-6) for item, f in figures(second).items()}


@some
@given(statements, histories, catalogues, list_queries)
def test_a_list_is_in_order_and_its_contributions_add_up(method, lines, history, catalogue, query):
    model = model_of(method, lines, history, catalogue)
    best = model.recommend(query, 99, include_rated=True, explain=True)
    assert len(best) == len(catalogue)
    assert [e.total for e in best] == sorted((e.total for e in best), reverse=True)
    for entry in best:
        assert sum(part.amount for part in entry.contributions) == approx(entry.total, abs=1e-6)
        if model.has_ratings:
            assert entry.rating == approx(model.predict(query | {"item": entry.item}).rating)
            assert entry.rating == approx(min(max(entry.total - entry.lift, 1), 5), abs=1e-6)
        else:
            assert (entry.rating, entry.total) == (None, approx(entry.score + entry.lift))


@some
@given(statements, histories, catalogues, list_queries)
def test_size_and_set_up_change_no_answer(method, lines, history, catalogue, query):
    model = model_of(method, lines, history, catalogue)
    expected = model.recommend(query)
    assert_same(pickle.loads(pickle.dumps(model)).recommend(query), expected)
    with as_if_large():
        found = model_of(method, lines, history, catalogue, one_off=True).recommend(query)
    assert_same(found, expected)
    sources = [{e.item: e.prediction and e.prediction.source for e in b} for b in (found, expected)]
    assert sources[0] == sources[1]


@some
@given(
    statements, st.lists(histories, min_size=2, max_size=4), catalogues, list_queries, st.booleans()
)
def test_a_grown_model_is_a_new_one(method, lines, parts, catalogue, query, large):
    with as_if_large(large):
        grown = model_of(method, lines, parts[0], catalogue)
        for rows in filter(None, parts[1:]):
            grown.recommend(query)
            grown = grown.with_ratings(rows)
        fresh = model_of(method, lines, [row for rows in parts for row in rows], catalogue)
        assert_same(grown.recommend(query), fresh.recommend(query))


@some
@given(
    st.lists(rules | ranking_rules | constraints, max_size=6),
    histories,
    catalogues,
    st.lists(list_queries, min_size=1, max_size=2),
    st.booleans(),
    st.booleans(),
)
def test_lists_ranked_together_are_those_ranked_alone(
    method, lines, history, catalogue, asked, one_off, include_rated
):
    model = model_of(method, [*lines, *LINKS], history, catalogue, one_off=one_off)
    users = [*(query["user"] for query in model.all_users()), "stranger"]
    queries = [{"user": u, "context": query["context"]} for u in users * 2 for query in asked]
    queries += [*asked, queries[0] | {"never": {"item": catalogue[0]["item"]}}]
    options = {"n": 3, "include_rated": include_rated, "explain": True}
    together = model.recommend_many(queries, **options).lists
    for query, found in zip(queries, together, strict=True):
        alone = model.recommend(query, **options)
        assert_same(found, alone)
        assert (found.user, found.notes) == (alone.user, alone.notes)
        assert [(e.item, e.reason) for e in found] == [(e.item, e.reason) for e in alone]
        for entry in found:
            assert sum(part.amount for part in entry.contributions) == approx(entry.total, abs=1e-6)


def holds(selector, values, context):
    """Written apart from the engine. None if a variable has no value."""
    members = [context.get(m.name) if isinstance(m, ccp.Variable) else m for m in selector.members]
    if None in members:
        return None
    values = values if isinstance(values, list) else [] if values is None else [values]
    return any(
        value in member if isinstance(member, ccp.Range) else str(value) == str(member)
        for value in values
        for member in members
    )


def held_by(constraint, catalogue, query):
    """The ids that it holds, or None if it does not apply."""
    context = query["context"]
    if constraint.user not in (None, query.get("user")):
        return None
    if not all(holds(c, context.get(c.name), context) for c in constraint.conditions):
        return None
    held = [[holds(s, item[s.name], context) for s in constraint.selectors] for item in catalogue]
    if None in held[0]:
        return None
    return {item["item"] for item, parts in zip(catalogue, held, strict=True) if all(parts)}


@settings(max_examples=60)
@given(
    statements,
    st.lists(constraints, min_size=1, max_size=3),
    histories,
    catalogues,
    list_queries,
    st.integers(1, 5),
)
def test_constraints_hold_and_change_nothing_else(
    method, lines, bans, history, catalogue, query, n
):
    free, bound = (model_of(method, s, history, catalogue) for s in (lines, [*bans, *lines]))
    unbound = free.recommend(query, 99)
    expected, firsts = [entry.item for entry in unbound], []
    for constraint in bans:
        if (held := held_by(constraint, catalogue, query)) is None:
            continue
        if constraint.kind == "first":
            firsts.append(held)
        else:
            expected = [item for item in expected if (item in held) == (constraint.kind == "only")]
    best = bound.recommend(query, n)
    in_order = sorted(expected, key=lambda item: [item not in held for held in firsts])
    assert [entry.item for entry in best] == in_order[:n]
    assert figures(best).items() <= figures(unbound).items()
    if len(expected) < min(n, len(unbound)):
        assert any(" removes " in note for note in best.notes)
    for entry in unbound if bound.has_ratings else ():
        predicted = bound.predict(query | {"item": entry.item})
        assert predicted.rating == approx(entry.rating)
        assert (predicted.barred_by is None) == (entry.item in expected)


@settings(max_examples=3)
@given(st.lists(constraints, min_size=1, max_size=3))
def test_constraints_change_no_mined_rule(method, bans):
    from synthetic import table

    ratings = table(600, effect=lambda t: (t["genre"] == "a") * (t["mood"] == "sad") * 1.5)
    ratings = ratings.with_columns(
        year=ratings["item"] % 3, heat=ratings["rating"] * 0 + ratings["user"] % 4
    )
    free = ccp.mine(ratings, method=method)
    bound = ccp.mine(ratings, method=method, keep=ccp.RuleSet.of(bans))
    assert evolve(bound, statements=[s for s in bound.statements if s not in bans]) == free
    assert list(bound.constraints) == bans
