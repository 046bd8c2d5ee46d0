"""The page at /, and the routes that it asks."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from importlib.resources import files
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, HTTPException, Request, Response

from ccp.server.bench.asked import Asked
from ccp.server.bench.drafts import Drafts, locate
from ccp.server.bench.rulefile import RuleFile
from ccp.server.bench.views import Views
from ccp.server.http import body_of, one_object, reply
from ccp.server.live import Live

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def add_routes(app: FastAPI, live: Live) -> None:
    # Read once, so that no request names a path.
    page = {entry.name: entry.read_bytes() for entry in (files(__package__) / "page").iterdir()}
    file = RuleFile(live.path, live.editable)
    views_of, drafts = lru_cache(maxsize=1)(Views), Drafts(file)
    # The effect of a large draft takes seconds, which nothing else must wait for.
    slow, quick = CapacityLimiter(1), CapacityLimiter(6)

    def status(_: Views, asked: Asked) -> Any:
        version = live.current
        return {
            "file": {"name": live.name, "key": file.key, "editable": file.is_editable},
            "version": version.name,
            "on_disk": file.read().version,
            "error": live.error,
            "rows": version.model.history.size,
            "own_rows": version.model.history.size_of(asked.user),
        }

    answers: dict[str, Callable[[Views, Asked], Any]] = {
        "status": status,
        "state": lambda served, _: served.state(),
        "values": Views.values,
        "ranking": Views.ranking,
        "why": Views.why,
        "heat": Views.heat,
        "rules": Views.rules,
        "file": lambda *_: file.read()._asdict(),
        "difference": lambda _, asked: file.difference(asked.base),
        "merge": lambda _, asked: file.merged(asked.base, asked.text),
        "locate": locate,
        "check": drafts.check,
        "effect": drafts.effect,
        "save": drafts.save,
    }

    def answer(view: str, body: bytes) -> Response:
        version = live.current
        served = views_of(version.model, version.text)
        return reply(answers[view](served, Asked.read(one_object(body))))

    @app.get("/", include_in_schema=False)
    async def index() -> Response:
        return await asset("index.html")

    @app.get("/page/{name}", include_in_schema=False)
    async def asset(name: str) -> Response:
        if name not in page:
            raise HTTPException(404)
        return Response(page[name], 200, _HEADERS, _TYPES[name.rpartition(".")[2]])

    @app.post("/workbench/{view}", include_in_schema=False)
    async def show(view: str, request: Request) -> Response:
        if view not in answers:
            raise HTTPException(404)
        turns = slow if view == "effect" else quick
        return await to_thread.run_sync(answer, view, await body_of(request), limiter=turns)
