"""The one test of whether a selector holds a value."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from itertools import accumulate, product

from ccp.rules.selectors import Member, Range
from ccp.rules.values import amount

_INFINITY = Decimal("Infinity")


class MemberIndex:
    """Members of one column, looked up by value.

    Text is compared as it is, so both sides must be folded alike. None is the unknown value.
    """

    def __init__(self, members: Iterable[Member]) -> None:
        self._members = dict.fromkeys(members)
        self._ranges = sorted((m for m in self._members if isinstance(m, Range)), key=_low)
        self._lows = list(map(_low, self._ranges))
        self._highest_so_far = list(accumulate(map(_high, self._ranges), max))

    def holding(self, value: str | None) -> Iterator[Member]:
        if value in self._members:
            yield value
        if self._ranges and value and (quantity := amount(value)) is not None:
            for place in reversed(range(bisect_right(self._lows, quantity))):
                if self._highest_so_far[place] < quantity:
                    break
                if quantity in self._ranges[place]:
                    yield self._ranges[place]

    def holds(self, value: str | None) -> bool:
        return any(True for _ in self.holding(value))


def _low(span: Range) -> Decimal:
    return -_INFINITY if span.low is None else span.low


def _high(span: Range) -> Decimal:
    return _INFINITY if span.high is None else span.high


def overlap(one: Range, other: Range) -> Range:
    """The numbers that both hold. It may be empty."""
    low = max((end for end in (one.low, other.low) if end is not None), default=None)
    first_to_end = min(one, other, key=_reach)
    return Range(low, first_to_end.high, first_to_end.includes_high)


def common(one: Collection[Member], other: Collection[Member]) -> set[Member]:
    """What both hold, as values and ranges."""
    found: set[Member] = set()
    for some, rest in (one, other), (other, one):
        index = MemberIndex(rest)
        found.update(m for m in some if isinstance(m, str | None) and index.holds(m))
    ranges = ([m for m in members if isinstance(m, Range)] for members in (one, other))
    return found | {both for pair in product(*ranges) if not (both := overlap(*pair)).is_empty}


def covers(outer: Collection[Member], inner: Collection[Member]) -> bool:
    """Whether `outer` holds each value of `inner`, and each of its ranges within one range."""
    return common(outer, inner).issuperset(inner)


def shared(sets: Sequence[Collection[Member]]) -> tuple[int, Member] | None:
    """A value or range that two of the sets hold, with the place of a set that lists it."""
    every = set[Member]().union(*sets)
    if len(every) == sum(map(len, sets)) and Range not in set(map(type, every)):
        return None
    place_of: dict[Member, int] = {}
    for place, members in enumerate(sets):
        for member in members:
            if place_of.setdefault(member, place) != place and member is not None:
                return place, member
    ranges = sorted((m for m in place_of if isinstance(m, Range)), key=_low)
    for furthest, span in zip(
        accumulate(ranges, partial(max, key=_reach)), ranges[1:], strict=False
    ):
        if place_of[span] != place_of[furthest] and not overlap(span, furthest).is_empty:
            return place_of[span], span
    index = MemberIndex(ranges)
    for member, place in place_of.items():
        if isinstance(member, str) and any(place_of[r] != place for r in index.holding(member)):
            return place, member
    return None


def _reach(span: Range) -> tuple[Decimal, bool]:
    return _high(span), span.includes_high
