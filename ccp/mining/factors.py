"""Latent factors by variational EM: rating = user's level + item's effect + strengths · loadings.

An item's effect and loadings have a prior mean that is a ridge regression on its features, so a
rarely rated item starts out like the items that it resembles.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, sparray

from ccp.arrays import Floats, Ints, in_parallel, total
from ccp.mining.features import Features, singular_vectors

# In the variance of a user's ratings, that of all ratings counts as much as this many.
TRUST = 8
FIRST_LOADING = 0.1
ITEMS_AT_ONCE = 2048
# Variances are learned as if one more item had had the usual one, and one more coefficient a
# tenth of it. Without that, EM shrinks a factor to nothing before it has found its direction.
USUAL_LOADING_VARIANCE, COEFFICIENT_SHARE = 0.2, 0.1


class Pairs(NamedTuple):
    """Each user's mean rating of each item, in order of user. A single rating has weight 1."""

    user: Ints
    item: Ints
    rating: Floats
    weight: Floats
    shape: tuple[int, int]

    def matrix(self, values: Floats) -> csr_array:
        starts = self.user.searchsorted(np.arange(self.shape[0] + 1))
        return csr_array((values, self.item, starts), shape=self.shape)


class Posterior(NamedTuple):
    """For each user or item, a Gaussian over its level or effect, and then its factors."""

    mean: Floats
    covariance: Floats

    def first(self, size: int) -> Posterior:
        return Posterior(self.mean[:, :size], self.covariance[:, :size, :size])

    def transformed(self, matrix: Floats) -> Posterior:
        return Posterior(self.mean @ matrix, _sandwiched(self.covariance, matrix))

    def second_moments(self) -> Floats:
        return np.asarray(self.covariance + self.mean[:, :, None] * self.mean[:, None, :])


class Evidence(NamedTuple):
    """A log likelihood −½ (xᵀ precision x − 2 xᵀ pull + squares) for each user or item."""

    precision: Floats
    pull: Floats
    squares: Floats

    @classmethod
    def of(cls, weights: sparray, ratings: sparray, others: Posterior, trust: Floats) -> Evidence:
        """What the ratings say of one side, given the other. `squares` lacks the ratings' own."""
        size = others.mean.shape[1]
        moments = others.second_moments() * trust[:, None, None]
        design = others.mean * trust[:, None]
        upper = np.triu_indices(size)
        summed = weights @ np.column_stack([moments[:, *upper], design, trust])
        precision = np.empty((len(summed), size, size))
        precision[:, *upper] = precision[:, *upper[::-1]] = summed[:, : -size - 1]
        rated = ratings @ np.column_stack([design, trust])
        # The other side's first entry is a part of the rating, and multiplies nothing.
        offset, squares = precision[:, 0].copy(), precision[:, 0, 0] - 2 * rated[:, 0]
        offset[:, 0], rated[:, 0] = summed[:, -size - 1], rated[:, -1]
        precision[:, 0] = precision[:, :, 0] = summed[:, -size - 1 : -1]
        precision[:, 0, 0] = summed[:, -1]
        return cls(precision, rated[:, :-1] - offset, squares)

    def expected_squares(self, posterior: Posterior) -> Floats:
        quadratic = np.einsum("nab,nab->n", self.precision, posterior.second_moments())
        return np.asarray(quadratic - 2 * np.vecdot(self.pull, posterior.mean) + self.squares)


