"""How much each column matters: prior variances by maximum marginal likelihood.

The likelihood is exact within blocks of rows. A small table is one block. A large one is
sampled twice, by user and by item, so that both kinds of repeats fall into the same blocks.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, distinct
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT
from ccp.mining.dimensions import Dimension
from ccp.mining.likelihood import Likelihood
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
    likelihood = Likelihood(sample.rows, blocks, list(general), list(personal))
    variance, significance, evidence = _maximise(likelihood, weight, centre, width)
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
        levels_each = len(dimension.levels.values) / np.count_nonzero(dimension.levels.sizes)
        centres[dimension] = shares[kind] / kinds.count(kind) / float(levels_each)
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
    return blocks.reshape(-1, length), len(distinct(blocks)) / len(blocks)


def _maximise(
    likelihood: Likelihood, weight: float, centre: Floats, width: Floats
) -> tuple[Floats, Floats, float]:
    """Newton steps on the log variances θ, with the average information A as the Hessian.

        prior   θₖ ~ N(log centreₖ, widthₖ²)
        step    (A + diag(1 / width²))⁻¹ (slope − (θ − log centre) / width²)

    The evidence is Laplace's approximation at the maximum.

    Returns the variances, how many standard errors the likelihood alone puts each above zero,
    and the log odds of the fitted model against pure noise.
    """
    y, (count, length) = likelihood.y, likelihood.y.shape
    variance, damping, last = centre.copy(), np.ones(len(centre)), np.zeros(len(centre))
    for _ in range(MAX_STEPS):
        slope, information = (weight * part for part in likelihood.derivatives(variance))
        hessian = information + np.diag(1 / width**2 + np.maximum(-slope, 0))
        step = np.linalg.solve(hessian, slope - np.log(variance / centre) / width**2)
        damping[step * last < 0] *= 0.7
        last = np.clip(step, -1.5, 1.5) * damping
        before, variance = variance, variance * np.exp(last)
        variance[-1] = max(variance[-1], LEAST_NOISE)
        if np.abs(np.log(variance / before)).max() < (0.05 if count == 1 else 0.1):
            break
    as_noise = y.size * (1 + np.log(max((y**2).mean(), LEAST_NOISE)))
    as_noise += count * np.log1p(length * likelihood.mean_variance)
    narrowing = np.eye(len(centre)) + information * np.outer(width, width)
    occam_penalty = ((np.log(before / centre) / width) ** 2).sum() + np.linalg.slogdet(narrowing)[1]
    # Pure noise has a variance to learn as well.
    occam_penalty -= np.log1p(weight * y.size / 2 * WIDTH**2)
    covariance = np.linalg.inv(information + 1e-6 * np.eye(len(centre)))
    significance = (1 + covariance @ slope) / np.sqrt(np.diag(covariance))
    gain = weight * (as_noise - likelihood.deviance())
    return variance, significance, float(gain - occam_penalty) / 2
