"""Joins rules, tables and queries, and hands them to the engine."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np

from ccp.arrays import Floats, Ints, batches, ints, numbered
from ccp.dataset.history import History
from ccp.dataset.rows import STRANGER, UNDATED, Entities, Fact, Facts, Rows
from ccp.engine.estimates import Estimates
from ccp.engine.methods import METHODS, Fit
from ccp.engine.scorer import BUDGET
from ccp.predict.notes import Notes
from ccp.predict.queries import Query, QueryReader
from ccp.rules.statements import Rule

ROWS_AT_ONCE, MOST_KNOWN = 200_000, 20_000
NEARLY_ALL = 0.85


class Batch(NamedTuple):
    """Queries, the method fitted to their users' history, and each one's user in that history."""

    rows: Rows
    fit: Fit
    user: Ints

    def estimate(self) -> Estimates:
        return self.fit.estimate(self.rows, self.user)

    def take(self, index: Ints) -> Batch:
        return Batch(self.rows.take(index), self.fit, self.user[index])

    def over_items(self, row: int) -> tuple[Floats, Floats]:
        """`unclipped` and `score` of every item, for the user and the context of one row."""
        one = slice(row, row + 1)
        return self.fit.over_items(self.rows.take(one), self.user[one], self.rows.items)


class Predictor:
    def __init__(
        self, rules: Sequence[Rule], history: History, fit_all_users: bool, suggest_users: bool
    ) -> None:
        self.schema = history.dataset.schema
        self.method = METHODS[str(self.schema.settings.method)](rules, self.schema)
        self.is_discreet, self.is_one_off = not suggest_users, not fit_all_users
        self._use(history)
        self._shared = (
            self.method.fit(history.base.rows, history.summary) if fit_all_users else None
        )
        # An entity remembers a value for each general rule.
        kept = min(1 << 13, 4 * BUDGET // (len(self.method.scorer.general.rules) + 1))
        self.entity = lru_cache(maxsize=kept)(lambda facts: Entities.of([facts]))

    def _use(self, history: History) -> None:
        self.history, self.dataset = history, history.dataset
        self.notes = Notes(history, self.method.scorer, not self.is_discreet)
        self.reader = QueryReader(self.dataset, self.notes)
        self._figures = self.method.shared_figures(history.summary)

    def with_history(self, history: History) -> Predictor:
        """For a history that has grown from this one. Only users with new rows are fitted again."""
        grown = copy(self)
        grown._use(history)
        grown._shared = self._shared if grown._figures == self._figures else None
        return grown

    def entities(self, things: Sequence[Facts]) -> tuple[Entities, Ints]:
        found, codes = numbered(things)
        return self.entity(found[0]) if len(found) == 1 else Entities.of(found), codes

    def _among(self, known: Entities, things: Sequence[Facts]) -> tuple[Entities, Ints]:
        """Where the table has them all, its entities serve: the engine remembers their values."""
        size = len(known) * (len(self.method.scorer.general.rules) + 1)
        if (
            self._shared
            and self.method.adds_points
            and size <= BUDGET // 2
            and len(known) <= MOST_KNOWN
        ):
            places = list(map(known.remember(_places).get, map(frozenset, things)))
            if None not in places:
                return known, np.array(places, np.intp)
        return self.entities(things)

    def estimate(self, queries: Sequence[Query]) -> Estimates:
        if len(queries) <= 1 or not any(query.history for query in queries):
            return self.of_queries(queries).estimate()
        # Each query that brings history gets its own copy of its user's rows in the table.
        sizes = ints(self.history.size_of(query.user) for query in queries)
        parts = [self.of_queries(queries[part]).estimate() for part in batches(sizes, ROWS_AT_ONCE)]
        fields = zip(*parts, strict=True)
        return Estimates._make(None if f[0] is None else np.concatenate(f) for f in fields)

    def of_queries(self, queries: Sequence[Query]) -> Batch:
        # A query that brings its own history is a user apart from others of the same name.
        slots, user = numbered((q.user, n if q.history else -1) for n, q in enumerate(queries))
        table = self.history.base.rows
        contexts, context = self._among(table.contexts, [query.context for query in queries])
        items, item = self._among(table.items, [query.item.facts for query in queries])
        rows = Rows(
            [name for name, _ in slots], contexts, items, user, context, item, np.zeros(len(user))
        )
        return self.of_rows(rows, self.brought(queries, user))

    def brought(self, queries: Sequence[Query], user: Ints) -> list[Rows]:
        """The history that the queries bring, if any, as the latest rows of these users."""
        if not (entries := [past for query in queries for past in query.history]):
            return []
        contexts, context = self.entities([past.context for past in entries])
        items, item = self.entities([past.item for past in entries])
        owner = user.repeat([len(query.history) for query in queries])
        rating, time = (
            np.array([past.rating for past in entries]),
            UNDATED + 1 + np.arange(len(entries)),
        )
        return [Rows([], contexts, items, owner, context, item, rating, time)]

    def _fit_of_table(self, users: Sequence[str]) -> Fit | None:
        """Even for one call, fitting all users is quicker than picking out nearly all."""
        table = self.history.base.rows
        if self.is_one_off and len(set(users)) >= NEARLY_ALL * len(table.users) > 1:
            return self.method.fit(table, self.history.summary)
        return self._shared

    def of_rows(self, rows: Rows, brought: Sequence[Rows] = ()) -> Batch:
        history = self.history
        added = (
            [history.added[user] for user in rows.users if user in history.added]
            if history.added
            else []
        )
        if not ((brought or added) and self.method.has_ratings) and (
            shared := self._fit_of_table(rows.users)
        ):
            in_table = ints([history.base.number.get(user, STRANGER) for user in rows.users])
            return Batch(rows, shared, in_table[rows.user])

        def fit() -> Fit:
            past = history.of(rows.users, brought) if self.method.has_ratings else Rows.empty()
            return self.method.fit(past.compact(), history.summary)

        if brought or len(rows.users) > 1 or not added:
            return Batch(rows, fit(), rows.user)
        if not (kept := added[0].fit) or kept[0] != self._figures:
            kept = added[0].fit = self._figures, fit()
        return Batch(rows, cast(Fit, kept[1]), rows.user)


def _places(entities: Entities) -> dict[frozenset[Fact], int]:
    return {frozenset(entities[place]): place for place in range(len(entities))}
