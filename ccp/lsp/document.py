"""An open rule file: its text as the editor has it, and what is known about it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from lsprotocol import types
from pygls.workspace import TextDocument

from ccp.authoring.check import Checker
from ccp.authoring.drafts import problems_of
from ccp.authoring.excerpts import changed, excerpt
from ccp.authoring.terms import Terms
from ccp.errors import CcpError, Problem
from ccp.language.parser import parse_leniently
from ccp.lsp.tables import Tables
from ccp.model import Model
from ccp.rules.ruleset import RuleSet

_LINE_END = re.compile(r"\r\n?|\n")


@lru_cache(maxsize=8)
def lines_of(text: str) -> Sequence[str]:
    """Without their ends."""
    return _LINE_END.split(text)


class Document(TextDocument):
    @property
    def lines(self) -> Sequence[str]:
        """pygls would also break at a form feed or U+2028, and then misplace every edit below."""
        return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", self.source)

    @property
    def bare_lines(self) -> Sequence[str]:
        return lines_of(self.source)

    def place(self, position: types.Position) -> tuple[int, int]:
        """A line, and a character of it, as Python counts them."""
        lines = self.bare_lines
        number = min(position.line, len(lines) - 1)
        within = min(position.character, self.position_codec.client_num_units(lines[number]))
        found = self.position_codec.position_from_client_units(
            lines, types.Position(number, within)
        )
        return number, found.character

    def span(self, number: int, start: int, end: int) -> types.Range:
        """Characters of a line, as the editor counts them."""
        line, units = self.bare_lines[number], self.position_codec.client_num_units
        return types.Range(
            types.Position(number, units(line[:start])), types.Position(number, units(line[:end]))
        )

    def whole(self, first: int, last: int) -> types.Range:
        end = self.span(last, 0, len(self.bare_lines[last])).end
        return types.Range(types.Position(first, 0), end)


class Checked(NamedTuple):
    """The `problems` are those of `text`. The rest is from the last check of a whole file."""

    text: str
    problems: list[Problem]
    terms: Terms
    checker: Checker

    @classmethod
    def in_full(cls, text: str, tables: Tables) -> Checked:
        rules, problems = parse_leniently(text, "<rules>")
        try:
            checker = tables.checker(rules)
        except CcpError as error:
            problems.append(Problem(f"the tables are left out: {error}", severity="warning"))
            checker = _without_tables(rules)
        problems += problems_of(rules, checker)
        return cls(text, problems, Terms(rules, checker.vocabulary), checker)

    def edited(self, text: str) -> Checked:
        """With only the changed statements checked. Other problems move with their lines."""
        if text == self.text:
            return self
        old, new = changed(lines_of(self.text), lines_of(text))
        rules, found = excerpt(lines_of(text), new)
        # Other declarations would have the tables read again, which can take long.
        is_alike = rules.settings == self.terms.rules.settings
        found += (self.checker if is_alike else _without_tables(rules)).check(rules).problems
        moved = len(new) - len(old)
        problems = [
            *(p for p in self.problems if p.line <= old.start),
            *(p for p in found if p.line - 1 in new),
            *(p._replace(line=p.line + moved) for p in self.problems if p.line > old.stop),
        ]
        return self._replace(text=text, problems=problems)


def _without_tables(rules: RuleSet) -> Checker:
    return Checker(Model(RuleSet(rules.settings.declarations())))
