"""What tables say about each item, or each user."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import cache, partial
from typing import Any

import numpy as np

from ccp.arrays import Floats, Ints, Ragged, combine, ints, run_starts
from ccp.dataset.ids import ids
from ccp.dataset.joining import id_column
from ccp.dataset.mending import without_stray_dates
from ccp.dataset.schema import Schema
from ccp.io.table import Cell, Column, Table, text
from ccp.rules.values import canonical


class Lookup:
    """Columns with a row for each id, and a last one without cells for every other id."""

    def __init__(
        self, name: str, ids: Column, columns: Mapping[str, Column], notes: Sequence[str] = ()
    ) -> None:
        self.name, self.ids, self.columns, self.notes = name, ids, dict(columns), notes
        self.index = {str(cell): row for row, cell in enumerate(ids.cells) if cell}

    @classmethod
    def of_side_table(cls, table: Table, role: str, schema: Schema, rated: Column | None) -> Lookup:
        """Several rows for one id give it several values, except of a quantity."""
        joined_on = id_column(table, role, schema, rated)
        owners = ids(table, joined_on)
        table = without_stray_dates(table, schema, however_many=True)
        columns = {
            name: _one_each(owners, column, partial(schema.is_unknown_cell, name), lambda: None)
            if name in schema.quantities
            else _all_of_each(owners, column, partial(schema.pieces, name))
            for name, column in table.columns.items()
            if column is not joined_on
        }
        return cls(table.name, owners, columns, table.notes)

    @classmethod
    def of_history(
        cls,
        name: str,
        owners: Column,
        columns: Mapping[str, Column],
        schema: Schema,
        times: Callable[[], Floats | None],
    ) -> Lookup:
        """Where rows disagree, the latest has the say, or else the most frequent value."""
        times = cache(times)
        chosen = {
            name: _one_each(owners, column, partial(schema.is_unknown_cell, name), times)
            for name, column in columns.items()
        }
        return cls(name, owners, chosen)

    def rows(self, wanted: Column) -> Ints:
        return ints([self.index.get(str(cell), len(self.ids.cells)) for cell in wanted.cells])


def _all_of_each(owners: Column, column: Column, pieces: Callable[[Cell], Sequence[str]]) -> Column:
    rows = combine([owners.codes, column.codes], len(owners.codes))[0]
    found = Ragged.grouped(owners.codes[rows], column.codes[rows], len(owners.cells))
    cells = [*column.cells, ()]
    codes = np.append(found.values[found.starts[:-1]], [len(column.cells)])
    for row in (found.sizes > 1).nonzero()[0].tolist():
        codes[row] = len(cells)
        values = {canonical(v) for cell in found[row].tolist() for v in pieces(cells[cell])}
        cells.append(tuple(sorted(values)))
    return Column(column.name, cells, codes)


def _one_each(
    owners: Column,
    column: Column,
    is_unknown: Callable[[Cell], bool],
    times: Callable[[], Floats | None],
) -> Column:
    rows, pair = combine([owners.codes, column.codes], len(owners.codes))
    owner, cell = owners.codes[rows], column.codes[rows]
    if len(rows) > len(owners.cells):
        latest = np.full(len(rows), -np.inf)
        if (time := times()) is not None:
            np.maximum.at(latest, pair, np.nan_to_num(time, nan=np.inf))
        is_known = ~np.array(list(map(is_unknown, column.cells)), bool)
        # The text breaks a tie, so that the order of the rows does not.
        by_text = ints(sorted(range(len(is_known)), key=lambda c: text(column.cells[c]))).argsort()
        order = np.lexsort((-by_text[cell], -np.bincount(pair), -latest, ~is_known[cell], owner))
        best = order[run_starts(owner[order])]
        owner, cell = owner[best], cell[best]
    codes = np.full(len(owners.cells) + 1, len(column.cells))
    codes[owner] = cell
    return Column(column.name, [*column.cells, ()], codes)


class Catalog:
    """Several lookups for one role. The first that knows a column's value for an id gives it."""

    def __init__(self, role: str, lookups: Iterable[Lookup], schema: Schema) -> None:
        self.role, self._schema = role, schema
        self.lookups = list(lookups)

    def restricted(self, wanted: Callable[[str], bool]) -> Catalog:
        """Only the wanted columns. A side table's `budget` also answers to `user_budget`."""
        lookups = [copy(lookup) for lookup in self.lookups]
        for lookup in lookups:
            renamed = {f"{self.role}_{name}": column for name, column in lookup.columns.items()}
            kept = {name: column for name, column in renamed.items() if wanted(name)}
            lookup.columns = kept | {
                name: column
                for name, column in lookup.columns.items()
                if wanted(name) and f"{self.role}_{name}" not in kept
            }
        return Catalog(self.role, lookups, self._schema)

    @property
    def names(self) -> dict[str, str]:
        """The columns, from key to spelling."""
        return {name: c.name for lookup in self.lookups for name, c in lookup.columns.items()}

    def columns(self, ids: Column, skipped: Collection[str] = ()) -> dict[str, Column]:
        """With a row for each of the distinct ids."""
        columns: dict[str, Column] = {}
        for lookup in self.lookups:
            if not (wanted := [name for name in lookup.columns if name not in skipped]):
                continue
            rows = lookup.rows(ids)
            for name in wanted:
                found = lookup.columns[name].take(rows)
                is_unknown = partial(self._schema.is_unknown_cell, name)
                columns[name] = (
                    columns[name].filled(found, is_unknown) if name in columns else found
                )
        return columns

    def cells(self, one_id: str) -> dict[str, Cell]:
        found: dict[str, Cell] = {}
        for lookup in self.lookups:
            if (row := lookup.index.get(one_id)) is not None:
                for name, column in lookup.columns.items():
                    if name not in found or self._schema.is_unknown_cell(name, found[name]):
                        found[name] = column.cells[column.codes[row]]
        return found

    def knows(self, one_id: str) -> bool:
        return any(one_id in lookup.index for lookup in self.lookups)

    def all_ids(self) -> Column:
        """Every id once, in order."""
        originals: dict[str, Any] = {}
        for lookup in reversed(self.lookups):
            given = lookup.ids.originals or lookup.ids.cells
            originals |= {name: given[row] for name, row in lookup.index.items()}
        ordered = sorted(originals, key=id_order)
        return Column(
            self.role, [*ordered], np.arange(len(ordered)), [originals[i] for i in ordered]
        )


def id_order(one_id: str) -> tuple[bool, int, str]:
    """Whole numbers by value, then text."""
    return not one_id.isdigit(), len(one_id) if one_id.isdigit() else 0, one_id
