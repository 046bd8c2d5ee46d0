"""Delimited text: which separator, where the header is, and Polars for the rest."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import polars as pl

from ccp.errors import TableError
from ccp.io import header
from ccp.io.frames import encode
from ccp.io.numbers import with_plain_numbers
from ccp.io.table import Table, refuse_too_wide

SEPARATORS = (",", "\t", ";", "::", "|")
SAMPLE = 1 << 17
# Polars takes one character as a separator.
_UNIT_SEPARATOR = "\x1f"


def read(text: str, name: str, options: header.Options) -> Table:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    separator = max(SEPARATORS, key=lambda s: _fit(text[:SAMPLE], s, options))
    text, separator = _one_character(text, separator)
    if '"' in text:
        text = _without_padding(text, separator)
    top = list(islice(_records(text[:SAMPLE], separator), header.ROWS_SEARCHED))
    names, above = header.locate([cells for cells, _ in top], options, name)
    refuse_too_wide(len(names), name)
    skipped = top[above - 1][1] if above else 0
    try:
        frame = _parse(text, separator, len(names), skipped)
    except pl.exceptions.PolarsError:
        text = _rewritten(text, separator, len(names), skipped, name)
        frame = _parse(text, separator, len(names), skipped)
    lines = np.arange(frame.height) + skipped + 1
    if '"' in text:
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        within = frame.select(breaks).to_series().to_numpy().astype(np.intp)
        lines += within.cumsum() - within
        for row in within.nonzero()[0].tolist():
            _refuse_swallowed_rows(frame.row(row), separator, f"{name}, line {lines[row]}")
    columns, notes = with_plain_numbers(encode(frame, names), separator)
    return Table(name, columns, lines, notes=[f"{name}: {note}" for note in notes])


def _refuse_swallowed_rows(cells: Sequence[str | None], separator: str, place: str) -> None:
    """A quote in one row and another further down make one cell of all that lies between."""
    for cell in filter(None, cells):
        inner = cell.split("\n")[1:]
        if inner and all(
            line.count(separator) >= len(cells) - 2 > 0 for line in inner[:-1] or inner
        ):
            raise TableError(f"{place}: a quote is not closed, and takes in the rows below it")


def _one_character(text: str, separator: str) -> tuple[str, str]:
    if len(separator) == 1:
        return text, separator
    return text.replace(separator, _UNIT_SEPARATOR), _UNIT_SEPARATOR


def _without_padding(text: str, separator: str) -> str:
    """`a, "b"` as `a,"b"`: Polars would keep the quotes as part of the value."""
    if ' "' not in text and '" ' not in text:
        return text
    edge = f"[^\n{re.escape(separator)}]"
    return re.sub(f'(?<!{edge}) *+("(?:[^"]++|"")*+") *+(?!{edge})', r"\1", text)


def _fit(sample: str, separator: str, options: header.Options) -> tuple[int, int, int]:
    top = islice(_records(*_one_character(sample, separator)), header.ROWS_SEARCHED)
    return header.guess([cells for cells, _ in top], options)[:3]


def _records(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each record with the number of its last line."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return ((cells, reader.line_num) for cells in reader)


def _parse(text: str, separator: str, width: int, skipped: int) -> pl.DataFrame:
    start = 0
    for _ in range(skipped):
        start = text.find("\n", start) + 1 or len(text)
    # A header of our own sets the width, whatever the first row of data holds.
    first = separator.join(f"c{place}" for place in range(width))
    data = b"\n".join([first.encode(), text[start:].encode()])
    return pl.read_csv(data, separator=separator, infer_schema=False)


def _rewritten(text: str, separator: str, width: int, skipped: int, name: str) -> str:
    """The text without what Polars refuses and is harmless, or an error that names the line."""
    stream, clean = io.StringIO(text), io.StringIO()
    clean.writelines(islice(stream, skipped))
    reader = csv.reader(stream, delimiter=separator, strict=True)
    writer = csv.writer(clean, delimiter=separator, lineterminator="\n")
    line = skipped + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[width:]):
                raise TableError(
                    f"{name}, line {line}: {len(cells)} cells, but the header has {width}. "
                    "A value that holds the separator needs double quotes"
                )
            writer.writerow(cells[:width])
            line = skipped + reader.line_num + 1
    except csv.Error:
        cause = 'a quote is not closed, or stands inside a value without being doubled ("")'
        raise TableError(f"{name}, line {line}: {cause}") from None
    return clean.getvalue()
