"""Rules in plain English."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Decimal

from ccp.authoring.labels import Labels, label
from ccp.errors import listed
from ccp.language.printer import MOST_SIDES
from ccp.rules.selectors import Member, Members, Selector, Variable
from ccp.rules.statements import FIRST, NEVER, ONLY, Constraint, Preference, Rule
from ccp.rules.values import ITEM, canonical, fold

# A rule that lists more values than a person would read shows fewer of each side.
LONGEST_LIST, LONGEST_TIER = 8, 4

_LEANING = re.compile(r"leans to [^;]+")
_DEMANDS = {NEVER: "never show {}", ONLY: "show only {}", FIRST: "list first {}"}


def reading(line: Rule | Constraint, labels: Labels, weighted: bool) -> str:
    """One sentence. Without `weighted`, strengths are left out."""
    if isinstance(line, Constraint):
        conditions, past, said = _named(line.conditions), [], _constraint(line, labels)
    else:
        conditions, past, said = line.on_context(), line.on_history(), _rule(line, labels, weighted)
    if past:
        items = (_items([part], labels, "an item") for part in past)
        said = f"after {' and '.join(items)}, {said}"
    if conditions:
        when = (f"{name} is {_values(name, members, labels)}" for name, members in conditions)
        return f"When {' and '.join(when)}, {said}."
    return f"{said[0].upper()}{said[1:]}."


def _named(selectors: Iterable[Selector]) -> list[tuple[str, Members]]:
    return [(selector.name, selector.members) for selector in selectors]


def _constraint(constraint: Constraint, labels: Labels) -> str:
    said = _DEMANDS[constraint.kind].format(_items(_named(constraint.selectors), labels, "items"))
    return said if constraint.user is None else f"for user {constraint.user}, {said}"


def _items(parts: list[tuple[str, Members]], labels: Labels, noun: str) -> str:
    said = " and ".join(_part(name, members, labels) for name, members in parts)
    return said if [fold(name) for name, _ in parts] == [ITEM] else f"{noun} with {said}"


def _rule(rule: Rule, labels: Labels, weighted: bool) -> str:
    who, verb = ("people", "") if rule.user is None else (f"user {rule.user}", "s")
    if rule.shift is not None:
        way = "lower" if rule.shift < 0 else "higher"
        return f"{who} rate{verb} everything {canonical(abs(rule.shift))} {way}"
    most = LONGEST_TIER if rule.is_long else LONGEST_LIST
    opening, joint = ("lists favour ", "over") if rule.ranking else (f"{who} prefer{verb} ", "to")
    said, lead = [], opening
    for preference in rule.preferences:
        sides, by = _sides(preference, labels, most), _strength(preference) if weighted else ""
        if weighted and preference.deviation is not None:
            # The miner names a theme by its best-known items, which says more than its tiers do.
            leaning = _LEANING.search(rule.remark) if len(rule.preferences) == 1 else None
            how = f"each {leaning[0]}" if leaning else f"they prefer {_order(sides, 'to')}"
            whose = "people differ in" if rule.user is None else f"the ratings of {who} decide"
            said.append(f"{whose} how far {how}{by}")
            lead = opening
        else:
            said.append(f"{lead}{_order(sides, joint)}{by}")
            lead = ""
    return "; and ".join(said)


def _order(sides: list[str], joint: str) -> str:
    return f" {joint} ".join(sides) if len(sides) == 2 else "first " + "; then ".join(sides)


def _strength(preference: Preference) -> str:
    if preference.strength is None:
        return ""
    said = f", by {canonical(preference.strength)}{' a step' if len(preference.sides) > 2 else ''}"
    if preference.deviation is None:
        return said
    return f"{said} on average, give or take {canonical(preference.deviation)}"


def _sides(preference: Preference, labels: Labels, most: int) -> list[str]:
    """An attribute is named where it changes. A long chain shows only its ends."""
    sides, said, named = preference.sides, [], ""
    is_cut = most < LONGEST_LIST and len(sides) > MOST_SIDES
    for side in (*sides[:2], sides[-1]) if is_cut else sides:
        parts = preference.parts(side)
        if len(parts) == 1 and parts[0][0] == named:
            said.append(_values(*parts[0], labels, most))
        elif parts:
            said.append(" with ".join([_part(*part, labels, most) for part in parts]))
            named = parts[0][0] if len(parts) == 1 else ""
        else:
            said.append("the others")
    return [*said[:2], f"{len(sides) - 3:,} more tiers", said[2]] if is_cut else said


def _part(column: str, members: Members, labels: Labels, most: int = LONGEST_LIST) -> str:
    """A title needs no "item" before it."""
    said = _values(column, members, labels, most)
    return said if said.startswith('"') and fold(column) == ITEM else f"{column} {said}"


def _values(column: str, members: Members, labels: Labels, most: int = LONGEST_LIST) -> str:
    if len(members) == 1:
        return _value(column, members[0], labels)
    shown = [_value(column, member, labels) for member in members[:most]]
    rest = [f"{len(members) - most:,} more"] if len(members) > most else []
    return listed(shown + rest, "or")


def _value(column: str, member: Member, labels: Labels) -> str:
    if member is None:
        return "unknown"
    if isinstance(member, str):
        return label(labels, column, member) or member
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
