"""How good predictions are. Equal predictions get what a random order would get on average."""

from __future__ import annotations

import numpy as np
from scipy.stats import rankdata

from ccp.arrays import Floats, Ints, offsets, renumber, total


def pair_accuracy(user: Ints, truth: Floats, predicted: Floats) -> float | None:
    """Of the pairs that one user rated differently, the share that is predicted in that order.

    Two ratings first differ in one bit of their rank. For each bit, a rank sum counts the
    pairs, so that no list of pairs is ever made.
    """
    level, rank = (np.unique(values, return_inverse=True)[1] for values in (truth, predicted))
    right = pairs = 0.0
    for bit in range(int(level.max()).bit_length()):
        group = renumber(user * (int(level.max()) + 1) + (level >> bit + 1))[1]
        higher, sizes = level >> bit & 1, np.bincount(group)
        within = rankdata(group * len(rank) + rank) - offsets(sizes)[group]
        count = total(group, higher, len(sizes))
        right += float(within @ higher - count @ (count + 1) / 2)
        pairs += float(count @ (sizes - count))
    return float(right / pairs) if pairs else None
