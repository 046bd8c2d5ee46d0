"""Parquet files. A few megabytes can hold any number of rows, so the size is checked first."""

from __future__ import annotations

import os
import re
from base64 import b64decode
from io import BytesIO

import polars as pl

from ccp.errors import TableError
from ccp.io.frames import from_polars
from ccp.io.table import Table, refuse_too_wide

MAX_ROWS, MAX_CELLS = 50_000_000, 500_000_000

_OFFSET = r"([-+])(\d\d):(\d\d)"
_ANY_TIME_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"


def read(data: bytes, name: str) -> Table:
    try:
        schema = b64decode(pl.read_parquet_metadata(BytesIO(data)).get("ARROW:schema", ""))
        has_offset = re.search(_OFFSET.encode(), schema)
        return from_polars((_read_with_offsets if has_offset else _read)(data, name), name)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise TableError(
            f"{name} is a damaged Parquet file, or one that cannot be read: {cause}"
        ) from None


def _read(data: bytes, name: str) -> pl.DataFrame:
    scan = pl.scan_parquet(BytesIO(data))
    rows, width = scan.select(pl.len()).collect().item(), scan.collect_schema().len()
    refuse_too_wide(width, name)
    if rows > MAX_ROWS or rows * width > MAX_CELLS:
        raise TableError(
            f"{name} has {rows:,} rows of {width:,} columns; "
            f"the limit is {MAX_ROWS:,} rows and {MAX_CELLS:,} cells"
        )
    return scan.collect()


def _read_with_offsets(data: bytes, name: str) -> pl.DataFrame:
    """Polars panics at a time zone such as +05:30, unless its check is turned off."""
    before = os.environ.get(_ANY_TIME_ZONE)
    os.environ[_ANY_TIME_ZONE] = "1"
    try:
        return pl.DataFrame([_on_the_writers_clock(series) for series in _read(data, name)])
    finally:
        if before is None:
            os.environ.pop(_ANY_TIME_ZONE, None)
        else:
            os.environ[_ANY_TIME_ZONE] = before


def _on_the_writers_clock(series: pl.Series) -> pl.Series:
    kind = series.dtype
    if not (
        isinstance(kind, pl.Datetime) and (offset := re.fullmatch(_OFFSET, kind.time_zone or ""))
    ):
        return series
    sign, hours, minutes = offset.groups()
    in_utc = series.to_physical().cast(pl.Datetime(kind.time_unit))
    return in_utc.dt.offset_by(f"{sign.strip('+')}{hours}h{minutes}m")
