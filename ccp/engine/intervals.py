"""From a rating and its standard deviation to an interval and the most likely step."""

from __future__ import annotations

from math import erf, inf, sqrt

from ccp.settings import Settings

# The middle 80% of a normal distribution lies within this many standard deviations.
Z_80 = 1.2815515655446004


def interval(rating: float, deviation: float, settings: Settings) -> tuple[float, float]:
    low, high = settings.scale or (-inf, inf)
    return max(low, rating - Z_80 * deviation), min(high, rating + Z_80 * deviation)


def most_likely(rating: float, deviation: float, settings: Settings) -> float:
    """The nearest step, unless an end is likelier: an end also takes all that lies beyond it."""
    step = settings.step or 1.0
    low, high = settings.scale or (0.0, inf)
    nearest = min(high, low + step * round((rating - low) / step))
    if not settings.scale:
        return nearest

    def chance(value: float) -> float:
        start = -inf if value <= low else value - step / 2
        end = inf if value >= high else value + step / 2
        return erf((end - rating) / deviation / sqrt(2)) - erf(
            (start - rating) / deviation / sqrt(2)
        )

    return max((nearest, low, high), key=chance)
