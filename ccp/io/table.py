"""A table of text, with each column's distinct cells held once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ccp.arrays import Flags, Ints, numbered, renumber, representatives
from ccp.errors import TableError, printable
from ccp.rules.values import canonical, key

MAX_COLUMNS = 2000

# Text, in which "|" parts several values, or the values themselves.
Cell: TypeAlias = str | tuple[str, ...]


class Column(NamedTuple):
    """`codes` index `cells`. `originals` are the cells as the caller had them."""

    name: str
    cells: list[Cell]
    codes: Ints
    originals: Sequence[Any] | None = None

    def take(self, index: Ints) -> Column:
        """These rows alone, and only the cells that they have."""
        used, codes = renumber(self.codes[index])
        picked = used.tolist()
        originals = self.originals and [self.originals[cell] for cell in picked]
        return Column(self.name, [self.cells[cell] for cell in picked], codes, originals)

    def where(self, test: Callable[[Cell], object]) -> Flags:
        return np.array([bool(test(cell)) for cell in self.cells], bool)[self.codes]

    def as_ids(self) -> Column:
        """Cells that spell one id, merged."""
        cells, merged = numbered(map(text, self.cells))
        originals = self.originals and [self.originals[i] for i in representatives(merged).tolist()]
        return Column(self.name, [*cells], merged[self.codes], originals)

    def original(self, cell: int) -> Any:
        return (self.originals or self.cells)[cell]

    def filled(self, other: Column, is_empty: Callable[[Cell], bool]) -> Column:
        """This column, with the other's cell in each row where its own is empty."""
        empty = self.where(is_empty)
        if not empty.any():
            return self
        codes = np.where(empty, other.codes + len(self.cells), self.codes)
        return Column(self.name, self.cells + other.cells, codes).take(np.arange(len(codes)))


def text(cell: Cell) -> str:
    return canonical(cell if isinstance(cell, str) else "|".join(cell))


class Table:
    """`lines` gives each row's line in the file.

    A table made from another layout keeps that `source`, and its own row for each source row.
    """

    def __init__(
        self,
        name: str,
        columns: Iterable[Column],
        lines: Ints,
        source: tuple[Table, Ints] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.name, self.lines, self.source, self.notes = name, lines, source, notes
        self.columns: dict[str, Column] = {}
        for place, column in enumerate(columns, 1):
            name_key = key(column.name) or f"column {place}"
            if name_key in self.columns:
                raise TableError(f'{name}: the header has "{canonical(column.name)}" twice')
            if key(column.name) or any(map(text, column.cells)):
                self.columns[name_key] = column._replace(name=canonical(column.name))

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns.values() if column.name]

    def take(self, index: Ints) -> Table:
        return Table(
            self.name,
            (c.take(index) for c in self.columns.values()),
            self.lines[index],
            notes=self.notes,
        )

    def fault(self, column: Column, cell: int, cause: str) -> TableError:
        """An error at the first row that has this cell."""
        line = self.lines[(column.codes == cell).argmax()]
        return TableError(printable(f'{self.name}, line {line}, column "{column.name}": {cause}'))


def refuse_too_wide(width: int, name: str) -> None:
    if width > MAX_COLUMNS:
        raise TableError(f"{name} has {width:,} columns; the limit is {MAX_COLUMNS:,}")
