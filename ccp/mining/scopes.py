"""Where a written rule has spoken, no mined rule says the opposite."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from attrs import evolve

from ccp.mining.overlap import Values
from ccp.rules.selectors import OTHERS, AllOf
from ccp.rules.statements import Preference, Rule
from ccp.rules.values import ITEM, fold

_SHIFT = ""


class Scope(NamedTuple):
    """The values that a written rule raises or lowers, under its conditions."""

    conditions: list[tuple[str, Values]]
    values: Values | None

    def encloses(self, rule: Rule) -> bool:
        needed = {fold(condition.name): condition.members for condition in rule.conditions}
        return all(
            any(member in values for member in needed.get(column, ()))
            for column, values in self.conditions
        )


class Scopes:
    """A mined rule undoes a written one if it has at least its conditions, and pushes back."""

    def __init__(self, written: Iterable[Rule]) -> None:
        self._scopes: defaultdict[tuple[str | None, str, bool], list[Scope]] = defaultdict(list)
        for rule in written:
            conditions = [(fold(c.name), Values(c.members)) for c in rule.conditions]
            # Every shift has at least the conditions of a shift without any.
            if rule.shift and conditions:
                self._scopes[rule.user, _SHIFT, rule.shift > 0].append(Scope(conditions, None))
            for preference in filter(lambda p: p.strength != 0, rule.preferences):
                column = fold(preference.attribute)
                for side, level in zip(preference.sides, preference.levels, strict=True):
                    if level and not isinstance(side, AllOf):
                        scope = Scope(conditions, Values(side, are_ids=column == ITEM))
                        self._scopes[rule.user, column, level > 0].append(scope)

    def without_undoing(self, mined: Rule) -> Rule | None:
        if not self._scopes:
            return mined
        if mined.shift is not None:
            return None if self._against(mined, _SHIFT, mined.shift > 0) else mined
        preferences = [left for p in mined.preferences for left in self._trimmed(mined, p)]
        return evolve(mined, preferences=preferences) if preferences else None

    def _against(self, mined: Rule, column: str, raises: bool) -> list[Scope]:
        return [
            scope
            for user in {None, mined.user}
            for scope in self._scopes.get((user, column, not raises), ())
            if scope.encloses(mined)
        ]

    def _trimmed(self, mined: Rule, preference: Preference) -> Iterator[Preference]:
        if preference.deviation is not None:
            yield preference
            return
        sides, levels = [], preference.levels
        against = [self._against(mined, fold(preference.attribute), up) for up in (False, True)]
        for side, level in zip(preference.sides, levels, strict=True):
            assert not isinstance(side, AllOf)
            taken = [scope.values for scope in against[level > 0] if scope.values]
            sides.append([member for member in side if not any(member in t for t in taken)])
        if list(map(bool, sides)) == list(map(bool, preference.sides)):
            yield evolve(preference, sides=sides)
            return
        # With a side gone the others would move, so each gets a preference of its own.
        for members, level in zip(sides, levels, strict=True):
            if members and level:
                strength = preference.strength and preference.strength * abs(Decimal(level))
                alone = [members, OTHERS] if level > 0 else [OTHERS, members]
                yield Preference(preference.attribute, alone, strength)
