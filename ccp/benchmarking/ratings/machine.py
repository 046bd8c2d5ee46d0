"""myFM's Bayesian factorisation machine, where it is installed."""

from __future__ import annotations

import io
from contextlib import redirect_stderr
from typing import Any

import numpy as np
from myfm import MyFMRegressor, RelationBlock
from scipy import sparse

from ccp.arrays import Flags, Floats, Ints
from ccp.benchmarking.ratings.coded import Coded, indicator, strangers

BURN_IN = 5


def myfm(
    train: Coded,
    test: Coded,
    seed: int,
    rank: int = 10,
    sweeps: int = 100,
    who_rated_what: bool = False,
) -> tuple[Floats, Flags]:
    """Over one-hot contexts, attributes, users and items.

    `who_rated_what` adds each user's items and each item's users, and gives each kind of column
    a prior of its own. That takes many ratings to pay.
    """
    per_user, per_item = [sparse.eye_array(train.users)], [sparse.eye_array(train.items)]
    widths = None
    if who_rated_what:
        per_user.append(_partners(train.user, train.users, train.item, train.items))
        per_item.append(_partners(train.item, train.items, train.user, train.users))
        parts = (train.contexts, train.attributes, *per_user, *per_item)
        widths = [part.shape[1] for part in parts if part.shape[1]]

    def features(rows: Coded) -> tuple[Any, list[Any]]:
        users = RelationBlock(rows.user, _side_by_side(*per_user))
        items = RelationBlock(rows.item, _side_by_side(*per_item))
        return _side_by_side(rows.contexts, rows.attributes), [users, items]

    (known, blocks), asked = features(train), features(test)
    predicted = np.zeros(len(test.user))

    def add_draw(sweep: int, draw: Any, *_: object) -> tuple[bool, None]:
        """Averaging as it goes saves keeping every draw."""
        if sweep >= BURN_IN:
            predicted[:] += draw.predict_score(*asked) / (sweeps - BURN_IN)
        return False, None

    with redirect_stderr(io.StringIO()):  # its progress bar has no switch
        MyFMRegressor(rank, random_seed=seed % 2**31).fit(
            known,
            train.rating,
            blocks,
            n_iter=sweeps,
            n_kept_samples=1,
            group_shapes=widths,
            callback=add_draw,
        )
    return predicted, strangers(train, test)


def _partners(owner: Ints, owners: int, partner: Ints, partners: int) -> Any:
    """For each user, the items that they rated, as a row of unit length. Items alike."""
    met = (indicator(owner, owners).T @ indicator(partner, partners)).sign()
    return sparse.diags_array(np.maximum(met.sum(axis=1), 1) ** -0.5) @ met


def _side_by_side(*parts: Any) -> Any:
    return sparse.csr_matrix(sparse.hstack(parts))
