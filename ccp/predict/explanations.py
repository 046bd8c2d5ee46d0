"""Why a rating is what it is, read from the arrays that computed it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ccp.arrays import ints
from ccp.dataset.dataset import Dataset
from ccp.dataset.rows import Entities, Rows, item_ids
from ccp.dataset.schema import Schema
from ccp.engine.estimates import BASES, Breakdown, Taste
from ccp.engine.methods import Method
from ccp.engine.scorer import Scorer, Verdict
from ccp.errors import counted, html_table
from ccp.language.leanings import leaning_of
from ccp.language.printer import member_text, one_line, quoted, selector_text
from ccp.predict.predictions import DIGITS, Prediction
from ccp.predict.predictor import Batch
from ccp.rules.statements import Rule
from ccp.rules.values import ITEM, fold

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
    title: str | None = None


class Contribution(NamedTuple):
    """`kind` is mean, rule, rating or clipping; in a list also history, ranking or repeats."""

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

    def __repr__(self) -> str:
        parts = " ".join(
            f"{part.amount:+.2f} {part.label};" for part in summed_up(self.contributions)
        )
        return f"<Explanation: {self.prediction.rating:.2f} = {parts.rstrip(';')}>"

    def _repr_html_(self) -> str:
        rows = [
            (f"{p.amount:+.2f}", p.label, f"line {p.line}" if p.line else "")
            for p in summed_up(self.contributions)
        ]
        return html_table([*rows, (f"{self.prediction.rating:.2f}", "the rating", "")])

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


def summed_up(parts: Sequence[Contribution]) -> list[Contribution]:
    """With one contribution for all the past ratings."""
    past = [part.amount for part in parts if part.kind == "rating"]
    history = (
        [Contribution("history", counted(len(past), "past rating"), _tidy(sum(past)))]
        if past
        else []
    )
    before, after = (
        [p for p in parts if p.kind in kinds] for kinds in (("mean", "rule"), ("clipping",))
    )
    return [*before, *history, *after]


def explain(
    batch: Batch, row: int, prediction: Prediction, method: Method, dataset: Dataset
) -> Explanation:
    batch, schema = batch.take(ints([row])), dataset.schema
    rows = batch.rows.compact()
    verdicts = list(method.scorer.verdicts(rows))
    applied = [RuleUse(v.rule, v.match, _tidy(v.value)) for v in verdicts if v.applies]
    found, item = batch.fit.breakdown(rows, batch.user), rows.items.known(0)
    entries = _entries(found, dataset)
    parts = (
        []
        if found.mean is None
        else [Contribution("mean", BASES[found.mean_basis], _tidy(found.mean))]
    )
    parts += [
        of_rule(use.rule, use.value, item, dataset)
        for use in applied
        if use.value and method.adds_points
    ]
    parts += [_from_rating(entry) for entry in entries if entry.neighbour]
    if clipped := _tidy(found.clipping):
        parts.append(Contribution("clipping", "clipped to the scale", clipped))
    score = float(method.scorer.score(rows)[0][0])
    entries.insert(found.place, _asked(rows, prediction.rating, score, dataset))
    tastes: dict[str, float] = {}
    for taste in batch.fit.tastes(rows, batch.user)[0]:
        label = taste_label(taste, dataset)
        tastes[label] = _tidy(tastes.get(label, 0) + taste.effect)

    def has_say(verdict: Verdict) -> bool:
        return verdict.applies and bool(verdict.value or not method.adds_points)

    misses = []
    if not any(has_say(verdict) for verdict in verdicts if verdict.rule.conditions):
        idle = [
            v
            for v in verdicts
            if not has_say(v)
            and (v.rule.conditions or prediction.source != "rules")
            and not (v.applies and any(p.deviation for p in v.rule.preferences))
        ]
        misses = _misses(idle, rows, schema)
    return Explanation(prediction, applied, misses, entries, parts, tastes)


def taste_label(taste: Taste, dataset: Dataset) -> str:
    if taste.theme:
        return leaning_of(taste.theme, is_reversed=taste.strength < 0)
    if not taste.column:
        return "own level"
    value = (
        dataset.titles.get(str(taste.value), taste.value) if taste.column == ITEM else taste.value
    )
    return f"{quoted(dataset.schema.spelling(taste.column))}={member_text(value)}"


def of_rule(
    rule: Rule, points: float, item: dict[str, list[str]], dataset: Dataset
) -> Contribution:
    return Contribution("rule", rule_label(rule, item, dataset.titles), points, rule.line)


def rule_label(rule: Rule, item: dict[str, list[str]], titles: Mapping[str, str]) -> str:
    """What made a rule count for this item: "genre=comedy when mood=sad"."""
    item = item | {ITEM: [titles.get(name, name) for name in item.get(ITEM, [])]}
    held = {name: item.get(fold(name)) for name, _ in rule.on_items()}
    values = describe({name: known for name, known in held.items() if known})
    return " ".join(filter(None, [values, conditions_label(rule)])) or "always"


def conditions_label(rule: Rule) -> str:
    on_context = (c for c in rule.conditions if not rule.history_attribute(c))
    when = " and ".join(selector_text(condition, 3) for condition in on_context)
    return when and f"when {when}"


def _entries(found: Breakdown, dataset: Dataset) -> list[Entry]:
    past, schema = found.past.compact(), dataset.schema
    items = _item_labels(past.items)
    contexts = [_spelled(past.contexts, context, schema) for context in range(len(past.contexts))]
    rows = zip(
        past.item.tolist(),
        past.context.tolist(),
        past.rating.tolist(),
        found.scores.tolist(),
        found.weights.tolist(),
        found.amounts.tolist(),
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
            title=dataset.titles.get(items[item]),
        )
        for item, context, rating, score, weight, part in rows
    ]


def _asked(rows: Rows, rating: float, score: float, dataset: Dataset) -> Entry:
    context, (item,) = _spelled(rows.contexts, 0, dataset.schema), _item_labels(rows.items)
    rating, score = (round(float(value), DIGITS) + 0.0 for value in (rating, score))
    return Entry(item, context, rating, score, 0.0, 0.0, asked=True, title=dataset.titles.get(item))


def _from_rating(entry: Entry) -> Contribution:
    return Contribution(
        "rating", f"{entry.title or entry.item}, rated {entry.rating:g}", entry.contribution
    )


def _item_labels(items: Entities) -> list[str]:
    """An item without an id goes by its attributes."""
    return [name or describe(items.known(item)) or "?" for item, name in enumerate(item_ids(items))]


def _spelled(contexts: Entities, context: int, schema: Schema) -> dict[str, list[str]]:
    """Traits are the same in all of a user's ratings, so they are left out."""
    known = contexts.known(context).items()
    return {schema.spelling(name): values for name, values in known if name not in schema.traits}


