"""The application: its routes, what stands in front of them, and how faults are answered."""

from __future__ import annotations

from fastapi import FastAPI, Request, Response
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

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
) -> FastAPI:
    with_workbench = has_workbench(host, with_workbench)
    app = FastAPI(openapi_url=None, lifespan=(lambda app: learner.running()) if learner else None)
    service = Service(live, learner, shows_ratings=with_workbench, has_token=bool(token))
    service.add_routes(app)
    if with_workbench:
        workbench.add_routes(app, live)
    # The last one added is the first to see a request.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY)
    app.add_middleware(Gate, token=token)
    if is_loopback(host):
        # A web page could otherwise reach the server through a name of its own (DNS rebinding).
        hosts = [f"[{host}]" if ":" in host else host, "localhost", "127.0.0.1", "[::1]"]
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    app.add_middleware(Counting, metrics=service.metrics)
    app.add_exception_handler(CcpError, _refuse)
    app.add_exception_handler(OSError, _out_of_room)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, DatabaseError):
        return reply({"detail": str(error)}, 503, {"Retry-After": "1"})
    return reply({"detail": str(error)}, 409 if isinstance(error, Contradiction) else 422)


async def _out_of_room(request: Request, error: Exception) -> Response:
    log.error("cannot keep a large request or answer in a temporary file: %s", error)
    return reply({"detail": "the server has no room for so large a request"}, 503)
