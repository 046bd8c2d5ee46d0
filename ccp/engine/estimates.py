"""What either method answers, and the means that it starts from or falls back on."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, total
from ccp.dataset.rows import Rows, TableSummary
from ccp.rules.settings import DEFAULT_SCALE, Settings

# Where a rating came from: the rules, the history, or one of the baselines.
BASES = (
    "rules",
    "history",
    "the user's mean",
    "the item's mean",
    "the mean of the ratings table",
    "the declared mean",
    "the mean of the history",
    "the middle of the scale",
)
RULES, HISTORY, USER_MEAN, ITEM_MEAN, TABLE_MEAN, DECLARED_MEAN, HISTORY_MEAN, MIDDLE = range(8)


class Estimates(NamedTuple):
    """One entry a query. `ratings_used` counts past ratings; `deviation` is weighted's alone."""

    rating: Floats
    score: Floats
    basis: Ints
    ratings_used: Ints
    deviation: Floats | None = None


def user_means(history: Rows) -> Floats:
    """NaN for a user without ratings. One more NaN ends the list, for the user numbered -1."""
    size = len(history.users) + 1
    counts = np.bincount(history.user, minlength=size)
    return total(history.user, history.rating, size) / np.where(counts, counts, np.nan)


def global_means(
    history: Rows, settings: Settings, table: TableSummary | None
) -> tuple[Floats, Ints]:
    """For each user as `user_means` lists them: the `global` mean, and which one it is."""
    means = user_means(history)
    if table:
        return np.full_like(means, table.mean), np.full(len(means), TABLE_MEAN)
    if settings.mean is not None:
        return np.full_like(means, settings.mean), np.full(len(means), DECLARED_MEAN)
    middle = sum(settings.scale or DEFAULT_SCALE) / 2
    return np.nan_to_num(means, nan=middle), np.where(np.isnan(means), MIDDLE, HISTORY_MEAN)
