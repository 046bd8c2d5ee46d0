"""Individual rules: the tastes that are clear enough to put in words.

Fainter ones are not lost: the engine derives them from the user's history.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, zip_longest
from statistics import fmean

import numpy as np

from ccp.arrays import Flags, renumber, run_starts, total
from ccp.dataset.schema import ATTRIBUTE
from ccp.mining.dimensions import Dimension
from ccp.mining.effects import Effects
from ccp.mining.families import Family, Interaction
from ccp.mining.general import Found
from ccp.mining.sample import Sample
from ccp.mining.tiers import rounded
from ccp.rules.selectors import Selector
from ccp.rules.statements import Preference, Rule

# In standard deviations of the ratings: the least taste written, and the width of a tier.
LEAST_TASTE = 0.25
TIER_WIDTH = 0.25

# Levels with their effects.
Tastes = list[tuple[int, float]]


def individual_rules(
    effects: Effects, interactions: Sequence[Interaction], wanted: Flags
) -> list[Found]:
    """`wanted` marks the users who get rules."""
    sample = effects.sample
    found = [_clear(effects, dimension) for dimension in sample.of_kind(ATTRIBUTE)]
    found += [cells for cells in interactions if cells.family.personal]
    rules = [rule for cells in found if len(cells.keys) for rule in _rules(sample, cells, wanted)]
    return [rule for _, rule in sorted(rules, key=lambda entry: entry[0])]


def _clear(effects: Effects, dimension: Dimension) -> Interaction:
    """Tastes that are both large, and larger than their own uncertainty."""
    user, level, effect, count = effects.personal(dimension)
    variances = effects.variances
    noise = variances.noise + variances.personal.get(effects.sample.ids, 0.0)
    posterior_variance = 1 / (1 / variances.personal.get(dimension, 1.0) + count / noise)
    clear = (effect**2 >= np.maximum(posterior_variance, LEAST_TASTE**2)) & (count > 1)
    return Interaction(
        Family((), dimension, True), user[clear] * dimension.size + level[clear], effect[clear]
    )


def _rules(sample: Sample, cells: Interaction, wanted: Flags) -> Iterator[tuple[int, Found]]:
    family, rows = cells.family, sample.rows
    assert family.target
    target = family.target
    situations, situation = renumber(cells.keys // target.size)
    row, cell = cells.cells(rows)
    # A rating counts once, however many of the rule's values its item has.
    ratings = total(situation[cell], run_starts(row), len(situations)).tolist()
    user, *levels = (
        part.tolist() for part in np.unravel_index(situations, family.shape(rows)[:-1])
    )
    entries = zip(
        situation.tolist(), (cells.keys % target.size).tolist(), cells.effects.tolist(), strict=True
    )
    for number, group in groupby(entries, lambda entry: entry[0]):
        if wanted[user[number]] and (
            preferences := _preferences(target, [entry[1:] for entry in group], sample.unit)
        ):
            conditions = [
                Selector(d.name, d.members[of[number]])
                for d, of in zip(family.conditions, levels, strict=True)
            ]
            rule = Rule(conditions, preferences, user=rows.users[user[number]])
            yield user[number], Found(rule, int(ratings[number]))


def _preferences(target: Dimension, tastes: Tastes, unit: float) -> list[Preference]:
    """One preference for each size of taste: its liked values over its disliked ones."""
    by_size: defaultdict[int, Tastes] = defaultdict(list)
    for level, effect in tastes:
        by_size[int(abs(effect) / TIER_WIDTH)].append((level, effect))
    preferences = []
    for _, tier in sorted(by_size.items(), reverse=True):
        liked = [taste for taste in tier if taste[1] > 0]
        disliked = [taste for taste in tier if taste[1] < 0]
        # A side counts once however many of an item's values it holds, but tastes add up.
        apart: Iterable[tuple[Tastes, Tastes]] = zip_longest(
            ([t] for t in liked), ([t] for t in disliked), fillvalue=[]
        )
        for sides in apart if target.is_many_valued else [(liked, disliked)]:
            sizes = [abs(effect) for side in sides for _, effect in side]
            if strength := rounded(fmean(sizes) * (2 if all(sides) else 1) * unit, unit):
                members = [[target.members[level] for level, _ in side] for side in sides]
                preferences.append(Preference(target.name, members, strength))
    return preferences
