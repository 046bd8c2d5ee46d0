"""The estimator behind mined rules and derived tastes: additive effects with Gaussian priors."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from ccp.arrays import Floats, Ints, offsets, total

MAX_STEPS = 500


class Design(Protocol):
    """A sparse matrix Z of rows by effects."""

    def gram_matvec(self, effects: Floats) -> Floats:
        """ZᵀZ × effects"""

    def gram_diagonal(self) -> Floats: ...


class Coordinates(NamedTuple):
    """A design in which `effect[k]` counts for `row[k]`: `weight[k]` times, or else once."""

    row: Ints
    effect: Ints
    rows: int
    effects: int
    weight: Floats | None = None

    def matvec(self, effects: Floats) -> Floats:
        """Z × effects: the sum of each row's effects."""
        return total(self.row, self._weighted(effects.take(self.effect)), self.rows)

    def rmatvec(self, values: Floats) -> Floats:
        """Zᵀ × values: the sum over each effect's rows."""
        return total(self.effect, self._weighted(values.take(self.row)), self.effects)

    def gram_matvec(self, effects: Floats) -> Floats:
        return self.rmatvec(self.matvec(effects))

    def gram_diagonal(self, row_weights: Floats | None = None) -> Floats:
        """The diagonal of Zᵀ diag(row_weights) Z. Without any weights, each effect's rows."""
        squared = self if self.weight is None else self._replace(weight=self.weight**2)
        return squared.rmatvec(np.ones(self.rows) if row_weights is None else row_weights)

    def _weighted(self, values: Floats) -> Floats:
        return values if self.weight is None else values * self.weight


def solve(
    design: Design,
    ridge: Floats,
    target: Floats,
    tolerance: float,
    groups: Ints | None = None,
    start: Floats | None = None,
) -> Floats:
    """x such that (ZᵀZ + diag(ridge)) x = target, by preconditioned conjugate gradients.

    With ridge = noise variance / prior variance and target = Zᵀy, x is the posterior mean.
    `groups` are the sizes of runs of effects that share no row; each is solved on its own.
    """
    if not len(target):
        return np.zeros(0)
    firsts = None if groups is None else offsets(groups)[:-1]

    def normal_matvec(x: Floats) -> Floats:
        product = design.gram_matvec(x)
        product += ridge * x
        return product

    def dot(a: Floats, b: Floats) -> Floats:
        sums = np.einsum("i,i", a, b) if firsts is None else np.add.reduceat(a * b, firsts)
        return np.asarray(sums + 1e-300)

    def by_effect(of_groups: Floats) -> Floats:
        return of_groups if groups is None else of_groups.repeat(groups)

    preconditioner = 1 / (design.gram_diagonal() + ridge)
    goal = np.maximum(dot(target, preconditioner * target) * tolerance**2, 1e-290)
    x = np.zeros(len(target)) if start is None else start.copy()
    residual = target.copy() if start is None else target - normal_matvec(x)
    direction = preconditioner * residual
    residual_norm = dot(residual, direction)
    for _ in range(MAX_STEPS):
        if not (unsolved := residual_norm > goal).any():
            break
        curvature = normal_matvec(direction)
        step = by_effect(unsolved * residual_norm / dot(direction, curvature))
        curvature *= step
        residual -= curvature
        # Its memory serves again: a new array costs as much as the arithmetic.
        x += np.multiply(step, direction, out=curvature)
        preconditioned = np.multiply(preconditioner, residual, out=curvature)
        residual_norm, previous_norm = dot(residual, preconditioned), residual_norm
        direction *= by_effect(unsolved * residual_norm / previous_norm)
        direction += preconditioned
    return x
