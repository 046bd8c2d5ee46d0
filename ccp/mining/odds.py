"""The Bayes factor of a family, under a spike-and-slab prior on its cells."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, batches, in_parallel, ints, offsets, renumber, total
from ccp.dataset.rows import Rows
from ccp.mining.dimensions import Dimension
from ccp.mining.families import Family, Interaction
from ccp.mining.sample import stretches

SLAB_VARIANCES = np.array([0.01, 0.05, 0.25, 1.0])
SHARES_OF_CELLS = (1.0, 0.2, 0.03)
LEAST_RATINGS = 4
CELL_ODDS = 20
ENTRIES_AT_ONCE = 1 << 15


class Sums(NamedTuple):
    """For each cell: its ratings, their precisions, and their residuals times those."""

    keys: Ints
    ratings: Floats
    weight: Floats
    pull: Floats

    @classmethod
    def of(
        cls, key: Ints, ratings: Floats | None, weight: Floats, pull: Floats, least: int
    ) -> Sums:
        """For the cells with at least so many ratings. Without `ratings`, each entry is one."""
        keys = None
        if key.max(initial=0) > 4 * len(key):
            keys, key = renumber(key)
        counts = np.bincount(key, ratings)
        kept = (counts >= least).nonzero()[0]
        sums = counts[kept].astype(float), total(key, weight, 0)[kept], total(key, pull, 0)[kept]
        return cls(kept if keys is None else keys[kept], *sums)

    def under_slabs(self) -> tuple[Floats, Floats]:
        """For each slab and cell, the effect and the log Bayes factor."""
        slab = SLAB_VARIANCES[:, None]
        spread = 1 + slab * self.weight
        effects = slab * self.pull / spread
        return effects, (effects * self.pull - np.log(spread)) / 2


def _family_odds(log_odds: Floats, sizes: Ints) -> tuple[Floats, Floats]:
    """For runs of cells: the shares of cells tried, and the odds by share, slab and run."""
    shares = np.array([*(np.full(len(sizes), share) for share in SHARES_OF_CELLS), 1 / sizes])
    # Past e^80 a cell matters under any prior, so the excess is added as it is. The rest then fits
    # single precision, whose logarithms are three times as quick.
    capped, starts = np.minimum(log_odds, 80), offsets(sizes)[:-1]
    factor = np.exp(capped, dtype=np.float32)
    excess = np.add.reduceat(log_odds - capped, starts, axis=1)
    odds = [
        np.add.reduceat(np.log(1 - share + share * factor), starts, axis=1, dtype=float) + excess
        for share in shares.astype(np.float32).repeat(sizes, axis=1)
    ]
    return shares, np.array(odds)


class Screen:
    """Weighs many families on the same rows, again and again as the residuals change."""

    def __init__(self, rows: Rows, precision: Floats) -> None:
        self.rows, self._weight = rows, precision
        self._levels = cache(self._levels_of)

    def _levels_of(self, context: Dimension) -> Ints:
        return context.single.take(self.rows.context).astype(np.min_scalar_type(-context.size))

    def log_odds(self, families: Iterable[Family], residual: Floats) -> dict[Family, float]:
        by_target: defaultdict[Dimension | None, list[Family]] = defaultdict(list)
        for family in families:
            by_target[family.target].append(family)
        return {
            family: odds
            for target, group in by_target.items()
            for family, odds in zip(group, self._of_target(target, group, residual), strict=True)
        }

    def _of_target(
        self, target: Dimension | None, families: Sequence[Family], residual: Floats
    ) -> Iterable[float]:
        rows = self.rows
        row: Ints = np.arange(rows.size)
        level: Ints = np.zeros(rows.size, np.intp)
        if target:
            row, level = target.levels.expand(rows.item)
            is_common = np.bincount(level)[level] >= LEAST_RATINGS
            row, level = row[is_common], renumber(level[is_common])[1]
        user, levels = renumber(rows.user[row])[1], int(level.max(initial=0)) + 1
        weight, pull = self._weight[row], (residual * self._weight)[row]
        conditions = {dimension for family in families for dimension in family.conditions}
        of_rows = {dimension: self._levels(dimension).take(row) for dimension in conditions}
        unknown = {dimension: (found < 0).nonzero()[0] for dimension, found in of_rows.items()}
        users, own_level = int(user.max(initial=0)) + 1, user * levels + level
        spaces = ints(
            (users if f.personal else 1) * levels * prod(d.size for d in f.conditions)
            for f in families
        )

        def odds_of(batch: slice) -> list[float]:
            # Key 0 takes the rows whose context is unknown.
            firsts, some = offsets(spaces[batch]) + 1, families[batch]
            keys = np.empty((len(some), len(row)), np.intp)
            for key, family, first in zip(keys, some, firsts.tolist(), strict=False):
                key[:] = own_level if family.personal else level
                for dimension in family.conditions:
                    key *= dimension.size
                    key += of_rows[dimension]
                key += first
                for dimension in family.conditions:
                    key[unknown[dimension]] = 0
            weights, pulls = (np.broadcast_to(part, keys.shape).ravel() for part in (weight, pull))
            cells = Sums.of(keys.ravel(), None, weights, pulls, LEAST_RATINGS)
            starts = cells.keys.searchsorted(firsts)
            sizes, odds = np.diff(starts), np.zeros(len(some))
            if sizes.any():
                found = _family_odds(cells.under_slabs()[1][:, starts[0] :], sizes[sizes > 0])[1]
                odds[sizes > 0] = found.max(axis=(0, 1))
            return list(odds.tolist())

        costs = np.full(len(families), len(row) + 1)
        return chain.from_iterable(in_parallel(odds_of, batches(costs, ENTRIES_AT_ONCE), len(row)))


def clear_cells(
    family: Family, rows: Rows, residual: Floats, precision: Floats
) -> tuple[Interaction, float]:
    """The cells that clearly matter under the best prior, and its slab's variance.

    `precision` is by user.
    """

    def sums_of(part: slice) -> Sums:
        row, key = family.cells(rows.take(part))
        weight = precision.take(rows.user[part].take(row))
        return Sums.of(key, None, weight, weight * residual[part].take(row), 1)

    parts = in_parallel(sums_of, stretches(rows.size))
    key, ratings, weight, pull = map(np.concatenate, zip(*parts, strict=True))
    cells = Sums.of(key, ratings, weight, pull, LEAST_RATINGS)
    keys, (effects, log_odds) = cells.keys, cells.under_slabs()
    if not len(keys):
        return Interaction(family, keys, np.zeros(0)), 0.0
    shares, odds = _family_odds(log_odds, ints([len(keys)]))
    best, slab, _ = np.unravel_index(odds.argmax(), odds.shape)
    share = shares[best, 0]
    chosen = share * np.exp(np.minimum(log_odds[slab], 300)) > CELL_ODDS * (1 - share)
    # The main effects have soaked up part of any large cell, which leaves a faint echo of it in
    # the others. So cells that dominate the rest go in alone, and the refit removes the echo.
    gain = np.maximum(log_odds[slab], 0)
    dominant = chosen & (gain >= gain.max() / 3)
    if dominant.sum() <= max(1, len(gain) // 10) and gain[dominant].sum() >= 0.4 * gain.sum():
        chosen = dominant
    return Interaction(family, keys[chosen], effects[slab, chosen]), float(SLAB_VARIANCES[slab])
