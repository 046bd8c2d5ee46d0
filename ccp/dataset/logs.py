"""Is a table one of ratings, or a log of choices?"""

from __future__ import annotations

import numpy as np

from ccp.arrays import Floats
from ccp.dataset import roles
from ccp.dataset.profile import Profile
from ccp.dataset.ratings import Ratings
from ccp.dataset.schema import CONTEXT, Schema
from ccp.errors import TableError, closest, option

# No usual scale has more steps than this, unless it is one of percent.
MOST_STEPS = 21
TOP_OF_SMALL_SCALES = 10
# A few large values beside a small scale are codes, such as 99 for "not rated".
MOST_CODES = 3


def as_log(ratings: Ratings) -> Ratings | None:
    """The same rows as a log, or None if the column of ratings holds what its name says."""
    rating = ratings.rating[~np.isnan(ratings.rating)]
    if len(rating) and np.ptp(rating) and not _are_counts(rating):
        return None
    if "rating" not in ratings.roles:
        return ratings
    as_counts = {
        ("count" if role == "rating" else role): name for role, name in ratings.roles.items()
    }
    times_chosen = np.nan_to_num(ratings.rating, nan=1).clip(0)
    unrated = np.full(len(times_chosen), np.nan)
    return ratings._replace(rating=unrated, times_chosen=times_chosen, roles=as_counts)


def _are_counts(values: Floats) -> bool:
    """Most counts are small and a few are huge; ratings fill their scale, or lean to its top."""
    low, median, high = np.quantile(values, [0, 0.5, 0.995])
    is_long_tailed = median - low < (high - low) / 6 and values.mean() > 1.2 * median
    return bool(
        low >= 0
        and high > TOP_OF_SMALL_SCALES
        and is_long_tailed
        and len(np.unique(values[values > TOP_OF_SMALL_SCALES])) > MOST_CODES
    )


def refuse_unnamed_ratings(log: Ratings, schema: Schema) -> None:
    """Ratings under an unknown name must not pass for a context."""
    for name, column in log.other_columns.items():
        if not schema.knows(name) and _looks_like_ratings(Profile(name, column, schema), log):
            raise TableError(
                f'{log.table.name}: does "{column.name}" hold ratings? If so, add '
                f"{option('rating-column', column.name)}; if not, add {option('for', 'lists')}"
            )


def _looks_like_ratings(profile: Profile, log: Ratings) -> bool:
    if len(profile.column.cells) > 10 * MOST_STEPS or not (numbers := profile.numbers):
        return False
    if closest(profile.source, ["rating", "ratings", "stars"], 0.8):
        return True
    low, high = min(numbers.values()), max(numbers.values())
    if not (len(numbers) >= 3 and 0 <= low < high <= TOP_OF_SMALL_SCALES):
        return False
    return roles.role(profile, log)[0] == CONTEXT and not roles.names_a_context(profile)
