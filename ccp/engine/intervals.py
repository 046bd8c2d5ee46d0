"""From a rating and its standard deviation to an interval and the most likely step."""

from __future__ import annotations

from math import ceil, erf, floor, inf, sqrt

from ccp.settings import Settings

# The middle 80% of a normal distribution lies within this many standard deviations.
Z_80 = 1.2815515655446004


def interval(rating: float, deviation: float, settings: Settings) -> tuple[float, float]:
    low, high = settings.scale or (-inf, inf)
    start, end = max(low, rating - Z_80 * deviation), min(high, rating + Z_80 * deviation)
    if not settings.scale:
        return start, end
    # Ratings come in steps: an interval that stops just short of one holds too little, and one
    # that just reaches it too much. So an end may move to a step, or just inside it.
    step = settings.step or 1.0
    first, last = low + step * ceil((start - low) / step), low + step * floor((end - low) / step)
    choices = [(first, last, start, end)]
    if first - step >= low:
        choices.append((first - step, last, first - step, end))
    if last + step <= high:
        choices.append((first, last + step, start, last + step))
    if first < min(last, rating - step / 2):
        choices.append((first + step, last, first + step / 100, end))
    if last > max(first, rating + step / 2):
        choices.append((first, last - step, start, last - step / 100))
    return min(choices, key=lambda c: abs(_chance(c[0], c[1], rating, deviation, settings) - 0.8))[
        2:
    ]


def most_likely(rating: float, deviation: float, settings: Settings) -> float:
    """The nearest step, unless an end is likelier: an end also takes all that lies beyond it."""
    step = settings.step or 1.0
    low, high = settings.scale or (0.0, inf)
    nearest = min(high, low + step * round((rating - low) / step))
    if not settings.scale:
        return nearest
    return max((nearest, low, high), key=lambda at: _chance(at, at, rating, deviation, settings))


def _chance(
    first: float, last: float, rating: float, deviation: float, settings: Settings
) -> float:
    """Of a rating on the steps from `first` to `last`."""
    (low, high), half = settings.scale or (-inf, inf), (settings.step or 1.0) / 2
    start, end = -inf if first <= low else first - half, inf if last >= high else last + half
    unit = deviation * sqrt(2)
    return (erf((end - rating) / unit) - erf((start - rating) / unit)) / 2
