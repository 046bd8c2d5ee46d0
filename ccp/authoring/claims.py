"""Preferences and shifts apart from their layout, and how those of two files differ."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from attrs import evolve

from ccp.authoring.changes import (
    CHANGED,
    LINK,
    RANKING_RULE,
    REVERSED,
    RULE,
    STRONGER,
    USER_RULE,
    WEAKER,
    Change,
    Move,
    kind_of,
)
from ccp.authoring.meaning import Meanings, Sides, Terms, side_text
from ccp.language.printer import member_text
from ccp.rules.ruleset import RuleSet
from ccp.rules.statements import Rule
from ccp.rules.values import ITEM, fold

# To find the older form of a preference, each of its values leads to at most this many.
MOST_CANDIDATES = 8


class Topic(NamedTuple):
    """Whose rule it is, when it applies, and which columns it is over; for a shift, none."""

    user: str | None
    ranking: bool
    conditions: Terms
    over: str | frozenset[str] | None
    is_theme: bool


class Claim(NamedTuple):
    """`rule` says it alone. `strength` is a shift's points, or those between two sides."""

    rule: Rule
    sides: Sides
    strength: float
    deviation: float

    @property
    def step(self) -> float:
        """The points between two sides; for a theme, a standard deviation above the mean."""
        return self.strength + self.deviation

    @property
    def reach(self) -> float:
        return abs(self.step) * max(len(self.sides) - 1, 1)

    def levels(self, is_joined: bool) -> dict[Any, float]:
        """What each value, or each joined side, is worth in steps."""
        levels = self.rule.preferences[0].levels if self.sides else []
        found: dict[Any, list[float]] = {}
        for side, level in zip(self.sides, levels, strict=True):
            for value in [side] if is_joined and side else side:
                found.setdefault(value, []).append(level)
        return {value: sum(own) / len(own) for value, own in found.items()}


Claims: TypeAlias = dict[Topic, dict[Sides, Claim]]


def claims(rules: RuleSet, meanings: Meanings) -> Claims:
    """Rules with the same sides add up, so they make one claim."""
    found: Claims = {}
    default_strength = rules.settings.default_strength
    for rule in (*rules.rules, *rules.ranking):
        conditions = meanings.conditions(rule.conditions, rule.ranking)
        for preference in rule.preferences or [None]:
            if preference is None:
                topic = Topic(rule.user, rule.ranking, conditions, None, False)
                claim = Claim(rule, (), float(rule.shift or 0), 0.0)
            else:
                over, sides = meanings.sides(preference)
                topic = Topic(rule.user, rule.ranking, conditions, over, bool(preference.deviation))
                alone = (
                    evolve(rule, preferences=[preference]) if len(rule.preferences) > 1 else rule
                )
                strength = default_strength if preference.strength is None else preference.strength
                claim = Claim(alone, sides, float(strength), float(preference.deviation or 0))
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
        return Claim(evolve(other.rule, preferences=[both]), one.sides, strength, deviation)
    return Claim(evolve(other.rule, shift=strength), (), strength, 0.0)


def rule_changes(old: Claims, new: Claims, titles: Mapping[str, str]) -> Iterator[Change]:
    for topic in new | old:
        was, now = old.get(topic, {}), new.get(topic, {})
        kept = [(was[sides], claim) for sides, claim in now.items() if sides in was]
        gone = [claim for sides, claim in was.items() if sides not in now]
        come = [claim for sides, claim in now.items() if sides not in was]
        for before, after in chain(kept, _paired(topic, gone, come) if gone or come else ()):
            if change := _compared(topic, before, after, titles):
                yield change


