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

from ccp.arrays import Flags, Floats, Ints, Ragged, ints, run_starts, total
from ccp.dataset.rows import Entities, Rows, places_among
from ccp.dataset.schema import Schema
from ccp.engine.book import RuleBook
from ccp.engine.index import SetIndex, ValueSet
from ccp.engine.past import Carryover
from ccp.engine.values import RuleMatrix, Terms
from ccp.rules.statements import Rule
from ccp.rules.values import fold


class Lifted(NamedTuple):
    """For some users: `lift` and its part from `repeats` by item, and `weights` by rule."""

    lift: Floats
    repeats: Floats | None
    weights: Floats
    values: RuleMatrix

    def terms(self, user: Ints, item: Ints) -> Terms:
        return self.values.terms(self.weights, user, item)


class Lift:
    def __init__(self, rules: Sequence[Rule], repeats: float, schema: Schema) -> None:
        self.rules, self.repeats = rules, repeats
        self._book, self._carryover = RuleBook([rules], schema, additive=True), Carryover(schema)
        on_history = [rule.on_history() for rule in rules]
        sets = [ValueSet(0, fold(n), schema.members(fold(n), m)) for c in on_history for n, m in c]
        self._after, self._needed = SetIndex(sets), ints(map(len, on_history))
        self._rule_of = np.arange(len(rules)).repeat(self._needed)
        self.needs_history = self._needed > 0
        self._has_several = self._needed.max(initial=0) > 1
        self.uses_history = bool(sets or repeats)
        self._for_strangers = lru_cache(maxsize=32)(self._in_context)

    def of(self, context: Entities, past: Rows, row_weights: Floats, items: Entities) -> Lifted:
        """For each of `past.users`, in a single `context`."""
        users, values = len(past.users), items.remember(self._values)
        applies, for_all, lift_for_all = self._for_strangers(context, items)
        weights, squares = np.zeros((users, len(self.rules))), row_weights * row_weights
        if past.size and self._after.size:
            used, found = self._after_rules(past, squares, applies)
            weights.put(used, found)
            lift = values.sums(weights, used)
            lift += lift_for_all
        else:
            lift = lift_for_all.repeat(users, 0)
        weights[:, for_all] = 1
        repeats = None
        if past.size and self.repeats:
            # The extra column takes the past items that are not among these.
            own = past.user * (len(items) + 1) + places_among(past.items, items).take(past.item)
            sums = total(own, squares * self._carryover.of(past, context), users * (len(items) + 1))
            sums[own] = self.repeats * np.sqrt(sums.take(own))
            repeats = sums.reshape(users, -1)[:, :-1]
            lift += repeats
        return Lifted(lift, repeats, weights, values)

    def _after_rules(self, past: Rows, squares: Floats, applies: Flags) -> tuple[Ints, Floats]:
        """The cells of users × rules whose conditions a history meets, and their weights."""
        row, condition = past.items.remember(self._conditions_met).expand(past.item)
        sums = total(past.user.take(row) * self._after.size + condition, squares.take(row), 0)
        met = (sums > 0).nonzero()[0]
        user, condition = np.divmod(met, self._after.size)
        rule, sums = self._rule_of.take(condition), sums.take(met)
        cell, holds = user * len(self.rules) + rule, applies.take(rule)
        if self._has_several and len(rule):
            starts = run_starts(cell).nonzero()[0]
            whole = np.diff(starts, append=len(rule)) == self._needed[rule[starts]]
            cell, holds = cell[starts], holds[starts] & whole
            sums = np.minimum.reduceat(sums, starts)
        return cell[holds], np.sqrt(sums[holds])

    def _in_context(self, context: Entities, items: Entities) -> tuple[Flags, Ints, Floats]:
        """Whether each rule's context holds; the rules that then need no history; their lift."""
        book, only = self._book, np.zeros(1, np.intp)
        applies = book.match(book.pairs(only), context, only) == book.needed
        is_for_all = applies & ~self.needs_history
        for_all = is_for_all.nonzero()[0]
        return applies, for_all, items.remember(self._values).sums(1.0 * is_for_all[None], for_all)

    def _conditions_met(self, items: Entities) -> Ragged:
        count = len(items)
        item, condition = self._after.hits(items, np.arange(count), np.zeros(count, np.intp))
        return Ragged(np.bincount(item, minlength=count), condition)

    def _values(self, items: Entities) -> RuleMatrix:
        return RuleMatrix(self._book, items)
