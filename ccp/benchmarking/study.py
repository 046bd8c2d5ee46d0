"""What a benchmark runs on: the tables, the task and the splits."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import numpy as np

from ccp.benchmarking import protocols
from ccp.dataset.dataset import Dataset
from ccp.dataset.ratings import Ratings
from ccp.dataset.schema import Schema
from ccp.dataset.sources import Sources
from ccp.errors import TableError, did_you_mean, listed, option
from ccp.io.names import lacking
from ccp.io.reader import TableLike, TablesLike
from ccp.io.table import Table
from ccp.language.parser import parse
from ccp.language.printer import dumps
from ccp.mining.api import mine
from ccp.mining.keeping import Kept
from ccp.mining.purpose import BOTH, LISTS, RATINGS, decide
from ccp.model import Model
from ccp.rules.keywords import Declared
from ccp.rules.ruleset import RuleSet
from ccp.rules.settings import Settings

TASKS = (RATINGS, LISTS)


class Study(NamedTuple):
    """A split's `train` numbers rows of `known`, and its `test` rows of `asked`.

    The two are one table, unless the test rows were given. `mining` are options of `mine`.
    """

    task: str
    protocol: str
    seed: int
    splits: list[protocols.Split]
    known: Ratings
    asked: Ratings
    dataset: Dataset
    mining: Mapping[str, Any]
    notes: list[str]

    @classmethod
    def of(
        cls,
        ratings: TablesLike,
        *,
        task: str | None = None,
        test: TableLike | None = None,
        items: TablesLike = None,
        users: TablesLike = None,
        protocol: str | None = None,
        parts: int = 5,
        repeats: int | None = None,
        per_user: int = 8,
        seed: int = 0,
        **mining: Any,
    ) -> Study:
        if task not in (None, *TASKS):
            raise TableError(f"the task is {listed(TASKS, 'or')}{did_you_mean(str(task), TASKS)}")
        if test is not None and protocol:
            raise TableError(f"give {option('test')} or {option('protocol')}, not both")
        declared = cast(
            Declared, {k: v for k, v in mining.items() if k in Declared.__annotations__}
        )
        schema = Schema(Settings().overridden(**declared))
        sources = Sources.load(schema, ratings, items, users, declared)
        if not sources.ratings:
            raise TableError("there is no table to benchmark on")
        has_ratings = "rating" in sources.ratings.roles
        purpose = None if task == LISTS and has_ratings else task
        rows, aim = decide(sources.ratings, schema, purpose, Kept.of(RuleSet(), declared), declared)
        task = task or (LISTS if aim.is_log else RATINGS)
        mining.setdefault("purpose", BOTH if task == LISTS and not aim.is_log else task)
        # A part of the table may not show which columns hold the ids, as the whole does.
        ids = {role: rows.roles[role] for role in ("user", "item")}
        mining["roles"] = {**(mining.get("roles") or {}), **ids}
        # A row's copy among the training rows would give its answer away.
        known = asked = _for_task(rows.for_mining(schema), task)
        dataset = Dataset(schema, sources._replace(ratings=known))

        if test is None:
            time = dataset.times_of(known)
            for_lists = "holdout" if time is None else "latest"
            protocol = protocol or (for_lists if task == LISTS else "cold-start")
            repeats = repeats or (3 if protocol == "cold-start" else 1)
            splits = protocols.splits(
                protocol, known.user.codes, known.item.codes, parts, repeats, per_user, seed, time
            )
        else:
            given = Sources.load(schema, test, None, None, declared).ratings
            if not given:
                raise TableError("there is no table to test on")
            asked, protocol = _for_task(given, task), "given"
            train_rows, test_rows = np.arange(len(known.table)), np.arange(len(asked.table))
            splits = [protocols.Split(0, 0, train_rows, test_rows)]
        notes = [*sources.notes(), *known.notes, *asked.notes]
        return cls(task, protocol, seed, splits, known, asked, dataset, mining, notes)

    @property
    def unit(self) -> str:
        """What varies by chance from one such table to another, as far as the statistics go."""
        return "item" if (self.task, self.protocol) == (RATINGS, "items") else "user"

    def mined(self, train: Table, use: str | None = None, **options: Any) -> Model:
        """Rules from the training rows alone, printed and parsed again as a user's would be."""
        _, items, users = self.dataset.sources.tables
        rules = mine(train, items=items, users=users, **{**self.mining, **options})
        return Model(parse(dumps(rules)), train, items, users, use=use)


def _for_task(rows: Ratings, task: str) -> Ratings:
    """For lists every row is a choice. Ratings can be predicted only where there are some."""
    if task == LISTS:
        return rows
    if "rating" not in rows.roles:
        raise lacking(rows.table, "rating", {})
    index = (~np.isnan(rows.rating)).nonzero()[0]
    if not len(index):
        raise TableError(f"{rows.table.name} has no ratings")
    return rows.take(index)
