"""CARSKit's binary and loose layouts, turned into one column for each dimension."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ccp.arrays import combine, ints, representatives
from ccp.io import records
from ccp.io.table import Cell, Column, Table, text
from ccp.rules.values import key


def compact(table: Table) -> Table:
    if {"dimension", "condition"} <= table.columns.keys():
        return _from_loose(table)
    return _from_binary(table)


def _from_binary(table: Table) -> Table:
    """Columns such as `time:weekend` that hold 0 or 1."""
    plain: list[Column] = []
    flags: defaultdict[str, list[Column]] = defaultdict(list)
    for column in table.columns.values():
        is_flag = ":" in column.name and all(text(c) in ("0", "1", "") for c in column.cells)
        (flags[key(column.name.split(":")[0])] if is_flag else plain).append(column)
    if not flags:
        return table
    for columns in flags.values():
        on = np.array([column.where(lambda cell: text(cell) == "1") for column in columns])
        rows, codes = combine(on.astype(np.intp), len(table))
        values = [column.name.split(":", 1)[1] for column in columns]
        cells: list[Cell] = [
            tuple(values[i] for i in on[:, row].nonzero()[0]) or "" for row in rows
        ]
        plain.append(Column(columns[0].name.split(":")[0], cells, codes))
    return Table(table.name, plain, table.lines, (table, np.arange(len(table))), table.notes)


def _from_loose(table: Table) -> Table:
    """A row for each dimension of a rating. A dimension that comes again starts the next one."""
    rest = dict(table.columns)
    dimension, condition = rest.pop("dimension").as_ids(), rest.pop("condition")
    same = combine((column.as_ids().codes for column in rest.values()), len(table))[1]
    # Where no two rows of a rating are together, the file is sorted by dimension.
    together = ((same[1:] == same[:-1]) & (dimension.codes[1:] != dimension.codes[:-1])).any()
    names = {key(name): str(name) for name in dimension.cells}
    keys = [key(name) for name in dimension.cells]
    contexts: list[dict[str, Cell]] = []
    rating_of: list[int] = []
    seen: defaultdict[tuple[int, str], int] = defaultdict(int)
    numbered: dict[tuple[int, int], int] = {}
    for row, (group, code) in enumerate(zip(same.tolist(), dimension.codes.tolist(), strict=True)):
        if together:
            goes_on = row and same[row - 1] == group and keys[code] not in contexts[-1]
            rating = len(contexts) - bool(goes_on)
        else:
            seen[group, keys[code]] += 1
            rating = numbered.setdefault((group, seen[group, keys[code]]), len(contexts))
        if rating == len(contexts):
            contexts.append({})
        contexts[rating][keys[code]] = condition.cells[condition.codes[row]]
        rating_of.append(rating)
    rows = representatives(ints(rating_of))
    columns = [column.take(rows) for column in rest.values()]
    columns += [
        records.column(name, [context.get(folded) for context in contexts])
        for folded, name in names.items()
        if folded not in ("", "na")
    ]
    return Table(table.name, columns, table.lines[rows], (table, ints(rating_of)), table.notes)
