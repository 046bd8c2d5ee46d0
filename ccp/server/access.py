"""Who may ask: the token, and the origin of a web page."""

from __future__ import annotations

from base64 import b64decode
from contextlib import suppress
from hmac import compare_digest
from ipaddress import ip_address

from fastapi import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ccp.io.files import MEGABYTE
from ccp.server.http import MAX_BODY, reply

# Another origin may send these: they change nothing, and it cannot read the answer.
_QUESTIONS = ("/eval", "/recommend")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Gate:
    """Turns a request away by its headers alone. It tells /health whether it `is_trusted`."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token and token.encode(errors="surrogateescape")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, path = dict(scope["headers"]), scope["path"]
        given = headers.get(b"authorization", b"")
        scope["is_trusted"] = not self._token or compare_digest(_token_in(given), self._token)
        if not scope["is_trusted"] and (path != "/health" or given):
            refusal = reply({"detail": "Authorization: expected Bearer and the token"}, 401)
            # The second makes a browser ask for it, and send it from then on.
            for challenge in "Bearer", 'Basic realm="The password is the token", charset="UTF-8"':
                refusal.headers.append("WWW-Authenticate", challenge)
            return refusal
        writes = scope["method"] not in ("GET", "HEAD") and path not in _QUESTIONS
        if writes and _is_from_another_origin(headers):
            return reply({"detail": "Origin: a page from elsewhere cannot write here"}, 403)
        # Starlette enforces the limit, but would not say what it is.
        if (size := headers.get(b"content-length", b"")).isdigit() and int(size) > MAX_BODY:
            limit = f"{MAX_BODY // MEGABYTE} MB"
            return reply({"detail": f"body: larger than the limit of {limit}"}, 413)
        return None


def _token_in(authorization: bytes) -> bytes:
    scheme, _, value = authorization.partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            return b64decode(value).partition(b":")[2]
    return value.strip() if scheme.lower() == b"bearer" else b""


def _is_from_another_origin(headers: dict[bytes, bytes]) -> bool:
    """Browsers say so in headers that a page cannot set. Other clients send neither."""
    if site := headers.get(b"sec-fetch-site"):
        return site not in (b"same-origin", b"none")
    origin = headers.get(b"origin")
    return origin is not None and origin.partition(b"://")[2] != headers.get(b"host")
