"""The `ranking` method, of a log: there is no rating, and all rules only order a list."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np

from ccp.arrays import Floats, Ints
from ccp.dataset.rows import Entities, Rows, TableSummary
from ccp.dataset.schema import Schema
from ccp.engine.estimates import RULES, Breakdown, Estimates, Taste
from ccp.engine.scorer import Scorer
from ccp.rules.settings import RANKING
from ccp.rules.statements import Rule


class Unrated:
    """It learns nothing from a history, so it is its own fit."""

    name, adds_points, has_ratings, uses_ranking = RANKING, True, False, True

    def __init__(self, rules: Sequence[Rule], schema: Schema) -> None:
        self.scorer = Scorer(rules, schema, use=schema.settings.use or "both")

    def shared_figures(self, table: TableSummary | None) -> None:
        return None

    def fit(self, history: Rows, table: TableSummary | None) -> Self:
        return self

    def estimate(self, queries: Rows, user: Ints) -> Estimates:
        score, none = self.scorer.score(queries)[0], np.zeros(queries.size, np.intp)
        return Estimates(score + np.nan, score, score, none + RULES, none)

    def over_items(self, situation: Rows, user: Ints, items: Entities) -> tuple[Floats, Floats]:
        score = self.scorer.over_items(situation, items)
        return score, score

    def breakdown(self, query: Rows, user: Ints) -> Breakdown:
        return Breakdown(None, RULES, Rows.empty(), np.zeros(0), np.zeros(0), np.zeros(0), 0)

    def tastes(self, queries: Rows, user: Ints) -> list[list[Taste]]:
        return [[] for _ in range(queries.size)]
