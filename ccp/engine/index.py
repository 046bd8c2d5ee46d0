"""Which sets of values does a context or an item fall into?"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ccp.arrays import Ints, Ragged, distinct, find, ints, renumber
from ccp.dataset.rows import Entities, Fact
from ccp.rules.selectors import Member, Range
from ccp.rules.values import amount

# A member that stands for every known value. No real value is empty.
ANY = ""


class ValueSet(NamedTuple):
    owner: int
    column: str
    members: Sequence[Member]


class _Ranges:
    """One column's distinct ranges, with their ends as ranks so that no float is needed."""

    def __init__(self, terms: Mapping[Range, int]) -> None:
        self._ends = sorted({end for r in terms for end in (r.low, r.high) if end is not None})
        self._first = ints(0 if r.low is None else self._rank(r.low) for r in terms)
        self._last = ints(
            2 * len(self._ends) if r.high is None else self._rank(r.high) - (not r.includes_high)
            for r in terms
        )
        self._terms = ints(terms.values())
        self._holding: dict[int, list[int]] = {}

    def _rank(self, value: Decimal) -> int:
        """Odd for an end of a range, even for the gap between two ends."""
        return bisect_left(self._ends, value) + bisect_right(self._ends, value)

    def holding(self, value: Decimal) -> list[int]:
        if (rank := self._rank(value)) not in self._holding:
            self._holding[rank] = self._terms[(self._first <= rank) & (rank <= self._last)].tolist()
        return self._holding[rank]


class SetIndex:
    """An inverted index from (owner, term) to sets. A term is a value or a range of a column."""

    def __init__(self, sets: Sequence[ValueSet]) -> None:
        self.size = len(sets)
        terms: dict[tuple[str, Member], int] = {}
        by_set = Ragged.of(
            [
                [terms.setdefault((column, m), len(terms)) for m in members]
                for _, column, members in sets
            ]
        )
        ranges: defaultdict[str, dict[Range, int]] = defaultdict(dict)
        for (column, member), term in terms.items():
            if isinstance(member, Range):
                ranges[column][member] = term
        self._term, self._ranges = terms, {c: _Ranges(found) for c, found in ranges.items()}
        owner = ints(value_set.owner for value_set in sets)
        self._keys, key = renumber(owner[by_set.owners] * len(terms) + by_set.values)
        self._sets = Ragged.grouped(key, by_set.owners, len(self._keys))

    def hits(self, entities: Entities, entity: Ints, owner: Ints) -> tuple[Ints, Ints]:
        """For each position, the owner's sets that hold its entity: (position, set), in order."""
        position, term = entities.remember(self._encode).expand(entity)
        found, key = find(self._keys, owner[position] * len(self._term) + term)
        at, value_set = self._sets.expand(key)
        return np.divmod(distinct(position[found[at]] * self.size + value_set), self.size)

    def _encode(self, entities: Entities) -> Ragged:
        return entities.encode(self._codes)

    def _codes(self, fact: Fact) -> list[int]:
        column, value, _ = fact
        if not value:
            return []
        found = (self._term.get((column, value)), self._term.get((column, ANY)))
        codes = [code for code in found if code is not None]
        if column in self._ranges and (quantity := amount(value)) is not None:
            codes += self._ranges[column].holding(quantity)
        return codes
