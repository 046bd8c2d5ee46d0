"""The design of a whole table, in stretches of rows that fit a cache and share out among cores."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, in_parallel
from ccp.engine.solver import Coordinates

# SciPy multiplies three times as fast, which from this many rows on repays its import.
SCIPY_FROM = 100_000


class Compiled:
    """Coordinates without weights, as SciPy holds them."""

    def __init__(self, entries: Coordinates) -> None:
        from scipy import sparse

        self.rows, self.effects = entries.rows, entries.effects
        ones = _ones(len(entries.row).bit_length())[: len(entries.row)]
        coordinates = entries.row.astype(np.int32), entries.effect.astype(np.int32)
        self._matrix = sparse.coo_array((ones, coordinates), (self.rows, self.effects))
        self._transposed = self._matrix.T

    # SciPy gives a product with a single entry as a plain number.
    def matvec(self, effects: Floats) -> Floats:
        return np.atleast_1d(self._matrix @ effects)

    def rmatvec(self, values: Floats) -> Floats:
        return np.atleast_1d(self._transposed @ values)


@lru_cache(maxsize=4)
def _ones(bits: int) -> Floats:
    """Shared, since they would double the memory of every block."""
    return np.ones(1 << bits)


class Block(NamedTuple):
    """The rows of one stretch, by some of the design's columns."""

    matrix: Coordinates | Compiled
    columns: slice

    @classmethod
    def of(cls, entries: Coordinates, columns: slice, table_rows: int) -> Block:
        return cls(Compiled(entries) if table_rows >= SCIPY_FROM else entries, columns)


class Stretched(NamedTuple):
    """Each stretch of `rows` has its `blocks`, whose entries all count once.

    The columns are the effects, and then the rows of `bundles`. A bundle is a sum of effects that
    many rows share, such as all those of one item, and costs a row a single entry.
    """

    rows: Sequence[slice]
    blocks: Sequence[Sequence[Block]]
    effects: int
    bundles: Coordinates | None = None

    def matvec(self, effects: Floats) -> Floats:
        """Z × effects: the sum of each row's effects."""
        columns, sums = self._columns(effects), np.empty(self.rows[-1].stop)

        def fill(stretch: int) -> None:
            sums[self.rows[stretch]] = _row_sums(self.blocks[stretch], columns)

        in_parallel(fill, range(len(self.rows)))
        return sums

    def rmatvec(self, values: Floats) -> Floats:
        """Zᵀ × values: the sum over each effect's rows."""
        return self._effect_sums(lambda stretch: values[self.rows[stretch]])

    def gram_matvec(self, effects: Floats) -> Floats:
        columns = self._columns(effects)
        return self._effect_sums(lambda stretch: _row_sums(self.blocks[stretch], columns))

    def gram_diagonal(self) -> Floats:
        return self._effect_sums(lambda stretch: np.ones(self.blocks[stretch][0].matrix.rows))

    def _columns(self, effects: Floats) -> Floats:
        return np.append(effects, self.bundles.matvec(effects)) if self.bundles else effects

    def _effect_sums(self, values_of: Callable[[int], Floats]) -> Floats:
        def column_sums(stretch: int) -> list[tuple[slice, Floats]]:
            values = values_of(stretch)
            return [(columns, matrix.rmatvec(values)) for matrix, columns in self.blocks[stretch]]

        sums = np.zeros(self.effects + (self.bundles.rows if self.bundles else 0))
        for of_stretch in in_parallel(column_sums, range(len(self.rows))):
            for columns, of_block in of_stretch:
                sums[columns] += of_block
        if self.bundles:
            sums[: self.bundles.effects] += self.bundles.rmatvec(sums[self.effects :])
        return sums[: self.effects]


def _row_sums(blocks: Sequence[Block], columns: Floats) -> Floats:
    sums = np.zeros(blocks[0].matrix.rows)
    for matrix, own in blocks:
        sums += matrix.matvec(columns[own])
    return sums
