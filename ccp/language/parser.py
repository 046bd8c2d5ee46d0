"""From text to a RuleSet, with every error of the file reported together."""

from __future__ import annotations

import re
from typing import Any

from lark import Token, UnexpectedInput
from lark.utils import TextSlice

from ccp.errors import FileError, Problem, RuleError
from ccp.io import files
from ccp.language import plain
from ccp.language.building import MixedAttributes, fixed_selector, preference_of, selector
from ccp.language.needed import EVERYTHING, Needed, end_of_head, stretches
from ccp.language.spans import comments_in, within_line
from ccp.language.syntax import (
    Constrained,
    Declared,
    Picked,
    lark,
    section_of,
)
from ccp.rules.ruleset import RuleSet, missing_header
from ccp.rules.selectors import Span
from ccp.rules.statements import (
    Constraint,
    Declaration,
    Origin,
    Rule,
    Section,
    Statement,
)

MAX_PROBLEMS = 200
# A file up to this size is read whole, so that each of its errors is reported at once,
# and sign by sign, since the shortcut for plain rules takes longer to set up than it saves.
SMALL_FILE = 20_000

_NEXT_STATEMENT = re.compile(r"\n(?![ \t]*(?:[∧|≻#\n]|(?:and|over)\b))(?<!,\n)", re.IGNORECASE)
_WORD = re.compile(r'"[^"\n]*"|\w+|[^\s#]')


def parse(text: str, file: str = "<rules>", *, needed: Needed = EVERYTHING) -> RuleSet:
    """Read rules from text."""
    rules, problems = parse_leniently(text, file, needed)
    if problems:
        raise RuleError(*problems)
    return rules


