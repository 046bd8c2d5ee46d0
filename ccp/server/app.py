"""The application: its routes, what stands in front of them, and how faults are answered."""

from __future__ import annotations

from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect

from ccp.errors import CcpError, Contradiction
from ccp.io.connections import DatabaseError
from ccp.server import workbench
from ccp.server.access import Gate, is_loopback
from ccp.server.http import MAX_BODY, reply
from ccp.server.learner import Learner
from ccp.server.live import Live, log
from ccp.server.metrics import Counting
from ccp.server.service import Service


def has_workbench(host: str, asked: bool | None) -> bool:
    """The workbench shows users' ratings, so by default it is there only on loopback."""
    return is_loopback(host) if asked is None else asked


def create_app(
    live: Live,
    host: str = "127.0.0.1",
    with_workbench: bool | None = None,
    learner: Learner | None = None,
    token: str | None = None,
) -> Starlette:
    with_workbench = has_workbench(host, with_workbench)
    # The service needs nothing of FastAPI, and each of its layers would cost a request time.
    app = Starlette(
        exception_handlers=_HANDLERS, lifespan=(lambda app: learner.running()) if learner else None
    )
    service = Service(live, learner, shows_ratings=with_workbench, has_token=bool(token))
    service.add_routes(app)
    if with_workbench:
        pages = FastAPI(openapi_url=None, exception_handlers=_HANDLERS)
        workbench.add_routes(pages, live)
        app.router.default = pages
    # The last one added is the first to see a request.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY)
    app.add_middleware(Gate, token=token)
    if is_loopback(host):
        # A web page could otherwise reach the server through a name of its own (DNS rebinding).
        hosts = [f"[{host}]" if ":" in host else host, "localhost", "127.0.0.1", "[::1]"]
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    app.add_middleware(Counting, metrics=service.metrics)
    return app


async def _as_json(request: Request, error: HTTPException) -> Response:
    return reply({"detail": error.detail}, error.status_code, error.headers)


async def _left(request: Request, error: Exception) -> Response:
    return reply({"detail": "the client has left"}, 400)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, DatabaseError):
        return reply({"detail": str(error)}, 503, {"Retry-After": "1"})
    return reply({"detail": str(error)}, 409 if isinstance(error, Contradiction) else 422)


async def _out_of_room(request: Request, error: Exception) -> Response:
    log.error("cannot keep a large request or answer in a temporary file: %s", error)
    return reply({"detail": "the server has no room for so large a request"}, 503)


_HANDLERS: dict[Any, Any] = {
    HTTPException: _as_json,
    CcpError: _refuse,
    ClientDisconnect: _left,
    OSError: _out_of_room,
}
