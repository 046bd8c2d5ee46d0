"""What follows what: a sparse matrix from each item to the items that it leads to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ccp.arrays import Flags, Floats, Ints, batches, in_parallel
from ccp.mining.ranking.blend import Blend
from ccp.mining.ranking.choices import Choices
from ccp.mining.ranking.following import NEXT, SOON, following
from ccp.mining.ranking.matrices import DAMPING, PAIRS_AT_ONCE, Matrix
from ccp.mining.ranking.slim import slim

MOST_ROWS, ROWS_TESTED = 2_000_000, 150_000
# The most chosen items get links, which keeps a file under some 15 MB.
MOST_ITEMS = 25_000
LEAST_USERS = 3


class Links(NamedTuple):
    """`kinds` are by who chose both and, with times, by what came soon after and right after.

    A typical row of each sums to 1. `users` is how many chose each item.
    """

    kinds: list[Matrix]
    users: Ints

    @classmethod
    def of(cls, choices: Choices) -> Links:
        choices = choices.of_some_users(MOST_ROWS)
        users = np.bincount(choices.pairs()[1], minlength=choices.items)
        is_linked = users >= LEAST_USERS
        is_linked[(-users).argsort(kind="stable")[MOST_ITEMS:]] = False
        choices = choices.take(is_linked[choices.rows.item])
        if not choices.rows.size:
            return cls.none(choices.items)
        kinds = [slim(choices)]
        if choices.rows.time is not None:
            kinds += [following(choices, SOON), following(choices, NEXT)]
        return cls([_normalised(kind, users) for kind in kinds], users)

    @classmethod
    def none(cls, items: int) -> Links:
        return cls([sparse.csr_array((items, items), dtype=np.float32)], np.ones(items, np.intp))

    def shares(self, blend: Blend) -> list[float]:
        if len(self.kinds) == 1:
            return [1.0]
        in_order = blend.following
        return [1 - in_order, in_order * (1 - blend.next), in_order * blend.next]

    def rareness(self, power: float) -> Floats:
        """For each item; 1 for a typical choice."""
        logarithm = np.log(self.users + DAMPING)
        typical = np.average(logarithm, weights=self.users)
        return np.asarray(np.exp(power * (typical - logarithm)), np.float32)

    def blended(self, blend: Blend) -> Matrix:
        mixed: Matrix = sum(
            share * kind for share, kind in zip(self.shares(blend), self.kinds, strict=True)
        )
        mixed.data *= self.rareness(blend.rarity).repeat(np.diff(mixed.indptr))
        mixed.data *= self.rareness(blend.novelty).take(mixed.indices)
        return mixed

    def beyond_chance(self, choices: Choices) -> Links:
        return self._replace(kinds=[_beyond_chance(kind, choices) for kind in self.kinds])


def _normalised(links: Matrix, users: Ints) -> Matrix:
    return links * np.float32(users.sum() / max(links.sum(1) @ users, 1e-9))


def _beyond_chance(links: Matrix, choices: Choices) -> Matrix:
    """The links whose items share more users than chance could explain, among so many pairs."""
    choices = choices.of_some_users(ROWS_TESTED)
    user, item = choices.pairs()
    chosen = sparse.csr_array(
        (np.ones(len(user), np.float32), (item, user)), (choices.items, len(choices.rows.users))
    )
    users, sizes = np.bincount(item, minlength=choices.items), np.bincount(user)
    links = links.tocoo()
    source, target = links.coords
    shared = np.zeros(links.nnz)

    def count_shared(block: slice) -> None:
        shared[block] = (chosen[source[block]] * chosen[target[block]]).sum(1)

    in_parallel(count_shared, batches(users[source] + users[target], PAIRS_AT_ONCE))
    expected = users[source] * users[target] * ((sizes @ sizes) / len(user) ** 2) + 1e-9
    # Chernoff's bound on a Poisson tail, against Bonferroni's level.
    surprise = shared * np.log(np.maximum(shared / expected, 1)) - np.maximum(shared - expected, 0)
    clear: Flags = surprise > 2 * np.log(max(int((users >= LEAST_USERS).sum()), 10))
    return sparse.csr_array((links.data[clear], (source[clear], target[clear])), links.shape)
