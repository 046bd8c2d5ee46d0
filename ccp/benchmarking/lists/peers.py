"""The baselines for lists."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias
from warnings import catch_warnings

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from implicit.utils import ParameterWarning
from threadpoolctl import threadpool_limits

from ccp.arrays import Flags, Floats, Ints, renumber
from ccp.benchmarking import protocols
from ccp.benchmarking.lists import ease
from ccp.benchmarking.lists.log import Log
from ccp.benchmarking.lists.measures import NOTHING, TOP, Wanted
from ccp.benchmarking.tuning import Grid, Unfit

# How many scores are held at once.
BATCH = 4_000_000
MOST_VALIDATED_USERS = 3000


class Fitted(NamedTuple):
    """`scores` takes users, and gives users × items. `eligible` are the items it may recommend."""

    scores: Callable[[Ints], Floats]
    eligible: Flags


Peer: TypeAlias = Callable[[Log, int], Fitted]


def top(fitted: Fitted, log: Log, users: Ints, repeats: bool) -> Ints:
    """A row of items for each user, best first. Ties go to the more popular, so new users do."""
    by_popularity = np.argsort(-log.popularity(), kind="stable")
    items = by_popularity[fitted.eligible[by_popularity]]
    tie_break = np.linspace(0, -1e-8, len(items))
    seen, size = log.chosen()[:, items], min(TOP, len(items))
    lists = np.full((len(users), TOP), NOTHING)
    for start in range(0, len(users), step := max(BATCH // log.items, 1)):
        some = users[start : start + step]
        scores = fitted.scores(some)[:, items] + tie_break
        if not repeats:
            scores[seen[some].nonzero()] = -np.inf
        row = np.arange(len(some))[:, None]
        best = np.argpartition(-scores, size - 1)[:, :size]
        best = best[row, np.argsort(-scores[row, best])]
        lists[start : start + step, :size] = np.where(
            np.isfinite(scores[row, best]), items[best], NOTHING
        )
    return lists


def _most_popular(log: Log, seed: int) -> Fitted:
    popularity = log.popularity()
    return Fitted(lambda users: np.tile(popularity, (len(users), 1)), popularity > 0)


def _own_most_frequent(log: Log, seed: int) -> Fitted:
    if not log.has_repeats():
        raise Unfit("users seldom choose an item twice, so lists hold only new ones")
    counts = log.matrix(log.times_chosen)
    return Fitted(lambda users: counts[users].toarray(), log.popularity() > 0)


def _item_knn(log: Log, seed: int, kind: Any = CosineRecommender, **settings: Any) -> Fitted:
    chosen, model = log.chosen(), kind(num_threads=1, **settings)
    # implicit warns of a matrix that it has made itself.
    with catch_warnings(action="ignore", category=ParameterWarning):
        model.fit(chosen, show_progress=False)
    return Fitted(lambda users: (chosen[users] @ model.similarity).toarray(), log.popularity() > 0)


def _als(log: Log, seed: int, **settings: Any) -> Fitted:
    """The confidence in a choice is 1 + ln(how often it was made)."""
    confidence = log.matrix(log.times_chosen)
    confidence.data = 1 + np.log(np.maximum(confidence.data, 1))
    with threadpool_limits(1, "blas"):  # implicit warns of more
        model = AlternatingLeastSquares(random_state=seed, num_threads=1, **settings)
        model.fit(confidence, show_progress=False)
    return Fitted(
        lambda users: model.user_factors[users] @ model.item_factors.T, log.popularity() > 0
    )


def _ease(log: Log, seed: int, penalty: float, decay: float = 0.0) -> Fitted:
    """With `decay`, a user's k-th latest row weighs k^−decay in their history."""
    eligible, scores = ease.fit(log.chosen(), penalty)
    history = log.chosen()
    if decay:
        assert log.time is not None
        from_latest = protocols.places(log.user, -np.nan_to_num(log.time, nan=-np.inf))
        history = log.matrix((from_latest + 1.0) ** -decay)
    return Fitted(lambda users: scores(history[users]), eligible)


def _recent_ease(log: Log, seed: int) -> Fitted:
    if log.time is None:
        raise Unfit("the table has no column of dates")
    grid = [{"penalty": p, "decay": decay} for p in (300.0, 100.0, 1000.0) for decay in (0.6, 1.0)]
    return _tuned(_ease, grid, log, seed)


def _tuned(peer: Callable[..., Fitted], grid: Grid, log: Log, seed: int) -> Fitted:
    """By nDCG on the latest training rows or, without times, a random fifth of them."""
    rng = np.random.default_rng(seed)
    if log.time is None:
        is_held = rng.random(len(log.user)) < 0.2
    else:
        is_held = protocols.latest(log.user, log.time, rng)
    is_sampled = rng.permutation(log.users)[log.user]
    is_held &= np.isin(is_sampled, np.unique(is_sampled[is_held])[:MOST_VALIDATED_USERS])
    known, held = log.take(~is_held), log.take(is_held & log.likes(log.rating))
    if not (len(known.user) and len(held.user)):
        return peer(log, seed, **grid[0])
    users, query = renumber(held.user)
    wanted, repeats = Wanted.of(query, held.item, log.items), log.has_repeats()

    def ndcg(settings: dict[str, Any]) -> float:
        return float(wanted.ndcg(top(peer(known, seed, **settings), known, users, repeats)).mean())

    return peer(log, seed, **max(grid, key=ndcg))


_NEIGHBOURHOODS: Grid = [
    {},
    {"K": 200},
    {"K": 1000},
    {"kind": BM25Recommender, "K": 200},
]
_FACTORISATIONS: Grid = [
    {},
    *(
        {"factors": 64, "regularization": regularization, "alpha": alpha}
        for regularization, alpha in ((10, 3), (30, 10), (60, 15), (100, 30))
    ),
]
# EASE has no library, and so no default.
_PENALTIES: Grid = [{"penalty": penalty} for penalty in (300.0, 30.0, 100.0, 1000.0)]

PEERS: dict[str, Peer] = {
    "Most popular": _most_popular,
    "Own most frequent": _own_most_frequent,
    "Item KNN": partial(_tuned, _item_knn, _NEIGHBOURHOODS),
    "ALS": partial(_tuned, _als, _FACTORISATIONS),
    "EASE": partial(_tuned, _ease, _PENALTIES),
    "EASE with recency": _recent_ease,
}
