"""The fitted effects in the paper's form: a whole context, then two sides for each attribute."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from ccp.arrays import Flags, Floats, Ints, combine, find, renumber, total
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT
from ccp.mining.effects import Effects
from ccp.mining.general import Found
from ccp.mining.interactions import Interaction
from ccp.mining.sample import Dimension
from ccp.rules.selectors import UNKNOWN, Selector
from ccp.rules.statements import Preference, Rule
from ccp.rules.values import ITEM

# The prior variance of a value's effect in one whole context, beyond its other effects.
LOCAL_VARIANCE = 0.03
# Every preference counts alike under `reorder`, so a faint one would only add noise.
LEAST_EFFECT = 0.05


def paper_rules(
    effects: Effects, interactions: Sequence[Interaction], wanted: Flags, most: int | None
) -> tuple[list[Found], list[Found]]:
    """General rules, those with the most ratings first, and the `wanted` users' own."""
    local = effects.residual.copy()
    for found in interactions:
        row, cell = found.cells(effects.sample.rows)
        local += total(row, found.effects[cell], len(local))
    general = sorted(_rules(effects, local, None), key=lambda found: -found.ratings)
    return general[:most], list(_rules(effects, local, wanted))


def _rules(effects: Effects, local: Floats, users: Flags | None) -> Iterator[Found]:
    sample, personal = effects.sample, users is not None
    rows = sample.rows
    contexts = sample.of_kind(CONTEXT) if personal else sample.of_kind(CONTEXT, TRAIT)
    first, group = combine([rows.user * personal, rows.context], rows.size)
    preferences: defaultdict[int, list[Preference]] = defaultdict(list)
    for target in sample.of_kind(ATTRIBUTE, ITEM):
        for number, preference in _preferences(effects, target, group, local, personal):
            preferences[number].append(preference)
    ratings = np.bincount(group)
    for number, found in sorted(preferences.items()):
        user, context = rows.user[first[number]], rows.context[first[number]]
        if users is None or users[user]:
            conditions = [
                Selector(d.name, [d.members[level] for level in d.levels[context]] or UNKNOWN)
                for d in contexts
            ]
            yield Found(
                Rule(conditions, found, user=rows.users[user] if personal else None),
                int(ratings[number]),
            )


def _preferences(
    effects: Effects, target: Dimension, group: Ints, local: Floats, personal: bool
) -> Iterator[tuple[int, Preference]]:
    """In each group, the values rated there that stand above its average over those below."""
    rows = effects.sample.rows
    row, level = target.levels.expand(rows.item)
    effect = effects.general(target)[level]
    if personal:
        tastes = effects.personal(target)
        found, place = find(
            tastes.user * target.size + tastes.level, rows.user[row] * target.size + level
        )
        effect[found] += tastes.effect[place]
    keys, cell = renumber(group[row] * target.size + level)
    counts = np.bincount(cell, minlength=len(keys))
    value = total(cell, effect, len(keys)) / counts
    value += total(cell, local[row], len(keys)) / (
        counts + effects.variances.noise / LOCAL_VARIANCE
    )
    owner, level = np.divmod(keys, target.size)
    value -= np.bincount(owner, value)[owner] / np.bincount(owner)[owner] if len(keys) else 0
    clear = np.abs(value) >= LEAST_EFFECT
    entries = zip(
        owner[clear].tolist(), level[clear].tolist(), (value[clear] < 0).tolist(), strict=True
    )
    for number, values in groupby(entries, lambda entry: entry[0]):
        sides: tuple[list[object], list[object]] = ([], [])
        for _, place, is_below in values:
            sides[is_below].append(target.members[place])
        if all(sides):
            yield number, Preference(target.name, sides)
