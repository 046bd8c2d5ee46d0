"""Workbooks: which sheet, and what its cells meant before they became text."""

from __future__ import annotations

import re
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from ccp.errors import TableError, did_you_mean, listed, option
from ccp.io import header
from ccp.io.frames import encode
from ccp.io.table import Cell, Column, Table, refuse_too_wide
from ccp.rules.values import key

# Excel keeps this many digits of a number.
DIGITS = 15

_STAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?")
# The day on which a time without a date falls.
_NO_DATE, _NO_TIME = "1899-12-31 ", " 00:00:00"


def read(data: bytes, name: str, options: header.Options) -> Table:
    try:
        book = fastexcel.read_excel(data)
        title, sheet = _chosen(_sheets(book, name, options), name, options)
        names, above = header.locate(_top(sheet), options, name)
        refuse_too_wide(len(names), name)
        body = sheet.slice(above)
        columns = [_as_shown(column) for column in encode(body, names)]
        for place in _with_long_numbers(book, title, above, columns):
            cells = columns[place].cells
            floats = [float(str(cell)) if _is_long(cell) else cell for cell in cells]
            columns[place] = columns[place]._replace(originals=floats)
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise TableError(f"{name} is not a readable Excel file: {cause}") from None
    return Table(name, columns, np.arange(body.height) + above + 1)


def _sheets(book: Any, name: str, options: header.Options) -> dict[str, pl.DataFrame]:
    """The sheet that is named, or else all that can be seen. A chart is an empty sheet."""
    wanted = key(options.sheet or options.usual_sheet or "")
    named = [title for title in book.sheet_names if key(title) == wanted]
    if options.sheet and not named:
        near = did_you_mean(options.sheet, book.sheet_names)
        raise TableError(
            f'{name} has no sheet "{options.sheet}", only {listed(book.sheet_names)}{near}'
        )
    sheets = (
        book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        for title in named or book.sheet_names
    )
    return {
        sheet.name: sheet.to_polars() for sheet in sheets if named or sheet.visible == "visible"
    }


def _top(sheet: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in sheet.head(header.ROWS_SEARCHED).rows()]


def _chosen(
    sheets: dict[str, pl.DataFrame], name: str, options: header.Options
) -> tuple[str, pl.DataFrame]:
    fit = {
        title: header.guess(_top(sheet), options).known_names
        for title, sheet in sheets.items()
        if sheet.height
    }
    best = [title for title in fit if fit[title] == max(fit.values())]
    if not best:
        raise TableError(f"{name} is empty")
    if len(best) > 1:
        raise TableError(f"{name} has the sheets {listed(best)}; choose one with {option('sheet')}")
    return best[0], sheets[best[0]]


def _as_shown(column: Column) -> Column:
    """Excel gives every date a time, and every time a date."""
    stamps = {cell for cell in map(str, column.cells) if _STAMP.fullmatch(cell)}
    if all(stamp.startswith(_NO_DATE) for stamp in stamps):
        seconds = ":00" if all(stamp.endswith(":00") for stamp in stamps) else ""
        shown = {stamp: stamp.removeprefix(_NO_DATE).removesuffix(seconds) for stamp in stamps}
    elif all(stamp.endswith(_NO_TIME) for stamp in stamps):
        shown = {stamp: stamp.removesuffix(_NO_TIME) for stamp in stamps}
    else:
        return column
    return column._replace(cells=[shown.get(str(cell), cell) for cell in column.cells])


def _is_long(cell: Cell) -> bool:
    return isinstance(cell, str) and len(cell) > DIGITS and cell.isdecimal()


def _with_long_numbers(book: Any, title: str, above: int, columns: list[Column]) -> list[int]:
    """The places of the columns whose long runs of digits were floats, and may have lost some."""

    def may_be_floats(column: Column) -> bool:
        long = [str(cell) for cell in column.cells if _is_long(cell)]
        return bool(long) and all(cell == f"{float(cell):.0f}" for cell in long)

    places = [place for place, column in enumerate(columns) if may_be_floats(column)]
    if not places:
        return []
    # Read as numbers, a cell of text would be converted; as truth values, only numbers count.
    sheet = book.load_sheet(title, header_row=None, skip_rows=above, dtypes="boolean").to_polars()
    return [
        place
        for place in places
        if (sheet.to_series(place).is_not_null().to_numpy() & columns[place].where(_is_long)).any()
    ]
