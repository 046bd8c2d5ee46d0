"""The one way in for a table, whatever its form."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np

from ccp.errors import TableError, counted
from ccp.io import arff, files, jsontext, layouts, records
from ccp.io.header import Options
from ccp.io.names import role_of
from ccp.io.table import UNREADABLE, Column, Table, text
from ccp.rules.settings import names


class Frame(Protocol):
    """A pandas or Polars frame."""

    @property
    def columns(self) -> Any: ...


TableLike: TypeAlias = "files.PathLike | Frame | Table | Iterable[Mapping[str, Any]]"
TablesLike: TypeAlias = "TableLike | Sequence[TableLike] | None"

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read_table(source: TableLike, options: Options | None = None) -> Table:
    """Read a table once, to use it for several models.

    `book.xlsx#Films` picks a sheet, `all.zip#films.csv` a file, and `shop.db#orders` or
    `postgresql://host/shop#orders` a table of a database. `films.dat#item,title` names the columns.
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        found = read_file(source, options or Options(), as_table=True)
        assert isinstance(found, Table)
        return found
    return layouts.compact(_readable(_of_python(source)))


def _of_python(source: Any) -> Table:
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "polars" in libraries and hasattr(source, "collect_schema"):
        from ccp.io import frames

        return frames.from_polars(source, "the table")
    if "pandas" in libraries and hasattr(source, "columns"):
        return records.from_pandas(source, "the table")
    if isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        return records.from_records(list(source), "the table")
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


def read_file(
    path: files.PathLike, options: Options, as_table: bool = False
) -> Table | jsontext.Document:
    """The content decides the format, so that a pipe or a wrong ending does no harm.

    JSON may hold queries, so it stays a document unless it is wanted `as_table`.
    """
    if files.is_url(path):
        place, _, part = os.fspath(path).rpartition("#")
        has_part = place and "@" not in part  # or else the # is in a password
        return _read_database(*((place, part) if has_part else (os.fspath(path), options.sheet)))
    path, part = _file_and_part(os.fspath(path))
    if "," in part:
        options = options._replace(header=names(part), usual_sheet=part)
    elif part:
        options = options._replace(sheet=part)
    if path != "-" and files.is_sqlite(path):
        return _read_database(path, options.sheet)
    name = files.display_name(path)
    if path.lower().endswith(".ccp"):
        raise TableError(
            f"{name} is a rule file, not a query or a table; are the arguments swapped?"
        )
    is_json = path.lower().endswith((".json", ".jsonl", ".ndjson"))
    data = files.read_bytes(path, files.MAX_TEXT_BYTES if is_json else files.MAX_TABLE_BYTES)
    if data.startswith(_ZIP):
        from ccp.io.archives import unzipped

        if (inner := unzipped(data, name, options.sheet)) is not None:
            name += f"#{options.sheet}" if options.sheet else ""
            data, options = inner, options._replace(sheet=None)
            if data.startswith(_ZIP) and unzipped(data, name, None) is not None:
                raise TableError(f"{name} is a zip file within a zip file; unpack it first")
    if data.startswith(b"PAR1"):
        from ccp.io import parquet

        return _tidy(parquet.read(data, name))
    if data.startswith((_ZIP, _OLD_EXCEL)):
        from ccp.io import excel

        return _tidy(excel.read(data, name, options))
    content, encoding = files.decoded(data, name, options.encoding, options.usual_encoding)
    del data
    if is_json or jsontext.looks_like_json(content):
        files.refuse_past(len(content), files.MAX_TEXT_BYTES, name)
        document = jsontext.read(content, name)
        if not as_table:
            return document
        table = records.from_records(document.records, name, document.lines)
    elif arff.looks_like_arff(content):
        table = arff.read(content, name)
    else:
        from ccp.io import delimited

        table = delimited.read(content, name, options)
    if not encoding.startswith("utf-8"):
        table.notes = [f"{name} is read as {encoding}, not UTF-8", *table.notes]
    return _tidy(table)


def _file_and_part(path: str) -> tuple[str, str]:
    """`book.xlsx#Films`. Both the file's name and the sheet's may have a # of their own."""
    file = path
    while "#" in file and not os.path.lexists(file):
        file = file.rpartition("#")[0]
    return (file, path[len(file) + 1 :]) if Path(file).is_file() else (path, "")


def _read_database(place: str, table: str | None) -> Table:
    try:
        from ccp.io import database
    except ModuleNotFoundError as error:
        raise TableError(
            f"reading {files.display_name(place)} needs {error.name}, from the database extra. "
            'In the checkout of ccp-rules, run: pip install ".[database]"'
        ) from None
    return _readable(database.read(place, table))


def _readable(table: Table) -> Table:
    """Without the cells that hold nested values, and the columns that hold nothing else."""
    for name, column in list(table.columns.items()):
        if UNREADABLE not in column.cells:
            continue
        if role_of(column.name):
            raise table.fault(column, column.cells.index(UNREADABLE), "expected text or a number")
        rows = counted(int(column.where(lambda cell: cell == UNREADABLE).sum()), "row")
        cells = ["" if cell == UNREADABLE else cell for cell in column.cells]
        if any(cells):
            table.columns[name] = Column(column.name, cells, column.codes)
        else:
            del table.columns[name]
        note = f'"{column.name}" is set aside in {rows}: its values are not text, numbers or lists'
        table.notes = [*table.notes, f"{table.name}: {note}"]
    return table


def _tidy(table: Table) -> Table:
    """Without blank rows or repeats of the header, and with one column for each dimension."""
    table = _readable(table)
    blank, repeated = np.ones((2, len(table)), bool)
    for column in table.columns.values():
        if blank.any():
            blank &= ~column.where(text)
        if repeated.any():
            repeated &= column.where({column.name}.__contains__)
    if (blank | repeated).any():
        table = table.take((~(blank | repeated)).nonzero()[0])
    return layouts.compact(table)
