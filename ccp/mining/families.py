"""Families of conditional effects.

A family is one to three context columns, with an attribute or none (a shift), for everyone
or for each user. Its cells are the combinations of their values.
"""

from __future__ import annotations

from math import prod
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, find, in_parallel, packed
from ccp.dataset.rows import Rows
from ccp.mining.dimensions import Dimension
from ccp.mining.sample import stretches


class Family(NamedTuple):
    conditions: tuple[Dimension, ...]
    target: Dimension | None
    personal: bool = False

    def shape(self, rows: Rows) -> list[int]:
        """How many values each part of a cell's key can take: user, conditions, target."""
        sizes = [dimension.size for dimension in self.conditions]
        return [
            len(rows.users) if self.personal else 1,
            *sizes,
            self.target.size if self.target else 1,
        ]

    def cells(self, rows: Rows) -> tuple[Ints, Ints]:
        """(row, key of its cell); a row with several values of the target has several."""
        # Work on whichever are fewer, the distinct contexts or the rows.
        few = len(rows.contexts) <= rows.size
        situation = np.zeros(len(rows.contexts) if few else rows.size, np.intp)
        for dimension in self.conditions:
            level = dimension.single if few else dimension.single.take(rows.context)
            situation = np.where(
                np.minimum(level, situation) < 0, -1, situation * dimension.size + level
            )
        situation = situation.take(rows.context) if few else situation
        row = (situation >= 0).nonzero()[0]
        key = situation.take(row)
        if self.personal:
            key += rows.user[row] * prod(dimension.size for dimension in self.conditions)
        if not self.target:
            return row, key
        at, level = self.target.levels.expand(rows.item[row])
        return row[at], key[at] * self.target.size + level


class Interaction(NamedTuple):
    """The cells of a family that have an effect, in order of their keys."""

    family: Family
    keys: Ints
    effects: Floats

    def cells(self, rows: Rows) -> tuple[Ints, Ints]:
        """(row, number of its cell), for the rows in these cells. Both are `packed`."""

        def cells_of(part: slice) -> tuple[Ints, Ints]:
            row, key = self.family.cells(rows.take(part))
            inside, cell = find(self.keys, key)
            return packed(part.start + row[inside]), packed(cell)

        found = in_parallel(cells_of, stretches(rows.size))
        row, cell = map(np.concatenate, zip(*found, strict=True))
        return row, cell
