"""A few statements of a large file, read without the rest. Lines count from 0 here."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from attrs import evolve

from ccp.errors import Problem
from ccp.language.parser import parse_leniently
from ccp.language.syntax import terminal
from ccp.language.tokens import Token, tokens
from ccp.rules.ruleset import RuleSet
from ccp.rules.statements import Statement

LINE_END = re.compile(r"\r\n?|\n")


@lru_cache(maxsize=8)
def lines_of(text: str) -> Sequence[str]:
    """Without their ends, and as editors count them: `str.splitlines` knows more kinds of end."""
    return LINE_END.split(text)


def code_of(line: str) -> list[Token]:
    return [token for token in tokens(line) if token.kind != "comment"]


def starts_statement(lines: Sequence[str], number: int) -> bool:
    return bool(code_of(lines[number])) and not continues_statement(lines, number)


def continues_statement(lines: Sequence[str], number: int) -> bool:
    """Whether a line starts with a sign, or is indented after a comma."""
    line = lines[number]
    if any(t.kind == "sign" and t.meaning in ("∧", "|", "≻") for t in tokens(line)[:1]):
        return True
    above = (code_of(lines[n]) for n in reversed(range(number)))
    last = next(filter(None, above), [])[-1:] if line.startswith((" ", "\t")) else []
    return any(token.kind == "sign" and token.meaning == "," for token in last)


def statement_at(lines: Sequence[str], number: int) -> range:
    """The lines of the statement that this line is in or below, with the comments below it."""
    above = (n for n in reversed(range(number + 1)) if starts_statement(lines, n))
    below = (n for n in range(number + 1, len(lines)) if starts_statement(lines, n))
    return range(next(above, 0), next(below, len(lines)))


def header_above(lines: Sequence[str], number: int) -> int | None:
    is_header = terminal("SECTION").match
    return next((n for n in reversed(range(number)) if is_header(lines[n].lstrip())), None)


def changed(old: Sequence[str], new: Sequence[str]) -> tuple[range, range]:
    """The lines, in each text, of the statements from the first difference to the last."""
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[~n] != new[~n]), shorter - head)
    first = min(statement_at(lines, min(head, len(lines) - 1)).start for lines in (old, new))
    while tail and not all(starts_statement(lines, len(lines) - tail) for lines in (old, new)):
        tail -= 1
    return range(first, len(old) - tail), range(first, len(new) - tail)


def excerpt(
    lines: Sequence[str], wanted: range, file: str = "<rules>"
) -> tuple[RuleSet, list[Problem]]:
    """The wanted lines under their header, with the file's declarations, all in their places."""
    is_declaration = terminal("KEYWORD").match
    declarations = [n for n, line in enumerate(lines) if is_declaration(line.lstrip())]
    kept = {*wanted, *(n for start in declarations for n in statement_at(lines, start))}
    headers = {header_above(lines, start) for start in (wanted.start, *declarations)}
    numbers = sorted(kept | {n for n in headers if n is not None})
    rules, problems = parse_leniently("".join(f"{lines[n]}\n" for n in numbers), file)
    true_line = {line: number + 1 for line, number in enumerate(numbers, 1)}
    statements = (_at(true_line.get(s.line, 0), s) for s in rules.statements)
    return RuleSet(statements), [p._replace(line=true_line.get(p.line, 0)) for p in problems]


def reparsed(rules: RuleSet, text: str, edited: str, file: str) -> tuple[RuleSet, list[Problem]]:
    """What `parse_leniently` gives for an edit of the text of these rules, only sooner."""
    before, after = lines_of(text), lines_of(edited)
    old, new = changed(before, after)
    touched = (*before[old.start : old.stop], *after[new.start : new.stop])
    # A header or a declaration has a say in other lines.
    if any(
        terminal(name).match(line.lstrip()) for line in touched for name in ("SECTION", "KEYWORD")
    ):
        return parse_leniently(edited, file)
    part, problems = excerpt(after, new, file)
    statements = [
        *(s for s in rules.statements if s.line <= old.start),
        *(s for s in part.statements if s.line - 1 in new),
        *(_at(s.line + len(new) - len(old), s) for s in rules.statements if s.line > old.stop),
    ]
    return RuleSet(statements), problems


def _at(line: int, statement: Statement) -> Statement:
    if line == statement.line:
        return statement
    return evolve(statement, origin=statement.origin._replace(line=line))
