"""JSON and JSON Lines, with numbers kept as they were written."""

from __future__ import annotations

import json
import re
from decimal import Decimal
from math import isfinite
from typing import Any, NamedTuple

from ccp.errors import QueryError

_SPACE = re.compile(r"\s*")
_START = re.compile(r'\s*(\{|\[\s*([\[\]{"\d-]|$))')


class Document(NamedTuple):
    """The records of a file and their lines. `single` marks one object on its own."""

    records: list[Any]
    lines: list[int]
    single: bool


def looks_like_json(text: str) -> bool:
    return bool(_START.match(text))


def read(text: str, name: str, most: int | None = None) -> Document:
    """Reading stops at one record more than `most`, which is enough to refuse the text."""
    values, lines = [], []
    line, counted, position = 1, 0, _skip(text, 0)
    # A list is read element by element, so that each has its line.
    if is_list := text.startswith("[", position):
        position = _skip(text, position + 1)
    try:
        while position < len(text) and not (is_list and text[position] == "]"):
            line, counted = line + text.count("\n", counted, position), position
            value, end = _DECODER.raw_decode(text, position)
            values.append(value)
            lines.append(line)
            if most is not None and len(values) > most:
                return Document(values, lines, single=False)
            position = _past_comma(text, _skip(text, end)) if is_list else _skip(text, end)
        if is_list and text[position:].rstrip() != "]":
            raise json.JSONDecodeError("expecting the end of the list and the file", text, position)
    except json.JSONDecodeError as error:
        place = f"{name}, line {error.lineno}, column {error.colno}"
        raise QueryError(f"{place}: broken JSON: {error.msg.lower()}") from None
    except RecursionError:
        raise QueryError(f"{name}, line {line}: JSON is nested too deeply") from None
    except ArithmeticError:
        raise QueryError(f"{name}, line {line}: a number is too large") from None
    except ValueError as error:
        raise QueryError(f"{name}, line {line}: {str(error).split(';')[0]}") from None
    if not (values or is_list):
        raise QueryError(f"{name} is empty")
    single = len(values) == 1 and not (is_list or name.endswith(".jsonl"))
    return Document(values, lines, single)


def plain(value: Any) -> Any:
    """An id as JSON can hold it: NaN is None, and a numpy number a Python one."""
    value = value.item() if hasattr(value, "dtype") else value
    if isinstance(value, float):
        return value if isfinite(value) else None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    is_missing = type(value).__name__ in ("NAType", "NaTType")
    return None if is_missing else value if isinstance(value, str | int | None) else str(value)


def write(value: Any, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent, default=str)
    # Half of a surrogate pair can come in through JSON, and can leave only as an escape.
    return text.encode(errors="backslashreplace").decode()


def _skip(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position


def _past_comma(text: str, position: int) -> int:
    if text.startswith("]", position):
        return position
    if not text.startswith(",", position):
        raise json.JSONDecodeError("expecting ',' delimiter", text, position)
    if text.startswith("]", following := _skip(text, position + 1)):
        raise json.JSONDecodeError("expecting value", text, following)
    return following


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        seen: set[str] = set()
        for name, _ in pairs:
            if name in seen:
                raise ValueError(f'the key "{name}" is given twice')
            seen.add(name)
    return result


_DECODER = json.JSONDecoder(
    parse_float=Decimal, parse_constant=lambda _: None, object_pairs_hook=_object
)
