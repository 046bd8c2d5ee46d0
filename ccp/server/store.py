"""Writing to a store, and following what others write to it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import sqlalchemy as sa

from ccp.errors import Contradiction
from ccp.io import files
from ccp.io.connections import PATIENCE, DatabaseError, engine_for, faults_of, url_of
from ccp.io.store import EVENTS, FORMAT, HEAD, METADATA, digest, require_known_format
from ccp.server.events import Event

_SETTINGS = {
    # A commit is on the disk before it is acknowledged, and erased rows are overwritten.
    "sqlite": ["PRAGMA synchronous = FULL", "PRAGMA secure_delete = ON"],
    # A replica that hangs in a transaction must not hold up the others.
    "postgresql": [
        f"SET lock_timeout = '{PATIENCE}s'",
        f"SET idle_in_transaction_session_timeout = '{10 * PATIENCE}s'",
    ],
}
# Servers that start together take turns at making the tables.
_TAKE_TURNS = {
    "sqlite": ["PRAGMA journal_mode = WAL", "BEGIN IMMEDIATE"],
    "postgresql": ["SELECT pg_advisory_xact_lock(hashtext('ccp_store'))"],
}
_RESERVE = (
    HEAD.update()
    .values(last_number=HEAD.c.last_number + sa.bindparam("count"))
    .returning(HEAD.c.last_number)
)
_WITH_IDS = sa.select(EVENTS.c.id_digest, EVENTS.c.number, EVENTS.c.fields).where(
    EVENTS.c.id_digest.in_(sa.bindparam("ids", expanding=True))
)
_SINCE = (
    sa.select(EVENTS.c.number, EVENTS.c.user_digest, EVENTS.c.fields)
    .where(EVENTS.c.number > sa.bindparam("number"))
    .order_by(EVENTS.c.number)
)
_INSERT = EVENTS.insert()


class Receipt(NamedTuple):
    """So many `events` were stored, or erased. Whoever has read up to `number` has seen it."""

    events: int
    number: int


class _Held(NamedTuple):
    number: int
    text: str | None


class Store:
    """Each method is one transaction, and raises DatabaseError if the database fails it."""

    def __init__(self, place: str) -> None:
        url = url_of(place)
        self._place, self._kind = place, url.get_backend_name()
        if self._kind not in _SETTINGS or (self._kind == "sqlite" and not url.database):
            raise DatabaseError(
                f"{files.display_name(place)}: a store is a SQLite file or a postgresql:// URL"
            )
        self._begun: dict[object, float] = {}
        self._file = Path(url.database or "") if self._kind == "sqlite" else None
        if self._file:
            with suppress(OSError):  # it is there already, or connecting will say why not
                self._file.touch(0o600, exist_ok=False)
        self._engine = engine_for(place)
        sa.event.listen(self._engine, "connect", self._set_up)
        with faults_of(place, "open the store"), self._engine.begin() as connection:
            for statement in _TAKE_TURNS[self._kind]:
                connection.exec_driver_sql(statement)
            if not sa.inspect(connection).has_table(HEAD.name):
                METADATA.create_all(connection)
                connection.execute(HEAD.insert(), {"format": FORMAT, "last_number": 0})
            require_known_format(connection, files.display_name(place))
        self._inode = self._find_inode()

    def _set_up(self, connection: Any, _: object) -> None:
        for statement in _SETTINGS[self._kind]:
            connection.execute(statement)
        connection.commit()

    def _find_inode(self) -> int | None:
        with suppress(OSError):
            return self._file.stat().st_ino if self._file else None
        return None

    @contextmanager
    def _transaction(self, doing: str) -> Iterator[sa.Connection]:
        # SQLite would go on writing to a file that no name leads to.
        if self._find_inode() != self._inode:
            raise DatabaseError(f"cannot {doing} {self._place}: it was moved; restart the server")
        self._begun[this := object()] = monotonic()
        try:
            with faults_of(self._place, doing), self._engine.begin() as connection:
                yield connection
        finally:
            del self._begun[this]

    @property
    def hangs(self) -> bool:
        """A database that is frozen raises no error."""
        return any(monotonic() - start > PATIENCE + 1 for start in list(self._begun.values()))

    def add(self, batches: Sequence[Sequence[Event]]) -> list[Receipt | Contradiction]:
        """One commit for them all. Each batch is stored whole, or else not at all."""
        count, now = sum(map(len, batches)), datetime.now(UTC).isoformat(timespec="milliseconds")
        ids = [digest(event.id) for batch in batches for event in batch if event.id]
        with self._transaction("write to") as connection:
            number = connection.execute(_RESERVE, {"count": count}).scalar_one() - count
            found = connection.execute(_WITH_IDS, {"ids": ids}).all() if ids else []
            held = {row.id_digest: _Held(row.number, row.fields) for row in found}
            rows: list[dict[str, Any]] = []
            receipts: list[Receipt | Contradiction] = []
            for batch in batches:
                try:
                    new, last = _new_rows(batch, held, number + len(rows))
                except Contradiction as error:
                    receipts.append(error)
                else:
                    rows += (row | {"received": now} for row in new)
                    receipts.append(Receipt(len(new), last))
            if rows:
                connection.execute(_INSERT, rows)
        return receipts

    def erase(self, user: str) -> Receipt:
        """The ids of their events stay as digests, so that a late retry brings nothing back."""
        theirs = EVENTS.c.user_digest == digest(user)
        with self._transaction("write to") as connection:
            number = connection.execute(_RESERVE, {"count": 1}).scalar_one()
            connection.execute(EVENTS.delete().where(theirs, EVENTS.c.fields.is_(None)))
            without_ids = EVENTS.delete().where(theirs, EVENTS.c.id_digest.is_(None))
            blanked = EVENTS.update().where(theirs)
            count = connection.execute(without_ids).rowcount
            count += connection.execute(
                blanked.values(user_digest=None, received=None, fields=None)
            ).rowcount
            connection.execute(_INSERT, {"number": number, "user_digest": digest(user)})
        if self._file:
            with self._transaction("write to") as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")  # old pages are there
        return Receipt(count, number)

    def since(self, number: int) -> Sequence[Any] | None:
        """The later rows. None if the store has gone back, as when a backup is restored."""
        with self._transaction("read") as connection:
            if rows := connection.execute(_SINCE, {"number": number}).all():
                return rows
            last = connection.execute(sa.select(HEAD.c.last_number)).scalar_one()
            return None if last < number else []

    def without_folder(self, message: str) -> str:
        """Clients see the file's name, but not where it is."""
        return message.replace(self._place, self._file.name) if self._file else message

    def close(self) -> None:
        self._engine.dispose()


def is_same(store: str, table: str) -> bool:
    """Whether a table that names no part of a database is this store."""

    def place(given: str) -> object:
        url = url_of(given)
        return Path(url.database or "").resolve() if url.get_backend_name() == "sqlite" else url

    return place(store) == place(table)


def _new_rows(
    batch: Sequence[Event], held: dict[str, _Held], number: int
) -> tuple[list[dict[str, Any]], int]:
    """The rows to insert, numbered on from `number`, and the highest number of the batch's events.

    Their ids are added to `held`.
    """
    rows: list[dict[str, Any]] = []
    own: dict[str, _Held] = {}
    last = 0
    for event in batch:
        id_digest = digest(event.id) if event.id else None
        if id_digest and (earlier := own.get(id_digest) or held.get(id_digest)):
            if earlier.text not in (None, event.text):
                raise Contradiction(f'id: another event has the id "{event.id}"')
            last = max(last, earlier.number)
            continue
        last = number + len(rows) + 1
        user = digest(event.user)
        rows.append(
            {"number": last, "id_digest": id_digest, "user_digest": user, "fields": event.text}
        )
        if id_digest:
            own[id_digest] = _Held(last, event.text)
    held |= own
    return rows, last
