"""What every route shares: the Host check, limits, and JSON in and out."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from ipaddress import ip_address
from typing import Any

from fastapi import HTTPException, Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from ccp.errors import QueryError
from ccp.io import jsontext
from ccp.io.files import MEGABYTE

MAX_BODY = 8 * MEGABYTE


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class OnlyHosts:
    """Stops a web page from reaching a local server through a name of its own (DNS rebinding)."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app = app
        self._hosts = {(f"[{host}]" if ":" in host else host).lower().encode() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        host = dict(scope.get("headers", ())).get(b"host", b"").lower()
        name, _, port = host.rpartition(b":")
        if scope["type"] == "lifespan" or (name if port.isdigit() else host) in self._hosts:
            await self._app(scope, receive, send)
        else:
            refusal = reply({"detail": "Host: this server answers only to localhost"}, 400)
            await refusal(scope, receive, send)


async def body_of(request: Request) -> bytes:
    declared, body = request.headers.get("content-length", ""), bytearray()
    if not (declared.isdigit() and int(declared) > MAX_BODY):
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY:
                    break
            else:
                return bytes(body)
        except ClientDisconnect:
            raise HTTPException(400, "body: it ended early") from None
    raise HTTPException(413, f"body: larger than the limit of {MAX_BODY // MEGABYTE} MB")


def document(body: bytes) -> jsontext.Document:
    try:
        return jsontext.read(body.decode("utf-8-sig"), "body")
    except UnicodeDecodeError:
        raise QueryError("body: JSON must be UTF-8") from None


def one_object(body: bytes) -> dict[str, Any]:
    records, _, single = document(body)
    if not (single and isinstance(records[0], dict)):
        raise QueryError("body: expected one JSON object")
    return records[0]


def reply(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(jsontext.write(value), status, headers, "application/json")
