"""Numbers as spreadsheets write them: 3,5 and 9,000,000."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ccp.io.table import Column
from ccp.rules.values import canonical

POINT, COMMA = ".", ","

# For each decimal mark: a number in that style, and what makes it plain.
_STYLES = {
    POINT: re.compile(r"[-−]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?", re.ASCII),
    COMMA: re.compile(r"[-−]?(?:[1-9]\d{0,2}(?:[. \xa0\u202f]\d{3})+|\d+)(?:,\d+)?", re.ASCII),
}
_PLAIN = {POINT: str.maketrans("", "", ","), COMMA: str.maketrans(",", ".", ". \xa0\u202f")}
_MARKED = re.compile(r"\d[,.]\d|\d[ \xa0\u202f]\d{3}", re.ASCII)
_DIGIT = re.compile(r"\d")


def with_plain_numbers(columns: Sequence[Column], separator: str) -> tuple[list[Column], list[str]]:
    """The columns with plain numbers, and a note on each whose numbers could be read two ways.

    A comma-separated file has decimal points, so each cell can be read alone, as in JSON.
    Elsewhere, 1,500 and 1.500 follow the file's other numbers.
    """
    if separator == COMMA:
        return list(columns), []
    fits = [_fitting(column) for column in columns]
    shown = {styles[0] for styles in fits if len(styles) == 1}
    plain, notes = [], []
    for column, styles in zip(columns, fits, strict=True):
        cells = list(map(str, column.cells)) if styles else []
        if len(styles) > 1 and len(shown) != 1:
            sample = next(cell for cell in cells if _MARKED.search(cell))
            styles = [COMMA if COMMA in sample and separator == ";" else POINT]
            read = sample.translate(_PLAIN[styles[0]])
            notes.append(
                f'in "{column.name}", {sample} is read as {canonical(read)}; '
                "if that is wrong, save the file without thousands separators"
            )
        if styles:
            marks = _PLAIN[styles[0] if len(styles) == 1 else min(shown)]
            changed = [cell.translate(marks) if _DIGIT.search(cell) else cell for cell in cells]
            column = (
                column if changed == cells else Column(column.name, [*changed], column.codes, cells)
            )
        plain.append(column)
    return plain, notes


def _fitting(column: Column) -> list[str]:
    """The styles in which every cell with a digit is a number; none if no cell has a mark."""
    cells = [cell for cell in column.cells if isinstance(cell, str)]
    if not _MARKED.search("\n".join(cells)):
        return []
    return [
        s
        for s in _STYLES
        if all(_STYLES[s].fullmatch(c.strip()) for c in cells if _DIGIT.search(c))
    ]
