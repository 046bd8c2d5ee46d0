"""Which sets of values does a context or an item fall into?"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ccp.data.arrays import Ints, Ragged, distinct, find, ints, renumber
from ccp.data.rows import Entities, Fact
from ccp.rules import Member, Range
from ccp.values import number

# A member that stands for every known value. No real value is empty.
ANY = ""


class ValueSet(NamedTuple):
    owner: int
    column: str
    members: Sequence[Member]


class SetIndex:
    """An inverted index from (owner, term) to sets.

    A term is a value, or one of the pieces into which a column's ranges cut the number line.
    """

    def __init__(self, sets: Sequence[ValueSet]) -> None:
        self.size = len(sets)
        ends: defaultdict[str, set[Decimal | None]] = defaultdict(set)
        for _, column, members in sets:
            for member in members:
                if isinstance(member, Range):
                    ends[column] |= {member.low, member.high}
        self._ends = {c: sorted(e for e in found if e is not None) for c, found in ends.items()}
        terms: dict[tuple[str, str | int], int] = {}
        by_set = Ragged.of(
            [
                [terms.setdefault((column, t), len(terms)) for t in self._terms(column, members)]
                for _, column, members in sets
            ]
        )
        self._term = terms
        owner = ints(value_set.owner for value_set in sets)
        self._keys, key = renumber(owner[by_set.owners] * len(terms) + by_set.values)
        self._sets = Ragged.grouped(key, by_set.owners, len(self._keys))

    def hits(self, entities: Entities, entity: Ints, owner: Ints) -> tuple[Ints, Ints]:
        """For each position, the owner's sets that hold its entity: (position, set), in order."""
        position, term = entities.remember(self._encode).expand(entity)
        found, key = find(self._keys, owner[position] * len(self._term) + term)
        at, value_set = self._sets.expand(key)
        return np.divmod(distinct(position[found[at]] * self.size + value_set), self.size)

    def _piece(self, column: str, value: Decimal) -> int:
        """Odd for an end of a range, even for the gap between two ends."""
        return bisect_left(self._ends[column], value) + bisect_right(self._ends[column], value)

    def _terms(self, column: str, members: Iterable[Member]) -> list[str | int]:
        terms: list[str | int] = []
        for member in members:
            if isinstance(member, Range):
                first = 0 if member.low is None else self._piece(column, member.low)
                last = 2 * len(self._ends[column])
                if member.high is not None:
                    last = self._piece(column, member.high) - (not member.includes_high)
                terms += range(first, last + 1)
            elif member is not None:
                terms.append(member)
        return terms

    def _encode(self, entities: Entities) -> Ragged:
        return entities.encode(self._codes)

    def _codes(self, fact: Fact) -> list[int]:
        column, value, _ = fact
        if not value:
            return []
        terms: list[str | int] = [value, ANY]
        if column in self._ends and (quantity := number(value)) is not None:
            terms.append(self._piece(column, quantity))
        return [code for term in terms if (code := self._term.get((column, term))) is not None]
