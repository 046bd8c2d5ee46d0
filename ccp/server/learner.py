"""Commits what clients send, and answers them once the model has it."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, MutableSequence, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

from anyio import to_thread

from ccp.errors import CcpError, Contradiction, listed
from ccp.io.connections import PATIENCE, DatabaseError
from ccp.server.bodies import MAX_EVENTS
from ccp.server.events import Event
from ccp.server.follower import Follower
from ccp.server.live import Live, log
from ccp.server.store import Receipt, Store

T = TypeVar("T")

# In seconds: between looks at the store, for a commit, and for another worker's event.
POLL, COMMIT, CATCH_UP = 0.2, PATIENCE + 2, 2
# Each becomes a column of every row when the store is read as a table.
MAX_UNDECLARED_NAMES = 200
SLOTS = 1024
NO_ANSWER = "the store does not answer"


class Marks(NamedTuple):
    """Memory that workers share: for each worker, the last number that it acknowledged, by user."""

    numbers: MutableSequence[int]
    worker: int

    def set(self, user: str, number: int) -> None:
        place = self.worker * SLOTS + _slot(user)
        self.numbers[place] = max(self.numbers[place], number)

    def clear(self) -> None:
        self.numbers[:] = [0] * len(self.numbers)

    def of(self, user: str) -> int:
        return max(self.numbers[_slot(user) :: SLOTS])


class _Waiting(NamedTuple):
    events: Sequence[Event]
    receipt: asyncio.Future[Receipt]


class Learner:
    def __init__(self, live: Live, store: Store, marks: Marks | None = None) -> None:
        self._live, self._store, self._marks = live, store, marks
        self.follower = Follower(live, store)
        self._waiting: deque[_Waiting] = deque()
        self._to_write, self._to_read, self._moved_on = (asyncio.Event() for _ in range(3))
        self._errors: dict[str, str] = {}

    @property
    def error(self) -> str | None:
        return next(iter(self._errors.values()), NO_ANSWER if self._store.hangs else None)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(loop()) for loop in (self._write, self._follow)]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def add(self, events: Sequence[Event]) -> int:
        """How many of the events were new."""
        self._refuse_too_many_names(events)
        waiting = _Waiting(events, asyncio.get_running_loop().create_future())
        self._waiting.append(waiting)
        self._to_write.set()
        return await self._acknowledged(waiting.receipt, {event.user for event in events})

    async def erase(self, user: str) -> int:
        """How many events were erased."""
        return await self._acknowledged(self._doing("write", self._store.erase, user), [user])

    async def has_seen(self, users: Iterable[str]) -> None:
        """Wait for what other workers have acknowledged about these users."""
        number = max(map(self._marks.of, users), default=0) if self._marks else 0
        if number > self.follower.number:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._reached(number), CATCH_UP)

    def _refuse_too_many_names(self, events: Sequence[Event]) -> None:
        known, schema = self.follower.names, self._live.current.model.dataset.schema
        if new := {name for event in events for name in event.names} - known:
            undeclared = {name for name in known | new if not schema.knows(name)}
            if len(undeclared) > MAX_UNDECLARED_NAMES and undeclared & new:
                raise Contradiction(
                    f"a store takes at most {MAX_UNDECLARED_NAMES} names that the rules do not "
                    f"use, so not {listed(sorted(undeclared & new), 'or', 3)[:200]}"
                )
            known |= new

    async def _acknowledged(self, commit: Awaitable[Receipt], users: Iterable[str]) -> int:
        try:
            async with asyncio.timeout(COMMIT):
                receipt = await commit
        except TimeoutError:
            raise DatabaseError(f"{NO_ANSWER}; this may yet be stored") from None
        await self._reached(receipt.number)
        if self._marks:
            for user in users:
                self._marks.set(user, receipt.number)
        return receipt.events

    async def _reached(self, number: int) -> None:
        """Wait until the model has this row, or the store has failed."""
        while self.follower.number < number and not ("read" in self._errors or self._store.hangs):
            self._to_read.set()
            await _woken(self._moved_on, 1)

    async def _write(self) -> None:
        """All that came during one commit share the next. After a fault, an empty one tests it."""
        while True:
            if not self._waiting:
                await _woken(self._to_write, 5 * POLL if "write" in self._errors else None)
            group, size = [], 0
            while self._waiting and size < MAX_EVENTS:
                if not (waiting := self._waiting.popleft()).receipt.cancelled():
                    group.append(waiting)
                    size += len(waiting.events)
            if not (group or "write" in self._errors):
                continue
            results: Sequence[Receipt | CcpError]
            try:
                results = await self._doing("write", self._store.add, [w.events for w in group])
            except DatabaseError as error:
                results = [DatabaseError(str(error)) for _ in group]
            self._to_read.set()
            for (_, receipt), result in zip(group, results, strict=True):
                if receipt.cancelled():
                    continue
                if isinstance(result, Receipt):
                    receipt.set_result(result)
                else:
                    receipt.set_exception(result)

    async def _follow(self) -> None:
        while True:
            await _woken(self._to_read, POLL)
            before = self.follower.number
            with suppress(DatabaseError):
                await self._doing("read", self.follower.catch_up)
            if self._marks and self.follower.number < before:
                self._marks.clear()  # the store has gone back, and would be waited for in vain
            self._moved_on.set()

    async def _doing(self, what: str, work: Callable[..., T], *arguments: Any) -> T:
        """Work with the store, in a thread. Its failure stands until the same kind succeeds."""
        try:
            result = await to_thread.run_sync(work, *arguments)
        except Exception as error:  # whatever it was, reads and this task go on
            if what not in self._errors:
                log.error("%s", error, exc_info=not isinstance(error, CcpError))
            self._errors[what] = self._store.without_folder(str(error))
            raise DatabaseError(self._errors[what]) from None
        if self._errors.pop(what, None):
            log.info("the store can be %s again", "read" if what == "read" else "written to")
        return result


async def _woken(event: asyncio.Event, seconds: float | None) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    event.clear()


def _slot(user: str) -> int:
    return crc32(user.encode(errors="surrogatepass")) % SLOTS
