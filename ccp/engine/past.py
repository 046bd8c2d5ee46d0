"""How much each row of a history counts in lists."""

from __future__ import annotations

import numpy as np

from ccp.arrays import Floats, Ragged, run_starts, total
from ccp.dataset.bands import Bands
from ccp.dataset.rows import UNDATED, Entities, Rows
from ccp.dataset.schema import Schema
from ccp.rules.settings import DEFAULT_SCALE, Settings
from ccp.rules.values import fold

DEFAULT_RECENCY, DEFAULT_CARRYOVER = 0.6, 0.5
# The weight of a row that is rated below the mean. It was still chosen.
DISLIKED = 0.4


def liking(rows: Rows, settings: Settings) -> Floats:
    mean = sum(settings.scale or DEFAULT_SCALE) / 2 if settings.mean is None else settings.mean
    return np.where(rows.rating < mean, DISLIKED, 1.0)


def intensity(rows: Rows) -> Floats:
    """1 + ln(count): each further play says less."""
    counts = rows.times_chosen
    return np.ones(rows.size) if counts is None else 1 + np.log(np.maximum(counts, 1))


def places_from_latest(rows: Rows) -> Floats:
    """1 for each user's latest row. Rows of one time share their middle; undated are latest."""
    if rows.time is None or not rows.size:
        return np.ones(rows.size)
    time = np.where(np.isnan(rows.time), UNDATED, rows.time)
    latest_first = (-time).argsort()
    order = Ragged.grouped(rows.user[latest_first], latest_first, 0).values
    user = rows.user[order]
    first = run_starts(user) | run_starts(time[order])
    tie = first.cumsum() - 1
    place = np.empty(rows.size)
    middle = first.nonzero()[0] + (np.bincount(tie) + 1) / 2
    place[order] = middle[tie] - user.searchsorted(user)
    return place


def row_weights(rows: Rows, settings: Settings, places: Floats | None = None) -> Floats:
    """w = place^−recency × intensity, scaled to length 1 for each user, times the liking."""
    recency = DEFAULT_RECENCY if settings.recency is None else settings.recency
    places = places_from_latest(rows) if places is None else places
    weights = places**-recency * intensity(rows)
    length = np.sqrt(np.bincount(rows.user, weights**2))
    return weights / length[rows.user] * liking(rows, settings)


class Carryover:
    def __init__(self, schema: Schema) -> None:
        self._bands, self._traits = Bands(schema.settings), schema.traits
        self._shares = {fold(n): share for n, share in (schema.settings.carryover or {}).items()}

    def of(self, past: Rows, context: Entities) -> Floats | float:
        """For each row, the product of `carryover` over the contexts known to differ from now."""
        now: dict[str, set[object]] = {}
        for fact in context.facts:
            if fact.value and fact.column not in self._traits:
                now.setdefault(fact.column, set()).add(self._bands.level(fact))
        if not now:
            return 1.0
        row, fact_number = past.contexts.members.expand(past.context)
        levels, carried = past.contexts.remember(self._levels), np.ones(past.size)
        for column, values in now.items():
            of_fact = np.zeros((2, len(past.contexts.facts)))
            for level, facts in levels.get(column, {}).items():
                of_fact[int(level in values), facts] = 1
            differs, same = (total(row, part[fact_number], past.size) > 0 for part in of_fact)
            carried[differs & ~same] *= self._shares.get(column, DEFAULT_CARRYOVER)
        return carried

    def _levels(self, contexts: Entities) -> dict[str, dict[object, list[int]]]:
        levels: dict[str, dict[object, list[int]]] = {}
        for number, fact in enumerate(contexts.facts):
            if fact.value:
                of_column = levels.setdefault(fact.column, {})
                of_column.setdefault(self._bands.level(fact), []).append(number)
        return levels
