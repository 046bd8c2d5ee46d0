from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from ccp.cli import options as o
from ccp.cli import output
from ccp.errors import QueryError

if TYPE_CHECKING:
    from ccp.io.table import Table
    from ccp.predict.predictions import Predictions


@click.command()
@click.argument("rules")
@click.argument("query")
@click.option("--explain", is_flag=True, help="Show why.")
@o.formats("json", "csv")
@o.evaluating
def command(rules: str, query: str, explain: bool, form: str, **options: Any) -> None:
    """Predict ratings.

    QUERY is JSON, JSON Lines, or a table with a row for each query. - is standard input.
    """
    from ccp.cli import answers
    from ccp.cli.loading import model_and_queries
    from ccp.io.jsontext import Document

    o.one_from_stdin(rules, query, **options)
    if explain and form == "csv":
        raise QueryError("an explanation does not fit in CSV; use --format text or json")
    with output.working("Predicting"):
        model, read = model_and_queries(rules, query, ranking=False, **options)
        queries: Any = read.records if isinstance(read, Document) else read
        single = isinstance(read, Document) and read.single
        if single and isinstance(queries[0], dict):
            queries = queries[0]
        predictions = model.predict_many(queries)
        explanations = model.explain_many(queries) if explain else []
    output.note([*model.notes, *predictions.notes])
    if form == "csv":
        _write_rows(_as_table(read.records) if isinstance(read, Document) else read, predictions)
    elif form == "json":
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
    from ccp.io.records import from_records

    return from_records(
        [{k: v for k, v in q.items() if k.strip().lower() != "history"} for q in queries], ""
    )


def _write_rows(table: Table, predictions: Predictions) -> None:
    """The query table as it was, with two more columns."""
    import numpy as np

    from ccp.arrays import numbered
    from ccp.io.table import Column
    from ccp.io.writing import joined

    shown, row = table.source or (table, np.arange(len(table)))
    columns = []
    for name, column in shown.columns.items():
        typed = (
            t if isinstance(t, str) else c
            for c, t in zip(column.cells, column.originals or column.cells, strict=False)
        )
        cells = [output.csv_cell(c if isinstance(c, str) else "|".join(c)) for c in typed]
        title = f"query_{column.name}" if name in ("prediction", "source") else column.name
        columns.append(Column(title, [*cells], column.codes))
    sources, source = numbered(predictions.sources)
    output.write_csv([*(column.name for column in columns), "prediction", "source"], [])
    added = predictions.ratings[row], Column("source", [*sources], source[row])
    sys.stdout.writelines(joined([*columns, *added], len(row)))
