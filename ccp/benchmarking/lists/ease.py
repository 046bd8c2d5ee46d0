"""Steck's EASE: each item regressed on all the others, in closed form."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg

from ccp.arrays import Flags, Floats

# The side of the largest matrix that is inverted.
MOST_INVERTED = 5000


def fit(chosen: Any, penalty: float) -> tuple[Flags, Callable[[Any], Floats]]:
    """The items that it covers, and a function from histories to scores; all are users × items.

    With P = (XᵀX + penalty I)⁻¹, the scores of the histories H are H − H P / diag(P).
    Where both users and items are too many, it covers the most popular items.
    """
    popularity = np.asarray(chosen.sum(axis=0)).ravel()
    items = np.argsort(-popularity, kind="stable")[: np.count_nonzero(popularity)]
    if chosen.shape[0] <= min(len(items), MOST_INVERTED):
        times_p, diagonal = _through_users(chosen[:, items], penalty)
    else:
        items = items[:MOST_INVERTED]
        times_p, diagonal = _through_items(chosen[:, items], penalty)

    def scores(histories: Any) -> Floats:
        found, own = np.zeros(histories.shape, np.float32), histories[:, items].astype(np.float32)
        found[:, items] = own.toarray() - times_p(own) / diagonal
        return found

    return np.isin(np.arange(len(popularity)), items), scores


def _through_items(x: Any, penalty: float) -> tuple[Callable[[Any], Floats], Floats]:
    p = _inverse(x.T @ x, penalty)
    return lambda histories: histories @ p, p.diagonal()


def _through_users(x: Any, penalty: float) -> tuple[Callable[[Any], Floats], Floats]:
    """By Woodbury's identity, penalty × P = I − Xᵀ (XXᵀ + penalty I)⁻¹ X. The factor cancels."""
    x = x.astype(np.float32)
    inverse, by_item = _inverse(x @ x.T, penalty), x.T.tocsr()
    blocks = (by_item[start : start + 1000] for start in range(0, x.shape[1], 1000))
    explained = np.concatenate([block.multiply(block @ inverse).sum(axis=1).A1 for block in blocks])

    def times_p(histories: Any) -> Floats:
        return np.asarray(histories.toarray() - (histories @ by_item).toarray() @ inverse @ x)

    return times_p, 1 - explained


def _inverse(gram: Any, penalty: float) -> Floats:
    dense = gram.astype(np.float32).toarray()
    dense[np.diag_indices_from(dense)] += penalty
    return np.ascontiguousarray(linalg.inv(dense, overwrite_a=True))
