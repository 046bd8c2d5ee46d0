"""Rows that are held out of a log, as queries with known answers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import numpy as np
from scipy import sparse

from ccp.arrays import (
    Flags,
    Floats,
    Ints,
    batches,
    combine,
    in_parallel,
    renumber,
    representatives,
    total,
)
from ccp.engine.past import places_from_latest, row_weights
from ccp.mining.dimensions import Dimension
from ccp.mining.ranking.blend import Blend
from ccp.mining.ranking.choices import Choices
from ccp.mining.ranking.lifts import LogRatio
from ccp.mining.ranking.matrices import NEIGHBOURS, PAIRS_AT_ONCE, Matrix
from ccp.rules.settings import Settings

MOST_USERS, MOST_HELD, HELD_EACH, LONGEST_PAST = 1500, 15_000, 5, 200
MOST_QUERIES, MOST_ITEMS = 2000, 3000


def held_out(choices: Choices) -> Flags:
    """Of some users, the last few rows with all others of their time; never a whole history."""
    user, occasion = choices.rows.user, choices.occasions()
    counts = np.bincount(user)
    is_last = choices.from_the_end() < np.minimum(HELD_EACH, (counts + 3) // 5)[user]
    held = total(occasion, is_last, 0)[occasion] > 0
    sizes = total(user, held, len(counts))
    able = ((sizes > 0) & (sizes < np.minimum(counts, LONGEST_PAST))).nonzero()[0]
    able = able[choices.user_order[able].argsort()[:MOST_USERS]]
    asked = np.zeros(len(counts), bool)
    asked[able[sizes[able].cumsum() <= MOST_HELD]] = True
    return np.asarray(held & asked[user])


class Queries:
    """A query for each held-out user and context: its past, and the items that it should find.

    Only the most popular items compete.
    """

    def __init__(self, train: Choices, held: Choices, contexts: Iterable[Dimension]) -> None:
        """Only these `contexts` tell a user's queries apart."""
        held = held.take(held.liking == 1)
        situation = combine((c.single + 1 for c in contexts), len(held.rows.contexts))[1]
        query = renumber(held.rows.user * len(situation) + situation[held.rows.context])[1]
        order = held.user_order[held.rows.user[representatives(query)]].argsort(kind="stable")
        asked = np.isin(query, order[:MOST_QUERIES])
        held, query = held.take(asked), renumber(query[asked])[1]
        first = representatives(query)
        self.user, self.context = renumber(held.rows.user[first])[1], held.rows.context[first]
        counts = np.bincount(train.rows.item, minlength=train.items)
        self.items = (-counts).argsort(kind="stable")[:MOST_ITEMS]
        self._shape = len(first), train.items
        owner, row = train.rows.by_user().expand(held.rows.user[first])
        self.chosen = self._flags(owner, train.rows.item[row])
        self.wanted = self._flags(query, held.rows.item)
        recent = train.from_the_end()[row] < LONGEST_PAST
        self.past = train.rows.take(row[recent])._replace(user=owner[recent])
        self._liking, self._places = train.liking[row[recent]], places_from_latest(self.past)
        pairs, self._pair = renumber(self.past.user * train.items + self.past.item)
        self.pair_query, self.pair_item = np.divmod(pairs, train.items)
        self._squares = cache(self._squared_weights)

    def __len__(self) -> int:
        return len(self.user)

    def _flags(self, query: Ints, item: Ints) -> Flags:
        matrix = sparse.csr_array((np.ones(len(query), bool), (query, item)), self._shape)
        return np.asarray(matrix[:, self.items].toarray())

    def _squared_weights(self, recency: float) -> Floats:
        unrated = self.past._replace(rating=np.full(self.past.size, np.nan))
        return (row_weights(unrated, Settings(recency=recency), self._places) * self._liking) ** 2

    def weights(self, recency: float, similarity: Floats | float = 1.0) -> Floats:
        """For each pair of a query and an item of its past."""
        return np.sqrt(
            np.bincount(self._pair, self._squares(recency) * similarity), dtype=np.float32
        )

    def carried(self, carryovers: Mapping[Dimension, float]) -> Floats:
        """For each past row, how much of it holds in its query's context."""
        carried = np.ones(self.past.size)
        for context, share in carryovers.items():
            then = context.single[self.past.context]
            now = context.single[self.context][self.past.user]
            carried[(then != now) & (then >= 0) & (now >= 0)] *= share
        return carried

    def history(self) -> Matrix:
        """Queries × items, with the default weights."""
        pairs = self.pair_query.astype(np.int32), self.pair_item.astype(np.int32)
        return sparse.csr_array((self.weights(Blend().recency), pairs), self._shape)

    def linked(self, links: Matrix) -> Floats:
        """Queries × competing items: what these links give them."""
        history, to_items = self.history(), links[:, self.items]
        parts = batches(np.diff(history.indptr) * NEIGHBOURS, PAIRS_AT_ONCE)
        found = in_parallel(lambda some: (history[some] @ to_items).toarray(), parts)
        return np.vstack(found) if found else np.zeros(self.chosen.shape, np.float32)

    def evidence_for(self, linked: Floats) -> float:
        """How much more links give a query's wanted items than they usually get, as a z-score."""
        scores = linked * ~self.chosen
        query, item = (self.wanted & ~self.chosen).nonzero()
        usual = scores.sum(1)[query] * scores.sum(0)[item] / max(scores.sum(), 1e-9)
        usual *= len(self) / (~self.chosen).sum(0)[item]
        surplus = np.bincount(self.user[query], scores[query, item] - usual)
        return float(surplus.sum() / np.sqrt(surplus @ surplus + 1e-12))

    def lifts(self, lifts: Sequence[LogRatio]) -> Floats:
        """Queries × competing items."""
        applies = np.zeros((len(self), len(lifts)), np.float32)
        values = np.zeros((len(lifts), len(self.items)), np.float32)
        squares = self.weights(Blend().recency) ** 2
        for number, lift in enumerate(lifts):
            has = lift.holders()
            values[number] = lift.by_item()[self.items]
            if lift.on.of_items:
                applies[:, number] = (
                    total(self.pair_query, has[self.pair_item] * squares, len(self)) ** 0.5
                )
            else:
                applies[:, number] = has[self.context]
        return applies @ values
