"""Queries given as JSON objects or dicts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import isnan
from typing import Any, NamedTuple, TypeAlias

from ccp.dataset.dataset import Dataset
from ccp.dataset.ratings import rating_value
from ccp.dataset.rows import Fact
from ccp.dataset.schema import Schema, item_fact
from ccp.engine.scorer import Scorer
from ccp.errors import QueryError, closest, did_you_mean, listed, printable
from ccp.io import records
from ccp.io.table import Cell
from ccp.predict.notes import Doubts
from ccp.rules.values import canonical, key

Facts: TypeAlias = tuple[Fact, ...]
Cells: TypeAlias = tuple[tuple[str, Cell], ...]

QUERY_KEYS = ("user", "context", "item", "items", "history", "rating")
RATING_KEYS = ("item", "context", "rating", "user")


class Past(NamedTuple):
    context: Facts
    item: Facts
    rating: float


class Query(NamedTuple):
    """`given_user` and `given_items` are the ids as the caller wrote them.

    `items` is None for a ranking of all that the tables have.
    """

    user: str
    context: Facts
    items: list[Facts] | None
    history: list[Past]
    given_user: Any
    given_items: list[Any]
    notes: list[str]

    @property
    def item(self) -> Facts:
        return self.items[0] if self.items else ()


class _Thing(NamedTuple):
    """A context or an item as given: the id to look up, and the cells that came with it."""

    is_item: bool
    id: str
    cells: Cells


def is_table(records: Sequence[Any]) -> bool:
    """Whether these are flat rows, with a key for each column, rather than queries."""
    if not all(isinstance(record, Mapping) for record in records):
        return False
    keys = {key(name) for record in records for name in record}
    nested = any(isinstance(value, Mapping) for record in records for value in record.values())
    if nested or any(closest(name, ["context", "history", "explain"], 0.8) for name in keys):
        return False
    return bool(keys - set(QUERY_KEYS))


def user_of(query: Any) -> str:
    """The user that a query names, before anything else in it is checked."""
    named = query.items() if isinstance(query, Mapping) else ()
    return next((canonical(value) for name, value in named if key(name) == "user"), "")


class QueryReader:
    def __init__(self, dataset: Dataset, scorer: Scorer) -> None:
        self._dataset, self._schema, self._scorer = dataset, dataset.schema, scorer
        self._has_traits = any(lookup.columns for lookup in dataset.users.lookups)
        self._doubts = Doubts(dataset, scorer)
        self._reading = lru_cache(maxsize=1 << 14)(self._read_thing)

    def read(self, query: Any, where: str = "", *, ranking: bool = False) -> Query:
        """`where` starts the name of each field in messages."""
        fields = _fields(query, QUERY_KEYS, where)
        user = _id(fields.get("user"), f"{where}user")
        given = self._given_items(fields, where, ranking)
        # A context differs from user to user only where the tables add to it.
        context = _context(
            fields.get("context"), user if self._has_traits else "", f"{where}context"
        )
        items = [_item(item, field) for field, item in given.items()]
        past = [
            self._past(entry, user, f"{where}history[{place}].")
            for place, entry in enumerate(_list(fields.get("history"), f"{where}history"))
        ]
        things = [context, *items, *(thing for entry in past for thing in entry[:2])]
        schema = self._schema.seeing(
            (name, [cell]) for thing in things for name, cell in thing.cells
        )

        # Only a user's own rules can need more than the general ones do.
        owner = user if user in self._scorer.by_user else ""
        notes = self._doubts.of_user(user)

        def facts(thing: _Thing, field: str, is_asked: bool = True) -> Facts:
            try:
                found, remarks = self._reading(thing, schema, owner)
            except ValueError as error:
                raise QueryError(printable(f"{field}: {error}")) from None
            if is_asked and remarks:
                notes.extend(remarks)
            return found

        return Query(
            user,
            facts(context, f"{where}context"),
            None if ranking and fields.get("items") is None else list(map(facts, items, given)),
            [
                Past(facts(c, f"{where}history", False), facts(i, f"{where}history", False), r)
                for c, i, r in past
            ],
            fields.get("user"),
            list(map(_given_id, given.values())),
            list(dict.fromkeys(notes)),
        )

    def _given_items(self, fields: Mapping[str, Any], where: str, ranking: bool) -> dict[str, Any]:
        if ranking and "item" not in fields:
            items = _list(fields.get("items"), f"{where}items")
            return {f"{where}items[{place}]": item for place, item in enumerate(items)}
        if ranking:
            raise QueryError(f'{where}item: a ranking takes a list under "items", or none at all')
        if fields.get("item") is None or "items" in fields:
            hint = '; a list under "items" is for recommend' if "items" in fields else ""
            raise QueryError(f'{where}item: a query needs one "item"{hint}')
        return {f"{where}item": fields["item"]}

    def _past(self, entry: Any, user: str, where: str) -> tuple[_Thing, _Thing, float]:
        fields = _fields(entry, RATING_KEYS, where)
        if user and _id(fields.get("user"), f"{where}user") not in ("", user):
            raise QueryError(f"{where}user: the history must be that of the query's user")
        if fields.get("item") is None:
            raise QueryError(f'{where}item: a past rating needs an "item"')
        try:
            rating = rating_value(records.plain(fields.get("rating")), self._schema.settings)
        except ValueError as error:
            raise QueryError(printable(f"{where}rating: {error}")) from None
        if isnan(rating):
            raise QueryError(f"{where}rating: a past rating needs a number")
        context = _context(fields.get("context"), user, f"{where}context")
        return context, _item(fields["item"], f"{where}item"), rating

    def _read_facts(self, thing: _Thing, schema: Schema) -> Facts:
        """What was given, then what the tables add. Raises ValueError for a misplaced key."""
        known, other = (schema.attributes, schema.context)[:: 1 if thing.is_item else -1]
        declared = schema.settings.attributes if thing.is_item else schema.settings.context
        given = [fact for source, cell in thing.cells for fact in schema.facts(source, cell)]
        settled = {fact.column for fact in given if fact.value}
        catalog = self._dataset.items if thing.is_item else self._dataset.users
        for source, cell in catalog.cells(thing.id).items():
            given += [fact for fact in schema.facts(source, cell) if fact.column not in settled]
        named = {fact.column for fact in given}
        if typo := schema.misspelt(sorted(named), known.keys() - named):
            raise ValueError(
                f'unknown key "{typo[0]}"; did you mean "{typo[1]}"? If not, add "{typo[1]}": null'
            )
        if misplaced := sorted(named & other.keys() - known.keys()):
            home = "context" if thing.is_item else "item"
            raise ValueError(
                f'"{schema.spelling(misplaced[0])}" belongs under "{home}", as the rules use it'
            )
        kept = (fact for fact in given if declared is None or fact.column in known)
        own_id = [item_fact(thing.id)] if thing.is_item and thing.id else []
        return tuple(dict.fromkeys([*own_id, *kept]))

    def _read_thing(self, thing: _Thing, schema: Schema, owner: str) -> tuple[Facts, list[str]]:
        facts = self._read_facts(thing, schema)
        lacks = self._doubts.of_lacking(facts, thing.is_item, owner)
        return facts, [*lacks, *self._doubts.of_cells(thing.cells, schema)]


_key = lru_cache(maxsize=1 << 10, typed=True)(key)


def _fields(value: Any, allowed: Sequence[str], where: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise QueryError(f'{where.rstrip(".: ") or "query"}: expected an object with "item" in it')
    fields = _by_key(value, where.rstrip(".: ") or "query")
    for name in fields:
        if name not in allowed:
            hint = did_you_mean(name, allowed) or f"; expected {listed(allowed[:-1], 'or')}"
            raise QueryError(printable(f"{where}{name[:60]}: unknown key{hint}"))
    return fields


def _by_key(value: Mapping[Any, Any], field: str) -> dict[str, Any]:
    found = {_key(name): inner for name, inner in value.items()}
    if len(found) < len(value):
        raise QueryError(f"{field}: two keys differ only in case or spacing")
    return found


def _list(value: Any, field: str) -> Sequence[Any]:
    if value is not None and not isinstance(value, list | tuple):
        raise QueryError(f"{field}: expected a list")
    return value or ()


def _id(value: Any, field: str) -> str:
    try:
        return records.plain(value)
    except ValueError as error:
        raise QueryError(f"{field}: {error}") from None


def _cells(values: Mapping[str, Any], field: str) -> Cells:
    cells = []
    for name, value in values.items():
        try:
            cells.append((name, records.cell(value)))
        except ValueError:
            raise QueryError(
                printable(f"{field}.{name}: expected text, a number or a list of them")
            ) from None
    return tuple(cells)


def _context(value: Any, user: str, field: str) -> _Thing:
    if value is not None and not isinstance(value, Mapping):
        raise QueryError(f'{field}: expected an object such as {{"mood": "sad"}}')
    return _Thing(False, user, _cells(_by_key(value or {}, field), field))


def _item(value: Any, field: str) -> _Thing:
    if not isinstance(value, Mapping):
        return _Thing(True, _id(value, field), ())
    values = _by_key(value, field)
    given = values.pop("id", values.pop("item", None))
    return _Thing(True, _id(given, f"{field}.id"), _cells(values, field))


def _given_id(item: Any) -> Any:
    if not isinstance(item, Mapping):
        return item
    values = _by_key(item, "item")
    return values.get("id", values.get("item"))
