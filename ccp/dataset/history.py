"""Each user's rows: those of the tables, and those added since."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Sequence
from copy import copy
from functools import cached_property

import numpy as np

from ccp.arrays import Ints, Ragged, ints
from ccp.dataset.dataset import Dataset
from ccp.dataset.lookup import Catalog
from ccp.dataset.ratings import Ratings, read_ratings
from ccp.dataset.rows import STRANGER, Rows, TableSummary
from ccp.io.table import Cell, Table, text

# Past these, added rows are folded into the table: they are slower to use where they are.
MOST_ADDED_TABLES, MOST_ADDED_ROWS = 2000, 20_000


class Added:
    """One user's added rows. It never changes, so what is learned from it can be kept with it."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.fit: tuple[object, object] | None = None


class _Base:
    """What the tables give, worked out once for a history and all that grow from it."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.rows = dataset, dataset.history
        self.number = {user: number for number, user in enumerate(self.rows.users)}

    @cached_property
    def rows_of(self) -> Ragged:
        return self.rows.by_user()

    @cached_property
    def timed(self) -> Rows:
        ratings = self.dataset.sources.ratings
        return self.rows._replace(time=ratings and self.dataset.times_of(ratings))

    @cached_property
    def all_cells(self) -> dict[str, Catalog]:
        return {role: self.dataset.catalog(role, lambda name: True) for role in ("item", "user")}


class History:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.summary, self.base = dataset, dataset.summary, _Base(dataset)
        self.added: dict[str, Added] = {}
        self.added_tables: list[Table] = []
        self._added_rows = 0

    @property
    def users(self) -> list[str]:
        return [*self.base.rows.users, *(u for u in self.added if u not in self.base.number)]

    @property
    def size(self) -> int:
        return self.base.rows.size + self._added_rows

    def knows(self, user: str) -> bool:
        return user in self.base.number or user in self.added

    def size_of(self, user: str) -> int:
        added = self.added[user].rows.size if user in self.added else 0
        return added + int(self.base.rows_of.sizes[self.base.number.get(user, STRANGER)])

    def in_table(self, users: list[str], *, timed: bool = False) -> tuple[Rows, Ints]:
        """The table's rows of these users, numbered as they are listed, and their places in it."""
        base = self.base
        user, index = base.rows_of.expand(ints([base.number.get(u, STRANGER) for u in users]))
        rows = (base.timed if timed else base.rows).take(index)
        return rows._replace(users=users, user=user), index

    def of(self, users: list[str], more: Sequence[Rows] = (), *, timed: bool = False) -> Rows:
        """The rows of these users, numbered as they are listed, followed by `more`."""
        rows, _ = self.in_table(users, timed=timed)
        added = (
            [(n, self.added[u].rows) for n, u in enumerate(users) if u in self.added]
            if self.added
            else []
        )
        parts = [*(own._replace(user=own.user + number) for number, own in added), *more]
        return Rows.joined([rows.compact(), *parts]) if parts else rows

    def with_rows(self, table: Table) -> History | None:
        """None if these rows change more than their own users' history and the list of items."""
        dataset, known = self.dataset, self.dataset.sources.ratings
        if (
            not known
            or len(self.added_tables) >= MOST_ADDED_TABLES
            or self._added_rows + len(table) > MOST_ADDED_ROWS
        ):
            return None
        new, schema = read_ratings([table], dataset.schema), dataset.schema
        # What an undeclared column is, all its rows decide together.
        is_guessed = not (schema.is_declared(True) and schema.is_declared(False)) and any(
            not schema.knows(c) or c in schema.from_tables
            for name in known.other_columns
            for c in schema.targets(name)
        )
        if is_guessed or new.other_columns.keys() - known.other_columns.keys():
            return None
        for role in "item", "user":
            if not (grown := self._with_newcomers(dataset, role, new)):
                return None
            dataset = grown
        rows = dataset.rows_of(new)._replace(time=dataset.times_of(new))
        history = copy(self)
        history.dataset, history.added = dataset, dict(self.added)
        history.added_tables, history._added_rows = (
            [*self.added_tables, table],
            self._added_rows + rows.size,
        )
        history.summary = _with_ratings(self.summary, new)
        rows_of = rows.by_user()
        for number, user in enumerate(rows.users):
            own = rows.take(rows_of[number]).compact()
            own = own._replace(users=[user], user=np.zeros(own.size, np.intp))
            earlier = [self.added[user].rows] if user in self.added else []
            history.added[user] = Added(Rows.joined([*earlier, own]))
        return history

    def _with_newcomers(self, dataset: Dataset, role: str, new: Ratings) -> Dataset | None:
        """None if the rows say something new of an item or user that others may have met."""
        said = dataset.lookup(new, role, lambda name: True)
        if role == "user" and not said.columns:
            return dataset
        before = dataset.newcomers.get(role)
        catalog = self.base.all_cells[role]
        if before and said.columns:
            lookups = [*catalog.lookups, dataset.lookup(before, role, lambda name: True)]
            catalog = Catalog(role, lookups, dataset.schema)
        is_known = dataset.items.knows if role == "item" else self.knows
        owners, has_newcomers = getattr(new, role), False
        sides = Catalog(role, dataset.sources.sides[role], dataset.schema)
        for row, owner in enumerate(owners.codes.tolist()):
            name = str(owners.cells[owner])
            has_newcomers |= not is_known(name)
            held = (
                catalog.cells(name)
                if is_known(name)
                else {n: c.cells[c.codes[owner]] for n, c in said.columns.items()}
            )
            for source in said.columns:
                column = new.table.columns[source]
                cell: Cell = column.cells[column.codes[row]]
                is_unknown = dataset.schema.is_unknown_cell
                agrees = is_unknown(source, cell) or text(cell) == text(held.get(source, ""))
                if not agrees and is_unknown(source, sides.cells(name).get(source, "")):
                    return None
        if not has_newcomers:
            return dataset
        return dataset.with_newcomers(
            role, read_ratings([before.table, new.table], dataset.schema) if before else new
        )


def _with_ratings(summary: TableSummary | None, new: Ratings) -> TableSummary | None:
    rated = (~np.isnan(new.rating)).nonzero()[0]
    if not len(rated):
        return summary
    before = summary or TableSummary(0, 0, np.inf, -np.inf, {})
    *changed, unchanged = (
        before.items.maps if isinstance(before.items, ChainMap) else [before.items]
    )
    items = ChainMap(dict(*changed), unchanged)  # type: ignore[arg-type]
    ratings = new.rating[rated].tolist()
    for code, rating in zip(new.item.codes[rated].tolist(), ratings, strict=True):
        points, count = items.get(item := str(new.item.cells[code]), (0, 0))
        items[item] = points + rating, count + 1
    low, high = min(before.low, *ratings), max(before.high, *ratings)
    return TableSummary(before.sum + sum(ratings), before.ratings + len(ratings), low, high, items)
