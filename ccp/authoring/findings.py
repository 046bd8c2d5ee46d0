"""What the checks look at, and what they say."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import repeat
from typing import Literal, NamedTuple, TypeAlias

from ccp.errors import Problem
from ccp.language.spans import member_spans, within_line
from ccp.rules.selectors import AllOf, Members, Span
from ccp.rules.statements import Constraint, Preference, Rule, Statement

Severity: TypeAlias = Literal["error", "warning"]

# What a selector asks about: the context, the user's past items, or the item to be ranked.
CONDITION, HISTORY, SIDE = "condition", "history", "side"


class Mention(NamedTuple):
    """A selector in its role. The `name` of `after.genre` is `genre`."""

    role: str
    name: str
    members: Members
    span: Span


def mentions_in(statement: Rule | Constraint) -> Iterator[Mention]:
    for c in statement.conditions:
        past = isinstance(statement, Rule) and statement.history_attribute(c)
        yield Mention(HISTORY if past else CONDITION, past or c.name, c.members, c.span)
    if isinstance(statement, Constraint):
        yield from (Mention(SIDE, s.name, s.members, s.span) for s in statement.selectors)
        return
    for preference in statement.preferences:
        for side, span in zip(preference.sides, preference.spans or repeat(Span()), strict=False):
            if isinstance(side, AllOf):
                yield from (Mention(SIDE, s.name, s.members, s.span) for s in side.selectors)
            elif side:
                yield Mention(SIDE, preference.attribute, side, span)


class Finding(NamedTuple):
    """Without a `span`, it is about the whole statement. `fix` is the text to put in the span."""

    statement: Statement
    span: Span | None
    message: str
    severity: Severity = "warning"
    fix: str = ""

    def located(self) -> Problem:
        origin = self.statement.origin
        start, end = within_line(origin.text, self.span or Span(0, len(origin.text)))
        line, column = origin.position(start)
        snippet = origin.text[start - column + 1 :].partition("\n")[0]
        return Problem(
            self.message,
            origin.file,
            line,
            column,
            snippet,
            severity=self.severity,
            length=end - start,
            fix=self.fix,
        )


def member_span(statement: Statement, selector: Span, place: int) -> Span:
    """Of the member at this place. A statement that was built in code has no text to point at."""
    spans = member_spans(statement.origin.text, selector)
    return spans[place] if spans else selector


def span_of(rule: Rule, preference: Preference | None) -> Span | None:
    """The preference, if it is only one of its rule's."""
    if not (preference and preference.spans and len(rule.preferences) > 1):
        return None
    return Span(preference.spans[0].start, preference.spans[-1].end)


def line_of(statement: Statement) -> str:
    return f"line {statement.line}" if statement.line else "an earlier rule"
