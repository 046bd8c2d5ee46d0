"""From a table's columns to the engine's rows."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ccp.arrays import Ints, Ragged, combine
from ccp.dataset.rows import Entities, Fact
from ccp.dataset.schema import Schema, item_fact
from ccp.dataset.timestamps import EPOCH
from ccp.io.table import Column, Table

MANY_TIMES = 2000


def entities(
    table: Table, columns: Mapping[str, Column], schema: Schema, item: Column | None = None
) -> tuple[Entities, Ints]:
    """The distinct combinations of the columns' cells, and each row's combination."""
    number: dict[Fact, int] = {}
    parts: list[tuple[Ragged, Ints]] = []
    if item:
        own = [[number.setdefault(item_fact(str(i)), len(number))] if i else [] for i in item.cells]
        parts.append((Ragged.of(own), item.codes))
    for source, column in columns.items():
        column = by_the_hour(column) if source in schema.timestamps else column
        # Cells with several values repeat them a great deal, so each value is read once.
        read: dict[str, list[int]] = {}
        lists = []
        for code, cell in enumerate(column.cells):
            codes: list[int] = []
            for piece in schema.pieces(cell):
                if piece not in read:
                    try:
                        facts = schema.facts(source, (piece,))
                    except ValueError as error:
                        raise table.fault(column, code, str(error)) from None
                    read[piece] = [number.setdefault(fact, len(number)) for fact in facts]
                codes += read[piece]
            lists.append(codes)
        parts.append((Ragged.of(lists), column.codes))
    rows, entity = combine((codes for _, codes in parts), len(table))
    members = Ragged.side_by_side([(part, codes[rows]) for part, codes in parts], len(rows))
    return Entities(list(number), members), entity


def by_the_hour(column: Column) -> Column:
    """Timestamps without minutes and seconds, which no rule sees: far fewer cells to read."""
    if len(column.cells) < MANY_TIMES or not all(isinstance(c, str) for c in column.cells):
        return column
    import polars as pl

    cells = pl.Series(column.cells, dtype=pl.String)
    seconds = cells.str.extract(f"^{EPOCH.pattern}$").cast(pl.Int64)
    hours = (seconds // 3600 * 3600).cast(pl.String)
    hours = hours.fill_null(cells.str.replace(r"(:[0-5]\d){1,2}(\.\d+)?", ":00"))
    distinct = hours.unique().sort()
    codes = distinct.search_sorted(hours).to_numpy().astype(np.intp)
    return Column(column.name, distinct.to_list(), codes[column.codes])
