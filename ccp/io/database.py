"""A table or a view of a database, or the events of a store. Needs the `database` extra."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import sqlalchemy as sa

from ccp.errors import TableError, listed
from ccp.io import files, layouts, records, store
from ccp.io.connections import engine_for, faults_of
from ccp.io.table import Table, concatenated, refuse_too_wide
from ccp.rules.values import key

MAX_CELLS = 200_000_000


def read(place: str, wanted: str | None) -> Table:
    """Without a `wanted` table: the store if there is one, or else the only table."""
    name, engine = files.display_name(place), engine_for(place)
    try:
        with faults_of(place), engine.connect() as connection:
            inspector = sa.inspect(connection)
            present = sorted({*inspector.get_table_names(), *inspector.get_view_names()})
            if not wanted and store.HEAD.name in present:
                parts = list(store.read(connection.execution_options(stream_results=True), name))
                return concatenated(parts) if parts else records.from_records([], name)
            table = _chosen(inspector, present, wanted, name)
            parts = list(_parts(connection, table, f"{name}#{wanted or table.name}"))
            return layouts.compact(concatenated(parts))
    finally:
        engine.dispose()


def _chosen(
    inspector: sa.Inspector, present: list[str], wanted: str | None, name: str
) -> sa.TableClause:
    if not present and not wanted:
        raise TableError(f"{name} has no tables")
    if not wanted:
        if len(present) == 1:
            return sa.table(present[0])
        raise TableError(
            f"{name} has the tables {listed(present)}; name one, as in {name}#{present[0]}"
        )
    wanted = wanted if wanted in present else {key(t): t for t in present}.get(key(wanted), wanted)
    if inspector.has_table(wanted):
        return sa.table(wanted)
    schema, _, table = wanted.partition(".")
    if schema in inspector.get_schema_names() and inspector.has_table(table, schema):
        return sa.table(table, schema=schema)
    raise TableError(f'{name} has no table "{wanted}"; it has {listed(present) or "none"}')


def _parts(connection: sa.Connection, table: sa.TableClause, name: str) -> Iterator[Table]:
    # With no types declared, values come as they are stored; SQLite holds to no type anyway.
    everything = sa.select(sa.text("*")).select_from(table)
    result = connection.execute(everything.execution_options(stream_results=True))
    header, done = list(result.keys()), 0
    refuse_too_wide(len(header), name)
    for rows in result.partitions(store.ROWS_AT_ONCE):
        if (done + len(rows)) * len(header) > MAX_CELLS:
            raise TableError(f"{name} has more than {MAX_CELLS:,} cells; read a view of fewer")
        values = zip(*rows, strict=True)
        yield Table(name, map(records.column, header, values), np.arange(len(rows)) + done + 1)
        done += len(rows)
    if not done:
        yield Table(name, (records.column(column, []) for column in header), np.arange(0))
