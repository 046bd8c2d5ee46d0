"""Keeps a hand-written rule from being learned back, inverted, as a user's taste.

A taste is what the rules leave of a user's ratings. People also write rules to ban or to boost,
and the gap between such a rule and a past rating says nothing about the user.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ccp.arrays import Flags, Floats, total
from ccp.dataset.rows import Rows
from ccp.dataset.schema import Schema
from ccp.engine.scorer import Scorer
from ccp.language.stamps import is_mined


class Written:
    def __init__(self, scorer: Scorer, schema: Schema) -> None:
        self._all, self._schema = scorer, schema

    @cached_property
    def _scorer(self) -> Scorer:
        rules = [rule for rule in self._all.rules if not is_mined(rule)]
        return self._all if len(rules) == len(self._all.rules) else Scorer(rules, self._schema)

    @cached_property
    def _has_conditions(self) -> Flags:
        return np.array([bool(rule.conditions) for rule in self._scorer.rules], bool)

    def disregarded(self, history: Rows, expected: Floats, ends: tuple[float, float]) -> Floats:
        """How much of what written rules add to each `expected` rating must not count.

        They count up to the end of the scale. The further they overshoot it, the less they count
        at all, and from a whole scale beyond it they do not.
        """
        result, (low, high) = np.zeros(history.size), ends
        # Elsewhere the rules count in full, so most rows need no second look.
        is_off = (expected < low) | (expected > high) | (history.rating == low)
        index = (is_off & (low <= history.rating) & (history.rating <= high)).nonzero()[0]
        if not (len(index) and self._scorer.rules):
            return result
        row, rule, value = self._scorer.given(history.take(index))
        written = total(row, value, len(index))
        # A rating at the bottom would have been no lower for the context, so the context
        # excuses none of it.
        is_excuse = (history.rating[index[row]] == low) & (value < 0) & self._has_conditions[rule]
        counted = written - total(row, value * is_excuse, len(index))
        mined = expected[index] - written
        within = np.clip(counted, np.minimum(low - mined, 0), np.maximum(high - mined, 0))
        result[index] = written - within * np.maximum(1 - abs(counted - within) / (high - low), 0)
        return result
