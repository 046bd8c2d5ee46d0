"""Test cases for rules: a query, and what is expected of its answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ccp.errors import QueryError, RuleError, did_you_mean, listed
from ccp.language.parser import parse
from ccp.language.printer import one_line
from ccp.model import Model
from ccp.rules.ruleset import mentions
from ccp.rules.values import ITEM, canonical, exact, fold, key

DEFAULT_TOLERANCE = 0.005


class Outcome(NamedTuple):
    """A case has passed if it has no failures."""

    name: str
    failures: list[str]


def run_cases(model: Model, cases: Sequence[Mapping[str, Any]]) -> list[Outcome]:
    """Each case is `{"name": …, "query": {…}, "expect": {…}}`; docs/commands.md has the keys."""
    outcomes = []
    for number, case in enumerate(cases, 1):
        try:
            _require(case, ["name", "query", "expect"], "a case")
            expect = case.get("expect")
            _require(expect, [*_CHECKS, "tolerance"], '"expect"')
            if not (wanted := [name for name in _CHECKS if name in case["expect"]]):
                raise QueryError(f'"expect" needs one of {listed(_CHECKS, "or")}')
            failures = [
                failure
                for name in wanted
                for failure in _CHECKS[name](model, case.get("query"), case["expect"])
            ]
        except (QueryError, RuleError, ValueError) as error:
            raise QueryError(f"case {number}: {error}") from None
        outcomes.append(Outcome(str(case.get("name", f"case {number}")), failures))
    return outcomes


def _require(value: Any, allowed: Sequence[str], what: str) -> None:
    if not isinstance(value, Mapping):
        raise QueryError(f"{what} must be an object with {listed(allowed, 'or')}")
    for name in value:
        if name not in allowed:
            hint = did_you_mean(str(name), allowed) or f"; expected {listed(allowed, 'or')}"
            raise QueryError(f'unknown key "{name}" in {what}{hint}')


def _rating(model: Model, query: Any, expect: Mapping[str, Any]) -> Iterator[str]:
    wanted, got = expect["rating"], model.predict(query).rating
    if isinstance(wanted, list) and len(wanted) == 2:
        (low, high), said = (
            (float(exact(end)) for end in wanted),
            f"from {wanted[0]} to {wanted[1]}",
        )
    else:
        tolerance = exact(expect.get("tolerance", DEFAULT_TOLERANCE))
        low, high, said = (
            float(exact(wanted) - tolerance),
            float(exact(wanted) + tolerance),
            f"of {wanted}",
        )
    if not low <= got <= high:
        yield f"expected a rating {said}, got {got:.4g}"


def _source(model: Model, query: Any, expect: Mapping[str, Any]) -> Iterator[str]:
    if (got := model.predict(query).source) != key(expect["source"]):
        yield f'expected the source "{expect["source"]}", got "{got}"'


def _order(model: Model, query: Any, expect: Mapping[str, Any]) -> Iterator[str]:
    """A tie, which only the ids would break, is not an order."""
    order = expect["order"]
    if not isinstance(order, list) or len(order) < 2 or not isinstance(query, Mapping):
        raise QueryError('"order" needs a query, and a list of two or more ids')
    ranked = model.recommend({"items": order, **query}, n=1 << 30, include_rated=True)
    found = {canonical(entry.item): (entry.rating, entry.score) for entry in ranked}
    if missing := [item for item in map(canonical, order) if item not in found]:
        raise QueryError(f'"order" has {listed(missing)}, which "items" lacks')
    named = {
        m for name, members in mentions(model.rules.rules) if fold(name) == ITEM for m in members
    }
    for item in () if "items" in query else found:
        if item not in named and not model.dataset.items.knows(item):
            yield f"no table or rule knows the item {item}"
    for better, worse in pairwise(map(canonical, order)):
        if found[better] <= found[worse]:
            got = f"{found[better][0]:.4g} and {found[worse][0]:.4g}"
            yield f"expected {better} above {worse}, got {got}"


def _applied(name: str, wanted: bool) -> Callable[[Model, Any, Mapping[str, Any]], Iterator[str]]:
    def check(model: Model, query: Any, expect: Mapping[str, Any]) -> Iterator[str]:
        rules = parse(str(expect[name]), f'"{name}"').rules
        if len(rules) != 1:
            raise QueryError(f'"{name}" needs the text of one rule')
        text = one_line(rules[0])
        if all(one_line(rule) != text for rule in model.rules.rules):
            yield f"the file has no rule {text}"
        elif any(one_line(use.rule) == text for use in model.explain(query).rules) != wanted:
            yield f"expected this rule {'' if wanted else 'not '}to apply: {text}"

    return check


_CHECKS: dict[str, Callable[[Model, Any, Mapping[str, Any]], Iterator[str]]] = {
    "rating": _rating,
    "source": _source,
    "order": _order,
    "rule": _applied("rule", True),
    "not_rule": _applied("not_rule", False),
}
