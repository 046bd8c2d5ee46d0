"""Rules and tables, ready to answer."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack, cast

from ccp.dataset.dataset import Dataset
from ccp.dataset.history import History
from ccp.dataset.schema import Schema
from ccp.dataset.sources import Sources, Tables, options_for
from ccp.errors import QueryError
from ccp.io import files, names
from ccp.io.reader import TableLike, TablesLike, read_file, read_table
from ccp.io.table import Table
from ccp.language.parser import load
from ccp.predict.predictions import About, Prediction, Predictions
from ccp.predict.predictor import Batch, Predictor
from ccp.predict.queries import Query, QueryReader
from ccp.rules.keywords import Declared
from ccp.rules.ruleset import RuleSet
from ccp.rules.values import canonical

if TYPE_CHECKING:
    from ccp.predict.explanations import Explanation
    from ccp.predict.lists import Lists, Recommendations
    from ccp.predict.ranking import Ranker

# Nested as in JSON, or flat as a row of a table is.
QueryLike: TypeAlias = Mapping[str, Any]


class Model:
    """Predicts, explains and ranks. It never changes, so threads can share it; it pickles.

    `ratings` are the users' history, rated or not; `items` and `users` are side tables. Each is a
    path, a pandas or Polars frame, a list of dicts, or a list of such tables. `declared` override
    the declarations of the same name. A `one_off` model learns only the tastes of the users that
    each call asks about, which is quicker for a single call. Without `suggest_users`, no note
    hints at another user's id, and no reason names an item of the history.
    """

    def __init__(
        self,
        rules: RuleSet | files.PathLike,
        ratings: TablesLike = None,
        items: TablesLike = None,
        users: TablesLike = None,
        *,
        one_off: bool = False,
        suggest_users: bool = True,
        **declared: Unpack[Declared],
    ) -> None:
        self.rules = rules if isinstance(rules, RuleSet) else load(rules)
        schema = Schema.of(self.rules, declared)
        self.settings = schema.settings
        self.table_options = options_for(schema, declared)
        self._like_this = partial(Model, one_off=one_off, suggest_users=suggest_users, **declared)
        dataset = Dataset(schema, Sources.load(schema, ratings, items, users, declared))
        self._predictor = Predictor(self.rules.rules, History(dataset), not one_off, suggest_users)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._like_this, (self.rules, *self.tables)

    def __repr__(self) -> str:
        return f"<Model: {repr(self.rules)[1:-1]}; {self.history.size:,} rows of history>"

    @property
    def method(self) -> str:
        return self._predictor.method.name

    @property
    def has_ratings(self) -> bool:
        """False for the rules of a log, which only rank."""
        return self._predictor.method.has_ratings

    @property
    def dataset(self) -> Dataset:
        return self._predictor.dataset

    @property
    def history(self) -> History:
        return self._predictor.history

    @property
    def reader(self) -> QueryReader:
        """Checks a query without answering it."""
        return self._predictor.reader

    @property
    def tables(self) -> Tables:
        tables, ratings, _ = self.dataset.sources
        read = [ratings.table] if ratings and len(tables.ratings) > 1 else tables.ratings
        return tables._replace(ratings=[*read, *self.history.added_tables])

    @cached_property
    def notes(self) -> list[str]:
        """What is doubtful in the tables, and in the constraints as the tables show them."""
        dataset = self.dataset
        return [
            *dataset.sources.notes(),
            *dataset.sources.misplaced(dataset.schema).values(),
            *dataset.lacking(),
            *(self.ranker.doubts() if self.rules.constraints else ()),
        ]

    @cached_property
    def ranker(self) -> Ranker:
        from ccp.predict.ranking import Ranker

        return Ranker(self.rules, self._predictor)

    def with_rules(self, rules: RuleSet) -> Model:
        """A model of other rules over the same tables, which are not read again."""
        return self._like_this(rules, *self.tables)

    def with_ratings(self, rows: TableLike) -> Model:
        """A model with these rows added to the history. It answers as a new model would.

        Only their users are fitted again, unless the rows change what is known of an item or user.
        """
        table = read_table(rows, self.table_options)
        if not len(table):
            return self
        if not (history := self.history.with_rows(table)):
            ratings, items, users = self.tables
            return self._like_this(self.rules, [*ratings, table], items, users)
        model = Model.__new__(Model)  # a copy would go through __reduce__
        vars(model).update(vars(self))
        vars(model).pop("notes", None)
        model._predictor = self._predictor.with_history(history)
        if "ranker" in vars(self):
            model.ranker = self.ranker.with_predictor(model._predictor)
        return model

    def without_users(self, users: object) -> Model:
        """A model without the rows of a user, or of several. Their sections of the rules stay."""
        is_several = isinstance(users, Iterable) and not isinstance(users, str)
        gone = set(map(canonical, cast(Iterable[object], users) if is_several else [users]))
        return self._like_this(
            self.rules, *self.dataset.sources.without(gone, self.tables, self.dataset.schema)
        )

    def predict(self, query: QueryLike) -> Prediction:
        """The rating for one query: `{"user": …, "context": {…}, "item": …, "history": […]}`."""
        return self._answer([self.reader.read(query)])[0]

    def predict_many(self, queries: Iterable[QueryLike] | TableLike) -> Predictions:
        """The ratings for a list of queries, or for a table with a row for each."""
        read = self._read(queries)
        if isinstance(read, Table):
            return self._answer_table(read)[1]
        return self._answer(list(self._each(read)))

    def explain(self, query: QueryLike) -> Explanation:
        """The prediction with the rules, ratings and contributions behind it."""
        return self._explain(self.reader.read(query))

    def explain_many(self, queries: Iterable[QueryLike] | TableLike) -> list[Explanation]:
        from ccp.predict.explanations import explain

        if not isinstance(read := self._read(queries), Table):
            return list(map(self._explain, self._each(read)))
        (batch, predictions), method = self._answer_table(read), self._predictor.method
        return [explain(batch, row, p, method, self.dataset) for row, p in enumerate(predictions)]

    def recommend(
        self,
        query: QueryLike,
        n: int = 10,
        *,
        include_rated: bool | None = None,
        explain: bool = False,
    ) -> Recommendations:
        """The best `n` of the query's `items`, or else of the tables' items.

        The user's own items are left out, unless the rules declare `repeats`; `include_rated`
        overrules that. `explain` adds each item's contributions.
        """
        read = self.reader.read(query, ranking=True)
        return self.ranker.rank([read], n, include_rated, explain)[0]

    def recommend_many(
        self,
        queries: Iterable[QueryLike] | TableLike | None = None,
        n: int = 10,
        *,
        include_rated: bool | None = None,
        explain: bool = False,
        progress: Callable[[int, int], object] = lambda done, lists: None,
    ) -> Lists:
        """A list for each query or row; without any, for each user of the history."""
        from ccp.predict.lists import Lists

        read = self.all_users() if queries is None else self._read(queries)
        records = self._as_queries(read) if isinstance(read, Table) else read
        asked = list(self._each(records, ranking=True))
        lists: dict[int, Recommendations] = {}
        for places in self.ranker.groups(asked):
            found = self.ranker.rank([asked[place] for place in places], n, include_rated, explain)
            lists.update(zip(places, found, strict=True))
            progress(len(lists), len(asked))
        return Lists(lists[place] for place in range(len(asked)))

    def all_users(self) -> list[QueryLike]:
        """A query for each user of the tables, in order of id."""
        given = self.dataset.users.all_ids()
        users = dict(zip(map(str, given.cells), given.originals or (), strict=True))
        return [
            {"user": user}
            for user in (users | {u: u for u in self.history.added if u not in users}).values()
        ]

    def _as_queries(self, table: Table) -> list[dict[str, Any]]:
        """With each user's id as the table has it, not as text."""
        queries: list[dict[str, Any]] = [dict(table.record(row)) for row in range(len(table))]
        if user := names.column_for(table, "user", self.dataset.schema.roles):
            for query, code in zip(queries, user.codes.tolist(), strict=True):
                query[user.name] = user.original(code)
        return queries

    def _read(self, source: Any) -> Table | Sequence[Any]:
        if isinstance(source, Mapping):
            return [source]
        if isinstance(source, str | os.PathLike):
            found = read_file(source, self.table_options)
            return found if isinstance(found, Table) else found.records
        if isinstance(source, Iterable) and not hasattr(type(source), "columns"):
            return list(source)
        return read_table(source, self.table_options)

    def _each(self, queries: Sequence[Any], ranking: bool = False) -> Iterator[Query]:
        for number, query in enumerate(queries, 1):
            where = f"query {number}: " if len(queries) > 1 else ""
            yield self.reader.read(query, where, ranking=ranking)

    def _require_ratings(self) -> None:
        if not self.has_ratings:
            raise QueryError(
                "there is no rating to predict: these rules only rank, so use recommend"
            )

    def _answer_table(self, table: Table) -> tuple[Batch, Predictions]:
        self._require_ratings()
        rows, user, item = self.dataset.queries(table)
        predictor = self._predictor
        batch = predictor.of_rows(rows)

        def about(row: int) -> About:
            barred_by = None
            if self.rules.constraints:
                barred_by = self.ranker.barred_by(predictor.reader.read(table.record(row)))
            return About(
                user.original(user.codes[row]),
                item.original(item.codes[row]),
                predictor.notes.of_row(rows, row),
                self.dataset.titles.get(str(item.cells[item.codes[row]])),
                barred_by,
            )

        def notes() -> list[str]:
            return [*table.notes, *predictor.notes.of_rows(rows)]

        return batch, Predictions(batch.estimate(), self.settings, about, notes)

    def _answer(self, queries: Sequence[Query], batch: Batch | None = None) -> Predictions:
        self._require_ratings()

        def about(row: int) -> About:
            query = queries[row]
            barred_by = (
                self.ranker.barred_by(query)
                if self.rules.constraints or query.constraints
                else None
            )
            title = self.dataset.titles.get(query.item.thing.id)
            return About(query.given_user, query.item.given_id, query.notes, title, barred_by)

        def notes() -> list[str]:
            return list(dict.fromkeys(note for query in queries for note in query.notes))

        found = batch.estimate() if batch else self._predictor.estimate(queries)
        return Predictions(found, self.settings, about, notes)

    def _explain(self, query: Query) -> Explanation:
        from ccp.predict.explanations import explain

        batch = self._predictor.of_queries([query])
        return explain(
            batch, 0, self._answer([query], batch)[0], self._predictor.method, self.dataset
        )
