"""Mined rules that their owner has commented out. They stay out when the file is mined again."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import hypot

from attrs import evolve

from ccp.language.parser import parse_leniently
from ccp.language.stamps import STAMP_PATTERN
from ccp.mining.overlap import overlap
from ccp.rules.selectors import Member
from ccp.rules.statements import Rule, Section, Statement
from ccp.rules.values import fold

# Two themes whose values have at least this cosine are the same theme, mined from other ratings.
SAME_THEME = 0.6

_STAMPED = re.compile(f"#.*{STAMP_PATTERN}")
_CONTINUATION = re.compile(r"\s*([∧|≻]|(and|over)\s)", re.IGNORECASE)


class Rejected:
    """`rule in rejected` if it says again what one of them said, at whatever strength."""

    def __init__(self, lines: Iterable[Statement]) -> None:
        self._by_subject: defaultdict[object, list[Rule]] = defaultdict(list)
        for rule in _unwanted(lines):
            self._by_subject[_subject(rule)].append(rule)

    def __bool__(self) -> bool:
        return bool(self._by_subject)

    def __contains__(self, rule: Rule) -> bool:
        return any(_repeats(rule, other) for other in self._by_subject.get(_subject(rule), ()))


def _unwanted(lines: Iterable[Statement]) -> Iterator[Rule]:
    section = Section()
    comments: list[str] = []
    for line in lines:
        if isinstance(line, Section):
            section = line
        # To mine a written theme again would double it.
        if isinstance(line, Rule) and any(p.deviation for p in line.preferences):
            yield line
        if type(line) is not Statement or line.comment is None:
            comments = []
            continue
        comments.append(line.comment.lstrip("#"))
        if _STAMPED.search(comments[-1]):
            for rule in parse_leniently(_last_statement(comments), "")[0].rules:
                yield evolve(rule, user=section.user, ranking=section.ranking)
            comments = []


def _last_statement(lines: Sequence[str]) -> str:
    first = len(lines) - 1
    while first and (_CONTINUATION.match(lines[first]) or lines[first - 1].rstrip().endswith(",")):
        first -= 1
    return "\n".join(lines[first:])


def _subject(rule: Rule) -> object:
    columns = frozenset(fold(condition.name) for condition in rule.conditions)
    is_theme = any(preference.deviation is not None for preference in rule.preferences)
    return rule.user, rule.ranking, columns, bool(rule.preferences), is_theme


def _repeats(rule: Rule, other: Rule) -> bool:
    """For two rules of one subject."""
    needed = {fold(condition.name): condition.members for condition in other.conditions}
    if not all(overlap(c.members, needed[fold(c.name)]) for c in rule.conditions):
        return False
    if not rule.preferences:
        return True
    if rule.preferences[0].deviation is None:
        return any(
            fold(name) == fold(other_name) and overlap(members, other_members)
            for name, members in rule.on_items()
            for other_name, other_members in other.on_items()
        )
    ours, theirs = _levels(rule), _levels(other)
    product = sum(level * theirs.get(member, 0) for member, level in ours.items())
    return abs(product) >= SAME_THEME * hypot(*ours.values()) * hypot(*theirs.values())


def _levels(theme: Rule) -> dict[Member, float]:
    return {
        member: level
        for preference in theme.preferences
        for side, level in zip(preference.sides, preference.levels, strict=True)
        for _, members in preference.parts(side)
        for member in members
    }
