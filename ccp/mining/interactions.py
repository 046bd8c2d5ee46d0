"""Preferences that depend on the context, found in what the main effects leave unexplained.

Under a spike-and-slab prior, a family shows either many small effects or a few large ones. It
joins the model only if the evidence outweighs the number of families tried.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import combinations
from math import log, prod
from operator import itemgetter

import numpy as np

from ccp.arrays import Floats, Ints, renumber, total
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT
from ccp.mining.dimensions import Dimension
from ccp.mining.effects import Effects
from ccp.mining.families import Family, Interaction
from ccp.mining.odds import Screen, clear_cells
from ccp.rules.values import ITEM

LEAST_LOG_ODDS = 2.0

ROWS_SCREENED = 50_000
# How many (family, row) visits the search for pairs of conditions may cost.
SCREENING_BUDGET = 5_000_000
MOST_SINGLES, MOST_PAIRS, EXTENDED, SHORTLIST, MOST_ROUNDS = 600, 1500, 3, 30, 16


# For each family that joined the model: the keys of its cells, and their place among the effects.
Joined = list[tuple[Family, Ints, slice]]


def search(effects: Effects) -> Joined:
    rows = effects.sample.rows
    index = np.sort(effects.sample.some_users(ROWS_SCREENED, 400))
    precision = _precision(effects)
    screen = Screen(rows.take(index), precision[rows.user[index]])
    shortlist = _shortlist(effects, screen, effects.residual[index])
    found: Joined = []
    # One at a time, with a refit after each: families overlap, and echo each other.
    while shortlist and len(found) < MOST_ROUNDS:
        odds = screen.log_odds(shortlist, effects.residual[index])
        family = max(shortlist, key=lambda f: odds[f] - shortlist[f])
        if odds[family] < shortlist[family]:
            break
        cells, variance = clear_cells(family, rows, effects.residual, precision)
        if not len(cells.keys):
            del shortlist[family]
            continue
        at = effects.add(*cells.cells(rows), cells.effects, variance, not family.personal)
        found.append((family, cells.keys, at))
    return found


def as_fitted(found: Joined, effects: Effects) -> list[Interaction]:
    """A family may have gained cells in several rounds."""
    merged = []
    for family in dict.fromkeys(family for family, _, _ in found):
        keys, cell = renumber(np.concatenate([keys for f, keys, _ in found if f == family]))
        values = np.concatenate([effects.values[at] for f, _, at in found if f == family])
        merged.append(Interaction(family, keys, total(cell, values, len(keys))))
    return merged


def _precision(effects: Effects) -> Floats:
    """For each user. An erratic one's ratings weigh less, so that outliers are no patterns."""
    user = effects.sample.rows.user
    counts = np.bincount(user)
    noise = effects.variances.noise
    own = (total(user, effects.residual**2, len(counts)) + 4 * noise) / (counts + 4)
    return np.asarray(1 / np.maximum(own, noise))


def _shortlist(effects: Effects, screen: Screen, residual: Floats) -> dict[Family, float]:
    """The promising families, each with the log odds that it must reach."""
    rows = screen.rows
    contexts = effects.sample.of_kind(CONTEXT, TRAIT)
    targets = effects.sample.of_kind(ATTRIBUTE, ITEM)
    odds: dict[Family, float] = {}
    bar: dict[Family, float] = {}

    def try_all(families: Iterable[Family]) -> list[Family]:
        tried = [family for family in dict.fromkeys(families) if prod(family.shape(rows)) < 2**46]
        odds.update(screen.log_odds(tried, residual))
        first = len(odds) - len(tried)
        bar.update({f: LEAST_LOG_ODDS + log(n + len(tried)) for n, f in enumerate(tried, first)})
        return sorted(tried, key=lambda family: -odds[family])

    general = effects.variances.general
    singles = [Family((c,), target) for c in contexts for target in targets]
    if len(singles) > MOST_SINGLES:
        singles.sort(key=lambda f: -prod(general[d] for d in (*f.conditions, f.target) if d))
    try_all(singles[:MOST_SINGLES])
    try_all(
        family._replace(personal=True)
        for family in singles[:MOST_SINGLES]
        if family.conditions[0].kind == CONTEXT and family.target is not effects.sample.ids
    )
    # A pair shows in each of its contexts alone, so the most promising are tried.
    promise = {
        (c, target): odds.get(Family((c,), target), 0.0) if target else _main_odds(effects, c)
        for c in contexts
        for target in (None, *targets)
    }
    pairs = [
        (promise[a, target] + promise[b, target], (a, b), target)
        for target in (None, *targets)
        for a, b in combinations(contexts, 2)
    ]
    budget = min(MOST_PAIRS, SCREENING_BUDGET // rows.size)
    best = try_all(Family(*pair[1:]) for pair in nlargest(budget, pairs, key=itemgetter(0)))
    try_all(
        _extended(family, c, contexts)
        for family in best[:EXTENDED]
        for c in contexts
        if c not in family.conditions
    )
    promising = sorted((f for f in odds if odds[f] > bar[f] / 2), key=lambda f: bar[f] - odds[f])
    return {family: bar[family] for family in promising[:SHORTLIST]}


def _main_odds(effects: Effects, context: Dimension) -> float:
    """Roughly the log odds that a context shifts ratings by itself."""
    shifts = effects.general(context)[:-1]
    return float(shifts.var() * min(effects.sample.rows.size, ROWS_SCREENED)) / 2


def _extended(family: Family, by: Dimension, order: Sequence[Dimension]) -> Family:
    return family._replace(conditions=tuple(c for c in order if c is by or c in family.conditions))
