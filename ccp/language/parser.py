"""From text to a RuleSet, with every error of the file reported together."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from lark import Token, UnexpectedInput
from lark.utils import TextSlice

from ccp.errors import FileError, Problem, RuleError
from ccp.io import files
from ccp.language.syntax import Picked, Ranked, lark, section_user, terminal, unquoted
from ccp.rules.ruleset import RuleSet
from ccp.rules.statements import Declaration, Origin, Preference, Rule, Section, Selector, Statement
from ccp.rules.values import canonical, key

MAX_PROBLEMS = 200
# A file up to this size is read whole, so that each of its errors is reported at once.
SMALL_FILE = 20_000

_HEADER_START = re.compile(r"\n[ \t\xa0]*(?=\[)")
_NEXT_STATEMENT = re.compile(r"\n(?![ \t]*(?:[∧|≻#\n]|(?:and|over)\b))(?<!,\n)", re.IGNORECASE)
_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"|#(.*)')


def parse(text: str, file: str = "<rules>", *, users: Collection[str] | None = None) -> RuleSet:
    """Read rules from text. With `users`, other users' sections may be left unread."""
    rules, problems = parse_leniently(text, file, users)
    if problems:
        raise RuleError(*problems)
    return rules


def parse_leniently(
    text: str, file: str, users: Collection[str] | None = None
) -> tuple[RuleSet, list[Problem]]:
    """The statements that are sound, and what is wrong with the others."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    reader = _Reader(text if text.endswith("\n") else text + "\n", file)
    if users is None or len(text) <= SMALL_FILE:
        reader.read(0, len(reader.text))
    else:
        reader.read_for(users)
    rules = reader.finish()
    if reader.problems and re.search(r"\.(csv|tsv|jsonl?|dat)(\.gz)?$", file, re.IGNORECASE):
        raise FileError(f"{file} is not a rule file; are the arguments swapped?")
    return rules, sorted(reader.problems, key=lambda problem: (problem.line, problem.column))


def load(path: files.PathLike, *, users: Collection[str] | None = None) -> RuleSet:
    """Read a rule file; `-` is standard input."""
    return parse(files.read_text(path), files.display_name(path), users=users)


class _Reader:
    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = text, file
        self.statements: list[Statement] = []
        self.problems: list[Problem] = []
        self.user: str | None = None

    def finish(self) -> RuleSet:
        try:
            return RuleSet(self.statements)
        except RuleError as error:
            self.problems += error.problems
            faulty = {problem.line for problem in error.problems}
            return RuleSet(s for s in self.statements if s.line not in faulty)

    def read_for(self, users: Collection[str]) -> None:
        text = self.text
        starts = [found.end() for found in _HEADER_START.finditer(text)]
        general_end = starts[0] if starts else len(text)
        self.read(0, text.rfind("\n", 0, general_end) + 1)
        # Unless these are declared, one user's rules can change what another's mean.
        declared = {s.keyword for s in self.statements if isinstance(s, Declaration)}
        independent = declared >= {"method", "context", "attributes", "unknown"}
        header, unread = terminal("SECTION").match, None
        for start in starts:
            found = header(text, start)
            if not (independent and found) or canonical(section_user(found[0])) in users:
                unread = unread or start
            elif unread:
                self.read(unread, text.rfind("\n", 0, start) + 1)
                unread = None
        if unread:
            self.read(unread, len(text))

    def read(self, start: int, end: int) -> None:
        """Read a stretch of whole lines. After an error, go on with the next statement."""
        while start < end and len(self.problems) < MAX_PROBLEMS:
            try:
                parsed: Any = lark().parse(TextSlice(self.text, start, end))
            except UnexpectedInput as error:
                start = self._recover(error, start, end)
            else:
                self._collect(parsed, start)
                return

    def _recover(self, error: UnexpectedInput, start: int, end: int) -> int:
        from ccp.language.diagnostics import describe

        at = error.pos_in_stream or start
        self._report(at, *describe(error, self._line_at(at)))
        before = [found.end() for found in _NEXT_STATEMENT.finditer(self.text, start, at + 8)]
        if whole := [position for position in before if position <= at]:
            self.read(start, whole[-1])
        after = _NEXT_STATEMENT.search(self.text, at, end)
        return after.end() if after else end

    def _line_at(self, position: int) -> str:
        return self.text[self.text.rfind("\n", 0, position) + 1 : self.text.find("\n", position)]

    def _report(self, position: int, message: str, hint: str = "") -> None:
        line = self.text.count("\n", 0, position) + 1
        column = position - self.text.rfind("\n", 0, position)
        self.problems.append(
            Problem(message, self.file, line, column, self._line_at(position), hint)
        )

    def _collect(self, parsed: list[Any], start: int) -> None:
        line = self.text.count("\n", 0, start) + 1
        node = None
        for part in parsed:
            if type(part) is not Token or part.type != "END":
                node = part
                continue
            below = part.value.split("\n")[:-1]
            if node is not None:
                self._add(node, start, line, part.start_pos or 0, below.pop(0))
            for offset, text in enumerate(below, (part.end_line or 0) - len(below)):
                origin = Origin(self.file, offset, text)
                self.statements.append(Statement(comment=_comment(text), origin=origin))
            start, line = part.end_pos or 0, part.end_line or 0

    def _add(self, node: Any, start: int, line: int, end: int, rest: str) -> None:
        text = self.text[start:end]
        inner = (m[1].rstrip() for m in _COMMENT.finditer(text) if m[1] is not None)
        origin = Origin(self.file, line, text + rest, tuple(inner) if "#" in text else ())
        try:
            self.statements.append(self._build(node, comment=_comment(rest), origin=origin))
        except RuleError as error:
            self._report(end - len(text.lstrip()), str(error))

    def _build(self, node: Any, **written: Any) -> Statement:
        if type(node) is Token:
            self.user = section_user(node)
            return Section(self.user, **written)
        if type(node) is tuple:
            if self.user is not None:
                raise RuleError("declarations go above the first [user …] section")
            return Declaration(str(node[0]), tuple(map(_entry, node[1:])), **written)
        conditions = list(map(_selector, node.pop(0))) if type(node[0]) is list else []
        if type(node[0]) is Token:
            shift = "".join(node[0][len("rating") :].split()).replace("−", "-")
            return Rule(conditions, (), shift, self.user, **written)
        return Rule(conditions, map(self._preference, node), None, self.user, **written)

    def _preference(self, ranked: Ranked) -> Preference:
        names = [side.name for side in ranked.sides if side.members] or [ranked.sides[0].name]
        attribute = unquoted(names[0])
        for name in names[1:]:
            if name != names[0] and key(unquoted(name)) != key(attribute):
                self._report(
                    name.start_pos or 0,
                    f'a preference is over one attribute, but this has "{attribute}" and {name}',
                    'write one preference for each, joined by "∧"',
                )
        return Preference(attribute, [side.members for side in ranked.sides], ranked.strength)


def _comment(line_end: str) -> str | None:
    return line_end.strip()[1:] if "#" in line_end else None


def _selector(picked: Picked) -> Selector:
    return Selector(unquoted(picked.name), picked.members)


def _entry(entry: Any) -> Any:
    if isinstance(entry, Picked):
        return _selector(entry)
    return canonical(entry) or None if isinstance(entry, str) else entry
