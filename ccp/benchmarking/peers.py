"""The baselines. Those with settings choose them by validation within the training rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import surprise

from ccp.arrays import Flags, Floats, Ints, total
from ccp.benchmarking import factors
from ccp.benchmarking.coded import Coded, Peer, strangers

# Surprise's neighbourhood methods hold a full matrix of similarities.
MOST_NEIGHBOURS = 8000
# Above this many rows, settings are chosen on one fold of a sample, not on three of all.
ROWS_TO_TUNE = 20_000


class TooLarge(Exception):
    """This baseline cannot run on so many users or items."""


def _average(*keys: Callable[[Coded], Ints]) -> Peer:
    """The mean of the rows that share the first key that has any, or else of all."""

    def predict(train: Coded, test: Coded, seed: int) -> tuple[Floats, Flags]:
        rating = np.full(len(test.user), train.rating.mean())
        found = np.ones(len(rating), bool)
        for key in reversed(keys):
            group = np.unique(np.append(key(train), key(test)), return_inverse=True)[1]
            known, asked = np.split(group, [len(train.user)])
            counts = np.bincount(known, minlength=len(group))[asked]
            found = counts > 0
            rating[found] = total(known, train.rating, len(group))[asked][found] / counts[found]
        return rating, ~found

    return predict


def _surprise(
    kind: Any, train: Coded, test: Coded, seed: int, **settings: Any
) -> tuple[Floats, Flags]:
    """Ratings are centred, without which PMF would start from 0 and never reach the mean."""
    mean = train.rating.mean()
    if kind is surprise.KNNWithMeans:
        compared = train.user if settings["sim_options"]["user_based"] else train.item
        if len(np.unique(compared)) > MOST_NEIGHBOURS:
            raise TooLarge(f"it compares at most {MOST_NEIGHBOURS:,} users or items")
    elif kind is not surprise.NormalPredictor:
        settings["random_state"] = seed
    rows = zip(
        train.user.tolist(), train.item.tolist(), (train.rating - mean).tolist(), strict=True
    )
    known = surprise.Dataset(surprise.Reader()).construct_trainset([(*row, None) for row in rows])
    model = kind(**settings).fit(known)
    state = np.random.get_state()
    np.random.seed(seed)  # NormalPredictor draws from numpy's global generator
    answers = [
        model.predict(u, i, clip=False)
        for u, i in zip(test.user.tolist(), test.item.tolist(), strict=True)
    ]
    np.random.set_state(state)
    fell_back = strangers(train, test) | np.array([a.details.get("actual_k") == 0 for a in answers])
    return mean + np.array([a.est for a in answers]), fell_back & (
        kind is not surprise.NormalPredictor
    )


def _tuned(peer: Callable[..., tuple[Floats, Flags]], grid: Sequence[dict[str, Any]]) -> Peer:
    def predict(train: Coded, test: Coded, seed: int) -> tuple[Floats, Flags]:
        order = np.random.default_rng(seed).permutation(len(train.user))
        folds = np.array_split(order[:ROWS_TO_TUNE], 3)
        held_out = folds[: 0 if len(order) < 6 else 3 if len(order) <= ROWS_TO_TUNE else 1]
        pairs = [
            (train.take(np.setdiff1d(order[:ROWS_TO_TUNE], fold)), train.take(fold))
            for fold in held_out
        ]

        def error(settings: dict[str, Any]) -> float:
            return sum(((peer(a, b, seed, **settings)[0] - b.rating) ** 2).sum() for a, b in pairs)

        return peer(train, test, seed, **min(grid, key=error))

    return predict


def _knn(user_based: bool) -> Peer:
    fixed: dict[str, Any] = {
        "sim_options": {"name": "msd", "user_based": user_based},
        "verbose": False,
    }
    return _tuned(partial(_surprise, surprise.KNNWithMeans, **fixed), [{"min_k": 1}, {"min_k": 3}])


# Surprise's defaults first, then longer training with more shrinkage, as small tables need.
_FACTORISATIONS: list[dict[str, Any]] = [
    {},
    *(
        {"n_factors": 10, "n_epochs": 50, "lr_all": rate, "reg_all": reg}
        for rate in (0.005, 0.02)
        for reg in (0.05, 0.3)
    ),
]
_PENALTIES = [{"penalty": penalty} for penalty in (1.0, 3.0, 10.0, 30.0, 100.0)]

PEERS: dict[str, Peer] = {
    "Random Guess": partial(_surprise, surprise.NormalPredictor),
    "Global Average": _average(),
    "Item Average": _average(lambda rows: rows.item),
    "User Average": _average(lambda rows: rows.user),
    "Micro-profiles": _average(
        lambda rows: rows.situation * rows.users + rows.user, lambda rows: rows.user
    ),
    "Item KNN": _knn(user_based=False),
    "User KNN": _knn(user_based=True),
    "SVD++": _tuned(partial(_surprise, surprise.SVDpp), _FACTORISATIONS),
    "Biased MF": _tuned(partial(_surprise, surprise.SVD), _FACTORISATIONS),
    "PMF": _tuned(partial(_surprise, surprise.SVD, biased=False), _FACTORISATIONS),
    "BPMF": factors.bpmf,
    "Ridge": _tuned(factors.ridge, _PENALTIES),
    "CAMF-C": _tuned(factors.camf_c, _PENALTIES[:4]),
}
