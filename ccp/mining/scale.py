"""The rating scale, where it is not declared."""

from __future__ import annotations

from math import ceil, floor, gcd, log10

import numpy as np

from ccp.arrays import Floats, Ints
from ccp.dataset.ratings import Ratings
from ccp.mining.strays import refuse_strays
from ccp.rules.settings import DEFAULT_SCALE, Settings
from ccp.rules.values import exact

# A later rating outside the scale is an error, so the ends that a table happens to reach are
# rounded outward to those of a usual scale.
USUAL_TOPS = (1, 2, 3, 5, 6, 7, 10, 20, 100)
FEW_RATINGS, COMMON, VERY_COMMON = 30, 15, 100
MOST_STEPS, MOST_UNEVEN = 1000, 20


def with_scale(settings: Settings, rated: Ratings) -> Settings:
    values, counts = np.unique(rated.rating[~np.isnan(rated.rating)], return_counts=True)
    refuse_strays(settings, rated, values, counts)
    low, high = settings.scale or _ends(values, counts)
    step = max(_step(values, counts, low), 10.0 ** floor(log10((high - low) / MOST_STEPS)))
    # The steps of an earlier run hold only until a rating falls between them.
    fits = np.isin(values, settings.steps or ()).all()
    return settings._replace(
        scale=(low, high),
        step=settings.step or (None if step == 1 else float(f"{step:.6g}")),
        steps=settings.steps if fits else _uneven_steps(values, counts, settings.step or step),
    )


def _step(values: Floats, counts: Ints, low: float) -> float:
    gaps = [exact(value) - exact(low) for value in values[: MOST_STEPS + 1].tolist()]
    digits = max(0, *(-int(gap.as_tuple().exponent) for gap in gaps))
    # A step above 1 shows in several values (20, 40, 60, 80), in many ratings, or as ±1.
    is_shown = len(values) >= 4 or (
        len(values) >= 2 and (counts.sum() >= FEW_RATINGS or values[0] == -values[-1])
    )
    whole = 0 if is_shown else 10**digits
    return float(gcd(whole, *(int(gap.scaleb(digits)) for gap in gaps)) / 10**digits)


def _uneven_steps(values: Floats, counts: Ints, step: float) -> tuple[float, ...] | None:
    """The ratings that exist, if a step between two common ones does not: -2, -1, 1, 2."""
    skips = (np.diff(values) > 1.5 * step) & (np.minimum(counts[:-1], counts[1:]) >= COMMON)
    return tuple(values.tolist()) if len(values) <= MOST_UNEVEN and skips.any() else None


def _ends(values: Floats, counts: Ints) -> tuple[float, float]:
    low, high = float(values[0]), float(values[-1])
    if low < 0:
        return floor(low), max(ceil(high), floor(low) + 1)
    if low >= 1 and (counts.sum() < FEW_RATINGS or low == high):
        high = max(high, DEFAULT_SCALE[1])
    # Had there been a step above a common rating, someone would have taken it.
    is_common = counts[-1] >= (COMMON if low <= 1 else VERY_COMMON)
    is_top = is_common and low < high == values[-1] == round(high)
    top = high if is_top else next((top for top in USUAL_TOPS if top >= high), high)
    if low >= 0.5 and 1 < top <= 10 and set((values % 1).tolist()) - {0} == {0.5}:
        return 0.5, top
    return (1 if low >= 1 and top <= 10 else 0), top
