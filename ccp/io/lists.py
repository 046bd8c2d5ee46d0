"""Lists as Python, JSON and SQL write them into a cell: ['a', 'b'], ["a","b"] or {a,b}."""

from __future__ import annotations

import json
import re
from contextlib import suppress

BRACKETED = re.compile(r"\[[^{].*\]|\[\]|\{[^:]*\}", re.DOTALL)
_ELEMENT = re.compile(r"""u?'((?:[^'\\]|\\.)*+)'|u?"((?:[^"\\]|\\.)*+)"|([^,\s][^,]*)""")


def elements(cell: str) -> list[str]:
    """Of a cell that is BRACKETED."""
    return [
        bare or _unescaped(double) or single.replace("\\'", "'")
        for single, double, bare in _ELEMENT.findall(cell[1:-1])
        if bare != "None"
    ]


def _unescaped(text: str) -> str:
    if "\\" in text:
        with suppress(ValueError):
            return str(json.loads(f'"{text}"'))
    return text
