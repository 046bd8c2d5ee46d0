"""Reading a query file and the rules that it needs."""

from __future__ import annotations

from typing import Any

from ccp.io import jsontext
from ccp.io.header import Options
from ccp.io.reader import read_file
from ccp.io.table import Table
from ccp.language.parser import load
from ccp.model import Model
from ccp.predict.queries import is_row, user_of


def model_and_queries(
    rules: str, query: str, *, ranking: bool, **options: Any
) -> tuple[Model, Table | jsontext.Document]:
    """JSON is read first: it names the users, and other users' rules need no parsing."""
    queries, users = None, None
    if query.lower().endswith((".json", ".jsonl", ".ccp")):
        queries = read_file(query, Options())
        if isinstance(queries, jsontext.Document) and not any(map(is_row, queries.records)):
            users = set(map(user_of, queries.records))
    model = Model(load(rules, users=users, ranking=ranking), one_off=True, **options)
    return model, read_file(query, model.table_options) if queries is None else queries
