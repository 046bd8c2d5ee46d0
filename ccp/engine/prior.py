"""How far users stray from the rules, and the values that they can have a taste for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, Ragged, ints, representatives, total
from ccp.dataset.bands import Bands
from ccp.dataset.rows import Entities, Fact, Rows, item_places
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, Schema
from ccp.engine.themes import Themes
from ccp.rules.ruleset import mentions
from ccp.rules.selectors import Member
from ccp.rules.statements import Rule
from ccp.rules.values import ITEM, fold

# Standard deviations for a file that declares none, as shares of a quarter of the scale.
DEFAULT_NOISE, DEFAULT_DOUBT, DEFAULT_SPREAD = 0.75, 0.4, 0.4
DEFAULT_TASTE = {CONTEXT: 0.2, ATTRIBUTE: 0.25, ITEM: 0.4}

# The level that all of a user's ratings share.
OWN_LEVEL = 0


class Profiles(NamedTuple):
    """Items share a profile if they have the same values that a user can have a taste for.

    Profile `owner[k]` has the value with the `number` `value[k]`.
    """

    number: dict[tuple[str, Member], int]
    owner: Ints
    value: Ints
    size: int
    of_item: Ints


class Prior:
    """The declarations `noise`, `doubt`, `spread` and `taste` as variances, and the themes."""

    def __init__(self, schema: Schema, themes: Themes, span: float) -> None:
        self.themes = themes
        settings, self._unit = schema.settings, span / 4
        self.noise = self._variance(settings.noise, DEFAULT_NOISE)
        self.doubt = self._variance(settings.doubt, DEFAULT_DOUBT)
        self.spread = self._variance(settings.spread, DEFAULT_SPREAD)
        self._declared = {fold(name): size**2 for name, size in (settings.taste or {}).items()}
        self._has_defaults, self._for_lists_only = settings.taste is None, schema.for_lists_only
        self._bands = Bands(settings)

    def _variance(self, declared: float | None, share: float) -> float:
        return (self._unit * share if declared is None else declared) ** 2

    def taste(self, kind: str, column: str) -> float:
        if column in self._for_lists_only:
            return 0.0
        if self._has_defaults:
            return self._variance(None, DEFAULT_TASTE[ITEM if column == ITEM else kind])
        return self._declared.get(column, 0.0)

    def of_contexts(self, contexts: Entities) -> Floats:
        """With `of_items`, the variance of a rating by a user without history."""
        return self._of(CONTEXT, contexts) + (self.noise + self.doubt + self.spread)

    def of_items(self, items: Entities) -> Floats:
        return self._of(ATTRIBUTE, items)

    def profiles(self, items: Entities) -> Profiles:
        number: dict[tuple[str, Member], int] = {}

        def codes(fact: Fact) -> list[int]:
            if fact.column == ITEM or not (fact.value and self.taste(ATTRIBUTE, fact.column)):
                return []
            return [number.setdefault((fact.column, self._bands.level(fact)), len(number))]

        levels = items.encode(codes)
        profile = levels.numbered()
        first = representatives(profile)
        return Profiles(number, *levels.expand(first), len(first), profile)

    def _of(self, kind: str, entities: Entities) -> Floats:
        of_fact = np.array([self.taste(kind, f.column) if f.value else 0.0 for f in entities.facts])
        return total(entities.members.owners, of_fact[entities.members.values], len(entities))


class Levels:
    """Numbers the values in a history that a user can have a taste for, and then the themes."""

    def __init__(self, history: Rows, schema: Schema, prior: Prior) -> None:
        self._schema, self._bands, self._prior = schema, Bands(schema.settings), prior
        self._number: dict[tuple[str, str, Member], int] = {}
        self.names: list[tuple[str, str, Member]] = [("", "", None)]
        # Even with no spread, the own level stays: it is the effect that every user has.
        variances = [max(prior.spread, prior.noise * 1e-14)]
        for kind, entities in ((CONTEXT, history.contexts), (ATTRIBUTE, history.items)):
            for fact in entities.facts:
                if fact.value and (variance := prior.taste(kind, fact.column)):
                    level = self._bands.level(fact)
                    if (kind, fact.column, level) not in self._number:
                        self._number[kind, fact.column, level] = len(variances)
                        variances.append(variance)
                        spelled = fact.spelled if isinstance(level, str) else level
                        self.names.append((kind, fact.column, spelled))
        self.first_theme = len(variances)
        self.variance = np.concatenate([variances, prior.themes.variance])
        self.of_themes = np.append(np.zeros(self.first_theme), prior.themes.variance)
        self.is_item = np.zeros(len(self.variance), bool)
        self.is_item[: self.first_theme] = [column == ITEM for _, column, _ in self.names]

    def __len__(self) -> int:
        return len(self.variance)

    def of_contexts(self, contexts: Entities) -> Ragged:
        own = Ragged.of([[OWN_LEVEL]]), np.zeros(len(contexts), np.intp)
        known = contexts.encode(partial(self._codes, CONTEXT)), np.arange(len(contexts))
        return Ragged.side_by_side([own, known], len(contexts))

    def of_items(self, items: Entities) -> Ragged:
        return items.encode(partial(self._codes, ATTRIBUTE))

    def places(self, items: Entities) -> tuple[Ints, Ints]:
        """The level of each value of the items' profiles, or -1; and each level's item, or -1."""
        values, place = items.remember(self._prior.profiles).number, items.remember(item_places)
        levels = (self._number.get((ATTRIBUTE, column, value), -1) for column, value in values)
        held = (place.get(str(value), -1) if c == ITEM else -1 for _, c, value in self._number)
        return ints(levels), ints([-1, *held])

    def _codes(self, kind: str, fact: Fact) -> list[int]:
        code = self._number.get((kind, fact.column, self._bands.level(fact)))
        return [] if code is None else [code]

    def stated(self, users: Sequence[str], rules: Mapping[str, Sequence[Rule]]) -> Ints:
        """The keys of the tastes that users' unconditional rules have already put in words."""
        keys = (
            number * len(self) + level
            for number, user in enumerate(users)
            if user in rules
            for name, side in mentions(rule for rule in rules[user] if not rule.conditions)
            for value in map(partial(self._schema.member, fold(name)), side)
            if (level := self._number.get((ATTRIBUTE, fold(name), value)))
        )
        return ints(sorted(keys))
