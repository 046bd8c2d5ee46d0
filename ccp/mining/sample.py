"""The ratings to mine, numbered and ordered by their content alone.

Whatever order a table's rows came in, every later step then does the same arithmetic.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from ccp.arrays import (
    Flags,
    Floats,
    Ints,
    in_parallel,
    ints,
    packed,
    renumber,
    representatives,
    run_starts,
)
from ccp.dataset.bands import Bands
from ccp.dataset.lookup import id_order
from ccp.dataset.rows import Entities, Rows
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT, Schema
from ccp.mining.dimensions import Dimension, dimensions_of
from ccp.rules.values import ITEM

ROWS_AT_ONCE = 1 << 17


class Sample(NamedTuple):
    """Rows in order of user and item. Ratings are standardised: rating = centre + unit × value.

    Whatever is drawn from the rows is drawn by the hashes of their ids, so that a table with a few
    more ratings draws nearly the same.
    """

    rows: Rows
    dimensions: list[Dimension]
    centre: float
    unit: float
    user_hashes: Ints
    item_hashes: Ints
    # For each row, how many rows of the same user and item stand before it.
    repeat: Ints

    @classmethod
    def of(cls, rows: Rows, schema: Schema) -> Sample:
        raters, user = renumber(rows.user)
        users = [rows.users[number] for number in raters.tolist()]
        if _has_unused(rows.contexts, rows.context) or _has_unused(rows.items, rows.item):
            rows = rows.compact()
        bands = Bands(schema.settings)
        kinds = {column: TRAIT if column in schema.traits else CONTEXT for column in schema.context}
        context_dimensions = dimensions_of(rows.contexts, rows.context, kinds, schema, bands)
        kinds = dict.fromkeys(schema.attributes, ATTRIBUTE) | {ITEM: ITEM}
        item_dimensions = dimensions_of(rows.items, rows.item, kinds, schema, bands)
        contexts, context = by_content(rows.contexts, context_dimensions)
        items, item = by_content(rows.items, item_dimensions)
        ranked = sorted(range(len(users)), key=lambda number: id_order(users[number]))
        users, user = [users[number] for number in ranked], ints(ranked).argsort()[user]
        ids = item_dimensions[-1]
        pair = user * ids.size + ids.single[item][rows.item]
        rows = Rows(
            users, contexts, items, user, context[rows.context], item[rows.item], rows.rating
        )
        order = _in_order(pair, rows)
        repeat = _places_in_runs(pair[order])
        rows = rows.take(order)
        centre = float(rows.rating.mean())
        unit = float(rows.rating.std()) if np.ptp(rows.rating) else 0.0
        rows = rows._replace(rating=(rows.rating - centre) / (unit or np.inf))
        hashes = _hashes(users), _hashes(ids.members)
        return cls(rows, context_dimensions + item_dimensions, centre, unit, *hashes, repeat)

    def of_kind(self, *kinds: str) -> list[Dimension]:
        return [dimension for dimension in self.dimensions if dimension.kind in kinds]

    @property
    def ids(self) -> Dimension:
        """The dimension of the items' ids."""
        return self.dimensions[-1]

    def id_of_rows(self) -> Ints:
        return self.ids.single[self.rows.item]

    @property
    def starts_pair(self) -> Flags:
        """Marks the first of a user's ratings of an item."""
        return np.asarray(self.repeat == 0)

    @property
    def pairs(self) -> int:
        """How many pairs of a user and an item have a rating."""
        return int(np.count_nonzero(self.starts_pair))

    def chances(self, index: Ints) -> Floats:
        """For some rows, a number that looks uniform between 0 and 1."""
        user = self.user_hashes[self.rows.user[index]]
        item = self.item_hashes[self.ids.single[self.rows.item[index]]]
        return chances(scramble(np.add(user, self.repeat[index])) + item)

    def some_rows(self, size: int) -> Ints:
        parts = (np.arange(part.start, part.stop) for part in stretches(self.rows.size))
        return np.hstack([index[self.chances(index) < size / self.rows.size] for index in parts])

    def some_users(self, size: int, most_each: int) -> Ints:
        """About `size` rows, user by user in a scrambled order; long histories are thinned."""
        return self._some(self.rows.user, self.user_hashes, size, most_each)

    def some_items(self, size: int, most_each: int) -> Ints:
        return self._some(self.id_of_rows(), self.item_hashes, size, most_each)

    def _some(self, group: Ints, hashes: Ints, size: int, most_each: int) -> Ints:
        counts, order = np.bincount(group), hashes.argsort(kind="stable")
        if len(group) > size:
            # Thinning starts gently, and a table of a few large groups still gives its share.
            most_each = max(most_each, int(counts.max() * (size / len(group)) ** 8))
            while np.minimum(counts, most_each).sum() < size:
                most_each += 1 + most_each // 8
            enough = np.minimum(counts, most_each)[order].cumsum().searchsorted(size) + 1
            probability = np.zeros(len(counts))
            probability[order[:enough]] = most_each / counts[order[:enough]]
            index = (probability > 0)[group].nonzero()[0]
            index = index[self.chances(index) < probability[group[index]]]
        else:
            index = np.arange(len(group))
        return index[order.argsort()[group[index]].argsort(kind="stable")]


