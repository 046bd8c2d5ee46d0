from __future__ import annotations

from typing import Any

import click

from ccp.cli import options as o
from ccp.cli import output
from ccp.errors import QueryError


@click.command()
@click.argument("rules")
@click.argument("query")
@click.option("-n", type=click.IntRange(0), default=10, metavar="N", help="How many items (10).")
@click.option("--include-rated", is_flag=True, help="Also rank what the user has rated.")
@o.formats("json", "csv")
@o.evaluating
def command(rules: str, query: str, n: int, include_rated: bool, form: str, **options: Any) -> None:
    """Rank items for a user in a context.

    QUERY is JSON: a user, a context, and "items" unless the tables' are to be ranked.
    """
    from ccp.cli.loading import model_and_queries
    from ccp.io.jsontext import Document

    o.one_from_stdin(rules, query, **options)
    with output.working("Ranking"):
        model, read = model_and_queries(rules, query, **options)
        if not isinstance(read, Document) or len(read.records) != 1:
            raise QueryError('recommend takes one JSON query, such as {"context": {"mood": "sad"}}')
        best = model.recommend(read.records[0], n, include_rated=include_rated)
    output.note([*model.notes, *(best[0].prediction.notes if best else ())])
    if form == "json":
        output.write_json([entry.to_dict() for entry in best])
    elif form == "csv":
        rows = (
            (rank, e.item, e.rating, e.score, e.prediction.source, e.reason)
            for rank, e in enumerate(best, 1)
        )
        output.write_csv(["rank", "item", "rating", "score", "source", "reason"], rows)
    elif best:
        lines = [
            (str(rank), str(e.item), f"{e.rating:.2f}", e.reason) for rank, e in enumerate(best, 1)
        ]
        output.write_lines(
            output.aligned(
                [("", "item", "rating", f"why (method {model.method})"), *lines], right=[0, 2]
            )
        )
        if baselines := [e.prediction.baseline for e in best if e.prediction.baseline]:
            output.note([f"{len(baselines)} of these ratings are a baseline: {baselines[0]}"])
    elif n:
        output.note(
            [
                "no item is left to rank"
                + ("" if include_rated else "; --include-rated adds the rated ones")
            ]
        )
