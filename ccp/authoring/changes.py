"""One difference in meaning between two rule files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ccp.errors import listed
from ccp.language.printer import one_line
from ccp.rules.statements import Statement

# What a change is about, most important first.
SUBJECTS = METHOD, CONSTRAINT, RULE, RANKING_RULE, DECLARATION, USER_RULE, LINK = (
    "method",
    "constraint",
    "rule",
    "ranking rule",
    "declaration",
    "individual rule",
    "link",
)
ADDED, REMOVED, CHANGED = "added", "removed", "changed"
STRONGER, WEAKER, REVERSED = "stronger", "weaker", "reversed"
MOST_NAMED = 4


class Move(NamedTuple):
    """A value that changed tier, with its points before and after. None is not listed."""

    value: str
    title: str | None
    old: float | None
    new: float | None

    @property
    def gain(self) -> float:
        return (self.new or 0) - (self.old or 0)


class Change(NamedTuple):
    """`size` is the most that it moves an item, in points. A side that lacks the line has None."""

    kind: str
    subject: str
    old: Statement | None
    new: Statement | None
    size: float = 0.0
    detail: str = ""
    moves: Sequence[Move] = ()

    @property
    def statement(self) -> Statement:
        """As the new file has it, or else the old one."""
        statement = self.new or self.old
        assert statement
        return statement

    @property
    def line(self) -> int:
        return self.statement.line

    @property
    def section(self) -> str:
        if user := getattr(self.statement, "user", None):
            return f"user {user}"
        return "ranking" if self.subject in (RANKING_RULE, LINK) else "everyone"

    @property
    def summary(self) -> str:
        """What changed within the line, with long lists summed up."""
        up, down = ([m for m in self.moves if sign * m.gain > 0] for sign in (1, -1))
        moved = (f"{way}: {_named(moves)}" for way, moves in (("up", up), ("down", down)) if moves)
        return "; ".join(filter(None, [self.detail, *moved]))

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("kind", "subject", "section", "line")}
        for name, statement in ("old", self.old), ("new", self.new):
            fields[name] = statement and one_line(statement)
        moves = [move._asdict() for move in self.moves]
        return fields | {"size": self.size, "summary": self.summary, "moves": moves}


def _named(moves: Sequence[Move]) -> str:
    return listed((f"{m.title or m.value} ({m.gain:+.3g})" for m in moves), most=MOST_NAMED)


def kind_of(old: object, new: object) -> str:
    return ADDED if old is None else REMOVED if new is None else CHANGED
