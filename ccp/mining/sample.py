"""The ratings to mine, numbered and ordered by their content alone.

Whatever order a table's rows came in, every later step then does the same arithmetic.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from ccp.arrays import Floats, Ints, Ragged, distinct, ints, renumber, representatives, total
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

    A context's last level is "unknown". `members` are the levels as rules spell them.
    """

    def __init__(self, name: str, kind: str, members: list[Member], levels: Ragged) -> None:
        self.name, self.kind, self.members, self.levels = name, kind, members, levels
        self.of_items = kind in (ATTRIBUTE, ITEM)
        self.size = len(members)
        self.is_many_valued = bool(levels.sizes.max(initial=0) > 1)

    def entity(self, rows: Rows) -> Ints:
        return rows.item if self.of_items else rows.context

    @cached_property
    def known(self) -> Ragged:
        """`levels` without "unknown"."""
        if self.of_items:
            return self.levels
        known = self.levels.values != self.size - 1
        return Ragged.grouped(
            self.levels.owners[known], self.levels.values[known], len(self.levels)
        )

    @cached_property
    def single(self) -> Ints:
        """Each entity's level, or -1 if it has none that is known, or several."""
        level = np.full(len(self.known), -1)
        alone = self.known.sizes == 1
        level[alone] = self.known.values[self.known.starts[:-1][alone]]
        return level

    def counts(self, rows: Rows) -> Floats:
        """How many rows have each level."""
        per_entity = np.bincount(self.entity(rows), minlength=len(self.levels))
        return total(self.levels.values, per_entity[self.levels.owners], self.size)

    def rows_with(self, rows: Rows, levels: Sequence[int]) -> int:
        """How many rows have any of these levels."""
        wanted, found = np.zeros(self.size, bool), np.zeros(len(self.levels), bool)
        wanted[list(levels)] = True
        found[self.levels.owners[wanted[self.levels.values]]] = True
        return int(np.count_nonzero(found[self.entity(rows)]))


class Sample(NamedTuple):
    """Rows in order of user. Their ratings are standardised: rating = centre + unit × value."""

    rows: Rows
    dimensions: list[Dimension]
    centre: float
    unit: float
    # Of each user's and item's id, to choose some of them alike in tables that overlap.
    user_hashes: Ints
    item_hashes: Ints
    # How many pairs of a user and an item have a rating.
    pairs: int

    @classmethod
    def of(cls, rows: Rows, schema: Schema) -> Sample:
        raters, user = renumber(rows.user)
        rows = rows.compact()._replace(users=[rows.users[u] for u in raters.tolist()], user=user)
        bands = Bands(schema.settings)
        kinds = {column: TRAIT if column in schema.traits else CONTEXT for column in schema.context}
        context_dimensions = dimensions_of(rows.contexts, rows.context, kinds, schema, bands)
        kinds = dict.fromkeys(schema.attributes, ATTRIBUTE) | {ITEM: ITEM}
        item_dimensions = dimensions_of(rows.items, rows.item, kinds, schema, bands)
        contexts, context = by_content(rows.contexts, context_dimensions)
        items, item = by_content(rows.items, item_dimensions)
        ranked = sorted(range(len(rows.users)), key=lambda user: id_order(rows.users[user]))
        user = ints(ranked).argsort()[rows.user]
        users = [rows.users[number] for number in ranked]
        rows = Rows(
            users, contexts, items, user, context[rows.context], item[rows.item], rows.rating
        )
        content = scramble(
            scramble(rows.item * len(contexts) + rows.context) + rows.rating.view(np.uint64)
        )
        bits = len(users).bit_length()
        rows = rows.take((user.astype(np.uint64) << (64 - bits) | content >> bits).argsort())
        centre = float(rows.rating.mean())
        unit = float(rows.rating.std()) if np.ptp(rows.rating) else 0.0
        rows = rows._replace(rating=(rows.rating - centre) / (unit or np.inf))
        hashes = _hashes(users), _hashes(item_dimensions[-1].members)
        pairs = len(distinct(rows.user * len(items) + rows.item))
        return cls(rows, context_dimensions + item_dimensions, centre, unit, *hashes, pairs)

    def of_kind(self, *kinds: str) -> list[Dimension]:
        return [dimension for dimension in self.dimensions if dimension.kind in kinds]


