"""A table of text, with each column's distinct cells held once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ccp.arrays import Flags, Ints, ints, numbered, offsets, renumber, representatives
from ccp.errors import TableError, listed, printable
from ccp.rules.values import canonical, key

MAX_COLUMNS = 2000

# Text, in which "|" parts several values, or the values themselves. No values at all, (),
# is no cell: the row does not even name the column.
Cell: TypeAlias = str | tuple[str, ...]
# Stands for a value that no cell can hold, such as nested JSON, until the reader sets it aside.
UNREADABLE = "\0"


class Column(NamedTuple):
    """`codes` index `cells`. `originals` are the cells as the caller had them.

    `readings`, if there, keeps what is costly to work out from the cells, such as their dates.
    """

    name: str
    cells: list[Cell]
    codes: Ints
    originals: Sequence[Any] | None = None
    readings: dict[str, Any] | None = None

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
        is_unchanged = len(cells) == len(self.cells)
        codes = self.codes if is_unchanged else merged[self.codes]
        return Column(self.name, [*cells], codes, originals)

    def original(self, cell: int) -> Any:
        return (self.originals or self.cells)[cell]

    def filled(self, other: Column, is_empty: Callable[[Cell], bool]) -> Column:
        """This column, with the other's cell in each row where its own is empty."""
        empty = self.where(is_empty) & other.where(lambda cell: cell != ())
        if not empty.any():
            return self
        codes = np.where(empty, other.codes + len(self.cells), self.codes)
        return Column(self.name, self.cells + other.cells, codes).take(np.arange(len(codes)))


def text(cell: Cell) -> str:
    return canonical(cell if isinstance(cell, str) else "|".join(cell))


class Table:
    """`lines` gives each row's line in the file; `files` its file, if it has rows of several.

    A table made from another layout keeps that `source`, and its own row for each source row.
    """

    def __init__(
        self,
        name: str,
        columns: Iterable[Column],
        lines: Ints,
        source: tuple[Table, Ints] | None = None,
        notes: Sequence[str] = (),
        files: Column | None = None,
    ) -> None:
        self.name, self.lines, self.source, self.notes = name, lines, source, notes
        self.files = files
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
            files=self.files and self.files.take(index),
        )

    def record(self, row: int) -> dict[str, Cell]:
        return {column.name: column.cells[column.codes[row]] for column in self.columns.values()}

    def place(self, row: int) -> str:
        file = self.files.cells[self.files.codes[row]] if self.files else self.name
        return f"{file}, line {self.lines[row]}"

    def fault(self, column: Column, cell: int, cause: str) -> TableError:
        """An error at the first row that has this cell."""
        place = self.place(int((column.codes == cell).argmax()))
        return TableError(printable(f'{place}, column "{column.name}": {cause}'))


def concatenated(tables: Sequence[Table]) -> Table:
    """The rows of all, one table after another. Columns go together by name."""
    if len(tables) == 1:
        return tables[0]

    def constant(table: Table, name: str, cell: Cell) -> Column:
        return Column(name, [cell], np.zeros(len(table), np.intp), [None])

    names = {name: column.name for table in tables for name, column in table.columns.items()}
    columns = [
        _stacked([table.columns.get(name) or constant(table, spelled, "") for table in tables])
        for name, spelled in names.items()
    ]
    return Table(
        listed(dict.fromkeys(table.name for table in tables), most=3),
        columns,
        np.concatenate([table.lines for table in tables]),
        notes=[note for table in tables for note in table.notes],
        files=_stacked([table.files or constant(table, "", table.name) for table in tables]),
    )


def _stacked(parts: Sequence[Column]) -> Column:
    cells, merged = numbered(cell for part in parts for cell in part.cells)
    firsts = offsets(ints(len(part.cells) for part in parts))
    codes = [merged[first + part.codes] for first, part in zip(firsts, parts, strict=False)]
    given = [part.original(cell) for part in parts for cell in range(len(part.cells))]
    originals = [given[cell] for cell in np.unique(merged, return_index=True)[1].tolist()]
    return Column(parts[0].name, cells, np.concatenate(codes), originals)


def refuse_too_wide(width: int, name: str) -> None:
    if width > MAX_COLUMNS:
        raise TableError(f"{name} has {width:,} columns; the limit is {MAX_COLUMNS:,}")
