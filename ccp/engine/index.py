"""Which sets of values does a context or an item fall into?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, compress, count
from typing import NamedTuple

import numpy as np

from ccp.arrays import Ints, Ragged, distinct, find, ints, renumber
from ccp.dataset.rows import Entities, known_by_column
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
        """Each entity's terms: its values, the ranges that hold them, and ANY."""
        facts: list[int] = []
        codes: list[int] = []
        for column, (numbers, values) in entities.remember(known_by_column).items():
            if not (terms := self._terms.get(column)):
                continue
            facts += compress(numbers, map(terms.__contains__, values))
            codes += [terms[value] for value in values if value in terms]
            if ANY in terms:
                facts += numbers
                codes += [terms[ANY]] * len(numbers)
            if ranges := self._ranges.get(column):
                for number, value in zip(numbers, values, strict=True):
                    holding = [terms[span] for span in ranges.holding(value)]
                    facts += [number] * len(holding)
                    codes += holding
        return entities.members.through(
            Ragged.grouped(ints(facts), ints(codes), len(entities.facts))
        )
