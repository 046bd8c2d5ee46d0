"""Output that cannot be written is an error, never half a file."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and ulimit")


@pytest.mark.parametrize(
    "line", ["ulimit -f 1; {} fmt big.ccp >out", "{} fmt paper.ccp >/dev/full"]
)
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_short_write_is_an_error(write, line, unbuffered):
    write("big.ccp", "genre=a ≻ others\n" * 200)
    done = subprocess.run(
        line.format(f"{sys.executable} -m ccp"),
        shell=True,
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        stderr=subprocess.PIPE,
        text=True,
    )
    assert done.returncode == 2
    assert done.stderr.startswith("error: cannot write the output: ")
    assert done.stderr.count("\n") == 1


def test_a_symlink_loop_is_an_error(cli, folder):
    (folder / "loop").symlink_to("loop")
    result = cli("mine ratings.csv -o loop")
    assert (result.status, result.err[:25]) == (2, "error: cannot write loop:")
