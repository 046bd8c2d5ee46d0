"""Why a rating is what it is, read from the arrays that computed it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ccp.arrays import ints
from ccp.dataset.rows import Entities, Rows, item_ids
from ccp.dataset.schema import Schema
from ccp.engine.estimates import BASES
from ccp.engine.reorder import Reorder
from ccp.engine.scorer import Scorer, Verdict
from ccp.engine.weighted import Weighted
from ccp.language.printer import member_text, one_line, quoted, selector_text
from ccp.predict.predictions import DIGITS, Prediction
from ccp.predict.predictor import Batch
from ccp.rules.statements import Rule
from ccp.rules.values import fold

NEAREST_MISSES = 3
LONGEST_SET = 8


class RuleUse(NamedTuple):
    """`match` counts the conditions that hold. `value` is what the rule gives the asked item."""

    rule: Rule
    match: float
    value: float
    why_not: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        rule = self.rule
        place = {"file": rule.file, "line": rule.line, "user": rule.user}
        said = {"why_not": self.why_not} if self.why_not else {"value": self.value}
        return {
            "rule": one_line(rule),
            **place,
            "match": self.match,
            "conditions": len(rule.conditions),
            **said,
        }


class Entry(NamedTuple):
    """A row of the reordered list: a past rating, or the asked item."""

    item: str
    context: dict[str, list[str]]
    rating: float
    score: float
    weight: float
    contribution: float
    asked: bool = False
    neighbour: bool = False


class Contribution(NamedTuple):
    """`kind` is "mean", "rule", "rating" or "clipping"."""

    kind: str
    label: str
    amount: float
    line: int | None = None


class Explanation(NamedTuple):
    """The `contributions` add up to the rating. `tastes` regroup the past ratings' part of it."""

    prediction: Prediction
    rules: list[RuleUse]
    misses: list[RuleUse]
    entries: list[Entry]
    contributions: list[Contribution]
    tastes: dict[str, float]

    def to_dict(self) -> dict[str, Any]:
        return self.prediction.to_dict() | {
            "explanation": {
                "rules": [use.to_dict() for use in self.rules],
                "misses": [use.to_dict() for use in self.misses],
                "list": [entry._asdict() for entry in self.entries],
                "contributions": [part._asdict() for part in self.contributions],
                "tastes": self.tastes,
            }
        }


def explain(batch: Batch, row: int, prediction: Prediction, schema: Schema) -> Explanation:
    batch = batch.take(ints([row]))
    rows, method = batch.rows.compact(), batch.method
    verdicts = list(method.scorer.verdicts(rows))
    applied = [RuleUse(v.rule, v.match, _tidy(v.value)) for v in verdicts if v.applies]
    tastes: dict[str, float] = {}
    if isinstance(method, Weighted):
        entries, contributions = _weighted(method, batch._replace(rows=rows), applied, schema)
        for taste in method.tastes.behind(rows, batch.user)[0]:
            tastes[taste_label(taste.column, taste.value, schema)] = _tidy(taste.effect)
    else:
        entries, contributions = _reordered(method, batch._replace(rows=rows), schema)
    has_say = any(use.value or not method.scorer.weighted for use in applied if use.rule.conditions)
    misses = [] if has_say else _misses(verdicts, rows, schema, prediction.source == "rules")
    return Explanation(prediction, applied, misses, entries, contributions, tastes)


def taste_label(column: str, value: Any, schema: Schema) -> str:
    return f"{quoted(schema.spelling(column))}={member_text(value)}" if column else "own level"


def rule_label(rule: Rule, item: dict[str, list[str]]) -> str:
    """What made a rule count for this item: "genre=comedy when mood=sad"."""
    held = {p.attribute: item.get(fold(p.attribute)) for p in rule.preferences}
    values = describe({name: known for name, known in held.items() if known})
    when = " and ".join(selector_text(condition, 3) for condition in rule.conditions)
    return " ".join(filter(None, [values, when and f"when {when}"])) or "always"


