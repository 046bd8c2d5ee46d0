"""From a table's columns to the engine's rows."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain

import numpy as np

from ccp.arrays import Ints, Ragged, combine, numbered
from ccp.dataset.rows import Entities, Fact
from ccp.dataset.schema import Schema, item_fact
from ccp.dataset.times import Times
from ccp.io.table import Column, Table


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
        if source in schema.timestamps:
            column = Times.read(column, schema.timestamps[source]).coarse()
        # Cells with several values repeat them a great deal, so each value is read once.
        pieces = [schema.pieces(source, cell) for cell in column.cells]
        facts_of = schema.reader(source)
        read: dict[str, list[int]] = {}
        for piece in dict.fromkeys(chain.from_iterable(pieces)):
            try:
                read[piece] = [number.setdefault(fact, len(number)) for fact in facts_of(piece)]
            except ValueError as error:
                cell = next(cell for cell, own in enumerate(pieces) if piece in own)
                raise table.fault(column, cell, str(error)) from None
        lists = [[code for piece in own for code in read[piece]] for own in pieces]
        parts.append((Ragged.of(lists), column.codes))
    rows, entity = combine((codes for _, codes in parts), len(table))
    members = Ragged.side_by_side([(part, codes[rows]) for part, codes in parts], len(rows))
    return Entities(list(number), members), entity


def filled(own: Entities, row_own: Ints, other: Entities, row_other: Ints) -> tuple[Entities, Ints]:
    """Each row's own facts, and the other's in each column where it has no known value."""
    rows, entity = combine([row_own, row_other], len(row_own))
    both = Entities.joined([own, other])
    members = Ragged.side_by_side(
        [(both.members, row_own[rows]), (both.members, row_other[rows] + len(own))], len(rows)
    )
    columns, column = numbered(fact.column for fact in both.facts)
    is_known = np.array([bool(fact.value) for fact in both.facts], bool)
    owner, fact = members.owners, members.values
    cell, is_own = owner * len(columns) + column[fact], fact < len(own.facts)
    has_own = np.zeros(len(rows) * len(columns), bool)
    has_own[cell[is_own & is_known[fact]]] = True
    kept = is_own | ~has_own[cell]
    facts, number = numbered(both.facts)
    sizes = np.bincount(owner[kept], minlength=len(rows))
    return Entities(facts, Ragged(sizes, number[fact[kept]])), entity
