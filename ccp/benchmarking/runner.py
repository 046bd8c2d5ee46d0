"""Runs every method on every split."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from time import perf_counter
from typing import Any

from ccp.benchmarking import exchange
from ccp.benchmarking.entrants import Entrant, entrants_of
from ccp.benchmarking.results import MEASURES, Heading, Results, Run
from ccp.benchmarking.study import Study
from ccp.benchmarking.trial import Trial
from ccp.benchmarking.tuning import Unfit
from ccp.errors import TableError, did_you_mean, listed, option
from ccp.io.files import PathLike
from ccp.io.reader import TablesLike
from ccp.mining.purpose import RATINGS
from ccp.rules.settings import names
from ccp.rules.values import key


def benchmark(
    ratings: TablesLike,
    *,
    methods: Iterable[str] | None = None,
    models: Any = None,
    predictions: PathLike | None = None,
    progress: Callable[[int, int], object] = lambda done, steps: None,
    **design: Any,
) -> Results:
    """Compare the rules with baselines, and with your own models. The result makes a data frame.

    `methods` limits the built-in methods. `models` is a scikit-learn regressor or a function
    `(train, queries)`, or a list or dict of them. `predictions` is a folder of written splits.
    The other keywords are the flags of `ccp benchmark`: `task`, `protocol`, `test`, `parts`,
    `repeats`, `per_user`, `seed`, and the options of `mine`.
    """
    study = Study.of(ratings, **design)
    kind = kind_of_trial(study)
    entrants = entrants_of(models, study)
    from_files = {} if predictions is None else exchange.entrants_in(predictions, study)
    _refuse_namesakes([*kind.methods, *entrants, *from_files])
    entrants |= from_files
    # Other people's models go first, so that a fault in one shows at once.
    wanted = [*entrants, *_built_in(methods, kind.methods)]
    if not wanted:
        raise TableError(f"{option('methods')} names no method")
    runs: list[Run] = []
    notes, unfit = list(study.notes), set()
    for number in range(len(study.splits)):
        trial = kind(study, number)
        for done, name in enumerate(wanted):
            progress(number * len(wanted) + done, len(study.splits) * len(wanted))
            try:
                if name not in unfit:
                    runs.append(_run(trial, name, entrants.get(name), name not in from_files))
            except Unfit as reason:
                unfit.add(name)
                trial.notes.append(f"{name} is left out: {reason}")
        notes += trial.notes
    if not (complete := [run for run in runs if run.method not in unfit]):
        raise TableError(notes[-1])
    progress(*[len(study.splits) * len(wanted)] * 2)
    heading = Heading(study.known.table.name, study.task, study.protocol, study.seed, study.unit)
    return Results(heading, complete, list(dict.fromkeys(notes)))


def kind_of_trial(study: Study) -> type[Trial[Any]]:
    """Each task has libraries of its own, which `from ccp import *` must not need."""
    if study.task == RATINGS:
        from ccp.benchmarking.ratings.trial import RatingTrial

        return RatingTrial
    from ccp.benchmarking.lists.trial import ListTrial

    return ListTrial


def _run(trial: Trial[Any], name: str, entrant: Entrant | None, is_timed: bool) -> Run:
    start = perf_counter() - trial.seconds_ahead.get(name, 0)
    answer = trial.accept(name, entrant(trial)) if entrant else trial.answer(name)
    seconds = perf_counter() - start if is_timed else None
    lesser, tally = trial.score(answer)
    measure, split = MEASURES[trial.study.task], trial.split
    measures = {measure.name: measure.of(tally), **lesser, "seconds": seconds}
    return Run(name, split.part, split.repeat, len(split.train), len(split.test), measures, tally)


def _built_in(methods: Iterable[str] | None, available: Sequence[str]) -> list[str]:
    known = {key(name): name for name in available}
    wanted = [*known] if methods is None else list(map(key, names(methods)))
    for name in wanted:
        if name == "myfm" and name not in known and "SVD++" in available:
            raise TableError("myFM is not installed; run: pip install myfm")
        if name not in known:
            hint = did_you_mean(name, available) or f"; choose from {listed(available, most=30)}"
            raise TableError(f'there is no method "{name}" for this task{hint}')
    return [name for folded, name in known.items() if folded in wanted]


def _refuse_namesakes(methods: Sequence[str]) -> None:
    for place, name in enumerate(methods):
        if name in methods[:place]:
            raise TableError(f'two methods are named "{name}"; give yours another name')
