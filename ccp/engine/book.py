"""Rules compiled to arrays: how well each matches a context, and what it gives an item."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, ints, offsets, run_starts, spans, total
from ccp.dataset.rows import Entities
from ccp.dataset.schema import Schema
from ccp.engine.index import ANY, SetIndex, ValueSet
from ccp.rules.statements import Rule
from ccp.rules.values import fold


class Pairs(NamedTuple):
    """Each position with each rule of its owner.

    `asked` are the positions whose owner has rules; `owner` and `shift` go with those, and
    `shift + rule` is a pair's number.
    """

    position: Ints
    rule: Ints
    asked: Ints
    owner: Ints
    shift: Ints


class RuleBook:
    """The rules of several owners: users, or the one owner of the general rules."""

    def __init__(self, owned: Sequence[Sequence[Rule]], schema: Schema, additive: bool) -> None:
        self.rules = [rule for rules in owned for rule in rules]
        self.sizes = ints(map(len, owned))
        self._starts = offsets(self.sizes)
        self.needed = np.array([len(rule.on_context()) for rule in self.rules], float)
        self._shift = np.array([(additive and rule.shift) or 0 for rule in self.rules], float)
        owners = np.arange(len(owned)).repeat(self.sizes).tolist()
        self._compile_conditions(owners, schema)
        self._compile_sides(owners, schema, additive)

    def _compile_conditions(self, owners: list[int], schema: Schema) -> None:
        sets, rule_of, weights = [], [], []
        self._unknown_match = np.zeros(len(self.rules))
        for number, (owner, rule) in enumerate(zip(owners, self.rules, strict=True)):
            for name, listed in rule.on_context():
                column = fold(name)
                members = schema.members(column, listed)
                sets.append(ValueSet(owner, column, members))
                rule_of.append(number)
                weights.append(0.5 if None in members else 1.0)
                if None in members:
                    # `?` scores 1, less a half if the value is known, plus a half if it is listed.
                    self._unknown_match[number] += 1
                    sets.append(ValueSet(owner, column, [ANY]))
                    rule_of.append(number)
                    weights.append(-0.5)
        self._conditions = SetIndex(sets)
        self._condition_rule, self._condition_weight = ints(rule_of), np.array(weights)

    def _compile_sides(self, owners: list[int], schema: Schema, additive: bool) -> None:
        sets, side_of, preference_of = [], [], []
        worth: list[float] = []
        rule_of: list[int] = []
        default = schema.settings.default_strength
        for number, (owner, rule) in enumerate(zip(owners, self.rules, strict=True)):
            for preference in rule.preferences:
                strength = default if preference.strength is None else float(preference.strength)
                for side, level in zip(preference.sides, preference.levels, strict=True):
                    for name, listed in preference.parts(side):
                        column = fold(name)
                        sets.append(ValueSet(owner, column, schema.members(column, listed)))
                        side_of.append(len(worth))
                    worth.append(level * strength if additive else level)
                    preference_of.append(len(rule_of))
                rule_of.append(number)
        self._sets, self._side = SetIndex(sets), ints(side_of)
        self._parts = np.bincount(self._side, minlength=len(worth))
        self._has_joined_sides = bool(self._parts.max(initial=0) > 1)
        self._worth, self._preference = np.array(worth), ints(preference_of)
        self._preference_rule = ints(rule_of)

    def item_profiles(self, items: Entities) -> Ints:
        """The same number for items that every rule treats alike."""
        return self._sets.profiles(items)

    def pairs(self, owner: Ints) -> Pairs:
        asked = self.sizes.take(owner).nonzero()[0]
        owner = owner[asked]
        first, sizes = self._starts[owner], self.sizes[owner]
        at, rule = spans(first, sizes)
        return Pairs(asked[at], rule, asked, owner, sizes.cumsum() - sizes - first)

    def match(self, pairs: Pairs, contexts: Entities, context: Ints) -> Floats:
        """The paper's `sim`: 1 for each condition that holds, 0.5 for a `?` that does not."""
        match = self._unknown_match[pairs.rule]
        if self._conditions.size:
            position, held = self._conditions.hits(contexts, context[pairs.asked], pairs.owner)
            pair = pairs.shift[position] + self._condition_rule[held]
            match += total(pair, self._condition_weight[held], len(match))
        return match

    def value(self, pairs: Pairs, items: Entities, item: Ints) -> Floats:
        """The shift, or for each preference the mean worth of the sides that hold the item."""
        value = self._shift[pairs.rule]
        if self._sets.size:
            position, rule, share = self.shares(items, item[pairs.asked], pairs.owner)
            value += total(pairs.shift[position] + rule, share, len(value))
        return value

    def shares(self, items: Entities, item: Ints, owner: Ints) -> tuple[Ints, Ints, Floats]:
        """(position, rule, points) for each side that holds an item, in order of position."""
        position, held = self._sets.hits(items, item, owner)
        side = self._side[held]
        if self._has_joined_sides:
            first = run_starts(position * len(self._worth) + side)
            parts_held = np.bincount(first.cumsum())[1:]
            whole = first.nonzero()[0][parts_held == self._parts[side[first]]]
            position, side = position[whole], side[whole]
        preference = self._preference[side]
        run = run_starts(position * len(self._preference_rule) + preference).cumsum()
        return (
            position,
            self._preference_rule[preference],
            self._worth[side] / np.bincount(run)[run],
        )
