"""ARFF, the format of Weka and OpenML."""

from __future__ import annotations

import re

from ccp.arrays import ints
from ccp.errors import TableError
from ccp.io import records
from ccp.io.table import Table, refuse_too_wide

_START = re.compile(r"(?:\s|%.*)*+@relation\b", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_FIELD = re.compile(rf"(?:^|[,\t])\s*+((?:\d+\s+)?(?:{_QUOTED})|[^,\t]*)")


def looks_like_arff(text: str) -> bool:
    return bool(_START.match(text))


def read(text: str, name: str) -> Table:
    stripped = enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1)
    content = ((number, line) for number, line in stripped if line and line[0] != "%")
    names, zeros = [], []
    for _, line in content:
        if line.lower().startswith("@data"):
            break
        if found := _ATTRIBUTE.match(line):
            names.append(_unquoted(found[1]))
            # What a sparse row leaves out is 0, or the first of a list of values.
            zeros.append(_fields(found[2].strip("{}"))[0] if found[2][:1] == "{" else "0")
    refuse_too_wide(len(names), name)
    rows, lines = [], []
    for number, line in content:
        row = _sparse(line, zeros) if line[0] == "{" else _fields(line)
        if len(row) != len(names):
            raise TableError(
                f"{name}, line {number}: the row does not fit the {len(names)} attributes"
            )
        rows.append(row)
        lines.append(number)
    values = ([_unquoted(row[place]) for row in rows] for place in range(len(names)))
    return Table(name, map(records.column, names, values), ints(lines))


def _fields(line: str) -> list[str]:
    return _FIELD.findall(line)


def _sparse(line: str, zeros: list[str]) -> list[str]:
    """`{0 ann, 2 5}`: each value after its place."""
    row = {str(place): zero for place, zero in enumerate(zeros)}
    row.update(field.partition(" ")[::2] for field in _fields(line.strip("{}")) if field)
    return list(row.values())


def _unquoted(field: str) -> str:
    field = field.strip()
    if len(field) > 1 and field[0] == field[-1] and field[0] in "'\"":
        return re.sub(r"\\([\\'\"%])", r"\1", field[1:-1])
    return "" if field == "?" else field
