"""Contextual conditional preferences: write, mine and evaluate rules that people can read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ccp.authoring.cases import run_cases
    from ccp.authoring.check import check
    from ccp.authoring.diff import diff
    from ccp.benchmarking.runner import benchmark
    from ccp.errors import CcpError, FileError, Problem, QueryError, RuleError, TableError
    from ccp.estimator import Regressor
    from ccp.io.reader import read_table
    from ccp.language.parser import load, parse
    from ccp.language.printer import dumps, save
    from ccp.mining.api import mine, mine_report
    from ccp.model import Model
    from ccp.predict.explanations import Explanation
    from ccp.predict.lists import Recommendation, Recommendations
    from ccp.predict.predictions import Prediction, Predictions
    from ccp.rules.ruleset import RuleSet
    from ccp.rules.selectors import OTHERS, UNKNOWN, AllOf, Range, Selector, Variable, VariableRange
    from ccp.rules.statements import Constraint, Preference, Rule

# Each name is imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "authoring.cases": "run_cases",
    "authoring.check": "check",
    "authoring.diff": "diff",
    "benchmarking.runner": "benchmark",
    "errors": "CcpError FileError Problem QueryError RuleError TableError",
    "estimator": "Regressor",
    "predict.explanations": "Explanation",
    "language.parser": "load parse",
    "language.printer": "dumps save",
    "mining.api": "mine mine_report",
    "model": "Model",
    "predict.predictions": "Prediction Predictions",
    "predict.lists": "Recommendation Recommendations",
    "rules.selectors": "OTHERS UNKNOWN AllOf Range Selector Variable VariableRange",
    "rules.statements": "Constraint Preference Rule",
    "rules.ruleset": "RuleSet",
    "io.reader": "read_table",
}

__all__ = [
    "OTHERS",
    "UNKNOWN",
    "AllOf",
    "CcpError",
    "Constraint",
    "Explanation",
    "FileError",
    "Model",
    "Prediction",
    "Predictions",
    "Preference",
    "Problem",
    "QueryError",
    "Range",
    "Recommendation",
    "Recommendations",
    "Regressor",
    "Rule",
    "RuleError",
    "RuleSet",
    "Selector",
    "TableError",
    "Variable",
    "VariableRange",
    "benchmark",
    "check",
    "diff",
    "dumps",
    "load",
    "mine",
    "mine_report",
    "parse",
    "read_table",
    "run_cases",
    "save",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"ccp.{home}"), name)
        raise AttributeError(f"module 'ccp' has no attribute '{name}'")
