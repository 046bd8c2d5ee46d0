"""The words and signs of a line, even of one that is half typed and does not parse."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple, TypeAlias

from ccp.language.syntax import terminal, unquoted
from ccp.rules.statements import CONSTRAINT_KINDS

Kind: TypeAlias = Literal[
    "comment", "section", "declaration", "keyword", "sign", "name", "value", "number", "variable"
]

# Each sign or word of the grammar, under its usual spelling.
_SPELLINGS = {"and": "∧", "in": "∈", "over": "≻", "{": "<", "}": ">", "+-": "±", "+/-": "±"}
_KEYWORDS = ("by", "others", "rating", *CONSTRAINT_KINDS)
_NUMBER = re.compile(r"[-\d.<\s]+")
_IS, _IN = re.compile(r"\s*[=∈]"), re.compile(r"\s+in\b", re.IGNORECASE)
# An indented line of bare values goes on with a set that a line above has opened.
_REST_OF_SET = re.compile(
    r'\s(?:[^<>{"=∈#]|"[^"]*")*+(?:>\s*(?:$|[#∧≻|)]|(?:and|over|by)\b)|$|#)', re.IGNORECASE
)


class Token(NamedTuple):
    """`meaning` is a name or value without quotes, or else the usual spelling: `≻` for `over`."""

    kind: Kind
    meaning: str
    start: int
    end: int


@cache
def _pattern() -> re.Pattern[str]:
    member = terminal("MEMBER").pattern
    return re.compile(rf'(?P<comment>#.*)|(?P<word>{member}|\w+|\$)|(?P<unclosed>".*)|\+/?-|\S')


@lru_cache(maxsize=1 << 16)
def tokens(line: str) -> tuple[Token, ...]:
    found: list[Token] = []
    at, in_set = 0, bool(_REST_OF_SET.match(line))
    while part := _pattern().search(line, at):
        token = _token(part, found[-1] if found else None, in_set)
        if token.kind == "sign" and token.meaning in ("<", ">", "≻", "|"):
            in_set = token.meaning == "<"
        found.append(token)
        at = token.end
    return tuple(found)


def _token(part: re.Match[str], last: Token | None, in_set: bool) -> Token:
    line, text, (start, end) = part.string, part[0], part.span()
    if part["comment"]:
        return Token("comment", text, start, end)
    if not last and (header := terminal("SECTION").match(line, start)):
        return Token("section", header[0], start, header.end())
    if part["unclosed"]:
        return Token("value", text[1:], start, end)
    if not part["word"]:
        is_over = text == ">" and not in_set
        return Token("sign", "≻" if is_over else _SPELLINGS.get(text, text), start, end)
    word = text.lower()
    is_value = last is not None and last.kind == "sign" and last.meaning in ("=", "<", ",")
    if _IS.match(line, end) or (not is_value and _IN.match(line, end)):
        return Token("name", unquoted(text), start, end)
    if not is_value and word in _SPELLINGS:
        return Token("sign", _SPELLINGS[word], start, end)
    if not is_value and word in _KEYWORDS and not (last and last.kind == "declaration"):
        return Token("keyword", word, start, end)
    if not last and terminal("KEYWORD").fullmatch(text):
        return Token("declaration", word, start, end)
    if text.startswith("$"):
        return Token("variable", text, start, end)
    return Token("number" if _NUMBER.fullmatch(text) else "value", unquoted(text), start, end)
