"""The slope of ratings on a level that is 0 in most rows, at a cost that follows the other rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, renumber, total
from ccp.dataset.rows import Rows

LEAST_RATINGS = 5


class Gap(NamedTuple):
    slope: float | None = None
    interval: tuple[float, float] | None = None


class Population:
    """Some rows, with the sums that every slope over them needs."""

    def __init__(self, rows: Rows, index: Ints) -> None:
        self._rows, self.index, self.size = rows, index, len(index)
        rating = rows.rating[index]
        self._mean = float(rating.sum()) / max(self.size, 1)
        centred = rating - self._mean
        self._squares = float(centred @ centred)
        self._users, user = renumber(rows.user[index])
        # For each user: the sum of centred ratings, and their number.
        self._by_user = np.stack([total(user, centred, 0), np.bincount(user)])
        self._moments = self._by_user @ self._by_user.T

    def gap(self, index: Ints, level: Floats) -> Gap:
        """Least squares, with a 95% interval. The rows that `index` leaves out have level 0.

        With x the centred level and e the residual, the variance is the larger of Σe²/(n−2)/Σx²
        and Σ_user(Σxe)²/(Σx²)²: one user's ratings are not independent, which can only widen it.
        """
        size, rest = self.size, self.size - len(index)
        mean = float(level.sum()) / max(size, 1)
        centred = level - mean
        if (squares := float(centred @ centred) + rest * mean**2) < 1e-12:
            return Gap()
        rating = self._rows.rating[index] - self._mean
        slope = float(level @ rating) / squares
        above = np.count_nonzero(centred > 0) + rest * (mean < 0)
        below = np.count_nonzero(centred < 0) + rest * (mean > 0)
        if size < LEAST_RATINGS or min(above, below) < 2:
            return Gap(round(slope, 6))
        freedom, users = size - 2, len(self._users)
        residual_squares = self._squares - slope**2 * squares
        variance = max(residual_squares, self._squares / size) / freedom / squares
        if users >= LEAST_RATINGS:
            # A user's Σxe is what it would be with every level 0, plus a term for each given row.
            weights = np.array([-mean, -slope * mean**2])
            given, user = renumber(self._rows.user[index])
            extra = total(user, level * (rating - slope * (level - 2 * mean)), 0)
            usual = weights @ self._by_user[:, self._users.searchsorted(given)]
            clustered = float(weights @ self._moments @ weights + extra @ (extra + 2 * usual))
            variance = max(variance, clustered / squares**2 * users / (users - 1))
        # Student's 97.5% point, to within 3% from three degrees of freedom on.
        margin = (1.96 + 2.4 / freedom + 3.3 / freedom**2) * variance**0.5
        return Gap(round(slope, 6), (round(slope - margin, 6), round(slope + margin, 6)))
