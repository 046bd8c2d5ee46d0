"""The levels of the dimensions, numbered as effects and laid out for the solver."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import prod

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
from ccp.engine.solver import Block
from ccp.mining.dimensions import Dimension
from ccp.mining.sample import Sample, packed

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
            levels = dimension.known
            parts.append((Ragged(levels.sizes, levels.values + first), np.arange(size)))
    return Ragged.side_by_side(parts, size)


def item_block(rows: Rows, firsts: Mapping[Dimension, int]) -> Block:
    levels = known_levels([], firsts, True, len(rows.items))
    return Block(levels.owners, levels.values, rows.item, len(rows.items))


def context_blocks(sample: Sample, firsts: Mapping[Dimension, int]) -> Iterator[Block]:
    """The mean and the contexts' effects, in blocks of dimensions with few combinations.

    A row then costs one look-up for each block, rather than one for each dimension.
    """
    rows = sample.rows
    packs: list[list[Dimension]] = [[]]
    for dimension in sample.of_kind(CONTEXT, TRAIT):
        combinations = min(prod(d.size for d in (*packs[-1], dimension)), len(rows.contexts))
        if packs[-1] and combinations > max(rows.size // 8, FEW_COMBINATIONS):
            packs.append([])
        packs[-1].append(dimension)
    for pack in packs:
        code: Ints = np.zeros(len(rows.contexts), np.intp)
        for dimension in pack:
            code = renumber(code * dimension.size + dimension.single % dimension.size)[1]
        if any(dimension.is_many_valued for dimension in pack):
            code = np.arange(len(rows.contexts))
        context = representatives(code)
        parts = [(Ragged(d.levels.sizes, d.levels.values + firsts[d]), context) for d in pack]
        if pack is packs[0]:
            parts.append((Ragged.of([[0]]), np.zeros(len(context), np.intp)))
        levels = Ragged.side_by_side(parts, len(context))
        yield Block(levels.owners, levels.values, packed(code)[rows.context], len(context))
