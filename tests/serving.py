"""Real servers on loopback: ours, and PostgreSQL."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx

CCP_SERVE = ("-m", "ccp", "serve")


def until(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found


class Server:
    """On a free port. Its log is a file in the working folder."""

    def __init__(self, *arguments, program=CCP_SERVE, log="log", token=None):
        self._log, self._token = Path(log).resolve(), token
        environment = os.environ | ({"CCP_TOKEN": token} if token else {})
        with self._log.open("w") as stream:
            command = [sys.executable, *program, *arguments, "--port", "0"]
            self.process = subprocess.Popen(command, stderr=stream, env=environment)

    @property
    def log(self):
        return self._log.read_text()

    @property
    def url(self):
        def announced():
            found = re.search(r"(http://\S+)\s", self.log)
            assert found or self.process.poll() is None, self.log
            return found

        return until(announced, 60)[1]

    def client(self):
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        return httpx.Client(base_url=self.url, headers=headers, trust_env=False, timeout=30)

    def connect(self):
        return socket.create_connection(("127.0.0.1", int(self.url.rpartition(":")[2])), 30)

    def memory(self, kind="VmRSS"):
        """In MB, on Linux; VmHWM is the peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{kind}:\s*(\d+)", status)[1]) / 1024

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()


@contextmanager
def serving(*arguments, **options):
    with Server(*arguments, **options) as server:
        yield server.url


def postgres_programs():
    """The folder of initdb: CCP_POSTGRES, or on the PATH, or where Debian puts it."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return os.environ.get("CCP_POSTGRES") or (found and str(Path(found).resolve().parent))


class Postgres:
    """A cluster of its own, which a test may stop. Only a `durable` one waits for the disk."""

    PASSWORD = "hush-hush"

    def __init__(self, programs, durable=False):
        self._options = ["-D", "data", "-k", "", "-c", f"fsync={durable}"]
        self._programs, self._numbers = Path(programs), count()
        self._folder = Path(tempfile.mkdtemp(prefix="ccp-postgres-"))
        # PostgreSQL refuses to run as root.
        self._as = {"cwd": self._folder} | ({"user": "nobody"} if os.geteuid() == 0 else {})
        shutil.chown(self._folder, self._as.get("user", os.geteuid()))
        (self._folder / "password").write_text(self.PASSWORD)
        options = "-D data -U ccp -A password --pwfile password -E UTF8 --no-locale --no-sync"
        initdb = [self._programs / "initdb", *options.split()]
        subprocess.run(initdb, check=True, capture_output=True, **self._as)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.start()

    def start(self):
        where = ["-h", "127.0.0.1", "-p", str(self._port)]
        command = [self._programs / "postgres", *self._options, *where]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._as)
        until(lambda: not subprocess.run([self._programs / "pg_isready", "-q", *where]).returncode)

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait()

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder)

    def url(self, database):
        return f"postgresql://ccp:{self.PASSWORD}@127.0.0.1:{self._port}/{database}"

    def new_database(self):
        import psycopg

        name = f"test{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"create database {name}")
        return self.url(name)
