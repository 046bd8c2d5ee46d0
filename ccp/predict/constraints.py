"""`never`, `only` and `first`: which items a list may hold, and which must lead."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from ccp.arrays import Flags
from ccp.errors import QueryError, listed
from ccp.language.printer import one_line
from ccp.predict.candidates import Candidates, Columns
from ccp.predict.doubts import of_context, of_variable
from ccp.predict.queries import NOTHING, Query
from ccp.rules.membership import MemberIndex
from ccp.rules.selectors import Member, Members, Range, Selector, Variable, VariableRange
from ccp.rules.statements import FIRST, NEVER, Constraint
from ccp.rules.values import ITEM, amount, fold

# From a context's column, and whether it is a quantity, to its known values.
ContextValues = Callable[[str, bool], list[str]]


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
    if constraint.selectors[0].members == (NOTHING,):
        text = f"the query's empty list for {constraint.selectors[0].name}"
    return f"{text} (line {constraint.line})" if constraint.line else text


class Constraints:
    def __init__(
        self, constraints: Sequence[Constraint], columns: Columns, suggest_users: bool
    ) -> None:
        self._columns = columns
        self._by_user: defaultdict[str | None, list[tuple[int, Constraint]]] = defaultdict(list)
        for place, constraint in enumerate(constraints):
            self._by_user[constraint.user].append((place, constraint))
        self._owners = {fold(user): user for user in self._by_user if user and suggest_users}

    def in_force(self, query: Query, candidates: Candidates) -> tuple[list[InForce], list[str]]:
        """In the order of the file, then the query's own; and notes on those that cannot apply."""
        written = sorted([*self._by_user.get(None, ()), *self._by_user.get(query.user, ())])
        notes = []
        if query.user not in self._by_user and (owner := self._owners.get(fold(query.user))):
            notes.append(f'[user {owner}] does not apply to "{query.user}": ids keep their case')
        if not (written or query.constraints) or not len(candidates):
            return [], notes

        @cache
        def values(column: str, is_quantity: bool) -> list[str]:
            facts = self._columns.of([query.situation], column, is_quantity).facts
            return [fact.spelled for fact in facts if fact.value]

        found = []
        for constraint in [*(c for _, c in written), *query.constraints]:
            if unmet := [c for c in constraint.conditions if not self._holds(c, values)]:
                if all(doubts := [self._doubt(condition, values, query) for condition in unmet]):
                    notes.append(f"{label(constraint)} does not apply: {doubts[0]}")
                continue
            try:
                bound = [Selector(s.name, _bound(s, values)) for s in constraint.selectors]
            except _Unknown as error:
                notes.append(f"{label(constraint)} does not apply: {error}")
                continue
            held = np.logical_and.reduce([candidates.held(fold(s.name), s.members) for s in bound])
            found.append(InForce(constraint, held if constraint.kind in (NEVER, FIRST) else ~held))
            if constraint.kind == NEVER:
                unchecked = _unchecked(constraint, bound, candidates, query)
                notes += [f"{label(constraint)}: {doubt}" for doubt in islice(unchecked, 1)]
        return found, notes

    def _holds(self, condition: Selector, values: ContextValues) -> bool:
        column, is_quantity = fold(condition.name), Range in map(type, condition.members)
        schema = self._columns.reading(column, False, is_quantity)[0]
        index = MemberIndex(schema.members(column, condition.members))
        known = values(column, is_quantity)
        return any(index.holds(fold(value)) for value in known) if known else index.holds(None)

    def _doubt(self, condition: Selector, values: ContextValues, query: Query) -> str | None:
        """Why a condition that does not hold may have been meant to."""
        name, column = condition.name, fold(condition.name)
        if known := values(column, Range in map(type, condition.members)):
            return of_context(name, condition.members, known)
        if self._columns.of([query.situation], column, False).facts:
            return None  # it was given as unknown
        given = (key for key, _ in query.situation.cells)
        if typo := self._columns.dataset.schema.misspelt(given, [column]):
            raise QueryError(
                f'context: unknown key "{typo[0]}"; did you mean "{name}"? '
                f'If not, add "{name}": null'
            )
        return f"the context has no {name}"


def _unchecked(
    never: Constraint, bound: Sequence[Selector], candidates: Candidates, query: Query
) -> Iterator[str]:
    """What this query brings that a `never` cannot see through."""
    for written, selector in zip(never.selectors, bound, strict=True):
        column = fold(selector.name)
        if column == ITEM:
            continue
        if any(isinstance(member, Variable) for member in written.members):
            yield from of_variable(selector, candidates)
        if query.items:
            items = candidates.column(column, False)
            blind = (candidates.given[n] for n in range(len(items)) if not items[n])
            if unknown := listed(map(str, blind), most=3):
                yield f"neither the query nor a table gives the {selector.name} of {unknown}"


def _bound(selector: Selector, values: ContextValues) -> Members:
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
