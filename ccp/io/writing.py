"""Columns as lines of comma-separated cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ccp.arrays import Floats
from ccp.io.table import Column

# Polars joins faster, which from this many rows on matters.
MANY_ROWS = 30_000
ROWS_AT_ONCE = 1 << 16


def joined(columns: Sequence[Column | Floats], rows: int) -> Iterator[str]:
    """Text for some rows at a time. The cells must be as they are to be written, quotes and all."""
    return (_by_polars if rows >= MANY_ROWS else _by_python)(columns)


def _by_python(columns: Sequence[Column | Floats]) -> Iterator[str]:
    cells = (
        np.array(c.cells, object)[c.codes].tolist()
        if isinstance(c, Column)
        else map(repr, c.tolist())
        for c in columns
    )
    lines = map(",".join, zip(*cells, strict=True))
    while some := list(islice(lines, ROWS_AT_ONCE)):
        yield "\n".join(some) + "\n"


def _by_polars(columns: Sequence[Column | Floats]) -> Iterator[str]:
    import polars as pl

    def series(column: Column | Floats) -> Any:
        if not isinstance(column, Column):
            return pl.Series(column)
        # JSON can hold half a surrogate pair, and Polars cannot.
        cells = [str(cell).encode(errors="backslashreplace").decode() for cell in column.cells]
        return pl.Series(cells).gather(column.codes)

    frame = pl.DataFrame({f"c{place}": series(column) for place, column in enumerate(columns)})
    for some in frame.iter_slices(ROWS_AT_ONCE):
        yield some.write_csv(include_header=False, quote_style="never")
