"""Which candidates may stand in a list, and the best of those."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ccp.arrays import Flags, Floats, Ints
from ccp.errors import counted, option
from ccp.predict.candidates import Candidates
from ccp.predict.constraints import InForce, label
from ccp.predict.predictions import DIGITS


class Allowed(NamedTuple):
    """What one list may hold. `user` is as the caller wrote it."""

    user: Any
    items: Ints
    firsts: list[InForce]
    notes: list[str]


class Figures(NamedTuple):
    """For each item of some lists. A gap is from the average candidate."""

    score: Floats
    lift: Floats
    total: Floats
    gap: Floats
    rating_gap: Floats


class Pick(NamedTuple):
    """One list's items, best first, and for each that a line puts at the top, that line."""

    allowed: Allowed
    items: Ints
    leaders: list[str]
    figures: Figures


def eligible_among(
    candidates: Candidates, in_force: Sequence[InForce], seen: Ints | None, n: int, notes: list[str]
) -> Ints:
    """The items that are left. If they are fewer than `n`, a note says what took the others.

    `seen` are places among the candidates, or one past their end.
    """
    if seen is None and not in_force:
        return candidates.places
    unseen = np.ones(len(candidates) + 1, bool)
    if seen is not None:
        unseen[seen] = False
    left: Flags = unseen[:-1]
    removals = [c for c in in_force if c.removes]
    for removal in removals:
        left = left & ~removal.items
    eligible = left.nonzero()[0]
    if len(eligible) < min(n, len(candidates)):
        causes = [
            f"{label(c.constraint)} removes {c.items.sum():,}" for c in removals if c.items.any()
        ]
        if causes or not len(eligible):
            if known := int((~unseen[:-1]).sum()):
                causes.append(f"the history has {known:,} ({option('include-rated')} adds those)")
            notes.append(
                f"{len(eligible):,} of {counted(len(candidates), 'item')} left: {'; '.join(causes)}"
            )
    return eligible


def pick(
    allowed: Allowed, unclipped: Floats, score: Floats, lift: Floats, n: int, adds_points: bool
) -> Pick:
    """What `first` names, then by total, by rule score, and by id."""
    totals = unclipped + lift
    best, leaders = _top(allowed.items, totals, score, allowed.firsts, n)
    # Under the paper's method, rules order a list rather than add to a rating.
    rated = unclipped if adds_points else score
    rating_gap, own_lift = rated[best] - rated.sum() / len(rated), lift[best]
    gap = rating_gap + own_lift - lift.sum() / len(lift)
    return Pick(
        allowed, best, leaders, Figures(score[best], own_lift, totals[best], gap, rating_gap)
    )


def _top(
    eligible: Ints, totals: Floats, score: Floats, firsts: Sequence[InForce], n: int
) -> tuple[Ints, list[str]]:
    """The best `n`, and for each of those at the top that a line puts first, that line."""
    if not firsts:
        return _best(eligible, totals, score, n), []
    chosen: list[Ints] = []
    leaders: list[str] = []
    for first in firsts:
        leads = first.items[eligible]
        chosen.append(_best(eligible[leads], totals, score, n - len(leaders)))
        leaders += [label(first.constraint)] * len(chosen[-1])
        eligible = eligible[~leads]
    return np.concatenate([*chosen, _best(eligible, totals, score, n - len(leaders))]), leaders


def _best(items: Ints, totals: Floats, score: Floats, n: int) -> Ints:
    if not n:
        return items[:0]
    total = totals if len(items) == len(totals) else totals.take(items)
    if n < len(items):
        # Sums that differ by less than rounding are ties.
        ordered = total.copy()
        ordered.partition(-n)
        items = items.take((total >= ordered.item(-n) - 10.0**-DIGITS).nonzero()[0])
    keys = np.rint(np.array([score.take(items), totals.take(items)]) * -(10.0**DIGITS))
    return items.take(np.lexsort(keys)[:n])
