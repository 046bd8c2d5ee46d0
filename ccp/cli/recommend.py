from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import click

from ccp.cli import options as o
from ccp.cli import output

if TYPE_CHECKING:
    from ccp.predict.lists import Lists, Recommendations

LONGEST_TITLE = 36


@click.command()
@click.argument("rules")
@click.argument("queries", required=False)
@click.option("--all-users", is_flag=True, help="A list for each user of the tables.")
@click.option("-n", type=click.IntRange(0), default=10, metavar="N", help="How many items (10).")
@click.option(
    "--include-rated/--exclude-rated",
    default=None,
    help="The user's own items. They are left out, unless the rules declare repeats.",
)
@click.option("--explain", is_flag=True, help="Show all that adds up to each item's total.")
@o.formats("json", "csv")
@o.evaluating
def command(
    rules: str,
    queries: str | None,
    all_users: bool,
    n: int,
    include_rated: bool | None,
    explain: bool,
    form: str,
    **options: Any,
) -> None:
    """Rank items for a user in a context, or for many.

    QUERIES is JSON, JSON Lines, or a table with a row for each query. A query has a user, a
    context, and "items" unless the tables' are to be ranked.
    """
    from ccp.cli.loading import model_and_queries
    from ccp.io.jsontext import Document
    from ccp.model import Model

    if all_users == bool(queries):
        raise click.UsageError("give either QUERIES or --all-users")
    if all_users and not (options["ratings"] or options["users"]):
        raise click.UsageError("--all-users needs --ratings or --users")
    if explain and form == "csv":
        raise click.UsageError("an explanation does not fit in CSV; use --format text or json")
    o.one_from_stdin(rules, queries, **options)
    with output.working("Loading"):
        if queries:
            model, read = model_and_queries(rules, queries, ranking=True, **options)
        else:
            model, read = Model(rules, **options), None
    single = isinstance(read, Document) and read.single
    with output.counting("Ranking") as progress:
        asked = read.records if isinstance(read, Document) else read
        found = model.recommend_many(
            asked, n, include_rated=include_rated, explain=explain, progress=progress
        )
    output.note([*model.notes, *found.notes, *_on_baselines(found)])
    if form == "json":
        output.write_json(found.lists[0].to_dict() if single else found.to_dict())
    elif form == "csv":
        _write_csv(found, single)
    elif single:
        output.write_lines(_lines(found.lists[0], model.method))
    else:
        for number, one in enumerate(found.lists, 1):
            heading = f"query {number}" if one.user in (None, "") else f"user {one.user}"
            output.write_lines([heading, *_lines(one, model.method), ""])


def _on_baselines(found: Lists) -> list[str]:
    """Only where the rating alone orders the list."""
    entries = (entry for one in found.lists for entry in one if not entry.lift)
    baselines = [e.prediction.baseline for e in entries if e.prediction and e.prediction.baseline]
    return (
        [f"{baselines[0]} is a baseline for {len(baselines)} of these ratings"] if baselines else []
    )


def _write_csv(found: Lists, single: bool) -> None:
    header = ["rank", "item", "rating", "score", "source", "reason", "title", "lift", "total"]

    cell = lru_cache(maxsize=None, typed=True)(output.csv_cell)

    def rows() -> Iterator[list[str]]:
        for query, one in enumerate(found.lists, 1):
            whose = [] if single else [str(query), output.csv_cell(one.user)]
            for rank, e in enumerate(one, 1):
                rating, source = (repr(e.rating), e.prediction.source) if e.prediction else ("", "")
                rated = [str(rank), cell(e.item), rating, repr(e.score), source]
                yield [*whose, *rated, cell(e.reason), cell(e.title), repr(e.lift), repr(e.total)]

    output.write_cells(header if single else ["query", "user", *header], rows())


def _lines(best: Recommendations, method: str) -> Iterator[str]:
    if not best:
        return
    rows = [["", "item", "rating", "total", f"why (method {method})"]]
    for rank, entry in enumerate(best, 1):
        rating = "" if entry.rating is None else f"{entry.rating:.2f}"
        rows.append(
            [str(rank), _name(entry.item, entry.title), rating, f"{entry.total:.2f}", entry.reason]
        )
        for part in entry.contributions or ():
            line = f" (line {part.line})" if part.line else ""
            rows.append(["", "", "", f"{part.amount:+.2f}", f"  {part.label}{line}"])
    has_rating = best[0].rating is not None
    has_total = any(row[3] != row[2] for row in rows[1:])
    shown = [0, 1, *[2] * has_rating, *[3] * has_total, 4]
    yield from output.aligned(
        [[row[column] for column in shown] for row in rows], right=[0, *range(2, len(shown) - 1)]
    )


def _name(item: object, title: str | None) -> str:
    if not title:
        return str(item)
    return title if len(title) <= LONGEST_TITLE else title[: LONGEST_TITLE - 1] + "…"
