"""POST /eval, POST /recommend and GET /health."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, HTTPException, Request, Response
from starlette.routing import Route

from ccp.errors import QueryError
from ccp.model import Model
from ccp.server import openapi
from ccp.server.http import body_of, document, one_object, reply
from ccp.server.live import Live

MAX_QUERIES, MAX_EXPLAINED, MAX_RANKED = 10_000, 100, 10_000
SMALL_BODY = 4096
_PLAIN_KEYS = {"user", "context", "item"}

Answer = Callable[[Model, bytes, Mapping[str, str]], Any]


def add_routes(app: FastAPI, live: Live) -> None:
    # Large requests take turns in one thread, and leave the others to the small ones.
    large = CapacityLimiter(1)

    async def respond(request: Request, answer: Answer) -> Response:
        body, version = await body_of(request), live.current
        options = request.query_params if request.scope["query_string"] else {}

        headers = {"X-Rules-Version": version.name}

        def work() -> Response:
            return reply(answer(version.model, body, options), 200, headers)

        if len(body) > SMALL_BODY:
            return await to_thread.run_sync(work, limiter=large)
        # A plain look-up takes less time than handing it to a thread would.
        if answer is _evaluate and not options and (query := _look_up(version.model, body)):
            return reply(version.model.predict(query).to_dict(), 200, headers)
        return await to_thread.run_sync(work)

    @app.post("/eval", openapi_extra=openapi.EVAL)
    async def evaluate(request: Request) -> Response:
        """Predict the rating for a query, or for each of a list of queries."""
        return await respond(request, _evaluate)

    # FastAPI's route describes /eval. A plain one in front answers it, without the cost of
    # resolving dependencies that it does not have.
    app.router.routes.insert(0, Route("/eval", evaluate, methods=["POST"]))

    @app.post("/recommend", openapi_extra=openapi.RECOMMEND)
    async def recommend(request: Request) -> Response:
        """Rank items for a user in a context."""
        return await respond(request, _recommend)

    @app.get("/health")
    async def health() -> Response:
        """The version of the rules in use, and what is wrong with the file, if anything."""
        return reply(live.health())


def _look_up(model: Model, body: bytes) -> dict[str, Any] | None:
    """The query, if it is a single one whose answer needs no fitting and no list."""
    queries, _, single = document(body)
    is_plain = single and isinstance(queries[0], dict) and queries[0].keys() <= _PLAIN_KEYS
    return queries[0] if is_plain and model.method == "weighted" else None


def _evaluate(model: Model, body: bytes, options: Mapping[str, str]) -> Any:
    queries, _, single = document(body)
    if single:
        query = queries[0]
        if not isinstance(query, dict):
            raise QueryError("body: expected a query, or a list of queries")
        explain = _flag("explain", query, options)
        return (model.explain if explain else model.predict)(query).to_dict()
    explain = _flag("explain", {}, options)
    if len(queries) > (limit := MAX_EXPLAINED if explain else MAX_QUERIES):
        raise HTTPException(413, f"body: {len(queries):,} queries; the limit is {limit:,}")
    return [
        result.to_dict()
        for result in (model.explain_many if explain else model.predict_many)(queries)
    ]


def _recommend(model: Model, body: bytes, options: Mapping[str, str]) -> Any:
    query = one_object(body)
    n = str(query.pop("n", options.get("n", 10)))
    if not (n.isascii() and n.isdigit() and len(n) < 9 and int(n) <= MAX_RANKED):
        raise QueryError(f"n: expected a whole number from 0 to {MAX_RANKED:,}")
    include_rated = _flag("include_rated", query, options)
    return [
        entry.to_dict() for entry in model.recommend(query, int(n), include_rated=include_rated)
    ]


def _flag(name: str, query: dict[str, Any], options: Mapping[str, str]) -> bool:
    """An option stands in the URL, or beside the query's own keys."""
    value = str(query.pop(name, options.get(name, False))).lower()
    if value not in ("true", "1", "", "false", "0"):
        raise QueryError(f"{name}: expected true or false")
    return value not in ("false", "0")
