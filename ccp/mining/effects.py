"""One additive model, fitted jointly, so that nothing is counted twice."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ccp.arrays import (
    Floats,
    Ints,
    Ragged,
    whole_runs,
)
from ccp.dataset.schema import ATTRIBUTE
from ccp.engine.prior import OWN_LEVEL
from ccp.engine.solver import Coordinates, solve
from ccp.engine.tastes import Coding
from ccp.mining import calibration
from ccp.mining.bundles import GeneralBundles, first_places, known_levels
from ccp.mining.calibration import Calibration, Fitted
from ccp.mining.design import Block, Stretched
from ccp.mining.dimensions import Dimension
from ccp.mining.sample import Sample, chances
from ccp.mining.variances import Variances
from ccp.rules.values import ITEM

ROWS_AT_ONCE = 1 << 16
# On a large table, the solver may stop sooner and families of tastes must gain more, since both
# cost real time there. Each moves from its first figure to its second between these sizes.
LARGE_TABLES = (100_000, 600_000)
TOLERANCES = (1e-3, 4e-3)
# A family of tastes that can explain less than this share of the variance is left out.
LEAST_GAINS = (2e-4, 2e-3)
# A taste for an item shows only if it is rated again. So many repeats are taken for granted.
LIKELY_REPEATS = 50
# The variances of tastes for attributes are checked on about so many rows. On small tables they
# come from all rows already, so the check fades in between these sizes.
ROWS_CHECKED, CHECKED_TABLES = 120_000, (12_000, 30_000)


class Personal(NamedTuple):
    """Users' tastes for the levels of one dimension."""

    user: Ints
    level: Ints
    effect: Floats
    ratings: Floats


