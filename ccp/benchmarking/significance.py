"""Wilcoxon signed-rank tests of each of our methods against each baseline.

A pair is one user's error under two methods, pooled over all runs. Runs cannot be the pairs:
repeats of a subset share their ratings, and five subsets can never give p < 0.06.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata, wilcoxon

from ccp.arrays import Floats

LEVEL = 0.05


class Comparison(NamedTuple):
    """`adjusted_p` is Holm's, over all tests. `outcome` is "better", "worse" or "unclear"."""

    method: str
    baseline: str
    pairs: int
    p: float
    adjusted_p: float
    outcome: str


def compare(errors: Mapping[str, Floats], ours: Sequence[str]) -> list[Comparison]:
    tests = []
    for method in ours:
        for baseline in (name for name in errors if name not in ours):
            gap = (errors[method] - errors[baseline]).round(9)
            differing = gap[gap != 0]
            p = float(wilcoxon(differing).pvalue) if len(differing) > 1 else 1.0
            leaning = "better" if rankdata(np.abs(differing)) @ np.sign(differing) < 0 else "worse"
            tests.append(Comparison(method, baseline, len(gap), p, p, leaning))
    adjusted = holm([test.p for test in tests])
    return [
        test._replace(adjusted_p=p, outcome=test.outcome if p < LEVEL else "unclear")
        for test, p in zip(tests, adjusted, strict=True)
    ]


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(
        np.array(p_values)[order] * np.arange(len(order), 0, -1)
    )
    return [min(p, 1.0) for p in adjusted.tolist()]
