"""Ids are exact: two of them never become one without a word."""

from __future__ import annotations

import re

from ccp.io.table import Column, Table

_ROUNDED_ID = re.compile(r"\d\.\d{1,14}E\+1[1-9]|\d(\.\d+)?e\+(1[6-9]|[2-9]\d)")
_FRACTION = re.compile(r"\d+\.\d*[1-9]0*")
_LARGEST_EXACT_FLOAT, _SIXTEEN_DIGITS = 2**53, 10**15


def ids(table: Table, column: Column) -> Column:
    """The column with one cell for each id. `196` and `196.0` are one."""
    if (cell := _rounded(column)) is not None:
        cause = f"the id {column.cells[cell]} has lost digits as a float; store ids as text"
        raise table.fault(column, cell, cause)
    fractions: dict[str, str] = {}
    for cell, written in enumerate(map(str, column.cells)):
        if "." not in written or not _FRACTION.fullmatch(written):
            continue
        if (other := fractions.setdefault(written.rstrip("0"), written)) != written:
            cause = f"the ids {other} and {written} are one number; put a letter before each id"
            raise table.fault(column, cell, cause)
    # Results name the item 1.10 as the table does.
    return (
        column._replace(originals=column.originals or column.cells) if fractions else column
    ).as_ids()


def _rounded(column: Column) -> int | None:
    """A cell whose id has lost digits."""
    long = {
        cell: abs(original)
        for cell, original in enumerate(column.originals or ())
        if isinstance(original, float) and abs(original) >= _SIXTEEN_DIGITS
    }
    # A spreadsheet keeps fifteen digits, and writes zeros for the rest.
    is_cut = all(number % 10 == 0 for number in long.values())
    floats = (cell for cell, number in long.items() if is_cut or number > _LARGEST_EXACT_FLOAT)
    texts = (
        cell
        for cell, written in enumerate(column.cells)
        if "+" in written and _ROUNDED_ID.fullmatch(str(written))
    )
    return next(floats, next(texts, None))
