"""How often each item is chosen, lately."""

from __future__ import annotations

import numpy as np

from ccp.arrays import Floats, renumber, total, whole_runs
from ccp.engine.past import intensity
from ccp.mining.ranking.choices import Choices

# Counts must vary this many standard errors more than they would by chance.
CLEAR = 4.0
ROWS_AT_ONCE = 1 << 16


class Popularity:
    """ln(1 + count / α), where a row counts e^(−decay × age) and age runs from 0 to 1.

    α is that of the gamma prior which fits the counts: the more alike they are, the less a
    difference says. One user's rows of an item count as the root of their number.
    """

    def __init__(self, choices: Choices) -> None:
        rows = choices.rows
        self._item, self._items = rows.item, choices.items
        self._weight = choices.liking * intensity(rows)
        for some in whole_runs(np.bincount(rows.user), ROWS_AT_ONCE):
            pair = renumber(rows.user[some] * choices.items + rows.item[some])[1]
            self._weight[some] /= np.sqrt(np.bincount(pair))[pair]
        self._weight /= self._weight.mean()
        self._age: Floats | float = 0.0
        if rows.time is not None:
            _, moment, counts = np.unique(-rows.time, return_inverse=True, return_counts=True)
            self._age = (counts.cumsum() - counts)[moment] / rows.size

    def at(self, decay: float) -> Floats:
        """All zeros where chance explains the counts."""
        weight = self._weight * np.exp(-decay * self._age)
        # In units whose variance is their mean, as that of Poisson counts is.
        counts = total(self._item, weight * weight.sum() / (weight @ weight), self._items)
        mean = counts.mean()
        excess = counts.var() / mean - 1
        if excess < CLEAR * np.sqrt((2 + 1 / mean) / self._items):
            return np.zeros(self._items)
        return np.asarray(np.log1p(counts / max(mean / excess, 1.0)))
