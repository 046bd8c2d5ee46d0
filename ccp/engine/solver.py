"""The estimator behind mined rules and derived tastes: additive effects with Gaussian priors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, offsets, total

MAX_STEPS = 500
BLOCK_ROWS = 1 << 14


class Block(NamedTuple):
    """Effect `effect[k]` counts for `unit[k]`: a row, or with `of_row` all rows of a unit.

    Both count from the block's first row and effect. It counts `weight[k]` times, or else once.
    Blocks that fit the processor's cache make a large design quick.
    """

    unit: Ints
    effect: Ints
    of_row: Ints | None = None
    units: int = 0
    first_row: int = 0
    first_effect: int = 0
    weight: Floats | None = None

    def weighted(self, values: Floats) -> Floats:
        return values if self.weight is None else values * self.weight


class Design(NamedTuple):
    """A sparse matrix Z of rows by effects."""

    blocks: Sequence[Block]
    rows: int
    effects: int

    def matvec(self, effects: Floats) -> Floats:
        """Z × effects: the sum of each row's effects."""
        result = np.zeros(self.rows)
        for block in self.blocks:
            unit, effect, of_row, units, first_row, first_effect, _ = block
            sums = total(unit, block.weighted(effects[first_effect:].take(effect)), units)
            if of_row is None:
                result[first_row : first_row + len(sums)] += sums
                continue
            for start in range(0, self.rows, BLOCK_ROWS):
                result[start : start + BLOCK_ROWS] += sums.take(of_row[start : start + BLOCK_ROWS])
        return result

    def rmatvec(self, values: Floats) -> Floats:
        """Zᵀ × values: the sum over each effect's rows."""
        result = np.zeros(self.effects)
        for block in self.blocks:
            unit, effect, of_row, units, first_row, first_effect, _ = block
            of_unit = values[first_row:] if of_row is None else total(of_row, values, units)
            sums = total(effect, block.weighted(of_unit.take(unit)), 0)
            result[first_effect : first_effect + len(sums)] += sums
        return result

    def gram_diagonal(self, row_weights: Floats | None = None) -> Floats:
        """The diagonal of Zᵀ diag(row_weights) Z. Without any weights, each effect's rows."""
        squared = [b if b.weight is None else b._replace(weight=b.weight**2) for b in self.blocks]
        weights = np.ones(self.rows) if row_weights is None else row_weights
        return self._replace(blocks=squared).rmatvec(weights)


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
    if not design.effects:
        return np.zeros(0)
    sizes = np.array([design.effects]) if groups is None else groups
    firsts = offsets(sizes)[:-1]

    def normal_matvec(x: Floats) -> Floats:
        product = design.rmatvec(design.matvec(x))
        product += ridge * x
        return product

    def dot(a: Floats, b: Floats) -> Floats:
        return np.asarray(np.add.reduceat(a * b, firsts) + 1e-300)

    preconditioner = 1 / (design.gram_diagonal() + ridge)
    goal = np.maximum(dot(target, preconditioner * target) * tolerance**2, 1e-290)
    x = np.zeros(design.effects) if start is None else start.copy()
    residual = target.copy() if start is None else target - normal_matvec(x)
    direction = preconditioner * residual
    residual_norm = dot(residual, direction)
    for _ in range(MAX_STEPS):
        if not (unsolved := residual_norm > goal).any():
            break
        curvature = normal_matvec(direction)
        step = (unsolved * residual_norm / dot(direction, curvature)).repeat(sizes)
        x += step * direction
        residual -= step * curvature
        preconditioned = preconditioner * residual
        residual_norm, previous_norm = dot(residual, preconditioned), residual_norm
        direction *= (unsolved * residual_norm / previous_norm).repeat(sizes)
        direction += preconditioned
    return x
