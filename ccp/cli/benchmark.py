from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from ccp.cli import options as o
from ccp.cli import output

if TYPE_CHECKING:
    from ccp.benchmarking.results import Results

_MARKS = {"better": ">", "worse": "<", "unclear": "="}


@click.command()
@click.argument("table")
@click.option(
    "--protocol",
    default="cold-start",
    metavar="NAME",
    help="cold-start (the paper's), k-fold, users or items.",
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
@click.option("--plot", metavar="FILE", help="Box plots, as .png, .svg or .pdf.")
@o.formats("json", "csv")
@o.mining
def command(table: str, plot: str | None, form: str, **options: Any) -> None:
    """Compare the rules with 13 baselines on a table."""
    with o.needing("benchmark"):
        from ccp.benchmarking import plot as plots
        from ccp.benchmarking.results import Summary
        from ccp.benchmarking.runner import benchmark

    o.one_from_stdin(table, options["test"], **options)
    if plot:
        plots.format_of(plot)
    with output.counting("Benchmarking") as progress:
        results = benchmark(table, progress=progress, **options)
    output.note(results.notes)
    if form == "json":
        output.write_json(results.to_dict())
    elif form == "csv":
        output.write_csv(Summary._fields, results.summaries())
    else:
        output.write_lines(_lines(results))
    if plot:
        plots.save(results, plot)


def _lines(results: Results) -> Iterator[str]:
    from ccp.benchmarking.results import OURS
    from ccp.errors import counted

    summaries = results.summaries()
    runs = counted(len(results.runs) // len(summaries), "run")
    yield from output.wrapped(
        f"{results.table}: {results.protocol}, {runs}, seed {results.seed}", 2
    )
    ours = [method for method in OURS if method in results.methods]
    outcome = {(c.method, c.baseline): _MARKS[c.outcome] for c in results.comparisons}
    forms = (*["{:.3f}"] * 4, "{:.0%}", "{:.3f}", "{:.0%}", "{:.0f}", "{:.2f}")
    rows = ["method RMSE med. MAE med. pairs nDCG fell rules secs test".split()]
    for summary in summaries:
        cells = (
            "" if v is None else form.format(v) for form, v in zip(forms, summary[1:], strict=True)
        )
        marks = "".join(outcome.get((mine, summary.method), "") for mine in ours)
        rows.append([summary.method, *cells, marks])
    yield from ["", *output.aligned(rows, right=range(1, 10), gap=1), ""]
    legend = "med.: median. fell: the share that fell back."
    if outcome:
        legend += f" test: {', '.join(ours)} in turn; "
        legend += "> is significantly better than this baseline, < worse, = unclear."
    yield from [*output.wrapped(legend, 0), "", *output.wrapped(results.verdict(), 0)]
