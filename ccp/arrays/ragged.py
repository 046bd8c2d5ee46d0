"""Lists of lists of integers."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from ccp.arrays.codes import Ints, distinct, ints, numbered, offsets, spans


class Ragged:
    """A list of lists of integers, held in flat arrays."""

    __slots__ = ("_all_single", "sizes", "starts", "values")

    def __init__(self, sizes: Ints, values: Ints) -> None:
        self.sizes, self.values, self.starts = sizes, values, offsets(sizes)
        self._all_single = len(values) == len(sizes) and bool(sizes.all())

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> Ragged:
        return cls(ints(map(len, lists)), ints(chain.from_iterable(lists)))

    @classmethod
    def grouped(cls, group: Ints, values: Ints, size: int) -> Ragged:
        # Sorting numbers is several times quicker than a stable argsort.
        packed = group.astype(np.intp) << 32 | np.arange(len(group))
        packed.sort()
        return cls(np.bincount(group, minlength=size), values.take(packed & 0xFFFFFFFF))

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
        start = self.starts[index % len(self.sizes)]
        return self.values[start : start + self.sizes[index]]

    @property
    def owners(self) -> Ints:
        """For each value, the number of its list."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def expand(self, index: Ints) -> tuple[Ints, Ints]:
        """The values of the lists that `index` picks: (position in `index`, value)."""
        if self._all_single:
            return np.arange(len(index)), self.values.take(index)
        position, at = spans(self.starts[:-1].take(index), self.sizes.take(index))
        return position, self.values.take(at)

    def take(self, index: Ints) -> Ragged:
        return Ragged(self.sizes[index], self.expand(index)[1])

    def numbered(self) -> Ints:
        """The same number for equal lists."""
        values = self.values.tolist()
        return numbered(tuple(values[a:b]) for a, b in pairwise(self.starts.tolist()))[1]

    def through(self, mapping: Ragged) -> Ragged:
        """Each value replaced by its list in `mapping`, with repeats in a list left out."""
        position, values = mapping.expand(self.values)
        return Ragged.of_pairs(self.owners[position], values, len(self))
