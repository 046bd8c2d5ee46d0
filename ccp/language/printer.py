"""From rule objects to text, in the one canonical layout."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from ccp.io import files
from ccp.rules.ruleset import RuleSet
from ccp.rules.selectors import Member, Members, Range, Selector, Variable, VariableRange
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
# Where a long line may break. Quoting keeps this character out of users' text.
_BREAK = "\0"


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
    return " ".join(_flat(_clauses(statement, _SYMBOLS, most))).replace(_BREAK, "")


def selector_text(selector: Selector, most: int | None = None) -> str:
    return _selector(selector.name, selector.members, _SYMBOLS.within, most).replace(_BREAK, "")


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
    texts = [member_text(member) for member in members[:most]]
    if len(texts) < len(members):
        texts.append(f"… {len(members) - len(texts):,} more")
    return "<" + f",{_BREAK}".join(texts) + ">"


def _selector(name: str, members: Members, within: str, most: int | None = None) -> str:
    if len(members) == 1 and not isinstance(members[0], Range | VariableRange):
        return f"{quoted(name)}={member_text(members[0])}"
    return quoted(name) + within + _set(members, most)


def _joined(parts: Iterable[tuple[str, Members]], signs: _Signs, most: int | None) -> list[str]:
    first, *rest = (_selector(name, members, signs.within, most) for name, members in parts)
    return [first, *(f"{signs.both} {selector}" for selector in rest)]


def _named(selectors: Iterable[Selector]) -> list[tuple[str, Members]]:
    return [(selector.name, selector.members) for selector in selectors]


def _side(parts: list[tuple[str, Members]], signs: _Signs, most: int | None) -> str:
    if len(parts) > 1:
        return f"({' '.join(_joined(parts, signs, most))})"
    return _selector(*parts[0], signs.within, most) if parts else "others"


def _preference(preference: Preference, signs: _Signs, most: int | None) -> list[str]:
    sides = preference.sides
    is_cut = most is not None and len(sides) > MOST_SIDES
    shown = (*sides[:2], sides[-1]) if is_cut else sides
    first, *rest = (_side(preference.parts(side), signs, most) for side in shown)
    if is_cut:
        rest.insert(1, f"… {len(sides) - len(shown):,} more sides")
    parts = [first, *(f"{signs.over} {side}" for side in rest)]
    if preference.deviation is not None:
        mean = canonical(preference.strength) if preference.strength else ""
        parts[-1] += f" by {mean}{signs.plus_minus}{canonical(preference.deviation)}"
    elif preference.strength is not None:
        parts[-1] += f" by {canonical(preference.strength)}"
    return parts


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
        return [[f"{statement.keyword} {f', {_BREAK}'.join(entries)}".rstrip()]]
    if isinstance(statement, Constraint):
        first, *rest = _joined(_named(statement.selectors), signs, most)
        clauses = [[f"{statement.kind} {first}", *rest]]
    elif not isinstance(statement, Rule):
        return []
    elif (shift := statement.shift) is not None:
        clauses = [[f"rating {'-' if shift < 0 else '+'}{canonical(shift.copy_abs())}"]]
    else:
        clauses = [_preference(p, signs, most) for p in statement.preferences]
    for clause in clauses[1:]:
        clause[0] = f"{signs.both} {clause[0]}"
    if statement.conditions:
        clauses[0][0] = f"| {clauses[0][0]}"
        clauses.insert(0, _joined(_named(statement.conditions), signs, most))
    return clauses


def _flat(clauses: Iterable[list[str]]) -> list[str]:
    return [part for clause in clauses for part in clause]


def _block(statement: Statement, signs: _Signs) -> str:
    clauses = _clauses(statement, signs)
    text = " ".join(_flat(clauses)).replace(_BREAK, "")
    if len(text) > WIDTH:
        text = "\n".join(_wrapped(clauses))
    if statement.comment is not None:
        text += ("  " if text else "") + _comment(statement.comment)
    return "\n".join([*map(_comment, statement.origin.inner_comments), text])


def _comment(text: str) -> str:
    return "#" + text.replace("\n", " ").replace("\r", " ").rstrip()


def _wrapped(clauses: list[list[str]]) -> Iterator[str]:
    """A line for each clause; more where a clause, and then a set, is too long."""
    indent = ""
    for clause in clauses:
        line = indent
        for part in clause:
            if line.strip() and len(line) + 1 + len(part.replace(_BREAK, "")) > WIDTH:
                yield line
                line = INDENT
            line += " " if line.strip() else ""
            for piece in part.split(_BREAK):
                if line.strip() and len(line) + len(piece) > WIDTH:
                    yield line.rstrip()
                    line = INDENT * 2
                line += piece
        yield line
        indent = INDENT
