"""Tables from Python values: lists of dicts, JSON Lines and pandas frames."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ccp.arrays import ints
from ccp.errors import TableError
from ccp.io.table import UNREADABLE, Cell, Column, Table, refuse_too_wide
from ccp.rules.values import canonical, key

_SEVERAL = (list, tuple, set, frozenset, np.ndarray)


def cell(value: Any) -> Cell:
    """Raises ValueError for a value that is neither plain nor a list of plain ones."""
    if isinstance(value, str):
        return value
    if isinstance(value, _SEVERAL):
        return tuple(map(plain, value)) or ""
    return plain(value)


def plain(value: Any) -> str:
    if isinstance(value, str | int):
        return canonical(value)
    if isinstance(value, bytes):
        return canonical(_of_bytes(value))
    if isinstance(value, (Mapping, *_SEVERAL)):
        raise ValueError("expected text or a number")
    # NaN and NaT differ from themselves; pandas' NA cannot even be compared.
    missing = value is None or type(value).__name__ == "NAType" or value != value
    return "" if missing else canonical(value)


def _of_bytes(value: bytes) -> str:
    """Older writers of Parquet store text as bytes; other bytes are ids."""
    text = value.decode(errors="surrogateescape")
    if "".join(text.split()).isprintable():
        return text
    digits = value.hex()
    return re.sub(r"^(.{8})(.{4})(.{4})(.{4})(?=.{12}$)", r"\1-\2-\3-\4-", digits)  # as a UUID


def column(name: str, values: Iterable[Any]) -> Column:
    number: dict[Cell, int] = {}
    codes: list[int] = []
    originals: list[Any] = []
    for value in values:
        try:
            found = cell(value)
        except ValueError:
            found = UNREADABLE
        codes.append(number.setdefault(found, len(number)))
        if len(originals) < len(number):
            originals.append(found if isinstance(value, bytes) else value)
    return Column(name, list(number), ints(codes), originals)


def from_records(records: Sequence[Any], name: str, lines: Sequence[int] | None = None) -> Table:
    """A record may be flat, or nested as a query is."""
    lines = lines or range(1, len(records) + 1)
    values: dict[str, tuple[str, list[Any]]] = {}
    for row, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise TableError(f"{name}, line {lines[row]}: expected an object with named values")
        for field, value in _flat(record):
            if (folded := key(field)) not in values:
                refuse_too_wide(len(values) + 1, name)
                values[folded] = (str(field), [None] * len(records))
            values[folded][1][row] = value
    if any(list(record) != list(records[0]) for record in records):
        values = dict(sorted(values.items()))  # or else the order of the rows would decide
    return Table(name, [column(*named) for named in values.values()], ints(lines))


def _flat(record: Mapping[Any, Any]) -> Iterable[tuple[Any, Any]]:
    for field, value in record.items():
        if isinstance(value, Mapping) and key(field) in ("item", "context"):
            yield from ((field if key(k) == "id" else k, v) for k, v in value.items())
        elif isinstance(value, Mapping) and key(field) == "user":
            yield from ((field if key(k) == "id" else f"user_{k}", v) for k, v in value.items())
        else:
            yield field, value


def from_pandas(frame: Any, name: str) -> Table:
    refuse_too_wide(frame.shape[1], name)
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = []
    for label, series in frame.items():
        # Arrow's lists and structs have the kind of objects, and cannot be factorised either.
        if series.dtype == object or (
            series.dtype.kind in "OV" and hasattr(series.dtype, "pyarrow_dtype")
        ):
            columns.append(column(str(label), series.tolist()))
            continue
        codes, distinct = series.factorize(use_na_sentinel=False)
        # Through numpy, a float32 0.1 is still spelled 0.1.
        narrow = getattr(distinct.dtype, "numpy_dtype", distinct.dtype) == np.float32
        values = distinct.to_numpy(np.float32, na_value=np.nan) if narrow else distinct.tolist()
        cells = [cell(value) for value in values]
        columns.append(Column(str(label), cells, codes, distinct.tolist()))
    return Table(name, columns, np.arange(len(frame)) + 1)
