"""The baselines for ratings."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import surprise

from ccp.arrays import Flags, Floats, Ints, total
from ccp.benchmarking.ratings import factors
from ccp.benchmarking.ratings.coded import Coded, Peer, strangers
from ccp.benchmarking.tuning import Grid, Unfit

# Surprise's neighbourhood methods hold a full matrix of similarities.
MOST_NEIGHBOURS = 8000
# Above this many rows, one fold is enough to validate on.
FOLDS, MANY_ROWS = 5, 3000
# An epoch of SVD++ visits each pair of one user's ratings. Past this, a search takes many minutes.
MOST_PAIRS_TO_TUNE = 5_000_000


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


def _surprise(model: Any, train: Coded, test: Coded) -> tuple[Floats, Flags]:
    rows = zip(train.user.tolist(), train.item.tolist(), train.rating.tolist(), strict=True)
    model.fit(surprise.Dataset(surprise.Reader()).construct_trainset([(*r, None) for r in rows]))
    answers = [
        model.predict(user, item, clip=False)
        for user, item in zip(test.user.tolist(), test.item.tolist(), strict=True)
    ]
    fell_back = strangers(train, test)
    if isinstance(model, surprise.KNNWithMeans):
        fell_back |= np.array([a.details.get("actual_k", 0) < model.min_k for a in answers])
    return np.array([answer.est for answer in answers]), fell_back


def _random_guess(train: Coded, test: Coded, seed: int) -> tuple[Floats, Flags]:
    rng, size = np.random.default_rng(seed), len(test.user)
    return rng.normal(train.rating.mean(), train.rating.std(), size), np.zeros(size, bool)


def knn(
    train: Coded, test: Coded, seed: int, user_based: bool, min_k: int = 1
) -> tuple[Floats, Flags]:
    model = surprise.KNNWithMeans(
        min_k=min_k, sim_options={"user_based": user_based}, verbose=False
    )
    return _surprise(model, train, test)


def _tuned_knn(train: Coded, test: Coded, seed: int, user_based: bool) -> tuple[Floats, Flags]:
    if len(np.unique(train.user if user_based else train.item)) > MOST_NEIGHBOURS:
        raise Unfit(f"it compares at most {MOST_NEIGHBOURS:,} {'users' if user_based else 'items'}")
    return _tuned(partial(knn, user_based=user_based), [{}, {"min_k": 3}], train, test, seed)


def _factorised(
    kind: Any, train: Coded, test: Coded, seed: int, centred: bool = False, **settings: Any
) -> tuple[Floats, Flags]:
    """Centring also narrows a wide scale, on which gradient descent would diverge."""
    origin, unit = (train.rating.mean(), max(train.rating.std() / 2, 1)) if centred else (0, 1)
    known = train._replace(rating=(train.rating - origin) / unit)
    rating, fell_back = _surprise(kind(random_state=seed, **settings), known, test)
    return origin + unit * rating, fell_back


def _svd_plus_plus(train: Coded, test: Coded, seed: int) -> tuple[Floats, Flags]:
    is_slow = (np.bincount(train.user) ** 2).sum() > MOST_PAIRS_TO_TUNE
    grid = _FACTORISATIONS[:1] if is_slow else _FACTORISATIONS
    return _tuned(partial(_factorised, surprise.SVDpp), grid, train, test, seed)


def _myfm(train: Coded, test: Coded, seed: int) -> tuple[Floats, Flags]:
    from ccp.benchmarking.ratings.machine import myfm

    richer = [{"sweeps": 200, "who_rated_what": True}] if len(train.user) > MANY_ROWS else []
    return _tuned(myfm, [{}, {"rank": 0}, *richer], train, test, seed)


def _tuned(
    peer: Callable[..., tuple[Floats, Flags]], grid: Grid, train: Coded, test: Coded, seed: int
) -> tuple[Floats, Flags]:
    """Each trial fit has four fifths of all the rows: what suits a small sample fails on many."""
    rows = len(train.user)
    if rows < FOLDS or len(grid) == 1:
        return peer(train, test, seed, **grid[0])
    fold = np.random.default_rng(seed).permutation(rows) % FOLDS
    folds = [
        (train.take((fold != held).nonzero()[0]), train.take((fold == held).nonzero()[0]))
        for held in range(1 if rows > MANY_ROWS else FOLDS)
    ]
    low, high = train.rating.min(), train.rating.max()

    def squared_error(settings: dict[str, Any]) -> float:
        errors = np.concatenate(
            [
                peer(known, held, seed, **settings)[0].clip(low, high) - held.rating
                for known, held in folds
            ]
        )
        # Settings that diverge give NaN.
        return float(np.nan_to_num(errors @ errors, nan=np.inf))

    return peer(train, test, seed, **min(grid, key=squared_error))


# Surprise's defaults, then longer training with more shrinkage. On few ratings, PMF does not get
# from 0 to the mean unless they are centred.
_FACTORISATIONS: Grid = [
    {},
    *(
        {"n_factors": 10, "n_epochs": 50, "lr_all": rate, "reg_all": reg, "centred": True}
        for rate in (0.005, 0.02)
        for reg in (0.05, 0.3)
    ),
]
_PENALTIES: Grid = [{"penalty": penalty} for penalty in (10.0, 1.0, 3.0, 30.0, 100.0)]

PEERS: dict[str, Peer] = {
    "Random Guess": _random_guess,
    "Global Average": _average(),
    "Item Average": _average(lambda rows: rows.item),
    "User Average": _average(lambda rows: rows.user),
    "Micro-profiles": _average(
        lambda rows: rows.situation * rows.users + rows.user, lambda rows: rows.user
    ),
    "Item KNN": partial(_tuned_knn, user_based=False),
    "User KNN": partial(_tuned_knn, user_based=True),
    "SVD++": _svd_plus_plus,
    "Biased MF": partial(_tuned, partial(_factorised, surprise.SVD), _FACTORISATIONS),
    "PMF": partial(_tuned, partial(_factorised, surprise.SVD, biased=False), _FACTORISATIONS),
    "BPMF": factors.bpmf,
    "Ridge": partial(_tuned, factors.ridge, _PENALTIES),
    "CAMF-C": partial(_tuned, factors.camf_c, _PENALTIES[:4]),
}
if find_spec("myfm"):
    PEERS["myFM"] = _myfm