class Factors:
    """Users' strengths have the prior N(0, 1). An erratic user's ratings weigh less."""

    def __init__(
        self,
        pairs: Pairs,
        features: Features,
        start: Floats,
        noise: float,
        level_variance: float,
        effect_variance: float,
    ) -> None:
        size = start.shape[1]
        self.features, self.noise = features, noise
        self.items = Posterior(start, np.zeros((len(start), size, size)))
        self._usual = np.append(effect_variance, np.full(size - 1, USUAL_LOADING_VARIANCE))
        # How items stray from their prior mean: the covariance of their effects and loadings.
        self._own = np.diag(self._usual / 2)
        self.coefficients = np.zeros((features.values.shape[1], size))
        self._coefficient_variance = np.tile(self._usual / 2, (len(self.coefficients), 1))
        self._user_variance = np.append(level_variance, np.ones(size - 1))
        self._user_noise = np.full(pairs.shape[0], noise)
        self.use(pairs)

    def use(self, pairs: Pairs) -> None:
        self._weights = pairs.matrix(pairs.weight)
        self._ratings = pairs.matrix(pairs.weight * pairs.rating)
        self._squares = total(pairs.user, pairs.weight * pairs.rating**2, pairs.shape[0])
        self._counts = total(pairs.user, pairs.weight > 0, pairs.shape[0])

    def fit(self, sweeps: int) -> None:
        for _ in range(sweeps):
            self._fit_users()
            self._fit_items()
            self._rotate()

    def users_given(self, factors: int) -> tuple[Posterior, Evidence]:
        """The users' posterior if items had only their first factors."""
        items = self.items.first(factors + 1)
        evidence = Evidence.of(self._weights, self._ratings, items, np.ones(len(items.mean)))
        precision = evidence.precision / self._user_noise[:, None, None]
        covariance = _inverses(precision + np.diag(1 / self._user_variance[: factors + 1]))
        mean = np.vecdot(covariance, evidence.pull[:, None]) / self._user_noise[:, None]
        return Posterior(mean, covariance), evidence

    def _fit_users(self) -> None:
        self.users, evidence = self.users_given(len(self._own) - 1)
        errors = evidence.expected_squares(self.users) + self._squares
        self.error = max(float(errors.sum() / self._counts.sum()), 1e-9)
        self._user_noise = self.noise * (TRUST + errors / self.error) / (TRUST + self._counts)

    def _fit_items(self) -> None:
        evidence = Evidence.of(self._weights.T, self._ratings.T, self.users, 1 / self._user_noise)
        features, own_precision = self.features.values, np.linalg.inv(self._own)
        covariance = _inverses(evidence.precision + own_precision)

        def posterior_mean(prior: Floats) -> Floats:
            return np.asarray(
                np.vecdot(covariance, (evidence.pull + prior @ own_precision)[:, None])
            )

        prior = features @ self.coefficients
        curvature = own_precision - _sandwiched(covariance, own_precision)
        self._regress((posterior_mean(prior) - prior) @ own_precision, curvature)
        prior = features @ self.coefficients
        self.items = Posterior(posterior_mean(prior), covariance)
        # MacKay's update, as a matrix: how far items stray, over how far their ratings let them.
        root = np.linalg.cholesky(self._own)
        settled, axes = np.linalg.eigh(root.T @ curvature.sum(axis=0) @ root)
        stretch = root @ (axes / np.sqrt(settled + 1)) @ axes.T @ np.linalg.inv(root)
        strays = self.items.mean - prior
        self._own = stretch @ (strays.T @ strays + np.diag(self._usual)) @ stretch.T

    def _regress(self, slope: Floats, curvature: Floats) -> None:
        """For each entry in turn, a Newton step on the marginal likelihood, and a new ridge."""
        values, group = self.features.values, self.features.group
        for k, variance in enumerate(self._coefficient_variance.T):
            coefficients = self.coefficients[:, k]
            gram = _gram(values, np.abs(curvature[:, k, k]))
            covariance = np.linalg.inv(gram + np.diag(1 / variance))
            step = covariance @ (slope[:, k] @ values - coefficients / variance)
            coefficients += step
            slope = slope - curvature[:, k] * (values @ step)[:, None]
            settled = np.bincount(group, 1 - np.diag(covariance) / variance)
            squares = np.bincount(group, coefficients**2) + COEFFICIENT_SHARE * self._usual[k]
            variance[:] = (squares / (settled + 1))[group]

    def _rotate(self) -> None:
        """To principal axes, largest first, with the users' strengths at unit variance."""
        loadings, ratings = self.items.mean[:, 1:], self._weights.sum(axis=0)
        scale = np.linalg.cholesky(self.users.second_moments()[:, 1:, 1:].mean(axis=0))
        scaled = loadings @ scale
        matrix = np.eye(len(self._own))
        matrix[1:, 1:] = scale @ np.linalg.eigh((scaled.T * ratings) @ scaled)[1][:, ::-1]
        self.items, self.coefficients = self.items.transformed(matrix), self.coefficients @ matrix
        self.users = self.users.transformed(np.linalg.inv(matrix).T)
        self._own = matrix.T @ self._own @ matrix
        self._coefficient_variance = self._coefficient_variance @ matrix**2

    def keep(self, factors: int) -> None:
        size = factors + 1
        self.items, self.users = self.items.first(size), self.users.first(size)
        self._own, self.coefficients = self._own[:size, :size], self.coefficients[:, :size]
        self._coefficient_variance = self._coefficient_variance[:, :size]
        self._usual = self._usual[:size]


def first_guess(
    pairs: Pairs, residual: Floats, effect: Floats, factors: int, hashes: Ints
) -> Floats:
    """Each item's effect and loadings, to start from.

    Users differ in how much they care for an item's effect, so that is one factor. The others
    are the residuals' singular vectors, damped so that no single user or item makes one.
    """
    of_user, of_item = (
        total(side, pairs.weight, size) + 20
        for side, size in zip(pairs[:2], pairs.shape, strict=True)
    )
    damped = pairs.weight * residual / np.sqrt(of_user[pairs.user] * of_item[pairs.item])
    vectors = (
        singular_vectors(pairs.matrix(damped), factors - 1, hashes) / np.sqrt(of_item)[:, None]
    )
    loadings = np.column_stack([effect, vectors])
    sizes = np.sqrt((loadings[pairs.item] ** 2).mean(axis=0))
    return np.column_stack([effect, FIRST_LOADING * loadings / np.maximum(sizes, 1e-12)])


def _gram(values: Floats, weights: Floats) -> Floats:
    """valuesᵀ diag(weights) values, in parts that fit a cache."""

    def of_part(start: int) -> Floats:
        part = slice(start, start + ITEMS_AT_ONCE)
        scaled = values[part] * np.sqrt(weights[part, None])
        return scaled.T @ scaled

    return np.asarray(np.sum(in_parallel(of_part, range(0, len(values), ITEMS_AT_ONCE)), axis=0))


def _sandwiched(matrices: Floats, by: Floats) -> Floats:
    """byᵀ × matrix × by for each matrix, as one large product."""
    return np.asarray(matrices.reshape(len(matrices), -1) @ np.kron(by, by)).reshape(matrices.shape)


def _inverses(matrices: Floats) -> Floats:
    """Of many small positive definite matrices at once, which beats LAPACK's one at a time."""
    work = np.ascontiguousarray(matrices.transpose(1, 2, 0))
    for k in range(len(work)):
        column = work[:, k].copy()
        work[:, k] = 0
        work[k, k] = 1
        work[k] /= column[k]
        column[k] = 0
        work -= column[:, None] * work[k]
    return np.ascontiguousarray(work.transpose(2, 0, 1))
