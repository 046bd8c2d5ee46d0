"""What every route shares: bodies in, and JSON out."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from fastapi import HTTPException, Request, Response
from starlette.requests import ClientDisconnect

from ccp.errors import QueryError
from ccp.io import jsontext
from ccp.io.files import MEGABYTE

MAX_BODY = 8 * MEGABYTE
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
        try:
            async for chunk in request.stream():
                size += file.write(chunk)
                values += sum(map(chunk.count, b",[{"))
        except ClientDisconnect:
            raise HTTPException(400, "body: it ended early") from None
        yield Upload(file, size, values)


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
