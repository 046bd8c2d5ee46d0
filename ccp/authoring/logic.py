"""Rules that cannot hold, say one thing twice, or contradict each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, pairwise
from typing import Literal, NamedTuple, TypeAlias

from ccp.dataset.schema import Schema
from ccp.errors import listed
from ccp.language.printer import member_text
from ccp.rules.membership import MemberIndex
from ccp.rules.selectors import Member, Members, Range
from ccp.rules.statements import Rule
from ccp.rules.values import fold

Values: TypeAlias = frozenset[Member]

# Each search for a cycle takes a pass over one context's rules.
MOST_CYCLES = 20


class Finding(NamedTuple):
    """`word` is the part of the rule to point at."""

    rule: Rule
    word: str
    message: str
    severity: Literal["error", "warning"] = "warning"


def findings(rules: Sequence[Rule], schema: Schema) -> Iterator[Finding]:
    def values(name: str, members: Members) -> Values:
        column = fold(name)
        return frozenset(schema.member(column, m) for m in members)

    first_said: dict[object, Rule] = {}
    rankings: defaultdict[object, list[tuple[Rule, list[Values]]]] = defaultdict(list)
    for rule in rules:
        conditions = [(fold(c.name), values(c.name, c.members)) for c in rule.conditions]
        yield from _impossible(rule, conditions)
        situation = rule.user, frozenset(conditions)
        said = [
            (fold(p.attribute), tuple(values(p.attribute, s) for s in p.sides if type(s) is tuple))
            for p in rule.preferences
        ]
        parts: list[object] = [*said] or ["shift"]
        repeats = [first_said[situation, p] for p in parts if (situation, p) in first_said]
        if repeats or len(set(said)) < len(said):
            where = _line(repeats[0]) if repeats else "itself"
            yield Finding(rule, "", f"this rule duplicates {where}; both count, and add up")
        for part in parts:
            first_said.setdefault((situation, part), rule)
        for preference, (column, sides) in zip(rule.preferences, said, strict=True):
            if shared := _on_two_sides(sides):
                text = member_text(shared[0])
                yield Finding(
                    rule,
                    text,
                    f"{preference.attribute} {text} is on both sides, and gets their mean",
                )
            else:
                rankings[situation, column].append((rule, list(sides)))
    for ranking in rankings.values():
        if len(ranking) > 1:
            yield from _cycles(ranking)


def _common(a: Iterable[Member], b: Values) -> Iterator[Member]:
    """What both hold, as values and ranges."""
    ranges = [member for member in b if isinstance(member, Range)]
    index = MemberIndex(b)
    for member in a:
        if isinstance(member, Range):
            span = MemberIndex([member])
            yield from (value for value in b if isinstance(value, str) and span.holds(value))
            yield from (both for other in ranges if not (both := _overlap(member, other)).is_empty)
        elif isinstance(member, str | None) and index.holds(member):
            yield member


def _overlap(a: Range, b: Range) -> Range:
    low = max((end for end in (a.low, b.low) if end is not None), default=None)
    ends = [(span.high, span.includes_high) for span in (a, b) if span.high is not None]
    return Range(low, *min(ends)) if ends else Range(low)


def _on_two_sides(sides: Sequence[Values]) -> list[Member]:
    shared = (
        member for a, b in combinations(sides, 2) for member in _common(a, b) if member is not None
    )
    return sorted(shared, key=member_text)


def _impossible(rule: Rule, conditions: Sequence[tuple[str, Values]]) -> Iterator[Finding]:
    possible: dict[str, Values] = {}
    for condition, (column, values) in zip(rule.conditions, conditions, strict=True):
        before = possible.get(column)
        possible[column] = values if before is None else frozenset(_common(before, values))
        if before and not possible[column]:
            message = f'the conditions on "{condition.name}" can never hold together'
            yield Finding(rule, condition.name, message, "error")


def _cycles(ranking: Sequence[tuple[Rule, list[Values]]]) -> Iterator[Finding]:
    """Values point to a step between two sides, and the step to the values below it."""
    above: defaultdict[object, list[object]] = defaultdict(list)
    for place, (_, sides) in enumerate(ranking):
        for step, (better, worse) in enumerate(pairwise(sides)):
            above[place, step] += sorted(map(member_text, better)) or ["others"]
            for value in sorted(map(member_text, worse)) or ["others"]:
                above[value].append((place, step))
    for _ in range(MOST_CYCLES):
        if not (cycle := _cycle(above)):
            return
        steps = sorted({node for node in cycle if isinstance(node, tuple)})
        *earlier, last = {
            id(rule): rule for rule in (ranking[place][0] for place, _ in steps)
        }.values()
        values = [node for node in cycle[1:] if isinstance(node, str)]
        verb = "contradicts" if len(values) == 2 else "forms a cycle with"
        others = listed(map(_line, earlier)) or "itself"
        yield Finding(
            last,
            "",
            f"this rule {verb} {others} in the same context: {' ≻ '.join([*values, values[0]])}",
        )
        place = steps[-1][0]
        for step in range(len(ranking[place][1]) - 1):
            above[place, step] = []


def _cycle(above: dict[object, list[object]]) -> list[object]:
    try:
        TopologicalSorter(above).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _line(rule: Rule) -> str:
    return f"line {rule.line}" if rule.line else "an earlier rule"
