"""Polars frames, and the files that Polars reads whole: Parquet and Excel."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Sequence

import numpy as np
import polars as pl

from ccp.errors import TableError, did_you_mean, listed, option
from ccp.io import files, header, records
from ccp.io.table import Column, Table, refuse_too_wide
from ccp.rules.values import canonical, key


def encode(frame: pl.DataFrame, names: Sequence[str]) -> list[Column]:
    """Each column as distinct cells and codes."""
    flat = [
        n
        for n, kind in frame.schema.items()
        if not (kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration))
    ]
    texts = frame.select(pl.col(flat).cast(pl.String)) if flat else pl.DataFrame()
    distinct = texts.select(pl.all().unique().drop_nulls().sort().implode())
    codes = texts.select(
        pl.nth(place).cast(pl.Enum(cells[0])).to_physical().cast(pl.Int32).fill_null(len(cells[0]))
        for place, cells in enumerate(distinct)
    )
    columns = []
    for name, series in zip(names, frame, strict=True):
        if series.name not in distinct:
            columns.append(records.column(name, series.to_list()))
            continue
        cells = distinct[series.name][0]
        originals = (
            [*cells.cast(series.dtype).to_list(), None] if series.dtype.is_numeric() else None
        )
        empty = [""] if series.null_count() else []
        columns.append(
            Column(name, cells.to_list() + empty, codes[series.name].to_numpy(), originals)
        )
    return columns


def from_polars(frame: pl.DataFrame | pl.LazyFrame, name: str) -> Table:
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    refuse_too_wide(frame.width, name)
    return Table(name, encode(_numbered(frame), frame.columns), np.arange(frame.height) + 1)


def read_parquet(data: bytes, name: str) -> Table:
    try:
        return from_polars(pl.read_parquet(io.BytesIO(data)), name)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise TableError(f"{name} is a damaged Parquet file: {error}") from None


def read_excel(data: bytes, name: str, options: header.Options) -> Table:
    import fastexcel

    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
            files.refuse_past(unpacked, files.MAX_TABLE_BYTES, name)
        book = fastexcel.read_excel(data)
        usual = [
            title for title in book.sheet_names if key(title) == key(options.usual_sheet or "")
        ]
        sheets = {
            title: book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for title in (usual if usual and options.sheet is None else book.sheet_names)
            if options.sheet is None or key(title) == key(options.sheet)
        }
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise TableError(
            f"{name} is not a readable Excel file: {str(error).splitlines()[0]}"
        ) from None
    if not sheets:
        near = did_you_mean(options.sheet or "", book.sheet_names)
        raise TableError(
            f'{name} has no sheet "{options.sheet}", only {listed(book.sheet_names)}{near}'
        )
    tops = {
        title: [[cell or "" for cell in row] for row in sheet.head(header.ROWS_SEARCHED).rows()]
        for title, sheet in sheets.items()
    }
    fit = {
        title: (header.guess(top, options).known_names, bool(top)) for title, top in tops.items()
    }
    best = [title for title in sheets if fit[title] == max(fit.values())]
    if len(best) > 1 and tops[best[0]]:
        raise TableError(f"{name} has the sheets {listed(best)}; choose one with {option('sheet')}")
    names, above = header.locate(tops[best[0]], options, name)
    refuse_too_wide(len(names), name)
    body = sheets[best[0]].slice(above)
    return Table(
        name,
        map(_as_excel_holds, encode(_numbered(body), names)),
        np.arange(body.height) + above + 1,
    )


def _as_excel_holds(column: Column) -> Column:
    """Excel's numbers are floats. Long ones are marked so: as ids, they have lost digits."""
    long = {
        cell
        for cell in column.cells
        if isinstance(cell, str) and len(cell) > 16 and cell.isdecimal()
    }
    if not long or any(canonical(float(cell)) != cell for cell in long):
        return column
    return column._replace(
        originals=[float(str(cell)) if cell in long else cell for cell in column.cells]
    )


def _numbered(frame: pl.DataFrame) -> pl.DataFrame:
    """Polars reads a name such as `^a.*$` as a pattern, so users' names stay out of it."""
    return pl.DataFrame([series.alias(f"c{place}") for place, series in enumerate(frame)])
