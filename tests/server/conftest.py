import socket
from contextlib import ExitStack, contextmanager
from threading import Thread

import httpx
import pytest
import uvicorn
from serving import Postgres, postgres_programs

from ccp.server.processes import Setup, Worker


@pytest.fixture(scope="session")
def postgres():
    if not (programs := postgres_programs()):
        pytest.skip("PostgreSQL is not installed, and CCP_POSTGRES does not name its programs")
    cluster = Postgres(programs)
    yield cluster
    cluster.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, folder):
    if request.param == "sqlite":
        return "store.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def running(folder):
    """A server in a thread of this process, which starts much sooner."""

    @contextmanager
    def running(rules="film-night.ccp", store=None, workbench=None, token=None, **options):
        setup = Setup(rules, "127.0.0.1", 0, workbench, False, store, 1, token, options)
        with Worker(setup).running() as config, socket.create_server(("127.0.0.1", 0)) as listener:
            url, server = f"http://127.0.0.1:{listener.getsockname()[1]}", uvicorn.Server(config)
            thread = Thread(target=server.run, args=[[listener]])
            thread.start()
            try:
                with httpx.Client(base_url=url, trust_env=False, timeout=30) as client:
                    yield client
            finally:
                server.should_exit = True
                thread.join()

    return running


@pytest.fixture
def start(running):
    with ExitStack() as stack:
        yield lambda *given, **named: stack.enter_context(running(*given, **named))
