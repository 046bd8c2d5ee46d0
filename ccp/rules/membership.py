"""The one test of whether a selector holds a value."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import accumulate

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
