"""Finding rules by what they name. `ccp show` and the workbench both search this way."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from functools import cache
from typing import TypeAlias

from ccp.authoring.findings import CONDITION, HISTORY, SIDE, mentions_in
from ccp.authoring.labels import Labels, label
from ccp.language.printer import member_text
from ccp.language.syntax import read_range
from ccp.rules.membership import MemberIndex, common
from ccp.rules.selectors import Members, Range, variables
from ccp.rules.statements import AFTER, Constraint, Rule
from ccp.rules.values import ITEM, canonical, fold, key, number, ungrouped

Test: TypeAlias = Callable[[Rule | Constraint], bool]

_TERM = re.compile(r'(?:"[^"]*"?|\s*=\s*|[^\s"=])+')


def searching(text: str, labels: Labels) -> Test:
    """A line is found if it meets every term: `name=value`, a number, or part of a word."""
    terms = [term.replace('"', "") for term in _TERM.findall(text)]
    tests = [naming(term, labels) if "=" in term else _having(key(term), labels) for term in terms]
    return lambda line: all(test(line) for test in tests)


def naming(term: str, labels: Labels, roles: Collection[str] = (CONDITION, HISTORY, SIDE)) -> Test:
    """`mood` finds the lines that name this column, and `mood=sad` those that hold this value."""
    name, _, value = term.partition("=")
    column, asked = key(name), ungrouped(key(value))

    @cache
    def holds(role: str, name: str, members: Members) -> bool:
        if (
            not asked
            and CONDITION in roles
            and column in (fold(v.name) for v in variables(members))
        ):
            return True
        if role not in roles or column not in names_of(role, name):
            return False
        return not asked or _holds(name, members, asked, labels)

    def test(line: Rule | Constraint) -> bool:
        if column == "user" and line.user is not None and asked in ("", fold(line.user)):
            return True
        return any(holds(*mention[:3]) for mention in mentions_in(line))

    return test


def names_of(role: str, name: str) -> tuple[str, ...]:
    """`after.genre` answers to `genre` too, and `after` to `item`."""
    column = fold(name)
    if role != HISTORY:
        return (column,)
    return (AFTER if column == ITEM else f"{AFTER}.{column}"), column


def _holds(name: str, members: Members, asked: str, labels: Labels) -> bool:
    folded = [ungrouped(fold(m)) if isinstance(m, str) else m for m in members]
    if span := read_range(asked.strip("<>")):
        return bool(common(folded, [span]))
    if MemberIndex(folded).holds(None if asked == "?" else asked):
        return True
    named = (fold(label(labels, name, m) or "") for m in members if labels and isinstance(m, str))
    # Nobody types a whole title, but a number is an id.
    is_partial = fold(name) == ITEM and number(asked) is None
    return any(asked in text if is_partial else asked == text for text in named)


def _having(word: str, labels: Labels) -> Test:
    """A number must be a whole value or the end of a range, so it finds no strength."""
    is_number = number(word) is not None

    def found_in(text: str) -> bool:
        return word == fold(text) if is_number else word in fold(text)

    @cache
    def has(role: str, name: str, members: Members) -> bool:
        texts = [*names_of(role, name), *(variable.name for variable in variables(members))]
        for member in members:
            if isinstance(member, str):
                texts += [member, label(labels, name, member) or ""]
            elif isinstance(member, Range):
                texts += [canonical(end) for end in (member.low, member.high) if end is not None]
                texts.append(member_text(member))
        return any(map(found_in, texts))

    def test(line: Rule | Constraint) -> bool:
        keyword = (
            line.kind if isinstance(line, Constraint) else "" if line.preferences else "rating"
        )
        own = (keyword, line.user or "", "" if is_number else line.remark)
        return any(map(found_in, own)) or any(has(*mention[:3]) for mention in mentions_in(line))

    return test
