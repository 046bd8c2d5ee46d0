"""Joins rules, tables and queries, and hands them to the engine."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ccp.arrays import Ints, Ragged, batches, ints, numbered
from ccp.dataset.dataset import Dataset
from ccp.dataset.rows import Entities, Rows, item_ids
from ccp.engine.estimates import Estimates
from ccp.engine.reorder import Reorder
from ccp.engine.scorer import BUDGET, Scorer
from ccp.engine.weighted import Weighted
from ccp.predict.queries import Facts, Query, QueryReader
from ccp.rules.statements import Rule

ROWS_AT_ONCE = 200_000


class Batch(NamedTuple):
    """Queries, the method fitted to their users' history, and each one's user in that history."""

    rows: Rows
    method: Weighted | Reorder
    user: Ints

    def predict(self) -> Estimates:
        return self.method.predict(self.rows, self.user)

    def take(self, index: Ints) -> Batch:
        return Batch(self.rows.take(index), self.method, self.user[index])


class Predictor:
    def __init__(self, rules: Sequence[Rule], dataset: Dataset, fit_all_users: bool) -> None:
        self.dataset, self.schema = dataset, dataset.schema
        self.scorer = Scorer(
            rules, self.schema, str(self.schema.settings.method), self.schema.settings.use or "both"
        )
        self.reader = QueryReader(dataset, self.scorer)
        self.history = dataset.history
        self._user_number = {user: number for number, user in enumerate(self.history.users)}
        self._shared = (
            self._fitted(self.history) if fit_all_users and self.scorer.weighted else None
        )
        # An entity remembers a value for each general rule.
        kept = min(1 << 13, 4 * BUDGET // (len(self.scorer.general.rules) + 1))
        self._entity = lru_cache(maxsize=kept)(lambda facts: Entities.of([facts]))

    def _fitted(self, history: Rows) -> Weighted | Reorder:
        method = Weighted if self.scorer.weighted else Reorder
        return method(self.scorer, history, self.schema, self.dataset.summary)

    @cached_property
    def _rows_of(self) -> Ragged:
        return self.history.by_user()

    def rated_by(self, user: str) -> list[str]:
        """The items that the ratings table has from this user."""
        if user not in self._user_number:
            return []
        names = self.history.items.remember(item_ids)
        return [
            names[i] for i in self.history.item[self._rows_of[self._user_number[user]]].tolist()
        ]

    def entities(self, things: Sequence[Facts]) -> tuple[Entities, Ints]:
        found, codes = numbered(things)
        return self._entity(found[0]) if len(found) == 1 else Entities.of(found), codes

    def predict(self, queries: Sequence[Query]) -> Estimates:
        if len(queries) <= 1 or not any(query.history for query in queries):
            return self.of_queries(queries).predict()
        # Each query that brings history gets its own copy of its user's rows in the table.
        sizes = np.append(self._rows_of.sizes, 0)[
            [self._user_number.get(q.user, -1) for q in queries]
        ]
        parts = [self.of_queries(queries[part]).predict() for part in batches(sizes, ROWS_AT_ONCE)]
        fields = zip(*parts, strict=True)
        return Estimates._make(None if f[0] is None else np.concatenate(f) for f in fields)

    def of_queries(self, queries: Sequence[Query]) -> Batch:
        # A query that brings its own history is a user apart from others of the same name.
        slots, user = numbered((q.user, n if q.history else -1) for n, q in enumerate(queries))
        contexts, context = self.entities([query.context for query in queries])
        items, item = self.entities([query.item for query in queries])
        rows = Rows(
            [name for name, _ in slots], contexts, items, user, context, item, np.zeros(len(user))
        )
        return self.of_rows(rows, queries)

    def of_ranking(self, query: Query, items: Entities, item: Ints) -> Batch:
        same = np.zeros(len(item), np.intp)
        rows = Rows(
            [query.user], self._entity(query.context), items, same, same, item, np.zeros(len(item))
        )
        return self.of_rows(rows, [query])

    def of_rows(self, rows: Rows, queries: Sequence[Query] = ()) -> Batch:
        """Each of `queries` may bring history for the user of the row in its place."""
        in_table = ints([self._user_number.get(user, -1) for user in rows.users])
        brought = [past for query in queries for past in query.history]
        if self._shared and not brought:
            return Batch(rows, self._shared, in_table[rows.user])
        known = (in_table >= 0).nonzero()[0]
        user, index = self._rows_of.expand(in_table[known])
        history = self.history.take(index)._replace(users=rows.users, user=known[user]).compact()
        if brought:
            contexts, context = self.entities([past.context for past in brought])
            items, item = self.entities([past.item for past in brought])
            user = rows.user[: len(queries)].repeat([len(query.history) for query in queries])
            rating = np.array([past.rating for past in brought])
            history = history.followed_by(
                Rows(rows.users, contexts, items, user, context, item, rating)
            )
        return Batch(rows, self._fitted(history), rows.user)
