"""From rule objects to text, in the one canonical layout."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from ccp.io import files
from ccp.rules.ruleset import RuleSet
from ccp.rules.selectors import (
    AllOf,
    Member,
    Members,
    Range,
    Selector,
    Variable,
    VariableRange,
    are_simple,
)
from ccp.rules.statements import Constraint, Declaration, Preference, Rule, Section, Statement
from ccp.rules.values import canonical

WIDTH = 80
INDENT = "    "
MOST_SIDES = 6

_BARE = re.compile(r"-?[0-9]+(\.[0-9]+)?|\w+|[^\W\d]\w*([-/]\w+)+|after\.\w+")
_RESERVED = {"and", "in", "over", "by", "others"}
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


class _Signs(NamedTuple):
    both: str
    within: str
    over: str
    plus_minus: str


_SYMBOLS, _WORDS = _Signs("∧", "∈", "≻", "±"), _Signs("and", " in ", "over", "+-")
# A comma, and a space, after which a long line may break. Quoting keeps them out of users' text.
_COMMA, _SPACE = "\0", "\1"


def dumps(rules: RuleSet, *, ascii: bool = False, as_typed: bool = False) -> str:
    """The text of a rule file. `as_typed` leaves statements that were read as they were."""
    signs = _WORDS if ascii else _SYMBOLS
    lines: list[str] = []
    previous = None
    for statement in rules.statements:
        if isinstance(statement, Section) and type(previous) not in (Statement, type(None)):
            lines.append("")
        if as_typed and statement.origin.text.strip():
            lines.append(statement.origin.text)
        elif (text := _block(statement, signs)) or (lines and lines[-1]):
            lines.append(text)
        previous = statement
    return "\n".join(lines).rstrip("\n") + "\n" if lines else ""


def save(rules: RuleSet, path: files.PathLike, *, ascii: bool = False) -> None:
    """Write a rule file, replacing any old one in a single step."""
    files.write_atomically(path, dumps(rules, ascii=ascii))


def one_line(statement: Statement, *, most: int | None = None) -> str:
    """A statement without its comment. `most` shortens long sets and chains, for display only."""
    return _unmarked(_flat(_clauses(statement, _SYMBOLS, most)))


def selector_text(selector: Selector, most: int | None = None) -> str:
    return _unmarked(_selector(selector.name, selector.members, _SYMBOLS.within, most))


@lru_cache(maxsize=1 << 14)
def quoted(text: str) -> str:
    """A name or value, in quotes where it needs them."""
    # Dotless and dotted i match "i" in the grammar's case-blind keywords.
    if _BARE.fullmatch(text) and re.sub("[ıİ]", "i", text).casefold() not in _RESERVED:
        return text
    return _in_quotes(text)


def _in_quotes(text: str) -> str:
    return (
        '"' + "".join(_ESCAPES.get(c) or (c if c.isprintable() else _code(c)) for c in text) + '"'
    )


def _code(character: str) -> str:
    point = ord(character)
    return f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}"


def member_text(member: Member | Decimal) -> str:
    if type(member) is str:
        return quoted(member)
    if isinstance(member, Range | VariableRange):
        low, high = ("" if end is None else member_text(end) for end in (member.low, member.high))
        return f"{low}..{'' if member.includes_high else '<'}{high}"
    if isinstance(member, Variable):
        is_word = re.fullmatch(r"[^\W\d]\w*", member.name)
        return f"${member.name if is_word else _in_quotes(member.name)}"
    return "?" if member is None else canonical(member)


def _set(members: Members, most: int | None) -> str:
    shown: Sequence[Any] = members[:most]
    is_bare = are_simple(shown) and (
        "".join(shown).isdigit() or _RESERVED.isdisjoint(map(str.lower, shown))
    )
    text = _COMMA.join(shown if is_bare else map(member_text, shown))
    return (
        f"<{text}>"
        if len(shown) == len(members)
        else f"<{text}{_COMMA}… {len(members) - len(shown):,} more>"
    )


def _selector(name: str, members: Members, within: str, most: int | None = None) -> str:
    if len(members) > 2:
        return f"{quoted(name)}{within}{_set(members, most)}"
    return _short_selector(name, members, within, most)


@lru_cache(maxsize=1 << 14)
def _short_selector(name: str, members: Members, within: str, most: int | None) -> str:
    if len(members) == 1 and not isinstance(members[0], Range | VariableRange):
        return f"{quoted(name)}={member_text(members[0])}"
    return f"{quoted(name)}{within}{_set(members, most)}"


def _joined(selectors: Iterable[Selector], signs: _Signs, most: int | None) -> list[str]:
    """Each starts with the sign that joins it, but for the first."""
    parts, sign = [], ""
    for selector in selectors:
        parts.append(sign + _selector(selector.name, selector.members, signs.within, most))
        sign = f"{signs.both} "
    return parts


def _preference(preference: Preference, signs: _Signs, most: int | None) -> list[str]:
    sides, parts, sign, over = preference.sides, [], "", f"{signs.over} "
    is_cut = most is not None and len(sides) > MOST_SIDES
    for side in (*sides[:2], sides[-1]) if is_cut else sides:
        if not isinstance(side, AllOf):
            text = _selector(preference.attribute, side, signs.within, most) if side else "others"
        else:
            text = " ".join(_joined(side.selectors, signs, most))
            text = f"({text})" if len(side.selectors) > 1 else text
        parts.append(sign + text)
        sign = over
    if is_cut:
        parts.insert(2, f"{over}… {len(sides) - 3:,} more sides")
    if preference.deviation is not None:
        mean = points_text(preference.strength) if preference.strength else ""
        parts[-1] += f" by {mean}{signs.plus_minus}{points_text(preference.deviation)}"
    elif preference.strength is not None:
        parts[-1] += f" by {points_text(preference.strength)}"
    return parts


points_text = lru_cache(maxsize=1 << 12)(canonical)


def _clauses(statement: Statement, signs: _Signs, most: int | None = None) -> list[list[str]]:
    """A statement as clauses, each as the parts that may start a line."""
    if isinstance(statement, Section):
        general = "ranking" if statement.ranking else "everyone"
        return [[f"[{general}]" if statement.user is None else f"[user {quoted(statement.user)}]"]]
    if isinstance(statement, Declaration):
        entries = (
            _selector(e.name, e.members, "=") if isinstance(e, Selector) else member_text(e)
            for e in statement.entries
        )
        return [[f"{statement.keyword} {f',{_SPACE}'.join(entries)}".rstrip()]]
    if isinstance(statement, Constraint):
        first, *rest = _joined(statement.selectors, signs, most)
        clauses = [[f"{statement.kind} {first}", *rest]]
    elif not isinstance(statement, Rule):
        return []
    elif (shift := statement.shift) is not None:
        clauses = [[f"rating {'-' if shift < 0 else '+'}{points_text(shift.copy_abs())}"]]
    else:
        clauses = [_preference(p, signs, most) for p in statement.preferences]
    for clause in clauses[1:]:
        clause[0] = f"{signs.both} {clause[0]}"
    if statement.conditions:
        clauses[0][0] = f"| {clauses[0][0]}"
        clauses.insert(0, _joined(statement.conditions, signs, most))
    return clauses


def _flat(clauses: Iterable[list[str]]) -> str:
    return " ".join(map(" ".join, clauses))


def _unmarked(text: str) -> str:
    return text.replace(_COMMA, ",").replace(_SPACE, " ")


def _block(statement: Statement, signs: _Signs) -> str:
    clauses = _clauses(statement, signs)
    text = _flat(clauses)
    text = _unmarked(text if len(text) <= WIDTH else "\n".join(_wrapped(clauses)))
    if statement.comment is not None:
        text += ("  " if text else "") + _comment(statement.comment)
    inner_comments = statement.origin.inner_comments
    return "\n".join([*map(_comment, inner_comments), text]) if inner_comments else text


def _comment(text: str) -> str:
    return "#" + text.replace("\n", " ").replace("\r", " ").rstrip()


def _wrapped(clauses: list[list[str]]) -> list[str]:
    """A line for each clause; more where a clause, and then a set, is too long."""
    lines: list[str] = []
    for clause in clauses:
        room = 0
        for part in clause:
            if len(part) < room:
                lines[-1] += f" {part}"
            elif len(line := INDENT + part if lines else part) <= WIDTH:
                lines.append(line)
            else:
                lines += _broken(line)
            room = WIDTH - len(lines[-1])
    return lines


def _broken(line: str) -> Iterator[str]:
    """After the last mark that fits, or else the first one."""
    marks, start, indent = line.replace(_SPACE, _COMMA), 0, ""
    while len(line) > (limit := start + WIDTH - len(indent)):
        end = marks.rfind(_COMMA, start, limit) + 1 or marks.find(_COMMA, start) + 1
        if not end:
            break
        yield indent + line[start:end].rstrip(_SPACE)
        start, indent = end, INDENT * 2
    yield indent + line[start:]
