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
from ccp.engine.values import RuleMatrix, Sum
from ccp.rules.statements import Rule
from ccp.rules.values import fold


class Lifted(NamedTuple):
    """`lift` is the sum of the other three, each by item."""

    lift: Floats
    of_context: Sum
    of_history: Sum | None
    repeats: Floats | None


class Lift:
    def __init__(self, rules: Sequence[Rule], repeats: float, schema: Schema) -> None:
        self.rules, self.repeats = rules, repeats
        self._book, self._carryover = RuleBook([rules], schema, additive=True), Carryover(schema)
        on_history = [rule.on_history() for rule in rules]
        sets = [ValueSet(0, fold(n), schema.members(fold(n), m)) for c in on_history for n, m in c]
        self._after, self._needed = SetIndex(sets), ints(map(len, on_history))
        self._rule_of = np.arange(len(rules)).repeat(self._needed)
        self._has_several = self._needed.max(initial=0) > 1
        self.uses_history = bool(sets or repeats)
        self._for_strangers = lru_cache(maxsize=32)(self._in_context)

    def of(self, context: Entities, past: Rows, weights: Floats, items: Entities) -> Lifted:
        """`context` is a single one; `past` are one user's rows, with their `row_weights`."""
        applies, of_context = self._for_strangers(context, items)
        lift, of_history, repeats = of_context.totals, None, None
        if past.size and self._after.size:
            of_history = of_context.values.sum(*self._after_rules(past, weights, applies))
            lift = lift + of_history.totals
        if past.size and self.repeats:
            own = places_among(past.items, items).take(past.item)
            squares = total(own, weights**2 * self._carryover.of(past, context), len(items) + 1)
            squares[own] = self.repeats * np.sqrt(squares.take(own))
            repeats = squares[:-1]
            lift = lift + repeats
        return Lifted(lift, of_context, of_history, repeats)

    def _after_rules(self, past: Rows, weights: Floats, applies: Flags) -> tuple[Ints, Floats]:
        """The rules whose conditions a history meets, and their weights."""
        row, condition = past.items.remember(self._conditions_met).expand(past.item)
        squares = total(condition, (weights * weights).take(row), self._after.size)
        met = (squares > 0).nonzero()[0]
        rule, squares = self._rule_of.take(met), squares.take(met)
        if self._has_several and len(rule):
            starts = run_starts(rule).nonzero()[0]
            whole = np.diff(starts, append=len(rule)) == self._needed[rule[starts]]
            rule, squares = rule[starts][whole], np.minimum.reduceat(squares, starts)[whole]
        applied = applies.take(rule)
        return rule[applied], np.sqrt(squares[applied])

    def _in_context(self, context: Entities, items: Entities) -> tuple[Flags, Sum]:
        """Whether each rule's context holds, and the lift of a user without history."""
        book, only = self._book, np.zeros(1, np.intp)
        applies = book.match(book.pairs(only), context, only) == book.needed
        rules = (applies & (self._needed == 0)).nonzero()[0]
        return applies, items.remember(self._values).sum(rules, np.ones(len(rules)))

    def _conditions_met(self, items: Entities) -> Ragged:
        count = len(items)
        item, condition = self._after.hits(items, np.arange(count), np.zeros(count, np.intp))
        return Ragged(np.bincount(item, minlength=count), condition)

    def _values(self, items: Entities) -> RuleMatrix:
        return RuleMatrix(self._book, items)
