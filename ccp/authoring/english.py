"""Rules in plain English."""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from typing import TypeAlias

from ccp.errors import TableError, listed
from ccp.io.reader import TableLike, read_table
from ccp.io.table import text
from ccp.rules.selectors import Member, Members, Variable
from ccp.rules.statements import Preference, Rule
from ccp.rules.values import ITEM, canonical, fold

# From (column, value), both without regard to case, to a name.
Labels: TypeAlias = Mapping[tuple[str, str], str]

LONGEST_LIST = 8


def read_labels(source: TableLike) -> Labels:
    """Columns `column`, `value` and `label`; or two, of which the first is named for its column."""
    table = read_table(source)
    cells = {
        name: [text(c.cells[code]) for code in c.codes.tolist()]
        for name, c in table.columns.items()
    }
    if {"column", "value", "label"} <= cells.keys():
        columns = [cells["column"], cells["value"], cells["label"]]
    elif len(cells) == 2:
        coded, named = sorted(cells, key=lambda name: name in ("label", "name"))
        columns = [[coded] * len(table), cells[coded], cells[named]]
    else:
        raise TableError(f"{table.name}: a labels table has the columns column, value and label")
    return {
        (fold(column), _key(column, value)): label
        for column, value, label in zip(*columns, strict=True)
        if label
    }


def _key(column: str, value: str) -> str:
    return value if fold(column) == ITEM else fold(value)


def reading(rule: Rule, labels: Labels, weighted: bool) -> str:
    when = " and ".join(
        f"{c.name} is {_values(c.name, c.members, labels)}" for c in rule.conditions
    )
    who, verb = ("people", "") if rule.user is None else (f"user {rule.user}", "s")
    if rule.shift is None:
        said = f"{who} prefer{verb} " + "; and ".join(
            _preference(p, labels, weighted) for p in rule.preferences
        )
    else:
        way = "lower" if rule.shift < 0 else "higher"
        said = f"{who} rate{verb} everything {canonical(abs(rule.shift))} {way}"
    return f"When {when}, {said}." if when else f"{said[0].upper()}{said[1:]}."


def _preference(preference: Preference, labels: Labels, weighted: bool) -> str:
    sides: list[str] = []
    named = ""
    for side in preference.sides:
        parts = preference.parts(side)
        if [name for name, _ in parts] == [named]:
            sides.append(_values(*parts[0], labels))
        elif parts:
            sides.append(" with ".join(f"{n} {_values(n, m, labels)}" for n, m in parts))
            named = parts[0][0] if len(parts) == 1 else ""
        else:
            sides.append("the others")
    said = " to ".join(sides) if len(sides) == 2 else "first " + "; then ".join(sides)
    if not weighted or preference.strength is None:
        return said
    return f"{said}, by {canonical(preference.strength)}{' a step' if len(sides) > 2 else ''}"


def _values(column: str, members: Members, labels: Labels) -> str:
    return listed((_value(column, member, labels) for member in members), "or", LONGEST_LIST)


def _value(column: str, member: Member, labels: Labels) -> str:
    if member is None:
        return "unknown"
    if isinstance(member, str):
        return labels.get((fold(column), _key(column, member)), member)
    if isinstance(member, Variable):
        return _number(member)
    low, high = (end if end is None else _number(end) for end in (member.low, member.high))
    if high is None:
        return "any number" if low is None else f"at least {low}"
    if low is None:
        return f"at most {high}" if member.includes_high else f"under {high}"
    return f"between {low} and {high}" if member.includes_high else f"from {low} up to {high}"


def _number(end: Decimal | Variable) -> str:
    return f"the context's {end.name}" if isinstance(end, Variable) else canonical(end)
