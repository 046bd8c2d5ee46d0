"""What `[ranking]` and `repeats` add to each item of a list.

lift(item) = Σ weight(rule) × value(rule, item) + repeats × weight(the item's own rows)

A rule's weight is 0 unless its conditions on the context hold. It is then 1, or with `after`
conditions, the least of their weights. The weight of some rows is the length √Σw² of their w.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, Ragged, ints, offsets, run_starts, total
from ccp.dataset.bands import Bands
from ccp.dataset.rows import UNDATED, Entities, Rows, places_among
from ccp.dataset.schema import Schema
from ccp.engine.book import RuleBook
from ccp.engine.index import SetIndex, ValueSet
from ccp.rules.settings import DEFAULT_SCALE, Settings
from ccp.rules.statements import Rule
from ccp.rules.values import fold

DEFAULT_RECENCY, DEFAULT_CARRYOVER = 0.6, 0.5
# The weight of a row that is rated below the mean. It was still chosen.
DISLIKED = 0.4


def liking(rows: Rows, settings: Settings) -> Floats:
    mean = sum(settings.scale or DEFAULT_SCALE) / 2 if settings.mean is None else settings.mean
    return np.where(rows.rating < mean, DISLIKED, 1.0)


def intensity(rows: Rows) -> Floats:
    """1 + ln(count): each further play says less."""
    counts = rows.times_chosen
    return np.ones(rows.size) if counts is None else 1 + np.log(np.maximum(counts, 1))


def places_from_latest(rows: Rows) -> Floats:
    """1 for each user's latest row. Rows of one time share their middle; undated are latest."""
    if rows.time is None or not rows.size:
        return np.ones(rows.size)
    time = np.where(np.isnan(rows.time), UNDATED, rows.time)
    order = np.lexsort((-time, rows.user))
    user = rows.user[order]
    first = run_starts(user) | run_starts(time[order])
    tie = first.cumsum() - 1
    place = np.empty(rows.size)
    middle = first.nonzero()[0] + (np.bincount(tie) + 1) / 2
    place[order] = middle[tie] - user.searchsorted(user)
    return place


def row_weights(rows: Rows, settings: Settings, places: Floats | None = None) -> Floats:
    """w = place^−recency × intensity, scaled to length 1 for each user, times the liking."""
    recency = DEFAULT_RECENCY if settings.recency is None else settings.recency
    places = places_from_latest(rows) if places is None else places
    weights = places**-recency * intensity(rows)
    length = np.sqrt(np.bincount(rows.user, weights**2))
    return weights / length[rows.user] * liking(rows, settings)


class Matrix(NamedTuple):
    """What rules give items, where they give anything: by rule, by item, and on average."""

    rule: Ints
    item: Ints
    value: Floats
    of_rule: Ragged
    of_item: Ragged
    means: Floats


class Lifted(NamedTuple):
    """`lift` and `repeats`, which is part of it, are by item; `weights` are by rule."""

    lift: Floats
    repeats: Floats | None
    weights: Floats
    matrix: Matrix

    def amounts(self, item: Ints) -> tuple[Ints, Ints, Floats]:
        """(position in `item`, rule, points) for each rule that gives one of these items any."""
        position, entry = self.matrix.of_item.expand(item)
        rule = self.matrix.rule[entry]
        points = self.weights[rule] * self.matrix.value[entry]
        some = points.nonzero()[0]
        return position[some], rule[some], points[some]


