"""From text to a RuleSet, with every error of the file reported together."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from lark import Token, UnexpectedInput
from lark.utils import TextSlice

from ccp.errors import FileError, Problem, RuleError
from ccp.io import files
from ccp.language import plain
from ccp.language.building import MixedAttributes, fixed_selector, preference_of, selector
from ccp.language.spans import comments_in, within_line
from ccp.language.stamps import STAMP_PATTERN
from ccp.language.syntax import (
    Constrained,
    Declared,
    Picked,
    lark,
    section_of,
    terminal,
    unquoted,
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
from ccp.rules.values import canonical

MAX_PROBLEMS = 200
# A file up to this size is read whole, so that each of its errors is reported at once,
# and sign by sign, since the shortcut for plain rules takes longer to set up than it saves.
SMALL_FILE = 20_000

_HEADER_START = re.compile(r"\n[ \t\xa0]*(?=\[)")
_NEXT_STATEMENT = re.compile(r"\n(?![ \t]*(?:[∧|≻#\n]|(?:and|over)\b))(?<!,\n)", re.IGNORECASE)
_WORD = re.compile(r'"[^"\n]*"|\w+|[^\s#]')
# As the miner writes one: up to its stamp, with no line that could be another statement.
_MINED_LINK = re.compile(
    r'\nafter=(\w+|"[^"\\\n]*")(?: |\n    )\| item[^\n#]*+(?:\n    (?:[∧≻]|    )[^\n#]*+)*+'
    rf"#[^\n]*{STAMP_PATTERN}(?=\n(?:after=|\n?\[|\Z))"
)
_CONSTRAINT_WORD = re.compile("never|only|first")


class Needed(NamedTuple):
    """What a caller will use of a large file; the rest may be left unread. None is everything.

    `after` are the items whose mined links it needs.
    """

    users: Collection[str] | None = None
    ranking: bool = True
    after: Collection[str] | None = None


EVERYTHING = Needed()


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
    reader = _Reader(text if text.endswith("\n") else text + "\n", file)
    if needed == EVERYTHING or len(text) <= SMALL_FILE:
        reader.read(0, len(reader.text))
    else:
        reader.read_for(needed)
    rules = reader.finish()
    if reader.problems and re.search(r"\.(csv|tsv|jsonl?|dat)(\.gz)?$", file, re.IGNORECASE):
        raise FileError(f"{file} is not a rule file; are the arguments swapped?")
    return rules, sorted(reader.problems, key=lambda problem: (problem.line, problem.column))


def load(path: files.PathLike) -> RuleSet:
    """Read a rule file; `-` is standard input."""
    return parse(files.read_text(path), files.display_name(path))


class _Reader:
    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = text, file
        self.statements: list[Statement] = []
        self.problems: list[Problem] = []
        self.section = Section()
        self._counted, self._line = 0, 1
        self._parts = plain.Parts()

    def finish(self) -> RuleSet:
        try:
            return RuleSet(self.statements)
        except RuleError as error:
            self.problems += map(_over_its_line, error.problems)
            faulty = {problem.line for problem in error.problems}
            return RuleSet(s for s in self.statements if s.line not in faulty)

    def read_for(self, needed: Needed) -> None:
        text, (users, ranking, after) = self.text, needed
        starts = [found.end() for found in _HEADER_START.finditer(text)]
        ends = [*(text.rfind("\n", 0, start) + 1 for start in starts), len(text)]
        self.read(0, ends[0])
        # Unless these are declared, one section can change what another means.
        declared = {s.keyword for s in self.statements if isinstance(s, Declaration)}
        independent = declared >= {"method", "context", "attributes", "unknown"}
        header, unread = terminal("SECTION").match, None
        for start, before, end in zip(starts, ends, ends[1:], strict=False):
            user, is_ranking = (
                section_of(found[0]) if (found := header(text, start)) else (None, False)
            )
            if is_ranking:
                # A constraint bars items in `eval` too, wherever it stands.
                skipped = not ranking and not _may_constrain(text[start:end])
            else:
                skipped = user is not None and users is not None and canonical(user) not in users
            if not (skipped and independent):
                unread = unread or start
            elif unread:
                self.read(unread, before)
                unread = None
            if unread and is_ranking and after is not None:
                for link in _MINED_LINK.finditer(text, start, end):
                    if canonical(unquoted(link[1])) not in after:
                        self.read(unread, link.start() + 1)
                        unread = link.end() + 1
        if unread:
            self.read(unread, len(text))

    def read(self, start: int, end: int) -> None:
        """Read a stretch of whole lines. After an error, go on with the next statement."""
        while start < end and len(self.problems) < MAX_PROBLEMS:
            try:
                parsed: Any = lark(plain=len(self.text) > SMALL_FILE).parse(
                    TextSlice(self.text, start, end)
                )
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
            self.read(start, whole[-1])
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
                node, start, line = None, part.end_pos or 0, part.end_line or 0
                continue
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


def _may_constrain(section: str) -> bool:
    """Whether a line has a constraint's word outside its comment."""
    text = section.lower()
    for word in _CONSTRAINT_WORD.finditer(text):
        before = text[text.rfind("\n", 0, word.start()) + 1 : word.start()]
        if not any(comments_in(before)):
            return True
    return False


def _comment(line_end: str) -> str | None:
    return line_end.strip()[1:] if "#" in line_end else None
