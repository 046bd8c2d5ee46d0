"""How the meaning of two rule files differs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from ccp.authoring.changes import (
    CHANGED,
    CONSTRAINT,
    DECLARATION,
    METHOD,
    MOST_NAMED,
    REMOVED,
    SUBJECTS,
    Change,
    kind_of,
)
from ccp.authoring.claims import claims
from ccp.authoring.meaning import Meanings
from ccp.authoring.pairing import rule_changes
from ccp.dataset.schema import Schema
from ccp.errors import listed
from ccp.language.printer import member_text, one_line
from ccp.rules.ruleset import RuleSet
from ccp.rules.settings import CUMULATIVE, Settings, declare
from ccp.rules.statements import FIRST, Constraint, Declaration, Statement
from ccp.rules.values import fold


def changes(old: RuleSet, new: RuleSet, titles: Mapping[str, str]) -> list[Change]:
    """Most important first: by subject, then by size."""
    before, after = (Meanings(Schema(r.settings, r.rules, r.ranking)) for r in (old, new))
    found = [
        *_declarations(old, new),
        *_constraints(old, new, before, after),
        *rule_changes(claims(old, before), claims(new, after), titles),
    ]
    return sorted(found, key=lambda c: (SUBJECTS.index(c.subject), -c.size, c.line))


def _declarations(old: RuleSet, new: RuleSet) -> Iterator[Change]:
    was, now = (rules.settings._replace(method=rules.method) for rules in (old, new))
    for keyword, before, after in zip(Settings._fields, was, now, strict=True):
        # Without rules, a method that nobody declared says nothing.
        is_idle = keyword == "method" and not all(
            r.settings.method or r.rules or r.ranking for r in (old, new)
        )
        if not is_idle and _unordered(keyword, before) != _unordered(keyword, after):
            lines = _declared(old, keyword, before), _declared(new, keyword, after)
            subject = METHOD if keyword == "method" else DECLARATION
            detail = f"was {one_line(lines[0], most=MOST_NAMED)}" if lines[0] and lines[1] else ""
            yield Change(kind_of(before, after), subject, *lines, detail=detail)


def _unordered(keyword: str, value: Any) -> object:
    if isinstance(value, Mapping):
        return {fold(name): inner for name, inner in value.items()}
    is_set = isinstance(value, tuple) and keyword in (*CUMULATIVE, "unknown")
    return set(map(fold, value)) if is_set else value


def _declared(rules: RuleSet, keyword: str, value: Any) -> Declaration | None:
    if value is None:
        return None
    typed = (s for s in rules.statements if isinstance(s, Declaration) and s.keyword == keyword)
    return Declaration(
        keyword, declare(keyword, value).entries, origin=next(typed, Statement()).origin
    )


def _constraints(old: RuleSet, new: RuleSet, before: Meanings, after: Meanings) -> Iterator[Change]:
    def by_meaning(rules: RuleSet, meanings: Meanings) -> dict[tuple[Any, ...], Constraint]:
        terms = meanings.terms
        return {
            (c.user, c.kind, terms(c.conditions), terms(c.selectors)): c for c in rules.constraints
        }

    def topic(meaning: tuple[Any, ...]) -> object:
        return meaning[:3], frozenset(column for column, _ in meaning[3])

    was, now = by_meaning(old, before), by_meaning(new, after)
    gone: defaultdict[object, list[Constraint]] = defaultdict(list)
    for meaning in reversed([meaning for meaning in was if meaning not in now]):
        gone[topic(meaning)].append(was[meaning])
    for meaning, constraint in now.items():
        if meaning not in was:
            earlier = gone[topic(meaning)].pop() if gone[topic(meaning)] else None
            detail = _values_changed(earlier, constraint) if earlier else ""
            yield Change(
                kind_of(earlier, constraint), CONSTRAINT, earlier, constraint, detail=detail
            )
    yield from (Change(REMOVED, CONSTRAINT, c, None) for rest in gone.values() for c in rest)
    # Only among `first` lines does order count, and only for one user at a time.
    place = {meaning: number for number, meaning in enumerate(was)}
    latest: dict[str | None, tuple[int, Constraint]] = {}
    for meaning, constraint in now.items():
        if constraint.kind != FIRST or meaning not in was:
            continue
        user = constraint.user
        rivals = [latest[u] for u in ((None, user) if user else latest) if u in latest]
        if passed := next((rival for number, rival in rivals if number > place[meaning]), None):
            detail = f"now comes after {one_line(passed, most=MOST_NAMED)}"
            yield Change(CHANGED, CONSTRAINT, was[meaning], constraint, detail=detail)
        else:
            latest[user] = place[meaning], constraint


def _values_changed(old: Constraint, new: Constraint) -> str:
    was, now = (
        dict.fromkeys(member_text(m) for s in c.selectors for m in s.members) for c in (old, new)
    )
    parts = {"with": [v for v in now if v not in was], "without": [v for v in was if v not in now]}
    return "; ".join(
        f"{word} {listed(values, most=MOST_NAMED)}" for word, values in parts.items() if values
    )
