"""One column of some items, looked up by value, so that no query scans a catalogue."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from ccp.arrays import Flags, Ragged, ints, numbered
from ccp.dataset.rows import Entities
from ccp.rules.membership import MemberIndex
from ccp.rules.selectors import Member, Range
from ccp.rules.values import amount, fold

# What may part a list that the file has not declared as one.
SEPARATOR = re.compile(r"\s*([,;/])\s*")
# Of many values, so many on each side of a word in the alphabet are compared with it.
NEIGHBOURS = 50


class ColumnIndex:
    def __init__(self, items: Entities, column: str) -> None:
        facts = [(number, f) for number, f in enumerate(items.facts) if f.column == column]
        self.is_named = bool(facts)
        self.spelled = [fact.spelled for _, fact in facts if fact.value]
        values, code = numbered(fact.value for _, fact in facts)
        self._code = {value: code for code, value in enumerate(values) if value}
        code_of_fact = np.full(len(items.facts), len(values))
        code_of_fact[[number for number, _ in facts]] = code
        members, self._size = items.members, len(items)
        self._items = Ragged.grouped(code_of_fact[members.values], members.owners, len(values))

    def __contains__(self, value: object) -> bool:
        return value in self._code

    @cached_property
    def like_lists(self) -> list[str]:
        return [value for value in self.spelled if SEPARATOR.search(value)]

    @cached_property
    def not_numbers(self) -> list[str]:
        return [value for value in self.spelled if amount(value) is None]

    @cached_property
    def _in_order(self) -> dict[Callable[[str], str], list[str]]:
        return {order: sorted(self.spelled, key=order) for order in (fold, _backwards)}

    def around(self, word: str) -> list[str]:
        """What a word may have been meant to be. A typo leaves its start or its end as it was."""
        if len(self.spelled) <= 4 * NEIGHBOURS:
            return self.spelled
        near = []
        for order, values in self._in_order.items():
            place = bisect(values, order(word), key=order)
            near += values[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS]
        return near

    def held(self, members: Sequence[Member]) -> Flags:
        """Only `?` holds an item whose value is unknown."""
        index, has_range = MemberIndex(members), Range in map(type, members)
        tried = self._code if has_range else [m for m in members if isinstance(m, str)]
        held = self._with([value for value in tried if value in self._code and index.holds(value)])
        return held | ~self._with(self._code) if index.holds(None) else held

    def _with(self, values: Iterable[str]) -> Flags:
        found = np.zeros(self._size, bool)
        found[self._items.expand(ints(map(self._code.__getitem__, values)))[1]] = True
        return found


def _backwards(word: str) -> str:
    return fold(word)[::-1]
