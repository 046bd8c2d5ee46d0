"""Whether two methods differ by more than chance.

The unit of chance is a user, with all their rows in all runs. Runs cannot be the units: repeats
share their rows, and five subsets can never give p < 0.06.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from ccp.arrays import Floats, Ints, renumber, total

LEVEL = 0.05


class Tally(NamedTuple):
    """One run, unit by unit: the sum of a score over its cases, and how many those are."""

    units: Ints
    sums: Floats
    cases: Ints

    @classmethod
    def of(cls, unit: Ints, scores: Floats) -> Tally:
        units, place = renumber(unit)
        return cls(units, total(place, scores, len(units)), np.bincount(place))


class Measure(NamedTuple):
    """The mean score of a run's cases, to a power: RMSE is the mean squared error to the ½."""

    name: str
    label: str
    power: float
    lower_is_better: bool

    def of(self, tally: Tally) -> float:
        return float((tally.sums.sum() / tally.cases.sum()) ** self.power)


RMSE = Measure("rmse", "RMSE", 0.5, True)
NDCG = Measure("ndcg", "nDCG", 1.0, False)


class Evidence(NamedTuple):
    """One method over all runs. For each unit: its own measure, and its pull on the mean."""

    mean: float
    own: Floats
    influence: Floats

    @classmethod
    def of(cls, measure: Measure, runs: Sequence[Tally]) -> Evidence:
        units, unit = renumber(np.concatenate([run.units for run in runs]))

        def by_unit(parts: Sequence[Floats | Ints]) -> Floats:
            return total(unit, np.concatenate(parts, dtype=float), len(units))

        pooled = by_unit([run.sums for run in runs]) / by_unit([run.cases for run in runs])
        influence = by_unit([_influence(measure, run) for run in runs]) / len(runs)
        return cls(float(np.mean(list(map(measure.of, runs)))), pooled**measure.power, influence)


def _influence(measure: Measure, run: Tally) -> Floats:
    """How far each unit moves the run's measure, to first order: the delta method."""
    cases = run.cases.sum()
    mean = run.sums.sum() / cases
    slope = measure.power * mean ** (measure.power - 1) if mean else 0.0
    return np.asarray(slope * (run.sums - mean * run.cases) / cases)


class Comparison(NamedTuple):
    """`gap` is the baseline's measure less the method's, with its 95% interval.

    `outcome` says by that interval whether the method is "better", "worse", or it is a "tie".
    `wilcoxon` and `p` say the same by the paper's test, on `pairs` units and without correction.
    """

    method: str
    baseline: str
    gap: float
    low: float | None
    high: float | None
    outcome: str
    pairs: int
    p: float
    wilcoxon: str


def compare(
    measure: Measure, names: tuple[str, str], method: Evidence, baseline: Evidence
) -> Comparison:
    def outcome(lead: float, is_clear: bool) -> str:
        return (
            "tie"
            if not is_clear
            else "better"
            if (lead > 0) == measure.lower_is_better
            else "worse"
        )

    gap, units = baseline.mean - method.mean, len(method.own)
    low = high = None
    by_interval = "tie"
    if units > 1:
        variance = ((baseline.influence - method.influence) ** 2).sum() * units / (units - 1)
        margin = float(stats.t.ppf(1 - LEVEL / 2, units - 1) * np.sqrt(variance))
        low, high = gap - margin, gap + margin
        by_interval = outcome(gap, round(abs(gap) - margin, 9) > 0)

    gaps = (baseline.own - method.own).round(9)
    differing = gaps[gaps != 0]
    p = float(stats.wilcoxon(differing).pvalue) if len(differing) > 1 else 1.0
    by_ranks = outcome(stats.rankdata(np.abs(differing)) @ np.sign(differing), p < LEVEL)
    return Comparison(*names, gap, low, high, by_interval, units, p, by_ranks)
