"""A theme in words: "leans to A and B over C and D". Its comment says so, if it was mined."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ccp.errors import printable
from ccp.language.printer import selector_text
from ccp.rules.selectors import Selector
from ccp.rules.statements import STAMP, Rule, Side

_END = r"(?:“[^”]*”|[^;])+?"
_LEANING = re.compile(f"leans to ({_END}) over ({_END})(?:;|$)")
_NEEDS_QUOTES = re.compile(r"\bover\b|[;“]")


def leaning(liked: Sequence[str], disliked: Sequence[str]) -> str:
    return f"leans to {contrast(liked, disliked)}"


def contrast(liked: Sequence[str], disliked: Sequence[str]) -> str:
    return " over ".join(" and ".join(map(_name, end)) or "others" for end in (liked, disliked))


def _name(text: str) -> str:
    name = " ".join(printable(text).replace(STAMP, "(mined ").split())
    return f"“{name.replace('”', chr(34))}”" if _NEEDS_QUOTES.search(name) else name


def leaning_of(theme: Rule, is_reversed: bool) -> str:
    """For a rule with one preference. A user whose strength is negative leans the other way."""
    (preference,) = theme.preferences

    def words(side: Side) -> str:
        parts = (selector_text(Selector(*part), 2) for part in preference.parts(side))
        return " and ".join(parts) or "others"

    named = _LEANING.match(theme.remark)
    ends = named.groups() if named else (words(preference.sides[0]), words(preference.sides[-1]))
    return "leans to {} over {}".format(*(reversed(ends) if is_reversed else ends))
