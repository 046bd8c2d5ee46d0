"""Numbering, grouping and searching flat arrays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, TypeAlias, TypeVar

import numpy as np

Ints: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.integer[Any]]]
Floats: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.floating[Any]]]
Flags: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.bool_]]
T = TypeVar("T")


def ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.intp)


def numbered(values: Iterable[T]) -> tuple[list[T], Ints]:
    """The distinct values in order of appearance, and each value's place among them."""
    number: dict[T, int] = {}
    codes = ints([number.setdefault(value, len(number)) for value in values])
    return list(number), codes


def packed(numbers: Ints) -> Ints:
    """In the smallest type that holds them. They are to index with, not to compute with."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def offsets(sizes: Ints) -> Ints:
    """Where each run starts, and where the last one ends."""
    result = np.zeros(len(sizes) + 1, np.intp)
    sizes.cumsum(out=result[1:])
    return result


def spans(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Every index of every span, each with the number of its span: (span, index)."""
    span = np.arange(len(sizes)).repeat(sizes)
    return span, (starts - sizes.cumsum() + sizes).take(span) + np.arange(len(span))


def run_starts(ordered: Ints | Floats) -> Flags:
    """True for the first of each run of equal values."""
    first = np.empty(len(ordered), bool)
    first[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    return first


def distinct(values: Ints) -> Ints:
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def renumber(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct non-negative keys in order, and each key's place among them."""
    bound = int(keys.max(initial=0)) + 1
    if bound > 8 * len(keys) + 1024:
        return np.unique(keys, return_inverse=True)
    present = np.zeros(bound, bool)
    present[keys] = True
    found = present.nonzero()[0]
    if len(found) == bound:
        return found, keys.astype(np.intp)
    place = np.empty(bound, np.intp)
    place[found] = np.arange(len(found))
    return found, place.take(keys)


def representatives(group: Ints) -> Ints:
    """One row of each group. Groups are numbered without gaps."""
    row = np.zeros(int(group.max(initial=-1)) + 1, np.intp)
    row[group] = np.arange(len(group))
    return row


def combine(columns: Iterable[Ints], size: int) -> tuple[Ints, Ints]:
    """Number the distinct combinations of codes: (a row of each, each row's combination)."""
    group: Ints = np.zeros(size, np.intp)
    row = representatives(group[:1])
    for codes in columns:
        if len(row) == size:
            break
        if len(row) == 1:
            group = renumber(codes.astype(np.intp, copy=False))[1]
        elif np.array_equal(codes.take(row).take(group), codes):
            continue
        else:
            group *= int(codes.max()) + 1
            group = renumber(group + codes)[1]
        row = representatives(group)
    return row, group


def find(ordered: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """Which of `keys` are in `ordered`, and where they are."""
    if not len(ordered):
        return ordered, ordered
    if len(keys) > 512 and (span := int(keys.max() - (low := keys.min())) + 1) <= 4 * len(keys):
        # Many keys close together are quicker to look up in a table than to search for.
        first, last = ordered.searchsorted([low, low + span])
        table = np.full(span, -1)
        table[ordered[first:last] - low] = np.arange(first, last)
        place = table.take(keys - low)
        found = (place >= 0).nonzero()[0]
        return found, place.take(found)
    place = ordered.searchsorted(keys)
    found = (ordered.take(place, mode="clip") == keys).nonzero()[0]
    return found, place[found]


def total(group: Ints, values: Floats | Ints | Flags, size: int) -> Floats:
    """The sum of `values` in each of `size` groups."""
    return np.bincount(group, values, size).astype(float, copy=False)


def batches(costs: Ints, budget: int) -> Iterator[slice]:
    """Consecutive stretches whose costs add up to about `budget`."""
    starts = run_starts((costs.cumsum() - costs) // budget).nonzero()[0].tolist()
    return (slice(start, end) for start, end in pairwise([*starts, len(costs)]))


def whole_runs(sizes: Ints, budget: int) -> list[slice]:
    """Stretches of about `budget` rows that cut through none of the runs of these sizes."""
    starts = offsets(sizes).tolist()
    return [slice(starts[runs.start], starts[runs.stop]) for runs in batches(sizes, budget)]
