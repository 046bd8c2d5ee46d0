"""Runs every method on every split."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from time import perf_counter
from typing import Any, NamedTuple, cast

import numpy as np

from ccp.arrays import Flags, Floats, Ints, renumber, total
from ccp.benchmarking import protocols, significance
from ccp.benchmarking.ratings import measures
from ccp.benchmarking.ratings.coded import code
from ccp.benchmarking.ratings.peers import PEERS
from ccp.benchmarking.results import OURS, Results, Run
from ccp.benchmarking.tuning import Unfit
from ccp.dataset.bands import Bands
from ccp.dataset.ratings import Ratings
from ccp.dataset.schema import Schema
from ccp.dataset.sources import Sources, Tables
from ccp.errors import TableError, did_you_mean, listed
from ccp.io.names import lacking
from ccp.io.reader import TableLike
from ccp.io.table import Table
from ccp.language.parser import parse
from ccp.language.printer import dumps
from ccp.mining.api import mine
from ccp.model import Model
from ccp.rules.keywords import Declared
from ccp.rules.settings import Settings, names
from ccp.rules.values import key

_USES = {"CCP": "both", "ICCP": "individual", "GCCP": "general"}


class Answer(NamedTuple):
    method: str
    rating: Floats
    fell_back: Flags
    rules: int | None
    seconds: float


def benchmark(
    ratings: TableLike,
    *,
    test: TableLike | None = None,
    items: TableLike | None = None,
    users: TableLike | None = None,
    protocol: str = "cold-start",
    parts: int = 5,
    repeats: int | None = None,
    per_user: int = 8,
    seed: int = 0,
    methods: Iterable[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    progress: Callable[[int, int], object] = lambda done, steps: None,
    **mining: Any,
) -> Results:
    """Compare the rules with baselines. With `test`, `ratings` are the training rows.

    `parts` is the number of subsets or folds. `mining` are options of `mine`.
    """
    wanted = _methods(methods)
    mining |= {"encoding": encoding, "sheet": sheet}
    declared = cast(Declared, {k: v for k, v in mining.items() if k in Declared.__annotations__})
    schema = Schema(Settings().overridden(**declared))
    sources = Sources.load(schema, ratings, items, users, declared)
    tables, rated = sources.tables, _rated(sources)
    if test is None:
        asked, repeats = rated, repeats or (3 if protocol == "cold-start" else 1)
        splits = protocols.splits(
            protocol, rated.user.codes, rated.item.codes, parts, repeats, per_user, seed
        )
    else:
        asked, protocol = _rated(Sources.load(schema, test, None, None, declared)), "given"
        splits = [protocols.Split(0, 0, np.arange(len(rated.table)), np.arange(len(asked.table)))]
    unit = asked.item if protocol == "items" else asked.user
    runs: list[Run] = []
    notes = [*sources.notes(), *asked.notes]
    squares: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(len(unit.cells)))
    for number, split in enumerate(splits):
        queries = _without_rating(asked, split.test)
        known = tables._replace(ratings=[rated.table.take(split.train)])
        for done, answer in enumerate(
            _answers(known, queries, wanted, mining, seed + number, notes), 1
        ):
            runs.append(_scored(answer, split, asked))
            error = answer.rating - asked.rating[split.test]
            squares[answer.method] += total(unit.codes[split.test], error**2, len(unit.cells))
            progress(number * len(wanted) + done, len(splits) * len(wanted))
    complete = [name for name in squares if sum(run.method == name for run in runs) == len(splits)]
    if not complete:
        raise TableError(notes[-1])
    counts = np.bincount(
        np.concatenate([unit.codes[split.test] for split in splits]), minlength=len(unit.cells)
    )
    errors = {name: np.sqrt(squares[name][counts > 0] / counts[counts > 0]) for name in complete}
    comparisons = significance.compare(errors, [name for name in complete if name in OURS])
    kept = [run for run in runs if run.method in complete]
    return Results(
        rated.table.name,
        protocol,
        seed,
        "item" if protocol == "items" else "user",
        kept,
        comparisons,
        list(dict.fromkeys(notes)),
    )


def _rated(sources: Sources) -> Ratings:
    assert sources.ratings
    rows = sources.ratings
    if "rating" not in rows.roles:
        raise lacking(rows.table, "rating", {})
    index = (~np.isnan(rows.rating)).nonzero()[0]
    return rows._replace(
        table=rows.table.take(index),
        user=rows.user.take(index),
        item=rows.item.take(index),
        rating=rows.rating[index],
    )


def _methods(methods: Iterable[str] | None) -> list[str]:
    known = {key(name): name for name in (*OURS, *PEERS)}
    wanted = [*known] if methods is None else list(map(key, names(methods)))
    for name in wanted or [""]:
        if name not in known:
            hint = (
                did_you_mean(name, known.values())
                or f"; choose from {listed(known.values(), most=30)}"
            )
            raise TableError(f'there is no method "{name}"{hint}')
    return [name for folded, name in known.items() if folded in wanted]


def _without_rating(ratings: Ratings, index: Ints) -> Table:
    table = ratings.table.take(index)
    del table.columns[key(ratings.roles["rating"])]
    return table


def _answers(
    tables: Tables,
    queries: Table,
    wanted: Sequence[str],
    mining: dict[str, Any],
    seed: int,
    notes: list[str],
) -> Iterator[Answer]:
    """Nothing here has seen a test rating, and mining sees no test row at all."""

    def through_text(method: str) -> tuple[Any, float]:
        start = perf_counter()
        rules = mine(
            tables.ratings, items=tables.items, users=tables.users, method=method, **mining
        )
        return parse(dumps(rules)), perf_counter() - start

    mined = {"weighted": through_text("weighted")}
    for name in (name for name in wanted if name in OURS):
        method, use = ("reorder", _USES[name]) if name in _USES else ("weighted", "both")
        rules, seconds = mined[method] = mined.get(method) or through_text(method)
        start = perf_counter()
        found = Model(rules, *tables, use=use).predict_many(queries)
        in_use = sum(
            use in ("both", "general" if rule.user is None else "individual")
            for rule in rules.rules
        )
        fell_back = np.array(found.sources) == "baseline"
        yield Answer(name, found.ratings, fell_back, in_use, seconds + perf_counter() - start)

    model = Model(mined["weighted"][0], *tables, one_off=True)
    train, test = code(
        model.dataset.history, model.dataset.queries(queries)[0], Bands(model.settings)
    )
    for name in (name for name in wanted if name in PEERS):
        start = perf_counter()
        try:
            rating, fell_back = PEERS[name](train, test, seed)
        except Unfit as limit:
            notes.append(f"{name} is left out: {limit}")
        else:
            low, high = model.settings.scale or (-np.inf, np.inf)
            yield Answer(
                name, rating.clip(low, high).round(9), fell_back, None, perf_counter() - start
            )


def _scored(answer: Answer, split: protocols.Split, asked: Ratings) -> Run:
    truth, user = asked.rating[split.test], renumber(asked.user.codes[split.test])[1]
    error = answer.rating - truth
    return Run(
        answer.method,
        split.part,
        split.repeat,
        len(split.train),
        len(split.test),
        float(np.abs(error).mean()),
        float(np.sqrt((error**2).mean())),
        measures.pair_accuracy(user, truth, answer.rating),
        measures.ndcg(user, truth - asked.rating.min(), answer.rating),
        float(answer.fell_back.mean()),
        answer.rules,
        answer.seconds,
    )
