"""Rules that cannot hold, say one thing twice, or contradict each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, NamedTuple

from ccp.authoring.findings import Finding, line_of, member_span
from ccp.authoring.meaning import Meanings, Sides, Values, side_text
from ccp.errors import listed
from ccp.language.printer import member_text
from ccp.rules.membership import common, shared
from ccp.rules.selectors import Range, Selector, Span
from ccp.rules.statements import Constraint, Preference, Rule
from ccp.rules.values import ITEM, fold

# Each search for a cycle takes a pass over one context's rules.
MOST_CYCLES = 20


class _Order(NamedTuple):
    rule: Rule
    preference: Preference
    sides: Sides


class _Step(NamedTuple):
    """Between two neighbouring sides of the order at this place."""

    order: int
    step: int


def findings(rules: Iterable[Rule], meanings: Meanings) -> Iterator[Finding]:
    first_said: dict[object, Rule] = {}
    orders: defaultdict[object, list[_Order]] = defaultdict(list)
    for rule in rules:
        if len(rule.conditions) > 1:
            on_context = [c for c in rule.conditions if not rule.history_attribute(c)]
            yield from impossible_conditions(rule, on_context, meanings)
        situation = rule.user, rule.ranking, meanings.conditions(rule.conditions, rule.ranking)
        if not rule.preferences:
            if situation in first_said:
                yield _duplicate(rule, None, first_said[situation])
            first_said.setdefault(situation, rule)
        for preference in rule.preferences:
            over, sides = meanings.sides(preference)
            claim = situation, over, sides, preference.deviation is None
            if claim in first_said:
                yield _duplicate(rule, preference, first_said[claim])
            first_said.setdefault(claim, rule)
            if type(over) is str:
                twice = _on_two_sides(rule, preference, sides, meanings)
            else:
                twice = _joined_twice(rule, preference, sides)
                for side in preference.sides:
                    yield from impossible_items(rule, getattr(side, "selectors", ()), meanings)
            if twice:
                yield twice
            # Users differ on a theme, so it claims no order.
            elif preference.deviation is None:
                orders[situation, over].append(_Order(rule, preference, sides))
    for group in orders.values():
        if len(group) > 1:
            yield from _cycles(group)


def span_of(rule: Rule, preference: Preference | None) -> Span | None:
    """The preference, if it is only one of its rule's."""
    if not (preference and preference.spans and len(rule.preferences) > 1):
        return None
    return Span(preference.spans[0].start, preference.spans[-1].end)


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


def _cycles(orders: Sequence[_Order]) -> Iterator[Finding]:
    """Values point to a step between two sides, and the step to the values below it."""
    above: defaultdict[str | _Step, list[str | _Step]] = defaultdict(list)
    for place, order in enumerate(orders):
        for step, (better, worse) in enumerate(pairwise(map(_labels, order.sides))):
            above[_Step(place, step)] += better
            for value in worse:
                above[value].append(_Step(place, step))
    for _ in range(MOST_CYCLES):
        if not (cycle := _cycle(above)):
            return
        *earlier, last = sorted({node.order for node in cycle if isinstance(node, _Step)})
        rule, preference, sides = orders[last]
        values = [node for node in cycle[1:] if isinstance(node, str)]
        verb = "contradicts" if len(values) == 2 else "forms a cycle with"
        rules = (orders[place].rule for place in earlier)
        others = listed(dict.fromkeys(line_of(other) for other in rules if other is not rule))
        chain = " ≻ ".join([*values, values[0]])
        message = f"this rule {verb} {others or 'itself'} in the same context: {chain}"
        yield Finding(rule, span_of(rule, preference), message)
        for step in range(len(sides) - 1):
            above[_Step(last, step)] = []


def _labels(side: frozenset[Any]) -> list[str]:
    """A text for each value of a plain side, and one for a whole joined side."""
    if not side:
        return ["others"]
    if type(next(iter(side))) is not tuple:
        return sorted(map(member_text, side))
    return [side_text(side)]


def _cycle(above: dict[str | _Step, list[str | _Step]]) -> list[str | _Step]:
    try:
        TopologicalSorter(above).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