class Effects:
    """General effects of every dimension, each user's level and tastes, and added cells."""

    def __init__(self, sample: Sample, variances: Variances) -> None:
        self.sample, rows = sample, sample.rows
        self.variances = variances = _without_idle_tastes(sample, variances)
        self._first = first_places(sample.dimensions, 1)
        self._taste_first = first_places(list(variances.personal), OWN_LEVEL + 1)
        everyone = Ragged.of([[0]]), np.zeros(len(rows.contexts), np.intp)
        personal = [
            known_levels([everyone], self._taste_first, False, len(rows.contexts)),
            known_levels([], self._taste_first, True, len(rows.items)),
        ]
        prior = np.concatenate(
            [[1e6], *(np.full(d.size, variances.general[d]) for d in sample.dimensions)]
        )
        taste_prior = np.concatenate(
            [[variances.user], *(np.full(d.size, v) for d, v in variances.personal.items())]
        )
        self._levels = len(taste_prior)
        coding = Coding(personal[0], personal[1], self._levels)
        self._lay_out(GeneralBundles(sample, self._first, len(prior)), coding)
        self._prior = np.concatenate([prior, taste_prior[self._keys % self._levels]])
        self.values: Floats = np.zeros(len(self._prior))
        self._themes: Floats | float = 0.0
        self._settled: Floats | None = None
        trust = float(np.interp(rows.size, CHECKED_TABLES, (0, 1)))
        self.tolerance = float(np.interp(rows.size, LARGE_TABLES, TOLERANCES))
        self._refit(calibration.TOLERANCE if trust else None)
        if trust:
            self._check_tastes(trust)

    def _lay_out(self, general: GeneralBundles, coding: Coding) -> None:
        """In stretches of whole users, each with its general block and its block of tastes."""
        rows, self._bundles = self.sample.rows, general.bundles
        self._stretches = whole_runs(np.bincount(rows.user), ROWS_AT_ONCE)
        self._general_blocks: list[list[Block]] = []
        self._blocks: list[list[Block]] = []
        first, keys, counts = general.bundles.effects, [], []
        for some in map(rows.take, self._stretches):
            shared = Block.of(general.entries(some), slice(-general.bundles.rows, None), rows.size)
            found, entries = coding.design(some)
            tastes = Block.of(entries, slice(first, first + len(found)), rows.size)
            self._general_blocks.append([shared])
            self._blocks.append([shared, tastes])
            first += len(found)
            keys.append(found)
            counts.append(np.bincount(entries.effect).astype(float))
        self._keys, self._taste_counts = np.concatenate(keys), np.concatenate(counts)
        self._tastes = slice(general.bundles.effects, first)

    def _design(self, blocks: list[list[Block]]) -> Stretched:
        return Stretched(self._stretches, blocks, len(self.values), self._bundles)

    def _check_tastes(self, trust: float) -> None:
        """Correct the variances of tastes for attributes on the first users' whole histories."""
        stretches = [some for some in self._stretches if some.start <= ROWS_CHECKED]
        first, rows = self._tastes.start, stretches[-1].stop
        blocks = [
            [Block(matrix, slice(columns.start - first, columns.stop - first))]
            for _, (matrix, columns) in self._blocks[: len(stretches)]
        ]
        design = Stretched(stretches, blocks, blocks[-1][0].columns.stop)
        user, level = np.divmod(self._keys, self._levels)
        some, prior = slice(design.effects), self._prior[self._tastes]
        check = Calibration(
            design,
            Fitted(self.values[self._tastes][some], self.residual[:rows]),
            prior[some],
            self.variances.noise,
            chances(np.add(self.sample.user_hashes[user[some]], level[some].astype(np.uint64))),
            self.sample.chances(np.arange(rows)),
        )
        personal = dict(self.variances.personal)
        for dimension, start in self._taste_first.items():
            if dimension.kind == ATTRIBUTE:
                own = (start <= level) & (level < start + dimension.size)
                personal[dimension] *= 1 + trust * check.correction(own[some])
                prior[own] = personal[dimension]
        self.variances = self.variances._replace(personal=personal)
        self._refit()

    def add(self, row: Ints, cell: Ints, start: Floats, variance: float, is_general: bool) -> slice:
        """Fit again with more effects, which are the returned slice of `values`."""
        added = slice(len(self.values), len(self.values) + len(start))
        # In the rows' own type: a search for anything wider would copy them all.
        lasts = np.minimum([some.stop - 1 for some in self._stretches], int(row[-1]))
        ends = row.searchsorted(lasts.astype(row.dtype), "right").tolist()
        for number, (first, last) in enumerate(pairwise([0, *ends])):
            some = self._stretches[number]
            entries = Coordinates(
                row[first:last].astype(np.intp) - some.start,
                cell[first:last].astype(np.intp),
                some.stop - some.start,
                len(start),
            )
            block = Block.of(entries, added, self.sample.rows.size)
            self._blocks[number].append(block)
            if is_general:
                self._general_blocks[number].append(block)
        self._prior = np.append(self._prior, np.full(len(start), variance))
        self.values = np.append(self.values, start)
        self._refit()
        return added

    def settle(self, item_effects: Floats, themes: Floats) -> None:
        """Fit again, around these effects of the items and what themes add to each row."""
        item = self.sample.ids
        place = slice(self._first[item], self._first[item] + item.size)
        self._settled, self._prior[place], self._themes = item_effects, 0, themes
        self.values[place] = 0
        self._refit()

    def explain(self, variance: float) -> None:
        """Themes explain this much of what passed for a user's taste for an item, or for noise."""
        item, variances = self.sample.ids, self.variances
        taste = variances.personal.get(item, 0.0)
        kept = 1 - variance / (variances.noise + taste)
        personal = {d: v * kept if d is item else v for d, v in variances.personal.items()}
        self.variances = variances._replace(noise=variances.noise * kept, personal=personal)

    def _refit(self, tolerance: float | None = None) -> None:
        rating = self.sample.rows.rating
        if self._settled is not None:
            rating = rating - self._themes - self._settled_by_row()
        # The old residual is as large as the table, and of no more use.
        self.residual: Floats = np.zeros(0)
        design = self._design(self._blocks)
        ridge = self.variances.noise / np.maximum(self._prior, 1e-12)
        self.values = solve(
            design, ridge, design.rmatvec(rating), tolerance or self.tolerance, start=self.values
        )
        fitted = design.matvec(self.values)
        self.residual = np.subtract(rating, fitted, out=fitted)

    def _settled_by_row(self) -> Floats | float:
        if self._settled is None:
            return 0.0
        return self._settled[self.sample.ids.single][self.sample.rows.item]

    def levels(self) -> Floats:
        """Each user's own level."""
        return self.values[self._tastes].compress(self._keys % self._levels == OWN_LEVEL)

    def of_pairs(self) -> Floats:
        """For each row, the noise and all that is particular to this user with this item."""
        rows, item = self.sample.rows, self.sample.ids
        left, (user, level, effect, _) = self.residual + self._themes, self.personal(item)
        if len(effect):
            key = rows.user * item.size + item.single[rows.item]
            left += effect[(user * item.size + level).searchsorted(key)]
        return left

    def of_users_and_items(self) -> Floats:
        """The same with the user's level and the item's effect."""
        rows, item = self.sample.rows, self.sample.ids
        return (
            self.of_pairs() + self.levels()[rows.user] + self.general(item)[item.single[rows.item]]
        )

    def general(self, dimension: Dimension) -> Floats:
        if dimension.kind == ITEM and self._settled is not None:
            return self._settled
        return self.values[self._first[dimension] : self._first[dimension] + dimension.size]

    def general_score(self) -> Floats:
        """For each row, all that holds for every user."""
        return self._design(self._general_blocks).matvec(self.values) + self._settled_by_row()

    def personal(self, dimension: Dimension) -> Personal:
        user, level = np.divmod(self._keys, self._levels)
        level -= self._taste_first.get(dimension, self._levels)
        own = (level >= 0) & (level < dimension.size)
        return Personal(
            user[own], level[own], self.values[self._tastes][own], self._taste_counts[own]
        )

    def general_variance(self) -> float:
        """The variance that the general effects leave open for a new rating.

        That is each level's posterior variance, had one of its raters not been seen.
        """
        rows, variances = self.sample.rows, self.variances
        stray = variances.stray
        unexplained = variances.user / len(rows.users) + stray / rows.size
        # A user who rates an item again says little that is new about it.
        of_items = np.bincount(rows.item[self.sample.starts_pair], minlength=len(rows.items))
        for dimension, variance in variances.general.items():
            counts, raters = dimension.counts, rows.size
            if dimension.of_items:
                counts, raters = dimension.totals(of_items), self.sample.pairs
            left = variance / (1 + np.maximum(counts - 1, 0) * variance / stray)
            unexplained += float(counts @ left) / raters
        return unexplained


def _without_idle_tastes(sample: Sample, variances: Variances) -> Variances:
    """Tastes too faint for a user's history to reveal count as noise."""
    rows = sample.rows
    history = float((np.bincount(rows.user) ** 2).sum()) / rows.size
    kept, noise = {}, variances.noise
    for dimension, variance in variances.personal.items():
        share = dimension.counts[: None if dimension.of_items else -1] / rows.size
        signal = history * share * variance
        gain = variance * float(share @ (signal / (signal + variances.noise)))
        if dimension is sample.ids:
            gain = min(gain, variance * (rows.size - sample.pairs + LIKELY_REPEATS) / rows.size)
        if gain >= np.interp(rows.size, LARGE_TABLES, LEAST_GAINS):
            kept[dimension] = variance
        else:
            noise += variance * float(share.sum())
    return variances._replace(noise=noise, personal=kept)
