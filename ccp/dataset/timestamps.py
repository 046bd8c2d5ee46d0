"""Dates as people write them, and the context that they give."""

from __future__ import annotations

import math
import re
from datetime import datetime, timedelta

PARTS = ("daypart", "day", "season", "year")

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_SEASONS = ("winter", "spring", "summer", "autumn")
_DAYPARTS = ["night"] * 5 + ["morning"] * 7 + ["afternoon"] * 5 + ["evening"] * 5 + ["night"] * 2
_FIELD = rf"(\d{{1,4}}|(?:{'|'.join(_MONTHS)})[a-z]*)"
_STAMP = re.compile(
    rf"{_FIELD}[-/., ]+{_FIELD}[-/., ]+(\d{{1,4}})"
    r"(?:[t, ]+(\d\d?):(\d\d)(?::(\d\d))?(?:[.,]\d+)? ?([ap]m)? ?(?:z|utc|[-+]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE | re.ASCII,
)
_CLOCK = re.compile(r"\d\d?:\d\d")
EPOCH = re.compile(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?", re.ASCII)
_COMPACT = re.compile(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", re.ASCII)
# Excel counts days; these fall in 1982 to 2064.
_SERIAL, _EXCEL_START = re.compile(r"[345]\d{4}(?:\.\d+)?", re.ASCII), datetime(1899, 12, 30)
UNIX_START = datetime(1970, 1, 1)


def read(text: str, order: str) -> tuple[datetime, bool] | None:
    """The time on the writer's clock, and whether it has an hour; None if it is no date.

    `order` settles only what the text leaves open, such as 01/02/2024.
    """
    if order == "clock" and _CLOCK.match(text):
        return read(f"1970-01-01 {text}", "ymd")
    if order == "unix" and (epoch := EPOCH.fullmatch(text)):
        return UNIX_START + timedelta(seconds=int(epoch[1])), True
    if order == "excel" and _SERIAL.fullmatch(text):
        return _EXCEL_START + timedelta(seconds=round(float(text) * 86400)), "." in text
    if not (found := _STAMP.fullmatch(_COMPACT.sub(r"\1-\2-\3", text))):
        return None
    first, second, third, hour, minute, seconds, half = (
        part and part.lower() for part in found.groups()
    )
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif first.isalpha() or (order == "mdy" and second.isdigit()):
        month, day, year = first, second, third
    elif second.isalpha() or order == "dmy":
        day, month, year = first, second, third
    else:
        return None
    if len(year) not in (2, 4):
        return None
    try:
        century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
        month_number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour or 0)
        start = datetime(century + int(year), month_number, int(day), hours)
        return start + timedelta(seconds=60 * int(minute or 0) + int(seconds or 0)), bool(hour)
    except ValueError:
        return None


def is_blank(text: str) -> bool:
    """Databases write 0 or 0000-00-00 where they have no date."""
    return not text.strip("0-/.: T")


def seconds(text: str, order: str) -> float:
    """Since 1970; NaN if the text is no date."""
    time = read(text, order)
    return (time[0] - UNIX_START).total_seconds() if time else math.nan


def parts(time: datetime, has_hour: bool) -> tuple[str, ...]:
    """A value for each of PARTS. Seasons are the northern ones, by whole months."""
    return (
        _DAYPARTS[time.hour] if has_hour else "",
        "weekend" if time.weekday() >= 5 else "weekday",
        _SEASONS[time.month % 12 // 3],
        str(time.year),
    )
