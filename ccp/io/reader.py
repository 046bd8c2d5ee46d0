"""The one way in for a table, whatever its form."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias, cast

import numpy as np

from ccp.errors import TableError
from ccp.io import files, jsontext, layouts, records
from ccp.io.header import Options
from ccp.io.table import Table, text
from ccp.rules.settings import names


class Frame(Protocol):
    """A pandas or Polars frame."""

    @property
    def columns(self) -> Any: ...


TableLike: TypeAlias = "files.PathLike | Frame | Table | Iterable[Mapping[str, Any]]"
TablesLike: TypeAlias = "TableLike | Sequence[TableLike] | None"

_EXCEL = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(source: TableLike, options: Options | None = None) -> Table:
    """Read a table once, to use it for several models.

    `book.xlsx#Films` picks a sheet, `shop.db#orders` or `postgresql://host/shop#orders` a table
    of a database, and `films.dat#item,title` names the columns.
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        found = read_file(source, options or Options())
        if isinstance(found, Table):
            return found
        return _tidy(records.from_records(found.records, files.display_name(source), found.lines))
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "polars" in libraries and hasattr(source, "collect_schema"):
        from ccp.io import frames

        return layouts.compact(frames.from_polars(cast(Any, source), "the table"))
    if "pandas" in libraries and hasattr(source, "columns"):
        return layouts.compact(records.from_pandas(source, "the table"))
    if isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        return layouts.compact(records.from_records(list(source), "the table"))
    raise TableError(
        f"expected a path, a data frame or a list of dicts, not {type(source).__name__}"
    )


def read_tables(sources: TablesLike, options: Options) -> list[Table]:
    """None, one table, or a list of tables. A list of dicts is one table."""
    if sources is None:
        return []
    is_several = isinstance(sources, list | tuple) and not any(
        isinstance(s, Mapping) for s in sources[:1]
    )
    several: Any = sources if is_several else [sources]
    tables = [read_table(source, options) for source in several]
    # A store has no columns until its first event; beside other tables, that is no fault.
    return [table for table in tables if table.columns] or tables


def read_file(path: files.PathLike, options: Options) -> Table | jsontext.Document:
    """The content decides the format, so that a pipe or a wrong ending does no harm."""
    book, _, part = os.fspath(path).rpartition("#")
    if files.is_url(path):
        has_part = book and "@" not in part  # or else the # is in a password
        return _read_database(*((book, part) if has_part else (os.fspath(path), options.sheet)))
    if book and not os.path.lexists(path) and Path(book).is_file():
        path, options = (
            book,
            options._replace(header=names(part)) if "," in part else options._replace(sheet=part),
        )
    if path != "-" and files.is_sqlite(path):
        return _read_database(os.fspath(path), options.sheet)
    name = files.display_name(path)
    is_json = name.lower().endswith((".json", ".jsonl", ".ndjson"))
    if name.lower().endswith(".ccp"):
        raise TableError(
            f"{name} is a rule file, not a query or a table; are the arguments swapped?"
        )
    data = files.read_bytes(path, files.MAX_TEXT_BYTES if is_json else files.MAX_TABLE_BYTES)
    if data.startswith((b"PAR1", *_EXCEL)):
        from ccp.io import frames

        if data.startswith(b"PAR1"):
            return _tidy(frames.read_parquet(data, name))
        return _tidy(frames.read_excel(data, name, options))
    content = files.decode(data, name, options.encoding, options.usual_encoding)
    del data
    if is_json or jsontext.looks_like_json(content):
        files.refuse_past(len(content), files.MAX_TEXT_BYTES, name)
        return jsontext.read(content, name)
    from ccp.io import delimited

    return _tidy(delimited.read(content, name, options))


def _read_database(place: str, table: str | None) -> Table:
    try:
        from ccp.io import database
    except ModuleNotFoundError as error:
        raise TableError(
            f"reading {files.display_name(place)} needs {error.name}, from the database extra. "
            'In the checkout of ccp-rules, run: pip install ".[database]"'
        ) from None
    return database.read(place, table)


def _tidy(table: Table) -> Table:
    """Without blank rows or repeats of the header, and with one column for each dimension."""
    blank, repeated = np.ones((2, len(table)), bool)
    for column in table.columns.values():
        if blank.any():
            blank &= ~column.where(text)
        if repeated.any():
            repeated &= column.where({column.name}.__contains__)
    if (blank | repeated).any():
        table = table.take((~(blank | repeated)).nonzero()[0])
    return layouts.compact(table)
