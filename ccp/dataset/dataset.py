"""The tables behind a model, read as its rules say."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from copy import copy
from functools import cached_property

import numpy as np

from ccp.arrays import Floats, ints, total
from ccp.dataset.encoding import entities
from ccp.dataset.lookup import Catalog, Lookup
from ccp.dataset.ratings import ids
from ccp.dataset.rows import Entities, Rows, TableSummary
from ccp.dataset.schema import Schema
from ccp.dataset.sources import Sources
from ccp.errors import TableError, counted, listed
from ccp.io import names
from ccp.io.table import Column, Table
from ccp.rules.values import key


class Dataset:
    def __init__(self, schema: Schema, sources: Sources, refuse_typos: bool = True) -> None:
        self.sources, self._refuse_typos = sources, refuse_typos
        ratings = sources.ratings
        own = ratings.other_columns if ratings else {}
        tables = [own, *(lookup.columns for side in sources.sides.values() for lookup in side)]
        self.schema = schema.seeing((n, c.cells) for table in tables for n, c in table.items())
        self._context, self._attributes = self._columns_in_use()
        self.items = self._catalog("item", self._attributes, self._attributes)
        self.users = self._catalog("user", self._context, self.schema.traits)

    def _columns_in_use(self) -> tuple[set[str], set[str]]:
        """Those that the rules know and, for a role that they leave undeclared, the tables' own."""
        schema, (ratings, sides) = self.schema, self.sources
        context, attributes = set(schema.context), set(schema.attributes)

        def is_new(name: str) -> bool:
            return not any(map(schema.knows, schema.targets(name)))

        for columns, declared, side in (
            (context, schema.settings.context, "user"),
            (attributes, schema.settings.attributes, "item"),
        ):
            if declared is not None:
                continue
            columns.update(name for table in sides[side] for name in table.columns if is_new(name))
            if ratings:
                from ccp.dataset.roles import usable_columns

                own = {name: c for name, c in ratings.other_columns.items() if is_new(name)}
                columns.update(usable_columns(own, ratings, schema, of_items=side == "item"))
        return context, attributes

    def _catalog(
        self, role: str, in_sides: Collection[str], in_ratings: Collection[str]
    ) -> Catalog:
        schema, ratings = self.schema, self.sources.ratings
        lookups = [copy(lookup) for lookup in self.sources.sides[role]]
        if ratings:
            columns = self._feeding(ratings.other_columns, in_ratings)
            lookups.append(Lookup(ratings.table.name, getattr(ratings, role), columns))
        return Catalog(role, lookups, schema.is_unknown_cell).restricted(
            lambda name: schema.feeds(name, in_sides)
        )

    def _feeding(self, columns: Mapping[str, Column], wanted: Collection[str]) -> dict[str, Column]:
        return {name: column for name, column in columns.items() if self.schema.feeds(name, wanted)}

    @cached_property
    def history(self) -> Rows:
        """The ratings table; no rows if there is none."""
        if not (ratings := self.sources.ratings):
            nothing = Entities.of([])
            return Rows([], nothing, nothing, ints([]), ints([]), ints([]), np.zeros(0))
        return self._rows(
            ratings.table, ratings.other_columns, ratings.user, ratings.item, ratings.rating
        )

    @cached_property
    def summary(self) -> TableSummary | None:
        if not (ratings := self.sources.ratings):
            return None
        item, rating = ratings.item, ratings.rating
        sums, counts = total(item.codes, rating, len(item.cells)), np.bincount(item.codes)
        per_item = zip(sums.tolist(), counts.tolist(), strict=True)
        return TableSummary(
            float(rating.mean()),
            float(np.ptp(rating)),
            dict(zip(map(str, item.cells), per_item, strict=True)),
        )

    @cached_property
    def all_items(self) -> tuple[Column, Entities]:
        """Every item of the tables, in the order of their ids."""
        item = self.items.all_ids()
        table = Table("the items table", [], item.codes + 1)
        found, entity = entities(table, self.items.joined(item, {}), self.schema, item)
        return item, found.take(entity)

    def queries(self, table: Table) -> tuple[Rows, Column, Column, list[str]]:
        """A table with a row for each query: its rows, users and items, and what it lacks."""
        roles = self.schema.settings.roles
        nobody = Column("", [""], np.zeros(len(table), np.intp), [None])
        user, item = (names.find(table, role, roles) for role in ("user", "item"))
        columns = dict(table.columns)
        if not item and not self._feeding(columns, self._attributes):
            item = names.require(table, "item", roles)
        for column in filter(None, (user, item)):
            del columns[key(column.name)]
        if not user and (typo := self.schema.misspelt(columns, ["user", "userid"])):
            raise TableError(f'{table.name}: unknown column "{typo[0]}"; did you mean "user"?')
        user, item = (ids(table, column) if column else nobody for column in (user, item))
        rows = self._rows(table, columns, user, item, np.zeros(len(table)))
        if "" in item.cells and item.name:
            known = np.array([bool(fact.value) for fact in rows.items.facts], bool)
            blank = (
                total(rows.items.members.owners, known[rows.items.members.values], len(rows.items))
                == 0
            )
            if blank[rows.item].any():
                line = table.lines[blank[rows.item].argmax()]
                raise TableError(
                    f"{table.name}, line {line}: a query needs an item, or its attributes"
                )
        notes = self.lacking(rows, table.name)
        in_use = self.schema.used.keys() & self.schema.attributes.keys()
        if in_use and not notes and not self._feeding(columns, self._attributes):
            new = sum(not self.items.knows(str(cell)) for cell in item.cells)
            notes += [f"no table gives the attributes of {counted(new, 'item')}"] if new else []
        return rows, user, item, [*table.notes, *notes]

    def _rows(
        self,
        table: Table,
        columns: Mapping[str, Column],
        user: Column,
        item: Column,
        rating: Floats,
    ) -> Rows:
        schema = self.schema.seeing((name, column.cells) for name, column in columns.items())
        context = self.users.joined(user, self._feeding(columns, self._context))
        attributes = self.items.joined(item, self._feeding(columns, self._attributes))
        present = {target for name in (*context, *attributes) for target in schema.targets(name)}
        lacking = [name for name in (*schema.context, *schema.attributes) if name not in present]
        if self._refuse_typos and (
            typo := schema.misspelt((name for name in columns if not names.role_of(name)), lacking)
        ):
            raise TableError(
                f'{table.name}: unknown column "{columns[typo[0]].name}"; did you mean "{typo[1]}"?'
            )
        contexts, context_codes = entities(table, context, schema)
        items, item_codes = entities(table, attributes, schema, item)
        users = list(map(str, user.cells))
        return Rows(
            users, contexts, items, user.codes.astype(np.intp), context_codes, item_codes, rating
        )

    def lacking(self, rows: Rows, name: str) -> list[str]:
        """A note if rules use columns that these rows do not even name."""
        named = {fact.column for fact in rows.contexts.facts + rows.items.facts}
        lacking = [spelled for column, spelled in self.schema.used.items() if column not in named]
        if not lacking or not rows.size:
            return []
        return [f"the rules use {listed(lacking)}, which {name} lacks; read as unknown"]
