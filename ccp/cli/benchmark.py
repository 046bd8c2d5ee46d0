from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ccp.cli import options as o
from ccp.cli import output

if TYPE_CHECKING:
    from ccp.study.results import Results

_MARKS = {"better": ">", "worse": "<", "unclear": "="}


def command(
    table: o.Table,
    protocol: Annotated[
        str, Option(metavar="NAME", help="cold-start, k-fold, users or items.")
    ] = "cold-start",
    test: Annotated[
        str | None, Option(metavar="TABLE", help="Test on this table, and train on the first.")
    ] = None,
    parts: Annotated[
        int,
        Option(
            "--parts", "--folds", min=2, max=1000, metavar="N", help="Subsets of users, or folds."
        ),
    ] = 5,
    repeats: Annotated[
        int | None, Option(min=1, max=1000, metavar="N", help="Default: 3 for cold-start, else 1.")
    ] = None,
    per_user: Annotated[
        int, Option(min=1, metavar="N", help="cold-start: training ratings a user.")
    ] = 8,
    seed: Annotated[
        int, Option(min=0, max=2**31, metavar="N", help="The same seed gives the same figures.")
    ] = 0,
    methods: Annotated[str | None, Option(metavar="A,B", help="Only these methods.")] = None,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Box plots, as .png, .svg or .pdf.")
    ] = None,
    form: o.AnyFormat = o.Format.text,
    context: o.Context = None,
    attributes: o.Attributes = None,
    items: o.Items = None,
    users: o.Users = None,
    quantities: o.Quantities = "",
    categories: o.Categories = "",
    dates: o.Dates = None,
    scale: o.Scale = None,
    similarity: o.Similarity = None,
    fallback: o.Fallback = None,
    unknown: o.Unknown = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    columns: o.Columns = None,
    user_column: o.UserColumn = None,
    item_column: o.ItemColumn = None,
    rating_column: o.RatingColumn = None,
) -> None:
    """Compare the rules with 13 baselines on a table."""
    from rich.console import Console
    from rich.progress import Progress

    with o.needing("benchmark"):
        from ccp.study import plot as plots
        from ccp.study.results import Summary
        from ccp.study.runner import benchmark

    o.one_from_stdin(table, test, items, users)
    if plot:
        plots.format_of(plot)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Benchmarking", total=None)
        results = benchmark(
            table,
            test=test,
            items=items,
            users=users,
            protocol=protocol,
            parts=parts,
            repeats=repeats,
            per_user=per_user,
            seed=seed,
            methods=methods,
            encoding=encoding,
            sheet=sheet,
            progress=lambda done, steps: bar.update(task, completed=done, total=steps),
            context=context,
            attributes=attributes,
            quantities=quantities,
            categories=categories,
            timestamp=o.timestamps(dates),
            scale=scale,
            similarity=similarity,
            fallback=fallback,
            unknown=unknown,
            header=columns,
            roles=o.roles(user_column, item_column, rating_column),
        )
    output.note(results.notes)
    if form == o.Format.json:
        output.write_json(results.to_dict())
    elif form == o.Format.csv:
        output.write_csv(Summary._fields, results.summaries())
    else:
        output.write_lines(_lines(results))
    if plot:
        plots.save(results, plot)


def _lines(results: Results) -> Iterator[str]:
    from ccp.errors import counted
    from ccp.study.results import OURS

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
