"""Numbers as spreadsheets write them: 3,5 and 9,000,000."""

from __future__ import annotations

import re

from ccp.tables.table import Column

_POINT = re.compile(r"[-−]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?", re.ASCII)
_COMMA = re.compile(r"[-−]?(?:\d{1,3}(?:[. \xa0\u202f]\d{3})+|\d+)(?:,\d+)?", re.ASCII)
_GROUPED = re.compile(r"\d,\d|\d\.\d{3}\.\d|\d[ \xa0\u202f]\d{3}", re.ASCII)
_DIGIT = re.compile(r"\d")


def with_plain_numbers(column: Column, comma_is_decimal: bool) -> Column:
    """The column with plain numbers, if all of its numbers are written in one local style.

    `comma_is_decimal` holds where the file's separator is not a comma, and settles 1,234.
    In a comma-separated file, "1,3" may well be two values, and is left as it is.
    """
    cells = [cell for cell in column.cells if isinstance(cell, str)]
    if len(cells) < len(column.cells) or not _GROUPED.search("\n".join(cells)):
        return column
    for style in (_COMMA, _POINT) if comma_is_decimal else (_POINT,):
        if all(style.fullmatch(cell.strip()) for cell in cells if _DIGIT.search(cell)):
            marks = {",": ".", **dict.fromkeys(". \xa0\u202f")} if style is _COMMA else {",": None}
            plain = str.maketrans(marks)
            return column._replace(
                cells=[c.translate(plain) if _DIGIT.search(c) else c for c in cells]
            )
    return column
