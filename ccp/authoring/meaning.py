"""Selectors in a form that is equal wherever they mean the same, whatever their order or case."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import TypeAlias

from ccp.dataset.schema import Schema
from ccp.language.printer import member_text, selector_text
from ccp.rules.selectors import AllOf, Member, Members, Selector, Variable, VariableRange
from ccp.rules.statements import AFTER, Preference
from ccp.rules.values import ITEM, fold

Values: TypeAlias = frozenset[Member]
# A column and the values that a selector holds in it.
Term: TypeAlias = tuple[str, Values]
# Terms that must all hold: conditions, a joined side, or what a constraint names.
Terms: TypeAlias = frozenset[Term]
# A plain side is its values, and `others` has none.
Sides: TypeAlias = tuple[Values | Terms, ...]


class Meanings:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self.term = cache(self._term)

    def _term(self, name: str, members: Members) -> Term:
        column = fold(name)
        return column, frozenset(map(_folded, self._schema.members(column, members)))

    def terms(self, selectors: Iterable[Selector]) -> Terms:
        return frozenset([self.term(s.name, s.members) for s in selectors])

    def conditions(self, selectors: Iterable[Selector], ranking: bool) -> Terms:
        """Under `[ranking]`, `after` names ids, which keep their case."""
        if not ranking:
            return self.terms(selectors)
        return frozenset(
            [
                (AFTER, frozenset(s.members))
                if fold(s.name) in (AFTER, f"{AFTER}.{ITEM}")
                else self.term(s.name, s.members)
                for s in selectors
            ]
        )

    def sides(self, preference: Preference) -> tuple[str | frozenset[str], Sides]:
        """The column that a preference is over, or with joined sides the columns; and its sides."""
        name, sides = preference.attribute, preference.sides
        if AllOf in map(type, sides):
            joined = tuple(
                frozenset(self.term(*part) for part in preference.parts(side)) for side in sides
            )
            return frozenset(column for side in joined for column, _ in side), joined
        if (column := fold(name)) == ITEM:
            return column, tuple(map(frozenset, sides))  # type: ignore[arg-type]
        return column, tuple([self.term(name, side)[1] for side in sides])


def side_text(side: Terms) -> str:
    """A joined side."""
    selectors = (Selector(column, sorted(values, key=member_text)) for column, values in side)
    return f"({' ∧ '.join(sorted(map(selector_text, selectors)))})"


def _folded(member: Member) -> Member:
    if isinstance(member, VariableRange):
        low, high = (
            Variable(fold(e.name)) if isinstance(e, Variable) else e
            for e in (member.low, member.high)
        )
        return VariableRange(low, high, member.includes_high)
    return Variable(fold(member.name)) if isinstance(member, Variable) else member