def _weighted(
    method: Weighted, batch: Batch, applied: list[RuleUse], schema: Schema
) -> tuple[list[Entry], list[Contribution]]:
    mean, from_history, found = method.terms(batch.rows, batch.user)
    tastes, user = method.tastes, int(batch.user[0])
    entries = []
    if found.ratings_used[0]:
        past, weights = tastes.rows_of[user], tastes.weights(batch.rows, batch.user)
        columns = (method.past_scores[past], weights, weights * tastes.residual[past])
        entries = _entries(tastes.history.take(past), columns, schema)
        entries.sort(key=lambda entry: (-entry.score, -entry.rating))
    item = batch.rows.items.known(0)
    parts = [Contribution("mean", BASES[method.mean_basis[user]], _tidy(mean[0]))]
    parts += [
        Contribution("rule", rule_label(u.rule, item), u.value, u.rule.line)
        for u in applied
        if u.value
    ]
    parts += map(_from_rating, entries)
    if clipped := _tidy(found.rating[0] - mean[0] - found.score[0] - from_history[0]):
        parts.append(Contribution("clipping", "clipped to the scale", clipped))
    asked = _asked(batch.rows, found.rating[0], found.score[0], schema)
    above, ties = (
        sum(e.score > asked.score for e in entries),
        sum(e.score == asked.score for e in entries),
    )
    entries.insert(above + ties // 2, asked)
    return entries, parts


def _reordered(
    method: Reorder, batch: Batch, schema: Schema
) -> tuple[list[Entry], list[Contribution]]:
    placed = method.place(batch.rows, batch.user)
    found, past = placed.estimates, method.history.take(placed.past)
    first, count = int(placed.first_neighbour[0]), int(placed.neighbours[0])
    weights = np.zeros(past.size)
    weights[first : first + count] = 1 / max(count, 1)
    entries = _entries(past, (placed.past_scores, weights, weights * past.rating), schema)
    parts = [_from_rating(entry) for entry in entries if entry.neighbour]
    entries.insert(
        int(placed.place[0]), _asked(batch.rows, found.rating[0], found.score[0], schema)
    )
    return entries, parts or [Contribution("mean", BASES[found.basis[0]], _tidy(found.rating[0]))]


def _entries(past: Rows, columns: tuple[Any, Any, Any], schema: Schema) -> list[Entry]:
    """`columns` are each rating's score, weight and contribution."""
    past = past.compact()
    items = _item_labels(past.items)
    contexts = [_spelled(past.contexts, context, schema) for context in range(len(past.contexts))]
    rows = zip(
        past.item.tolist(),
        past.context.tolist(),
        past.rating.tolist(),
        *(c.tolist() for c in columns),
        strict=True,
    )
    return [
        Entry(
            items[item],
            contexts[context],
            rating,
            round(score, DIGITS) + 0.0,
            _tidy(weight),
            _tidy(part),
            neighbour=bool(weight),
        )
        for item, context, rating, score, weight, part in rows
    ]


def _asked(rows: Rows, rating: float, score: float, schema: Schema) -> Entry:
    context = _spelled(rows.contexts, 0, schema)
    rating, score = (round(float(value), DIGITS) + 0.0 for value in (rating, score))
    return Entry(_item_labels(rows.items)[0], context, rating, score, 0.0, 0.0, asked=True)


def _from_rating(entry: Entry) -> Contribution:
    return Contribution("rating", f"{entry.item}, rated {entry.rating:g}", entry.contribution)


def _item_labels(items: Entities) -> list[str]:
    """An item without an id goes by its attributes."""
    return [name or describe(items.known(item)) or "?" for item, name in enumerate(item_ids(items))]


def _spelled(contexts: Entities, context: int, schema: Schema) -> dict[str, list[str]]:
    """Traits are the same in all of a user's ratings, so they are left out."""
    known = contexts.known(context).items()
    return {schema.spelling(name): values for name, values in known if name not in schema.traits}


def describe(values: dict[str, list[str]]) -> str:
    return " ".join(f"{column}={'|'.join(known)}" for column, known in values.items())


def _misses(
    verdicts: list[Verdict], rows: Rows, schema: Schema, only_conditional: bool
) -> list[RuleUse]:
    """The rules that came nearest to having a say, each with what stood in its way."""
    idle = [
        v
        for v in verdicts
        if not (v.applies and (v.value or schema.settings.method == "reorder"))
        and (v.rule.conditions or not only_conditional)
    ]
    idle.sort(key=lambda v: (len(v.rule.conditions) - v.match + (not v.value), -v.match))
    context, item = rows.contexts.known(0), rows.items.known(0)
    misses = []
    for rule, match, _, value in idle[:NEAREST_MISSES]:
        singly = Scorer([Rule([c], shift=1) for c in rule.conditions], schema, "weighted")
        failed = (v.rule.conditions[0] for v in singly.verdicts(rows) if not v.applies)
        why = [
            f"needs {selector_text(c, LONGEST_SET)}, but it is {_values(context, c.name)}"
            for c in failed
        ]
        if not value and rule.preferences:
            why += [
                f"gives nothing to {p.attribute}={_values(item, p.attribute)}"
                for p in rule.preferences
            ]
        misses.append(RuleUse(rule, match, 0.0, tuple(why or ["its shift is 0"])))
    return misses


def _values(known: dict[str, list[str]], name: str) -> str:
    return "|".join(known.get(fold(name), ["unknown"]))


def _tidy(value: float) -> float:
    """Without float dust, yet close enough for thousands of them to add up."""
    return round(float(value), 13) + 0.0