def scramble(numbers: Ints) -> Ints:
    """A fixed, random-looking mix of bits (SplitMix64), so that no seed or library decides."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        mixed = (mixed ^ mixed >> shift) * np.uint64(factor)
    return mixed ^ mixed >> 31


def chances(numbers: Ints) -> Floats:
    """For each number, a fixed one that looks uniform between 0 and 1."""
    return scramble(numbers) / 2.0**64


def _hashes(names: Sequence[object]) -> Ints:
    return scramble(ints(crc32(str(name).encode(errors="replace")) for name in names))


def some_groups(group: Ints, size: int, most_each: int) -> Ints:
    """About `size` rows, group by group in a scrambled order; large groups are thinned."""
    counts = np.bincount(group)
    order = scramble(np.arange(len(counts))).argsort()
    if len(group) > size:
        enough = np.minimum(counts, most_each)[order].cumsum().searchsorted(size) + 1
        chosen = order[:enough]
        # A table of a few large groups still gives its share of rows.
        most_each = max(most_each, size // len(chosen))
        probability = np.zeros(len(counts))
        probability[chosen] = most_each / np.maximum(counts[chosen], 1)
        index = (probability[group] > 0).nonzero()[0]
        index = index[scramble(index) / 2.0**64 < probability[group[index]]]
    else:
        index = np.arange(len(group))
    return index[order.argsort()[group[index]].argsort(kind="stable")]


def dimensions_of(
    entities: Entities, of_row: Ints, kinds: Mapping[str, str], schema: Schema, bands: Bands
) -> list[Dimension]:
    facts_of: defaultdict[str, list[tuple[int, Member]]] = defaultdict(list)
    for number, fact in enumerate(entities.facts):
        if fact.value:
            facts_of[fact.column].append((number, bands.level(fact)))
    # One sort puts each column's entries together, however many columns there are.
    column_of = np.zeros(len(entities.facts), np.intp)
    for place, entries in enumerate(facts_of.values(), 1):
        column_of[[number for number, _ in entries]] = place
    values, owners = entities.members.values, entities.members.owners
    by_column = Ragged.grouped(column_of[values], np.arange(len(values)), len(facts_of) + 1)
    entries_of = {column: by_column[place] for place, column in enumerate(facts_of, 1)}
    dimensions = []
    rated = np.bincount(of_row, minlength=len(entities))
    for column in filter(facts_of.get, kinds):
        # Of several spellings of one value, the first in the alphabet is written.
        found = sorted(facts_of[column], key=lambda f: entities.facts[f[0]].spelled, reverse=True)
        spelled = {
            key: entities.facts[n].spelled if isinstance(key, str) else key for n, key in found
        }
        keys = sorted(spelled, key=_member_order)
        rank = {key: number for number, key in enumerate(keys)}
        level_of = np.zeros(len(entities.facts), np.intp)
        level_of[[number for number, _ in found]] = [rank[key] for _, key in found]
        owner, level = owners[entries_of[column]], level_of[values[entries_of[column]]]
        if kinds[column] in (CONTEXT, TRAIT):
            unknown = (np.bincount(owner, minlength=len(entities)) == 0).nonzero()[0]
            if rated[unknown].sum() >= OFTEN_UNKNOWN * len(of_row):
                owner, level = (
                    np.append(owner, unknown),
                    np.append(level, np.full(len(unknown), len(keys))),
                )
            keys.append(UNKNOWN)
        levels = Ragged.of_pairs(owner, level, len(entities))
        members: list[Member] = [spelled.get(key) for key in keys]
        dimensions.append(Dimension(schema.spelling(column), kinds[column], members, levels))
    return dimensions


def _member_order(member: Member) -> tuple[Any, ...]:
    if isinstance(member, Range):
        return 0, member.low is not None, member.low
    return 1, *id_order(str(member or ""))


def by_content(entities: Entities, dimensions: Sequence[Dimension]) -> tuple[Entities, Ints]:
    """Number the entities by their levels, in the dimensions too: (entities, old to new)."""
    content = np.zeros(len(entities), np.uint64)
    for place, dimension in enumerate(dimensions):
        levels = dimension.levels
        np.add.at(content, levels.owners, scramble(levels.values * len(dimensions) + place))
    new = renumber((content >> 2).astype(np.intp))[1]
    old = representatives(new)
    for dimension in dimensions:
        dimension.levels = dimension.levels.take(old)
    return Entities(entities.facts, entities.members.take(old)), new
