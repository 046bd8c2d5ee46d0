"""Delimited text: which separator, and where the header is."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from ccp.arrays import Ints, ints
from ccp.io import files, header
from ccp.io.body import OFTEN_IN_VALUES, Body
from ccp.io.numbers import with_plain_numbers
from ccp.io.table import Column, Table, refuse_too_wide

SEPARATORS = (",", "\t", ";", "::", "|", " ")
SAMPLE_LINES, MAX_SAMPLE = 500, 4 * files.MEGABYTE
# Polars takes one character as a separator.
_UNIT_SEPARATOR = "\x1f"

# By default, the module refuses a cell of more than 128 KB.
csv.field_size_limit(max(csv.field_size_limit(), files.MAX_TEXT_BYTES))


def read(text: str, name: str, options: header.Options) -> Table:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    sample = _sample(text)
    separator = max(
        (s for s in SEPARATORS if s in sample or s == ","), key=lambda s: _fit(sample, s, options)
    )
    text, separator = _one_character(text, separator)
    if '"' in text:
        text = _without_padding(_with_doubled_quotes(text, separator), separator)
    top = list(islice(_records(_sample(text), separator), header.ROWS_SEARCHED))
    names, above = header.locate([cells for cells, _ in top], options, name)
    refuse_too_wide(len(names), name)
    skipped = top[above - 1][1] if above else 0
    body = Body(text, separator, names, skipped, name)
    columns, notes = with_plain_numbers(body.columns(), separator)
    lines = np.arange(len(columns[0].codes), dtype=np.int32) + skipped + 1
    notes = [f"{name}: {note}" for note in notes]
    if '"' in text:
        breaks = np.sum([_line_breaks(column) for column in columns], axis=0)
        lines += breaks.cumsum() - breaks
        if (row := _swallowing_row(columns, separator)) is not None:
            notes.append(f"{name}, line {lines[row]}: a quote seems to take in the rows below it")
    return Table(name, columns, lines, notes=notes)


def _sample(text: str) -> str:
    end = -1
    for _ in range(SAMPLE_LINES):
        if (end := text.find("\n", end + 1, MAX_SAMPLE)) < 0:
            return text[:MAX_SAMPLE]
    return text[:end]


def _line_breaks(column: Column) -> Ints:
    return ints(str(cell).count("\n") for cell in column.cells)[column.codes]


def _swallowing_row(columns: Sequence[Column], separator: str) -> int | None:
    """A stray quote in one row and another further down make one cell of all that lies between."""
    for column in columns:
        for code, cell in enumerate(map(str, column.cells)):
            inner = cell.split("\n")[1:]
            if {line.count(separator) for line in inner[:-1] or inner} == {len(columns) - 1}:
                return int((column.codes == code).argmax())
    return None


def _one_character(text: str, separator: str) -> tuple[str, str]:
    if separator == "::":
        return text.replace(separator, _UNIT_SEPARATOR), _UNIT_SEPARATOR
    if separator == " ":
        # Columns may be aligned with runs of spaces; those within quotes are part of a value.
        parts = text.split('"')
        outside = re.sub(r" *\n *", "\n", '"'.join(parts[::2]).strip(" "))
        parts[::2] = re.sub(" +", _UNIT_SEPARATOR, outside).split('"')
        return '"'.join(parts), _UNIT_SEPARATOR
    return text, separator


def _with_doubled_quotes(text: str, separator: str) -> str:
    """Some programs put a backslash before a quote. In valid CSV, no word can follow the two."""
    is_escaped = separator in OFTEN_IN_VALUES and '\\"' in text and re.search(r'\\"\w', text)
    return text.replace('\\"', '""') if is_escaped else text


def _without_padding(text: str, separator: str) -> str:
    """`a, "b"` as `a,"b"`: Polars would keep the quotes as part of the value."""
    if ' "' not in text and '" ' not in text:
        return text
    edge = f"[^\n{re.escape(separator)}]"
    return re.sub(f'(?<!{edge}) *+("(?:[^"]++|"")*+") *+(?!{edge})', r"\1", text)


def _fit(sample: str, separator: str, options: header.Options) -> tuple[int, ...]:
    records = islice(_records(*_one_character(sample, separator)), header.ROWS_SEARCHED)
    rows = [cells for cells, _ in records]
    known_names, regular_rows, width, row = header.guess(rows, options)
    if separator != " " or not rows:
        return known_names, regular_rows, width
    # Names and values hold spaces too, so these must part every row alike, and lose any tie.
    names, below = rows[row], rows[row + 1 :]
    is_regular = all(len(cells) == len(names) for cells in below if cells)
    is_header = len(names) > 1 and (known_names > 1 or not any(rows[:row]))
    fits = is_header and (is_regular or header.has_row_numbers(names, below))
    return (known_names, 1, 0) if fits else (0, 0, 0)


def _records(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each record with the number of its last line."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return ((cells, reader.line_num) for cells in reader)
