"""Making the top 10s of one split."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ccp.arrays import Ints, combine, ints, renumber
from ccp.benchmarking.lists.log import Log
from ccp.benchmarking.lists.measures import NOTHING, TOP, Wanted
from ccp.benchmarking.lists.peers import PEERS, top
from ccp.benchmarking.protocols import places
from ccp.benchmarking.significance import Tally
from ccp.benchmarking.study import Study
from ccp.benchmarking.trial import Measures, Trial
from ccp.dataset.ratings import Ratings
from ccp.errors import TableError, listed
from ccp.io.table import Column, Table
from ccp.rules.values import canonical, key

MOST_QUERIES = 10_000


class Listed(NamedTuple):
    """A row of items for each query. `eligible` is how many items the method may recommend."""

    lists: Ints
    eligible: int | None = None
    rules: int | None = None


class ListTrial(Trial[Listed]):
    """A query is a user in a context. It should find the held-out items that they liked there."""

    methods = ("weighted", *PEERS)

    def __init__(self, study: Study, number: int) -> None:
        super().__init__(study, number)
        known, asked = study.known, study.asked
        in_side_tables = [
            name for side in study.dataset.sources.sides["item"] for name in side.index
        ]
        self._users = _numbering([*known.user.cells, *asked.user.cells])
        self._items = _numbering([*known.item.cells, *asked.item.cells, *in_side_tables])
        self._log = self._coded(known).take(self.split.train)
        self._catalogue = len({*self._log.item.tolist(), *map(self._items.get, in_side_tables)})
        self._repeats = self._log.has_repeats()

        rows = self.split.test[self._log.likes(asked.rating[self.split.test])]
        if not len(rows):
            raise TableError(
                "no test row is rated at or above the mean, so there is nothing to find"
            )
        rows, query = self._as_queries(rows)
        held = self._coded(asked).take(rows)
        self._wanted = Wanted.of(query, held.item, held.items)
        # A list is asked for at the time of the first of its rows.
        time = np.zeros(len(rows)) if held.time is None else held.time
        first = (places(query, time) == 0).nonzero()[0]
        first = first[query[first].argsort()]
        self._asking = held.user[first]
        self.queries = self._query_table(rows[first])

    def _coded(self, rows: Ratings) -> Log:
        def codes(ids: Column, number: dict[object, int]) -> Ints:
            return ints(map(number.__getitem__, ids.cells))[ids.codes]

        return Log(
            codes(rows.user, self._users),
            codes(rows.item, self._items),
            rows.rating,
            np.ones(len(rows.rating)) if rows.times_chosen is None else rows.times_chosen,
            self.study.dataset.times_of(rows),
            len(self._users),
            len(self._items),
        )

    def _columns(self) -> tuple[list[Column], list[Column]]:
        """Of the test table: the context's columns, and the time's if there is one."""
        dataset, table = self.study.dataset, self.study.asked.table
        time = dataset.time_column[0] if dataset.time_column else ""
        context = dataset.query_columns(tuple(table.names)).context
        return (
            [table.columns[name] for name in context if name != time],
            [table.columns[time]] if time in table.columns else [],
        )

    def _as_queries(self, rows: Ints) -> tuple[Ints, Ints]:
        """The rows that are asked about, and the query of each."""
        context = self._columns()[0]
        if context:
            named = listed(column.name for column in context)
            self.notes.append(f"each list is for a user and their {named}")
        parts = [column.codes[rows] for column in (self.study.asked.user, *context)]
        some, query = combine(parts, len(rows))
        if len(some) <= MOST_QUERIES:
            return rows, query
        self.notes.append(f"a random {MOST_QUERIES:,} of the lists are asked for")
        kept = np.random.default_rng(self.seed).permutation(len(some))[query] < MOST_QUERIES
        return rows[kept], renumber(query[kept])[1]

    def _query_table(self, rows: Ints) -> Table:
        asked, (context, time) = self.study.asked, self._columns()
        columns = [asked.table.columns[key(asked.roles["user"])], *context, *time]
        return Table(asked.table.name, columns, asked.table.lines).take(rows)

    def answer(self, method: str) -> Listed:
        if method in PEERS:
            fitted = PEERS[method](self._log, self.seed)
            lists = top(fitted, self._log, self._asking, self._repeats)
            return Listed(lists, int(fitted.eligible.sum()))
        model = self.study.mined(self.train)
        found = model.recommend_many(self.queries, TOP, include_rated=self._repeats)
        lists = self.accept(method, [[entry.item for entry in one] for one in found.lists]).lists
        rules = len(model.rules.rules) + len(model.rules.ranking)
        return Listed(lists, len(model.ranker.catalogue), rules)

    def accept(self, name: str, given: Any) -> Listed:
        """Where the task leaves out a user's own items, they are passed over here."""
        given, seen = list(given), self._log.chosen()
        if len(given) != len(self.queries):
            raise TableError(f"{name} gave {len(given):,} lists for {len(self.queries):,} queries")
        lists = np.full((len(given), TOP), NOTHING)
        for row, user, ids in zip(lists, self._asking, given, strict=True):
            own = (
                set() if self._repeats else set(seen.indices[slice(*seen.indptr[user : user + 2])])
            )
            items = dict.fromkeys(self._item(name, one_id) for one_id in ids)
            new = [item for item in items if item not in own][:TOP]
            row[: len(new)] = new
        return Listed(lists)

    def _item(self, name: str, one_id: object) -> int:
        if (item := self._items.get(canonical(one_id))) is None:
            raise TableError(f'{name} recommends "{one_id}", which no table has')
        return item

    def score(self, answer: Listed) -> tuple[Measures, Tally]:
        lists, wanted = answer.lists, self._wanted
        found = wanted.hits(lists).sum(axis=1)
        measures = {
            "recall": float((found / wanted.sizes).mean()),
            "hit_rate": float((found > 0).mean()),
            "coverage": len(np.unique(lists[lists != NOTHING])) / self._catalogue,
            "items": answer.eligible,
            "rules": answer.rules,
        }
        return measures, Tally.of(self._asking, wanted.ndcg(lists))


def _numbering(ids: Iterable[object]) -> dict[object, int]:
    return {one_id: place for place, one_id in enumerate(dict.fromkeys(ids))}
