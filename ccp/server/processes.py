"""Starting the server and its workers, and stopping them."""

from __future__ import annotations

import gc
import logging
import math
import multiprocessing
import os
import signal
import socket
import sys
from collections.abc import Iterator, MutableSequence
from contextlib import ExitStack, closing, contextmanager
from multiprocessing.process import BaseProcess
from tempfile import TemporaryDirectory
from threading import Event, Thread, Timer
from types import FrameType
from typing import Any, NamedTuple, cast

import uvicorn

from ccp.errors import CcpError, on_command_line
from ccp.server.app import create_app, has_workbench
from ccp.server.connections import LAST_CALL, Connection
from ccp.server.learner import SLOTS, Learner, Marks
from ccp.server.live import Live, log
from ccp.server.metrics import SHARED_FOLDER
from ccp.server.store import Store

# Seconds after SIGTERM at which the process ends, whatever it is doing.
LAST_MOMENT = 4.3

# Not fork: the first worker has threads by then, Polars' among them.
_SPAWN = multiprocessing.get_context("spawn")


class Setup(NamedTuple):
    """`options` are the model's."""

    rules: str
    host: str
    port: int
    workbench: bool | None
    editable: bool
    store: str | None
    workers: int
    token: str | None
    options: dict[str, Any]


class Worker:
    """Making one loads all that it serves."""

    def __init__(self, setup: Setup, marks: Marks | None = None) -> None:
        gc.freeze()  # the modules stay, so that collecting an old model takes less time
        self.setup = setup
        if marks is None and setup.workers > 1:
            numbers = _SPAWN.RawArray("q", setup.workers * SLOTS)
            marks = Marks(cast(MutableSequence[int], numbers), 0)
        self.marks, is_open = marks, has_workbench(setup.host, setup.workbench)
        self.live = Live(
            setup.rules, editable=setup.editable, suggest_users=is_open, **setup.options
        )
        self.tables = self.live.current.model.dataset.sources.tables
        self._store = Store(setup.store) if setup.store else None
        self._learner = Learner(self.live, self._store, marks) if self._store else None

    @contextmanager
    def running(self) -> Iterator[uvicorn.Config]:
        setup = self.setup
        app = create_app(self.live, setup.host, setup.workbench, self._learner, setup.token)
        try:
            with self.live.watching():
                yield uvicorn.Config(
                    app,
                    http=Connection,
                    ws="none",
                    log_level="warning",
                    access_log=False,
                    proxy_headers=False,
                    timeout_graceful_shutdown=math.ceil(LAST_CALL),
                )
        finally:
            if self._store:
                self._store.close()

    def run(self, listener: socket.socket, stopping: Event) -> None:
        on_command_line.set(False)  # messages now go to clients, who have no flags
        # A thread that works on a large request must hand the interpreter back promptly.
        sys.setswitchinterval(0.0005)
        gc.set_threshold(20_000, 2, 2)  # unlike a command's, a server's garbage adds up
        # Uvicorn raises the signal again when it is done, which would leave the store open.
        signal.signal(signal.SIGTERM, lambda *_: stopping.set())
        with self.running() as config:
            _Server(config, stopping).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stopping: Event) -> None:
        super().__init__(config)
        self._stopping = stopping

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._stopping.set()
        deadline = Timer(LAST_MOMENT, os._exit, [0])
        deadline.daemon = True
        deadline.start()
        super().handle_exit(sig, frame)

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._stopping.is_set()


def serve(first: Worker) -> None:
    """This process is the first worker, and keeps the others running."""
    setup, live, stopping = first.setup, first.live, Event()
    _start_log()
    with ExitStack() as stack:
        listener = stack.enter_context(closing(_listen(setup.host, setup.port)))
        if setup.workers > 1:
            os.environ[SHARED_FOLDER] = stack.enter_context(TemporaryDirectory(prefix="ccp-"))
            stack.enter_context(_other_workers(first, listener, stopping))
        host = f"[{setup.host}]" if ":" in setup.host else setup.host
        address = f"http://{host}:{listener.getsockname()[1]}"
        log.info("serving %s, version %s, at %s", live.name, live.current.name, address)
        first.run(listener, stopping)


def _start_log() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.INFO)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise CcpError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    # asyncio sets this only on sockets of its own making; without it, each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _other_workers(first: Worker, listener: socket.socket, stopping: Event) -> Iterator[None]:
    # They get the tables as they were read: a file may have changed by the time one restarts.
    setup = first.setup._replace(options=first.setup.options | first.tables._asdict())

    def keep_running(number: int) -> None:
        assert first.marks
        arguments = (setup, first.marks._replace(worker=number), listener)
        while True:
            process = _SPAWN.Process(target=_work, args=arguments, daemon=True)
            process.start()
            while process.is_alive() and not stopping.wait(0.2):
                pass
            process.terminate()
            process.join()
            if stopping.wait(1):
                return
            log.error("worker %d ended with status %s; starting another", number, process.exitcode)

    keepers = [Thread(target=keep_running, args=[n], daemon=True) for n in range(1, setup.workers)]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stopping.set()
        for keeper in keepers:
            keeper.join()


def _work(setup: Setup, marks: Marks, listener: socket.socket) -> None:
    def end_with_the_first() -> None:
        cast(BaseProcess, multiprocessing.parent_process()).join()
        os.kill(os.getpid(), signal.SIGTERM)

    Thread(target=end_with_the_first, daemon=True).start()
    _start_log()
    try:
        worker = Worker(setup, marks)
        log.info("worker %d is ready, as process %d", marks.worker, os.getpid())
        worker.run(listener, Event())
    except CcpError as error:
        log.error("worker %d cannot start: %s", marks.worker, error)
        sys.exit(2)
    except KeyboardInterrupt:
        pass
