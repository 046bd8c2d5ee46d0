"""From a number for each value to a few evenly spaced tiers."""

from __future__ import annotations

from decimal import Decimal
from math import floor, log10

import numpy as np

from ccp.arrays import Floats, Ints

_STEPS = np.geomspace(1.5, 1 / 10, 32)
FINEST_STEP = 0.02


def tiers(effects: Floats, shares: Floats, cost: float) -> tuple[Ints, float]:
    """Each value's tier, and the step between tiers, with the least error plus `cost` a pair.

    `shares` are the values' shares of the ratings. Tier 0 is "no effect".
    """
    best, least = (np.zeros(len(effects), np.intp), 0.0), float(shares @ effects**2)
    if least <= cost:
        return best
    for step in _STEPS * np.abs(effects).max():
        tier = np.rint(effects / step).astype(np.intp)
        fitted = float(shares @ (effects * tier) / (shares @ tier**2))
        used = sum(len(ladder) for ladder, _ in ladders(tier))
        if (loss := float(shares @ (effects - fitted * tier) ** 2) + cost / 2 * used) < least:
            best, least = (tier, fitted), loss
    return best


def long_ladder(effects: Floats, shares: Floats, cost: float) -> tuple[Ints, float]:
    """The same for a list so long that effects fill their range, which makes one preference.

    Rounding then loses step² / 12, and the best step has a closed form. Unlike the best of many
    trials, it does not jump when the effects move a little.
    """
    span = 6 * float(shares @ effects**2 / shares.sum()) ** 0.5
    step = max((3 * cost * span / shares.sum()) ** (1 / 3), FINEST_STEP)
    return without_gaps(np.rint(effects / step)), step


def without_gaps(tier: Floats) -> Ints:
    """The tiers moved towards 0 until none between them is empty."""
    used = np.union1d(tier, [0])
    return used.searchsorted(tier) - used.searchsorted(0)


def ladders(tier: Ints) -> list[tuple[list[int], int]]:
    """The preferences that say these tiers: each as its tiers, best first, and its steps.

    Tiers that follow each other outward from 0 share a preference, with 0 as `others`.
    A tier past a gap gets its own.
    """
    used = set(tier.tolist()) - {0}
    if len(used) == 2 and sum(used) == 0:
        return [(sorted(used, reverse=True), 2 * max(used))]
    top = bottom = 0
    while top + 1 in used:
        top += 1
    while bottom - 1 in used:
        bottom -= 1
    found = [
        (sorted([far, 0], reverse=True), abs(far))
        for far in sorted(used)
        if not bottom <= far <= top
    ]
    if (top, bottom) == (1, -1):
        return [([1, -1], 2), *found]
    return [(list(range(top, bottom - 1, -1)), 1), *found] if top != bottom else found


def rounded(points: float, unit: float, extra_digits: int = 0) -> Decimal:
    """To about a hundredth of the ratings' standard deviation, `unit`."""
    digits = 2 - floor(log10(unit) + 0.6) + extra_digits
    return Decimal(f"{round(points, digits):.{max(digits, 0)}f}")