def stretches(rows: int) -> list[slice]:
    """To work through a large table without large copies of it. There is always one."""
    starts = range(0, rows or 1, ROWS_AT_ONCE)
    return [slice(start, min(start + ROWS_AT_ONCE, rows)) for start in starts]


def _places_in_runs(ordered: Ints) -> Ints:
    place = np.arange(len(ordered))
    place -= np.maximum.accumulate(place * run_starts(ordered))
    return packed(place)


def _has_unused(entities: Entities, of_row: Ints) -> bool:
    return not np.bincount(of_row, minlength=len(entities)).all()


def _in_order(pair: Ints, rows: Rows) -> Ints:
    """By pair, and within one by a hash of all else that a row holds."""
    bits = int(pair.max()).bit_length() or 1

    def keys(some: slice) -> Ints:
        content = scramble(rows.item[some] * len(rows.contexts) + rows.context[some])
        content = scramble(content + rows.rating[some].view(np.uint64))
        return pair[some].astype(np.uint64) << (64 - bits) | content >> bits

    return np.concatenate(in_parallel(keys, stretches(rows.size))).argsort()


def scramble(numbers: Ints) -> Ints:
    """A fixed, random-looking mix of bits (SplitMix64), so that no seed or library decides."""
    mixed = numbers.astype(np.uint64)
    mixed += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        mixed ^= mixed >> shift
        mixed *= np.uint64(factor)
    mixed ^= mixed >> 31
    return mixed


def chances(numbers: Ints) -> Floats:
    """For each number, a fixed one that looks uniform between 0 and 1."""
    return scramble(numbers) / 2.0**64


def _hashes(names: Sequence[object]) -> Ints:
    return scramble(ints(crc32(str(name).encode(errors="replace")) for name in names))


def by_content(entities: Entities, dimensions: Sequence[Dimension]) -> tuple[Entities, Ints]:
    """Number the entities by their levels, in the dimensions too: (entities, old to new)."""
    content = np.zeros(len(entities), np.uint64)
    for place, dimension in enumerate(dimensions):
        levels = dimension.levels
        hashes = scramble(np.arange(dimension.size) * len(dimensions) + place)
        if dimension.is_many_valued:
            np.add.at(content, levels.owners, hashes[levels.values])
        else:
            content[levels.sizes > 0] += hashes[levels.values]
    new = renumber((content >> 2).astype(np.intp))[1]
    old = representatives(new)
    reordered = in_parallel(lambda dimension: dimension.levels.take(old), dimensions, len(old))
    for dimension, levels in zip(dimensions, reordered, strict=True):
        dimension.levels = levels
    return Entities(entities.facts, entities.members.take(old)), new
