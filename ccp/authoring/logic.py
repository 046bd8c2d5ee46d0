"""Rules that cannot hold, say one thing twice, or contradict each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ccp.authoring.cycles import Order, cycles
from ccp.authoring.findings import Finding, line_of, member_span, span_of
from ccp.authoring.meaning import Meanings, Sides, Values
from ccp.language.printer import member_text
from ccp.rules.membership import common, shared
from ccp.rules.selectors import Range, Selector
from ccp.rules.statements import Constraint, Preference, Rule
from ccp.rules.values import ITEM, fold


def findings(rules: Iterable[Rule], meanings: Meanings) -> Iterator[Finding]:
    first_said: dict[object, Rule] = {}
    orders: defaultdict[object, list[Order]] = defaultdict(list)
    # Sides that were found sound, with their meaning. Long files repeat them.
    sound_sides: dict[object, tuple[object, Sides]] = {}
    for rule in rules:
        conditions = meanings.conditions(rule.conditions, rule.ranking)
        if len(conditions) > 1 and len(dict(conditions)) < len(conditions):
            on_context = [c for c in rule.conditions if not rule.history_attribute(c)]
            yield from impossible_conditions(rule, on_context, meanings)
        situation = rule.user, rule.ranking, conditions
        if not rule.preferences:
            if situation in first_said:
                yield _duplicate(rule, None, first_said[situation])
            first_said.setdefault(situation, rule)
        for preference in rule.preferences:
            typed, faults = (preference.attribute, preference.sides), []
            if not (meaning := sound_sides.get(typed)):
                meaning = meanings.sides(preference)
                yield from (faults := list(_faults_of_sides(rule, preference, meaning, meanings)))
                if not faults:
                    sound_sides[typed] = meaning
            claim = situation, meaning, preference.deviation is None
            if claim in first_said:
                yield _duplicate(rule, preference, first_said[claim])
                continue
            first_said[claim] = rule
            # Users differ on a theme, so it claims no order.
            if preference.deviation is None and not faults:
                orders[situation, meaning[0]].append((rule, preference, meaning[1]))
    for group in orders.values():
        if len(group) > 1:
            yield from cycles(group)


def _faults_of_sides(
    rule: Rule, preference: Preference, meaning: tuple[object, Sides], meanings: Meanings
) -> Iterator[Finding]:
    over, sides = meaning
    if isinstance(over, str):
        yield from filter(None, [_on_two_sides(rule, preference, sides, meanings)])
        return
    yield from filter(None, [_joined_twice(rule, preference, sides)])
    for side in preference.sides:
        yield from impossible_items(rule, getattr(side, "selectors", ()), meanings)


def _duplicate(rule: Rule, preference: Preference | None, first: Rule) -> Finding:
    where = "itself" if first is rule else line_of(first)
    message = f"this rule duplicates {where}; both count, and add up"
    return Finding(rule, span_of(rule, preference), message)


def impossible_conditions(
    statement: Rule | Constraint, conditions: Sequence[Selector], meanings: Meanings
) -> Iterator[Finding]:
    for condition in _exclusive(conditions, meanings):
        message = f'the conditions on "{condition.name}" can never hold together'
        yield Finding(statement, condition.span, message, "error")


def impossible_items(
    statement: Rule | Constraint, selectors: Sequence[Selector], meanings: Meanings
) -> Iterator[Finding]:
    for selector in _exclusive([s for s in selectors if is_single(s)], meanings):
        message = (
            f'no item can meet every selector on "{selector.name}"; for "or", list them in one set'
        )
        yield Finding(statement, selector.span, message)


def is_single(selector: Selector) -> bool:
    """Whether it is over an id or a quantity, of which an item has one. It may have two genres."""
    types = set(map(type, selector.members))
    return types == {Range} or (types == {str} and fold(selector.name) == ITEM)


def _exclusive(selectors: Sequence[Selector], meanings: Meanings) -> Iterator[Selector]:
    """Those that leave no value, given the earlier ones on their column."""
    possible: dict[str, Values] = {}
    for selector in selectors:
        column, values = meanings.term(selector.name, selector.members)
        before = possible.get(column)
        possible[column] = values if before is None else frozenset(common(before, values))
        if before and not possible[column]:
            yield selector


def _on_two_sides(
    rule: Rule, preference: Preference, sides: Any, meanings: Meanings
) -> Finding | None:
    if not shared(sides):
        return None
    # Again in the order of the text, so that the first such value is the one to be named.
    name = preference.attribute
    typed = [
        [m for _, members in preference.parts(side) for m in members] for side in preference.sides
    ]
    values = [[next(iter(meanings.term(name, (m,))[1])) for m in side] for side in typed]
    side, value = shared(values) or (0, None)
    place = values[side].index(value)
    span = member_span(rule, preference.spans[side], place) if preference.spans else None
    fault = (
        "is partly on both sides, and that part"
        if isinstance(value, Range)
        else "is on both sides, and"
    )
    return Finding(rule, span, f"{name} {member_text(typed[side][place])} {fault} gets their mean")


def _joined_twice(rule: Rule, preference: Preference, sides: Sides) -> Finding | None:
    first_place: dict[object, int] = {}
    for place, side in enumerate(sides):
        if first_place.setdefault(side, place) != place:
            span = preference.spans[place] if preference.spans else None
            return Finding(rule, span, "these items are on both sides, and get their mean")
    return None
