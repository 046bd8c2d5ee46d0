"""A shortcut for long files: Lark takes a run of lines in the usual layout as one token.

It adds nothing to the language; without it, the same text is read sign by sign. A plain rule starts
in the first column, and has no parentheses, no ±, and no comment but at its end.
"""

from __future__ import annotations

import re
from functools import cache, lru_cache

from ccp.language.building import preference
from ccp.language.syntax import members_in, unquoted
from ccp.rules.selectors import OTHERS, Members, Selector, Span
from ccp.rules.statements import Preference

# Lark has found the text valid, so these patterns can be loose.
_CODE = r'(?:[^"#|\n]++|"[^"]*+"|\n(?= ))*+'
# The whole text, the conditions with their bar, what follows them, and the comment.
LINES = re.compile(rf"(({_CODE}\| *+)?+({_CODE})(#.*+)?)\n")

_SELECTOR = (
    r'([-.\w]++|"[^"]*+") *+(?:[=∈]|in) *+(?:<((?:[^">]++|"[^"]*+")*+)>|("[^"]*+"|[^\s∧≻|]++))'
)
_CONDITIONS = re.compile(rf"({_SELECTOR})\s*+(?:∧|and|\|)\s*+")
_SIDES = re.compile(
    rf"(({_SELECTOR}|others)\s*+(?:([≻>]|over)|(?:by ++([\d.]++)\s*+)?(?:∧|and)?)\s*+)"
)
_MORE_THAN_WORDS = re.compile(r'[".? ]')
_SHIFT = re.compile(r" *rating *([-+][\d.]+) *")


class Parts:
    """Reads the halves of rules. A file repeats them, and equal ones can be one object."""

    def __init__(self) -> None:
        self.conditions, self.outcome = cache(self._conditions), cache(self._outcome)
        self._condition = cache(self._new_condition)

    def _conditions(self, text: str) -> tuple[Selector, ...]:
        return tuple(
            [self._condition(m.span(1), *m.group(2, 3, 4)) for m in _CONDITIONS.finditer(text)]
        )

    def _new_condition(self, span: tuple[int, int], name: str, several: str, one: str) -> Selector:
        return Selector(unquoted(name), _members(several or one), span=Span(*span))

    def _outcome(self, text: str, offset: int) -> tuple[tuple[Preference, ...], str | None]:
        """The preferences, or the shift, that stand at this offset of a rule."""
        if shift := _SHIFT.fullmatch(text):
            return (), shift[1]
        preferences = []
        names: list[str | None] = []
        sides: list[Members] = []
        spans: list[Span] = []
        for whole, side, name, several, one, goes_on, strength in _SIDES.findall(text):
            names.append(unquoted(name) if name else None)
            sides.append(_members(several or one) if name else OTHERS)
            spans.append(_span(offset, offset + len(side)))
            offset += len(whole)
            if not goes_on:
                preferences.append(preference(names, sides, spans, strength or None))
                names, sides, spans = [], [], []
        return tuple(preferences), None


def _members(text: str) -> Members:
    """Plain words need no closer look: a rule makes its values canonical."""
    return _members_in(text) if _MORE_THAN_WORDS.search(text) else tuple(text.split(","))


_members_in = lru_cache(maxsize=1 << 10)(members_in)
_span = lru_cache(maxsize=1 << 14)(Span)
