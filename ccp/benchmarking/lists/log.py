"""Choices as the baselines for lists take them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ccp.arrays import Flags, Floats, Ints, combine

# Lists may hold a user's own items if more than this share of rows have a twin.
REPEATING = 0.05


class Log(NamedTuple):
    """`rating` is NaN where there is none. `times_chosen` is 1, or the row's count."""

    user: Ints
    item: Ints
    rating: Floats
    times_chosen: Floats
    time: Floats | None
    users: int
    items: int

    def take(self, index: Ints | Flags) -> Log:
        return self._replace(
            user=self.user[index],
            item=self.item[index],
            rating=self.rating[index],
            times_chosen=self.times_chosen[index],
            time=None if self.time is None else self.time[index],
        )

    def matrix(self, weights: Floats) -> Any:
        """Users × items. The weights of repeated choices add up."""
        return sparse.csr_matrix((weights, (self.user, self.item)), (self.users, self.items))

    def chosen(self) -> Any:
        """Users × items, 1 where the user has chosen the item."""
        return self.matrix(np.ones(len(self.user))).sign()

    def popularity(self) -> Floats:
        """How many users have chosen each item."""
        return np.asarray(self.chosen().sum(axis=0)).ravel()

    def has_repeats(self) -> bool:
        pair = combine([self.user, self.item], len(self.user))[1]
        return bool((np.bincount(pair)[pair] > 1).mean() > REPEATING)

    def likes(self, rating: Floats) -> Flags:
        """Whether each of these is at least the log's mean rating. A plain choice is a like."""
        rated = self.rating[~np.isnan(self.rating)]
        return ~(rating < (rated.mean() if len(rated) else -np.inf))
