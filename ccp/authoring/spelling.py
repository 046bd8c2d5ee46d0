"""Names and values that the declarations or the tables do not have."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from ccp.authoring.findings import (
    CONDITION,
    HISTORY,
    SIDE,
    Finding,
    Mention,
    Severity,
    member_span,
    mentions_in,
)
from ccp.authoring.vocabulary import Vocabulary
from ccp.dataset.schema import Schema
from ccp.errors import closest, differ_in_digits_only, listed
from ccp.language.printer import member_text, quoted
from ccp.language.spans import name_span
from ccp.rules.ruleset import by_key
from ccp.rules.selectors import Members, Range, Selector, Span, Variable, are_simple, variables
from ccp.rules.statements import AFTER, Constraint, Rule
from ccp.rules.values import ITEM, fold

# A search for a close spelling takes a pass over the column's values.
MOST_SUGGESTED_FROM, MOST_COMPARISONS = 20_000, 200_000
# More values than this that one statement names in vain are reported as one finding.
MOST_POINTED_AT = 5
# How alike two names must be for one to count as a slip for the other.
TYPO = 0.75

_NOT_CONTEXT = {
    "user": "for one user's rules, start a section: [user ID]",
    ITEM: 'an item goes after the "|", as in item=… ≻ others',
}


class Fault(NamedTuple):
    """`near` is the name or value that may have been meant."""

    message: str
    severity: Severity = "warning"
    near: str | None = None

    @property
    def said(self) -> str:
        return f'{self.message}; did you mean "{self.near}"?' if self.near else self.message


class Spelling:
    """Each distinct name and selector is judged once, however many rules have it."""

    def __init__(self, schema: Schema, vocabulary: Vocabulary | None) -> None:
        self._schema, self._vocabulary, settings = schema, vocabulary, schema.settings
        self._declared = {
            False: by_key([*(settings.context or ()), *(settings.traits or ())]),
            True: by_key([ITEM, *(settings.attributes or ())]),
        }
        self._misplaced = vocabulary.dataset.sources.misplaced(schema) if vocabulary else {}
        self._comparisons = 0
        self._of_name, self._of_members = cache(self._name_fault), cache(self._member_faults)
        self._nearest = cache(self._nearest_value)

    def of_rules(self, rules: Iterable[Rule]) -> Iterator[Finding]:
        """A rule whose parts have all been found sound needs no second look."""
        sound: set[object] = set()
        for rule in rules:
            if rule.is_link and self._knows_ids(rule):
                continue
            parts: list[object] = [(p.attribute, p.sides) for p in rule.preferences]
            parts += [(c.name, c.members, rule.ranking) for c in rule.conditions]
            if not sound.issuperset(parts):
                yield from (found := list(self.findings(rule)))
                sound.update(() if found else parts)

    def _knows_ids(self, link: Rule) -> bool:
        sides: list[Any] = [side for p in link.preferences for side in p.sides]
        ids = [*link.conditions[0].members, *chain.from_iterable(sides)]
        known = self._vocabulary.values(ITEM, True) if self._vocabulary else None
        return set(map(type, ids)) == {str} if known is None else known.keys() >= set(ids)

    def findings(self, statement: Rule | Constraint) -> Iterator[Finding]:
        is_constraint, lacking = isinstance(statement, Constraint), []
        for mention in mentions_in(statement):
            role, name, members, span = mention
            if fault := self._of_name(role, name, is_constraint):
                prefix = f"{AFTER}." if role == HISTORY else ""
                fix = quoted(prefix + fault.near) if fault.near else ""
                at = name_span(statement.origin.text, span)
                yield Finding(statement, at, fault.said, fault.severity, fix)
            faults, absent = self._of_members(role, name, members, is_constraint)
            for place, fault in faults:
                at = member_span(statement, span, place)
                yield Finding(statement, at, fault.message, fault.severity)
            if absent:
                lacking += [(mention, place) for place in absent]
        if lacking:
            yield from self._lacking(statement, lacking)
        if isinstance(statement, Constraint):
            for selector in statement.selectors:
                yield from self._variables(statement, selector)

    def _name_fault(self, role: str, name: str, in_constraint: bool) -> Fault | None:
        column, of_items, vocabulary = fold(name), role != CONDITION, self._vocabulary
        declared, other = self._declared[of_items], self._declared[not of_items]
        in_tables = vocabulary is not None and vocabulary.values(column, of_items) is not None
        if not of_items and column not in declared:
            if column in _NOT_CONTEXT:
                return Fault(_NOT_CONTEXT[column], "error")
            if column.partition(".")[0] == AFTER and not in_tables:
                return Fault(
                    f'"{name}" means the history only in a preference under [ranking]; '
                    'if it is a context, declare it in "context"',
                    "error" if self._schema.is_declared(False) else "warning",
                )
        # A constraint may name any column of the tables, and a context that only queries give.
        if self._schema.is_declared(of_items) and column not in declared:
            message = f'"{name}" is not declared in "{"attributes" if of_items else "context"}"'
            if column in other and not (in_constraint and in_tables):
                return Fault(
                    f'{message}; contexts go before the "|", and attributes after it', "error"
                )
            if not in_constraint:
                return Fault(message, "error", closest(name, declared.values()))
            if not in_tables and (near := closest(name, declared.values(), TYPO)):
                return Fault(message, "error", near)
            if not (in_tables or (vocabulary and of_items and vocabulary.is_complete(True))):
                return Fault(message)
        if not of_items and name in self._misplaced:
            return Fault(self._misplaced[name])
        if in_tables or not (vocabulary and vocabulary.is_complete(of_items)):
            return None
        is_optional = in_constraint and not of_items
        near = closest(name, vocabulary.names(of_items), TYPO if is_optional else 0.6)
        if is_optional and (column in declared or not near):
            return None
        return Fault(f'the tables have no column "{name}"', near=near)

    def _member_faults(
        self, role: str, name: str, members: Members, in_constraint: bool
    ) -> tuple[list[tuple[int, Fault]], list[int]]:
        """The faulty members, and those that the tables lack, each by its place."""
        column, vocabulary = fold(name), self._vocabulary
        known = vocabulary.values(column, role != CONDITION) if vocabulary else None
        values = self._schema.members(column, members)
        if are_simple(values) and (known is None or all(map(known.__contains__, values))):
            return [], []
        faults, absent = [], []
        for place, value in enumerate(values):
            if type(value) is str:
                if known is not None and value not in known and value != "-1":
                    absent.append(place)
            elif isinstance(value, Range) and value.is_empty:
                faults.append((place, Fault(f"the range {member_text(value)} is empty", "error")))
            elif value is None:
                said = member_text(members[place])
                if role == HISTORY or (role == SIDE and not in_constraint):
                    holder = "side" if role == SIDE else "past item"
                    faults.append(
                        (place, Fault(f"{said} means unknown, which no {holder} can hold"))
                    )
                # ? and the paper's -1 are meant as unknown; NA may well be meant as Namibia.
                elif said not in ("?", "-1"):
                    advice = 'write ?, or declare "unknown" without it'
                    faults.append((place, Fault(f"{said} means unknown; {advice}")))
        return faults, absent

    def _lacking(
        self, statement: Rule | Constraint, lacking: Iterable[tuple[Mention, int]]
    ) -> Iterator[Finding]:
        by_name: dict[str, list[tuple[Mention, int]]] = {}
        for entry in lacking:
            by_name.setdefault(entry[0].name, []).append(entry)
        for name, entries in by_name.items():
            are_many = len(entries) > MOST_POINTED_AT
            for group in [entries] if are_many else ([entry] for entry in entries):
                mention, place = group[0]
                values = listed((member_text(m.members[p]) for m, p in group), "or", 5)
                first, of_items = str(mention.members[place]), mention.role != CONDITION
                near = None if are_many else self._nearest(fold(name), of_items, first)
                yield Finding(
                    statement,
                    member_span(statement, mention.span, place),
                    Fault(f"the tables have no {name} {values}", near=near).said,
                    fix=quoted(near) if near else "",
                )

    def _nearest_value(self, column: str, of_items: bool, value: str) -> str | None:
        assert self._vocabulary
        if column == ITEM and (item := self._vocabulary.ids_by_title.get(value.casefold())):
            return item
        known: Collection[str] = (self._vocabulary.values(column, of_items) or {}).values()
        if (
            len(known) > MOST_SUGGESTED_FROM
            or self._comparisons > MOST_COMPARISONS
            or value.isdigit()
        ):
            return None
        self._comparisons += len(known)
        near = closest(value, known)
        return None if near and differ_in_digits_only(near, value) else near

    def _variables(self, constraint: Constraint, selector: Selector) -> Iterator[Finding]:
        for place, member in enumerate(selector.members):
            for variable in variables((member,)):
                if fault := self._of_name(CONDITION, variable.name, True):
                    at, typed = member_span(constraint, selector.span, place), member_text(variable)
                    start = constraint.origin.text.find(typed, *at)
                    span = at if start < 0 else Span(start, start + len(typed))
                    fix = member_text(Variable(fault.near)) if fault.near and start >= 0 else ""
                    yield Finding(constraint, span, fault.said, fault.severity, fix)
