"""The format of a store: the events that the service was sent, in the order of their commits."""

from __future__ import annotations

import json
from collections.abc import Iterator
from hashlib import sha256
from typing import Any, TypedDict

import sqlalchemy as sa

from ccp.errors import TableError
from ccp.io import records
from ccp.io.table import Table

FORMAT = 1
ROWS_AT_ONCE = 50_000

METADATA = sa.MetaData()
# One row. Writers lock it to number their events, so no event is seen before an earlier one.
HEAD = sa.Table(
    "ccp_store",
    METADATA,
    sa.Column("format", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("last_number", sa.BigInteger, nullable=False),
)
# `fields` is JSON. Without it, a row says that its user was erased; without a user too, it only
# remembers that an erased event had this id.
EVENTS = sa.Table(
    "ccp_events",
    METADATA,
    sa.Column(
        "number",
        sa.BigInteger().with_variant(sa.Integer, "sqlite"),
        primary_key=True,
        autoincrement=False,
    ),
    sa.Column("id_digest", sa.String(32), unique=True),
    sa.Column("user_digest", sa.String(32), index=True),
    sa.Column("received", sa.String(32)),
    sa.Column("fields", sa.Text),
)


class Fields(TypedDict):
    """A number that is not whole is kept as text, with all its digits."""

    user: str | int
    item: str | int
    rating: str | int | None
    context: dict[str, Any]
    attributes: dict[str, Any]


def digest(one_id: str) -> str:
    """It finds an id again, without spelling it out after its rows are gone."""
    return sha256(one_id.encode(errors="surrogatepass")).hexdigest()[:32]


def as_row(fields: Fields) -> dict[str, Any]:
    rating = {} if fields["rating"] in (None, "") else {"rating": fields["rating"]}
    who = {"user": fields["user"], "item": fields["item"]}
    return who | rating | fields["context"] | fields["attributes"]


def require_known_format(connection: sa.Connection, name: str) -> None:
    found = connection.scalar(sa.select(HEAD.c.format))
    if found != FORMAT:
        raise TableError(
            f"{name} is a store of format {found}, and this version of ccp knows format {FORMAT}; "
            "upgrade ccp"
        )


def read(connection: sa.Connection, name: str) -> Iterator[Table]:
    require_known_format(connection, name)
    events = sa.select(EVENTS.c.number, EVENTS.c.fields).where(EVENTS.c.fields.is_not(None))
    for part in connection.execute(events.order_by(EVENTS.c.number)).partitions(ROWS_AT_ONCE):
        rows = [as_row(json.loads(event.fields)) for event in part]
        yield records.from_records(rows, name, [event.number for event in part])
