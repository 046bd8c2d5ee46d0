"""Checks prior variances against a fit of many rows, where the likelihood would cost too much.

If they are right, ratings drawn from the model give fitted effects as large as the real ones.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ccp.arrays import Flags, Floats
from ccp.engine.solver import solve
from ccp.mining.design import Stretched

TOLERANCE = 1e-2
# The variance as it stands counts as much as this many effects that are known exactly.
TRUST = 20
LEAST_CORRECTION, MOST_CORRECTION = -0.75, 3.0


class Fitted(NamedTuple):
    effects: Floats
    residual: Floats


class Calibration:
    """The chances, one for each effect and each row, draw their signs: only variances matter."""

    def __init__(
        self,
        design: Stretched,
        real: Fitted,
        prior: Floats,
        noise: float,
        effect_chances: Floats,
        row_chances: Floats,
    ) -> None:
        ratings = design.matvec(np.sign(effect_chances - 0.5) * np.sqrt(prior))
        ratings += np.sign(row_chances - 0.5) * noise**0.5
        ridge = noise / np.maximum(prior, 1e-12)
        effects = solve(design, ridge, design.rmatvec(ratings), TOLERANCE)
        self._real, self._drawn = real, Fitted(effects, ratings - design.matvec(effects))
        # The share of each effect that its ratings settle.
        self._settled = 1 / (1 + ridge / design.gram_diagonal())

    def correction(self, family: Flags) -> float:
        """By what share the variance of these effects should grow: a Fisher scoring step."""
        real, drawn = (
            (fit.effects[family] ** 2).sum() / (fit.residual @ fit.residual + 1e-12)
            for fit in (self._real, self._drawn)
        )
        if not drawn:
            return 0.0
        settled = self._settled[family]
        step = (real / drawn - 1) * settled.sum() / (settled @ settled + TRUST)
        return float(np.clip(step, LEAST_CORRECTION, MOST_CORRECTION))
