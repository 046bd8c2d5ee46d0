"""What a user's history says beyond the rules: a level of their own, and their tastes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, Ragged, batches, find, in_parallel, renumber, run_starts, total
from ccp.dataset.rows import Entities, Rows
from ccp.dataset.schema import ATTRIBUTE, Schema
from ccp.engine.estimates import Taste
from ccp.engine.prior import Levels, Prior
from ccp.engine.solver import Coordinates, solve
from ccp.engine.themes import Themes
from ccp.rules.statements import Rule

TOLERANCE = 1e-10
ROWS_AT_ONCE = 1 << 15
# In the variance of a user's ratings, the declared figures count as much as this many ratings.
TRUST = 12
# A user's own rule has said most of a taste, so this share of its variance is left to history.
# With none, new ratings could never change a mined taste; with all, old ones would count twice.
STATED = 0.25


class Entries(NamedTuple):
    """The effect `key[k]` counts for `row[k]`: `weight[k]` times, or else once."""

    row: Ints
    key: Ints
    weight: Floats | None = None


class Coding(NamedTuple):
    """The levels of each context and item. A user's effect has the key user × `size` + level.

    The last levels are those of the `themes`.
    """

    contexts: Ragged
    items: Ragged
    size: int
    themes: Themes | None = None

    def entries(self, rows: Rows, user: Ints) -> Entries:
        parts = [self.contexts.expand(rows.context), self.items.expand(rows.item)]
        weight = None
        if self.themes:
            row, theme, value = self.themes.scorer.given(rows)
            weight = np.append(np.ones(len(parts[0][0]) + len(parts[1][0])), value)
            parts.append((row, theme + (self.size - len(self.themes))))
        row, level = map(np.concatenate, zip(*parts, strict=True))
        return Entries(row, user[row] * self.size + level, weight)

    def design(self, rows: Rows) -> tuple[Ints, Coordinates]:
        """For rows in order of user: the keys of their effects, and the design."""
        first = int(rows.user[0]) if rows.size else 0
        row, key, weight = self.entries(rows, rows.user - first)
        keys, effect = renumber(key)
        return keys + first * self.size, Coordinates(row, effect, rows.size, len(keys), weight)


class Tastes:
    """The posterior of each user's effects, given what the rules left of their ratings.

    For one user, with Z the history's levels and V their prior variances,
    effects = (ZᵀZ + noise V⁻¹)⁻¹ Zᵀ residual. That is linear in the residuals, so it is the
    same as giving each past rating a weight.
    """

    def __init__(
        self,
        history: Rows,
        residual: Floats,
        schema: Schema,
        prior: Prior,
        rules: Mapping[str, Sequence[Rule]],
    ) -> None:
        self.history, self.residual, self._prior = history, residual, prior
        self.rows_of = history.by_user()
        self._levels = Levels(history, schema, prior)
        self._stated = self._levels.stated(history.users, rules)
        found = in_parallel(self._fit, batches(self.rows_of.sizes, ROWS_AT_ONCE))
        empty = (np.zeros(0, np.intp), np.zeros(0), np.zeros(0), np.zeros(0))
        self._keys, self._effects, self._learned, erratic = map(
            np.concatenate, zip(empty, *found, strict=True)
        )
        self._erratic = erratic

    def _coding(self, rows: Rows) -> Coding:
        levels = self._levels
        return Coding(
            rows.contexts.remember(levels.of_contexts),
            rows.items.remember(levels.of_items),
            len(levels),
            self._prior.themes,
        )

    def _variance(self, keys: Ints) -> Floats:
        variance: Floats = self._levels.variance[keys % len(self._levels)]
        variance[find(self._stated, keys)[0]] *= STATED
        return variance

    def _fit(self, users: slice) -> tuple[Ints, Floats, Floats, Floats]:
        """For some users: their effects' keys and values, the variance that each effect's
        ratings remove, and how much more than expected each user's ratings vary."""
        prior, starts = self._prior, self.rows_of.starts
        index = self.rows_of.values[starts[users.start] : starts[users.stop]]
        rows, residual = self.history.take(index), self.residual[index]
        keys, design = self._coding(rows).design(rows)
        owner, level = np.divmod(keys, len(self._levels))
        variance = self._variance(keys)
        groups = np.bincount(run_starts(owner).cumsum())[1:]
        effects = solve(design, prior.noise / variance, design.rmatvec(residual), TOLERANCE, groups)

        # Ratings of one item by one user share all but their noise, so they tell less about
        # anything but that item.
        user, sizes = rows.user - users.start, self.rows_of.sizes[users]
        pair = renumber(user * len(rows.items) + rows.item)[1]
        shared = rows.items.remember(prior.of_items)[rows.item] + prior.doubt
        data_precision = design.gram_diagonal(1 / (prior.noise + np.bincount(pair)[pair] * shared))
        if (is_item := self._levels.is_item[level]).any():
            data_precision[is_item] = design.gram_diagonal()[is_item] / prior.noise
        surprise = total(user, residual * (residual - design.matvec(effects)), len(sizes))
        erratic = (TRUST + surprise / prior.noise) / (TRUST + sizes)
        return (
            keys,
            effects,
            self._levels.variance[level] - 1 / (1 / variance + data_precision),
            erratic,
        )

    def _entries(self, queries: Rows, user: Ints) -> Entries:
        # A fit of one user is new after each rating: coding a whole catalogue would not pay off.
        if len(self.history.users) == 1 and queries.size < len(queries.items):
            queries = queries.compact()
        return self._coding(queries).entries(queries, user)

    def _lookup(self, entries: Entries) -> tuple[Ints, Ints, Floats]:
        """(query, place of the effect, weight) for each fitted effect that counts for a query."""
        found, place = find(self._keys, entries.key)
        weight = np.ones(len(found)) if entries.weight is None else entries.weight[found]
        return entries.row[found], place, weight

    def predict(self, queries: Rows, user: Ints) -> tuple[Floats, Floats]:
        """What history adds to each query's rating, and the variance around the result.

        `user` numbers each query's user as the history does, or is `STRANGER`. The variance takes
        effects as independent, which is close enough for an interval.
        """
        entries = self._entries(queries, user)
        row, place, weight = self._lookup(entries)
        variance = queries.contexts.remember(self._prior.of_contexts)[queries.context]
        variance += queries.items.remember(self._prior.of_items)[queries.item]
        if entries.weight is not None:
            of_themes = self._levels.of_themes[entries.key % len(self._levels)]
            variance += total(entries.row, entries.weight**2 * of_themes, queries.size)
        variance -= total(row, weight**2 * self._learned[place], queries.size)
        added = total(row, weight * self._effects[place], queries.size)
        return added, variance * self._erratic[user]

    def over_items(self, situation: Rows, user: Ints, items: Entities) -> Floats:
        """What `predict` adds to each item, for the user and the context of a single row."""
        levels, first = self._levels, int(user[0]) * len(self._levels)
        own = slice(*self._keys.searchsorted([first, first + len(levels)]))
        # One more, which stays 0, stands for every value that the history lacks.
        effects, level = np.zeros(len(levels) + 1), self._keys[own] - first
        effects[level] = self._effects[own]
        in_context = situation.contexts.remember(levels.of_contexts)[int(situation.context[0])]
        profiles = items.remember(self._prior.profiles)
        level_of_value, item_of_level = items.remember(levels.places)
        tastes = total(profiles.owner, effects[level_of_value].take(profiles.value), profiles.size)
        added = (tastes + effects[in_context].sum()).take(profiles.of_item)
        rated = level[levels.is_item[level]]
        rated = rated[item_of_level[rated] >= 0]
        added[item_of_level[rated]] += effects[rated]
        if themes := self._prior.themes:
            added += themes.scorer.over_items(situation, items, effects[levels.first_theme : -1])
        return np.asarray(added)

    def weights(self, query: Rows, user: Ints) -> Floats:
        """For one query, the weight of each of the user's past ratings."""
        rows = self.history.take(self.rows_of[int(user[0])])
        keys, design = self._coding(rows).design(rows)
        asked = np.zeros(len(keys))
        _, key, weight = self._entries(query, user)
        found, place = find(keys, key)
        asked[place] = 1 if weight is None else weight[found]
        ridge = self._prior.noise / self._variance(keys)
        return design.matvec(solve(design, ridge, asked, TOLERANCE))

    def behind(self, queries: Rows, user: Ints) -> list[list[Taste]]:
        """The effects that `predict` adds up for each query."""
        row, place, weight = self._lookup(self._entries(queries, user))
        names, themes = self._levels.names, self._prior.themes.rules
        tastes: list[list[Taste]] = [[] for _ in range(queries.size)]
        found = row, self._keys[place] % len(self._levels), self._effects[place], weight
        for at, level, effect, times in zip(*(part.tolist() for part in found), strict=True):
            if level < len(names):
                kind, column, value = names[level]
                tastes[at].append(Taste(kind, column, value, effect))
            else:
                theme = themes[level - len(names)]
                tastes[at].append(Taste(ATTRIBUTE, "", None, effect * times, theme, effect))
        return tastes
