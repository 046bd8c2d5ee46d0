"""Linear and factor models that Surprise lacks: ridge regression, CAMF-C and BPMF."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse, stats
from scipy.sparse.linalg import lsqr

from ccp.arrays import Flags, Floats, Ints
from ccp.benchmarking.ratings.coded import Coded, indicator, strangers

RANK = 8
CAMF_SWEEPS = 4
BURN_IN, DRAWS = 50, 150


def ridge(train: Coded, test: Coded, seed: int, penalty: float) -> tuple[Floats, Flags]:
    known, asked = (
        sparse.hstack([_biases(rows), rows.attributes]).tocsr() for rows in (train, test)
    )
    mean = train.rating.mean()
    return mean + asked @ _ridge(known, train.rating - mean, penalty), np.zeros(
        len(test.user), bool
    )


def camf_c(train: Coded, test: Coded, seed: int, penalty: float) -> tuple[Floats, Flags]:
    """mean + user bias + item bias + a bias for each context value + user · item.

    The model is Baltrunas, Ludwig and Ricci's; it is fitted by alternating least squares.
    """
    mean, biases = train.rating.mean(), _biases(train)
    items: Floats = np.random.default_rng(seed).normal(0, 0.1, (train.items, RANK))
    product = np.zeros(len(train.rating))
    for _ in range(CAMF_SWEEPS):
        bias = _ridge(biases, train.rating - mean - product, penalty)
        left = train.rating - mean - biases @ bias
        gram, pull = _moments(train.user, train.users, items[train.item], left)
        users = np.linalg.solve(gram + 2 * penalty * np.eye(RANK), pull)[..., 0]
        gram, pull = _moments(train.item, train.items, users[train.user], left)
        items = np.linalg.solve(gram + 2 * penalty * np.eye(RANK), pull)[..., 0]
        product = np.vecdot(users[train.user], items[train.item])
    rating = mean + _biases(test) @ bias + np.vecdot(users[test.user], items[test.item])
    return rating, strangers(train, test)


def bpmf(train: Coded, test: Coded, seed: int) -> tuple[Floats, Flags]:
    """Salakhutdinov and Mnih's Gibbs sampler, with the noise precision sampled as well."""
    rng = np.random.default_rng(seed)
    mean, unit = train.rating.mean(), train.rating.std() or 1.0
    rating, precision = (train.rating - mean) / unit, 2.0
    users: Floats = rng.normal(0, 0.1, (train.users, RANK))
    items: Floats = rng.normal(0, 0.1, (train.items, RANK))
    predicted = np.zeros(len(test.user))
    for sweep in range(BURN_IN + DRAWS):
        users = _draw(users, train.user, items[train.item], rating, precision, rng)
        items = _draw(items, train.item, users[train.user], rating, precision, rng)
        error = rating - np.vecdot(users[train.user], items[train.item])
        precision = rng.gamma(1 + len(error) / 2, 1 / (0.5 + error @ error / 2))
        if sweep >= BURN_IN:
            predicted += np.vecdot(users[test.user], items[test.item]) / DRAWS
    return mean + unit * predicted, strangers(train, test)


def _draw(
    factors: Floats,
    owner: Ints,
    other: Floats,
    rating: Floats,
    precision: float,
    rng: np.random.Generator,
) -> Floats:
    """One side's mean and covariance from their Normal-Wishart posterior, then its factors."""
    seen = factors[np.bincount(owner, minlength=len(factors)) > 0]
    count, centre = len(seen), seen.mean(axis=0)
    scatter = (seen - centre).T @ (seen - centre) + 2 * count / (2 + count) * np.outer(
        centre, centre
    )
    prior = stats.wishart.rvs(RANK + count, np.linalg.inv(np.eye(RANK) + scatter), random_state=rng)
    mean = _normal((2 + count) * prior, count * prior @ centre[:, None], rng)
    gram, pull = _moments(owner, len(factors), other, rating)
    return _normal(prior + precision * gram, prior @ mean + precision * pull, rng)[..., 0]


def _normal(precision: Floats, pull: Floats, rng: np.random.Generator) -> Floats:
    """A draw with this precision and the mean precision⁻¹ pull."""
    return np.linalg.solve(
        precision, pull + np.linalg.cholesky(precision) @ rng.normal(size=pull.shape)
    )


def _moments(owner: Ints, size: int, other: Floats, rating: Floats) -> tuple[Floats, Floats]:
    """For each owner: Σ v vᵀ and Σ rating × v over the other side's factors v."""
    rows_of = indicator(owner, size).T
    gram = rows_of @ (other[:, :, None] * other[:, None, :]).reshape(len(owner), -1)
    return gram.reshape(size, RANK, RANK), (rows_of @ (other * rating[:, None]))[..., None]


def _biases(rows: Coded) -> Any:
    return sparse.hstack(
        [indicator(rows.user, rows.users), indicator(rows.item, rows.items), rows.contexts]
    ).tocsr()


def _ridge(matrix: Any, target: Floats, penalty: float) -> Floats:
    return np.asarray(lsqr(matrix, target, damp=penalty**0.5, atol=1e-4, btol=1e-4)[0])
