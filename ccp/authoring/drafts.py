"""The problems of a file that someone is typing in."""

from __future__ import annotations

from ccp.authoring.check import Checker
from ccp.authoring.evidence import contradictions
from ccp.errors import Problem
from ccp.mining.provenance import is_mined
from ccp.rules.ruleset import RuleSet
from ccp.rules.statements import Declaration


def problems_of(rules: RuleSet, checker: Checker) -> list[Problem]:
    """Those that `check` finds, without the slow verdicts on mined rules: they raise none."""
    problems = checker.check(rules).problems
    if written := [rule for rule in rules.rules if not is_mined(rule)]:
        declared = [s for s in rules.statements if isinstance(s, Declaration)]
        evidence = checker.check(RuleSet([*declared, *written]), verdicts=True).evidence
        problems += [finding.located() for finding in contradictions(evidence)]
    return problems
