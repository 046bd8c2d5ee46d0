"""What can go wrong, in words meant for the person who can mend it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from typing import Literal, NamedTuple

SNIPPET_WIDTH = 100

on_command_line = ContextVar("on_command_line", default=False)
# What followed `ccp`, for advice that gives the whole command to run.
arguments: ContextVar[Sequence[str]] = ContextVar("arguments", default=())


class Problem(NamedTuple):
    """One finding in a rule file."""

    message: str
    file: str = ""
    line: int = 0
    column: int = 1
    snippet: str = ""
    hint: str = ""
    severity: Literal["error", "warning"] = "error"
    # How many characters from `column` on are at fault, and what would mend them if it is known.
    length: int = 0
    fix: str = ""

    def to_dict(self) -> dict[str, object]:
        return self._asdict()

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}: " if self.line else ""
        lines = [f"{place}{self.severity}: {self.message}"]
        if self.snippet:
            start = max(0, self.column - SNIPPET_WIDTH * 3 // 4)
            shown = self.snippet[start : start + SNIPPET_WIDTH]
            marks = "^" * max(1, min(self.length, SNIPPET_WIDTH // 4))
            lines += [f"    {printable(shown)}", " " * (3 + self.column - start) + marks]
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        return "\n".join(lines)


class CcpError(Exception):
    """The root of every error that a user's input can cause."""


class FileError(CcpError):
    """A file cannot be read or written."""


class RuleError(CcpError):
    """Rules or declarations are not valid. `problems` locates each fault."""

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        self.problems = [Problem(p) if isinstance(p, str) else p for p in problems]

    def __str__(self) -> str:
        return "\n".join(str(p) if p.line else p.message for p in self.problems)


class KeywordError(CcpError, TypeError):
    """A function was given a keyword that it does not have."""


class QueryError(CcpError):
    """A query is not valid. The message starts with the field at fault."""


class Contradiction(QueryError):
    """A query is well-formed, but says two things that cannot both hold."""


class TableError(CcpError):
    """A table cannot be understood."""


def option(flag: str, value: str | None = None) -> str:
    """An option as the caller would give it: `--dates seen=dmy`, or `dates="seen=dmy"`."""
    if on_command_line.get():
        return f"--{flag}" if value is None else f"--{flag} {shlex.quote(value)}"
    return {"for": "purpose"}.get(flag, flag.replace("-", "_")) + (
        "=" if value is None else f'="{value}"'
    )


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    spelled = {name.casefold(): name for name in known}
    found = get_close_matches(word.casefold()[:100], spelled, 1, cutoff)
    return spelled[found[0]] if found else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown `word`; empty if nothing is close."""
    found = closest(word, known)
    return f'; did you mean "{found}"?' if found else ""


def differ_in_digits_only(one: str, other: str) -> bool:
    """Such names, genre1 and genre2, are close without being typos of each other."""
    return re.sub(r"\d", "", one) == re.sub(r"\d", "", other)


def listed(words: Iterable[str], last: str = "and", most: int = 12) -> str:
    names = list(words)
    if len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """`text` with a space for each character that a terminal would act on."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text)
    )


def html_table(rows: Iterable[Iterable[object]]) -> str:
    """For notebooks. Every cell stays text."""
    from html import escape

    cells = (
        "".join(f'<td style="text-align:left">{escape(str(c))}</td>' for c in row) for row in rows
    )
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
