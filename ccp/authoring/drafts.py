"""The problems of a file that someone is typing in."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ccp.authoring.check import Checker
from ccp.authoring.evidence import contradictions
from ccp.authoring.excerpts import changed, excerpt, lines_of
from ccp.errors import Problem
from ccp.language.stamps import is_mined
from ccp.model import Model
from ccp.rules.ruleset import RuleSet
from ccp.rules.statements import Declaration


class Checked(NamedTuple):
    """The `problems` are those of `text`. The `rules` are from the last check of a whole file."""

    text: str
    problems: list[Problem]
    rules: RuleSet
    checker: Checker

    @classmethod
    def whole(
        cls, text: str, rules: RuleSet, known: Iterable[Problem], checker: Checker
    ) -> Checked:
        """What `check` finds, without the slow verdicts on mined rules, which raise no problem."""
        problems = [*known, *checker.check(rules).problems]
        if written := [rule for rule in rules.rules if not is_mined(rule)]:
            declared = [s for s in rules.statements if isinstance(s, Declaration)]
            evidence = checker.check(RuleSet([*declared, *written]), verdicts=True).evidence
            problems += [finding.located() for finding in contradictions(evidence)]
        return cls(text, _in_order(problems), rules, checker)

    def edited(self, text: str) -> Checked:
        """With only the changed statements checked. Other problems move with their lines."""
        if text == self.text:
            return self
        old, new = changed(lines_of(self.text), lines_of(text))
        rules, found = excerpt(lines_of(text), new)
        # Other declarations would have the tables read again, which can take long.
        checker = self.checker if rules.settings == self.rules.settings else without_tables(rules)
        found += checker.check(rules).problems
        moved = len(new) - len(old)
        problems = [
            *(p for p in self.problems if p.line <= old.start),
            *(p for p in found if p.line - 1 in new),
            *(p._replace(line=p.line + moved) for p in self.problems if p.line > old.stop),
        ]
        return self._replace(text=text, problems=_in_order(problems))

    def gravest(self, most: int) -> list[Problem]:
        """In the order of the file. If there are too many, warnings are left out first."""
        return _in_order(sorted(self.problems, key=lambda p: p.severity != "error")[:most])


def without_tables(rules: RuleSet) -> Checker:
    return Checker(Model(RuleSet(rules.settings.declarations())))


def _in_order(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: (problem.line, problem.column))