class Lift:
    def __init__(self, rules: Sequence[Rule], repeats: float, schema: Schema) -> None:
        self.rules, self.repeats = rules, repeats
        self._book = RuleBook([rules], schema, additive=True)
        on_history = [rule.on_history() for rule in rules]
        sets = [ValueSet(0, fold(n), schema.members(fold(n), m)) for c in on_history for n, m in c]
        counts = ints(map(len, on_history))
        self._after, self.needs_history = SetIndex(sets), counts > 0
        self._first_condition = offsets(counts)[:-1][self.needs_history]
        self._bands, self._traits = Bands(schema.settings), schema.traits
        self._carryover = {fold(n): share for n, share in (schema.settings.carryover or {}).items()}
        self._for_strangers = lru_cache(maxsize=32)(self._in_context)

    def of(self, context: Entities, past: Rows, weights: Floats, items: Entities) -> Lifted:
        """`context` is a single one; `past` are one user's rows, with their `row_weights`."""
        matrix = items.remember(self._matrix)
        applies, lift = self._for_strangers(context, items)
        rule_weights = applies * ~self.needs_history
        if past.size and self._after.size:
            row, condition = past.items.remember(self._conditions_met).expand(past.item)
            squares = total(condition, weights[row] ** 2, self._after.size)
            if len(self._first_condition) < len(squares):
                squares = np.minimum.reduceat(squares, self._first_condition)
            after = np.zeros(len(self.rules))
            after[self.needs_history] = np.sqrt(squares)
            after *= applies
            lift, rule_weights = (
                lift + _weighted_sum(matrix, after, len(items)),
                rule_weights + after,
            )
        repeats = None
        if past.size and self.repeats:
            own = places_among(past.items, items)[past.item]
            squares = total(own, weights**2 * self.similarity(past, context), len(items) + 1)
            repeats = self.repeats * np.sqrt(squares[:-1])
            lift = lift + repeats
        return Lifted(lift, repeats, rule_weights, matrix)

    def similarity(self, past: Rows, context: Entities) -> Floats:
        """For each row, the product of `carryover` over the contexts known to differ from now."""
        similarity = np.ones(past.size)
        now: dict[str, set[object]] = {}
        for fact in context[0]:
            if fact.value and fact.column not in self._traits:
                now.setdefault(fact.column, set()).add(self._bands.level(fact))
        if not now:
            return similarity
        row, fact_number = past.contexts.members.expand(past.context)
        levels = past.contexts.remember(self._levels)
        for column, values in now.items():
            of_fact = np.zeros((2, len(past.contexts.facts)))
            for level, facts in levels.get(column, {}).items():
                of_fact[int(level in values), facts] = 1
            differs, same = (total(row, part[fact_number], past.size) > 0 for part in of_fact)
            similarity[differs & ~same] *= self._carryover.get(column, DEFAULT_CARRYOVER)
        return similarity

    def _levels(self, contexts: Entities) -> dict[str, dict[object, list[int]]]:
        levels: dict[str, dict[object, list[int]]] = {}
        for number, fact in enumerate(contexts.facts):
            if fact.value:
                levels.setdefault(fact.column, {}).setdefault(self._bands.level(fact), []).append(
                    number
                )
        return levels

    def _in_context(self, context: Entities, items: Entities) -> tuple[Floats, Floats]:
        """Whether each rule's context holds, and the lift of a user without history."""
        book, only = self._book, np.zeros(1, np.intp)
        applies = (book.match(book.pairs(only), context, only) == book.needed).astype(float)
        matrix = items.remember(self._matrix)
        return applies, _weighted_sum(matrix, applies * ~self.needs_history, len(items))

    def _conditions_met(self, items: Entities) -> Ragged:
        item, condition = self._after.hits(
            items, np.arange(len(items)), np.zeros(len(items), np.intp)
        )
        return Ragged(np.bincount(item, minlength=len(items)), condition)

    def _matrix(self, items: Entities) -> Matrix:
        count, rules = len(items), len(self.rules)
        item, rule, share = self._book.shares(items, np.arange(count), np.zeros(count, np.intp))
        first = run_starts(item * rules + rule)
        item, rule, value = item[first], rule[first], total(first.cumsum() - 1, share, 0)
        entries = np.arange(len(value))
        of_item = Ragged(np.bincount(item, minlength=count), entries)
        means = total(rule, value, rules) / max(count, 1)
        return Matrix(rule, item, value, Ragged.grouped(rule, entries, rules), of_item, means)


def _weighted_sum(matrix: Matrix, weights: Floats, items: int) -> Floats:
    active = weights.nonzero()[0]
    at, entry = matrix.of_rule.expand(active)
    return total(
        matrix.item.take(entry), weights[active].take(at) * matrix.value.take(entry), items
    )
