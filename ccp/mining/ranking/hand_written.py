"""What the hand-written lines under `[ranking]` leave for the miner to say."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from attrs import evolve

from ccp.mining.keeping import Kept
from ccp.mining.ranking.writing import Line
from ccp.rules.selectors import OTHERS, Member
from ccp.rules.statements import AFTER, Preference, Rule
from ccp.rules.values import ITEM, exact, fold


class HandWritten:
    """An edited line replaces the one that it was. Any other is added to, but never undone."""

    def __init__(self, kept: Kept) -> None:
        self._rejected = kept.rejected
        self._replaced: set[object] = set()
        self._lifts: defaultdict[object, dict[Member, bool]] = defaultdict(dict)
        for rule in (line for line in kept.lines if isinstance(line, Rule) and line.ranking):
            for preference in rule.preferences:
                subject = _subject(rule, preference)
                self._lifts[subject] |= dict(_directions(preference))
                if rule.was_mined:
                    self._replaced.add(subject)

    def rest_of(self, lines: Iterable[Line]) -> list[Line]:
        if not (self._lifts or self._rejected):
            return list(lines)
        return [
            line._replace(rule=evolve(line.rule, preferences=preferences))
            for line in lines
            if line.rule not in self._rejected and (preferences := self._rest(line.rule))
        ]

    def _rest(self, rule: Rule) -> list[Preference]:
        subject = _subject(rule, rule.preferences[0])
        if subject in self._replaced:
            return []
        written = self._lifts.get(subject, {})
        return [rest for p in rule.preferences for rest in _without_opposed(p, written)]


def _without_opposed(preference: Preference, written: dict[Member, bool]) -> Iterator[Preference]:
    if all(written.get(member, is_up) == is_up for member, is_up in _directions(preference)):
        yield preference
        return
    # Each tier gets a preference of its own, so that one that empties moves no other.
    for side, level in zip(preference.sides, preference.levels, strict=True):
        members = (m for _, members in preference.parts(side) for m in members)
        left = [
            m
            for m in members
            if written.get(_key(preference.attribute, m), level > 0) == (level > 0)
        ]
        if left and level:
            points = abs(exact(level)) * (preference.strength or 0)
            yield Preference(
                preference.attribute, [left, OTHERS] if level > 0 else [OTHERS, left], points
            )


def _directions(preference: Preference) -> Iterator[tuple[Member, bool]]:
    """Each value that a preference moves, and whether upwards."""
    for side, level in zip(preference.sides, preference.levels, strict=True):
        if level and isinstance(side, tuple):
            yield from ((_key(preference.attribute, member), level > 0) for member in side)


def _key(name: str, member: Member) -> Member:
    """Ids keep their case."""
    return fold(member) if isinstance(member, str) and fold(name) not in (ITEM, AFTER) else member


def _subject(rule: Rule, preference: Preference) -> object:
    conditions = frozenset(
        (fold(c.name), _key(c.name, m)) for c in rule.conditions for m in c.members
    )
    return conditions, fold(preference.attribute)
