"""How much each kind of ranking rule counts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats

ROUNDS = 2
# Added to a sum of squared gains, so that one or two users decide nothing.
LEAST_VARIANCE = 0.05


class Blend(NamedTuple):
    """lift = links + popularity × (ln count + context × lifts) + loyalty × lifts + repeats × own

    `following` is the share of links that come from order, and `next` the share of those that come
    from what was chosen right after. `rarity` and `novelty` favour links from and to rare items.
    `decay` ages popularity, and `sharpness` is a power of the carryovers.
    The defaults hold where held-out rows say little.
    """

    popularity: float = 0.005
    repeats: float = 0.3
    recency: float = 0.5
    following: float = 0.5
    next: float = 0.15
    rarity: float = 0.15
    novelty: float = 0.0
    decay: float = 2.0
    loyalty: float = 0.01
    context: float = 1.0
    sharpness: float = 1.0


_CANDIDATES: dict[str, list[float]] = {
    "popularity": [0.0003, 0.001, 0.0025, 0.005, 0.01, 0.02, 0.05, 0.12, 0.3],
    "repeats": [0.01, 0.03, 0.1, 0.3, 1, 3],
    "recency": [0, 0.25, 0.5, 0.8, 1.2, 2],
    "following": [0, 0.25, 0.5, 0.75, 1],
    "next": [0, 0.15, 0.4, 0.7, 1],
    "rarity": [-0.15, 0, 0.15, 0.3, 0.45],
    "novelty": [-0.3, -0.15, 0, 0.15, 0.3],
    "decay": [0, 1, 2, 4, 8, 16],
    "loyalty": [0.001, 0.003, 0.01, 0.025, 0.06, 0.15],
    "context": [0.7, 1, 1.5, 2.5, 4],
    "sharpness": [0, 0.5, 1, 2, 4],
}


def best_blend(gains: Callable[[Blend], Floats], fixed: Mapping[str, float]) -> Blend:
    """Each weight in turn becomes the mean of its candidates, weighed by how well they did.

    A mean moves little when a few rows are added, where the single best candidate would jump.
    """
    blend = Blend(**fixed)
    for name in [name for name in _CANDIDATES if name not in fixed] * ROUNDS:
        candidates = _CANDIDATES[name]
        by_user = np.array([gains(blend._replace(**{name: value})) for value in candidates])
        behind = by_user[by_user.sum(1).argmax()] - by_user
        if not behind.any():
            continue
        z = behind.sum(1) / np.sqrt((behind**2).sum(1) + LEAST_VARIANCE)
        steps = np.arange(len(candidates))
        from_default = steps - candidates.index(Blend._field_defaults[name])
        posterior = np.exp(-(z**2) / 2 - from_default**2 / 8)
        value = np.interp(posterior @ steps / posterior.sum(), steps, candidates)
        blend = blend._replace(**{name: float(f"{value:.2g}")})
    return blend
