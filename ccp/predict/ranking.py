"""The best items for a user in a context: candidates → constraints → score → top N."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import islice
from numbers import Integral

import numpy as np

from ccp.arrays import Flags, Floats, Ints
from ccp.dataset.rows import STRANGER, Rows, item_ids, places_among
from ccp.engine.lift import Lift
from ccp.engine.past import row_weights
from ccp.engine.scorer import Scorer
from ccp.errors import QueryError, counted, option
from ccp.predict import explanations
from ccp.predict.candidates import Candidates, Columns, once_each
from ccp.predict.constraints import Constraints, InForce, label
from ccp.predict.doubts import misreadings, misspellings
from ccp.predict.lists import Recommendation, Recommendations
from ccp.predict.notes import Notes
from ccp.predict.predictions import DIGITS, About, Prediction, Predictions
from ccp.predict.predictor import Batch, Predictor
from ccp.predict.queries import Query
from ccp.predict.reasons import Reasons
from ccp.rules.ruleset import RuleSet
from ccp.rules.statements import Constraint

MOST_DOUBTS = 5
_ONLY_USER = np.zeros(1, np.intp)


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
    def _reasons(self) -> Reasons:
        predictor = self._predictor
        return Reasons(
            predictor.dataset, predictor.method.scorer, self._lift, predictor.is_discreet
        )

    @cached_property
    def _notes(self) -> Notes:
        """On values that the rules under `[ranking]` seem to name, but do not."""
        rules = [rule for rule in self._lift.rules if rule.on_context()]
        return Notes(self._predictor.history, Scorer(rules, self._predictor.schema), False)

    @cached_property
    def _table_weights(self) -> Floats:
        return row_weights(self._predictor.history.base.timed, self._predictor.schema.settings)

    def _past(self, user: str, brought: Sequence[Rows]) -> tuple[Rows, Floats]:
        """One user's rows and, if a rule needs them, their weights."""
        predictor, history = self._predictor, self._predictor.history
        if brought or user in history.added or predictor.is_one_off:
            past = history.of([user], brought, timed=self._lift.uses_history)
            if self._lift.uses_history:
                return past, row_weights(past, predictor.schema.settings)
        else:
            index = history.base.rows_of[history.base.number.get(user, STRANGER)]
            past = history.base.rows.take(index)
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

    def rank(
        self, query: Query, n: int, include_rated: bool | None, explain: bool
    ) -> Recommendations:
        """What `first` names, then by total, then by rule score, then by id."""
        if not isinstance(n, Integral) or n < 0:
            raise QueryError("n: expected a number of items, 0 or more")
        predictor, candidates = self._predictor, self._candidates(query)
        items, brought = candidates.items, predictor.brought([query], _ONLY_USER)
        past, weights = self._past(query.user, brought)
        in_force, notes = self._constraints.in_force(query, candidates)
        notes = list(dict.fromkeys([*query.notes, *self._notes.on_values(query.context), *notes]))
        if query.constraints:
            known = self.catalogue if len(self.catalogue) else candidates
            doubts = (found for c in query.constraints for found in _doubts(c, known))
            notes += islice(doubts, MOST_DOUBTS)
        if include_rated is None:
            include_rated = bool(self._lift.repeats)
        eligible = _eligible(candidates, in_force, None if include_rated else past, n, notes)
        if not (n and len(eligible)):
            return Recommendations([], notes, query.given_user)

        context = predictor.entity(query.context)
        situation = Rows(
            [query.user], context, items, _ONLY_USER, _ONLY_USER, _ONLY_USER, np.zeros(1)
        )
        _, fit, user = predictor.of_rows(situation, brought)
        unclipped, score = fit.over_items(situation, user, items)
        lifted = self._lift.of(context, past, weights, items)
        totals = unclipped + lifted.lift
        best, leaders = _top(eligible, totals, score, [c for c in in_force if not c.removes], n)

        batch = Batch(situation.for_each(items, best), fit, user.repeat(len(best)))
        # Under the paper's method, rules order a list rather than add to a rating.
        rated = unclipped if predictor.method.adds_points else score
        rating_gaps = rated[best] - rated.sum() / len(items)
        gaps = rating_gaps + lifted.lift[best] - lifted.lift.sum() / len(items)
        reasons = self._reasons.of(batch, lifted, gaps, rating_gaps)
        reasons[: len(leaders)] = [label(leader.constraint) for leader in leaders]
        places, ids = best.tolist(), items.remember(item_ids)
        given = [candidates.given[item] for item in places]
        titles = [predictor.dataset.titles.get(ids[item]) for item in places]
        predictions: Iterable[Prediction | None] = [None] * len(best)
        if predictor.method.has_ratings:
            predictions = Predictions(
                batch.estimate(),
                predictor.schema.settings,
                lambda row: About(query.given_user, given[row], notes, titles[row]),
            )
        figures = np.array([score[best], lifted.lift[best], totals[best]]).round(DIGITS) + 0.0
        entries = [
            Recommendation(item, p and p.rating, own_score, reason, p, title, lift, total, notes)
            for item, p, reason, title, own_score, lift, total in zip(
                given, predictions, reasons, titles, *figures.tolist(), strict=True
            )
        ]
        if explain:
            entries = [
                entry._replace(contributions=self._rating_parts(batch, row, entry) + lifts)
                for row, (entry, lifts) in enumerate(
                    zip(entries, self._reasons.lifts(batch, lifted), strict=True)
                )
            ]
        return Recommendations(entries, notes, query.given_user)

    def _rating_parts(
        self, batch: Batch, row: int, entry: Recommendation
    ) -> list[explanations.Contribution]:
        method, dataset = self._predictor.method, self._predictor.dataset
        if not entry.prediction:
            rows = batch.rows.take(slice(row, row + 1))
            item = rows.items.known(int(rows.item[0]))
            return [
                explanations.Contribution(
                    "rule", explanations.rule_label(rule, item, dataset.titles), points, rule.line
                )
                for _, rule, points in method.scorer.effective(rows)
            ]
        parts = explanations.explain(batch, row, entry.prediction, method, dataset).contributions
        return [part for part in explanations.summed_up(parts) if part.kind != "clipping"]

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


