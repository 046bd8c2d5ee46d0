"""What an editor says about a place in a file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ccp.authoring.check import Checker
from ccp.authoring.completion import column_of
from ccp.authoring.english import reading
from ccp.authoring.evidence import Evidence
from ccp.authoring.excerpts import code_of, excerpt, statement_at
from ccp.authoring.glossary import DECLARATIONS
from ccp.authoring.labels import with_titles
from ccp.language.printer import one_line
from ccp.rules.settings import REORDER
from ccp.rules.statements import Constraint, Rule
from ccp.rules.values import ITEM, canonical


def paragraphs(lines: Sequence[str], number: int, at: int, checker: Checker) -> Iterator[str]:
    """The title of the id at this place, the statement in English, and the ratings' verdict."""
    code, wanted = code_of(lines[number]), statement_at(lines, number)
    if not code or not code[0].start <= at < code[-1].end:
        return
    above = [token for n in range(wanted.start, number) for token in code_of(lines[n])]
    typed = [*above, *(token for token in code if token.start <= at)]
    if typed[0].kind == "declaration" and typed[0].meaning in DECLARATIONS:
        yield f"{DECLARATIONS[typed[0].meaning]}."
    titles, pointed = checker.vocabulary.dataset.titles, canonical(typed[-1].meaning)
    if typed[-1].kind in ("value", "number") and column_of(typed) == ITEM and pointed in titles:
        yield f"{pointed}: {titles[pointed]}"
    rules, _ = excerpt(lines, wanted)
    for statement in rules.statements:
        if isinstance(statement, Rule | Constraint):
            yield reading(statement, with_titles({}, titles), rules.method != REORDER)
    if evidence := checker.check(rules, verdicts=True).evidence:
        yield "\n".join(_verdict(entry, alone=len(evidence) == 1) for entry in evidence)


def _verdict(entry: Evidence, alone: bool) -> str:
    claim = "The ratings" if alone else one_line(Rule((), entry.claim.preferences), most=4)
    return f"{claim} → {entry.summary}"
