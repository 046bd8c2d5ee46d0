"""What every route shares: bodies in, and JSON out."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from fastapi import Request, Response

from ccp.errors import QueryError
from ccp.io import jsontext
from ccp.io.files import MEGABYTE

SMALL_BODY, MAX_BODY = 4096, 8 * MEGABYTE
# Past this, a body or an answer waits for a slow client in a temporary file.
IN_MEMORY = 64 << 10


class Upload(NamedTuple):
    """A body that has arrived whole, and about how many `values` it has as JSON."""

    file: IO[bytes]
    size: int
    values: int

    def read(self) -> bytes:
        self.file.seek(0)
        return self.file.read()


@asynccontextmanager
async def uploaded(request: Request) -> AsyncIterator[Upload]:
    with SpooledTemporaryFile(IN_MEMORY) as file:
        size = values = 0
        async for chunk in request.stream():
            size += file.write(chunk)
            values += sum(map(chunk.count, b",[{"))
        yield Upload(file, size, values)


async def small_body(request: Request) -> bytes | None:
    """None, with nothing read, unless the body is known to be small."""
    size = request.headers.get("content-length", "")
    return await request.body() if size.isdigit() and int(size) <= SMALL_BODY else None


async def body_of(request: Request) -> bytes:
    async with uploaded(request) as upload:
        return upload.read()


def document(body: bytes, most: int = 1) -> jsontext.Document:
    """Reading stops at one record more than `most`."""
    try:
        return jsontext.read(body.decode("utf-8-sig"), "body", most)
    except UnicodeDecodeError:
        raise QueryError("body: JSON must be UTF-8") from None


def one_object(body: bytes) -> dict[str, Any]:
    records, _, single = document(body)
    if not (single and isinstance(records[0], dict)):
        raise QueryError("body: expected one JSON object")
    return records[0]


def reply(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(jsontext.write(value), status, headers, "application/json")
