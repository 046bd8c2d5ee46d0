"""The Lark parser, and the step from its reductions to values."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, Token

from ccp.rules.statements import OTHERS, UNKNOWN, Member, Members, Range

_ESCAPE = re.compile(r'\\(["\\nrt]|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})')
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


class Picked(NamedTuple):
    """A selector as typed. `name` is its first token, which knows its place in the file."""

    name: Token
    members: Members


class Ranked(NamedTuple):
    """A preference as typed."""

    sides: list[Picked]
    strength: Token | None


def grammar_text() -> str:
    here = Path(__file__).parent
    in_wheel, in_checkout = here / "ccp.lark", here.parents[1] / "grammar" / "ccp.lark"
    return (in_wheel if in_wheel.exists() else in_checkout).read_text(encoding="utf-8")


@cache
def lark() -> Lark:
    return Lark(grammar_text(), parser="lalr", transformer=_Reductions())


@cache
def terminal(name: str) -> re.Pattern[str]:
    """A terminal of the grammar, so that no other pattern has to repeat it."""
    return re.compile(lark().get_terminal(name).pattern.to_regexp())


def unquoted(text: str) -> str:
    if text[0] != '"':
        return str(text)
    return _ESCAPE.sub(
        lambda m: chr(int(m[1][1:], 16)) if len(m[1]) > 1 else _CONTROLS.get(m[1], m[1]), text[1:-1]
    )


def section_user(header: str) -> str:
    return unquoted(header[1:-1].strip()[len("user") :].strip())


@lru_cache(maxsize=1 << 12)
def _member(text: str) -> Member:
    if text == "?":
        return UNKNOWN
    if text[0] == '"' or ".." not in text:
        return unquoted(text)
    low, high = text.split("..")
    return Range(low.strip() or None, high.lstrip("<").strip() or None, not high.startswith("<"))


class _Reductions:
    """Called by Lark for each rule of the grammar. Nothing here can fail or keeps state."""

    def start(self, children: list[Any]) -> list[Any]:
        return children

    conditions = rule = start

    def declaration(self, children: list[Any]) -> tuple[Any, ...]:
        return tuple(children)

    def entry(self, children: list[Any]) -> Member | Picked:
        return _member(str(children[0])) if len(children) == 1 else self.selector(children)

    def preference(self, children: list[Any]) -> Ranked:
        last = children[-1]
        strength = children.pop() if type(last) is Token and last.type == "NUMBER" else None
        return Ranked([c if type(c) is Picked else Picked(c, OTHERS) for c in children], strength)

    def selector(self, children: list[Any]) -> Picked:
        name, value = children
        return Picked(name, value if type(value) is tuple else (_member(str(value)),))

    def bracketed(self, children: list[Picked]) -> Picked:
        return children[0]

    def set(self, runs: list[Token]) -> Members:
        return tuple(map(_member, terminal("MEMBER").findall(",".join(runs))))
