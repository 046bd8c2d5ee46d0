"""Constraints that hold no item, leave none, or contradict each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from ccp.authoring.findings import Finding, line_of
from ccp.authoring.logic import impossible_conditions, impossible_items, is_single
from ccp.authoring.meaning import Meanings, Terms
from ccp.errors import listed
from ccp.language.printer import selector_text
from ccp.predict.candidates import Candidates
from ccp.predict.doubts import misreadings
from ccp.rules.membership import common, covers
from ccp.rules.selectors import AllOf, Selector, Span, variables
from ccp.rules.statements import FIRST, NEVER, ONLY, Constraint, Rule
from ccp.rules.values import fold

# A constraint is compared with this many others, starting with those of the same conditions.
MOST_COMPARED = 100


class _Limit(NamedTuple):
    """With a catalogue, `items` has a bit for each item that may be listed, or must lead."""

    constraint: Constraint
    conditions: Terms
    terms: Terms
    items: int | None


def findings(
    constraints: Sequence[Constraint], meanings: Meanings, catalogue: Candidates | None
) -> Iterator[Finding]:
    by_user: defaultdict[str | None, list[Constraint]] = defaultdict(list)
    for constraint in constraints:
        by_user[constraint.user].append(constraint)
    general = _Removals(meanings, catalogue)
    yield from general.findings(by_user.pop(None, []))
    for own in by_user.values():
        yield from _Removals(meanings, catalogue, general).findings(own)


def misread(constraints: Iterable[Constraint], catalogue: Candidates) -> Iterator[Finding]:
    for constraint in constraints:
        for selector in constraint.selectors:
            for doubt in misreadings(selector, catalogue):
                yield Finding(constraint, selector.span, doubt)


def empty_sides(rules: Iterable[Rule], catalogue: Candidates) -> Iterator[Finding]:
    for rule in rules:
        for side in (side for p in rule.preferences for side in p.sides if type(side) is AllOf):
            if not _held(side.selectors, catalogue):
                yield Finding(rule, _span(side.selectors), "this side holds no item of the tables")


class _Removals:
    """One owner's `never` and `only`. A user's are in force beside the `general` ones."""

    def __init__(
        self, meanings: Meanings, catalogue: Candidates | None, general: _Removals | None = None
    ) -> None:
        self._meanings, self._catalogue = meanings, catalogue
        self._everything = (1 << len(catalogue or ())) - 1
        self._owners: list[_Removals] = [self, general] if general else [self]
        self._all: list[_Limit] = []
        self._by_conditions: defaultdict[Terms, list[_Limit]] = defaultdict(list)
        self._left: dict[Terms, int] = {}

    def findings(self, constraints: Sequence[Constraint]) -> Iterator[Finding]:
        # Removal wins wherever it stands, so `first` is judged last.
        for constraint in sorted(constraints, key=lambda c: c.kind == FIRST):
            meanings, selectors = self._meanings, constraint.selectors
            faults = [
                *impossible_conditions(constraint, constraint.conditions, meanings),
                *impossible_items(constraint, selectors, meanings),
            ]
            if faults:
                yield from faults
            elif message := self._fault(constraint):
                yield Finding(constraint, _span(selectors), message)

    def _fault(self, constraint: Constraint) -> str | None:
        kind, items = constraint.kind, None
        fixed = [s for s in constraint.selectors if not variables(s.members)]
        if self._catalogue and fixed and not (items := _held(fixed, self._catalogue)):
            outcome = ", so it removes every item" if kind == ONLY else ""
            return f"this constraint holds no item of the tables{outcome}"
        if len(fixed) < len(constraint.selectors):
            return None
        if items and kind == NEVER and not (items := items ^ self._everything):
            return "this constraint removes every item of the tables"
        terms = self._meanings.terms
        limit = _Limit(constraint, terms(constraint.conditions), terms(fixed), items)
        fault = self._against_one(limit) or self._against_all(limit)
        if kind != FIRST and not fault:
            self._all.append(limit)
            self._by_conditions[limit.conditions].append(limit)
            if items:
                self._left[limit.conditions] = items & self._left.get(limit.conditions, items)
        return fault

    def _beside(self, limit: _Limit) -> Iterator[_Limit]:
        """The removals that have the same conditions, or none."""
        for conditions in dict.fromkeys([limit.conditions, frozenset()]):
            for owner in self._owners:
                yield from owner._by_conditions.get(conditions, ())

    def _against_one(self, limit: _Limit) -> str | None:
        every = chain(self._beside(limit), *(owner._all for owner in self._owners))
        for other in islice(every, MOST_COMPARED):
            if not _leave_nothing(limit, other):
                continue
            line = line_of(other.constraint)
            if limit.constraint.kind == FIRST:
                if _implies(limit.conditions, other.conditions):
                    return f"this contradicts {line}, which removes all that it puts first"
            elif not _exclude(limit.conditions, other.conditions):
                both = dict.fromkeys(
                    map(selector_text, other.constraint.conditions + limit.constraint.conditions)
                )
                when = f" when {' ∧ '.join(both)}" if both else ""
                return f"this contradicts {line}: together they remove every item{when}"
        return None

    def _against_all(self, limit: _Limit) -> str | None:
        if (left := limit.items) is None:
            return None
        for owner in self._owners:
            for conditions in limit.conditions, frozenset():
                left &= owner._left.get(conditions, left)
        if left:
            return None
        lines = listed((line_of(other.constraint) for other in self._beside(limit)), most=5)
        if limit.constraint.kind == FIRST:
            return f"this contradicts {lines}, which remove all that it puts first"
        return f"together with {lines}, this removes every item"


def _leave_nothing(one: _Limit, other: _Limit) -> bool:
    """Whether `other` removes all that `one` allows. Without a catalogue, the text must show it."""
    if one.items is not None and other.items is not None:
        return not one.items & other.items
    if other.constraint.kind == NEVER:
        return one.constraint.kind != NEVER and _implies(one.terms, other.terms)
    if one.constraint.kind == NEVER:
        return _implies(other.terms, one.terms)
    return _exclude(_single_terms(one), _single_terms(other))


def _single_terms(limit: _Limit) -> Terms:
    several = {fold(s.name) for s in limit.constraint.selectors if not is_single(s)}
    return frozenset(term for term in limit.terms if term[0] not in several)


def _implies(one: Terms, other: Terms) -> bool:
    return all(any(a == b and covers(outer, inner) for a, inner in one) for b, outer in other)


def _exclude(one: Terms, other: Terms) -> bool:
    return any(a == b and not common(some, rest) for a, some in one for b, rest in other)


def _held(selectors: Iterable[Selector], catalogue: Candidates) -> int:
    held = np.logical_and.reduce([catalogue.held(fold(s.name), s.members) for s in selectors])
    return int.from_bytes(np.packbits(held, bitorder="little").tobytes(), "little")


def _span(selectors: Sequence[Selector]) -> Span:
    return Span(selectors[0].span.start, selectors[-1].span.end)
