"""What tables say about each item, or each user."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ccp.arrays import Ints, Ragged, combine, ints
from ccp.dataset.ratings import ids
from ccp.dataset.schema import split
from ccp.io import names
from ccp.io.table import Cell, Column, Table
from ccp.rules.values import key


class Lookup:
    """Columns with a row for each id. Several rows for one id give it several values."""

    def __init__(
        self, name: str, ids: Column, columns: Mapping[str, Column], notes: Sequence[str] = ()
    ) -> None:
        self.name, self.ids, self.notes = name, ids, notes
        self.index = {str(cell): row for row, cell in enumerate(ids.cells) if cell}
        self.columns = {name: _per_id(ids, column) for name, column in columns.items()}

    @classmethod
    def of_side_table(cls, table: Table, role: str, named: Mapping[str, str] | None) -> Lookup:
        id_column = names.find(table, role, named) or table.columns.get("id")
        id_column = id_column or names.require(table, role, named)
        rest = {name: c for name, c in table.columns.items() if name != key(id_column.name)}
        return cls(table.name, ids(table, id_column), rest, table.notes)

    def rows(self, wanted: Column) -> Ints:
        """For each of the wanted ids, its row here; -1 is a last row that is empty."""
        return ints([self.index.get(str(cell), -1) for cell in wanted.cells])


def _per_id(ids: Column, column: Column) -> Column:
    rows = combine([ids.codes, column.codes], len(ids.codes))[0]
    found = Ragged.grouped(ids.codes[rows], column.codes[rows], len(ids.cells))
    cells = [*column.cells, ""]
    codes = np.append(found.values[found.starts[:-1]], [len(column.cells)])
    for row in (found.sizes > 1).nonzero()[0].tolist():
        codes[row] = len(cells)
        cells.append(tuple(sorted({v for cell in found[row].tolist() for v in split(cells[cell])})))
    return Column(column.name, cells, codes)


class Catalog:
    """Several lookups for one role. The first that knows a column's value for an id gives it."""

    def __init__(
        self, role: str, lookups: Iterable[Lookup], is_unknown: Callable[[str, Cell], bool]
    ) -> None:
        self.role, self.lookups, self._is_unknown = role, list(lookups), is_unknown

    def restricted(self, wanted: Callable[[str], bool]) -> Catalog:
        """Only the wanted columns. A side table's `budget` also answers to `user_budget`."""
        for lookup in self.lookups:
            renamed = {f"{self.role}_{name}": column for name, column in lookup.columns.items()}
            kept = {name: column for name, column in renamed.items() if wanted(name)}
            lookup.columns = kept | {
                name: column
                for name, column in lookup.columns.items()
                if wanted(name) and f"{self.role}_{name}" not in kept
            }
        return self

    def joined(self, ids: Column, own: Mapping[str, Column]) -> dict[str, Column]:
        """`own` columns, with what they lack or leave unknown looked up by id."""
        columns = dict(own)
        for lookup in (lookup for lookup in self.lookups if lookup.columns):
            rows = lookup.rows(ids)
            for name, column in lookup.columns.items():
                found = column.take(rows).take(ids.codes)
                is_unknown = partial(self._is_unknown, name)
                columns[name] = (
                    columns[name].filled(found, is_unknown) if name in columns else found
                )
        return columns

    def cells(self, one_id: str) -> dict[str, Cell]:
        found: dict[str, Cell] = {}
        for lookup in self.lookups:
            if (row := lookup.index.get(one_id)) is not None:
                for name, column in lookup.columns.items():
                    if name not in found or self._is_unknown(name, found[name]):
                        found[name] = column.cells[column.codes[row]]
        return found

    def knows(self, one_id: str) -> bool:
        return any(one_id in lookup.index for lookup in self.lookups)

    def all_ids(self) -> Column:
        """Every id once, in order."""
        originals: dict[str, Any] = {}
        for lookup in reversed(self.lookups):
            originals |= {name: lookup.ids.original(row) for name, row in lookup.index.items()}
        ordered = sorted(originals, key=id_order)
        return Column(
            self.role, [*ordered], np.arange(len(ordered)), [originals[i] for i in ordered]
        )


def id_order(one_id: str) -> tuple[bool, int, str]:
    """Whole numbers by value, then text."""
    return not one_id.isdigit(), len(one_id) if one_id.isdigit() else 0, one_id
