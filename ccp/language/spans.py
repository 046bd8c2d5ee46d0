"""Where the words of a statement stand in its text. Worked out only when someone asks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from ccp.language.syntax import terminal
from ccp.rules.selectors import Span

_SIGN = re.compile(r"\s*(?:[=∈]|in)", re.IGNORECASE)
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"|#(.*)')


def comments_in(text: str) -> Iterator[re.Match[str]]:
    """The first group of each is the comment without its `#`."""
    return (found for found in _STRING_OR_COMMENT.finditer(text) if found[1] is not None)


@cache
def _or_comment(name: str) -> re.Pattern[str]:
    return re.compile(f"#.*|(?P<word>{terminal(name).pattern})")


def spans_of(name: str, text: str, within: Span) -> list[Span]:
    """Each match of a terminal of the grammar, outside comments."""
    return [
        Span(*found.span()) for found in _or_comment(name).finditer(text, *within) if found["word"]
    ]


def name_span(text: str, selector: Span) -> Span:
    found = terminal("NAME").match(text, *selector)
    return Span(*found.span()) if found else selector


def member_spans(text: str, selector: Span) -> list[Span]:
    """One for each of the selector's members, in their order."""
    sign = _SIGN.match(text, name_span(text, selector).end, selector.end)
    return spans_of("MEMBER", text, Span(sign.end(), selector.end)) if sign else []


def within_line(text: str, span: Span) -> Span:
    """The part of a span that is on its first line, without spaces or a comment around it."""
    line = text[span.start : span.end].partition("\n")[0]
    comment = next(comments_in(line), None)
    code = line[: comment.start()] if comment else line
    return Span(span.start + len(code) - len(code.lstrip()), span.start + len(code.rstrip()))
