"""The three columns that every ratings table has."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats
from ccp.errors import TableError, counted
from ccp.io import names
from ccp.io.table import Column, Table, text
from ccp.rules.settings import ROLES, Settings
from ccp.rules.statements import MAX_POINTS
from ccp.rules.values import DEFAULT_UNKNOWN, canonical, fold, key, number

_NO_RATING = {"", "?", "-", "--", "–", "—", "none", "#n/a", "n.a.", *map(fold, DEFAULT_UNKNOWN)}
_ROUNDED_ID = re.compile(r"\d\.\d{1,14}E\+1[1-9]|\d(\.\d+)?e\+(1[6-9]|[2-9]\d)")
_LARGEST_EXACT_FLOAT = 2**53


class Ratings(NamedTuple):
    """The rows that have a rating. `user` and `item` hold canonical ids."""

    table: Table
    user: Column
    item: Column
    rating: Floats
    roles: dict[str, str]
    skipped: int

    @property
    def other_columns(self) -> dict[str, Column]:
        taken = set(map(key, self.roles.values()))
        return {name: column for name, column in self.table.columns.items() if name not in taken}

    @property
    def notes(self) -> list[str]:
        notes = list(self.table.notes)
        if self.skipped:
            rows = counted(self.skipped, "row")
            notes.append(f"{self.table.name}: skipped {rows} without a rating")
        return notes


def rating_value(written: str, settings: Settings) -> float:
    """NaN where the text says that there is no rating. Raises ValueError for any other text."""
    value = number(written.replace(",", ".") if re.fullmatch(r"-?\d+,\d\d?", written) else written)
    if value is None:
        if fold(written) in _NO_RATING or fold(written) in map(fold, settings.unknown or ()):
            return np.nan
        raise ValueError(f'the rating "{written[:40]}" is not a number')
    low, high = settings.scale or (-MAX_POINTS, MAX_POINTS)
    if not low <= float(value) <= high:
        raise ValueError(
            f"the rating {written[:40]} is outside the scale {canonical(low)}..{canonical(high)}"
            + ("; if it is right, widen the scale declaration" if settings.scale else "")
        )
    return float(value)


def ids(table: Table, column: Column) -> Column:
    for cell, written in enumerate(column.cells):
        original = column.original(cell)
        too_large = isinstance(original, float) and abs(original) > _LARGEST_EXACT_FLOAT
        if too_large or ("+" in written and _ROUNDED_ID.fullmatch(str(written))):
            cause = f"the id {written} has lost digits as a float; store ids as text"
            raise table.fault(column, cell, cause)
    return column.as_ids()


def read_ratings(table: Table, settings: Settings) -> Ratings:
    if not len(table):
        raise TableError(f"{table.name} has no rows of data")
    roles = {role: names.require(table, role, settings.roles).name for role in ROLES[:3]}
    if len(set(roles.values())) < len(roles):
        raise TableError(f"{table.name}: user, item and rating must be three different columns")
    column = table.columns[key(roles["rating"])]
    values = np.empty(len(column.cells))
    for cell, written in enumerate(column.cells):
        try:
            values[cell] = rating_value(text(written), settings)
        except ValueError as error:
            raise table.fault(column, cell, str(error)) from None
    rating = values[column.codes]
    rated = (~np.isnan(rating)).nonzero()[0]
    if not len(rated):
        raise TableError(f'{table.name}: the column "{column.name}" holds no rating')
    if skipped := len(table) - len(rated):
        table, rating = table.take(rated), rating[rated]
    user, item = (ids(table, table.columns[key(roles[role])]) for role in ROLES[:2])
    for column in user, item:
        if "" in column.cells:
            raise table.fault(column, column.cells.index(""), "a rating needs an id here")
    return Ratings(table, user, item, rating, roles, skipped)
