"""Which sets of values does a context or an item fall into?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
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
        of_column: defaultdict[str, list[Sequence[Member]]] = defaultdict(list)
        for _, column, members in sets:
            of_column[column].append(members)
        numbers = count()
        self._terms = {
            column: dict(zip(dict.fromkeys(chain.from_iterable(lists)), numbers, strict=False))
            for column, lists in of_column.items()
        }
        self._term_count = next(numbers)
        self._ranges = {
            column: MemberIndex(ranges)
            for column, terms in self._terms.items()
            if (ranges := [member for member in terms if type(member) is Range])
        }
        codes = (map(self._terms[column].__getitem__, members) for _, column, members in sets)
        by_set = Ragged(ints([len(s.members) for s in sets]), ints(chain.from_iterable(codes)))
        owner = ints(value_set.owner for value_set in sets)
        self._keys, key = renumber(owner[by_set.owners] * self._term_count + by_set.values)
        self._sets = Ragged.grouped(key, by_set.owners, len(self._keys))

    def hits(self, entities: Entities, entity: Ints, owner: Ints) -> tuple[Ints, Ints]:
        """For each position, the owner's sets that hold its entity: (position, set), in order."""
        position, term = entities.remember(self._encode).expand(entity)
        found, key = find(self._keys, owner[position] * self._term_count + term)
        at, value_set = self._sets.expand(key)
        return np.divmod(distinct(position[found[at]] * self.size + value_set), self.size)

    def profiles(self, entities: Entities) -> Ints:
        """The same number for entities that no set tells apart."""
        return entities.remember(self._encode).numbered()

    def _encode(self, entities: Entities) -> Ragged:
        return entities.encode(self._codes)

    def _codes(self, fact: Fact) -> list[int]:
        column, value, _ = fact
        if not value or not (terms := self._terms.get(column)):
            return []
        codes = [code for code in (terms.get(value), terms.get(ANY)) if code is not None]
        if column in self._ranges:
            codes += [terms[span] for span in self._ranges[column].holding(value)]
        return codes
