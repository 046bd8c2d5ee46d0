"""What a method answers, and the means that it starts from or falls back on."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, total
from ccp.dataset.rows import Rows, TableSummary
from ccp.rules.selectors import Member
from ccp.rules.settings import DEFAULT_SCALE, Settings
from ccp.rules.statements import Rule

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
    """One entry a query. `unclipped` is for ordering; `ratings_used` counts past ratings."""

    rating: Floats
    unclipped: Floats
    score: Floats
    basis: Ints
    ratings_used: Ints
    deviation: Floats | None = None


class Breakdown(NamedTuple):
    """One rating as a sum: `mean` + the rules' `points` + the past ratings' `amounts` + `clipping`.

    `past` is the list in order of `scores`, and `place` is where the asked item stands in it.
    `mean` is None where the rating does not start from one.
    """

    mean: float | None
    mean_basis: int
    past: Rows
    scores: Floats
    weights: Floats
    amounts: Floats
    place: int
    clipping: float = 0.0


class Taste(NamedTuple):
    """One of a user's own effects. Their own level has no kind and no column.

    For a `theme`, `strength` is how far the user's own is from the mean strength.
    """

    kind: str
    column: str
    value: Member
    effect: float
    theme: Rule | None = None
    strength: float = 0.0


def user_means(history: Rows) -> Floats:
    """NaN for a user without ratings. The last is `STRANGER`'s."""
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
