"""The tables behind a model, before any rule has a say in how they are read."""

from __future__ import annotations

from collections.abc import Container, Mapping
from copy import copy
from typing import NamedTuple

from ccp.dataset.joining import shared_item_column
from ccp.dataset.lookup import Lookup
from ccp.dataset.ratings import Ratings, read_ratings
from ccp.dataset.schema import ATTRIBUTE, Schema
from ccp.errors import counted
from ccp.io.header import Options
from ccp.io.reader import TablesLike, read_tables
from ccp.io.table import Column, Table, text
from ccp.rules.keywords import Declared
from ccp.rules.ruleset import by_key


class Tables(NamedTuple):
    """The tables as they were read, which other rules can use again."""

    ratings: list[Table]
    items: list[Table]
    users: list[Table]


def options_for(schema: Schema, given: Declared) -> Options:
    """`given` are the keywords or flags, as against what the file declares."""
    settings = schema.settings
    expected = [*schema.roles.values(), *schema.context, *schema.attributes]
    return Options(
        given.get("encoding"),
        given.get("sheet"),
        settings.header,
        expected,
        settings.encoding,
        settings.sheet,
    )


class Sources(NamedTuple):
    """The ratings, and the side tables by role."""

    tables: Tables
    ratings: Ratings | None
    sides: Mapping[str, list[Lookup]]

    @classmethod
    def load(
        cls,
        schema: Schema,
        ratings: TablesLike,
        items: TablesLike,
        users: TablesLike,
        given: Declared,
    ) -> Sources:
        """The one way from what a caller has to what a model or the miner reads."""
        options = options_for(schema, given)
        for_sides = options._replace(sheet=None, usual_sheet=None, header=None)
        tables = Tables(
            read_tables(ratings, options),
            read_tables(items, for_sides),
            read_tables(users, for_sides),
        )
        if tables.ratings and (item := shared_item_column(tables.ratings[0], tables.items, schema)):
            schema = copy(schema)
            schema.roles = {**schema.roles, "item": item}
        rated = read_ratings(tables.ratings, schema) if tables.ratings else None
        return cls(tables, rated, _joined(tables, rated, schema))

    def for_mining(self, schema: Schema) -> Sources:
        """The tables as the survey's declarations read them, without rows that were doubled."""
        rated = self.ratings and self.ratings.for_mining(schema)
        return Sources(self.tables, rated, _joined(self.tables, rated, schema))

    def without(self, users: Container[str], tables: Tables, schema: Schema) -> Tables:
        """These tables, less the rows of some users."""

        def rest(table: Table, ids: Column) -> Table:
            return table.take(ids.where(lambda cell: text(cell) not in users).nonzero()[0])

        rated = read_ratings(tables.ratings, schema) if tables.ratings else None
        history = [rest(rated.table, rated.user)] if rated else []
        sides = [
            rest(table, side.ids)
            for table, side in zip(tables.users, self.sides["user"], strict=True)
        ]
        return Tables(list(filter(len, history)), tables.items, list(filter(len, sides)))

    def misplaced(self, schema: Schema) -> dict[str, str]:
        """The undeclared conditions that the tables show to be attributes, each with advice."""
        undeclared = schema.context.keys() - by_key(schema.settings.context) - schema.traits.keys()
        undeclared -= schema.from_tables
        own = self.ratings.other_columns if self.ratings else {}
        found = {name for table in self.sides["item"] for name in table.columns} - own.keys()
        if self.ratings and (columns := undeclared & own.keys()):
            from ccp.dataset import profile, roles

            shown = (ATTRIBUTE, True)
            found |= {
                c
                for c in columns
                if roles.role(profile.Profile(c, own[c], schema), self.ratings) == shown
            }
        return {
            name: f'"{name}" is fixed for each item, so it goes after the "|", as in '
            f'{name}=… ≻ others; if it is a context all the same, declare it in "context"'
            for name in map(schema.spelling, sorted(undeclared & found))
        }

    def notes(self) -> list[str]:
        notes = [note for side in self.sides.values() for lookup in side for note in lookup.notes]
        if not self.ratings:
            return notes
        notes += self.ratings.notes
        for role, rated in (("item", self.ratings.item), ("user", self.ratings.user)):
            for lookup in self.sides[role]:
                if lacking := sum(cell not in lookup.index for cell in rated.cells):
                    what = counted(lacking, role)
                    notes.append(f"{lookup.name} lacks {what} of the ratings; kept, as unknown")
        return notes


def _joined(tables: Tables, rated: Ratings | None, schema: Schema) -> dict[str, list[Lookup]]:
    if rated:
        schema = copy(schema)
        schema.roles = {**schema.roles, **rated.roles}
    return {
        role: [
            Lookup.of_side_table(table, role, schema, rated and getattr(rated, role))
            for table in side
        ]
        for role, side in (("item", tables.items), ("user", tables.users))
    }
