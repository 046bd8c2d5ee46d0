"""Test cases for rules: a query, and what is expected of its answer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ccp.authoring.expectations import EXPECTATIONS, Fields, Vacuous
from ccp.errors import QueryError, RuleError, counted, did_you_mean, listed
from ccp.model import Model
from ccp.rules.values import canonical, key

# Of the users for whom a case fails, this many are named.
MOST_NAMED = 5


class Outcome(NamedTuple):
    """A case has passed if it has no failures."""

    name: str
    failures: list[str]

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()


class Outcomes(list[Outcome]):
    @property
    def failed(self) -> int:
        return sum(bool(outcome.failures) for outcome in self)

    def to_dict(self) -> dict[str, Any]:
        cases = [outcome.to_dict() for outcome in self]
        return {"passed": len(self) - self.failed, "failed": self.failed, "cases": cases}


def run_cases(model: Model, cases: Sequence[Fields]) -> Outcomes:
    """Each case is `{"name": …, "query": {…}, "expect": {…}}`; docs/authoring.md has the keys."""
    outcomes = Outcomes()
    for number, case in enumerate(cases, 1):
        try:
            failures = list(_failures(model, case))
        except (QueryError, RuleError, ValueError) as error:
            raise QueryError(f"case {number}: {error}") from None
        outcomes.append(Outcome(str(case.get("name") or f"case {number}"), failures))
    return outcomes


def _failures(model: Model, case: Fields) -> Iterator[str]:
    _require(case, ["name", "query", "users", "expect"], "a case")
    _require(case.get("expect"), [*EXPECTATIONS, "tolerance", "top"], '"expect"')
    query, expect = case.get("query", {}), case["expect"]
    if not isinstance(query, Mapping):
        raise QueryError('"query" must be an object')
    if not (wanted := [name for name in EXPECTATIONS if name in expect]):
        raise QueryError(f'"expect" needs one of {listed(EXPECTATIONS, "or")}')
    users = _users(model, case["users"], query) if "users" in case else None
    for name in wanted:
        try:
            trial = EXPECTATIONS[name](model, query, expect)
        except Vacuous as error:
            yield str(error)
            continue
        if users is None:
            yield from trial(query)
            continue
        failed = [(u, found) for u in users if (found := list(trial({**query, "user": u})))]
        for user, failures in failed[:MOST_NAMED]:
            yield from (f"{f'user {user}' if user else 'a stranger'}: {f}" for f in failures)
        if len(failed) > MOST_NAMED:
            yield f"it fails for {len(failed):,} of {counted(len(users), 'user')}"


def _users(model: Model, given: Any, query: Fields) -> list[str | None]:
    """All are a stranger, the users of the tables, and those who have a section."""
    if "user" in map(key, query):
        raise QueryError('give "users", or a "user" in the query, but not both')
    if isinstance(given, list) and given:
        return [None if user is None else canonical(user) for user in given]
    if given != "all":
        raise QueryError('"users" is "all", or a list of ids')
    known = [canonical(user["user"]) for user in model.all_users()]
    owners = [rule.user for rule in model.rules.rules] + [c.user for c in model.rules.constraints]
    return list(dict.fromkeys([None, *known, *owners]))


def _require(value: Any, allowed: Sequence[str], what: str) -> None:
    if not isinstance(value, Mapping):
        raise QueryError(f"{what} must be an object with {listed(allowed, 'or')}")
    for name in value:
        if name not in allowed:
            hint = did_you_mean(str(name), allowed) or f"; expected {listed(allowed, 'or')}"
            raise QueryError(f'unknown key "{name}" in {what}{hint}')
