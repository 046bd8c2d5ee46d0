"""What a rule file says, apart from its layout: a claim for each preference and shift."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from attrs import evolve

from ccp.authoring.meaning import Meanings, Sides, Terms
from ccp.rules.ruleset import RuleSet
from ccp.rules.statements import Rule


class Topic(NamedTuple):
    """Whose rule it is, when it applies, and which columns it is over; for a shift, none."""

    user: str | None
    ranking: bool
    conditions: Terms
    over: str | frozenset[str] | None
    is_theme: bool


class Claim(NamedTuple):
    """`rule` says it alone. `strength` is a shift's points, or those between two sides.

    `source` tells the lines of a file apart. With `parts`, it is several preferences of one line.
    """

    rule: Rule
    source: int
    sides: Sides
    strength: float
    deviation: float
    parts: Sequence[Claim] = ()

    @property
    def figures(self) -> tuple[float, float]:
        return self.strength, self.deviation

    @property
    def step(self) -> float:
        """The points between two sides; for a theme, a standard deviation above the mean."""
        return self.strength + self.deviation

    @property
    def reach(self) -> float:
        return max(abs(c.step) * max(len(c.sides) - 1, 1) for c in self.parts or [self])

    def levels(self, is_joined: bool) -> dict[Any, float]:
        """What each value, or each joined side, is worth in steps."""
        found: defaultdict[Any, list[float]] = defaultdict(list)
        for part in self.parts:
            for value, level in part.levels(is_joined).items():
                found[value].append(level * part.step / self.step)
        if self.parts:
            return {value: round(sum(own), 9) for value, own in found.items()}
        for side, level in zip(self.sides, self.rule.preferences[0].levels, strict=True):
            for value in [side] if is_joined and side else side:
                found[value].append(level)
        return {value: sum(own) / len(own) for value, own in found.items()}


Claims: TypeAlias = dict[Topic, dict[Sides, Claim]]


def claims(rules: RuleSet, meanings: Meanings) -> Claims:
    """Rules with the same sides add up, so they make one claim."""
    found: Claims = {}
    default_strength = rules.settings.default_strength
    for source, rule in enumerate((*rules.rules, *rules.ranking)):
        conditions = meanings.conditions(rule.conditions, rule.ranking)
        for preference in rule.preferences or [None]:
            if preference is None:
                topic = Topic(rule.user, rule.ranking, conditions, None, False)
                claim = Claim(rule, source, (), float(rule.shift or 0), 0.0)
            else:
                over, sides = meanings.sides(preference)
                topic = Topic(rule.user, rule.ranking, conditions, over, bool(preference.deviation))
                alone = evolve(rule, preferences=[preference]) if rule.preferences[1:] else rule
                strength = default_strength if preference.strength is None else preference.strength
                claim = Claim(
                    alone, source, sides, float(strength), float(preference.deviation or 0)
                )
            on_topic = found.setdefault(topic, {})
            earlier = on_topic.get(claim.sides)
            on_topic[claim.sides] = _sum(earlier, claim) if earlier else claim
    return found


def _sum(one: Claim, other: Claim) -> Claim:
    """Users' strengths on two themes are independent, so their variances add."""
    strength = round(one.strength + other.strength, 9)
    deviation = round((one.deviation**2 + other.deviation**2) ** 0.5, 9)
    if one.sides:
        both = evolve(other.rule.preferences[0], strength=strength, deviation=deviation or None)
        rule = evolve(other.rule, preferences=[both])
    else:
        rule = evolve(other.rule, shift=strength)
    return other._replace(rule=rule, strength=strength, deviation=deviation)


def differing(
    topic: Topic, own: Mapping[Sides, Claim], other: Mapping[Sides, Claim]
) -> dict[Sides, Claim]:
    """The claims that `other` does not make. Those of one line count as one list of tiers.

    The miner starts another preference where a tier is empty, and that is no change of meaning.
    """
    lines: defaultdict[object, list[Claim]] = defaultdict(list)
    for sides, claim in own.items():
        if sides not in other or other[sides].figures != claim.figures:
            lines[sides if topic.is_theme or not claim.step else claim.source].append(claim)
    merged = (_together(parts) if len(parts) > 1 else parts[0] for parts in lines.values())
    return {claim.sides: claim for claim in merged}


def _together(parts: Sequence[Claim]) -> Claim:
    finest = min(parts, key=lambda part: part.step)
    rule = evolve(finest.rule, preferences=[part.rule.preferences[0] for part in parts])
    sides = tuple(side for part in parts for side in part.sides)
    return finest._replace(rule=rule, sides=sides, parts=parts)