def describe(values: dict[str, list[str]]) -> str:
    return " ".join(f"{column}={'|'.join(known)}" for column, known in values.items())


def _misses(idle: list[Verdict], rows: Rows, schema: Schema) -> list[RuleUse]:
    """Of the rules without a say, those that came nearest, each with what stood in its way."""
    idle.sort(key=lambda v: (len(v.rule.conditions) - v.match + (not v.value), -v.match))
    context, item = rows.contexts.known(0), rows.items.known(0)
    misses = []
    for rule, match, _, value in idle[:NEAREST_MISSES]:
        singly = Scorer([Rule([c], shift=1) for c in rule.conditions], schema)
        failed = (v.rule.conditions[0] for v in singly.verdicts(rows) if not v.applies)
        why = [
            f"needs {selector_text(c, LONGEST_SET)}, but it is {_values(context, c.name)}"
            for c in failed
        ]
        if not value and rule.preferences:
            why += [
                f"gives nothing to {name}={_values(item, name)}" for name in dict(rule.on_items())
            ]
        misses.append(RuleUse(rule, match, 0.0, tuple(why or ["its shift is 0"])))
    return misses


def _values(known: dict[str, list[str]], name: str) -> str:
    return "|".join(known.get(fold(name), ["unknown"]))


def _tidy(value: float) -> float:
    """Without float dust, yet close enough for thousands of them to add up."""
    return round(float(value), 13) + 0.0
