"""Lines that are valid, but do not do what their writer will expect."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ccp.authoring.findings import Finding
from ccp.language.spans import spans_of
from ccp.rules.ruleset import RuleSet
from ccp.rules.selectors import Span
from ccp.rules.settings import OF_RANKING, REORDER, Settings
from ccp.rules.statements import Constraint, Declaration, Rule, Statement

_TOUCHING = re.compile(r"#(?<=\w#)")
_LAST_WORD = re.compile(r"\b[^\W\d]\w*\Z")


def findings(rules: RuleSet, settings: Settings) -> Iterator[Finding]:
    """`settings` have the method that is in force."""
    scale, mean = settings.scale, settings.mean
    for statement in rules.statements:
        if isinstance(statement, Rule | Constraint):
            if _TOUCHING.search(statement.origin.text):
                yield from _cut_by_comments(statement)
        elif not isinstance(statement, Declaration):
            continue
        elif statement.keyword == "mean" and scale and mean is not None:
            if not scale[0] <= mean <= scale[1]:
                yield Finding(statement, None, "the mean is outside the scale")
        elif statement.keyword in OF_RANKING and settings.method == REORDER:
            yield Finding(statement, None, f'the reorder method ignores "{statement.keyword}"')
    if settings.method == REORDER:
        yield from _ignored_by_reorder(rules)


def _ignored_by_reorder(rules: RuleSet) -> Iterator[Finding]:
    if rules.ranking:
        advice = (
            ""
            if rules.settings.method
            else '; without strengths it is the default, so declare "method weighted"'
        )
        yield Finding(
            rules.ranking[0], None, f"the reorder method ignores every rule under [ranking]{advice}"
        )
    for rule in rules.rules:
        if rule.shift is not None:
            yield Finding(rule, shift_span(rule), "the reorder method leaves shifts out")
        for preference in rule.preferences:
            if preference.deviation is not None:
                end = preference.spans[-1].end if preference.spans else 0
                message = (
                    "the reorder method ignores ±: users differ on a theme only under weighted"
                )
                yield Finding(rule, _next("DEVIATION", rule, end), message)


def shift_span(rule: Rule) -> Span | None:
    return _next("SHIFT", rule, rule.conditions[-1].span.end if rule.conditions else 0)


def _next(terminal: str, rule: Rule, start: int) -> Span | None:
    text = rule.origin.text
    return next(iter(spans_of(terminal, text, Span(start, len(text)))), None)


def _cut_by_comments(statement: Statement) -> Iterator[Finding]:
    text = statement.origin.text
    for comment in filter(None, (*statement.origin.inner_comments, statement.comment)):
        before = text.rpartition(f"#{comment}")[0]
        if cut := _LAST_WORD.search(before.rpartition("\n")[2]):
            message = f"the # after {cut[0]} starts a comment; quote a value with #"
            yield Finding(statement, Span(len(before) - len(cut[0]), len(before)), message)
