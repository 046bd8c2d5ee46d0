"""The rating scale, where it is not declared."""

from __future__ import annotations

from math import ceil, floor, gcd, log10

import numpy as np

from ccp.arrays import Floats
from ccp.dataset.ratings import Ratings
from ccp.rules.settings import DEFAULT_SCALE, Settings
from ccp.rules.values import exact, key

# A later rating outside the scale is an error, so the ends that a table happens to reach are
# rounded outward to those of a usual scale.
USUAL_TOPS = (1, 2, 3, 5, 6, 7, 10, 20, 100)
FEW_RATINGS = 30
MOST_STEPS = 1000


def with_scale(settings: Settings, rated: Ratings) -> Settings:
    ratings = rated.rating[~np.isnan(rated.rating)]
    values = np.unique(ratings)
    if not settings.scale:
        _refuse_strays(rated)
    low, high = settings.scale or _ends(values, len(ratings))
    gaps = [exact(value) - exact(low) for value in values[: MOST_STEPS + 1].tolist()]
    digits = max(0, *(-int(gap.as_tuple().exponent) for gap in gaps))
    # Only several values, such as 20, 40, 60 and 80, show a step above 1.
    whole = 10**digits if len(values) < 4 else 0
    step = gcd(whole, *(int(gap.scaleb(digits)) for gap in gaps)) / 10**digits
    step = max(step, 10.0 ** floor(log10((high - low) / MOST_STEPS)))
    return settings._replace(
        scale=(low, high), step=settings.step or (None if step == 1 else float(f"{step:.6g}"))
    )


def _refuse_strays(rated: Ratings) -> None:
    """A 55 among ratings of 1 to 5 is a slip of the hand, and would drown every real effect."""
    ratings = rated.rating
    low, high = np.nanquantile(ratings, [0.02, 0.98], method="nearest")
    stray = (ratings > 2 * max(high, 5)) | (ratings < min(low, 0) - 5)
    if (
        len(ratings) >= FEW_RATINGS
        and -5 <= low < high <= 10
        and 0 < stray.sum() <= max(1, len(ratings) // 200)
    ):
        column, row = rated.table.columns[key(rated.roles["rating"])], stray.argmax()
        cause = (
            f"the rating {ratings[row]:g} is far from all others; mend it, or allow it with --scale"
        )
        raise rated.table.fault(column, column.codes[row], cause)


def _ends(values: Floats, ratings: int) -> tuple[float, float]:
    low, high = float(values[0]), float(values[-1])
    if low < 0:
        return floor(low), max(ceil(high), floor(low) + 1)
    if low >= 1 and (ratings < FEW_RATINGS or low == high):
        high = max(high, DEFAULT_SCALE[1])
    top = next((top for top in USUAL_TOPS if top >= high), high)
    if low >= 0.5 and 1 < top <= 10 and set((values % 1).tolist()) - {0} == {0.5}:
        return 0.5, top
    return (1 if low >= 1 and top <= 10 else 0), top
