"""The items that a list is chosen from."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ccp.arrays import Flags, Ragged, ints, numbered
from ccp.dataset.dataset import Dataset
from ccp.dataset.lookup import Catalog, id_order
from ccp.dataset.rows import Entities
from ccp.dataset.schema import Schema
from ccp.errors import Contradiction, QueryError
from ccp.predict.queries import Asked, Thing, facts_of
from ccp.rules.membership import MemberIndex
from ccp.rules.selectors import Member, Members, Range
from ccp.rules.values import ITEM, amount, fold

# What may part a list that the file has not declared as one.
SEPARATOR = re.compile(r"\s*([,;/])\s*")
NEAR = 100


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


class Values:
    """The known values of one column, and the items that have each."""

    def __init__(self, items: Entities, column: str) -> None:
        facts = [(number, f) for number, f in enumerate(items.facts) if f.column == column]
        self.is_named = bool(facts)
        self.spelled = [fact.spelled for _, fact in facts if fact.value]
        values, code = numbered(fact.value for _, fact in facts)
        self._code = {value: code for code, value in enumerate(values) if value}
        code_of_fact = np.full(len(items.facts), len(values))
        code_of_fact[[number for number, _ in facts]] = code
        members, self._size = items.members, len(items)
        self._items = Ragged.grouped(code_of_fact[members.values], members.owners, len(values))

    def __contains__(self, value: object) -> bool:
        return value in self._code

    @cached_property
    def like_lists(self) -> list[str]:
        return [value for value in self.spelled if SEPARATOR.search(value)]

    @cached_property
    def not_numbers(self) -> list[str]:
        return [value for value in self.spelled if amount(value) is None]

    @cached_property
    def _alphabetical(self) -> list[str]:
        return sorted(self.spelled, key=fold)

    def around(self, word: str) -> list[str]:
        """What a word may have been meant to be: any value, or of many, one that starts so."""
        if len(self.spelled) <= 2 * NEAR:
            return self.spelled
        place = bisect(self._alphabetical, fold(word), key=fold)
        return self._alphabetical[max(place - NEAR, 0) : place + NEAR]

    def held(self, members: Sequence[Member]) -> Flags:
        """Only `?` holds an item whose value is unknown."""
        index, has_range = MemberIndex(members), Range in map(type, members)
        tried = self._code if has_range else [m for m in members if isinstance(m, str)]
        held = self._with([value for value in tried if value in self._code and index.holds(value)])
        return held | ~self._with(self._code) if index.holds(None) else held

    def _with(self, values: Iterable[str]) -> Flags:
        found = np.zeros(self._size, bool)
        found[self._items.expand(ints(map(self._code.__getitem__, values)))[1]] = True
        return found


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
            lambda name, is_quantity: Values(self.column(name, is_quantity), name)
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
        values: Values = self.values(column, is_quantity)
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
