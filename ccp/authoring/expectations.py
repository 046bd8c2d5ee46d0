"""What a test case can expect. Each expectation is read once, and then tried on every query."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from ccp.dataset.rows import item_ids
from ccp.errors import QueryError, listed
from ccp.language.parser import parse
from ccp.language.printer import one_line, selector_text
from ccp.model import Model
from ccp.predict.candidates import Candidates, once_each
from ccp.predict.constraints import label
from ccp.predict.doubts import misspellings
from ccp.predict.lists import Recommendation
from ccp.rules.ruleset import mentions
from ccp.rules.statements import FIRST, NEVER, ONLY
from ccp.rules.values import ITEM, canonical, exact, fold, key

Fields: TypeAlias = Mapping[str, Any]
# From a query to what is wrong with its answer.
Trial: TypeAlias = Callable[[Fields], Iterator[str]]

DEFAULT_TOLERANCE, DEFAULT_TOP = 0.005, 10


class Vacuous(Exception):
    """The expectation names something that does not exist, so its result would mean nothing."""


def _rating(model: Model, query: Fields, expect: Fields) -> Trial:
    wanted = expect["rating"]
    if isinstance(wanted, list) and len(wanted) == 2:
        low, high = map(exact, wanted)
        said = f"from {wanted[0]} to {wanted[1]}"
    else:
        tolerance = exact(expect.get("tolerance", DEFAULT_TOLERANCE))
        low, high = exact(wanted) - tolerance, exact(wanted) + tolerance
        said = f"of {wanted}"

    def trial(query: Fields) -> Iterator[str]:
        if not float(low) <= (got := model.predict(query).rating) <= float(high):
            yield f"expected a rating {said}, got {got:.4g}"

    return trial


def _source(model: Model, query: Fields, expect: Fields) -> Trial:
    def trial(query: Fields) -> Iterator[str]:
        if (got := model.predict(query).source) != key(expect["source"]):
            yield f'expected the source "{expect["source"]}", got "{got}"'

    return trial


def _order(model: Model, query: Fields, expect: Fields) -> Trial:
    """A tie, which only the ids would break, is not an order."""
    if not isinstance(expect["order"], list) or len(expect["order"]) < 2:
        raise QueryError('"order" needs a list of two or more ids')
    order = list(map(canonical, expect["order"]))
    if "items" in query:
        given = {item.thing.id for item in model.reader.read(query, ranking=True).items or ()}
        if missing := [item for item in order if item not in given]:
            raise QueryError(f'"order" has {listed(missing)}, which "items" lacks')
    elif strange := [item for item in order if not model.dataset.items.knows(item)]:
        rules = (*model.rules.rules, *model.rules.ranking)
        named = [
            *mentions(rules),
            *((s.name, s.members) for c in model.rules.constraints for s in c.selectors),
        ]
        ids = {member for name, members in named if fold(name) == ITEM for member in members}
        if unknown := [item for item in strange if item not in ids]:
            raise Vacuous(f"no table or rule knows the item {listed(unknown, 'or')}")
    firsts = {label(c) for c in model.rules.constraints if c.kind == FIRST}

    def standing(entry: Recommendation) -> tuple[str, float, float]:
        return entry.reason if entry.reason in firsts else "", entry.total, entry.score

    def trial(query: Fields) -> Iterator[str]:
        ranked = model.recommend({"items": order, **query}, n=1 << 30, include_rated=True)
        place = {canonical(entry.item): number for number, entry in enumerate(ranked)}
        if removed := [item for item in order if item not in place]:
            yield f"a constraint removes {listed(removed)}"
            return
        for better, worse in pairwise(order):
            one, other = ranked[place[better]], ranked[place[worse]]
            if place[better] >= place[worse] or standing(one) == standing(other):
                cause = f" ({other.reason})" if other.reason in firsts else ""
                got = f"{one.total:.4g} and {other.total:.4g}{cause}"
                yield f"expected {better} above {worse}, got {got}"

    return trial


def _applied(name: str, model: Model, query: Fields, expect: Fields) -> Trial:
    written = parse(str(expect[name]), f'"{name}"')
    if len(rules := (*written.rules, *written.ranking)) != 1:
        hint = '; test a constraint with "none", "all" or "leads"' if written.constraints else ""
        raise QueryError(f'"{name}" needs the text of one rule{hint}')
    text, wanted = one_line(rules[0]), name == "rule"
    lifts = {rule.line for rule in model.rules.ranking if one_line(rule) == text}
    rates = any(one_line(rule) == text for rule in model.rules.rules)
    if not (lifts or rates):
        raise Vacuous(f"the file has no rule {text}")

    def applies(query: Fields) -> bool:
        if rates and any(one_line(use.rule) == text for use in model.explain(query).rules):
            return True
        if not lifts:
            return False
        if query.get("item") is None:
            raise QueryError('item: a query needs one "item"')
        alone = {name: value for name, value in query.items() if name != "item"}
        found = model.recommend(
            alone | {"items": [query["item"]]}, include_rated=True, explain=True
        )
        parts = (part for entry in found for part in entry.contributions or ())
        return any(part.kind == "ranking" and part.line in lifts for part in parts)

    def trial(query: Fields) -> Iterator[str]:
        if applies(query) != wanted:
            yield f"expected this rule {'' if wanted else 'not '}to apply: {text}"

    return trial


def _in_list(name: str, model: Model, query: Fields, expect: Fields) -> Trial:
    """`none` or `all` of the top items are of a kind, or one of that kind `leads`."""
    given = canonical(expect.get("top", DEFAULT_TOP))
    if not given.isdecimal() or (top := int(given)) < 1:
        raise QueryError('"top" is a number of items, 1 or more')
    kind, said = _kind(name, model, query, expect[name])
    wish = {
        "none": f"nothing with {said} in the top {top}",
        "all": f"only {said} in the top {top}",
        "leads": f"{said} to lead",
    }[name]

    def trial(query: Fields) -> Iterator[str]:
        found = model.recommend(query, 1 if name == "leads" else top)
        wrong = [
            f"{entry.title or entry.item} at {rank}"
            for rank, entry in enumerate(found, 1)
            if (canonical(entry.item) in kind) == (name == "none")
        ]
        if wrong:
            yield f"expected {wish}, got {listed(wrong, most=3)}"
        elif not found and name != "none":
            yield f"expected {wish}, got an empty list: {'; '.join(found.notes)}"

    return trial


def _kind(name: str, model: Model, query: Fields, kind: Any) -> tuple[set[str], str]:
    """The ids of the candidates that meet every key, which are read as a query's `only` is."""
    situation = {field: value for field, value in query.items() if field not in (NEVER, ONLY)}
    keys = kind if isinstance(kind, Mapping) else {ITEM: kind}
    asked = model.reader.read(situation | {ONLY: keys}, ranking=True)
    if not asked.constraints:
        raise QueryError(f'"{name}" needs an id, or an object such as {{"genre": ["horror"]}}')
    candidates = catalogue = model.ranker.catalogue
    if asked.items is not None:
        candidates = Candidates.listed(once_each(asked.items), catalogue.columns)
    elif not len(catalogue):
        raise QueryError('there is nothing to rank; list "items" in the query, or give a table')
    elif typo := next(
        (t for c in asked.constraints for t in misspellings(c.selectors[0], catalogue)), None
    ):
        raise Vacuous(typo)
    selectors = [constraint.selectors[0] for constraint in asked.constraints]
    held = np.logical_and.reduce([candidates.held(s.name, s.members) for s in selectors])
    said = " ∧ ".join(selector_text(selector, 4) for selector in selectors)
    if not held.any():
        raise Vacuous(f"no item has {said}")
    ids = candidates.items.remember(item_ids)
    return {ids[item] for item in held.nonzero()[0].tolist()}, said


EXPECTATIONS: dict[str, Callable[[Model, Fields, Fields], Trial]] = {
    "rating": _rating,
    "source": _source,
    "order": _order,
    **{name: partial(_applied, name) for name in ("rule", "not_rule")},
    **{name: partial(_in_list, name) for name in ("none", "all", "leads")},
}
