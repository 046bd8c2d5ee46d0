"""Finding the header among a table's first rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

from ccp.errors import TableError, option, printable
from ccp.io.names import role_of
from ccp.io.table import MAX_COLUMNS
from ccp.rules.values import canonical, key, number

ROWS_SEARCHED = 50


class Options(NamedTuple):
    """`header` names the columns of a file without one; `expected` are names to look for.

    `encoding` and `sheet` are orders; the usual ones, which a rule file declares, yield to a file
    that is plainly Unicode, or has no such sheet.
    """

    encoding: str | None = None
    sheet: str | None = None
    header: Sequence[str] | None = None
    expected: Collection[str] = ()
    usual_encoding: str | None = None
    usual_sheet: str | None = None


class Header(NamedTuple):
    """How good a guess is (compared in this order), and the row that it points to."""

    known_names: int
    regular_rows: int
    width: int
    row: int


def guess(rows: Sequence[Sequence[str]], options: Options) -> Header:
    """The first row with known names; failing that, the first as wide as most rows."""
    rows = _without_empty_ends(rows)
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widths = Counter(len(row) for row, count in zip(rows, filled, strict=True) if count)
    if not widths:
        return Header(0, 0, 0, 0)
    width, regular = max(widths.items(), key=lambda entry: (entry[1], entry[0]))
    expected = {key(name) for name in ("id", *options.expected, *(options.header or ()))}
    meaning = {
        cell: role_of(cell) or (key(cell) in expected and key(cell)) for cell in set(chain(*rows))
    }
    known = [len(set(filter(None, map(meaning.get, row)))) for row in rows]
    full = [i for i, row in enumerate(rows) if len(row) == width and 2 * filled[i] > width]
    for row in (row for row in range(len(rows)) if known[row]):
        # Titles and data hold known words too: "Ratings by user", or the genre "game".
        if known[row] == 1:
            below_words = any(i < row and not _has_numbers(rows[i]) for i in full)
            is_header = (
                row in full and max(known) < 3 and not (below_words or _has_numbers(rows[row]))
            )
        else:
            is_header = row in full or known[row] == max(known)
        if is_header:
            return Header(known[row], regular, len(rows[row]), row)
    return Header(0, regular if width > 1 else 0, width, full[0] if full else 0)


def _without_empty_ends(rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """A separator at the end of each row, or of the header alone, makes no column."""
    rows = [row[: MAX_COLUMNS + 1] for row in rows]
    ends = (place for row in rows for place, cell in enumerate(row, 1) if cell.strip())
    end = max(ends, default=0)
    return [row[:end] for row in rows]


def _has_numbers(row: Sequence[str]) -> bool:
    return any(number(canonical(cell)) is not None for cell in row)


def has_row_numbers(names: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """R writes the number of each row before it, and no name above that."""
    return len(below) > 1 and all(
        len(row) == len(names) + 1 and row[0] == str(place) and row[-1]
        for place, row in enumerate(below, 1)
    )


def locate(rows: Sequence[Sequence[str]], options: Options, name: str) -> tuple[list[str], int]:
    """The names of the columns, and the number of rows above the data."""
    found = guess(rows, options)
    if not found.width:
        raise TableError(f"{name} is empty")
    cells = list(rows[found.row])
    if found.known_names or not (_has_numbers(cells) or options.header):
        is_numbered = has_row_numbers(cells, rows[found.row + 1 :])
        return ["", *cells] if is_numbered else cells, found.row + 1
    if options.header and found.width <= len(options.header) <= len(cells):
        return list(options.header), found.row
    shown = printable(", ".join(cells)[:60])
    raise TableError(
        f"{name}, line {found.row + 1}: there is no header above the data ({shown}). Name its "
        f"{found.width} columns in order, as in {option('columns', 'user,item,rating')}, "
        f"or for a side table, {name}#item,genre"
    )
