"""A model at a glance: the values that its columns take, and a map of its preferences."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from ccp.dataset.bands import Bands
from ccp.dataset.lookup import id_order
from ccp.errors import QueryError
from ccp.language.printer import member_text
from ccp.model import Model
from ccp.rules.ruleset import mentions
from ccp.rules.selectors import Range
from ccp.rules.values import canonical, fold

MOST_VALUES = 40


class Choice(NamedTuple):
    """A value, or a range with one number that stands for it."""

    label: str
    value: str


class HeatMap(NamedTuple):
    """`scores[row][column]`. The first row and the first column are for "unknown"."""

    rows: list[str]
    columns: list[str]
    scores: list[list[float]]


def choices(model: Model) -> dict[str, list[Choice]]:
    """For each column, the values in its rules and then those in the tables, up to a limit."""
    schema, history = model.dataset.schema, model.dataset.history
    bands, found = Bands(model.settings), defaultdict[str, dict[object, Choice]](dict)
    ranged = set()
    for name, members in mentions(model.rules.rules):
        column = fold(name)
        for member in members:
            if isinstance(member, Range) and not bands.ranges(column):
                ranged.add(column)
                found[column][member] = _choice(member)
            elif isinstance(member, str) and (value := schema.member(column, member)):
                found[column].setdefault(value, Choice(member, member))
    for column, value, spelled in (*history.contexts.facts, *history.items.facts):
        if value and column not in ranged and not bands.ranges(column):
            found[column].setdefault(value, Choice(spelled, spelled))
    for column in (*schema.context, *schema.attributes):
        found[column] |= {band: _choice(band) for band in bands.ranges(column)}
    return {
        column: sorted(
            list(values.values())[:MOST_VALUES], key=lambda choice: id_order(choice.value)
        )
        for column, values in found.items()
    }


def _choice(span: Range) -> Choice:
    inside = span.low if span.low is not None else (span.high or 0) - 1
    return Choice(member_text(span), canonical(inside))


def heat_map(
    model: Model,
    values: Mapping[str, list[Choice]],
    by: str | None,
    attribute: str,
    query: Mapping[str, Any],
) -> HeatMap:
    """What rules add for each value of `attribute`, as the context `by` varies around a query."""
    schema = model.dataset.schema
    if fold(attribute) not in schema.attributes:
        raise QueryError(f'attribute: the rules have no "{attribute}"')
    rows = [None, *values.get(fold(by or ""), [])]
    columns = [None, *values.get(fold(attribute), [])]
    queries = [
        {
            "user": query.get("user"),
            "context": {**query.get("context", {}), **({by: row and row.value} if by else {})},
            "item": {attribute: column and column.value},
        }
        for row in rows
        for column in columns
    ]
    scores = model.predict_many(queries).scores.reshape(len(rows), len(columns))
    labels = [
        [choice.label if choice else "unknown" for choice in side] for side in (rows, columns)
    ]
    return HeatMap(labels[0], labels[1], (scores - scores[0, 0]).round(6).tolist())
