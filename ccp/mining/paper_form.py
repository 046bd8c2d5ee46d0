"""The fitted effects in the paper's form: a whole context, then two sides for each attribute."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from ccp.arrays import Flags, Floats, Ints, Ragged, combine, find, renumber, total
from ccp.dataset.lookup import id_order
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT
from ccp.errors import option
from ccp.mining.dimensions import Dimension
from ccp.mining.effects import Effects
from ccp.mining.families import Interaction
from ccp.mining.general import Found
from ccp.rules.selectors import UNKNOWN, Selector
from ccp.rules.statements import Preference, Rule
from ccp.rules.values import ITEM

# The prior variance of a value's effect in one whole context, beyond its other effects.
LOCAL_VARIANCE = 0.03
# Every preference counts alike under `reorder`, so a faint one would only add noise.
LEAST_EFFECT = 0.05
# Of general rules, and of individual ones. A large table has a whole context for nearly every row.
MOST_RULES = 500


def paper_rules(
    effects: Effects, interactions: Sequence[Interaction], wanted: Flags, most: int | None
) -> tuple[list[Found], list[Found], list[str]]:
    """General rules, those with the most ratings first, the `wanted` users' own, and notes."""
    local = effects.residual.copy()
    for found in interactions:
        row, cell = found.cells(effects.sample.rows)
        local += total(row, found.effects[cell], len(local))
    room = MOST_RULES if most is None else most
    general = list(islice(_rules(effects, local, None), room + 1))
    individual = list(islice(_rules(effects, local, wanted), MOST_RULES + 1))
    notes = [
        f"only the {MOST_RULES} {kind} rules with the most ratings are written; {remedy}"
        for kind, is_cut, remedy in (
            ("general", most is None and len(general) > room, f"{option('max-rules')} gives more"),
            ("individual", len(individual) > MOST_RULES, f"{option('individual')} picks the users"),
        )
        if is_cut
    ]
    by_user = sorted(individual[:MOST_RULES], key=lambda found: id_order(str(found.rule.user)))
    return general[:room], by_user, notes


def _rules(effects: Effects, local: Floats, users: Flags | None) -> Iterator[Found]:
    """A rule for each whole context, or each of a user, those with the most ratings first."""
    sample, personal = effects.sample, users is not None
    rows = sample.rows
    contexts = sample.of_kind(CONTEXT) if personal else sample.of_kind(CONTEXT, TRAIT)
    first, group = combine([rows.user * personal, rows.context], rows.size)
    ratings = np.bincount(group)
    order = (-ratings).argsort(kind="stable")
    if users is not None and not len(order := order[users[rows.user[first[order]]]]):
        return
    sides = {
        target: _sides(effects, target, group, local, personal)
        for target in sample.of_kind(ATTRIBUTE, ITEM)
    }
    has_both = [(above.sizes > 0) & (below.sizes > 0) for above, below in sides.values()]
    for number in order[np.any(has_both, axis=0)[order]].tolist():
        user, context = rows.user[first[number]], rows.context[first[number]]
        conditions = [
            Selector(d.name, [d.members[level] for level in d.levels[context]] or UNKNOWN)
            for d in contexts
        ]
        preferences = [
            Preference(target.name, [[target.members[n] for n in side[number]] for side in both])
            for (target, both), is_complete in zip(sides.items(), has_both, strict=True)
            if is_complete[number]
        ]
        rule = Rule(conditions, preferences, user=rows.users[user] if personal else None)
        yield Found(rule, int(ratings[number]))


def _sides(
    effects: Effects, target: Dimension, group: Ints, local: Floats, personal: bool
) -> tuple[Ragged, Ragged]:
    """In each group, the values rated there that stand above its average, and those below."""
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
    groups, above, below = int(group.max()) + 1, value >= LEAST_EFFECT, value <= -LEAST_EFFECT
    return (
        Ragged.grouped(owner[above], level[above], groups),
        Ragged.grouped(owner[below], level[below], groups),
    )
