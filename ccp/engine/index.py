"""Which sets of values does a context or an item fall into?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccp.arrays import Ints, Ragged, distinct, find, ints, renumber
from ccp.dataset.rows import Entities, Fact
from ccp.rules.membership import MemberIndex
from ccp.rules.selectors import Member, Range

# A member that stands for every known value. No real value is empty.
ANY = ""


class ValueSet(NamedTuple):
    owner: int
    column: str
    members: Sequence[Member]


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
        ranges: defaultdict[str, list[Member]] = defaultdict(list)
        for column, member in terms:
            if type(member) is Range:
                ranges[column].append(member)
        self._term, self._ranges = terms, {c: MemberIndex(found) for c, found in ranges.items()}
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
        if column in self._ranges:
            codes += [self._term[column, span] for span in self._ranges[column].holding(value)]
        return codes
