"""The items that a list is chosen from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ccp.arrays import Flags
from ccp.dataset.dataset import Dataset
from ccp.dataset.lookup import Catalog, id_order
from ccp.dataset.rows import Entities
from ccp.dataset.schema import Schema
from ccp.errors import Contradiction, QueryError
from ccp.predict.column_index import ColumnIndex
from ccp.predict.queries import Asked, Thing, facts_of
from ccp.rules.selectors import Members, Range
from ccp.rules.values import ITEM


class Columns:
    """Any column of the tables. A constraint may name one that the model does not use."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.reading = lru_cache(maxsize=256)(self._reading)

    def _reading(self, column: str, of_items: bool, is_quantity: bool) -> tuple[Schema, Catalog]:
        schema = self.dataset.schema.with_column(column, of_items, is_quantity)
        role = "item" if of_items else "user"
        return schema, self.dataset.catalog(role, lambda name: schema.feeds(name, [column]))

    def of(self, things: Sequence[Thing], column: str, is_quantity: bool) -> Entities:
        schema, catalog = self.reading(column, things[0].is_item, is_quantity)
        found = (facts_of(thing, schema, catalog) for thing in things)
        return Entities.of([[fact for fact in facts if fact.column == column] for facts in found])


class Candidates:
    """Each item once, in order of id. `given` are the ids as the caller has them."""

    def __init__(
        self,
        items: Entities,
        given: Sequence[Any],
        columns: Columns,
        read: Callable[[str, bool], Entities],
    ) -> None:
        self.items, self.given, self.columns = items, given, columns
        self.column = lru_cache(maxsize=64)(
            lambda name, is_quantity: items if name == ITEM else read(name, is_quantity)
        )
        self.values = lru_cache(maxsize=64)(
            lambda name, is_quantity: ColumnIndex(self.column(name, is_quantity), name)
        )
        self.places = np.arange(len(items))
        self.held = lru_cache(maxsize=256)(self._held)

    @classmethod
    def of_tables(cls, columns: Columns) -> Candidates:
        dataset = columns.dataset
        ids, items = dataset.all_items

        def read(column: str, is_quantity: bool) -> Entities:
            return dataset.items_as(columns.reading(column, True, is_quantity)[0], column)

        return cls(items, ids.originals or [], columns, read)

    @classmethod
    def listed(cls, asked: Sequence[Asked], columns: Columns) -> Candidates:
        things = [item.thing for item in asked]
        items = Entities.of([item.facts for item in asked])
        given = [item.given_id for item in asked]
        return cls(items, given, columns, lambda *column: columns.of(things, *column))

    def __len__(self) -> int:
        return len(self.items)

    def _held(self, column: str, members: Members) -> Flags:
        """Whether a selector holds each item."""
        is_quantity = Range in map(type, members)
        if column != ITEM:
            members = (
                *self.columns.reading(column, True, is_quantity)[0].members(column, members),
            )
        values: ColumnIndex = self.values(column, is_quantity)
        return values.held(members)


def once_each(asked: Sequence[Asked]) -> list[Asked]:
    """A query's items in order of id."""
    named: dict[str, Asked] = {}
    for place, item in enumerate(asked):
        if not (name := item.thing.id):
            raise QueryError(f'items[{place}]: an item to rank needs an "id"')
        first = named.setdefault(name, item)
        if set(first.facts) != set(item.facts) or (
            first.thing.cells
            and item.thing.cells
            and set(first.thing.cells) != set(item.thing.cells)
        ):
            raise Contradiction(
                f'items[{place}]: the id "{name}" is listed twice, with different attributes'
            )
        named[name] = max(first, item, key=lambda entry: len(entry.thing.cells))
    return [named[name] for name in sorted(named, key=id_order)]
