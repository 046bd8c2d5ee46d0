"""The `weighted` method.

rating = mean + score(item, context) + Σ weight × (past rating − mean − its score)
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from ccp.arrays import Floats, Ints
from ccp.dataset.rows import Entities, Rows, TableSummary
from ccp.dataset.schema import Schema
from ccp.engine.estimates import HISTORY, RULES, Breakdown, Estimates, Taste, global_means
from ccp.engine.prior import Prior
from ccp.engine.scorer import Scorer
from ccp.engine.tastes import Tastes
from ccp.engine.themes import Themes
from ccp.engine.written import Written
from ccp.rules.settings import DEFAULT_SCALE, WEIGHTED
from ccp.rules.statements import Rule


class Weighted:
    name, adds_points, has_ratings, uses_ranking = WEIGHTED, True, True, True

    def __init__(self, rules: Sequence[Rule], schema: Schema) -> None:
        self.schema = schema
        self.scorer = Scorer(rules, schema, use=schema.settings.use or "both")
        self.written = Written(self.scorer, schema)
        self.prior = lru_cache(maxsize=4)(partial(Prior, schema, Themes(rules, schema)))

    def shared_figures(
        self, table: TableSummary | None
    ) -> tuple[float | None, float, tuple[float, float]]:
        """The table's mean, span and ends, as far as declarations do not stand in for them."""
        settings = self.schema.settings
        mean = table.mean if table and settings.mean is None else None
        if settings.scale or not table:
            return mean, settings.span, settings.scale or DEFAULT_SCALE
        ends = min(table.low, DEFAULT_SCALE[0]), max(table.high, DEFAULT_SCALE[1])
        return mean, table.high - table.low or settings.span, ends

    def fit(self, history: Rows, table: TableSummary | None) -> WeightedFit:
        return WeightedFit(self, history.rated(), table)


class WeightedFit:
    def __init__(self, method: Weighted, history: Rows, table: TableSummary | None) -> None:
        schema, self._scorer = method.schema, method.scorer
        self._scale = schema.settings.scale
        table_mean, span, ends = method.shared_figures(table)
        self._mean, self._mean_basis = global_means(
            history, schema.settings, None if table_mean is None else table
        )
        self._past_scores = self._scorer.score(history)[0]
        expected = self._mean[history.user] + self._past_scores
        residual = history.rating - expected + method.written.disregarded(history, expected, ends)
        self._tastes = Tastes(history, residual, schema, method.prior(span), self._scorer.by_user)

    def estimate(self, queries: Rows, user: Ints) -> Estimates:
        used = self._tastes.rows_of.sizes[user]
        score, ruled = self._scorer.score(queries)
        from_history, variance = self._tastes.predict(queries, user)
        rating = unclipped = self._mean[user] + score + from_history
        if self._scale:
            rating = np.minimum(np.maximum(unclipped, self._scale[0]), self._scale[1])
        basis = np.where(ruled, RULES, np.where(used, HISTORY, self._mean_basis[user]))
        return Estimates(rating, unclipped, score, basis, used, np.sqrt(variance))

    def over_items(self, situation: Rows, user: Ints, items: Entities) -> tuple[Floats, Floats]:
        score = self._scorer.over_items(situation, items)
        return self._tastes.over_items(situation, user, items) + score + self._mean[user[0]], score

    def breakdown(self, query: Rows, user: Ints) -> Breakdown:
        tastes, found, number = self._tastes, self.estimate(query, user), int(user[0])
        past = tastes.rows_of[number]
        weights = tastes.weights(query, user) if len(past) else np.zeros(0)
        scores, own_score = self._past_scores[past].round(9), found.score.round(9)[0]
        order = np.lexsort((-tastes.history.rating[past], -scores))
        return Breakdown(
            float(self._mean[number]),
            int(self._mean_basis[number]),
            tastes.history.take(past[order]),
            scores[order],
            weights[order],
            (weights * tastes.residual[past])[order],
            int((scores > own_score).sum() + (scores == own_score).sum() // 2),
            float(found.rating[0] - found.unclipped[0]),
        )

    def tastes(self, queries: Rows, user: Ints) -> list[list[Taste]]:
        return self._tastes.behind(queries, user)
