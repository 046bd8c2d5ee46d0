"""A draft of the rules. It gets a model of its own, never the service's."""

from __future__ import annotations

import time
from functools import lru_cache
from threading import Lock
from typing import Any

from ccp.authoring.changes import ADDED, Change
from ccp.authoring.diff import diff
from ccp.authoring.drafts import Checked
from ccp.authoring.excerpts import lines_of, reparsed
from ccp.authoring.merging import moved_line
from ccp.authoring.overview import with_stand_ins
from ccp.errors import CcpError, Problem, RuleError
from ccp.language.printer import one_line
from ccp.model import Model
from ccp.rules.ruleset import RuleSet
from ccp.server.bench.asked import Asked
from ccp.server.bench.rulefile import RuleFile
from ccp.server.bench.views import Views

SAMPLE, MOST_CHANGES, MOST_PROBLEMS = 100, 20, 200
# In seconds. Past it, `check` sees only to the changed lines, and `effect` to the whole draft.
PATIENCE = 0.3


class Drafts:
    def __init__(self, file: RuleFile) -> None:
        self._file = file
        self._parsed = lru_cache(maxsize=1)(self._parse)
        self._model = lru_cache(maxsize=1)(self._load)
        self._checked: Checked | None = None
        self._checking, self._is_slow = Lock(), False

    def _parse(self, served: Views, text: str) -> tuple[RuleSet, list[Problem]]:
        return reparsed(served.model.rules, served.text, text, self._file.name)

    def _load(self, served: Views, text: str) -> Model:
        """Raises what would keep the service from loading this text."""
        rules, problems = self._parsed(served, text)
        if problems or not text.strip():
            raise RuleError("the draft has errors" if problems else "the draft is empty")
        return served.model.with_rules(rules)

    def _check_whole(self, served: Views, text: str) -> Checked:
        with self._checking:
            checked = self._checked
            if not (checked and checked.text == text and checked.checker is served.checker):
                start = time.monotonic()
                checked = Checked.whole(text, *self._parsed(served, text), served.checker)
                self._checked, self._is_slow = checked, time.monotonic() - start > PATIENCE
            return checked

    def check(self, served: Views, asked: Asked) -> Any:
        last = self._checked if self._is_slow else None
        checked = last.edited(asked.text) if last else self._check_whole(served, asked.text)
        return {
            "problems": [p._replace(snippet="").to_dict() for p in checked.gravest(MOST_PROBLEMS)],
            "count": len(checked.problems),
            "is_partial": bool(last and last.text != asked.text),
        }

    def effect(self, served: Views, asked: Asked) -> Any:
        """What `ccp diff` says of the served rules and the draft."""
        self._check_whole(served, asked.text)
        if asked.text == served.text:
            return {"count": 0}
        try:
            old, new = with_stand_ins(served.model, self._model(served, asked.text))
        except CcpError as error:
            return {"refusal": str(error)}
        can_rank = bool(len(new.ranker.catalogue))
        found = diff(old, new, query=asked.query if can_rank else None, sample=SAMPLE)
        return {
            "summary": found.summary,
            "count": len(found.changes),
            "changes": list(map(_change, found.changes[:MOST_CHANGES])),
            "in_sections": [
                {"line": change.line, "user": user}
                for change in found.changes
                if change.kind == ADDED and (user := getattr(change.new, "user", None))
            ][:MOST_CHANGES],
            "effect": found.effect and found.effect.to_dict(),
        }

    def save(self, served: Views, asked: Asked) -> Any:
        self._model(served, asked.text)
        return self._file.save(asked.text, asked.version)._asdict()


def locate(served: Views, asked: Asked) -> int:
    """The line of the draft that a line of the served rules has become."""
    old, new = lines_of(served.text), lines_of(asked.text)
    return moved_line(old, new, max(min(asked.line, len(old)), 1) - 1) + 1


def _change(change: Change) -> dict[str, Any]:
    return {
        "kind": change.kind,
        "section": change.section,
        "line": change.new and change.line,
        "rule": one_line(change.statement, most=4),
        "summary": change.summary,
    }
