"""The likelihood of prior variances in blocks of rows, and its derivatives.

In each block y ~ N(0, C), with C = Σ vₖ Kₖ + v_noise I. With α = C⁻¹ y and θₖ = log vₖ:

    deviance      yᵀ α + log det C
    slope         ∂L/∂θₖ = ½ vₖ (αᵀ Kₖ α − tr(C⁻¹ Kₖ))
    information   Aⱼₖ = ½ (vⱼ Kⱼ α)ᵀ C⁻¹ (vₖ Kₖ α)
"""

from __future__ import annotations

from functools import partial

import numpy as np

from ccp.arrays import Flags, Floats, Ints, batches, in_parallel, renumber
from ccp.dataset.rows import Rows
from ccp.mining.dimensions import Dimension

# Blocks are worked out in groups whose kernels have about so many cells, and fit a cache.
CELLS_AT_ONCE = 2_500_000


class Likelihood:
    """The variances are those of `general` and `personal` effects, users' levels, and noise."""

    def __init__(
        self, rows: Rows, blocks: Ints, general: list[Dimension], personal: list[Dimension]
    ) -> None:
        count, length = blocks.shape
        self.y = rows.rating[blocks]
        # The mean is unknown too, though the more blocks there are, the less so.
        self.mean_variance = 1 / count**2
        cells = np.full(count, (len(general) + len(personal) + 1) * length**2)

        def group(some: slice) -> _Group:
            kernels = _kernels(rows, blocks[some], general, personal)
            return _Group(kernels, self.y[some], self.mean_variance)

        self._groups = in_parallel(group, batches(cells, CELLS_AT_ONCE))

    def derivatives(self, variance: Floats) -> tuple[Floats, Floats]:
        """The slope and the average information."""
        parts = in_parallel(partial(_Group.derivatives, variance=variance), self._groups)
        slope, information = (np.sum(part, axis=0) for part in zip(*parts, strict=True))
        return slope, information

    def deviance(self) -> float:
        """At the variances of the last derivatives."""
        return sum(in_parallel(_Group.deviance, self._groups))


class _Group:
    def __init__(self, kernels: Floats, y: Floats, mean_variance: float) -> None:
        self._kernels, self._y, self._mean_variance = kernels, y, mean_variance

    def derivatives(self, variance: Floats) -> tuple[Floats, Floats]:
        kernels, diagonal = self._kernels, np.arange(self._y.shape[1])
        flat = kernels.reshape(len(kernels), -1)
        shared = (variance[:-1].astype(np.float32) @ flat).reshape(kernels.shape[1:])
        self._covariance = shared.astype(float) + self._mean_variance
        self._covariance[:, diagonal, diagonal] += variance[-1]
        precision = np.linalg.inv(self._covariance)
        self._alpha = alpha = precision @ self._y[:, :, None]
        k_alpha = np.concatenate([kernels @ alpha.astype(np.float32), alpha[None]])[..., 0]
        k_alpha *= variance[:, None, None]
        seen = (k_alpha * alpha[..., 0]).sum(axis=(1, 2))
        traces = flat @ precision.astype(np.float32).ravel()
        expected = variance * np.append(traces, precision[:, diagonal, diagonal].sum())
        by_block = k_alpha.transpose(1, 0, 2)
        information = (by_block @ precision @ by_block.transpose(0, 2, 1)).sum(axis=0)
        return (seen - expected) / 2, information / 2

    def deviance(self) -> float:
        squares = (self._y * self._alpha[..., 0]).sum()
        return float(squares + np.linalg.slogdet(self._covariance)[1].sum())


def _kernels(
    rows: Rows, blocks: Ints, general: list[Dimension], personal: list[Dimension]
) -> Floats:
    """For each family but noise, and each block: how many levels each two rows share."""
    count, length = blocks.shape
    kernels = np.empty((len(general) + len(personal) + 1, count, length, length), np.float32)
    user = rows.user[blocks]
    kernels[-1] = user[:, :, None] == user[:, None, :]
    for place, dimension in enumerate(general):
        entity = dimension.entity(rows)[blocks]
        kernels[place] = _shared(dimension, entity)
        if dimension in personal:
            own = kernels[len(general) + personal.index(dimension)]
            np.multiply(kernels[place], kernels[-1], out=own)
            own[dimension.known.sizes[entity] == 0] = 0
    return kernels


def _shared(dimension: Dimension, entity: Ints) -> Floats | Flags:
    count, length = entity.shape
    at, level = dimension.levels.expand(entity.ravel())
    if not dimension.is_many_valued:
        alone = np.full(entity.shape, np.nan, np.float32)
        alone.flat[at] = renumber(level)[1]
        return np.asarray(alone[:, :, None] == alone[:, None, :])
    block, bound = at // length, int(level.max(initial=0)) + 1
    keys, number = renumber(block * bound + level)
    within = number - keys.searchsorted(block * bound)
    marks = np.zeros((count, length, int(within.max(initial=0)) + 1), np.float32)
    marks[block, at % length, within] = 1
    return marks @ marks.transpose(0, 2, 1)
