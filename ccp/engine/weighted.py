"""The `weighted` method.

rating = mean + score(item, context) + Σ weight × (past rating − mean − its score)
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints
from ccp.dataset.rows import Rows, TableSummary
from ccp.dataset.schema import Schema
from ccp.engine.estimates import HISTORY, RULES, Estimates, global_means
from ccp.engine.prior import Prior
from ccp.engine.scorer import Scorer
from ccp.engine.tastes import Tastes


class Terms(NamedTuple):
    """With the score in `estimates`, the three terms of the formula."""

    mean: Floats
    from_history: Floats
    estimates: Estimates


class Weighted:
    """The method, fitted to one history."""

    def __init__(
        self, scorer: Scorer, history: Rows, schema: Schema, table: TableSummary | None
    ) -> None:
        settings = schema.settings
        self.scorer, self._scale = scorer, settings.scale
        declared = settings.mean is not None
        self._mean, self.mean_basis = global_means(history, settings, None if declared else table)
        self.past_scores = scorer.score(history)[0]
        residual = history.rating - self._mean[history.user] - self.past_scores
        span = table.span if table and table.span and not settings.scale else settings.span
        self.tastes = Tastes(history, residual, schema, Prior(schema, span), scorer.by_user)
        self._counts = np.append(self.tastes.rows_of.sizes, 0)

    def predict(self, queries: Rows, user: Ints) -> Estimates:
        return self.terms(queries, user).estimates

    def terms(self, queries: Rows, user: Ints) -> Terms:
        mean, used = self._mean[user], self._counts[user]
        score, ruled = self.scorer.score(queries)
        from_history, variance = self.tastes.predict(queries, user)
        rating = mean + score + from_history
        if self._scale:
            rating = np.minimum(np.maximum(rating, self._scale[0]), self._scale[1])
        basis = np.where(ruled, RULES, np.where(used, HISTORY, self.mean_basis[user]))
        return Terms(mean, from_history, Estimates(rating, score, basis, used, np.sqrt(variance)))
