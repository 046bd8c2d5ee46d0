"""What exports do to a table: rows written twice, and stray cells among dates."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from functools import partial

import numpy as np

from ccp.arrays import Flags, Ints, combine
from ccp.dataset.schema import Schema
from ccp.dataset.times import Times
from ccp.errors import counted
from ccp.io.table import Column, Table

# Fewer copies than this do no harm, and may be chance.
FEWEST_COPIES, LEAST_SHARE = 5, 0.02
ROWS_TO_TELL = 50_000


def without_stray_dates(table: Table, schema: Schema, however_many: bool = False) -> Table:
    """A few cells that are no dates become unknown. Many show a wrong declaration, and stay."""
    table = copy(table)
    for name in [name for name in schema.timestamps if name in table.columns]:
        times = Times.read(table.columns[name], schema.timestamps[name])
        strays = times.strays(partial(schema.is_unknown_cell, name))
        if strays and (however_many or times.are_few(strays)):
            table.columns = table.columns | {name: times.only_dates().column}
            note = f'"{times.column.name}" has no date in {counted(strays, "row")}; read as unknown'
            table.notes = [*table.notes, f"{table.name}: {note}"]
    return table


def copies(columns: Sequence[Column], rating: Ints, rated: Flags) -> Flags | None:
    """The rated rows that an export doubled, or None if repeats are what people really did.

    Someone who rates a thing again often gives another rating; a copy never does. `columns`
    start with the user and the item.
    """
    user, item, *others = columns
    # A copy may have a row number of its own.
    codes = [user.codes, item.codes, *(c.codes for c in others if len(c.cells) < len(rating))]

    def grouped(rows: Ints) -> tuple[Ints, Ints]:
        """These rows numbered by all but the rating, and by all."""
        occasion = combine((of_column[rows] for of_column in codes), len(rows))[1]
        return occasion, combine([occasion, rating[rows]], len(rows))[1]

    step = max(1, min(len(rating) // ROWS_TO_TELL, len(user.cells) // 100))
    sample = (rated & (np.arange(len(user.cells)) % step == 0)[user.codes]).nonzero()[0]
    repeats, alike = map(np.bincount, grouped(sample))
    if len(sample) - len(alike) < max(FEWEST_COPIES, LEAST_SHARE * len(sample)):
        return None
    differing = 1 - (alike @ (alike - 1)) / (repeats @ (repeats - 1))
    by_chance = 1 - ((np.bincount(rating[sample]) / len(sample)) ** 2).sum()
    is_written_twice = np.gcd.reduce(alike) > 1
    if differing >= by_chance / 3 and not is_written_twice:
        return None
    rows, is_copy = rated.nonzero()[0], rated.copy()
    is_copy[rows[np.unique(grouped(rows)[1], return_index=True)[1]]] = False
    return is_copy
