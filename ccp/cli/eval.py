from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ccp.cli import options as o
from ccp.cli import output
from ccp.errors import QueryError

if TYPE_CHECKING:
    from ccp.predictions import Predictions
    from ccp.tables.table import Table


def command(
    rules: o.Rules,
    query: Annotated[
        str,
        Argument(metavar="QUERY", help="JSON, JSON Lines, or a table with a row for each query."),
    ],
    ratings: o.Ratings = None,
    items: o.Items = None,
    users: o.Users = None,
    explain: Annotated[bool, Option("--explain", help="Show why.")] = False,
    form: o.AnyFormat = o.Format.text,
    method: o.Method = None,
    similarity: o.Similarity = None,
    fallback: o.Fallback = None,
    use: o.Use = None,
    unknown: o.Unknown = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    columns: o.Columns = None,
    user_column: o.UserColumn = None,
    item_column: o.ItemColumn = None,
    rating_column: o.RatingColumn = None,
) -> None:
    """Predict ratings."""
    from ccp.cli import answers
    from ccp.cli.loading import model_and_queries
    from ccp.jsontext import Document

    o.one_from_stdin(rules, query, ratings, items, users)
    if explain and form == o.Format.csv:
        raise QueryError("an explanation does not fit in CSV; use --format text or json")
    with output.working("Predicting"):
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
            header=columns,
            roles=o.roles(user_column, item_column, rating_column),
        )
        single = isinstance(read, Document) and read.single
        queries = (
            read
            if not isinstance(read, Document)
            else read.records[0]
            if single and isinstance(read.records[0], dict)
            else read.records
        )
        predictions = model.predict_many(queries)
        explanations = model.explain_many(queries) if explain else []
    output.note([*model.notes, *predictions.notes])
    if form == o.Format.csv:
        _write_rows(_as_table(read.records) if isinstance(read, Document) else read, predictions)
    elif form == o.Format.json:
        results = [result.to_dict() for result in explanations or predictions]
        output.write_json(results[0] if single else results)
    elif explain:
        output.write_lines(
            [line for found in explanations for line in ("", *answers.explanation(found))][1:]
        )
    else:
        output.write_lines(
            answers.answer(predictions[0]) if single else answers.table(list(predictions))
        )


def _as_table(queries: Sequence[Mapping[str, Any]]) -> Table:
    from ccp.tables.records import from_records

    return from_records(
        [{k: v for k, v in q.items() if k.strip().lower() != "history"} for q in queries], ""
    )


def _write_rows(table: Table, predictions: Predictions) -> None:
    """The query table as it was, with two more columns."""
    import numpy as np

    shown, row = table.source or (table, np.arange(len(table)))
    header, columns = [], []
    for name, column in shown.columns.items():
        cells = [output.as_text(c if isinstance(c, str) else "|".join(c)) for c in column.cells]
        columns.append(np.array(cells, object)[column.codes].tolist())
        header.append(f"query_{column.name}" if name in ("prediction", "source") else column.name)
    columns += [
        predictions.ratings[row].tolist(),
        np.array(predictions.sources, object)[row].tolist(),
    ]
    output.write_csv([*header, "prediction", "source"], zip(*columns, strict=True), guarded=True)
