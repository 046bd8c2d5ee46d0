"""The tables behind a model, read as its rules say."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, total
from ccp.dataset.encoding import entities, filled
from ccp.dataset.finding import NO_COLUMN, ONE_PERSON
from ccp.dataset.lookup import Catalog, Lookup
from ccp.dataset.ratings import Ratings, ids
from ccp.dataset.rows import Entities, Rows, TableSummary
from ccp.dataset.schema import Schema
from ccp.dataset.sources import Sources
from ccp.dataset.times import Times
from ccp.errors import TableError, listed
from ccp.io import names
from ccp.io.table import Column, Table, text
from ccp.rules.values import key


class QueryColumns(NamedTuple):
    """What the columns of a flat query are, by key. Any others do not count."""

    user: str | None
    item: str | None
    context: list[str]
    attributes: list[str]


class Dataset:
    def __init__(self, schema: Schema, sources: Sources, refuse_typos: bool = True) -> None:
        self.sources, self._refuse_typos = sources, refuse_typos
        # For each role, the rows that brought ids since the tables were read.
        self.newcomers: dict[str, Ratings] = {}
        self.schema = schema = schema.with_columns(*_undeclared_columns(schema, sources))
        self.items = self.catalog("item", lambda name: schema.feeds(name, schema.attributes))
        self.users = self.catalog("user", lambda name: schema.feeds(name, schema.context))
        self.query_columns = lru_cache(maxsize=256)(self._query_columns)

    @cached_property
    def unnamed_user(self) -> str:
        """Who a query without a user is: a stranger, unless the table is one person's."""
        roles = self.sources.ratings.roles if self.sources.ratings else self.schema.roles
        return ONE_PERSON if roles.get("user") == NO_COLUMN else ""

    def catalog(self, role: str, wanted: Callable[[str], bool]) -> Catalog:
        """What the tables say of each item or user, in the wanted columns."""
        histories = (self.sources.ratings, self.newcomers.get(role))
        rated = [self.lookup(ratings, role, wanted) for ratings in histories if ratings]
        return Catalog(role, [*self.sources.sides[role], *rated], self.schema).restricted(wanted)

    def lookup(self, ratings: Ratings, role: str, wanted: Callable[[str], bool]) -> Lookup:
        """What rows of history say of their items or users."""
        schema = self.schema

        def is_fixed(name: str) -> bool:
            if role == "user":
                return schema.feeds(name, schema.traits)
            return schema.feeds(name, schema.attributes) or not (
                schema.feeds(name, schema.context) or name == key(ratings.roles.get("time", ""))
            )

        columns = {n: c for n, c in ratings.other_columns.items() if wanted(n) and is_fixed(n)}
        owners = getattr(ratings, role)
        return Lookup.of_history(
            ratings.table.name, owners, columns, schema, partial(self.times_of, ratings)
        )

    def times_of(self, ratings: Ratings) -> Floats | None:
        name, order = self.time_column or ("", "")
        if not (column := ratings.table.columns.get(name)):
            return None
        return Times.read(column, order).seconds[column.codes]

    @cached_property
    def time_column(self) -> tuple[str, str] | None:
        """The key of the column that orders the history, and how its dates are written."""
        from ccp.dataset.roles import time_column

        return self.sources.ratings and time_column(self.sources.ratings, self.schema)

    @cached_property
    def history(self) -> Rows:
        """The ratings table or log, without its times; no rows if there is none."""
        if not (ratings := self.sources.ratings):
            return Rows.empty()
        return self.rows_of(ratings)

    def rows_of(self, ratings: Ratings) -> Rows:
        columns = ratings.other_columns
        if self._refuse_typos:
            with _faults_of(ratings.table):
                self._refuse_misspelt(columns)
        rows = self._rows(ratings.table, columns, ratings.user, ratings.item)
        return rows._replace(rating=ratings.rating, times_chosen=ratings.times_chosen)

    @cached_property
    def summary(self) -> TableSummary | None:
        ratings = self.sources.ratings
        if not ratings or not (rated := ~np.isnan(ratings.rating)).any():
            return None
        item, rating, ids = ratings.item.codes[rated], ratings.rating[rated], ratings.item.cells
        sums, counts = total(item, rating, len(ids)), np.bincount(item, minlength=len(ids))
        per_item = dict(
            zip(map(str, ids), zip(sums.tolist(), counts.tolist(), strict=True), strict=True)
        )
        return TableSummary(
            float(rating.sum()), len(rating), float(rating.min()), float(rating.max()), per_item
        )

    @cached_property
    def all_items(self) -> tuple[Column, Entities]:
        """Every item of the tables, in the order of their ids."""
        item = self.items.all_ids()
        found, entity = entities(_by_id(item), self.items.columns(item), self.schema, item)
        return item, found.take(entity)

    def items_as(self, schema: Schema, column: str) -> Entities:
        """The same items with the values of one column, read by another schema."""
        item = self.all_items[0]
        columns = self.catalog("item", lambda name: schema.feeds(name, [column])).columns(item)
        found, entity = entities(_by_id(item), columns, schema)
        return found.take(entity)

    def with_newcomers(self, role: str, ratings: Ratings) -> Dataset:
        """With the ids that these rows bring, in place of earlier newcomers."""
        dataset, schema = copy(self), self.schema
        dataset.newcomers = self.newcomers | {role: ratings}
        catalog = self.items if role == "item" else self.users
        columns = schema.columns(of_items=role == "item")
        added = self.lookup(ratings, role, lambda name: schema.feeds(name, columns))
        earlier = catalog.lookups[: len(catalog.lookups) - (role in self.newcomers)]
        setattr(dataset, f"{role}s", Catalog(role, [*earlier, added], schema))
        for cached in ("all_items", "titles") if role == "item" else ():
            vars(dataset).pop(cached, None)
        return dataset

    @cached_property
    def titles(self) -> dict[str, str]:
        """What people call each item, where a table says."""
        titles: dict[str, str] = {}
        for name in self.title_columns:
            for lookup in self.catalog("item", name.__eq__).lookups:
                if column := lookup.columns.get(name):
                    cells, codes = list(map(text, column.cells)), column.codes.tolist()
                    found = {item: cells[codes[row]] for item, row in lookup.index.items()}
                    titles = {item: title for item, title in found.items() if title} | titles
        return titles

    @cached_property
    def title_columns(self) -> list[str]:
        from ccp.dataset.roles import title_columns

        return title_columns(self.sources.ratings, self.sources.sides["item"], self.schema)

    def _query_columns(self, given: tuple[str, ...]) -> QueryColumns:
        """Raises ValueError for names that are in doubt."""
        schema = self.schema
        taken = (schema.context.keys() | schema.attributes.keys()) - schema.from_tables
        ratings = self.sources.ratings
        declared = {**(ratings.roles if ratings else {}), **schema.roles}
        user, item = (names.find(given, role, declared, taken) for role in ("user", "item"))
        rest = [key(name) for name in given if name not in (user, item)]
        if not user and (typo := schema.misspelt(rest, ["user", "userid"])):
            raise ValueError(f'unknown column "{typo[0]}"; did you mean "user"?')
        self._refuse_misspelt(rest)
        return QueryColumns(
            user and key(user),
            item and key(item),
            [name for name in rest if schema.feeds(name, schema.context)],
            [name for name in rest if schema.feeds(name, schema.attributes)],
        )

    def _refuse_misspelt(self, given: Collection[str]) -> None:
        schema = self.schema
        sources = (*given, *self.items.names, *self.users.names)
        present = {target for name in sources for target in schema.targets(name)}
        lacking = [name for name in (*schema.context, *schema.attributes) if name not in present]
        if typo := schema.misspelt((name for name in given if not names.role_of(name)), lacking):
            raise ValueError(f'unknown column "{typo[0]}"; did you mean "{typo[1]}"?')

    def queries(self, table: Table) -> tuple[Rows, Column, Column]:
        """A table with a row for each query: its rows, users and items."""
        with _faults_of(table):
            found = self.query_columns(tuple(table.names))
        if not (found.item or found.attributes):
            raise names.lacking(table, "item", self.schema.roles)
        nobody = Column("", [""], np.zeros(len(table), np.intp), [None])
        user, item = (ids(table, table.columns[name]) if name else nobody for name in found[:2])
        if self.unnamed_user and not found.user:
            user = nobody._replace(cells=[self.unnamed_user])
        columns = {name: table.columns[name] for name in (*found.context, *found.attributes)}
        if found.item and not found.attributes:
            # A blank row of a frame is answered all the same, so that later ones keep their places.
            is_asked = (
                np.any([column.where(text) for column in table.columns.values()], axis=0)
                if "" in item.cells
                else False
            )
            if (lacking := is_asked & ~item.where(text)).any():
                place = table.place(int(lacking.argmax()))
                raise TableError(f"{place}: a query needs an item, or its attributes")
        return self._rows(table, columns, user, item), user, item

    def _rows(
        self, table: Table, columns: Mapping[str, Column], user: Column, item: Column
    ) -> Rows:
        contexts, context_codes = self._entities(table, columns, user, of_items=False)
        items, item_codes = self._entities(table, columns, item, of_items=True)
        users, unrated = list(map(str, user.cells)), np.full(len(table), np.nan)
        return Rows(
            users, contexts, items, user.codes.astype(np.intp), context_codes, item_codes, unrated
        )

    def _entities(
        self, table: Table, columns: Mapping[str, Column], owner: Column, of_items: bool
    ) -> tuple[Entities, Ints]:
        """What each row says of its item or context, then what the tables add."""
        schema, catalog = self.schema, self.items if of_items else self.users
        own = {
            name: c for name, c in columns.items() if schema.feeds(name, schema.columns(of_items))
        }
        given, row_given = entities(table, own, schema, owner if of_items else None)
        # No table can add to a column in which every row has a known value of its own.
        gaps = {fact.column for fact in given.facts if not fact.value}
        complete = {n for n, c in own.items() if not (schema.feeds(n, gaps) or () in c.cells)}
        if not (looked_up := catalog.columns(owner, skipped=complete)):
            return given, row_given
        known, id_known = entities(_by_id(owner), looked_up, schema)
        return filled(given, row_given, known, id_known[owner.codes])

    def lacking(self) -> list[str]:
        """A note if rules use columns that the history does not even name."""
        rows, ratings = self.history, self.sources.ratings
        named = {fact.column for fact in rows.contexts.facts + rows.items.facts}
        lacking = [spelled for column, spelled in self.schema.used.items() if column not in named]
        if not (lacking and ratings):
            return []
        return [
            f"the rules use {listed(lacking)}, which {ratings.table.name} lacks; read as unknown"
        ]


def _undeclared_columns(schema: Schema, sources: Sources) -> tuple[dict[str, str], dict[str, str]]:
    """For a role that the rules leave undeclared, the tables' own contexts or attributes."""

    def is_new(name: str) -> bool:
        return all(not schema.knows(c) or c in schema.for_lists_only for c in schema.targets(name))

    def of_role(side: str) -> dict[str, str]:
        ratings, of_items = sources.ratings, side == "item"
        if schema.is_declared(of_items):
            return {}
        found = {
            name: c.name
            for t in sources.sides[side]
            for name, c in t.columns.items()
            if is_new(name)
        }
        if ratings:
            from ccp.dataset.roles import usable_columns

            own = {name: c for name, c in ratings.other_columns.items() if is_new(name)}
            found |= {
                name: own[name].name for name in usable_columns(own, ratings, schema, of_items)
            }
        return found

    return of_role("user"), of_role("item")


def _by_id(ids: Column) -> Table:
    return Table("the side tables", [], np.arange(len(ids.cells)) + 1)


@contextmanager
def _faults_of(table: Table) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise TableError(f"{table.name}: {error}") from None
