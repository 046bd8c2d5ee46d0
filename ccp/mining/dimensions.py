"""The columns as the miner sees them: levels, each spelled as a rule would."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ccp.arrays import (
    Floats,
    Ints,
    Ragged,
    in_parallel,
    numbered,
    packed,
    total,
)
from ccp.dataset.bands import Bands
from ccp.dataset.lookup import id_order
from ccp.dataset.rows import Entities, Rows
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT, Schema
from ccp.rules.selectors import UNKNOWN, Member, Range
from ccp.rules.values import ITEM

# "Unknown" is a context of its own where this share of the ratings has it. Where it is rarer,
# it is an accident of the table, which says nothing about a query that leaves the context out.
OFTEN_UNKNOWN = 0.2


class Dimension:
    """A column as the model sees it. `levels` lists, for each context or item, its levels.

    A context's last level is "unknown". `members` are the levels as rules spell them, and
    `counts` how many rows have each.
    """

    def __init__(
        self, name: str, kind: str, members: list[Member], levels: Ragged, entity_rows: Floats
    ) -> None:
        self.name, self.kind, self.members, self.levels = name, kind, members, levels
        self.of_items = kind in (ATTRIBUTE, ITEM)
        self.size = len(members)
        self.is_many_valued = bool(levels.sizes.max(initial=0) > 1)
        self.counts = self.totals(entity_rows)

    def entity(self, rows: Rows) -> Ints:
        return rows.item if self.of_items else rows.context

    @cached_property
    def known(self) -> Ragged:
        """`levels` without "unknown"."""
        if self.of_items:
            return self.levels
        known = self.levels.values != self.size - 1
        if known.all():
            return self.levels
        sizes = np.bincount(self.levels.owners[known], minlength=len(self.levels))
        return Ragged(sizes, self.levels.values[known])

    @cached_property
    def single(self) -> Ints:
        """Each entity's level, or -1 if it has none that is known, or several."""
        known, level = self.known, np.full(len(self.levels), -1)
        alone = known.sizes == 1
        level[alone] = (
            known.values[known.starts[:-1][alone]] if self.is_many_valued else known.values
        )
        return level

    def totals(self, of_entities: Floats | Ints) -> Floats:
        """For each level, the sum over the contexts or items that have it."""
        return total(self.levels.values, of_entities.repeat(self.levels.sizes), self.size)

    def rows_with(self, entity: Ints, levels: Sequence[int]) -> int:
        """Of the rows with these contexts or items, how many have any of these levels."""
        wanted, found = np.zeros(self.size, bool), np.zeros(len(self.levels), bool)
        wanted[list(levels)] = True
        found[self.levels.owners[wanted[self.levels.values]]] = True
        return int(np.count_nonzero(found[entity]))


def dimensions_of(
    entities: Entities, of_row: Ints, kinds: Mapping[str, str], schema: Schema, bands: Bands
) -> list[Dimension]:
    facts_of: defaultdict[str, list[tuple[int, Member]]] = defaultdict(list)
    for number, fact in enumerate(entities.facts):
        if fact.value:
            facts_of[fact.column].append((number, bands.level(fact)))
    entries_of = _entries_by_column(entities)
    rated = np.bincount(of_row, minlength=len(entities)).astype(float)

    def dimension_of(column: str) -> Dimension:
        # Of several spellings of one value, the first in the alphabet is written.
        found = facts_of[column]
        spelled: dict[Member, Member] = {}
        for number, key in found:
            spelling = entities.facts[number].spelled if isinstance(key, str) else key
            if key not in spelled or str(spelling) < str(spelled[key]):
                spelled[key] = spelling
        keys = sorted(spelled, key=_member_order)
        rank = {key: number for number, key in enumerate(keys)}
        level_of = np.full(len(entities.facts), -1)
        level_of[[number for number, _ in found]] = [rank[key] for _, key in found]
        owner, fact = entries_of(column)
        level = level_of.take(fact)
        owner, level = owner[is_known := level >= 0], level[is_known]
        sizes = np.bincount(owner, minlength=len(entities))
        if kinds[column] in (CONTEXT, TRAIT):
            unknown = (sizes == 0).nonzero()[0]
            if rated[unknown].sum() >= OFTEN_UNKNOWN * len(of_row):
                owner = np.append(owner, unknown)
                level = np.append(level, np.full(len(unknown), len(keys)))
                sizes[unknown] = 1
            keys.append(UNKNOWN)
        is_in_order = (owner[1:] > owner[:-1]).all()
        levels = (
            Ragged(sizes, level) if is_in_order else Ragged.of_pairs(owner, level, len(entities))
        )
        members: list[Member] = [spelled.get(key) for key in keys]
        return Dimension(schema.spelling(column), kinds[column], members, levels, rated)

    return in_parallel(dimension_of, filter(facts_of.get, kinds), len(entities))


def _entries_by_column(entities: Entities) -> Callable[[str], tuple[Ints, Ints]]:
    """For a column: (entity, fact) for each of its facts that an entity has."""
    names, column_of = numbered(fact.column for fact in entities.facts)
    members, place = entities.members, {name: place for place, name in enumerate(names)}
    columns = column_of.astype(np.min_scalar_type(len(names))).take(members.values)
    if members.width == len(names) and (columns.reshape(-1, len(names)) == range(len(names))).all():
        facts = packed(members.values).reshape(-1, len(names)).T.copy()
        return lambda name: (np.arange(len(members)), facts[place[name]])
    # One sort puts each column's entries together, however many columns there are.
    entries = Ragged(np.bincount(columns, minlength=len(names)), columns.argsort(kind="stable"))
    owners = members.owners
    return lambda name: (owners[entries[place[name]]], members.values[entries[place[name]]])


def _member_order(member: Member) -> tuple[Any, ...]:
    if isinstance(member, Range):
        return 0, member.low is not None, member.low
    return 1, *id_order(str(member or ""))
