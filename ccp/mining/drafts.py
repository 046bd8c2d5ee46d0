"""Drafts of general rules: each family of fitted effects, cut into tiers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

import numpy as np
from attrs import evolve

from ccp.arrays import Floats, Ints, distinct, ints, total
from ccp.dataset.rows import Rows
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT, Schema
from ccp.engine.scorer import Scorer
from ccp.mining.dimensions import Dimension
from ccp.mining.effects import Effects
from ccp.mining.families import Interaction
from ccp.mining.tiers import ladders, long_ladder, tiers
from ccp.rules.selectors import Member, Range, Selector
from ccp.rules.statements import Preference, Rule
from ccp.rules.values import ITEM

# A tier or a rule must explain this share of the ratings' variance.
COST = 5e-4
# Nobody reads a list of so many items, and coarse tiers would reorder the best at every mining.
# So above RATINGS_FOR_TIERS, its tiers cost less and less.
LONG_LADDER, RATINGS_FOR_TIERS = 150, 8000
# A value is listed only if its squared effect, summed over its ratings, passes a bar. The bar
# rises with the value's rank, so that thousands of items or actors cannot drown the file.
# Above RATINGS_FOR_RANKS, the ranks grow with the table, and faster for items.
RANKS, BARS, RATINGS_FOR_RANKS = (0, 40, 150), (0.003, 0.01, 0.3), 4000
FEW_LEVELS = 12

Conditions = tuple[tuple[Dimension, tuple[int, ...]], ...]


class Draft(NamedTuple):
    """A rule in levels. Without a target it is a shift, and `size` has a sign."""

    conditions: Conditions
    target: Dimension | None
    sides: tuple[tuple[int, ...], ...]
    size: float
    cost: float
    ratings: int

    def rule(self, size: Decimal | float) -> Rule:
        conditions = [Selector(d.name, _members(d, levels)) for d, levels in self.conditions]
        if not self.target:
            return Rule(conditions, shift=size)
        sides = [_members(self.target, side) for side in self.sides]
        return Rule(conditions, [Preference(self.target.name, sides, size)])


def _members(dimension: Dimension, levels: Sequence[int]) -> list[Member]:
    """With neighbouring ranges joined. No levels are `others`."""
    members: list[Member] = []
    for member in map(dimension.members.__getitem__, levels):
        last = members[-1] if members else None
        if isinstance(member, Range) and isinstance(last, Range) and last.high == member.low:
            member = evolve(member, low=last.low)
            members.pop()
        members.append(member)
    return members


def drafts_of(effects: Effects, interactions: Sequence[Interaction], schema: Schema) -> list[Draft]:
    sample = effects.sample
    drafts = [
        d
        for dimension in sample.of_kind(CONTEXT, TRAIT, ATTRIBUTE)
        for d in _main(effects, dimension)
    ]
    drafts += _of_items(effects, [draft for draft in drafts if draft.target], schema)
    drafts += [
        d
        for found in interactions
        if not found.family.personal
        for d in _conditional(effects, found)
    ]
    return drafts


def scores(drafts: Sequence[Draft], rows: Rows, schema: Schema) -> Floats:
    return Scorer([d.rule(round(d.size, 9)) for d in drafts], schema).score(rows)[0]


def _main(effects: Effects, dimension: Dimension) -> Iterable[Draft]:
    rows = effects.sample.rows
    values, counts = effects.general(dimension), dimension.counts
    if dimension.size <= FEW_LEVELS:
        # Then 0 is the average rating, which is also the best guess where the value is unknown.
        values = values - counts @ values / counts.sum()
    levels, inside = np.arange(dimension.size), dimension.entity(rows)
    drafts = list(_drafts((), dimension, levels, values, counts, inside, rows.size, COST))
    if len(drafts) == dimension.size == 2 and dimension.of_items and not dimension.is_many_valued:
        # One rule would mirror the other, so the commoner value becomes `others`.
        values = values - values[counts.argmax()]
        return _drafts((), dimension, levels, values, counts, inside, rows.size, COST)
    return drafts


def _of_items(effects: Effects, by_attribute: Sequence[Draft], schema: Schema) -> Iterator[Draft]:
    """An item's own effect, with whatever the rules leave out of its attributes' effects."""
    sample = effects.sample
    rows, item = sample.rows, sample.ids
    every, nothing = np.arange(len(rows.items)), np.zeros(len(rows.items), np.intp)
    each = Rows(
        [""],
        rows.contexts.take(ints([0])),
        rows.items,
        nothing,
        nothing,
        every,
        np.zeros(len(every)),
    )
    left = -scores(by_attribute, each, schema)
    for dimension in sample.of_kind(ATTRIBUTE):
        left += total(
            dimension.levels.owners, effects.general(dimension)[dimension.levels.values], len(every)
        )
    rated, counts = np.bincount(rows.item, minlength=len(every)), item.counts
    left -= rated @ left / rows.size
    values = effects.general(item) + total(item.single, rated * left, item.size) / np.maximum(
        counts, 1
    )
    return _drafts(
        (),
        item,
        np.arange(item.size),
        values,
        counts,
        rows.item,
        rows.size,
        COST * min(1, RATINGS_FOR_TIERS / rows.size) ** 2,
    )


def _conditional(effects: Effects, found: Interaction) -> Iterator[Draft]:
    rows, (family, keys, values) = effects.sample.rows, found
    _, *levels, target = np.unravel_index(keys, family.shape(rows))
    counts = np.zeros(len(keys))
    np.add.at(counts, found.cells(rows)[1], 1.0)
    situations = list(zip(*(level.tolist() for level in levels), strict=True))
    whole = distinct(keys // family.shape(rows)[-1])
    row, situation_of = Interaction(family._replace(target=None), whole, values).cells(rows)
    items = situation_of * np.intp(len(rows.items)) + rows.item[row]
    items.sort()
    starts = items.searchsorted(np.arange(len(whole) + 1) * len(rows.items))
    for number, (situation, group) in enumerate(groupby(range(len(keys)), situations.__getitem__)):
        at, inside = list(group), items[starts[number] : starts[number + 1]] % len(rows.items)
        conditions = tuple(
            (d, (level,)) for d, level in zip(family.conditions, situation, strict=True)
        )
        # A rule for a rare context is judged partly within that context, but must beat chance.
        cost = max(COST * (inside.size / rows.size) ** 0.5, 4 / rows.size)
        if family.target:
            yield from _drafts(
                conditions,
                family.target,
                target[at],
                values[at],
                counts[at],
                inside,
                rows.size,
                cost,
            )
        else:
            yield Draft(conditions, None, (), float(values[at[0]]), cost, inside.size)


def _drafts(
    conditions: Conditions,
    dimension: Dimension,
    levels: Ints,
    values: Floats,
    counts: Floats,
    inside: Ints,
    ratings: int,
    cost: float,
) -> Iterator[Draft]:
    """`inside` is the item or context of each row under the conditions, of all `ratings`."""
    worth = counts * values**2
    growth = max(1, ratings / RATINGS_FOR_RANKS) ** (1.5 if dimension.kind == ITEM else 1)
    rank = (-worth).argsort(kind="stable").argsort() / growth
    listed = worth >= np.interp(rank, RANKS, BARS)
    levels = levels[listed]
    cut = long_ladder if dimension.kind == ITEM and len(levels) >= LONG_LADDER else tiers
    tier, step = cut(values[listed], counts[listed] / ratings, cost)

    def side(of: int) -> tuple[int, ...]:
        return tuple(levels[tier == of].tolist()) if of else ()

    if dimension.of_items:
        for ladder, steps in ladders(tier):
            sides = tuple(map(side, ladder))
            yield Draft(
                conditions,
                dimension,
                sides,
                step * steps,
                cost,
                dimension.rows_with(inside, sum(sides, ())),
            )
    else:
        for of in sorted(set(tier.tolist()) - {0}):
            yield Draft(
                ((dimension, side(of)),),
                None,
                (),
                step * of,
                cost,
                dimension.rows_with(inside, side(of)),
            )