def _paired(
    topic: Topic, gone: Sequence[Claim], come: Sequence[Claim]
) -> Iterator[tuple[Claim | None, Claim | None]]:
    """Each new preference with the old one most like it, if they share half their values."""
    # An item's links are one list, however much of it has changed.
    if len(gone) == len(come) == 1 and come[0].rule.is_link:
        yield gone[0], come[0]
        return
    is_joined = isinstance(topic.over, frozenset)
    levels = [claim.levels(is_joined) if come else {} for claim in gone]
    listing: defaultdict[object, list[int]] = defaultdict(list)
    for place, values in enumerate(levels):
        for value in values:
            listing[value].append(place)
    offers = []
    for place, claim in enumerate(come if gone else ()):
        own = claim.levels(is_joined)
        shared = Counter(other for value in own for other in listing[value][:MOST_CANDIDATES])
        for other, count in shared.items():
            if 2 * count >= min(len(own), len(levels[other])):
                offers.append((-abs(_cosine(levels[other], own)), other, place))
    partner: dict[int, Claim] = {}
    unpaired = dict(enumerate(gone))
    for _, other, place in sorted(offers):
        if other in unpaired and place not in partner:
            partner[place] = unpaired.pop(other)
    yield from ((partner.get(place), claim) for place, claim in enumerate(come))
    yield from ((claim, None) for claim in unpaired.values())


def _cosine(one: Mapping[Any, float], other: Mapping[Any, float]) -> float:
    lengths = sum(x * x for x in one.values()) * sum(x * x for x in other.values())
    return sum(x * other.get(value, 0) for value, x in one.items()) / (lengths**0.5 or 1.0)


def _subject(rule: Rule) -> str:
    if rule.ranking:
        return LINK if rule.is_link else RANKING_RULE
    return USER_RULE if rule.user else RULE


def _compared(
    topic: Topic, old: Claim | None, new: Claim | None, titles: Mapping[str, str]
) -> Change | None:
    if not (old and new):
        claim = old or new
        assert claim
        lines = (old.rule if old else None), (new.rule if new else None)
        return Change(kind_of(old, new), _subject(claim.rule), *lines, round(claim.reach, 9))
    if old[1:] == new[1:]:
        return None
    moves, size = _moves(topic, old, new, titles) if new.sides else ([], abs(new.step - old.step))
    is_as_strong = (old.strength, old.deviation) == (new.strength, new.deviation)
    if is_as_strong and not moves:
        return None
    if old.step * new.step < 0 or (moves and old.sides == new.sides[::-1]):
        kind = REVERSED
    elif moves or old.step == new.step:
        kind = CHANGED
    else:
        kind = STRONGER if abs(new.step) > abs(old.step) else WEAKER
    detail = "" if is_as_strong else f"was {_strength(old)}"
    return Change(kind, _subject(new.rule), old.rule, new.rule, round(size, 9), detail, moves)


def _moves(
    topic: Topic, old: Claim, new: Claim, titles: Mapping[str, str]
) -> tuple[list[Move], float]:
    """The values that changed tier, furthest first; and the most points that any value moved."""
    is_joined = isinstance(topic.over, frozenset)
    was, now = old.levels(is_joined), new.levels(is_joined)
    # A theme without a mean says the same backwards.
    if topic.is_theme and not (old.strength or new.strength) and _cosine(was, now) < 0:
        was = {value: -level for value, level in was.items()}
    named = (m for claim in (old, new) for _, members in claim.rule.on_items() for m in members)
    spelled = {} if topic.over == ITEM else {fold(m): m for m in named if isinstance(m, str)}
    moves, size = [], 0.0
    for value in now | was:
        before = round(was[value] * old.step, 9) if value in was else None
        after = round(now[value] * new.step, 9) if value in now else None
        gain = (after or 0) - (before or 0)
        size = max(size, abs(gain))
        if gain and was.get(value, 0) != now.get(value, 0):
            if is_joined:
                text = side_text(value)
            else:
                text = spelled.get(value, value) if isinstance(value, str) else member_text(value)
            title = titles.get(value) if topic.over == ITEM else None
            moves.append(Move(text, title, before, after))
    return sorted(moves, key=lambda move: (-abs(move.gain), move.value)), size


def _strength(claim: Claim) -> str:
    if not claim.sides:
        return f"{claim.strength:+g}"
    return f"by {claim.strength:g}" + (f"±{claim.deviation:g}" if claim.deviation else "")
