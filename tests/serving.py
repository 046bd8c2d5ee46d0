import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path


def until(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found


@contextmanager
def serving(*arguments, program=("-m", "ccp", "serve")):
    """A real server on a free loopback port. Its log is `log` in the working folder."""
    with Path("log").open("w") as log:
        server = subprocess.Popen([sys.executable, *program, *arguments, "--port", "0"], stderr=log)
    try:
        yield until(lambda: re.search(r"(http://\S+)\s", Path("log").read_text()), 60)[1]
    finally:
        server.terminate()
        server.wait()
