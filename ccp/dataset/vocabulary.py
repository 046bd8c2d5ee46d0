"""What a column's name hints at. The values decide wherever they can."""

from __future__ import annotations

import re

from ccp.rules.values import fold


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


RATING = _set("rating ratings stars score liked prediction predicted sentiment")
AVERAGE = _set("avg average mean")
TEXT = _set("review comment comments text description notes summary")
LABEL = _set("title name address url email phone")
COORDINATE = _set("latitude longitude lat lon lng")
TIME = _set("time timestamp date datetime ts at epoch unix created")
CALENDAR = _set("day weekday dow week month daypart daytime quarter position rank")
CONTEXT = _set("companion company mood weather time location season")
LIST = _set("genre genres category categories cuisine cuisines tags keywords")
ATTRIBUTE = LIST | _set(
    "director directors actor actors artist author brand language year decade runtime price"
)
ID = _set("id key code no nr sku asin isbn uuid")
CODE = ID | _set(
    "zip postcode zipcode postal director actor artist author genre category country city "
    "language brand type occupation"
)
QUANTITY = _set(
    "year decade age budget price cost temperature temp weight height length duration runtime "
    "minutes hour hours distance count size income amount revenue pages speed humidity km"
)
OF_CONTEXTS = CONTEXT | CODE | QUANTITY | CALENDAR

YES, NO = _set("1 yes y true"), _set("0 no n false")


def in_order(name: str) -> list[str]:
    """`movieYear` and `movie_year` both give movie and year."""
    return re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def names_a_quantity(name: str) -> bool:
    """`budget`, `n_steps` or `Number of Pages`."""
    words = in_order(name)
    return bool(QUANTITY.intersection(words)) or (
        len(words) > 1 and words[0] in ("n", "num", "number")
    )


def names_an_id(name: str) -> bool:
    """`household_id`, `artistID`, `StockCode`, `id_shop` or `albumid`."""
    words = in_order(name.removesuffix(":token")) or [""]
    return words[-1] in ID or words[0] == "id" or (len(words[-1]) > 5 and words[-1].endswith("id"))
