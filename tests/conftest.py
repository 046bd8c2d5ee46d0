import json
import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from ccp.cli import run

# As the command line does: our matrices are small, and threads only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The README installs without compiling, since most modules are never imported. The tests start
# many processes, which must not compile the others again and again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=80,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with a copy of the examples."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    return tmp_path


@pytest.fixture
def write(folder):
    def write(name, content):
        text = json.dumps(content) if isinstance(content, dict | list) else content
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    return write


@pytest.fixture
def cli(folder, capsys):
    return lambda line: Result(
        run(line.split() if isinstance(line, str) else line), *capsys.readouterr()
    )


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get("CCP_DATA"):
        pytest.skip("CCP_DATA does not name the folder of the public data sets")
    return Path(os.environ["CCP_DATA"])
