"""From a rating and its standard deviation to an interval and the most likely step."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from math import ceil, erf, floor, sqrt

from ccp.rules.settings import Settings

SHARE = 0.8
# That share of a normal distribution lies within this many standard deviations.
Z = 1.2815515655446004


def interval_and_mode(
    rating: float, deviation: float, settings: Settings
) -> tuple[float, float, float]:
    """The ends of the 80% interval, and the most likely step."""
    step = settings.step or 1.0
    start, end = rating - Z * deviation, rating + Z * deviation
    if not settings.scale:
        return start, end, step * round(rating / step)
    low, high = settings.scale
    start, end = max(low, start), min(high, end)
    top, centre = round((high - low) / step), (rating - low) / step
    border, slope = centre + 0.5, step / (deviation * sqrt(2))

    def below(number: int) -> float:
        """The probability of a step under this one. An end takes all that lies beyond it."""
        if 0 < number <= top:
            return 0.5 + 0.5 * erf((number - border) * slope)
        return 1.0 if number > top else 0.0

    # Ratings come in steps: an interval that stops just short of one holds too little, and one
    # that just reaches it too much. So an end may move to a step, or just inside it.
    first, last, nearest = ceil((start - low) / step), floor((end - low) / step), round(centre)
    under, over = below(first), below(last + 1)
    moves = []
    if over - under < SHARE:
        if first > 0:
            moves.append((over - below(first - 1), low + (first - 1) * step, end))
        if last < top:
            moves.append((below(last + 2) - under, start, min(high, low + (last + 1) * step)))
    else:
        if first < nearest:
            moves.append((over - below(first + 1), low + (first + 0.01) * step, end))
        if last > nearest:
            moves.append((below(last) - under, start, low + (last - 0.01) * step))
    held = over - under
    for move in moves:
        if abs(move[0] - SHARE) < abs(held - SHARE):
            held, start, end = move
    if settings.steps:
        return start, end, _most_likely(rating, deviation, settings.steps)
    of_nearest = below(nearest + 1) - below(nearest)
    _, likely = max((of_nearest, nearest), (below(1), 0), (1 - below(top), top))
    return start, end, min(high, low + step * likely)


def _most_likely(rating: float, deviation: float, steps: Sequence[float]) -> float:
    """Of uneven steps. Each takes what lies nearer to it than to any other."""
    borders = (((one + other) / 2 - rating) / deviation for one, other in pairwise(steps))
    below = [0.0, *((1 + erf(border / sqrt(2))) / 2 for border in borders), 1.0]
    return max(zip((b - a for a, b in pairwise(below)), steps, strict=True))[1]
