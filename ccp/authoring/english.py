"""Rules in plain English."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache
from typing import TypeAlias

from ccp.authoring.labels import Labels, label
from ccp.errors import listed
from ccp.language.printer import MOST_SIDES, points_text
from ccp.rules.selectors import AllOf, Member, Members, Selector, Variable
from ccp.rules.statements import FIRST, NEVER, ONLY, Constraint, Preference, Rule, Side
from ccp.rules.values import ITEM, canonical, fold

# A rule that lists more values than a person would read shows fewer of each side.
LONGEST_LIST, LONGEST_TIER = 8, 4

_LEANING = re.compile(r"leans to [^;]+")
_DEMANDS = {NEVER: "never show {}", ONLY: "show only {}", FIRST: "list first {}"}


Parts: TypeAlias = Sequence[tuple[str, Members]]


def reading(line: Rule | Constraint, labels: Labels, weighted: bool) -> str:
    """One sentence. Without `weighted`, strengths are left out."""
    return English(labels, weighted).reading(line)


class English:
    """Reads many lines, and remembers the phrases that they share."""

    def __init__(self, labels: Labels, weighted: bool) -> None:
        self._labels, self._weighted = labels, weighted
        self._values, self._order = cache(self._new_values), cache(self._new_order)

    def reading(self, line: Rule | Constraint) -> str:
        if isinstance(line, Constraint):
            conditions, said = _named(line.conditions), self._constraint(line)
        else:
            conditions, said = line.on_context(), self._rule(line)
            if past := line.on_history():
                said = f"after {' and '.join(self._items([p], 'an item') for p in past)}, {said}"
        if conditions:
            when = [f"{name} is {self._values(name, members)}" for name, members in conditions]
            return f"When {' and '.join(when)}, {said}."
        return f"{said[0].upper()}{said[1:]}."

    def _constraint(self, constraint: Constraint) -> str:
        said = _DEMANDS[constraint.kind].format(self._items(_named(constraint.selectors), "items"))
        return said if constraint.user is None else f"for user {constraint.user}, {said}"

    def _items(self, parts: Parts, noun: str) -> str:
        said = " and ".join(self._part(*part) for part in parts)
        return said if [fold(name) for name, _ in parts] == [ITEM] else f"{noun} with {said}"

    def _rule(self, rule: Rule) -> str:
        who, verb = ("people", "") if rule.user is None else (f"user {rule.user}", "s")
        if rule.shift is not None:
            way = "lower" if rule.shift < 0 else "higher"
            return f"{who} rate{verb} everything {points_text(abs(rule.shift))} {way}"
        opening, joint = (
            ("lists favour ", "over") if rule.ranking else (f"{who} prefer{verb} ", "to")
        )
        said, lead, is_long = [], opening, rule.is_long
        for preference in rule.preferences:
            order = self._order(preference.attribute, preference.sides, joint, is_long)
            by = _strength(preference) if self._weighted else ""
            if self._weighted and preference.deviation is not None:
                # The miner names a theme by its best-known items, which says more than its tiers.
                leaning = _LEANING.search(rule.remark) if len(rule.preferences) == 1 else None
                how = f"each {leaning[0]}" if leaning else f"they prefer {order}"
                whose = "people differ in" if rule.user is None else f"the ratings of {who} decide"
                said.append(f"{whose} how far {how}{by}")
                lead = opening
            else:
                said.append(f"{lead}{order}{by}")
                lead = ""
        return "; and ".join(said)

    def _new_order(self, attribute: str, sides: Sequence[Side], joint: str, is_long: bool) -> str:
        """An attribute is named where it changes. A long chain shows only its ends."""
        said, named, most = [], "", LONGEST_TIER if is_long else LONGEST_LIST
        is_cut = is_long and len(sides) > MOST_SIDES
        for side in (*sides[:2], sides[-1]) if is_cut else sides:
            if isinstance(side, AllOf):
                said.append(" with ".join(self._part(*p, most) for p in _named(side.selectors)))
                named = ""
            elif side:
                said.append((self._values if named else self._part)(attribute, side, most))
                named = attribute
            else:
                said.append("the others")
        if is_cut:
            said.insert(2, f"{len(sides) - 3:,} more tiers")
        return f" {joint} ".join(said) if len(said) == 2 else "first " + "; then ".join(said)

    def _part(self, column: str, members: Members, most: int = LONGEST_LIST) -> str:
        """A title needs no "item" before it."""
        said = self._values(column, members, most)
        return said if said.startswith('"') and fold(column) == ITEM else f"{column} {said}"

    def _new_values(self, column: str, members: Members, most: int = LONGEST_LIST) -> str:
        shown = [_value(column, member, self._labels) for member in members[:most]]
        rest = [f"{len(members) - most:,} more"] if len(members) > most else []
        return listed(shown + rest, "or")


def _named(selectors: Iterable[Selector]) -> list[tuple[str, Members]]:
    return [(selector.name, selector.members) for selector in selectors]


def _strength(preference: Preference) -> str:
    strength, deviation = preference.strength, preference.deviation
    step = " a step" if len(preference.sides) > 2 else ""
    if deviation is None:
        return "" if strength is None else f", by {points_text(strength)}{step}"
    if not strength:
        return f", typically by {points_text(deviation)}{step} one way or the other"
    return f", by {points_text(strength)}{step} on average, give or take {points_text(deviation)}"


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
