"""The tables that the editor's settings name."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ccp.authoring.check import Checker
from ccp.authoring.drafts import Checked, without_tables
from ccp.errors import CcpError, FileError, Problem
from ccp.language.parser import parse_leniently
from ccp.model import Model
from ccp.rules.ruleset import RuleSet
from ccp.rules.statements import Declaration

KINDS = ("ratings", "items", "users")


def table_options(settings: Mapping[str, Any], root: str | None) -> dict[str, list[str]]:
    """Each kind is a path or a list of them. A relative path starts at the project's root."""
    options = {}
    for kind in KINDS:
        given = settings.get(kind) or []
        paths = [given] if isinstance(given, str) else given
        if not (isinstance(paths, list) and all(isinstance(p, str) and p != "-" for p in paths)):
            raise FileError(f'the setting "{kind}" takes a path, or a list of paths')
        if paths:
            options[kind] = [
                p if "://" in p else str(Path(root or "", Path(p).expanduser())) for p in paths
            ]
    return options


class Tables:
    """Reads them as one file's declarations say, and again only when that or a table changes."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options
        self._read_for: object = None
        self._model: Model | None = None
        self._checker: Checker | None = None

    def check(self, text: str) -> Checked:
        rules, problems = parse_leniently(text, "<rules>")
        try:
            checker = self._checker_for(rules)
        except CcpError as error:
            problems.append(Problem(f"the tables are left out: {error}", severity="warning"))
            checker = without_tables(rules)
        return Checked.whole(text, rules, problems, checker)

    def _checker_for(self, rules: RuleSet) -> Checker:
        settings = rules.settings
        declared = RuleSet(s for s in rules.statements if isinstance(s, Declaration))
        reading = settings.encoding, settings.sheet, settings.header, settings.roles, self._stamps()
        if not (self._model and self._checker and reading == self._read_for):
            self._model = Model(declared, one_off=True, **self._options)
        elif self._model.rules.settings != settings:
            self._model = self._model.with_rules(declared)
        else:
            return self._checker
        self._read_for, self._checker = reading, Checker(self._model)
        return self._checker

    def _stamps(self) -> list[int]:
        paths = (Path(path) for kind in KINDS for path in self._options.get(kind, ()))
        return [path.stat().st_mtime_ns for path in paths if path.is_file()]
