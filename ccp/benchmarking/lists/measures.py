"""How good lists are."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ccp.arrays import Flags, Floats, Ints

TOP = 10
# Fills a list that has fewer items than that.
NOTHING = -1
_GAINS = 1 / np.log2(np.arange(TOP) + 2)


class Wanted(NamedTuple):
    """The held-out items that each query should find, as a sparse queries × items matrix."""

    matrix: Any

    @classmethod
    def of(cls, query: Ints, item: Ints, items: int) -> Wanted:
        shape = int(query.max()) + 1, items
        return cls(sparse.csr_array((np.ones(len(query), bool), (query, item)), shape))

    @property
    def sizes(self) -> Ints:
        return np.asarray(np.diff(self.matrix.indptr))

    def hits(self, lists: Ints) -> Flags:
        query = np.arange(len(lists))[:, None]
        return np.asarray(self.matrix[query, lists].toarray() & (lists != NOTHING))

    def ndcg(self, lists: Ints) -> Floats:
        """Σ hit / log₂(place + 1), as a share of what a perfect list gets."""
        return np.asarray(self.hits(lists) @ _GAINS / _GAINS.cumsum()[self.sizes.clip(1, TOP) - 1])
