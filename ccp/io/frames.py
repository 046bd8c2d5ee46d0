"""Polars frames as tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from ccp.arrays import in_parallel
from ccp.io import records
from ccp.io.table import UNREADABLE, Column, Table, refuse_too_wide


def coded(texts: pl.LazyFrame, names: Sequence[str]) -> pl.DataFrame:
    """These columns of text as codes. Streamed, a large file's text is never whole in memory."""
    kinds = {name: pl.Categorical(pl.Categories.random()) for name in names}
    return texts.with_columns(pl.col(n).cast(kind) for n, kind in kinds.items()).collect(
        engine="streaming"
    )


def encode(frame: pl.DataFrame, names: Sequence[str]) -> list[Column]:
    """Each column as distinct cells and codes.

    The cells are in order, so that neither threads nor the order of the rows decide it.
    """
    frame = _numbered(frame)
    if texts := [name for name, kind in frame.schema.items() if kind in (pl.String, pl.Enum)]:
        frame = coded(frame.lazy(), texts)
    return in_parallel(lambda named: _column(*named), zip(names, frame, strict=True), len(frame))


def _column(name: str, series: pl.Series) -> Column:
    kind = series.dtype
    if isinstance(kind, pl.Categorical):
        return _of_categories(name, series, kind.categories.to_series())
    # What an extension type stores, such as the number of a pandas period, is not what it means.
    if isinstance(kind, pl.Struct | pl.BaseExtension):
        return Column(name, [UNREADABLE], np.zeros(len(series), np.intp))
    if kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration, pl.Null):
        return records.column(name, series.to_list())
    return _of_values(name, series)


def _of_categories(name: str, series: pl.Series, categories: pl.Series) -> Column:
    found, null = series.to_physical(), len(categories)
    codes = (found.cast(pl.UInt32).fill_null(null) if found.null_count() else found).to_numpy()
    codes = codes.astype(np.intp)
    is_used = np.zeros(null + 1, bool)
    is_used[codes] = True
    used = is_used[:null].nonzero()[0]
    cells = (categories if len(used) == null else categories.gather(used)).to_list()
    order = sorted(range(len(cells)), key=cells.__getitem__)
    place = np.full(null + 1, len(cells), np.int32)
    place[used[order]] = np.arange(len(cells))
    empty = [""] * bool(is_used[null])
    return Column(name, [cells[cell] for cell in order] + empty, place.take(codes), None, {})


def _of_values(name: str, series: pl.Series) -> Column:
    """Numbers, dates and the like. Only the distinct ones become text."""
    distinct = series.unique().drop_nulls().sort()
    places, null = np.arange(len(distinct), dtype=np.int32), len(distinct)
    codes = series.to_physical().replace_strict(
        distinct.to_physical(), places, default=null, return_dtype=pl.Int32
    )
    empty = [""] * bool(series.null_count())
    originals = [*distinct.to_list(), None] if series.dtype.is_numeric() else None
    cells = distinct.cast(pl.String).to_list() + empty
    return Column(name, cells, codes.to_numpy(), originals, _times(distinct, len(empty)))


def _times(distinct: pl.Series, empty: int) -> dict[str, Any]:
    """What reading the cells as dates would give, where the frame knows it already."""
    if distinct.dtype != pl.Datetime or not distinct.dt.year().is_between(1000, 9999).all():
        return {}
    seconds = distinct.dt.replace_time_zone(None).dt.epoch("s").to_numpy()
    seconds = np.append(seconds, [np.nan] * empty).astype(float)
    return {"ymd": (seconds, ~np.isnan(seconds))}


def from_polars(frame: pl.DataFrame | pl.LazyFrame, name: str) -> Table:
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    refuse_too_wide(frame.width, name)
    return Table(name, encode(frame, frame.columns), np.arange(frame.height) + 1)


def _numbered(frame: pl.DataFrame) -> pl.DataFrame:
    """Polars reads a name such as `^a.*$` as a pattern, so users' names stay out of it."""
    return pl.DataFrame([series.alias(f"c{place}") for place, series in enumerate(frame)])
