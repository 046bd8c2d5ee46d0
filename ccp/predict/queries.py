"""Queries given as JSON objects or dicts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

from ccp.dataset.dataset import Dataset
from ccp.dataset.lookup import Catalog
from ccp.dataset.ratings import rating_value
from ccp.dataset.rows import Fact, Facts
from ccp.dataset.schema import Schema, item_fact
from ccp.errors import Contradiction, QueryError, closest, did_you_mean, listed, printable
from ccp.io import records
from ccp.io.table import Cell
from ccp.language.syntax import read_range
from ccp.predict.notes import Notes
from ccp.rules.selectors import Range, Selector
from ccp.rules.statements import NEVER, ONLY, Constraint
from ccp.rules.values import ITEM, canonical, key

Cells: TypeAlias = tuple[tuple[str, Cell], ...]

QUERY_KEYS = ("user", "context", "item", "items", "history", NEVER, ONLY, "rating")
RATING_KEYS = ("item", "context", "rating", "user")
# These hold more than a cell can.
_STRUCTURE = ("context", "items", "history", NEVER, ONLY)
# In characters. A larger context or item is read anew each time, so that the cache stays small.
LARGEST_KEPT = 1000
# What an empty list in a query's `only` allows.
NOTHING = Range(1, 0)


class Thing(NamedTuple):
    """A context or an item as given: the id to look up, and the cells that came with it."""

    is_item: bool
    id: str
    cells: Cells

    def with_cells(self, more: Cells) -> Thing:
        return self._replace(cells=self.cells + more) if more else self


class Past(NamedTuple):
    """`rating` is NaN for a choice without one."""

    context: Facts
    item: Facts
    rating: float


class Asked(NamedTuple):
    """An item of a query. `given_id` is as the caller wrote it."""

    facts: Facts
    thing: Thing
    given_id: Any


class Query(NamedTuple):
    """`given_user` is as the caller wrote it. `items` is None for all that the tables have."""

    user: str
    given_user: Any
    context: Facts
    situation: Thing
    items: list[Asked] | None
    history: list[Past]
    constraints: list[Constraint]
    notes: list[str]

    @property
    def item(self) -> Asked:
        assert self.items
        return self.items[0]


def is_row(record: Any) -> bool:
    """Whether this is a flat row, with a key for each column, rather than a nested query."""
    if not isinstance(record, Mapping) or record.keys() <= _QUERY_KEYS:
        return False
    fields = {_key(name): value for name, value in record.items()}
    extra = fields.keys() - _QUERY_KEYS
    if any(isinstance(fields[name], Mapping) for name in fields.keys() - {NEVER, ONLY}):
        return False
    # A misspelt "history" must not pass for a column of lists.
    return bool(extra) and not any(
        name == "explain" or (isinstance(fields[name], list) and closest(name, _STRUCTURE, 0.75))
        for name in extra
    )


def user_of(query: Any) -> str:
    """The user that a query names, before anything else in it is checked."""
    named = query.items() if isinstance(query, Mapping) else ()
    return next((canonical(value) for name, value in named if key(name) == "user"), "")


class QueryReader:
    def __init__(self, dataset: Dataset, notes: Notes) -> None:
        self._dataset, self._schema, self._notes = dataset, dataset.schema, notes
        self._has_traits = bool(dataset.users.names)
        self._facts = lru_cache(maxsize=1 << 14)(self._read_facts)

    def read(self, query: Any, where: str = "", *, ranking: bool = False) -> Query:
        """`where` starts the name of each field in messages."""
        query, unused = self._nested(query, where, ranking)
        fields = _fields(query, QUERY_KEYS, where)
        user = _id(fields.get("user"), f"{where}user") or self._dataset.unnamed_user
        given = self._given_items(fields, where, ranking)
        situation = _context(fields.get("context"), user, f"{where}context")
        entries = [
            self._past(entry, user, f"{where}history[{place}].")
            for place, entry in enumerate(_list(fields.get("history"), f"{where}history"))
        ]
        # Where a role is undeclared, what the query's own history names counts too.
        opened = frozenset(
            (thing.is_item, name)
            for entry in entries
            for thing in entry[:2]
            if not self._schema.is_declared(thing.is_item)
            for name, _ in thing.cells
        )

        def facts(thing: Thing, field: str) -> Facts:
            # A context differs from user to user only where the tables add to it.
            thing = thing if thing.is_item or self._has_traits else Thing(False, "", thing.cells)
            is_small = (
                len(thing.id) + sum(len(n) + _size(c) for n, c in thing.cells) <= LARGEST_KEPT
            )
            try:
                return (self._facts if is_small else self._read_facts)(thing, opened)
            except ValueError as error:
                raise QueryError(printable(f"{field}: {error}")) from None

        context, items = facts(situation, f"{where}context"), []
        for field, item in given.items():
            thing = _item(item, field)
            items.append(Asked(facts(thing, field), thing.with_cells(unused), _given_id(item)))
        in_history = f"{where}history"
        return Query(
            user,
            fields.get("user"),
            context,
            situation.with_cells(unused),
            None if ranking and fields.get("items") is None else items,
            [Past(facts(c, in_history), facts(i, in_history), rating) for c, i, rating in entries],
            [
                c
                for kind in (NEVER, ONLY)
                if fields.get(kind) is not None
                for c in _constraints(kind, fields[kind], where)
            ],
            self._notes.of_query(user, context, [item.facts for item in items]),
        )

    def _nested(self, query: Any, where: str, ranking: bool) -> tuple[Any, Cells]:
        """And the cells of a flat row that no rule uses, since a constraint may name any."""
        if hasattr(query, "to_dict") and hasattr(query, "index"):
            query = query.to_dict()  # a row of a pandas frame
        if not is_row(query):
            return query, ()
        cells = _by_key(query, where.rstrip(".: ") or "query")
        nested = {
            name: cells.pop(name)
            for name in _STRUCTURE[1:]
            if isinstance(cells.get(name), list | Mapping)
        }
        try:
            user, item, context, attributes = self._dataset.query_columns(tuple(cells))
        except ValueError as error:
            raise QueryError(printable(f"{where}{error}")) from None
        attributes = [] if ranking else attributes
        if item or attributes:
            nested["item"] = {
                "id": cells[item] if item else None,
                **{name: cells[name] for name in attributes},
            }
        context_cells = {name: cells[name] for name in context}
        unused = cells.keys() - {user, item, *context, *attributes}
        nested |= {
            "user": cells[user] if user else None,
            "context": context_cells,
            "rating": cells.get("rating"),
        }
        return nested, _cells({name: cells[name] for name in sorted(unused)}, f"{where}query")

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

    def _past(self, entry: Any, user: str, where: str) -> tuple[Thing, Thing, float]:
        entry = {"item": entry} if isinstance(entry, str | Integral) else entry
        fields = _fields(entry, RATING_KEYS, where)
        if user and _id(fields.get("user"), f"{where}user") not in ("", user):
            raise Contradiction(f"{where}user: the history must be that of the query's user")
        if fields.get("item") is None:
            raise QueryError(f'{where}item: an entry of the history needs an "item"')
        try:
            rating = rating_value(records.plain(fields.get("rating")), self._schema.settings)
        except ValueError as error:
            raise QueryError(printable(f"{where}rating: {error}")) from None
        context = _context(fields.get("context"), user, f"{where}context")
        return context, _item(fields["item"], f"{where}item"), rating

    def _read_facts(self, thing: Thing, opened: frozenset[tuple[bool, str]]) -> Facts:
        """The facts that count. Raises ValueError for a misspelt or misplaced key."""
        schema = self._schema
        known, other = schema.columns(thing.is_item), schema.columns(not thing.is_item)
        catalog = self._dataset.items if thing.is_item else self._dataset.users
        facts = facts_of(thing, schema, catalog)
        named = {fact.column for fact in facts}
        if typo := schema.misspelt(sorted(named - {ITEM}), known.keys() - named):
            raise ValueError(
                f'unknown key "{typo[0]}"; did you mean "{typo[1]}"? If not, add "{typo[1]}": null'
            )
        if misplaced := sorted(named & other.keys() - known.keys() - schema.from_tables):
            home = "context" if thing.is_item else "item"
            raise ValueError(
                f'"{schema.spelling(misplaced[0])}" belongs under "{home}", as the rules use it'
            )
        own_id = [item_fact(thing.id)] if thing.is_item and thing.id else []
        kept = (f for f in facts if f.column in known or (thing.is_item, f.column) in opened)
        return tuple(dict.fromkeys([*own_id, *kept]))


def facts_of(thing: Thing, schema: Schema, catalog: Catalog) -> list[Fact]:
    """What was given, then what the tables add."""
    facts = [fact for source, cell in thing.cells for fact in schema.facts(source, cell)]
    settled = {fact.column for fact in facts if fact.value}
    for source, cell in catalog.cells(thing.id).items():
        facts += [fact for fact in schema.facts(source, cell) if fact.column not in settled]
    return facts


def _size(cell: Cell) -> int:
    return len(cell) if isinstance(cell, str) else len(cell) + sum(map(len, cell))


def _constraints(kind: str, value: Any, where: str) -> list[Constraint]:
    """`{"genre": ["comedy"], "year": "2000.."}`. Each key stands alone, as a line would."""
    if not isinstance(value, Mapping):
        raise QueryError(f'{where}{kind}: expected an object such as {{"genre": ["horror"]}}')
    constraints = []
    for name, cell in _cells(_by_key(value, f"{where}{kind}"), f"{where}{kind}"):
        if not name:
            raise QueryError(f"{where}{kind}: a name cannot be empty")
        texts = cell if not isinstance(cell, str) else [cell] if name == ITEM else cell.split("|")
        members = [text if name == ITEM else read_range(text) or text for text in texts if text]
        # An empty list bars nothing, or allows nothing; null says nothing.
        if members or (kind == ONLY and _by_key(value, kind)[name] not in (None, "")):
            constraints.append(Constraint(kind, [Selector(name, members or NOTHING)]))
    return constraints


_key = lru_cache(maxsize=1 << 10, typed=True)(key)
_QUERY_KEYS = frozenset(QUERY_KEYS)


def _fields(value: Any, allowed: Sequence[str], where: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise QueryError(
            f"{where.rstrip('.: ') or 'query'}: expected an object with {listed(allowed[:3])}"
        )
    fields = _by_key(value, where.rstrip(".: ") or "query")
    for name in fields:
        if name not in allowed:
            hint = did_you_mean(name, allowed) or f"; expected {listed(allowed[:-1], 'or')}"
            raise QueryError(printable(f"{where}{name[:60]}: unknown key{hint}"))
    return fields


def _by_key(value: Mapping[Any, Any], field: str) -> dict[str, Any]:
    found = {_key(name): inner for name, inner in value.items()}
    if len(found) < len(value):
        raise Contradiction(f"{field}: two keys differ only in case or spacing")
    return found


def _list(value: Any, field: str) -> Sequence[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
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


def _context(value: Any, user: str, field: str) -> Thing:
    if value is not None and not isinstance(value, Mapping):
        raise QueryError(f'{field}: expected an object such as {{"mood": "sad"}}')
    return Thing(False, user, _cells(_by_key(value or {}, field), field))


def _item(value: Any, field: str) -> Thing:
    if not isinstance(value, Mapping):
        return Thing(True, _id(value, field), ())
    values = _by_key(value, field)
    given = values.pop("id", values.pop("item", None))
    return Thing(True, _id(given, f"{field}.id"), _cells(values, field))


def _given_id(item: Any) -> Any:
    if not isinstance(item, Mapping):
        return item
    values = _by_key(item, "item")
    return values.get("id", values.get("item"))
