"""The best items for a user in a context: candidates → constraints → score → top N."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import islice
from numbers import Integral

import numpy as np

from ccp.arrays import Floats, Ints
from ccp.dataset.rows import Rows, places_among
from ccp.engine.lift import Lift
from ccp.engine.past import row_weights
from ccp.engine.scorer import Scorer
from ccp.errors import QueryError
from ccp.predict.candidates import Candidates, Columns, once_each
from ccp.predict.constraints import Constraints, label
from ccp.predict.doubts import misreadings, misspellings
from ccp.predict.lists import Recommendations
from ccp.predict.notes import Notes
from ccp.predict.predictor import Predictor
from ccp.predict.presenter import Presenter
from ccp.predict.queries import Query
from ccp.predict.selection import Allowed, eligible_among, pick
from ccp.rules.ruleset import RuleSet
from ccp.rules.statements import Constraint

MOST_DOUBTS = 5
# Lists are worked out together, up to so many lists, and so many items and rules over all of them.
MOST_AT_ONCE, CELLS_AT_ONCE = 64, 1 << 18


class Ranker:
    def __init__(self, rules: RuleSet, predictor: Predictor) -> None:
        self._rules, self._predictor = rules, predictor
        self._columns = Columns(predictor.dataset)
        self._constraints = Constraints(rules.constraints, self._columns, not predictor.is_discreet)

    def with_predictor(self, predictor: Predictor) -> Ranker:
        """For a grown history. What is known of the items holds, unless there are new ones."""
        is_same = predictor.dataset is self._predictor.dataset
        ranker = copy(self) if is_same else Ranker(self._rules, predictor)
        ranker._predictor = predictor
        for name in vars(self).keys() & {"_lift", "_table_weights"}:
            setattr(ranker, name, getattr(self, name))
        return ranker

    @cached_property
    def catalogue(self) -> Candidates:
        return Candidates.of_tables(self._columns)

    @cached_property
    def _lift(self) -> Lift:
        method, schema = self._predictor.method, self._predictor.schema
        if method.uses_ranking:
            return Lift(self._rules.ranking, schema.settings.repeats or 0.0, schema)
        return Lift([], 0.0, schema)

    @cached_property
    def _presenter(self) -> Presenter:
        predictor = self._predictor
        return Presenter(predictor.dataset, predictor.method, self._lift, predictor.is_discreet)

    @cached_property
    def _notes(self) -> Notes:
        """On values that the rules under `[ranking]` seem to name, but do not."""
        rules = [rule for rule in self._lift.rules if rule.on_context()]
        return Notes(self._predictor.history, Scorer(rules, self._predictor.schema), False)

    @cached_property
    def _table_weights(self) -> Floats:
        return row_weights(self._predictor.history.base.timed, self._predictor.schema.settings)

    def _past(self, users: list[str], brought: Sequence[Rows]) -> tuple[Rows, Floats]:
        """These users' rows and, if a rule needs them, their weights."""
        predictor, history = self._predictor, self._predictor.history
        if brought or predictor.is_one_off or any(user in history.added for user in users):
            past = history.of(users, brought, timed=self._lift.uses_history)
            if self._lift.uses_history:
                return past, row_weights(past, predictor.schema.settings)
        else:
            past, index = history.in_table(users)
            if self._lift.uses_history:
                return past, self._table_weights[index]
        return past, np.zeros(0)

    def doubts(self) -> list[str]:
        """A misspelt constraint lets through what it should bar, so it is always pointed out."""
        return [
            f"line {constraint.line}: {message}" if constraint.line else message
            for constraint in self._rules.constraints
            for message in _doubts(constraint, self.catalogue)
        ]

    def barred_by(self, query: Query) -> str | None:
        """The first constraint that removes a query's item."""
        in_force, _ = self._constraints.in_force(
            query, Candidates.listed([query.item], self._columns)
        )
        return next((label(c.constraint) for c in in_force if c.removes and c.items[0]), None)

    def groups(self, queries: Sequence[Query]) -> Iterator[list[int]]:
        """The places of queries that differ only in their user and constraints, a few at a time."""
        added = self._predictor.history.added
        alike: defaultdict[object, list[int]] = defaultdict(list)
        for place, query in enumerate(queries):
            stands_alone = query.items is not None or query.history or query.user in added
            alike[place if stands_alone else query.context].append(place)
        for places in alike.values():
            cells = len(self.catalogue) + len(self._lift.rules) if len(places) > 1 else 0
            size = min(1 + CELLS_AT_ONCE // (cells + 1), MOST_AT_ONCE)
            yield from (places[start : start + size] for start in range(0, len(places), size))

    def rank(
        self, queries: Sequence[Query], n: int, include_rated: bool | None, explain: bool
    ) -> list[Recommendations]:
        """For a single query, or one of the `groups`."""
        if not isinstance(n, Integral) or n < 0:
            raise QueryError("n: expected a number of items, 0 or more")
        predictor, candidates = self._predictor, self._candidates(queries[0])
        items, users = candidates.items, [query.user for query in queries]
        user, first = np.arange(len(queries)), np.zeros(len(queries), np.intp)
        brought = predictor.brought(queries, user)
        past, weights = self._past(users, brought)
        if include_rated is None:
            include_rated = bool(self._lift.repeats)
        seen = None if include_rated else places_among(past.items, items).take(past.item)
        allowed = [
            self._allowed(query, candidates, None if seen is None else seen[past.user == at], n)
            for at, query in enumerate(queries)
        ]
        if not (n and any(len(own.items) for own in allowed)):
            return [Recommendations([], own.notes, own.user) for own in allowed]

        context = predictor.entity(queries[0].context)
        rows = Rows(users, context, items, user, first, first, np.zeros(len(user)))
        situations = predictor.of_rows(rows, brought)
        lifted = self._lift.of(context, past, weights, items)
        picks = [
            pick(own, *situations.over_items(at), lifted.lift[at], n, predictor.method.adds_points)
            for at, own in enumerate(allowed)
        ]
        return self._presenter.lists(picks, candidates, situations, lifted, explain)

    def _allowed(self, query: Query, candidates: Candidates, seen: Ints | None, n: int) -> Allowed:
        in_force, notes = self._constraints.in_force(query, candidates)
        notes = list(dict.fromkeys([*query.notes, *self._notes.on_values(query.context), *notes]))
        if query.constraints:
            known = self.catalogue if len(self.catalogue) else candidates
            doubts = (found for c in query.constraints for found in _doubts(c, known))
            notes += islice(doubts, MOST_DOUBTS)
        eligible = eligible_among(candidates, in_force, seen, n, notes)
        return Allowed(query.given_user, eligible, [c for c in in_force if not c.removes], notes)

    def _candidates(self, query: Query) -> Candidates:
        if query.items is not None:
            return Candidates.listed(once_each(query.items), self._columns)
        if not len(self.catalogue):
            raise QueryError(
                'items: nothing to rank; list "items" in the query, or give a table of items'
            )
        return self.catalogue


def _doubts(constraint: Constraint, catalogue: Candidates) -> Iterator[str]:
    for selector in constraint.selectors if len(catalogue) else ():
        yield from misreadings(selector, catalogue)
        yield from misspellings(selector, catalogue)
