from __future__ import annotations

from typing import Annotated

from typer import Argument, Option

from ccp.cli import options as o
from ccp.cli import output
from ccp.errors import QueryError


def command(
    rules: o.Rules,
    query: Annotated[
        str, Argument(metavar="QUERY", help='JSON: a user, a context and perhaps "items".')
    ],
    ratings: o.Ratings = None,
    items: o.Items = None,
    users: o.Users = None,
    n: Annotated[int, Option("-n", min=0, metavar="N", help="How many items.")] = 10,
    include_rated: Annotated[
        bool, Option("--include-rated", help="Also rank what the user has rated.")
    ] = False,
    form: o.AnyFormat = o.Format.text,
    method: o.Method = None,
    similarity: o.Similarity = None,
    fallback: o.Fallback = None,
    use: o.Use = None,
    unknown: o.Unknown = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
) -> None:
    """Rank items for a user in a context."""
    from ccp.cli.loading import model_and_queries
    from ccp.jsontext import Document

    o.one_from_stdin(rules, query, ratings, items, users)
    with output.working("Ranking"):
        model, read = model_and_queries(
            rules,
            query,
            ratings=ratings,
            items=items,
            users=users,
            encoding=encoding,
            sheet=sheet,
            method=method,
            similarity=similarity,
            fallback=fallback,
            use=use,
            unknown=unknown,
        )
        if not isinstance(read, Document) or len(read.records) != 1:
            raise QueryError('recommend takes one JSON query, such as {"context": {"mood": "sad"}}')
        best = model.recommend(read.records[0], n, include_rated=include_rated)
    output.note([*model.notes, *(best[0].prediction.notes if best else ())])
    if form == o.Format.json:
        output.write_json([entry.to_dict() for entry in best])
    elif form == o.Format.csv:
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
