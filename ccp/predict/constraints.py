"""`never`, `only` and `first`: which items a list may hold, and which must lead."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import numpy as np

from ccp.arrays import Flags
from ccp.errors import did_you_mean
from ccp.language.printer import member_text, one_line
from ccp.predict.candidates import Candidates, Columns
from ccp.predict.queries import Query
from ccp.rules.membership import MemberIndex
from ccp.rules.selectors import Member, Members, Range, Selector, Variable, VariableRange
from ccp.rules.statements import FIRST, NEVER, Constraint
from ccp.rules.values import ITEM, amount, fold

MOST_SUGGESTED_FROM = 5000

# From a context's column, and whether it is a quantity, to its known values.
Values = Callable[[str, bool], list[str]]


class InForce(NamedTuple):
    """A constraint whose conditions hold, with the items that it removes, or else puts first."""

    constraint: Constraint
    items: Flags

    @property
    def removes(self) -> bool:
        return self.constraint.kind != FIRST


class _Unknown(Exception):
    """The context has no value for this variable."""


def label(constraint: Constraint) -> str:
    text = one_line(constraint, most=4)
    return f"{text} (line {constraint.line})" if constraint.line else text


class Constraints:
    def __init__(self, constraints: Sequence[Constraint], columns: Columns) -> None:
        self._columns = columns
        self._by_user: defaultdict[str | None, list[tuple[int, Constraint]]] = defaultdict(list)
        for place, constraint in enumerate(constraints):
            self._by_user[constraint.user].append((place, constraint))

    def in_force(self, query: Query, candidates: Candidates) -> tuple[list[InForce], list[str]]:
        """In the order of the file, then the query's own; and notes on those that cannot apply."""
        written = sorted([*self._by_user.get(None, ()), *self._by_user.get(query.user, ())])
        if not (written or query.constraints) or not len(candidates):
            return [], []

        @cache
        def values(column: str, is_quantity: bool) -> list[str]:
            facts = self._columns.of([query.situation], column, is_quantity).facts
            return [fact.spelled for fact in facts if fact.value]

        found, notes = [], []
        for constraint in [*(c for _, c in written), *query.constraints]:
            if not all(self._holds(condition, values) for condition in constraint.conditions):
                continue
            try:
                bound = [(fold(s.name), _bound(s, values)) for s in constraint.selectors]
            except _Unknown as error:
                notes.append(f"{label(constraint)} does not apply: {error}")
                continue
            held = np.logical_and.reduce([candidates.held(*selector) for selector in bound])
            found.append(InForce(constraint, held if constraint.kind in (NEVER, FIRST) else ~held))
        return found, notes

    def _holds(self, condition: Selector, values: Values) -> bool:
        column, is_quantity = fold(condition.name), Range in map(type, condition.members)
        schema = self._columns.reading(column, False, is_quantity)[0]
        index = MemberIndex(schema.members(column, condition.members))
        known = values(column, is_quantity)
        return any(index.holds(fold(value)) for value in known) if known else index.holds(None)


def _bound(selector: Selector, values: Values) -> Members:
    """With the context's values in place of `$name`."""

    def known(variable: Variable, is_quantity: bool) -> list[str]:
        if not (found := values(fold(variable.name), is_quantity)):
            raise _Unknown(f"the context has no {variable.name}")
        return found

    def end(value: Variable | Decimal | None) -> Decimal | None:
        if not isinstance(value, Variable):
            return value
        first, *more = known(value, True)
        if more or (number := amount(first)) is None:
            raise _Unknown(f"the context's {value.name} is not one number")
        return number

    members: list[Member] = []
    for member in selector.members:
        if isinstance(member, Variable):
            members += known(member, False)
        elif isinstance(member, VariableRange):
            members.append(Range(end(member.low), end(member.high), member.includes_high))
        else:
            members.append(member)
    return tuple(members)


def misspellings(
    constraint: Constraint, candidates: Candidates
) -> Iterator[tuple[Selector, str, str]]:
    """(selector, word, message) for each name or value that no item has."""
    for selector in constraint.selectors if len(candidates) else ():
        column = fold(selector.name)
        facts = [fact for fact in candidates.column(column, False).facts if fact.column == column]
        if not facts:
            names = [
                ITEM,
                *candidates.columns.dataset.catalog("item", lambda name: True).names.values(),
            ]
            yield (
                selector,
                selector.name,
                f'no item has "{selector.name}"{did_you_mean(selector.name, names)}',
            )
            continue
        for member in selector.members:
            if isinstance(member, str) and not candidates.held(column, (member,)).any():
                spelled = [fact.spelled for fact in facts[:MOST_SUGGESTED_FROM] if fact.value]
                said = f"no item has {selector.name}={member_text(member)}"
                yield selector, member, said + did_you_mean(member, spelled)
