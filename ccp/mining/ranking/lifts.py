"""What a context lifts, and which attributes people stay with: observed against expected counts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ccp.arrays import Flags, Floats, Ints, Ragged, renumber, total
from ccp.dataset.schema import TRAIT
from ccp.mining.dimensions import Dimension
from ccp.mining.ranking.choices import Choices

MOST_ROWS, MOST_CELLS = 200_000, 2_000_000
# With fewer users than this, a context is judged by occasions, as in one person's diary.
ENOUGH_USERS = 30
# Added to both counts of a ratio, so that a few rows cannot make it large.
PRIOR_COUNT = 2.0
# Logarithms of ratios. A smaller one is not worth a line; a larger one would act as a ban.
LEAST_LIFT, MOST_LIFT = 0.15, 2.5
LEAST_USERS = 3
# In standard errors, beyond the largest gap that so many cells would show by chance.
MARGIN = 1.0


class LogRatio(NamedTuple):
    """Where `on` has `level`, each level of `attribute` is chosen e^lift times as often.

    `on` is a context, or the attribute itself: then it is about the user's earlier items.
    """

    on: Dimension
    level: int
    attribute: Dimension
    levels: Ints
    lifts: Floats
    rows: int
    evidence: float

    def holders(self) -> Flags:
        """Which contexts, or which items, have the level."""
        return _holders(self.on, self.level)

    def by_item(self) -> Floats:
        by_level = total(self.levels, self.lifts, self.attribute.size)
        return _mean_lift(by_level, self.attribute.levels)


def _holders(dimension: Dimension, level: int) -> Flags:
    levels = dimension.levels
    return total(levels.owners, levels.values == level, len(levels)) > 0


def _mean_lift(by_level: Floats, levels: Ragged) -> Floats:
    """For each item, the mean over its levels that have a lift, as a preference gives it."""
    lifts = by_level[levels.values]
    lifted = total(levels.owners, lifts != 0, len(levels))
    return total(levels.owners, lifts, len(levels)) / np.maximum(lifted, 1)


def _threshold(cells: int) -> float:
    return float(np.sqrt(2 * np.log(max(cells, 20))) + MARGIN)


def context_lifts(choices: Choices) -> list[LogRatio]:
    """The clearest pair of context and attribute first, and items last.

    What is found is then divided out of the rows' weights, so that two contexts that go together
    do not both get the credit.
    """
    choices = choices.of_some_users(MOST_ROWS)
    tables = [
        _Table(choices, context, attribute)
        for attribute in choices.attributes
        for context in choices.contexts
        if context.size * attribute.size <= MOST_CELLS
    ]
    threshold = _threshold(sum(t.context.size * t.attribute.size for t in tables))
    weight, found = choices.liking.copy(), []
    clearest = {table: np.abs(table.gaps(weight)[2]).max(initial=0) for table in tables}
    promising = [table for table in tables if clearest[table] > threshold]
    for table in sorted(
        promising, key=lambda t: (t.attribute is choices.attributes[-1], -clearest[t])
    ):
        for lifted in list(table.lifts(weight, threshold)):
            inside = table.rows_in(lifted.level)
            factor = np.exp(-lifted.by_item()[choices.rows.item[inside]])
            weight[inside] *= factor * weight[inside].sum() / (weight[inside] @ factor)
            found.append(lifted)
    return found


class _Table:
    """The contingency table of one context and one attribute."""

    def __init__(self, choices: Choices, context: Dimension, attribute: Dimension) -> None:
        self.choices, self.context, self.attribute = choices, context, attribute

    def rows_in(self, level: int) -> Ints:
        return _holders(self.context, level)[self.choices.rows.context].nonzero()[0]

    def gaps(self, weight: Floats) -> tuple[Floats, Floats, Floats]:
        """Observed and expected counts, and their gap in standard errors if rows were independent.

        Only the order within a context matters, so its median attribute counts as not lifted.
        """
        rows, shape = self.choices.rows, (self.context.size, self.attribute.size)
        row, level = self.context.known.expand(rows.context)
        at, value = self.attribute.levels.expand(rows.item[row])
        cell = level[at] * shape[1] + value
        observed = total(cell, weight[row[at]], shape[0] * shape[1]).reshape(shape)
        expected = np.outer(observed.sum(1), observed.sum(0)) / max(observed.sum(), 1)
        ratio = (observed + PRIOR_COUNT) / (expected + PRIOR_COUNT)
        expected *= _weighted_medians(ratio, observed.sum(0))[:, None]
        # The square root makes small Poisson counts nearly normal.
        return observed, expected, 2 * (np.sqrt(observed + 3 / 8) - np.sqrt(expected + 3 / 8))

    def lifts(self, weight: Floats, threshold: float) -> Iterator[LogRatio]:
        observed, expected, gap = self.gaps(weight)
        for level in (np.abs(gap).max(1) > threshold).nonzero()[0].tolist():
            values = (np.abs(gap[level]) > threshold).nonzero()[0]
            seen, due, inside = (
                observed[level, values],
                expected[level, values],
                self.rows_in(level),
            )
            error = self._standard_errors(weight, inside, values)
            z = np.minimum(np.abs(gap[level, values]), np.abs(seen - due) / (error + 1e-9))
            lifts = np.log((seen + PRIOR_COUNT) / (due + PRIOR_COUNT)) * (
                1 - 1 / np.maximum(z, 1) ** 2
            )
            if (clear := (z > threshold) & (np.abs(lifts) > LEAST_LIFT)).any():
                evidence = float(z[clear] @ z[clear])
                yield LogRatio(
                    self.context,
                    level,
                    self.attribute,
                    values[clear],
                    lifts[clear].clip(-MOST_LIFT, MOST_LIFT),
                    len(inside),
                    evidence,
                )

    def _standard_errors(self, weight: Floats, inside: Ints, values: Ints) -> Floats:
        """Cluster-robust: one user's rows go together, so a single binge is no evidence.

        variance = Σ over clusters (Σ weight × (inside − its mean) × (value − its mean))²
        """
        rows = self.choices.rows
        by_user = self.context.kind == TRAIT or len(rows.users) >= ENOUGH_USERS
        cluster = rows.user if by_user else self.choices.occasions()
        centred = -weight * weight[inside].sum() / weight.sum()
        centred[inside] += weight[inside]
        of_cluster = np.bincount(cluster, centred)
        place = Ragged.grouped(values, np.arange(len(values)), self.attribute.size)
        row, value = self.attribute.levels.through(place).expand(rows.item)
        share = total(value, weight[row], len(values)) / weight.sum()
        cells, cell = renumber(cluster[row] * len(values) + value)
        sums, (whose, which) = np.bincount(cell, centred[row]), np.divmod(cells, len(values))
        variance = total(which, sums * (sums - 2 * share[which] * of_cluster[whose]), len(values))
        return np.asarray(np.sqrt(np.maximum(variance + share**2 * (of_cluster @ of_cluster), 0)))


def _weighted_medians(values: Floats, weights: Floats) -> Floats:
    order = values.argsort(1, kind="stable")
    middle = (weights[order].cumsum(1) >= weights.sum() / 2).argmax(1)
    each = np.arange(len(values))
    return np.asarray(values[each, order[each, middle]])


def loyalties(choices: Choices) -> list[LogRatio]:
    """For each value: how much more often another item of the same user has it too."""
    choices = choices.of_some_users(MOST_ROWS)
    user, item = choices.pairs()
    several = np.bincount(user)[user] > 1
    user, item = user[several], item[several]
    sizes, attributes, found = np.bincount(user), choices.attributes[:-1], []
    threshold = _threshold(sum(attribute.size for attribute in attributes))
    for attribute in attributes if len(user) else ():
        at, level = attribute.levels.expand(item)
        cells, cell = renumber(user[at] * attribute.size + level)
        count, (whose, which) = np.bincount(cell), np.divmod(cells, attribute.size)
        observed = total(which, count * (count - 1) / (sizes[whose] - 1), attribute.size)
        share = np.bincount(level, minlength=attribute.size) / len(user)
        expected = len(user) * share**2
        error = share * (1 - share) * np.sqrt(2 * (1 / (sizes[user] - 1)).sum())
        z = (observed - expected) / (error + 1e-9)
        lifts = np.log((observed + PRIOR_COUNT) / (expected + PRIOR_COUNT))
        users = total(which, count > 1, attribute.size).astype(int)
        clear = (z > threshold) & (lifts > LEAST_LIFT) & (users >= LEAST_USERS)
        for v in clear.nonzero()[0].tolist():
            found.append(
                LogRatio(
                    attribute,
                    v,
                    attribute,
                    np.array([v]),
                    lifts[[v]],
                    int(users[v]),
                    float(z[v] ** 2),
                )
            )
    return found
