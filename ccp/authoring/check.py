"""What is wrong or doubtful in a rule file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Unpack

from ccp.authoring import evidence, logic
from ccp.authoring.evidence import Evidence
from ccp.dataset.dataset import Dataset
from ccp.dataset.schema import Schema
from ccp.dataset.sources import Sources
from ccp.errors import Problem, did_you_mean
from ccp.io.reader import TablesLike
from ccp.language.parser import parse_leniently
from ccp.language.printer import member_text
from ccp.rules.keywords import Declared
from ccp.rules.ruleset import RuleSet, by_key, mentions
from ccp.rules.selectors import Member, Range
from ccp.rules.settings import Settings
from ccp.rules.statements import Declaration, Rule
from ccp.rules.values import ITEM, fold


class Findings(NamedTuple):
    """`evidence` is the ratings' verdict on each preference and shift, if ratings were given."""

    problems: list[Problem]
    evidence: list[Evidence]

    def fails(self, strict: bool = False) -> bool:
        return any(strict or problem.severity == "error" for problem in self.problems)

    def to_dict(self) -> dict[str, Any]:
        return {name: [entry.to_dict() for entry in part] for name, part in self._asdict().items()}


def check(
    rules: RuleSet | str,
    ratings: TablesLike = None,
    items: TablesLike = None,
    users: TablesLike = None,
    *,
    file: str = "<rules>",
    **declared: Unpack[Declared],
) -> Findings:
    """Check a RuleSet, or the text of a rule file; text may have syntax errors."""
    problems: list[Problem] = []
    if isinstance(rules, str):
        rules, problems = parse_leniently(rules, file)
    schema = Schema(rules.settings.overridden(**declared), rules.rules)
    found = [*_names(rules), *logic.findings(rules.rules, schema)]
    for rule in rules.rules:
        found += [*_values(rule, schema), *_slips(rule, schema.settings)]
    verdicts: list[Evidence] = []
    sources = Sources.load(schema, ratings, items, users, declared)
    if sources.ratings:
        dataset = Dataset(schema, sources, refuse_typos=False)
        verdicts = evidence.measure(rules.rules, dataset)
        found += evidence.findings(rules.rules, verdicts, dataset)
    problems += [*map(_located, found), *_mean_off_scale(rules)]
    return Findings(sorted(dict.fromkeys(problems), key=lambda p: (p.line, p.column)), verdicts)


def _mean_off_scale(rules: RuleSet) -> Iterator[Problem]:
    scale, mean = rules.settings.scale, rules.settings.mean
    if not scale or mean is None or scale[0] <= mean <= scale[1]:
        return
    for line in rules.statements:
        if isinstance(line, Declaration) and line.keyword == "mean":
            yield Problem(
                "the mean is outside the scale",
                line.file,
                line.line,
                1,
                line.origin.text,
                severity="warning",
            )


def _names(rules: RuleSet) -> Iterator[logic.Finding]:
    settings = rules.settings
    context = (
        None if settings.context is None else by_key([*settings.context, *(settings.traits or ())])
    )
    attributes = None if settings.attributes is None else by_key([ITEM, *settings.attributes])
    for rule in rules.rules:
        for names, keyword, declared, other in (
            ([c.name for c in rule.conditions], "context", context, attributes),
            ([p.attribute for p in rule.preferences], "attributes", attributes, context),
        ):
            for name in names:
                if declared is not None and fold(name) not in declared:
                    hint = did_you_mean(name, declared.values())
                    if fold(name) in (other or ()):
                        hint = '; contexts go before the "|", and attributes after it'
                    yield logic.Finding(
                        rule, name, f'"{name}" is not declared in "{keyword}"{hint}', "error"
                    )


_NOT_CONTEXT = {
    "user": "for one user's rules, start a section: [user ID]",
    ITEM: 'an item goes after the "|", as in item=… ≻ others',
}


def _values(rule: Rule, schema: Schema) -> Iterator[logic.Finding]:
    for _, members in mentions([rule]):
        for said in (member_text(m) for m in members if isinstance(m, Range) and m.is_empty):
            yield logic.Finding(rule, said, f"the range {said} is empty", "error")
    for name, members in rule.on_items():
        for said in _unknown(name, members, schema):
            yield logic.Finding(rule, said, f"{said} means unknown, which no side can hold")
    for condition in rule.conditions:
        # ? and the paper's -1 are meant as unknown; NA may well be meant as Namibia.
        for said in _unknown(condition.name, condition.members, schema):
            if said not in ("?", "-1"):
                yield logic.Finding(
                    rule, said, f'{said} means unknown; write ?, or declare "unknown" without it'
                )


def _unknown(name: str, members: Iterable[Member], schema: Schema) -> list[str]:
    return [member_text(m) for m in members if schema.member(fold(name), m) is None]


def _slips(rule: Rule, settings: Settings) -> Iterator[logic.Finding]:
    for name in (condition.name for condition in rule.conditions):
        if fold(name) in _NOT_CONTEXT and fold(name) not in by_key(settings.context):
            yield logic.Finding(rule, name, _NOT_CONTEXT[fold(name)], "error")
    for comment in filter(None, (*rule.origin.inner_comments, rule.comment)):
        if cut := re.search(r"\b[^\W\d]\w*\Z", rule.origin.text.rpartition(f"#{comment}")[0]):
            yield logic.Finding(
                rule, cut[0], f"the # after {cut[0]} starts a comment; quote a value with #"
            )
    if settings.method == "reorder" and rule.shift is not None:
        yield logic.Finding(rule, "rating", "the reorder method leaves shifts out")


def _located(finding: logic.Finding) -> Problem:
    """At the first place in the rule where the finding's word stands."""
    rule, word, message, severity = finding
    text = rule.origin.text
    found = re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text) if word else None
    at = found.start() if found else len(text) - len(text.lstrip())
    above, column = text.count("\n", 0, at), at - text.rfind("\n", 0, at)
    return Problem(
        message, rule.file, rule.line + above, column, text.split("\n")[above], severity=severity
    )
