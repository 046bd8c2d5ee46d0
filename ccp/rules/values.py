"""Values are text. This is the one place that says when two spellings are one value."""

from __future__ import annotations

import re
from decimal import Decimal
from functools import lru_cache
from unicodedata import normalize

ITEM = "item"
DEFAULT_UNKNOWN = ("NA", "N/A", "NULL", "NaN", "\\N", "-1")

# Leading zeros make text: 007 is not 7. An exponent needs its sign, as programs write it,
# so that an id such as 1e3 stays text.
_DECIMAL = re.compile(r"-?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]\d{1,2})?", re.ASCII)
_NUMERIC = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?", re.ASCII)
_LOOKALIKES = str.maketrans({"\xa0": " ", "\u202f": " ", "\ufeff": None})


def canonical(value: object) -> str:
    """The spelling that `1`, `"1"` and `1.0` share."""
    if type(value) is str:
        return value if value.isalnum() and value.isascii() else _canonical(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Decimal) and value.is_finite() and abs(value.adjusted()) < 100:
        return _canonical(f"{value:f}")
    return _canonical(str(value))


@lru_cache(maxsize=1 << 14)
def _canonical(text: str) -> str:
    if not text.isascii():
        text = normalize("NFC", text.translate(_LOOKALIKES))
        if text.startswith("−") and _DECIMAL.fullmatch(text[1:]):
            text = "-" + text[1:]
    text = text.strip()
    if text.isdigit() or not _DECIMAL.fullmatch(text):
        return text
    plain = f"{Decimal(text):f}"
    plain = plain.rstrip("0").rstrip(".") if "." in plain else plain
    return "0" if plain == "-0" else plain


def fold(text: str) -> str:
    """Canonical text without regard to case."""
    return text.lower() if text.isascii() else normalize("NFC", text.casefold())


def key(name: object) -> str:
    """The form in which column names are compared."""
    return fold(canonical(name))


def number(text: str) -> Decimal | None:
    return Decimal(text) if _NUMERIC.fullmatch(text) else None


def amount(text: str) -> Decimal | None:
    """A number that a range can hold. It may carry a currency or percent sign."""
    return number(ungrouped(text.strip("$€£¥₹₩₽% ")))


def ungrouped(text: str) -> str:
    """85,000,000 as 85000000. Any other text stays as it is."""
    return canonical(text.replace(",", "")) if "," in text and _GROUPED.fullmatch(text) else text


def is_other_negative(text: str) -> bool:
    """Whether this value shows that -1 is a number in its column, not a marker."""
    return text[:1] == "-" and number(text) not in (None, -1, 0)


def exact(value: object) -> Decimal:
    """A number as it was written: 0.1 is one tenth."""
    found = number(canonical(value))
    if found is None:
        raise ValueError(f'"{value}" is not a number')
    return found
