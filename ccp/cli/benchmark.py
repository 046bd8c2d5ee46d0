from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any

import click

from ccp.cli import options as o
from ccp.cli import output
from ccp.errors import counted

if TYPE_CHECKING:
    from ccp.benchmarking.results import Results

# Seconds between two lines of progress, where there is no terminal for a bar.
QUIET_FOR = 10

# The lesser measures: the heading of each, its format, and its line in the legend.
_COLUMNS = {
    "mae": ("MAE", "{:.3f}", ""),
    "pairs": ("pairs", "{:.0%}", "one user's ratings put in the right order"),
    "fell_back": ("fell", "{:.0%}", "predictions that fell back"),
    "recall": ("recall", "{:.3f}", ""),
    "hit_rate": ("hits", "{:.0%}", "lists with a hit"),
    "coverage": ("cover", "{:.0%}", "the catalogue's items in any list"),
    "items": ("items", "{:.0f}", "how many it may recommend"),
    "seconds": ("secs", "{:.1f}", ""),
}


@click.command()
@click.argument("table")
@click.option("--task", metavar="NAME", help="ratings, or lists (the default for a log).")
@click.option(
    "--protocol",
    metavar="NAME",
    help="cold-start (the paper's), k-fold, holdout, latest, users or items.",
)
@click.option("--test", metavar="TABLE", help="Test on this table, and train on the first.")
@click.option(
    "--parts",
    "--folds",
    type=click.IntRange(2, 1000),
    default=5,
    metavar="N",
    help="Subsets, or folds (5).",
)
@click.option(
    "--repeats", type=click.IntRange(1, 1000), metavar="N", help="3 for cold-start, else 1."
)
@click.option(
    "--per-user",
    type=click.IntRange(1),
    default=8,
    metavar="N",
    help="Training ratings a user (8).",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**31),
    default=0,
    metavar="N",
    help="Of the splits and the baselines (0).",
)
@click.option("--methods", metavar="A,B", help="Only these methods.")
@click.option("--write-splits", metavar="FOLDER", help="Write the splits for your model, and stop.")
@click.option("--predictions", metavar="FOLDER", help="Enter the predictions that you put there.")
@click.option("--plot", metavar="FILE", help="Box plots, as .png, .svg or .pdf.")
@o.formats("json", "csv")
@o.mining
def command(
    table: str,
    methods: str | None,
    write_splits: str | None,
    predictions: str | None,
    plot: str | None,
    form: str,
    **design: Any,
) -> None:
    """Compare the rules with baselines, and with your own model."""
    from ccp.benchmarking.runner import benchmark

    o.one_from_stdin(table, design["test"], **design)
    if write_splits:
        if predictions or plot:
            raise click.UsageError("--write-splits runs no method; compare in a second command")
        _write_splits(table, write_splits, design)
        return
    if plot:
        with o.needing("benchmark"):
            from ccp.benchmarking import plot as plots
        plots.format_of(plot)
    with o.needing("benchmark"), _progress() as progress:
        results = benchmark(
            table, methods=methods, predictions=predictions, progress=progress, **design
        )
    output.note(results.notes)
    if form == "json":
        output.write_json(results.to_dict())
    elif form == "csv":
        output.write_csv(list(results[0]), (row.values() for row in results))
    else:
        output.write_lines(_lines(results))
    if plot:
        plots.save(results, plot)


def _write_splits(table: str, folder: str, design: dict[str, Any]) -> None:
    from ccp.benchmarking import exchange
    from ccp.benchmarking.runner import kind_of_trial
    from ccp.benchmarking.study import Study
    from ccp.mining.purpose import RATINGS

    with o.needing("benchmark"), output.working("Writing the splits"):
        study = Study.of(table, **design)
        trials = (kind_of_trial(study)(study, number) for number in range(len(study.splits)))
        exchange.write_splits(folder, study, trials, output.csv_cell)
    output.note(study.notes)
    wanted = "its rows, and a column named prediction"
    if study.task != RATINGS:
        wanted = "the columns query and item, and ten rows a query, best first"
    output.say(
        f"Wrote {counted(len(study.splits), 'split')} to {folder}. Beside each test.csv, save a "
        f"file such as mine.csv with {wanted}. Then run this command with --predictions in place "
        "of --write-splits."
    )


@contextmanager
def _progress() -> Iterator[Callable[[int, int], object]]:
    """A run can take minutes, so a log gets a line now and then."""
    last_said = monotonic()

    def log(done: int, steps: int) -> None:
        nonlocal last_said
        if monotonic() - last_said >= QUIET_FOR and done < steps:
            output.say(f"Benchmarking: {done} of {steps} done")
            last_said = monotonic()

    with output.counting("Benchmarking") as bar:
        yield bar if sys.stderr.isatty() else log


def _lines(results: Results) -> Iterator[str]:
    heading, measure, reference = results.heading, results.measure, results.reference
    runs = counted(len(results.runs) // len(results), "run")
    title = f"{heading.table}: {heading.task}, {heading.protocol}, {runs}, seed {heading.seed}"
    yield from output.wrapped(title, 2)

    columns = {name: column for name, column in _COLUMNS.items() if name in results[0]}
    rows = [["method", measure.label, "gap", "± 95%", "", *(c[0] for c in columns.values()), ""]]
    for row in results:
        lesser = (
            "" if row[name] is None else c[1].format(row[name]) for name, c in columns.items()
        )
        rows.append([row["method"], f"{row[measure.name]:.3f}", *_gap(row), *lesser, ""])
    figures = [place for place in range(1, len(rows[0])) if place != 4]
    yield from ["", *output.aligned(rows, right=figures, gap=1), ""]

    legend = [
        f"gap: this method's {measure.label} less that of {reference}, with its 95% interval over "
        f"{heading.unit}s. It is a tie if the interval holds 0.",
        *(f"{name}: {meaning}." for name, _, meaning in columns.values() if meaning),
    ]
    for paragraph in [" ".join(legend), *_by_the_papers_test(results), results.verdict()]:
        yield from output.wrapped(paragraph, 2)


def _gap(row: dict[str, Any]) -> list[str]:
    """Worded from the side of the row's method, which is how a table is read."""
    if row["gap"] is None:
        return ["", "", ""]
    margin = "" if row["high"] is None else f"{row['high'] - row['gap']:.3f}"
    standing = {"better": "behind", "tie": "tie", "worse": "ahead"}[row["outcome"]]
    return [f"{row['gap']:+.3f}", margin, standing]


def _by_the_papers_test(results: Results) -> Iterator[str]:
    said = []
    for method in ("CCP", "ICCP", "GCCP"):
        if tests := [c.wilcoxon for c in results.comparisons if c.method == method]:
            said.append(
                f"{method} beats {tests.count('better')} and loses to {tests.count('worse')}"
            )
    if said:
        baselines = counted(len(results.baselines), "baseline")
        yield f"Of {baselines}, by the paper's Wilcoxon test at 5%: {'; '.join(said)}."
