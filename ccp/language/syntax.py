"""The Lark parser, and the step from its reductions to values."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, Token

from ccp.rules.selectors import (
    OTHERS,
    UNKNOWN,
    Member,
    Members,
    Range,
    Variable,
    VariableRange,
    are_simple,
)
from ccp.rules.values import canonical

_ESCAPE = re.compile(r'\\(["\\nrt]|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})')
_ENDS = re.compile(r'(\$"(?:[^"\\]|\\.)*"|.*?)[ \t]*(?:(\.\.<?)[ \t]*(.*))?')
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


class Picked(NamedTuple):
    """A selector as typed, and where it stands in the file. `others` has no members."""

    name: str
    members: Members
    start: int
    end: int


class Ranked(NamedTuple):
    """A preference as typed. Each side is the selectors that it joins."""

    sides: list[list[Picked]]
    strength: str | None
    deviation: str | None


class Ruled(NamedTuple):
    conditions: list[Picked]
    preferences: list[Ranked]
    shift: str | None


class Constrained(NamedTuple):
    conditions: list[Picked]
    kind: str
    selectors: list[Picked]


class Declared(NamedTuple):
    keyword: str
    entries: list[Member | Picked]


def grammar_text() -> str:
    here = Path(__file__).parent
    in_wheel, in_checkout = here / "ccp.lark", here.parents[1] / "grammar" / "ccp.lark"
    return (in_wheel if in_wheel.exists() else in_checkout).read_text(encoding="utf-8")


_parsers: dict[bool, Lark] = {}


def lark(plain: bool = False) -> Lark:
    """With `plain`, it is slower to build and far quicker on a long file."""
    if plain not in _parsers:
        shortcut = (Path(__file__).parent / "plain.lark").read_text("utf-8") if plain else ""
        _parsers[plain] = Lark(grammar_text() + shortcut, parser="lalr", transformer=_Reductions())
    return _parsers[plain]


@cache
def terminal(name: str) -> re.Pattern[str]:
    """A terminal of the grammar, so that no other pattern has to repeat it."""
    return re.compile(lark(plain=True in _parsers).get_terminal(name).pattern.to_regexp())


def unquoted(text: str) -> str:
    if text[0] != '"':
        return str(text)
    return _ESCAPE.sub(
        lambda m: chr(int(m[1][1:], 16)) if len(m[1]) > 1 else _CONTROLS.get(m[1], m[1]), text[1:-1]
    )


def section_of(header: str) -> tuple[str | None, bool]:
    """The user that a header names, and whether it is `[ranking]`."""
    inner = header[1:-1].strip()
    if inner[0] in "uU":
        return unquoted(inner[len("user") :].strip()), False
    return None, inner[0] in "rR"


@lru_cache(maxsize=1 << 16)
def _member(text: str) -> Member:
    if text == "?":
        return UNKNOWN
    if text[0] == '"' or not (".." in text or text[0] == "$"):
        return canonical(unquoted(text)) or UNKNOWN
    found = _ENDS.fullmatch(text)
    assert found
    first, dots, last = found.groups()
    if not dots:
        return _variable(first)
    low, high = (_variable(end) if end.startswith("$") else end or None for end in (first, last))
    if isinstance(low, Variable) or isinstance(high, Variable):
        return VariableRange(low, high, dots == "..")
    return Range(low, high, dots == "..")


def read_range(text: str) -> Range | None:
    """A range as a rule would have it, such as `2000..`; None for any other text."""
    found = _member(text) if ".." in text and terminal("MEMBER").fullmatch(text) else None
    return found if isinstance(found, Range) else None


def _variable(text: str) -> Variable:
    return Variable(canonical(unquoted(text[1:])) or "?")


def members_in(text: str) -> Members:
    """Of a list with commas."""
    words = text.replace(",", " ").split()
    if are_simple(words):
        return tuple(words)
    return tuple(map(_member, terminal("MEMBER").findall(text)))


@lru_cache(maxsize=1 << 14)
def _name_and_members(selector: str) -> tuple[str, Members]:
    name = terminal("NAME").match(selector)
    assert name
    rest = selector[name.end() :].lstrip()
    return unquoted(name[0]), members_in(rest[1:] if rest[0] in "=∈" else rest[len("in") :])


class _Reductions:
    """Called by Lark for each rule of the grammar. Nothing here can fail or keeps state."""

    def start(self, children: list[Any]) -> list[Any]:
        return children

    def conditions(self, selectors: list[list[Picked]]) -> list[Picked]:
        return [picked for joined in selectors for picked in joined]

    def rule(self, children: list[Any]) -> Ruled:
        conditions = children.pop(0) if type(children[0]) is list else []
        if type(children[0]) is not Token:
            return Ruled(conditions, children, None)
        return Ruled(
            conditions, [], "".join(children[0][len("rating") :].split()).replace("−", "-")
        )

    def constraint(self, children: list[Any]) -> Constrained:
        *conditions, kind, selectors = children
        return Constrained(conditions[0] if conditions else [], str(kind), selectors)

    def declaration(self, children: list[Any]) -> Declared:
        return Declared(str(children[0]), children[1:])

    def entry(self, children: list[Any]) -> Member | Picked:
        return _member(str(children[0])) if len(children) == 1 else self.selector(children)[0]

    def preference(self, children: list[Any]) -> Ranked:
        sides, strength, deviation = [], None, None
        for child in children:
            if type(child) is list:
                sides.append(child)
            elif child.type == "OTHERS":
                sides.append([Picked(str(child), OTHERS, child.start_pos, child.end_pos)])
            elif child.type == "NUMBER":
                strength = str(child)
            else:
                deviation = child.lstrip("±+/-").strip()
        return Ranked(sides, strength, deviation)

    def whole(self, children: list[Any]) -> list[Picked]:
        token = children[0]
        return [Picked(*_name_and_members(token.value), token.start_pos, token.end_pos)]

    def selector(self, children: list[Any]) -> list[Picked]:
        name, value = children
        if type(value) is Token:
            members, end = members_in(value), value.end_pos
        else:
            runs = (token for token in value if token.type == "MEMBERS")
            members, end = members_in(",".join(runs)), value[-1].end_pos
        return [Picked(unquoted(name), members, name.start_pos, end or 0)]

    def bracketed(self, children: list[list[Picked]]) -> list[Picked]:
        return children[0]

    set = start
