"""Preferences that depend on the context, found in what the main effects leave unexplained.

A family is one to three context columns, with an attribute or none (a shift), for everyone
or for each user. Its cells are the combinations of their values. Under a spike-and-slab
prior, a family shows either many small effects or a few large ones; it joins the model only
if the evidence outweighs the number of families tried.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations
from math import log, prod
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, find, renumber, total
from ccp.dataset.rows import Rows
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT
from ccp.mining.effects import Effects
from ccp.mining.sample import Dimension, some_groups
from ccp.rules.values import ITEM

SLAB_VARIANCES = np.array([0.01, 0.05, 0.25, 1.0])
SHARES_OF_CELLS = (1.0, 0.2, 0.03)
LEAST_RATINGS = 4
LEAST_LOG_ODDS = 2.0
CELL_ODDS = 20

ROWS_SCREENED = 50_000
# How many (family, row) visits the search for pairs of conditions may cost.
SCREENING_BUDGET = 20_000_000
MOST_PAIRS, EXTENDED, SHORTLIST, MOST_ROUNDS = 1500, 3, 30, 16


class Family(NamedTuple):
    conditions: tuple[Dimension, ...]
    target: Dimension | None
    personal: bool = False

    def shape(self, rows: Rows) -> list[int]:
        """How many values each part of a cell's key can take: user, conditions, target."""
        sizes = [dimension.size for dimension in self.conditions]
        return [
            len(rows.users) if self.personal else 1,
            *sizes,
            self.target.size if self.target else 1,
        ]

    def cells(self, rows: Rows) -> tuple[Ints, Ints]:
        """(row, key of its cell); a row with several values of the target has several."""
        # Work on whichever are fewer, the distinct contexts or the rows.
        few = len(rows.contexts) <= rows.size
        situation = np.zeros(len(rows.contexts) if few else rows.size, np.intp)
        for dimension in self.conditions:
            level = dimension.single if few else dimension.single.take(rows.context)
            situation = np.where(
                np.minimum(level, situation) < 0, -1, situation * dimension.size + level
            )
        situation = situation.take(rows.context) if few else situation
        row = (situation >= 0).nonzero()[0]
        key = situation.take(row)
        if self.personal:
            key += rows.user[row] * prod(dimension.size for dimension in self.conditions)
        if not self.target:
            return row, key
        at, level = self.target.levels.expand(rows.item[row])
        return row[at], key[at] * self.target.size + level


class Evidence(NamedTuple):
    """The log Bayes factor of a family, and the cells that clearly matter."""

    log_odds: float
    variance: float
    keys: Ints
    effects: Floats


class Interaction(NamedTuple):
    """The cells of a family that have an effect, in order of their keys."""

    family: Family
    keys: Ints
    effects: Floats

    def cells(self, rows: Rows) -> tuple[Ints, Ints]:
        """(row, number of its cell), for the rows in these cells."""
        row, key = self.family.cells(rows)
        inside, cell = find(self.keys, key)
        return row[inside], cell


def search(effects: Effects) -> list[Interaction]:
    rows = effects.sample.rows
    index = np.sort(some_groups(rows.user, ROWS_SCREENED, 400))
    screened = rows.take(index)
    precision = _precision(effects)
    shortlist = _screen(effects, screened, effects.residual[index], precision[index])
    found: list[tuple[Family, Ints, slice]] = []
    # One at a time, with a refit after each: families overlap, and echo each other.
    while shortlist and len(found) < MOST_ROUNDS:
        residual = effects.residual[index]
        odds = {
            f: weigh(f, screened, residual, precision[index]).log_odds - bar
            for f, bar in shortlist.items()
        }
        family = max(odds, key=odds.__getitem__)
        if odds[family] < 0:
            break
        cells = weigh(family, rows, effects.residual, precision)
        if not len(cells.keys):
            del shortlist[family]
            continue
        row, cell = Interaction(family, cells.keys, cells.effects).cells(rows)
        at = effects.add(row, cell, cells.effects, cells.variance, not family.personal)
        found.append((family, cells.keys, at))
    return [_merged(family, found, effects) for family in dict.fromkeys(f for f, _, _ in found)]


