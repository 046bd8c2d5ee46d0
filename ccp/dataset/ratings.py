"""Who chose what, and how they rated it: the columns that have a role."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints
from ccp.dataset.finding import find_roles
from ccp.dataset.ids import ids as ids
from ccp.dataset.mending import copies, without_stray_dates
from ccp.dataset.schema import Schema
from ccp.errors import TableError, counted
from ccp.io.table import Column, Table, concatenated, text
from ccp.rules.settings import ROLES, Settings
from ccp.rules.statements import MAX_POINTS
from ccp.rules.values import DEFAULT_UNKNOWN, amount, canonical, fold, key, number, ungrouped

_NO_RATING = {"", "?", "-", "--", "–", "—", "none", "#n/a", "n.a.", *map(fold, DEFAULT_UNKNOWN)}


class Ratings(NamedTuple):
    """The rows of the ratings table or log. `user` and `item` hold canonical ids.

    `rating` is NaN where a row has none. `roles` names the column of each role that has one.
    """

    table: Table
    user: Column
    item: Column
    rating: Floats
    times_chosen: Floats | None
    roles: dict[str, str]
    notes: list[str]

    @property
    def other_columns(self) -> dict[str, Column]:
        """The time is among them, since it gives context too."""
        taken = {key(name) for role, name in self.roles.items() if role != "time"}
        return {name: column for name, column in self.table.columns.items() if name not in taken}

    def column(self, role: str) -> Column | None:
        return self.table.columns[key(self.roles[role])] if role in self.roles else None

    def take(self, rows: Ints) -> Ratings:
        return self._replace(
            table=self.table.take(rows),
            user=self.user.take(rows),
            item=self.item.take(rows),
            rating=self.rating[rows],
            times_chosen=None if self.times_chosen is None else self.times_chosen[rows],
        )

    def for_mining(self, schema: Schema) -> Ratings:
        """Without copies, and without stray cells in the columns that are now declared as dates."""
        table = without_stray_dates(self.table, schema)
        notes = [*self.notes, *table.notes[len(self.table.notes) :]]
        return self._replace(table=table, notes=notes).without_copies()

    def without_copies(self) -> Ratings:
        """Rows that an export doubled would pass for evidence."""
        if not (rating := self.column("rating")):
            return self
        columns = [self.user, self.item, *self.other_columns.values()]
        is_copy = copies(columns, rating.as_ids().codes, ~np.isnan(self.rating))
        if is_copy is None:
            return self
        doubled = counted(int(is_copy.sum()), "doubled row")
        note = f"{self.table.name}: skipped {doubled} (exact copies)"
        return self._replace(notes=[*self.notes, note]).take((~is_copy).nonzero()[0])


def rating_value(written: str, settings: Settings) -> float:
    """NaN where the text says that there is no rating. Raises ValueError for any other text."""
    written = ungrouped(written)
    value = number(written.replace(",", ".") if re.fullmatch(r"-?\d+,\d\d?", written) else written)
    if value is None:
        if fold(written) in _NO_RATING or fold(written) in map(fold, settings.unknown or ()):
            return np.nan
        raise ValueError(f'the rating "{written[:40]}" is not a number')
    if float(value) in (settings.unrated or ()):
        return np.nan
    low, high = settings.scale or (-MAX_POINTS, MAX_POINTS)
    if not low <= float(value) <= high:
        raise ValueError(
            f"the rating {written[:40]} is outside the scale {canonical(low)}..{canonical(high)}"
            + ("; if it is right, widen the scale declaration" if settings.scale else "")
            + '; if it means "not rated", declare it as unrated'
        )
    return float(value)


def count_value(written: str) -> float:
    """How often, or how long. A row counts once where it does not say."""
    value = amount(written)
    return 1.0 if value is None else min(max(float(value), 0.0), MAX_POINTS)


def read_ratings(tables: Sequence[Table], schema: Schema) -> Ratings:
    """The rows of all the tables, which may each have their own names for the roles."""
    found = [find_roles(table, schema) for table in tables]
    roles = {role: name for _, own in reversed(found) for role, name in own.items()}
    table = concatenated([_renamed(t, own, roles) for t, own in found])
    table = without_stray_dates(table, schema)
    notes = list(table.notes)
    user, item = (table.columns[key(roles[role])] for role in ("user", "item"))
    named = user.where(text) & item.where(text)
    if not named.any():
        raise TableError(f'{table.name} has no rows with both "{user.name}" and "{item.name}"')
    if not named.all():
        notes.append(
            f"{table.name}: skipped {counted(int((~named).sum()), 'row')} without a user or an item"
        )
        table = table.take(named.nonzero()[0])

    if "count" in roles and "rating" not in roles:
        counts = table.columns[key(roles["count"])]
        if (refunds := counts.where(lambda cell: (amount(text(cell)) or 0) < 0)).any():
            if refunds.all():
                raise TableError(f'{table.name} has no row whose "{counts.name}" is 0 or more')
            rows = counted(int(refunds.sum()), "row")
            notes.append(
                f'{table.name}: skipped {rows} with a negative "{counts.name}", as refunds'
            )
            table = table.take((~refunds).nonzero()[0])

    def numbers(role: str, read: Callable[[str], float]) -> Floats:
        column = table.columns[key(roles[role])]
        values = np.empty(len(column.cells))
        for cell, written in enumerate(column.cells):
            try:
                values[cell] = read(text(written))
            except ValueError as error:
                raise table.fault(column, cell, str(error)) from None
        return values[column.codes]

    rating = np.full(len(table), np.nan)
    if "rating" in roles:
        rating = numbers("rating", lambda written: rating_value(written, schema.settings))
        if unrated := int(np.isnan(rating).sum()):
            rows = counted(unrated, "row")
            notes.append(f"{table.name}: {rows} without a rating; they count only as choices")
    user, item = (ids(table, table.columns[key(roles[role])]) for role in ("user", "item"))
    times_chosen = numbers("count", count_value) if "count" in roles else None
    return Ratings(
        table, user, item, rating, times_chosen, {r: roles[r] for r in ROLES if r in roles}, notes
    )


def _renamed(table: Table, own: Mapping[str, str], shared: Mapping[str, str]) -> Table:
    new = {key(name): shared[role] for role, name in own.items() if name != shared[role]}
    if not new:
        return table
    in_the_way = set(map(key, new.values())) - new.keys()
    kept = ((name, c) for name, c in table.columns.items() if name not in in_the_way)
    columns = [column._replace(name=new.get(name, column.name)) for name, column in kept]
    return Table(table.name, columns, table.lines, notes=table.notes, files=table.files)
