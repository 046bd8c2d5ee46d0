"""Runs the console blocks of the docs. As a program, it writes their output into the pages."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Each page, and the folder in which its reader stands.
PAGES = {"README.md": ".", "docs/tutorial.md": "examples"}


def rerun(page, folder):
    """The page's text with the output that its commands give today."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def run(command):
        return subprocess.run(
            command,
            shell=True,
            cwd=folder / PAGES[page],
            env=os.environ | {"PATH": path, "COLUMNS": "80"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ).stdout

    def block(found):
        commands = re.findall(r"(?m)^\$ (.*)", found[1])
        return "```console\n" + "".join(f"$ {c}\n{run(c)}" for c in commands) + "```"

    return re.sub(r"(?s)```console\n(.*?)```", block, (ROOT / page).read_text(encoding="utf-8"))


if __name__ == "__main__":
    for name in PAGES:
        with tempfile.TemporaryDirectory() as scratch:
            (ROOT / name).write_text(rerun(name, Path(scratch)), encoding="utf-8")