def parse_leniently(
    text: str, file: str, needed: Needed = EVERYTHING
) -> tuple[RuleSet, list[Problem]]:
    """The statements that are sound, and what is wrong with the others."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = text if text.endswith("\n") else text + "\n"
    reader = _Reader(file, is_long=len(text) > SMALL_FILE)
    if needed == EVERYTHING or not reader.is_long:
        reader.read_stretch(text, 1)
    else:
        reader.read_stretch(text[: end_of_head(text)], 1)
        head = reader.finish()
        # A faulty head would have the tables read the wrong way.
        needed = needed._replace(after=None) if reader.problems else needed
        counted, line = 0, 1
        for start, end in stretches(text, head, needed):
            counted, line = start, line + text.count("\n", counted, start)
            reader.read_stretch(text[start:end], line)
    rules = reader.finish()
    if reader.problems and re.search(r"\.(csv|tsv|jsonl?|dat)(\.gz)?$", file, re.IGNORECASE):
        raise FileError(f"{file} is not a rule file; are the arguments swapped?")
    return rules, sorted(reader.problems, key=lambda problem: (problem.line, problem.column))


def load(path: files.PathLike) -> RuleSet:
    """Read a rule file; `-` is standard input."""
    return parse(files.read_text(path), files.display_name(path))


class _Reader:
    def __init__(self, file: str, is_long: bool) -> None:
        self.file, self.is_long = file, is_long
        self.statements: list[Statement] = []
        self.problems: list[Problem] = []
        self.section = Section()
        self._parts = plain.Parts()

    def finish(self) -> RuleSet:
        try:
            return RuleSet(self.statements)
        except RuleError as error:
            self.problems += map(_over_its_line, error.problems)
            faulty = {problem.line for problem in error.problems}
            self.statements = [s for s in self.statements if s.line not in faulty]
            return RuleSet(self.statements)

    def read_stretch(self, text: str, first_line: int) -> None:
        """Whole lines of the file. In a slice of it, Lark would count the lines above each time."""
        self.text, self._first_line = text, first_line
        self._counted, self._line = 0, first_line
        self._read(0, len(text))

    def _read(self, start: int, end: int) -> None:
        """Read a stretch of whole lines. After an error, go on with the next statement."""
        while start < end and len(self.problems) < MAX_PROBLEMS:
            try:
                parsed: Any = lark(plain=self.is_long).parse(TextSlice(self.text, start, end))
            except UnexpectedInput as error:
                start = self._recover(error, start, end)
            else:
                self._collect(parsed, start)
                return

    def _recover(self, error: UnexpectedInput, start: int, end: int) -> int:
        from ccp.language.diagnostics import diagnose

        at = error.pos_in_stream or start
        problem = diagnose(error, self._line_at(at))
        self.problems.append(problem._replace(file=self.file, line=self._line_number(at)))
        before = [found.end() for found in _NEXT_STATEMENT.finditer(self.text, start, at + 8)]
        if whole := [position for position in before if position <= at]:
            self._read(start, whole[-1])
        after = _NEXT_STATEMENT.search(self.text, at, end)
        return after.end() if after else end

    def _line_number(self, position: int) -> int:
        """Counted on from the last position asked about, since those are close together."""
        low, high = sorted((self._counted, position))
        between = self.text.count("\n", low, high)
        self._line += between if position == high else -between
        self._counted = position
        return self._line

    def _line_at(self, position: int) -> str:
        return self.text[self.text.rfind("\n", 0, position) + 1 : self.text.find("\n", position)]

    def _report(self, position: int, message: str, hint: str = "") -> None:
        line = self._line_number(position)
        column = position - self.text.rfind("\n", 0, position)
        word = _WORD.match(self.text, position)
        self.problems.append(
            Problem(
                message,
                self.file,
                line,
                column,
                self._line_at(position),
                hint,
                length=len(word[0]) if word else 0,
            )
        )

    def _collect(self, parsed: list[Any], start: int) -> None:
        line = self._line_number(start)
        node = None
        for part in parsed:
            if type(part) is Token and part.type == "PLAIN_LINES":
                self._add_plain(part.value, start, line)
                node, start, line = None, part.end_pos or 0, self._line_after(part)
                continue
            if type(part) is not Token or part.type != "END":
                node = part
                continue
            below = part.value.split("\n")[:-1]
            if node is not None:
                self._add(node, start, line, part.start_pos or 0, below.pop(0))
            for offset, text in enumerate(below, self._line_after(part) - len(below)):
                origin = Origin(self.file, offset, text)
                self.statements.append(Statement(comment=_comment(text), origin=origin))
            start, line = part.end_pos or 0, self._line_after(part)

    def _line_after(self, token: Token) -> int:
        return self._first_line - 1 + (token.end_line or 0)

    def _add(self, node: Any, start: int, line: int, end: int, rest: str) -> None:
        text = self.text[start:end]
        inner = (found[1].rstrip() for found in comments_in(text))
        origin = Origin(self.file, line, text + rest, tuple(inner) if "#" in text else ())
        try:
            self.statements.append(self._build(node, start, comment=_comment(rest), origin=origin))
        except RuleError as error:
            self._refuse(error, start, text)

    def _add_plain(self, lines: str, start: int, line: int) -> None:
        conditions_in, outcome_in = self._parts.conditions, self._parts.outcome
        for text, head, body, rest in plain.LINES.findall(lines):
            comment = rest.rstrip()[1:] if rest else None
            origin, section = Origin(self.file, line, text), self.section
            if not body:
                self.statements.append(Statement(comment=comment, origin=origin))
            elif body[0] == "[":
                self.section = Section(*section_of(body.rstrip()), comment=comment, origin=origin)
                self.statements.append(self.section)
            else:
                try:
                    preferences, shift = outcome_in(body, len(head))
                    rule = Rule(
                        conditions_in(head),
                        preferences,
                        shift,
                        section.user,
                        section.ranking,
                        comment=comment,
                        origin=origin,
                    )
                    self.statements.append(rule)
                except RuleError as error:
                    self._refuse(error, start, text)
            start, line = start + len(text) + 1, line + text.count("\n") + 1

    def _refuse(self, error: RuleError, start: int, text: str) -> None:
        if isinstance(error, MixedAttributes):
            self._report(start + error.span.start, str(error), error.hint)
        else:
            self._report(start + len(text) - len(text.lstrip()), str(error))

    def _build(self, node: Any, start: int, **written: Any) -> Statement:
        if type(node) is Token:
            self.section = Section(*section_of(node), **written)
            return self.section
        if type(node) is Declared:
            entries = (selector(e, start) if type(e) is Picked else e for e in node.entries)
            declaration = Declaration(node.keyword, tuple(entries), **written)  # type: ignore[arg-type]
            if missing_header(declaration, self.section):
                raise RuleError("declarations go above the first section")
            return declaration
        user, ranking = self.section.user, self.section.ranking
        conditions = [fixed_selector(picked, start) for picked in node.conditions]
        if type(node) is Constrained:
            selectors = [selector(picked, start) for picked in node.selectors]
            return Constraint(node.kind, selectors, conditions, user, **written)
        preferences = [preference_of(ranked, start) for ranked in node.preferences]
        return Rule(conditions, preferences, node.shift, user, ranking, **written)


def _over_its_line(problem: Problem) -> Problem:
    start, end = within_line(problem.snippet, Span(0, len(problem.snippet)))
    return problem._replace(column=start + 1, length=end - start)


def _comment(line_end: str) -> str | None:
    return line_end.strip()[1:] if "#" in line_end else None
