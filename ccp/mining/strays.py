"""Numbers among the ratings that may mean "not rated". Only the table's owner can say."""

from __future__ import annotations

import numpy as np

from ccp.arrays import Floats, Ints
from ccp.dataset.ratings import Ratings
from ccp.errors import counted, listed, option
from ccp.rules.settings import Settings
from ccp.rules.values import canonical, key

# Surveys have a few codes: not asked, refused, does not know.
MOST_CODES = 3
# With this many ratings, a step that nobody took is no accident.
MANY = 30


def refuse_strays(settings: Settings, rated: Ratings, values: Floats, counts: Ints) -> None:
    """`values` are the distinct ratings, in order. Learned as one, a code can reverse a rule."""
    if settings.scale or settings.unrated == ():
        return
    first = _low_codes(values, counts)
    last = len(values) - _far_above(values[first:], counts[first:])
    last -= _past_unused_steps(values[first:last], counts[first:last])
    first += _is_heap_of_zeros(values[first:last], counts[first:last])
    codes = [*values[:first].tolist(), *values[last:].tolist()]
    if not codes:
        return
    is_code = np.isin(rated.rating, codes)
    unrated = ",".join(map(canonical, [*(settings.unrated or ()), *codes]))
    low, high = canonical(values[0]), canonical(values[-1])
    # `none` would take back the codes that are declared already.
    as_ratings = (
        option("scale", f"{low}..{high}") if settings.unrated else option("unrated", "none")
    )
    column = rated.table.columns[key(rated.roles["rating"])]
    raise rated.table.fault(
        column,
        column.codes[is_code.argmax()],
        f"{listed(map(canonical, codes), 'or')} is far from all others "
        f"({canonical(values[first])}..{canonical(values[last - 1])}), "
        f"in {counted(int(is_code.sum()), 'row')}. Is it a rating? "
        f'If it means "not rated", add {option("unrated", unrated)}; '
        f"if it is a rating, add {as_ratings}",
    )


def _low_codes(values: Floats, counts: Ints) -> int:
    """How many of the lowest values are codes. A scale with a minus has 0 in its middle."""
    negative, rest = values[values < 0], values[values >= 0]
    if 0 < len(negative) <= MOST_CODES and len(rest) >= 2 and not (negative % 1).any():
        is_lopsided = -2 * negative[0] < rest[-1] and (rest[0] > 0 or counts.sum() >= MANY)
        if is_lopsided or rest[0] - negative[-1] > rest[-1]:
            return len(negative)
    return _far_above(-values[::-1], counts[::-1]) if len(negative) else 0


def _past_unused_steps(values: Floats, counts: Ints) -> int:
    """How many values lie above the one gap in a short scale, as 9 does beside 1..7."""
    if not 4 <= len(values) <= 13 or values[-1] <= 5 or values[-3] > 10:
        return 0
    gaps = np.diff(values)
    top = int(gaps.argmax()) + 1
    steps = gaps[top - 1] / np.delete(gaps, top - 1).max()
    is_clear = steps >= 3 or (steps >= 2 and counts[top:].sum() >= 5)
    is_apart = is_clear and top >= max(3, len(values) - 2) and counts[top - 1] >= MANY / 2
    return len(values) - top if is_apart else 0


def _far_above(values: Floats, counts: Ints) -> int:
    """How many values lie beyond a gap that is wider than all the rest of the scale."""
    for top in range(max(len(values) - MOST_CODES, 2), len(values)):
        reach = max(values[top - 1] - min(values[0], 0), 5)
        # A few ratings need not reach far up their scale.
        if values[top] - values[top - 1] > reach * (1 if counts[:top].sum() >= MANY else 5):
            return len(values) - top
    return 0


def _is_heap_of_zeros(values: Floats, counts: Ints) -> bool:
    """Real zeros are about as common as the low ratings beside them."""
    if len(values) < 3 or values[0] != 0 or values[-1] < 3:
        return False
    is_low = (values > 0) & (values <= max(1, values[-1] / 4))
    zeros, low, higher = counts[0], counts[is_low].sum(), counts[1:][~is_low[1:]].sum()
    is_even = len(values) < 6 and np.ptp(np.diff(values)) == 0  # as 0, 50, 100
    low = counts[1] if is_even else low
    return bool(zeros - 3 * low > 2 * np.sqrt(zeros) and higher > low)
