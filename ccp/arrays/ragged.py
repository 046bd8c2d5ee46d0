"""Lists of lists of integers."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from ccp.arrays.codes import Ints, distinct, ints, numbered, offsets, spans


class Ragged:
    """A list of lists of non-negative integers, held in flat arrays.

    Lists that all have one `width` are rows of a matrix, which is far quicker to work with.
    """

    __slots__ = ("_starts", "sizes", "values", "width")

    def __init__(self, sizes: Ints, values: Ints) -> None:
        self.sizes, self.values = sizes, values
        self._starts: Ints | None = None
        width, rest = divmod(len(values), len(sizes) or 1)
        self.width = width if width and not rest and sizes.max() == width else None

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> Ragged:
        return cls(ints(map(len, lists)), ints(chain.from_iterable(lists)))

    @classmethod
    def grouped(cls, group: Ints, values: Ints, size: int) -> Ragged:
        # Sorting numbers is several times quicker than a stable argsort.
        packed = np.left_shift(group, 32, dtype=np.intp)
        packed |= np.arange(len(group))
        packed.sort()
        packed &= 0xFFFFFFFF
        return cls(np.bincount(group, minlength=size), values.take(packed))

    @classmethod
    def of_pairs(cls, group: Ints, values: Ints, size: int) -> Ragged:
        """Each group's distinct values, in order."""
        bound = int(values.max(initial=0)) + 1
        group, values = np.divmod(distinct(group * bound + values), bound)
        return cls(np.bincount(group, minlength=size), values)

    @classmethod
    def joined(cls, parts: Sequence[Ragged]) -> Ragged:
        """The lists of all, in turn."""
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(sizes, np.concatenate([part.values for part in parts]))

    @classmethod
    def side_by_side(cls, parts: Sequence[tuple[Ragged, Ints]], size: int) -> Ragged:
        """For each row, the lists that each part's index picks for it, joined."""
        if parts and all(part.width for part, _ in parts):
            matrix = np.hstack([part._rows(index) for part, index in parts])
            return cls(np.full(size, matrix.shape[1]), matrix.ravel())
        sizes = sum((part.sizes[index] for part, index in parts), np.zeros(size, np.intp))
        joined = cls(sizes, np.empty(sizes.sum(), np.intp))
        filled = joined.starts[:-1].copy()
        for part, index in parts:
            joined.values[spans(filled, part.sizes[index])[1]] = part.expand(index)[1]
            filled += part.sizes[index]
        return joined

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> Ints:
        start = self.starts.item(index % len(self.sizes))
        return self.values[start : start + self.sizes.item(index)]

    @property
    def starts(self) -> Ints:
        """Where each list starts, and where the last one ends. Many uses need none."""
        if self._starts is None:
            self._starts = offsets(self.sizes)
        return self._starts

    @property
    def owners(self) -> Ints:
        """For each value, the number of its list."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def expand(self, index: Ints) -> tuple[Ints, Ints]:
        """The values of the lists that `index` picks: (position in `index`, value)."""
        if len(index) == 1:
            values = self[index.item()].copy()
            return np.zeros(len(values), np.intp), values
        if self.width == 1:
            return np.arange(len(index)), self.values.take(index)
        if self.width:
            return np.arange(len(index)).repeat(self.width), self._rows(index).ravel()
        position, at = spans(self.starts[:-1].take(index), self.sizes.take(index))
        return position, self.values.take(at)

    def take(self, index: Ints) -> Ragged:
        if self.width:
            return Ragged(np.full(len(index), self.width), self._rows(index).ravel())
        if len(self) <= 2 * len(index) and self.sizes.max(initial=0) == 1:
            # One look-up does, with -1 for an empty list.
            padded = np.full(len(self), -1, self.values.dtype)
            padded[self.sizes > 0] = self.values
            is_there = (picked := padded.take(index)) >= 0
            return Ragged(is_there.astype(np.intp), picked[is_there])
        return Ragged(self.sizes.take(index), self.expand(index)[1])

    def _rows(self, index: Ints) -> Ints:
        return self.values.reshape(len(self), -1).take(index, axis=0)

    def shifted(self, by: int) -> Ragged:
        return Ragged(self.sizes, self.values + by)

    def numbered(self) -> Ints:
        """The same number for equal lists."""
        values = self.values.tolist()
        return numbered(tuple(values[a:b]) for a, b in pairwise(self.starts.tolist()))[1]

    def through(self, mapping: Ragged) -> Ragged:
        """Each value replaced by its list in `mapping`, with repeats in a list left out."""
        mapped = (mapping.sizes > 0).take(self.values).nonzero()[0]
        owner = mapped // self.width if self.width else self.owners.take(mapped)
        position, values = mapping.expand(self.values.take(mapped))
        return Ragged.of_pairs(owner.take(position), values, len(self))
