"""Finds the older form of each changed claim, and says how the two differ."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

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
from ccp.authoring.claims import Claim, Claims, Topic, differing
from ccp.authoring.meaning import side_text
from ccp.language.printer import member_text
from ccp.rules.statements import Rule
from ccp.rules.values import ITEM, fold

# To find the older form of a preference, each of its values leads to at most this many.
MOST_CANDIDATES = 8


def rule_changes(old: Claims, new: Claims, titles: Mapping[str, str]) -> Iterator[Change]:
    for topic in new | old:
        earlier, later = old.get(topic, {}), new.get(topic, {})
        was, now = differing(topic, earlier, later), differing(topic, later, earlier)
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
    moves, size = _moves(topic, old, new, titles) if new.sides else ([], abs(new.step - old.step))
    is_as_strong, subject = old.figures == new.figures, _subject(new.rule)
    if not size and old.deviation == new.deviation:
        # An item has one id, but if it has two genres it gets the mean of their sides.
        if topic.over == ITEM or (topic.is_theme and old.sides == new.sides[::-1]):
            return None
        detail = "each value keeps its points, but an item with several of them may not"
        return Change(CHANGED, subject, old.rule, new.rule, 0.0, detail)
    if old.step * new.step < 0 or (moves and old.sides == new.sides[::-1]):
        kind = REVERSED
    elif moves or old.step == new.step:
        kind = CHANGED
    else:
        kind = STRONGER if abs(new.step) > abs(old.step) else WEAKER
    detail = "" if is_as_strong else f"was {_strength(old)}"
    return Change(kind, subject, old.rule, new.rule, round(size, 9), detail, moves)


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
