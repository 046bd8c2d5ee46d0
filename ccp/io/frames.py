"""Polars frames as tables."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from ccp.io import records
from ccp.io.table import UNREADABLE, Column, Table, refuse_too_wide


def encode(frame: pl.DataFrame, names: Sequence[str]) -> list[Column]:
    """Each column as distinct cells and codes."""
    frame = _numbered(frame)
    flat = [name for name, kind in frame.schema.items() if _is_flat(kind)]
    texts = frame.select(pl.col(flat).cast(pl.String)) if flat else pl.DataFrame()
    distinct = texts.select(pl.all().unique().drop_nulls().sort().implode())
    codes = texts.select(
        pl.nth(place).cast(pl.Enum(cells[0])).to_physical().cast(pl.Int32).fill_null(len(cells[0]))
        for place, cells in enumerate(distinct)
    )
    columns = []
    for name, series in zip(names, frame, strict=True):
        if series.name not in distinct:
            columns.append(_of_objects(name, series))
            continue
        cells = distinct[series.name][0]
        originals = (
            [*cells.cast(series.dtype).to_list(), None] if series.dtype.is_numeric() else None
        )
        empty = [""] if series.null_count() else []
        columns.append(
            Column(name, cells.to_list() + empty, codes[series.name].to_numpy(), originals, {})
        )
    return columns


def _is_flat(kind: pl.DataType) -> bool:
    is_odd = kind in (pl.Object, pl.Binary, pl.Duration) or isinstance(kind, pl.BaseExtension)
    return not (is_odd or kind.is_nested())


def _of_objects(name: str, series: pl.Series) -> Column:
    # What an extension type stores, such as the number of a pandas period, is not what it means.
    if isinstance(series.dtype, pl.Struct | pl.BaseExtension):
        return Column(name, [UNREADABLE], np.zeros(len(series), np.intp))
    return records.column(name, series.to_list())


def from_polars(frame: pl.DataFrame | pl.LazyFrame, name: str) -> Table:
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    refuse_too_wide(frame.width, name)
    return Table(name, encode(frame, frame.columns), np.arange(frame.height) + 1)


def _numbered(frame: pl.DataFrame) -> pl.DataFrame:
    """Polars reads a name such as `^a.*$` as a pattern, so users' names stay out of it."""
    return pl.DataFrame([series.alias(f"c{place}") for place, series in enumerate(frame)])