def _merged(
    family: Family, found: Sequence[tuple[Family, Ints, slice]], effects: Effects
) -> Interaction:
    """A family may have gained cells in several rounds."""
    keys, cell = renumber(np.concatenate([keys for f, keys, _ in found if f == family]))
    values = np.concatenate([effects.values[at] for f, _, at in found if f == family])
    return Interaction(family, keys, total(cell, values, len(keys)))


def _precision(effects: Effects) -> Floats:
    """An erratic user's ratings weigh less, so that their outliers do not pass for patterns."""
    user = effects.sample.rows.user
    counts = np.bincount(user)
    noise = effects.variances.noise
    own = (total(user, effects.residual**2, len(counts)) + 4 * noise) / (counts + 4)
    return 1 / np.maximum(own, noise)[user]


def _screen(
    effects: Effects, rows: Rows, residual: Floats, precision: Floats
) -> dict[Family, float]:
    """The promising families, each with the log odds that it must reach."""
    contexts = effects.sample.of_kind(CONTEXT, TRAIT)
    targets = effects.sample.of_kind(ATTRIBUTE, ITEM)
    odds: dict[Family, float] = {}
    bar: dict[Family, float] = {}

    def try_all(families: Iterable[Family]) -> list[Family]:
        tried = [family for family in dict.fromkeys(families) if prod(family.shape(rows)) < 2**62]
        for family in tried:
            odds[family] = weigh(family, rows, residual, precision).log_odds
            bar[family] = LEAST_LOG_ODDS + log(len(odds) - 1 + len(tried))
        return sorted(tried, key=lambda family: -odds[family])

    try_all(Family((c,), target) for c in contexts for target in targets)
    try_all(
        Family((c,), t, True)
        for c in contexts
        for t in targets
        if (c.kind, t.kind) == (CONTEXT, ATTRIBUTE)
    )
    pairs = [
        Family(pair, target) for target in (None, *targets) for pair in combinations(contexts, 2)
    ]
    pairs.sort(key=lambda f: -sum(odds.get(Family((c,), f.target), 0) for c in f.conditions))
    best = try_all(pairs[: min(MOST_PAIRS, SCREENING_BUDGET // rows.size)])
    try_all(
        _extended(family, c, contexts)
        for family in best[:EXTENDED]
        for c in contexts
        if c not in family.conditions
    )
    promising = sorted((f for f in odds if odds[f] > bar[f] / 2), key=lambda f: bar[f] - odds[f])
    return {family: bar[family] for family in promising[:SHORTLIST]}


def _extended(family: Family, by: Dimension, order: Sequence[Dimension]) -> Family:
    return family._replace(conditions=tuple(c for c in order if c is by or c in family.conditions))


def weigh(family: Family, rows: Rows, residual: Floats, precision: Floats) -> Evidence:
    row, key = family.cells(rows)
    keys, cell = renumber(key)
    usable = (np.bincount(cell, minlength=len(keys)) >= LEAST_RATINGS).nonzero()[0]
    weight = total(cell, precision.take(row), len(keys))[usable]
    pull = total(cell, (residual * precision).take(row), len(keys))[usable]
    slab = SLAB_VARIANCES[:, None]
    effect = slab * pull / (1 + slab * weight)
    cell_odds = (effect * pull - np.log1p(slab * weight)) / 2
    # Past e^300 a cell matters under any prior, so the excess is added as it is.
    excess, factor = np.maximum(cell_odds - 300, 0).sum(axis=1), np.exp(np.minimum(cell_odds, 300))
    shares = [*SHARES_OF_CELLS, 1 / max(len(usable), 1)]
    odds = np.array([np.log(1 - share + share * factor).sum(axis=1) + excess for share in shares])
    share, size = np.unravel_index(odds.argmax(), odds.shape)
    chosen = shares[share] * factor[size] > CELL_ODDS * (1 - shares[share])
    # The main effects have soaked up part of any large cell, which leaves a faint echo of it in
    # the others. So cells that dominate the rest go in alone, and the refit removes the echo.
    gain = np.maximum(cell_odds[size], 0)
    dominant = chosen & (gain >= gain.max(initial=0) / 3)
    if dominant.sum() <= max(1, len(gain) // 10) and gain[dominant].sum() >= 0.4 * gain.sum():
        chosen = dominant
    return Evidence(
        float(odds.max()), float(SLAB_VARIANCES[size]), keys[usable[chosen]], effect[size, chosen]
    )
