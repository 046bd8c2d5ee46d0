"""Keeps the model in step with the store, whoever wrote to it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from ccp.dataset import timestamps
from ccp.errors import CcpError, QueryError, counted
from ccp.io import names, records
from ccp.io.store import ROWS_AT_ONCE, Fields, as_row, digest
from ccp.io.table import Table, concatenated, text
from ccp.model import Model
from ccp.rules.values import canonical, key
from ccp.server.events import check, names_in
from ccp.server.live import Live, log
from ccp.server.store import Store


class Follower:
    """The model holds the store's rows up to `number`. `names` are all that its events use."""

    def __init__(self, live: Live, store: Store) -> None:
        self._live, self._store = live, store
        self.tables = live.current.model.dataset.sources.tables
        self.number = self.skipped = 0
        self.names: set[str] = set()
        # The contexts that the rules of this version have no use for.
        self._left_out: set[str] = set()
        self._version = live.current.name
        self.catch_up()

    def catch_up(self) -> None:
        rows = self._store.since(self.number)
        if rows is None or self._rules_want_more():
            self._live.change(partial(self._anew, self._store.since(0) or []))
        elif rows:
            self._live.change(partial(self._with, rows))

    def _rules_want_more(self) -> bool:
        version = self._live.current
        if version.name == self._version:
            return False
        if self.skipped or any(_has_use_for(version.model, name) for name in self._left_out):
            return True
        self._version = version.name
        return False

    def _anew(self, rows: Sequence[Any], model: Model) -> Model:
        self.skipped, self._left_out, self._version = 0, set(), self._live.current.name
        model = self._with(rows, self._live.model_of(model.rules, self.tables._asdict()))
        self.number = rows[-1].number if rows else 0
        return model

    def _with(self, rows: Sequence[Any], model: Model) -> Model:
        # An erasure removed its user's earlier events, so any that are here came after it.
        if erased := {row.user_digest for row in rows if row.user_digest and not row.fields}:
            sides = model.dataset.sources.sides["user"]
            users = [*model.history.users, *(user for side in sides for user in side.index)]
            if known := [user for user in users if digest(user) in erased]:
                model = model.without_users(known)
        events = [row for row in rows if row.fields]
        try:
            model = self._with_events(events, model)
        except CcpError:  # they were stored under other rules
            model = self._with_events([e for e in events if self._is_usable(e, model)], model)
        self.number = rows[-1].number if rows else self.number
        return model

    def _with_events(self, events: Sequence[Any], model: Model) -> Model:
        parts = (events[n : n + ROWS_AT_ONCE] for n in range(0, len(events), ROWS_AT_ONCE))
        tables = [self._table(part, model) for part in parts]
        return model.with_ratings(concatenated(tables)) if tables else model

    def _table(self, events: Sequence[Any], model: Model) -> Table:
        """In a table, a context that no rule uses would pass for an attribute that keeps changing,
        and each change would refit all users. So it stays in the store, until rules use it."""
        rows, has_use_for = [], cache(partial(_has_use_for, model))
        for event in events:
            fields: Fields = json.loads(event.fields)
            self.names |= names_in(fields)
            for name, value in list(fields["context"].items()):
                if not (has_use_for(key(name)) or _could_order(model, value)):
                    self._left_out.add(key(name))
                    del fields["context"][name]
            rows.append(as_row(fields))
        return records.from_records(rows, "the store", [event.number for event in events])

    def _is_usable(self, event: Any, model: Model) -> bool:
        try:
            check(model, json.loads(event.fields))
        except QueryError as error:
            if not self.skipped:
                log.warning("events that these rules cannot read are left out: %s", error)
            self.skipped += 1
            return False
        return True

    def still_holding(self, user: str) -> list[str]:
        """The files with data of this user, which the server does not write to."""
        model, found = self._live.current.model, []
        own = [s for s in model.rules.statements if getattr(s, "user", None) == user]
        if own:
            found.append(f"{self._live.name} has a section for this user at line {own[0].line}")
        for table in (*self.tables.ratings, *self.tables.users):
            column = names.column_for(table, "user", model.dataset.schema.roles)
            column = column or table.columns["id"]
            if count := int(column.where(lambda cell: text(cell) == user).sum()):
                rows = counted(count, "row")
                found.append(f"{Path(table.name).name} has {rows}, which this server leaves out")
        return found


def _has_use_for(model: Model, name: str) -> bool:
    dataset = model.dataset
    schema, ratings = dataset.schema, dataset.sources.ratings
    roles = {**(ratings.roles if ratings else {}), **schema.roles}
    return bool(
        not schema.is_declared(of_items=False)
        or schema.feeds(name, schema.context)
        or name in map(key, roles.values())
        or names.find([name], "count", roles)
        or (dataset.time_column and name == dataset.time_column[0])
    )


def _could_order(model: Model, value: Any) -> bool:
    """Whether this is a date, and the rules would follow one if the history had any."""
    if not (model.rules.ranking or model.settings.repeats) or model.dataset.time_column:
        return False
    return timestamps.read(canonical(value), "unix") is not None
