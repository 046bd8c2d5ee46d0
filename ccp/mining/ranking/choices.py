"""Who chose what, when and in which context, numbered by content alone.

Whatever order a table's rows came in, every later step then does the same arithmetic.
"""

from __future__ import annotations

from typing import NamedTuple
from zlib import crc32

import numpy as np

from ccp.arrays import (
    Flags,
    Floats,
    Ints,
    Ragged,
    distinct,
    in_parallel,
    ints,
    renumber,
    run_starts,
    spans,
)
from ccp.dataset.bands import Bands
from ccp.dataset.dataset import Dataset
from ccp.dataset.lookup import id_order
from ccp.dataset.rows import UNDATED, Rows, item_ids, places_among
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT
from ccp.dataset.times import DAY
from ccp.engine.past import liking
from ccp.mining.dimensions import Dimension, dimensions_of
from ccp.mining.sample import by_content, scramble, stretches
from ccp.rules.settings import Settings
from ccp.rules.values import ITEM


class Choices(NamedTuple):
    """Rows by user, oldest first. Their items are the whole catalogue, in order of id.

    `attributes` ends with the item itself. `user_order` shuffles the users by their ids, so that
    a sample keeps its users when others join.
    """

    rows: Rows
    liking: Floats
    contexts: list[Dimension]
    attributes: list[Dimension]
    user_order: Ints

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings) -> Choices:
        rows, schema, items = dataset.history, dataset.schema, dataset.all_items[1]
        bands, item = Bands(schema.settings), places_among(rows.items, items)[rows.item]
        kinds = {column: TRAIT if column in schema.traits else CONTEXT for column in schema.context}
        time = dataset.sources.ratings and dataset.times_of(dataset.sources.ratings)
        if dataset.time_column and time is not None and not _spans_a_year(time):
            # Within one year, a season cannot be told from items coming and going.
            kinds.pop(f"{dataset.time_column[0]}_season", None)
        on_context = dimensions_of(rows.contexts, rows.context, kinds, schema, bands)
        contexts, context = by_content(rows.contexts, on_context)
        on_items = dimensions_of(
            items, item, dict.fromkeys(schema.attributes, ATTRIBUTE), schema, bands
        )
        each, chosen = np.arange(len(items)), np.bincount(item, minlength=len(items)).astype(float)
        itself = Ragged(np.ones_like(each), each)
        on_items.append(Dimension(ITEM, ITEM, [*item_ids(items)], itself, chosen))
        ranked = sorted(range(len(rows.users)), key=lambda user: id_order(rows.users[user]))
        rows = rows._replace(
            users=[rows.users[user] for user in ranked],
            contexts=contexts,
            items=items,
            user=ints(ranked).argsort()[rows.user],
            context=context[rows.context],
            item=item,
            time=None if time is None else np.nan_to_num(time, nan=UNDATED),
        )
        user_order = _shuffled(rows.users)
        rows = rows.take(_order(rows, user_order, _shuffled(item_ids(items))))
        return cls(rows, liking(rows, settings), on_context, on_items, user_order)

    @property
    def items(self) -> int:
        return len(self.rows.items)

    def take(self, index: Ints | Flags) -> Choices:
        return self._replace(rows=self.rows.take(index), liking=self.liking[index])

    def of_some_users(self, most_rows: int) -> Choices:
        """About this many rows at most, of whole users. Of a very long history, the end."""
        rows = self.rows
        if rows.size <= most_rows:
            return self
        counts = np.bincount(rows.user)
        each = np.minimum(counts, max(most_rows // len(counts), most_rows // 100))
        order = self.user_order[: len(counts)].argsort(kind="stable")
        each[order[each[order].cumsum() > most_rows]] = 0
        return self.take(spans(counts.cumsum() - each, each)[1])

    def from_the_end(self) -> Ints:
        """For each row, how many rows of its user come after it."""
        user = self.rows.user
        return np.asarray(np.bincount(user).cumsum()[user] - 1 - np.arange(len(user)))

    def pairs(self) -> tuple[Ints, Ints]:
        """(user, item), each once, in order."""
        return np.divmod(distinct(self.rows.user * self.items + self.rows.item), self.items)

    def occasions(self) -> Ints:
        """A number for each row, shared by those of one user and time."""
        rows = self.rows
        if rows.time is None:
            return np.arange(rows.size)
        return np.asarray((run_starts(rows.user) | run_starts(rows.time)).cumsum() - 1)


def _spans_a_year(time: Floats) -> bool:
    known = time[~np.isnan(time)]
    return bool(len(known) and np.ptp(known) >= 360 * DAY)


def _shuffled(ids: list[str]) -> Ints:
    return scramble(ints([crc32(name.encode(errors="replace")) for name in ids]))


def _order(rows: Rows, user_order: Ints, item_order: Ints) -> Ints:
    """By user and time. Ties are shuffled by their content, so that ids show no order."""

    def hashes(some: Rows) -> Ints:
        situation = scramble(user_order[some.user] + some.context.astype(np.uint64))
        content = scramble(item_order[some.item] + situation)
        for figures in (some.rating, some.times_chosen):
            if figures is not None:
                content = scramble(content + np.nan_to_num(figures, nan=0.5).view(np.uint64))
        return content

    content = np.concatenate(in_parallel(hashes, map(rows.take, stretches(rows.size))))
    if rows.time is not None:
        moments, moment = renumber((rows.time - rows.time.min()).astype(np.intp))
        bits = len(moments).bit_length()
        content = moment.astype(np.uint64) << (64 - bits) | content >> bits
    order = content.argsort()
    del content
    return Ragged.grouped(rows.user[order], order, len(rows.users)).values
