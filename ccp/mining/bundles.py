"""The levels of the dimensions, numbered as effects and laid out for the solver."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from ccp.arrays import (
    Ints,
    Ragged,
    ints,
    offsets,
    renumber,
    representatives,
)
from ccp.dataset.rows import Rows
from ccp.dataset.schema import CONTEXT, TRAIT
from ccp.engine.solver import Coordinates
from ccp.mining.dimensions import Dimension
from ccp.mining.sample import Sample

FEW_COMBINATIONS = 4096


def first_places(dimensions: Sequence[Dimension], start: int) -> dict[Dimension, int]:
    firsts = offsets(ints(dimension.size for dimension in dimensions)) + start
    return dict(zip(dimensions, firsts.tolist(), strict=False))


def known_levels(
    parts: Sequence[tuple[Ragged, Ints]], firsts: Mapping[Dimension, int], of_items: bool, size: int
) -> Ragged:
    """For each context or item, the numbers of its known levels in these dimensions."""
    parts = list(parts)
    for dimension, first in firsts.items():
        if dimension.of_items == of_items:
            parts.append((dimension.known.shifted(first), np.arange(size)))
    return Ragged.side_by_side(parts, size)


class Bundles(NamedTuple):
    """For each bundle, its general effects; and for each context or item, its bundle."""

    effects: Ragged
    of_entity: Ints
    of_items: bool = False


class GeneralBundles:
    """The effects that hold for everyone, as bundles: a row has one of each kind."""

    def __init__(self, sample: Sample, firsts: Mapping[Dimension, int], effects: int) -> None:
        items = len(sample.rows.items)
        of_items = Bundles(known_levels([], firsts, True, items), np.arange(items), True)
        self._kinds = [*_of_contexts(sample, firsts), of_items]
        joined = Ragged.joined([kind.effects for kind in self._kinds])
        self.bundles = Coordinates(joined.owners, joined.values, len(joined), effects)

    def entries(self, rows: Rows) -> Coordinates:
        """Rows by bundles."""
        firsts = offsets(ints(len(kind.effects) for kind in self._kinds))
        bundle = np.concatenate(
            [
                first + kind.of_entity.take(rows.item if kind.of_items else rows.context)
                for first, kind in zip(firsts, self._kinds, strict=False)
            ]
        )
        row = np.tile(np.arange(rows.size), len(self._kinds))
        return Coordinates(row, bundle, rows.size, self.bundles.rows)


def _of_contexts(sample: Sample, firsts: Mapping[Dimension, int]) -> Iterator[Bundles]:
    """The mean and the contexts' effects, in packs of dimensions with few combinations."""
    rows = sample.rows
    packs: list[list[Dimension]] = [[]]
    for dimension in sample.of_kind(CONTEXT, TRAIT):
        combinations = min(prod(d.size for d in (*packs[-1], dimension)), len(rows.contexts))
        if packs[-1] and combinations > max(rows.size // 64, FEW_COMBINATIONS):
            packs.append([])
        packs[-1].append(dimension)
    for pack in packs:
        code: Ints = np.zeros(len(rows.contexts), np.intp)
        bound = 1
        for dimension in pack:
            code *= dimension.size + 1
            code += dimension.single + 1
            if (bound := bound * (dimension.size + 1)) > len(code) or dimension is pack[-1]:
                found, code = renumber(code)
                bound = len(found)
        if any(dimension.is_many_valued for dimension in pack):
            code = np.arange(len(rows.contexts))
        context = representatives(code)
        each = np.arange(len(context))
        parts = [(d.levels.take(context).shifted(firsts[d]), each) for d in pack]
        if pack is packs[0]:
            parts.append((Ragged.of([[0]]), np.zeros(len(context), np.intp)))
        yield Bundles(Ragged.side_by_side(parts, len(context)), code)
