"""The best items for a user in a context."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ccp.arrays import Flags
from ccp.dataset.lookup import id_order
from ccp.dataset.rows import Entities, item_ids
from ccp.dataset.schema import ATTRIBUTE
from ccp.engine.weighted import Weighted
from ccp.errors import QueryError
from ccp.predict.explanations import rule_label, taste_label
from ccp.predict.predictions import DIGITS, Prediction, Predictions
from ccp.predict.predictor import Batch, Predictor
from ccp.predict.queries import Query
from ccp.rules.statements import Rule
from ccp.rules.values import ITEM

# A smaller taste is no reason worth giving, in shares of the scale.
LEAST_REASON = 0.005


class Recommendation(NamedTuple):
    item: Any
    rating: float
    score: float
    reason: str
    prediction: Prediction

    def to_dict(self) -> dict[str, Any]:
        return (
            {"item": self.item}
            | self.prediction.to_dict()
            | {"score": self.score, "reason": self.reason}
        )


def rank(
    predictor: Predictor, asked: Mapping[str, Any], n: int, include_rated: bool
) -> list[Recommendation]:
    """By rating, then by rule score, then by id."""
    if n < 0:
        raise QueryError("n: expected a number of items, 0 or more")
    query = predictor.reader.read(asked, ranking=True)
    items, given = _candidates(predictor, query)
    eligible = (
        np.arange(len(items)) if include_rated else (~_rated(predictor, query, items)).nonzero()[0]
    )
    if not (n and len(eligible)):
        return []
    batch = predictor.of_ranking(query, items, eligible)
    found = batch.predict()
    rating, score = found.rating.round(DIGITS), found.score.round(DIGITS)
    n = min(n, len(rating))
    contenders = (rating >= np.partition(rating, -n)[-n]).nonzero()[0]
    best = contenders[np.lexsort((-score[contenders], -rating[contenders]))[:n]]
    predictions = Predictions(
        found,
        predictor.schema.settings,
        lambda row: (query.given_user, given[eligible[row]], query.notes),
    )
    chosen = zip(
        map(predictions.__getitem__, best.tolist()),
        score[best].tolist(),
        _reasons(predictor, batch.take(best)),
        strict=True,
    )
    return [
        Recommendation(p.item, p.rating, rule_score + 0.0, reason, p)
        for p, rule_score, reason in chosen
    ]


def _candidates(predictor: Predictor, query: Query) -> tuple[Entities, Any]:
    """The items to rank, each once and in order of id, and their ids as the caller has them."""
    if query.items is None:
        ids, items = predictor.dataset.all_items
        if not len(items):
            raise QueryError(
                'items: nothing to rank; list "items" in the query, or give a table of items'
            )
        return items, ids.originals
    named: dict[str, int] = {}
    for place, facts in enumerate(query.items):
        name = next((fact.value for fact in facts if fact.column == ITEM), None)
        if name is None:
            raise QueryError(f'items[{place}]: an item to rank needs an "id"')
        if set(query.items[named.setdefault(name, place)]) != set(facts):
            raise QueryError(
                f'items[{place}]: the id "{name}" is listed twice, with different attributes'
            )
    order = [named[name] for name in sorted(named, key=id_order)]
    return Entities.of([query.items[place] for place in order]), [
        query.given_items[place] for place in order
    ]


def _places(items: Entities) -> dict[str, int]:
    return {name: place for place, name in enumerate(item_ids(items))}


def _rated(predictor: Predictor, query: Query, items: Entities) -> Flags:
    brought = (fact.value for past in query.history for fact in past.item if fact.column == ITEM)
    place, rated = items.remember(_places), np.zeros(len(items), bool)
    rated[
        [place[name] for name in (*predictor.rated_by(query.user), *brought) if name in place]
    ] = True
    return rated


def _reasons(predictor: Predictor, batch: Batch) -> list[str]:
    """For each item, the rule or the taste that lifts it most; failing that, what lowers it."""
    rows, method, schema = batch.rows, batch.method, predictor.schema
    found: list[list[tuple[float, Any]]] = [[] for _ in range(rows.size)]
    for row, rule, value in method.scorer.effective(rows):
        if rule.preferences:
            found[row].append((value, rule))
    if isinstance(method, Weighted):
        least = LEAST_REASON * schema.settings.span
        for causes, tastes in zip(found, method.tastes.behind(rows, batch.user), strict=True):
            causes += [
                (t.effect, t) for t in tastes if abs(t.effect) >= least and t.kind == ATTRIBUTE
            ]
    reasons = []
    for row, causes in enumerate(found):
        if not causes:
            reasons.append("no rule sets it apart")
            continue
        amount, cause = max(causes, key=lambda entry: (entry[0] > 0, abs(entry[0])))
        if isinstance(cause, Rule):
            label = rule_label(cause, rows.items.known(int(rows.item[row])))
            label += f" (line {cause.line})" if cause.line else ""
        else:
            label = f"past ratings of {taste_label(cause.column, cause.value, schema)}"
        reasons.append(f"{amount:+.2f} {label}")
    return reasons
