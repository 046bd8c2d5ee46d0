"""What people call the codes and ids in rules."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeAlias, Unpack

from ccp.errors import TableError
from ccp.rules.keywords import Declared
from ccp.rules.ruleset import RuleSet
from ccp.rules.values import ITEM, fold

if TYPE_CHECKING:
    from ccp.io.reader import TableLike, TablesLike

# From (column, value), both without regard to case, to a name.
Labels: TypeAlias = Mapping[tuple[str, str], str]


def read_labels(source: TableLike) -> Labels:
    """Columns `column`, `value` and `label`; or two, of which the first is named for its column."""
    from ccp.io.reader import read_table
    from ccp.io.table import text

    table = read_table(source)
    cells = {
        name: [text(c.cells[code]) for code in c.codes.tolist()]
        for name, c in table.columns.items()
    }
    if {"column", "value", "label"} <= cells.keys():
        columns = [cells["column"], cells["value"], cells["label"]]
    elif len(cells) == 2:
        coded, named = sorted(cells, key=lambda name: name in ("label", "name"))
        columns = [[coded] * len(table), cells[coded], cells[named]]
    else:
        raise TableError(f"{table.name}: a labels table has the columns column, value and label")
    return {
        (fold(column), _key(column, value)): label
        for column, value, label in zip(*columns, strict=True)
        if label
    }


def read_titles(
    rules: RuleSet,
    ratings: TablesLike = None,
    items: TablesLike = None,
    users: TablesLike = None,
    **declared: Unpack[Declared],
) -> dict[str, str]:
    from ccp.dataset.dataset import Dataset
    from ccp.dataset.schema import Schema
    from ccp.dataset.sources import Sources

    schema = Schema.of(rules, declared)
    return Dataset(schema, Sources.load(schema, ratings, items, users, declared)).titles


def _key(column: str, value: str) -> str:
    return value if fold(column) == ITEM else fold(value)


def with_titles(labels: Labels, titles: Mapping[str, str]) -> Labels:
    """Titles stand in quotes, since they have commas and conjunctions of their own."""
    return {**{(ITEM, item): f'"{title}"' for item, title in titles.items()}, **labels}


def label(labels: Labels, column: str, value: str) -> str | None:
    return labels.get((fold(column), _key(column, value))) if labels else None