def _eligible(
    candidates: Candidates, in_force: Sequence[InForce], seen: Rows | None, n: int, notes: list[str]
) -> Ints:
    """The items that are left. If they are fewer than `n`, a note says what took the others."""
    unseen = np.ones(len(candidates) + 1, bool)
    if seen:
        unseen[places_among(seen.items, candidates.items)[seen.item]] = False
    left: Flags = unseen[:-1]
    removals = [c for c in in_force if c.removes]
    for removal in removals:
        left = left & ~removal.items
    eligible = left.nonzero()[0]
    if len(eligible) < min(n, len(candidates)):
        causes = [
            f"{label(c.constraint)} removes {c.items.sum():,}" for c in removals if c.items.any()
        ]
        if causes or not len(eligible):
            if known := int((~unseen[:-1]).sum()):
                causes.append(f"the history has {known:,} ({option('include-rated')} adds those)")
            notes.append(
                f"{len(eligible):,} of {counted(len(candidates), 'item')} left: {'; '.join(causes)}"
            )
    return eligible


def _top(
    eligible: Ints, totals: Floats, score: Floats, firsts: Sequence[InForce], n: int
) -> tuple[Ints, list[InForce]]:
    """The best `n`, and for each of those at the top that a line puts first, that line."""
    if not firsts:
        return _best(eligible, totals, score, n), []
    chosen: list[Ints] = []
    leaders: list[InForce] = []
    for first in firsts:
        leads = first.items[eligible]
        chosen.append(_best(eligible[leads], totals, score, n - len(leaders)))
        leaders += [first] * len(chosen[-1])
        eligible = eligible[~leads]
    return np.concatenate([*chosen, _best(eligible, totals, score, n - len(leaders))]), leaders


def _best(items: Ints, totals: Floats, score: Floats, n: int) -> Ints:
    total = totals.take(items)
    if 0 < n < len(items):
        # Sums that differ by less than rounding are ties.
        contenders = (total >= np.partition(total, -n)[-n] - 10.0**-DIGITS).nonzero()[0]
        items, total = items[contenders], total[contenders]
    return items[np.lexsort((-score[items].round(DIGITS), -total.round(DIGITS)))[:n]]
