"""Other people's models, through files: splits go to a folder, and predictions come back.

FOLDER/fingerprint   FOLDER/1/train.csv   FOLDER/1/test.csv   FOLDER/1/NAME.csv   FOLDER/2/…
"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ccp.arrays import Floats
from ccp.benchmarking.entrants import Entrant
from ccp.benchmarking.study import Study
from ccp.benchmarking.trial import Trial
from ccp.dataset.ratings import rating_value
from ccp.errors import FileError, TableError, listed, option
from ccp.io import files, names
from ccp.io.reader import read_table
from ccp.io.table import Column, Table, text
from ccp.mining.purpose import RATINGS
from ccp.rules.settings import Settings
from ccp.rules.values import key

FINGERPRINT, TRAIN, TEST = "fingerprint", "train.csv", "test.csv"


def fingerprint(study: Study) -> str:
    """Predictions that were made on other splits may have trained on these test rows."""
    digest = hashlib.sha256(study.task.encode())
    for rows in study.known, study.asked:
        for ids in rows.user, rows.item:
            digest.update("\n".join(_cells(ids)).encode())
    for split in study.splits:
        for index in split.train, split.test:
            digest.update(np.append(index, -1).astype("<i8").tobytes())
    return digest.hexdigest()


def write_splits(
    folder: files.PathLike,
    study: Study,
    trials: Iterable[Trial[Any]],
    as_cell: Callable[[str], str],
) -> None:
    """`as_cell` quotes a text for CSV. The folder must be new, or hold these same splits."""
    path = Path(folder)
    if path.exists() and (not path.is_dir() or any(path.iterdir())) and not _holds(path, study):
        raise FileError(f"{path} is in use; name a new or empty folder")
    path.mkdir(parents=True, exist_ok=True)
    files.write_atomically(path / FINGERPRINT, fingerprint(study) + "\n")
    for trial in trials:
        (place := _place(path, trial.number)).mkdir(exist_ok=True)
        queries = list(trial.queries.columns.values())
        if study.task != RATINGS:
            numbers = np.arange(len(trial.queries))
            queries.insert(0, Column("query", [str(n + 1) for n in numbers.tolist()], numbers))
        for name, columns in (TRAIN, list(trial.train.columns.values())), (TEST, queries):
            files.write_atomically(place / name, "".join(_csv_lines(columns, as_cell)))


def _csv_lines(columns: Sequence[Column], as_cell: Callable[[str], str]) -> Iterator[str]:
    yield ",".join(as_cell(column.name) for column in columns) + "\n"
    cells = (np.array([as_cell(text(c)) for c in col.cells], object)[col.codes] for col in columns)
    yield from (",".join(row) + "\n" for row in zip(*cells, strict=True))


def entrants_in(folder: files.PathLike, study: Study) -> dict[str, Entrant]:
    """An entrant for each file of predictions, named after it."""
    path = Path(folder)
    if not (path / FINGERPRINT).is_file():
        raise FileError(f"{path} holds no splits; write them with {option('write-splits')}")
    if not _holds(path, study):
        raise FileError(
            f"the splits in {path} are of another table, task, protocol or seed; "
            "give the options that they were written with"
        )
    places = [_place(path, number) for number in range(len(study.splits))]
    found = {file.name for place in places for file in place.glob("[!.~]*.*")} - {TRAIN, TEST}
    if not found:
        raise FileError(f"there are no predictions beside {places[0] / TEST}")
    for file in (place / name for place in places for name in sorted(found)):
        if not file.is_file():
            raise FileError(f"{file} is missing; every split needs its predictions")
    stems = [Path(name).stem for name in sorted(found)]
    return {
        stem if stems.count(stem) == 1 else name: partial(_read, path, name)
        for stem, name in zip(stems, sorted(found), strict=True)
    }


def _place(folder: Path, split: int) -> Path:
    return folder / str(split + 1)


def _holds(folder: Path, study: Study) -> bool:
    written = folder / FINGERPRINT
    return written.is_file() and files.read_text(written).strip() == fingerprint(study)


def _read(folder: Path, name: str, trial: Trial[Any]) -> Any:
    table = read_table(_place(folder, trial.number) / name)
    return _ratings(table, trial) if trial.study.task == RATINGS else _lists(table, trial)


def _ratings(table: Table, trial: Trial[Any]) -> Floats:
    """A row has a user, an item and a prediction. Only rows that share both must stay in order."""
    predicted = _numbers(table, _column(table, "prediction", "rating"))
    given, asked = (
        list(zip(_ids(rows, "user", trial), _ids(rows, "item", trial), strict=True))
        for rows in (table, trial.queries)
    )
    if given == asked:
        return predicted
    row_of = {pair: row for row, pair in enumerate(given)}
    if lacking := next((pair for pair in asked if pair not in row_of), None):
        raise TableError(f'{table.name} lacks the user "{lacking[0]}" with the item "{lacking[1]}"')
    if not len(given) == len(row_of) == len(asked):
        raise TableError(f"{table.name} must have the rows of {TEST}, in their order")
    return predicted[[row_of[pair] for pair in asked]]


def _lists(table: Table, trial: Trial[Any]) -> list[list[str]]:
    """A row has a query or a user, and an item. Best first, unless there is a rank or a score."""
    if "query" in table.columns:
        role, given = "query", _cells(table.columns["query"])
        asked = [str(number + 1) for number in range(len(trial.queries))]
    else:
        role, given, asked = "user", _ids(table, "user", trial), _ids(trial.queries, "user", trial)
    order = np.arange(len(table))
    for name, sign in ("score", -1), ("rank", 1):
        if name in table.columns:
            order = np.argsort(sign * _numbers(table, table.columns[name]), kind="stable")
    items, lists = _ids(table, "item", trial), defaultdict(list)
    for row in order.tolist():
        lists[given[row]].append(items[row])
    if lacking := [one for one in asked if one not in lists]:
        trial.notes.append(
            f"{table.name} has no list for {len(lacking):,} of {len(asked):,} queries, "
            f'such as the {role} "{lacking[0]}"; they score 0'
        )
    return [lists[one] for one in asked]


def _cells(column: Column) -> list[str]:
    return list(np.array(list(map(text, column.cells)), object)[column.codes])


def _ids(table: Table, role: str, trial: Trial[Any]) -> list[str]:
    """Without the apostrophe that keeps a spreadsheet from running an id as a formula."""
    roles = trial.study.asked.roles
    if not (column := names.column_for(table, role, roles)):
        raise TableError(f'{table.name} needs the column "{roles[role]}"')
    guarded = ("'=", "'+", "'-", "'@")
    return [cell[1:] if cell.startswith(guarded) else cell for cell in _cells(column)]


def _column(table: Table, *spellings: str) -> Column:
    for name in map(key, spellings):
        if name in table.columns:
            return table.columns[name]
    raise TableError(f'{table.name} has no column "{spellings[0]}" among {listed(table.names)}')


def _numbers(table: Table, column: Column) -> Floats:
    values = np.empty(len(column.cells))
    for cell, written in enumerate(map(text, column.cells)):
        try:
            values[cell] = rating_value(written, Settings())
        except ValueError:
            values[cell] = np.nan
        if np.isnan(values[cell]):
            raise table.fault(column, cell, f'"{written[:40]}" is not a number')
    return values[column.codes]
