"""Lists for held-out rows, by which a blend is judged."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from scipy import sparse

from ccp.arrays import Flags, Floats, combine, renumber, total
from ccp.engine.past import places_from_latest, row_weights
from ccp.mining.ranking.blend import Blend
from ccp.mining.ranking.choices import Choices
from ccp.mining.ranking.lifts import Lifted
from ccp.mining.ranking.links import Links
from ccp.mining.ranking.matrices import Matrix
from ccp.mining.ranking.popularity import Popularity
from ccp.mining.sample import Dimension
from ccp.rules.settings import Settings

MOST_USERS, MOST_HELD, HELD_EACH, LONGEST_PAST = 1500, 15_000, 5, 200
MOST_ITEMS, SHORTLIST = 3000, 100
# A held-out item counts down to this rank.
DEPTH = 20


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

    def __init__(self, train: Choices, held: Choices) -> None:
        held = held.take(held.liking == 1)
        first, query = combine([held.rows.user, held.rows.context], held.rows.size)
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

    def _flags(self, query: np.ndarray, item: np.ndarray) -> Flags:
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

    def history(self) -> Matrix:
        """Queries × items, with the default weights."""
        pairs = self.pair_query.astype(np.int32), self.pair_item.astype(np.int32)
        return sparse.csr_array((self.weights(Blend().recency), pairs), self._shape)

    def evidence_for(self, links: Matrix) -> float:
        """How much more links give a query's wanted items than they usually get, as a z-score."""
        scores = (self.history() @ links[:, self.items]).toarray() * ~self.chosen
        query, item = (self.wanted & ~self.chosen).nonzero()
        usual = scores.sum(1)[query] * scores.sum(0)[item] / max(scores.sum(), 1e-9)
        usual *= len(self) / (~self.chosen).sum(0)[item]
        surplus = np.bincount(self.user[query], scores[query, item] - usual)
        return float(surplus.sum() / np.sqrt(surplus @ surplus + 1e-12))

    def lifts(self, lifts: Sequence[Lifted]) -> Floats:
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


class Trial:
    """Only a shortlist of each query is ranked again for every blend, which keeps it quick."""

    def __init__(
        self,
        queries: Queries,
        popularity: Popularity,
        links: Links,
        lifts: Sequence[Lifted],
        loyalties: Sequence[Lifted],
        carryovers: Mapping[Dimension, float] | None,
    ) -> None:
        """Without `carryovers`, people do not come back to an item."""
        self._queries, self._links, items = queries, links, queries.items
        history, usual = queries.history(), Blend()
        in_context, loyal = queries.lifts(lifts), queries.lifts(loyalties)
        rough = (history @ links.blended(usual)[:, items]).toarray() + usual.loyalty * loyal
        rough += usual.popularity * (
            popularity.at(usual.decay)[items].astype(np.float32) + in_context
        )
        if carryovers is None:
            rough[queries.chosen] = -np.inf
        else:
            rough += usual.repeats * history[:, items].toarray()
        length = min(SHORTLIST, len(items))
        shortlist = rough.argpartition(-length, 1)[:, -length:]

        def listed(matrix: np.ndarray) -> np.ndarray:
            return np.take_along_axis(matrix, shortlist, 1)

        self._in_context, self._loyal = listed(in_context), listed(loyal)
        self._barred = np.where(np.isinf(listed(rough)), np.float32(-np.inf), np.float32(0))
        self._hits = (listed(queries.wanted) & (self._barred == 0)).nonzero()
        self._popularity = cache(
            lambda decay: popularity.at(decay).astype(np.float32)[items][shortlist]
        )
        self._novelty = cache(lambda power: links.rareness(power)[items][shortlist])
        # Each cell of the shortlists is a weighted sum over the pairs of its query's past.
        self._cell = np.full(rough.shape, -1, np.int32)
        np.put_along_axis(
            self._cell, shortlist, np.arange(shortlist.size).reshape(shortlist.shape), 1
        )
        self._through_links = [self._cells_by_pair(kind) for kind in links.kinds]
        self._through_repeats = self._cells_by_pair(
            sparse.eye_array(history.shape[1], dtype=np.float32, format="csr")
            * (carryovers is not None)
        )
        self._carried = np.ones(queries.past.size)
        for context, share in (carryovers or {}).items():
            then, now = (
                context.single[queries.past.context],
                context.single[queries.context][queries.past.user],
            )
            self._carried[(then != now) & (then >= 0) & (now >= 0)] *= share
        self._linked, self._repeated = cache(self._of_links), cache(self._of_repeats)
        ideal = (1 / np.log2(np.arange(DEPTH) + 2)).cumsum()
        self._ideal = ideal[queries.wanted.sum(1).clip(1, DEPTH) - 1]

    def _cells_by_pair(self, links: Matrix) -> Matrix:
        reached = links[:, self._queries.items][self._queries.pair_item]
        first = (self._queries.pair_query * self._cell.shape[1]).repeat(np.diff(reached.indptr))
        cell = self._cell.take(first + reached.indices)
        reached.data[cell < 0] = 0
        matrix = sparse.csc_array(
            (reached.data, cell.clip(0), reached.indptr), (self._barred.size, reached.shape[0])
        )
        matrix.eliminate_zeros()
        return matrix

    def _of_links(self, recency: float, rarity: float) -> list[Floats]:
        weights = (
            self._queries.weights(recency) * self._links.rareness(rarity)[self._queries.pair_item]
        )
        return [(matrix @ weights).reshape(self._barred.shape) for matrix in self._through_links]

    def _of_repeats(self, recency: float, sharpness: float) -> Floats:
        weights = self._queries.weights(recency, self._carried**sharpness)
        return np.asarray(self._through_repeats @ weights).reshape(self._barred.shape)

    def _scores(self, blend: Blend) -> Floats:
        scores = self._barred + blend.loyalty * self._loyal
        scores += blend.popularity * (
            self._popularity(blend.decay) + blend.context * self._in_context
        )
        scores += blend.repeats * self._repeated(blend.recency, blend.sharpness)
        for share, linked in zip(
            self._links.shares(blend), self._linked(blend.recency, blend.rarity), strict=True
        ):
            scores += share * linked * self._novelty(blend.novelty)
        return np.asarray(scores)

    def gains(self, blend: Blend) -> Floats:
        """Each user's nDCG. Tied items share their middle rank."""
        query, place = self._hits
        scores = self._scores(blend)[query]
        own = np.take_along_axis(scores, place[:, None], 1)
        rank = ((scores > own).sum(1) + (scores >= own).sum(1) - 1) / 2
        gains = total(query, (rank < DEPTH) / np.log2(rank + 2), len(self._ideal)) / self._ideal
        return np.bincount(self._queries.user, gains) / np.bincount(self._queries.user)

    def spread(self, blend: Blend) -> float:
        """What typically lies between the 5th and the 50th of a shortlist of 100."""
        scores = self._scores(blend)
        ordered, length = -np.sort(-scores, 1), np.isfinite(scores).sum(1)
        some = length.nonzero()[0]
        gaps = ordered[some, length[some] // 22] - ordered[some, length[some] // 2]
        return float(np.median(gaps)) if len(some) else 0.0
