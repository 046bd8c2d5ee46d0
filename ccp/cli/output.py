"""Results go to standard output; messages and progress to standard error."""

from __future__ import annotations

import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from ccp.errors import printable
from ccp.io import jsontext
from ccp.rules.values import number

PATIENCE = 0.7
# Some spreadsheets also split at a semicolon or a tab, and would find a formula behind it.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def write_lines(lines: Iterable[str]) -> None:
    sys.stdout.write("".join(printable(line) + "\n" for line in lines))


def write_json(value: Any) -> None:
    """A long list has an entry to a line."""
    if isinstance(value, list) and len(value) > 20:
        print("[\n" + ",\n".join(map(jsontext.write, value)) + "\n]")
    else:
        print(jsontext.write(value, indent=2))


def as_text(value: Any) -> Any:
    """A cell that a spreadsheet will not run as a formula."""
    if not isinstance(value, str):
        return value
    is_formula = value.startswith(("\t", "\r")) or value.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + value if is_formula and number(value.strip()) is None else value


def csv_cell(value: Any) -> str:
    """Safe in a spreadsheet, and quoted as RFC 4180 says."""
    if type(value) in (int, float):
        return str(value)
    text = "" if value is None else str(as_text(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def write_csv(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    write_cells(header, (map(csv_cell, row) for row in rows))


def write_cells(header: Sequence[str], rows: Iterable[Iterable[str]]) -> None:
    """CSV from cells that have been through `csv_cell`."""
    lines = map(",".join, chain([map(csv_cell, header)], rows))
    while some := list(islice(lines, 10_000)):
        sys.stdout.write("\n".join(some) + "\n")


def note(notes: Iterable[str]) -> None:
    for text in dict.fromkeys(notes):
        say(f"note: {printable(text)}")


def say(message: str) -> None:
    """In a pipe or a log, a message stays on one line, so that it can be searched for."""
    print("\n".join(wrapped(message, 2)) if sys.stderr.isatty() else message, file=sys.stderr)


def width() -> int:
    return min(shutil.get_terminal_size().columns, 100)


def wrapped(text: str, indent: int, room: int | None = None) -> list[str]:
    room = room or width()
    if len(text) <= room:
        return [text]
    from textwrap import wrap

    return wrap(
        text, room, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False
    )


def aligned(
    rows: Sequence[Sequence[str]], right: Sequence[int] = (), gap: int = 2
) -> Iterator[str]:
    """Columns of equal width. The last one wraps."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)][:-1]
    indent, room = min(sum(widths) + gap * len(widths), 40), width()
    for *cells, last in rows:
        padded = [
            cell.rjust(w) if place in right else cell.ljust(w)
            for place, (cell, w) in enumerate(zip(cells, widths, strict=True))
        ]
        yield from wrapped((" " * gap).join([*padded, last]).rstrip(), indent, room)


@contextmanager
def working(step: str) -> Iterator[Callable[[str], object]]:
    """On a terminal, a spinner for work that takes a while. Call the result to name a new step."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    from threading import Event, Thread

    steps, done = [step], Event()

    def spin() -> None:
        if done.wait(PATIENCE):
            return
        from rich.console import Console

        with Console(stderr=True).status(steps[-1]) as status:
            while not done.wait(0.1):
                status.update(steps[-1])

    spinner = Thread(target=spin, daemon=True)
    spinner.start()
    try:
        yield steps.append
    finally:
        done.set()
        spinner.join()


@contextmanager
def counting(step: str) -> Iterator[Callable[[int, int], object]]:
    """On a terminal, a progress bar. Call the result with how many are done, and of how many."""
    if not sys.stderr.isatty():
        yield lambda done, steps: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(step, total=None)
        yield lambda done, steps: bar.update(task, completed=done, total=steps)
