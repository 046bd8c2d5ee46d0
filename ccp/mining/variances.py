"""How much each column matters: prior variances by maximum marginal likelihood.

The likelihood is exact within blocks of rows. A small table is one block. A large one is
sampled twice, by user and by item, so that both kinds of repeats fall into the same blocks.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccp.arrays import Flags, Floats, Ints, renumber
from ccp.dataset.rows import Rows
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT
from ccp.mining.dimensions import Dimension
from ccp.mining.sample import Sample
from ccp.rules.values import ITEM

# Log-normal priors. Centres are shares of the ratings' variance, split among a kind's columns.
GENERAL_SHARES = {CONTEXT: 0.05, ATTRIBUTE: 0.06, ITEM: 0.05}
PERSONAL_SHARES = {CONTEXT: 0.03, ATTRIBUTE: 0.08, ITEM: 0.15}
USER_SHARE, NOISE_SHARE = 0.15, 0.5
# Of context columns, a few matter a lot and most not at all, so their prior is wider.
WIDTH, CONTEXT_WIDTH = 1.2, 2.0
LEAST_NOISE = 0.02
# The prior odds of a pattern against pure noise. Real tables are never pure noise.
ODDS_OF_PATTERN = 20

KERNEL_CELLS = 20_000_000
LARGEST_BLOCK, SMALLEST_BLOCK, MOST_ROWS = 700, 48, 12_000
MAX_STEPS = 12
# On a large table each family of tastes costs real time in every later step. So one that stands
# fewer standard errors above zero than these fades out, the more so the larger the table.
SIGNIFICANCES, LARGE_TABLES = (1.5, 2.5), (80_000, 180_000)


class Variances(NamedTuple):
    """In units of the ratings' variance. `personal` ones are of a user's own taste."""

    noise: float
    user: float
    general: dict[Dimension, float]
    personal: dict[Dimension, float]

    @property
    def stray(self) -> float:
        """The variance of a rating around the general effects."""
        return self.noise + self.user + sum(self.personal.values())


def learn(sample: Sample) -> Variances:
    general = _centres(sample, sample.dimensions, GENERAL_SHARES)
    personal = _centres(sample, sample.of_kind(CONTEXT, ATTRIBUTE, ITEM), PERSONAL_SHARES)
    centre = np.array([*general.values(), *personal.values(), USER_SHARE, NOISE_SHARE])
    width = np.full(len(centre), WIDTH)
    width[: len(sample.of_kind(CONTEXT, TRAIT))] = CONTEXT_WIDTH
    blocks, weight = _blocks(sample, len(centre))
    kernels = _kernels(sample.rows, blocks, list(general), list(personal))
    variance, significance, evidence = _maximise(
        kernels, sample.rows.rating[blocks], weight, centre, width
    )
    faded = np.interp(significance, SIGNIFICANCES, (1, 0))
    faded *= np.interp(sample.rows.size, LARGE_TABLES, (0, 1))
    for place, dimension in enumerate(personal, len(general)):
        variance[-1] += faded[place] * variance[place] * dimension.levels.sizes.mean()
        variance[place] *= 1 - faded[place]
    pattern = 1 / (1 + np.exp(-np.clip(evidence, -50, 50)) / ODDS_OF_PATTERN)
    *shares, user = (pattern * variance[:-1]).tolist()
    return Variances(
        float(pattern * variance[-1] + (1 - pattern)),
        user,
        dict(zip(general, shares, strict=False)),
        dict(zip(personal, shares[len(general) :], strict=True)),
    )


def _centres(
    sample: Sample, dimensions: Sequence[Dimension], shares: dict[str, float]
) -> dict[Dimension, float]:
    kinds = [CONTEXT if d.kind == TRAIT else d.kind for d in dimensions]
    centres = {}
    for dimension, kind in zip(dimensions, kinds, strict=True):
        sizes = dimension.levels.sizes
        centres[dimension] = shares[kind] / kinds.count(kind) / float(sizes[sizes > 0].mean())
    return centres


def _blocks(sample: Sample, families: int) -> tuple[Ints, float]:
    """Row numbers in blocks of equal size, and the weight that keeps a row from counting twice."""
    rows, cells = sample.rows, KERNEL_CELLS // max(families, 20)
    if rows.size <= min(LARGEST_BLOCK, cells**0.5):
        return np.arange(rows.size)[None], 1.0
    size = min(rows.size, MOST_ROWS, max(cells // 2 // SMALLEST_BLOCK, 4 * SMALLEST_BLOCK))
    longest = int(np.clip(cells // 2 // size, SMALLEST_BLOCK, size))
    orders = sample.some_users(size, longest), sample.some_items(size, longest)
    length = min(map(len, orders)) // -(-min(map(len, orders)) // longest)
    blocks = np.concatenate([order[: len(order) // length * length] for order in orders])
    return blocks.reshape(-1, length), len(np.unique(blocks)) / len(blocks)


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


def _maximise(
    kernels: Floats, y: Floats, weight: float, centre: Floats, width: Floats
) -> tuple[Floats, Floats, float]:
    """Newton steps on the log variances, with the average-information matrix as the Hessian.

    In each block y ~ N(0, C), with C = Σ vₖ Kₖ + v_noise I. With α = C⁻¹ y and θₖ = log vₖ:

        slope         ∂L/∂θₖ = ½ vₖ (αᵀ Kₖ α − tr(C⁻¹ Kₖ))
        information   Aⱼₖ = ½ (vⱼ Kⱼ α)ᵀ C⁻¹ (vₖ Kₖ α)
        prior         θₖ ~ N(log centreₖ, widthₖ²)
        step          (A + diag(1 / width²))⁻¹ (slope − (θ − log centre) / width²)

    The evidence is Laplace's approximation at the maximum.

    Returns the variances, how many standard errors the likelihood alone puts each above zero,
    and the log odds of the fitted model against pure noise.
    """
    count, length = y.shape
    flat, diagonal = kernels.reshape(len(kernels), -1), np.arange(length)
    variance, damping, last = centre.copy(), np.ones(len(centre)), np.zeros(len(centre))
    # The mean is unknown too, though the more blocks there are, the less so.
    unknown_mean = 1 / count**2
    for _ in range(MAX_STEPS):
        covariance = (variance[:-1].astype(np.float32) @ flat).reshape(kernels.shape[1:]).astype(
            float
        ) + unknown_mean
        covariance[:, diagonal, diagonal] += variance[-1]
        precision = np.linalg.inv(covariance)
        alpha = precision @ y[:, :, None]
        k_alpha = np.concatenate([kernels @ alpha.astype(np.float32), alpha[None]])[..., 0]
        k_alpha *= variance[:, None, None]
        seen = (k_alpha * alpha[..., 0]).sum(axis=(1, 2))
        traces = flat @ precision.astype(np.float32).ravel()
        expected = variance * np.append(traces, precision[:, diagonal, diagonal].sum())
        slope = weight / 2 * (seen - expected)
        by_block = k_alpha.transpose(1, 0, 2)
        information = weight / 2 * (by_block @ precision @ by_block.transpose(0, 2, 1)).sum(axis=0)
        hessian = information + np.diag(1 / width**2 + np.maximum(-slope, 0))
        step = np.linalg.solve(hessian, slope - np.log(variance / centre) / width**2)
        damping[step * last < 0] *= 0.7
        last = np.clip(step, -1.5, 1.5) * damping
        before, variance = variance, variance * np.exp(last)
        variance[-1] = max(variance[-1], LEAST_NOISE)
        if np.abs(np.log(variance / before)).max() < (0.05 if count == 1 else 0.1):
            break
    fitted = (y * alpha[..., 0]).sum() + np.linalg.slogdet(covariance)[1].sum()
    plain = y.size * (1 + np.log(max((y**2).mean(), LEAST_NOISE))) + count * np.log1p(
        length * unknown_mean
    )
    occam_penalty = ((np.log(before / centre) / width) ** 2).sum()
    occam_penalty += np.linalg.slogdet(np.eye(len(centre)) + information * np.outer(width, width))[
        1
    ]
    # Pure noise has a variance to learn as well.
    occam_penalty -= np.log1p(weight * y.size / 2 * WIDTH**2)
    covariance = np.linalg.inv(information + 1e-6 * np.eye(len(centre)))
    significance = (1 + covariance @ slope) / np.sqrt(np.diag(covariance))
    return variance, significance, float(weight * (plain - fitted) - occam_penalty) / 2
