"""Reading the body of POST /ratings. What passes here can always be read back as a table."""

from __future__ import annotations

import json
from decimal import Decimal
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

from fastapi import HTTPException

from ccp.dataset.ratings import ids, rating_value
from ccp.dataset.schema import Schema
from ccp.errors import Contradiction, QueryError, TableError, printable
from ccp.io import names, records
from ccp.io.store import Fields, as_row
from ccp.model import Model
from ccp.rules.values import canonical, key
from ccp.server import bodies
from ccp.server.bodies import MAX_EVENTS, validated
from ccp.server.http import document


class Event(NamedTuple):
    """`text` is the JSON that the store keeps. `names` are its contexts and attributes, by key."""

    id: str | None
    user: str
    text: str
    names: set[str]


def read_events(model: Model, body: bytes) -> list[Event]:
    given, _, single = document(body, MAX_EVENTS)
    if len(given) > MAX_EVENTS:
        raise HTTPException(413, f"body: more events than the limit of {MAX_EVENTS:,}")
    return [_event(model, one, "" if single else f"event {n}: ") for n, one in enumerate(given, 1)]


def _event(model: Model, given: Any, where: str) -> Event:
    validated(bodies.Event, given, model.settings, where)
    event = {key(name): value for name, value in given.items()}
    item = event["item"] if isinstance(event["item"], dict) else {"id": event["item"]}
    item_ids = [value for name, value in item.items() if key(name) in ("id", "item")]
    if len(event) < len(given) or len(item_ids) > 1:
        raise Contradiction(f"{where}two keys say the same thing")
    fields: Fields = {
        "user": event["user"],
        "item": item_ids[0],
        "rating": event.get("rating"),
        "context": event.get("context") or {},
        "attributes": {n: value for n, value in item.items() if key(n) not in ("id", "item")},
    }
    check(model, fields, where)
    return Event(
        None if event.get("id") is None else canonical(event["id"]),
        canonical(fields["user"]),
        json.dumps(_plain(fields), sort_keys=True, separators=(",", ":")),
        names_in(fields),
    )


def names_in(fields: Fields) -> set[str]:
    return set(map(key, [*fields["context"], *fields["attributes"]]))


def check(model: Model, fields: Fields, where: str = "") -> None:
    """Raises QueryError unless these rules can read the event, as a query and as a row."""
    context, attributes, dataset = fields["context"], fields["attributes"], model.dataset
    item = {"id": fields["item"], **attributes}
    model.reader.read({"user": fields["user"], "item": item, "context": context}, where)
    if len(names_in(fields)) < len(context) + len(attributes):
        raise Contradiction(f"{where}a context and an attribute have the same name")
    if taken := sorted(names_in(fields) & set(names.KEY_ROLES)):
        raise QueryError(f'{where}"{taken[0]}" belongs beside "context", not in it or in "item"')
    row, schema = as_row(fields), dataset.schema
    try:
        rating_value(records.plain(fields["rating"]), model.settings)
    except ValueError as error:
        raise QueryError(f"{where}rating: {error}") from None
    try:
        dataset.query_columns(tuple(row))
        _refuse_rival_names(tuple(row), schema)
        if any("+" in str(row[role]) for role in ("user", "item")):  # as in 1.2E+15
            table = records.from_records([row], "the event")
            ids(table, table.columns["user"]), ids(table, table.columns["item"])
    except (ValueError, TableError) as error:
        raise QueryError(printable(f"{where}{error}")) from None


@lru_cache(maxsize=256)
def _refuse_rival_names(columns: tuple[str, ...], schema: Schema) -> None:
    """Under these rules, or when the store is mined, "user_id" would be taken for the user."""
    in_use = schema.context.keys() | schema.attributes.keys()
    for role, declared in product(names.KEY_ROLES, (schema.roles, {})):
        if (name := names.find(columns, role, declared, in_use)) not in (role, None):
            raise ValueError(f'"{name}" would be read as the {role}; give it another name')


def _plain(value: Any) -> Any:
    """With each value spelled one way, so that an event sent again has the same text."""
    if isinstance(value, dict):
        return {name: _plain(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, str):
        return canonical(value)
    if not isinstance(value, Decimal):
        return value
    text = canonical(value)
    return int(text) if text.lstrip("-").isdigit() else text
