"""Taking turns, so that no request holds up the others or takes their memory."""

from __future__ import annotations

from asyncio import Condition
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager
from tempfile import SpooledTemporaryFile
from time import thread_time
from typing import IO, Any, NamedTuple, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import HTTPException, Request, Response
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

from ccp.io import jsontext
from ccp.io.files import MEGABYTE
from ccp.server.http import IN_MEMORY, MAX_BODY, Upload, small_body, uploaded

T = TypeVar("T")

# Parsed, a value takes some 100 bytes, however few it took to write.
MAX_VALUES, BYTES_A_VALUE = 400_000, 100
MAX_ANSWER = 16 * MEGABYTE
# In seconds of processor time: one turn, and all the turns of a request.
TURN, MAX_WORK = 0.02, 20


class Answer(NamedTuple):
    """The entries of a JSON list, or a `single` value, in `slices` worked out as they are taken.

    Between slices it must hold little, since many may wait. `headers` may be filled in meanwhile.
    """

    slices: Iterator[list[Any]]
    single: bool
    is_light: bool
    headers: dict[str, str]


class Turns:
    """Heavy requests share one thread, a slice at a time. Light ones have threads of their own."""

    def __init__(self) -> None:
        self._light, self._heavy = CapacityLimiter(2), CapacityLimiter(1)
        self._room, self._freed = _memory(MAX_BODY, MAX_VALUES), Condition()

    async def with_body(
        self, request: Request, read: Callable[[bytes], T], use: Callable[[T], Awaitable[Response]]
    ) -> Response:
        """Use what `read` makes of the body. A large one waits until there is memory for it."""
        if (body := await small_body(request)) is not None:
            return await use(read(body))
        async with uploaded(request) as upload, self._room_for(upload):
            return await use(await self.take(request, lambda: read(upload.read())))

    @asynccontextmanager
    async def _room_for(self, upload: Upload) -> AsyncIterator[None]:
        if upload.values > MAX_VALUES:
            raise HTTPException(413, f"body: more values than the limit of {MAX_VALUES:,}")
        needed = _memory(upload.size, upload.values)
        async with self._freed:
            await self._freed.wait_for(lambda: needed <= self._room)
            self._room -= needed
        try:
            yield
        finally:
            async with self._freed:
                self._room += needed
                self._freed.notify_all()

    async def take(self, request: Request, work: Callable[[], T], is_light: bool = False) -> T:
        """Do some work in a thread, unless the client has left by the time that its turn comes."""
        async with self._light if is_light else self._heavy:
            if await request.is_disconnected():
                raise ClientDisconnect
            return await to_thread.run_sync(work)

    async def respond(self, request: Request, answer: Answer) -> Response:
        with ExitStack() as cleanup:
            writer = _Writer(answer, cleanup.enter_context(SpooledTemporaryFile(IN_MEMORY)))
            while not await self.take(request, writer.go_on, answer.is_light):
                pass
            file, size = writer.file, writer.file.tell()
            file.seek(0)
            if size <= IN_MEMORY:
                return Response(file.read(), 200, answer.headers, "application/json")
            cleanup.pop_all()
            headers = answer.headers | {"Content-Length": str(size)}
            return StreamingResponse(_pieces(file), 200, headers, "application/json")


class _Writer:
    def __init__(self, answer: Answer, file: IO[bytes]) -> None:
        self.file, self._answer, self._seconds, self._separator = file, answer, 0.0, b""
        file.write(b"" if answer.single else b"[")

    def go_on(self) -> bool:
        """Write entries for one turn, and say whether that was all."""
        start = thread_time()
        for entries in self._answer.slices:
            if self._seconds > MAX_WORK:
                raise HTTPException(413, f"more work than the limit of {MAX_WORK} s; ask for less")
            self._write(entries)
            if (spent := thread_time() - start) > TURN and not self._answer.is_light:
                self._seconds += spent
                return False
        self.file.write(b"" if self._answer.single else b"]")
        return True

    def _write(self, entries: list[Any]) -> None:
        for entry in entries:
            self.file.write(self._separator + jsontext.write(entry).encode())
            self._separator = b", "
            if self.file.tell() > MAX_ANSWER:
                limit = f"{MAX_ANSWER // MEGABYTE} MB"
                raise HTTPException(413, f"the answer is past the limit of {limit}; ask for less")


def _memory(size: int, values: int) -> int:
    return 2 * size + BYTES_A_VALUE * values


async def _pieces(file: IO[bytes]) -> AsyncIterator[bytes]:
    with file:
        while piece := file.read(IN_MEMORY):
            yield piece
