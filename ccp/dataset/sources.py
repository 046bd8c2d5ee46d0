"""The tables behind a model, before any rule has a say in how they are read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ccp.dataset.lookup import Lookup
from ccp.dataset.ratings import Ratings, read_ratings
from ccp.dataset.schema import ATTRIBUTE, Schema
from ccp.errors import counted
from ccp.io.header import Options
from ccp.io.reader import Tables
from ccp.rules.ruleset import by_key
from ccp.rules.settings import Settings


def options_for(schema: Schema, encoding: str | None = None, sheet: str | None = None) -> Options:
    settings = schema.settings
    expected = [*(settings.roles or {}).values(), *schema.context, *schema.attributes]
    return Options(encoding, sheet, settings.header, expected)


class Sources(NamedTuple):
    """The ratings, and the side tables by role."""

    ratings: Ratings | None
    sides: Mapping[str, list[Lookup]]

    @classmethod
    def of(cls, tables: Tables, settings: Settings) -> Sources:
        ratings, items, users = tables
        rated = None if ratings is None else read_ratings(ratings, settings)
        roles = rated.roles if rated else settings.roles
        sides = {
            role: [Lookup.of_side_table(table, role, roles) for table in side]
            for role, side in (("item", items), ("user", users))
        }
        return cls(rated, sides)

    def misplaced(self, schema: Schema) -> dict[str, str]:
        """The undeclared conditions that the tables show to be attributes, each with advice."""
        undeclared = schema.context.keys() - by_key(schema.settings.context) - schema.traits.keys()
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
                    notes.append(f"{lookup.name} lacks {what} with ratings; kept, as unknown")
        return notes
