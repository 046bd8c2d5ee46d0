"""Reading the body and the options of POST /eval and POST /recommend."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from fastapi import HTTPException

from ccp.errors import Contradiction, QueryError
from ccp.model import Model
from ccp.predict.queries import is_row, user_of
from ccp.rules.values import canonical, key
from ccp.server import bodies
from ccp.server.bodies import MAX_EXPLAINED, MAX_QUERIES, validated
from ccp.server.http import document, one_object
from ccp.server.values import is_on

Options = TypeVar("Options", bound=bodies.EvalOptions)


class Question(NamedTuple):
    """A valid query, with its user and the lengths of its lists."""

    query: dict[str, Any]
    user: str
    history: int
    items: int | None


class Asked(NamedTuple):
    """`size` is the body's."""

    questions: list[Question]
    size: int
    single: bool
    explain: bool
    n: int = 0
    include_rated: bool | None = None


def read_eval(model: Model, in_url: Mapping[str, str], body: bytes) -> Asked:
    queries, _, single = document(body, MAX_QUERIES)
    if single and not isinstance(queries[0], dict):
        raise QueryError("body: expected a query, or a list of queries")
    beside = queries[0] if single else {}
    explain = "explain" in in_url or "explain" in beside
    explain = explain and is_on(_options(bodies.EvalOptions, in_url, beside).explain)
    if len(queries) > (limit := MAX_EXPLAINED if explain else MAX_QUERIES):
        raise HTTPException(413, f"body: more queries than the limit of {limit:,}")
    questions = [
        _question(model, query, bodies.Query, bodies.Row, "" if single else f"query {number}: ")
        for number, query in enumerate(queries, 1)
    ]
    return Asked(questions, len(body), single, explain)


def read_recommend(model: Model, in_url: Mapping[str, str], body: bytes) -> Asked:
    query = one_object(body)
    options = _options(bodies.ListOptions, in_url, query)
    question = _question(model, query, bodies.Ranking, bodies.FlatRanking, "")
    include_rated = None if options.include_rated is None else is_on(options.include_rated)
    explain, n = is_on(options.explain), int(options.n)
    return Asked([question], len(body), False, explain, n, include_rated)


def _options(kind: type[Options], in_url: Mapping[str, str], query: dict[str, Any]) -> Options:
    """An option stands in the URL, or beside the query's own keys; from there it is removed."""
    names = kind.__pydantic_fields__
    given: dict[str, Any] = {name: in_url[name] for name in names if name in in_url}
    if given:
        validated(kind, given)
    return validated(kind, given | {name: query.pop(name) for name in names if name in query})


def _question(
    model: Model,
    query: Any,
    nested: type[bodies.Situation],
    flat: type[bodies.Situation],
    where: str,
) -> Question:
    is_flat = is_row(query)
    try:
        valid = validated(flat if is_flat else nested, query, model.settings, where)
    except Contradiction:
        raise
    except QueryError:
        # Where the model has a word to say, it is the one that the command line would give.
        model.reader.read(query, where, ranking=nested is bodies.Ranking)
        raise
    user = _user_of_row(model, query) if is_flat else user_of(query)
    items = getattr(valid, "items", None)
    return Question(query, user, len(valid.history or ()), None if items is None else len(items))


def _user_of_row(model: Model, row: dict[str, Any]) -> str:
    with suppress(ValueError):  # the model will say what is wrong with the names
        column = model.dataset.query_columns(tuple(map(key, row))).user
        return next((canonical(value) for name, value in row.items() if key(name) == column), "")
    return ""
