"""Whether two selectors of one column can hold the same value."""

from __future__ import annotations

from collections.abc import Collection

from ccp.rules.membership import MemberIndex
from ccp.rules.selectors import Member, Range
from ccp.rules.values import fold


class Values:
    """`member in values` if they share a value. Case counts only if `are_ids`."""

    def __init__(self, members: Collection[Member], are_ids: bool = False) -> None:
        self._are_ids, self._members = are_ids, members
        self._index = MemberIndex(map(self._folded, members))

    def _folded(self, member: Member) -> Member:
        return fold(member) if isinstance(member, str) and not self._are_ids else member

    def __contains__(self, member: Member) -> bool:
        if not isinstance(member, Range):
            return self._index.holds(None if member is None else str(self._folded(member)))
        return any(
            _starts_in(member, own) or _starts_in(own, member)
            if isinstance(own, Range)
            else isinstance(own, str) and MemberIndex([member]).holds(own)
            for own in self._members
        )


def overlap(some: Collection[Member], others: Collection[Member]) -> bool:
    return any(map(Values(others).__contains__, some))


def _starts_in(inner: Range, outer: Range) -> bool:
    return outer.low is None if inner.low is None else inner.low in outer
