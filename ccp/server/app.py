"""The application, and the server that runs it."""

from __future__ import annotations

import logging
import socket
import sys
from importlib import metadata

import uvicorn
from fastapi import FastAPI, Request, Response

from ccp.errors import CcpError
from ccp.server import service, workbench
from ccp.server.http import OnlyHosts, is_loopback, reply
from ccp.server.live import Live, log


def create_app(live: Live, host: str = "127.0.0.1", with_workbench: bool | None = None) -> FastAPI:
    """The workbench shows users' ratings, so by default it is there only on loopback."""
    # FastAPI's documentation pages would load scripts from the network.
    app = FastAPI(title="ccp", version=metadata.version("ccp-rules"), docs_url=None, redoc_url=None)
    service.add_routes(app, live)
    if is_loopback(host) if with_workbench is None else with_workbench:
        workbench.add_routes(app, live)
    if is_loopback(host):
        app.add_middleware(OnlyHosts, hosts={host, "localhost", "127.0.0.1", "::1"})

    @app.exception_handler(CcpError)
    async def refuse(request: Request, error: CcpError) -> Response:
        return reply({"detail": str(error)}, 422)

    return app


def serve(live: Live, host: str, port: int, with_workbench: bool | None) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.INFO)
    app = create_app(live, host, with_workbench)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise CcpError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    # asyncio sets this only on sockets of its own making; without it, each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # A thread that works on a large request must hand the interpreter back promptly.
    sys.setswitchinterval(0.0005)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    log.info("serving %s, version %s, at %s", live.name, live.current.name, address)
    with live.watching():
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
