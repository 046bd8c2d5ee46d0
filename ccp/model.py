"""Rules and tables, ready to answer."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ccp.dataset.dataset import Dataset
from ccp.dataset.schema import Schema
from ccp.dataset.sources import Sources, options_for
from ccp.io import files
from ccp.io.reader import TableLike, Tables, read_file, read_table
from ccp.io.table import Table
from ccp.language.parser import load
from ccp.predict.predictions import Prediction, Predictions
from ccp.predict.predictor import Batch, Predictor
from ccp.predict.queries import Query, is_table
from ccp.rules.ruleset import RuleSet

if TYPE_CHECKING:
    from ccp.predict.explanations import Explanation
    from ccp.predict.ranking import Recommendation


class Model:
    """Predicts, explains and ranks. It never changes, so threads can share it; it pickles.

    `ratings` are the users' history; `items` and `users` are side tables. Each is a path, a
    pandas or Polars frame, or a list of dicts. `settings` (method, similarity, fallback, use,
    unknown and so on) override the declarations of the same name. A `one_off` model learns only
    the tastes of the users that each call asks about, which is quicker for a single call.
    """

    def __init__(
        self,
        rules: RuleSet | files.PathLike,
        ratings: TableLike | None = None,
        items: TableLike | None = None,
        users: TableLike | None = None,
        *,
        encoding: str | None = None,
        sheet: str | None = None,
        one_off: bool = False,
        **settings: Any,
    ) -> None:
        self.rules = rules if isinstance(rules, RuleSet) else load(rules)
        self.settings = self.rules.settings._replace(method=self.rules.method).overridden(
            **settings
        )
        schema = Schema(self.settings, self.rules.rules)
        self.table_options = options_for(schema, encoding, sheet)
        self.tables = Tables.read(ratings, items, users, self.table_options)
        self._keywords = {"encoding": encoding, "sheet": sheet, "one_off": one_off, **settings}
        self.dataset = Dataset(schema, Sources.of(self.tables, self.settings))
        self._predictor = Predictor(self.rules.rules, self.dataset, fit_all_users=not one_off)
        self.notes = [
            *self.dataset.sources.notes(),
            *self.dataset.sources.misplaced(schema).values(),
            *self.dataset.lacking(self.dataset.history, "the ratings table"),
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Model, **self._keywords), (self.rules, *self.tables)

    def with_rules(self, rules: RuleSet) -> Model:
        """A model of other rules over the same tables, which are not read again."""
        return Model(rules, *self.tables, **self._keywords)

    @property
    def method(self) -> str:
        return str(self.settings.method)

    def predict(self, query: Mapping[str, Any]) -> Prediction:
        """The rating for one query: `{"user": …, "context": {…}, "item": …, "history": […]}`."""
        return self._answer([self._predictor.reader.read(query)])[0]

    def predict_many(self, queries: Iterable[Mapping[str, Any]] | TableLike) -> Predictions:
        """The ratings for a list of queries, or for a table with a row for each."""
        read = self._read(queries)
        return self._answer_table(read)[1] if isinstance(read, Table) else self._answer(read)

    def explain(self, query: Mapping[str, Any]) -> Explanation:
        """The prediction with the rules, ratings and contributions behind it."""
        return self._explain(self._predictor.reader.read(query))

    def explain_many(self, queries: Iterable[Mapping[str, Any]] | TableLike) -> list[Explanation]:
        from ccp.predict.explanations import explain

        if not isinstance(read := self._read(queries), Table):
            return list(map(self._explain, read))
        batch, predictions = self._answer_table(read)
        return [explain(batch, row, p, self.dataset.schema) for row, p in enumerate(predictions)]

    def recommend(
        self, query: Mapping[str, Any], n: int = 10, *, include_rated: bool = False
    ) -> list[Recommendation]:
        """The best `n` of the query's `items`, or else of the tables' items."""
        from ccp.predict.ranking import rank

        return rank(self._predictor, query, n, include_rated)

    def _read(self, source: Any) -> Table | list[Query]:
        read = self._predictor.reader.read
        if isinstance(source, Mapping):
            return [read(source)]
        if isinstance(source, str | os.PathLike):
            found = read_file(source, self.table_options)
            source = found if isinstance(found, Table) else found.records
        elif isinstance(source, Iterable) and not hasattr(type(source), "columns"):
            source = list(source)
        if isinstance(source, list) and not is_table(source):
            return [read(query, f"query {n}: ") for n, query in enumerate(source, 1)]
        return read_table(source, self.table_options)

    def _answer_table(self, table: Table) -> tuple[Batch, Predictions]:
        rows, user, item, notes = self.dataset.queries(table)
        batch = self._predictor.of_rows(rows)

        def about(row: int) -> tuple[Any, Any, Sequence[str]]:
            return user.original(user.codes[row]), item.original(item.codes[row]), ()

        return batch, Predictions(batch.predict(), self.settings, about, notes)

    def _answer(self, queries: Sequence[Query], batch: Batch | None = None) -> Predictions:
        def about(row: int) -> tuple[Any, Any, Sequence[str]]:
            return queries[row].given_user, queries[row].given_items[0], queries[row].notes

        notes = list(dict.fromkeys(note for query in queries for note in query.notes))
        found = batch.predict() if batch else self._predictor.predict(queries)
        return Predictions(found, self.settings, about, notes)

    def _explain(self, query: Query) -> Explanation:
        from ccp.predict.explanations import explain

        batch = self._predictor.of_queries([query])
        return explain(batch, 0, self._answer([query], batch)[0], self.dataset.schema)
