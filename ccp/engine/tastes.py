"""What a user's history says beyond the rules: a level of their own, and their tastes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, Ragged, batches, find, renumber, run_starts, total
from ccp.dataset.rows import Entities, Rows
from ccp.dataset.schema import Schema
from ccp.engine.estimates import Taste
from ccp.engine.prior import Levels, Prior
from ccp.engine.solver import Block, Design, solve
from ccp.rules.statements import Rule

TOLERANCE = 1e-10
ROWS_AT_ONCE = 8192
# In the variance of a user's ratings, the declared figures count as much as this many ratings.
TRUST = 12
# A user's own rule has said most of a taste, so this share of its variance is left to history.
# With none, new ratings could never change a mined taste; with all, old ones would count twice.
STATED = 0.25


class Coding(NamedTuple):
    """The levels of each context and item. A user's effect has the key user × `size` + level."""

    contexts: Ragged
    items: Ragged
    size: int

    def keys(self, rows: Rows, user: Ints) -> tuple[Ints, Ints]:
        """(row, key) for each effect that counts for a row."""
        context_row, context_level = self.contexts.expand(rows.context)
        item_row, item_level = self.items.expand(rows.item)
        row = np.concatenate([context_row, item_row])
        return row, user[row] * self.size + np.concatenate([context_level, item_level])

    def design(self, rows: Rows) -> tuple[Ints, Design]:
        """For rows in order of user: the keys of their effects, and the design."""
        first = int(rows.user[0]) if rows.size else 0
        row, key = self.keys(rows, rows.user - first)
        keys, effect = renumber(key)
        return keys + first * self.size, Design([Block(row, effect)], rows.size, len(keys))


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
        found = [self._fit(users) for users in batches(self.rows_of.sizes, ROWS_AT_ONCE)]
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
        data_precision = design.rmatvec(1 / (prior.noise + np.bincount(pair)[pair] * shared))
        if (is_item := self._levels.is_item[level]).any():
            data_precision[is_item] = design.counts()[is_item] / prior.noise
        surprise = total(user, residual * (residual - design.matvec(effects)), len(sizes))
        erratic = (TRUST + surprise / prior.noise) / (TRUST + sizes)
        return (
            keys,
            effects,
            self._levels.variance[level] - 1 / (1 / variance + data_precision),
            erratic,
        )

    def _lookup(self, queries: Rows, user: Ints) -> tuple[Ints, Ints]:
        """(query, place of the effect) for each fitted effect that counts for a query."""
        row, keys = self._coding(queries).keys(queries, user)
        found, place = find(self._keys, keys)
        return row[found], place

    def predict(self, queries: Rows, user: Ints) -> tuple[Floats, Floats]:
        """What history adds to each query's rating, and the variance around the result.

        `user` numbers each query's user as the history does, or is `STRANGER`. The variance takes
        effects as independent, which is close enough for an interval.
        """
        row, place = self._lookup(queries, user)
        variance = queries.contexts.remember(self._prior.of_contexts)[queries.context]
        variance += queries.items.remember(self._prior.of_items)[queries.item]
        variance -= total(row, self._learned[place], queries.size)
        return total(row, self._effects[place], queries.size), variance * self._erratic[user]

    def over_items(self, situation: Rows, user: Ints, items: Entities) -> Floats:
        """What `predict` adds to each item, for the user and the context of a single row."""
        size, first = len(self._levels), int(user[0]) * len(self._levels)
        own = slice(*self._keys.searchsorted([first, first + size]))
        effects = np.zeros(size)
        effects[self._keys[own] - first] = self._effects[own]
        in_context = situation.contexts.remember(self._levels.of_contexts)[
            int(situation.context[0])
        ]
        level = effects.nonzero()[0]
        holders = items.remember(self._prior.items_by_level)[1]
        at, item = holders.expand(items.remember(self._levels.places)[level])
        return total(item, effects[level][at], len(items)) + float(effects[in_context].sum())

    def weights(self, query: Rows, user: Ints) -> Floats:
        """For one query, the weight of each of the user's past ratings."""
        rows = self.history.take(self.rows_of[int(user[0])])
        keys, design = self._coding(rows).design(rows)
        asked = np.zeros(len(keys))
        asked[find(keys, self._coding(query).keys(query, user)[1])[1]] = 1
        ridge = self._prior.noise / self._variance(keys)
        return design.matvec(solve(design, ridge, asked, TOLERANCE))

    def behind(self, queries: Rows, user: Ints) -> list[list[Taste]]:
        """The effects that `predict` adds up for each query."""
        row, place = self._lookup(queries, user)
        levels, effects = self._keys[place] % len(self._levels), self._effects[place]
        tastes: list[list[Taste]] = [[] for _ in range(queries.size)]
        for at, level, effect in zip(row.tolist(), levels.tolist(), effects.tolist(), strict=True):
            kind, column, value = self._levels.names[level]
            tastes[at].append(Taste(kind, column, value, effect))
        return tastes
