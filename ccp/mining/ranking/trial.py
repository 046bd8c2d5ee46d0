"""Lists for held-out rows, by which a blend is judged."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from scipy import sparse

from ccp.arrays import Floats, in_parallel, total
from ccp.mining.dimensions import Dimension
from ccp.mining.ranking.blend import Blend
from ccp.mining.ranking.held_out import Queries
from ccp.mining.ranking.lifts import LogRatio
from ccp.mining.ranking.links import Links
from ccp.mining.ranking.matrices import Matrix
from ccp.mining.ranking.popularity import Popularity

SHORTLIST = 100
# A held-out item counts down to this rank.
DEPTH = 20


class Trial:
    """Only a shortlist of each query is ranked again for every blend, which keeps it quick."""

    def __init__(
        self,
        queries: Queries,
        popularity: Popularity,
        links: Links,
        linked: Floats,
        lifts: Sequence[LogRatio],
        loyalties: Sequence[LogRatio],
        carryovers: Mapping[Dimension, float] | None,
    ) -> None:
        """`linked` is what the links give by default. Without `carryovers`, nobody comes back."""
        self._queries, self._links, items = queries, links, queries.items
        history, usual = queries.history(), Blend()
        in_context, loyal = queries.lifts(lifts), queries.lifts(loyalties)
        rough = linked + usual.popularity * popularity.at(usual.decay)[items].astype(np.float32)
        rough += usual.popularity * in_context + usual.loyalty * loyal
        if carryovers is None:
            rough[queries.chosen] = -np.inf
        else:
            rough += usual.repeats * history[:, items].toarray()
        length = min(SHORTLIST, len(items))
        shortlist = rough.argpartition(-length, 1)[:, -length:]
        cells = np.arange(len(queries))[:, None], shortlist

        self._in_context, self._loyal = in_context[cells], loyal[cells]
        self._barred = np.where(np.isinf(rough[cells]), np.float32(-np.inf), np.float32(0))
        self._hits = (queries.wanted[cells] & (self._barred == 0)).nonzero()
        self._popularity = cache(
            lambda decay: popularity.at(decay).astype(np.float32)[items][shortlist]
        )
        self._novelty = cache(lambda power: links.rareness(power)[items][shortlist])
        # Each cell of the shortlists is a weighted sum over the pairs of its query's past.
        self._cell = np.full(rough.shape, -1, np.int32)
        self._cell[cells] = np.arange(shortlist.size).reshape(shortlist.shape)
        self._has_repeats = carryovers is not None
        self._through_links = in_parallel(self._cells_by_pair, links.kinds, len(queries.pair_item))
        if self._has_repeats:
            identity = sparse.eye_array(len(links.users), dtype=np.float32, format="csr")
            self._through_repeats = self._cells_by_pair(identity)
        self._carried = queries.carried(carryovers or {})
        self._linked, self._repeated = cache(self._of_links), cache(self._of_repeats)
        ideal = (1 / np.log2(np.arange(DEPTH) + 2)).cumsum()
        self._ideal = ideal[queries.wanted.sum(1).clip(1, DEPTH) - 1]

    def _cells_by_pair(self, links: Matrix) -> Matrix:
        items = self._queries.items
        reached = links[:, items][self._queries.pair_item]
        first = (self._queries.pair_query * len(items)).repeat(np.diff(reached.indptr))
        cell = self._cell.take(first + reached.indices)
        kept = (cell >= 0).nonzero()[0]
        entries = reached.data.take(kept), cell.take(kept), kept.searchsorted(reached.indptr)
        return sparse.csc_array(entries, (self._barred.size, reached.shape[0]))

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
        if self._has_repeats:
            scores += blend.repeats * self._repeated(blend.recency, blend.sharpness)
        kinds = zip(
            self._links.shares(blend), self._linked(blend.recency, blend.rarity), strict=True
        )
        return np.asarray(
            scores + sum(share * kind for share, kind in kinds) * self._novelty(blend.novelty)
        )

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
