"""What mining read, and what it found."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from textwrap import fill
from typing import Any, NamedTuple

from ccp.dataset.schema import TRAIT
from ccp.dataset.survey import ASIDE, ColumnReport
from ccp.errors import counted, listed, printable
from ccp.language.printer import dumps
from ccp.rules.ruleset import RuleSet, by_key
from ccp.rules.statements import Rule
from ccp.rules.values import canonical, fold

WIDTH = 80
# A context matters if a rule or a user's taste moves a rating by this share of the scale.
MATTERS = 0.04


class Report(NamedTuple):
    """The mined rules with all that `ccp mine` says about them. `str(report)` is that text."""

    rules: RuleSet
    table: str
    ratings: int
    users: int
    items: int
    roles: dict[str, str]
    columns: list[ColumnReport]
    notes: list[str]
    general_rules: int
    individual_rules: int

    def contexts(self) -> dict[str, float]:
        """For each context that matters, how far it moves a rating at most, largest first."""
        settings = self.rules.settings
        moves: defaultdict[str, float] = defaultdict(float)
        for rule in self.rules.rules:
            for condition in rule.conditions:
                moves[fold(condition.name)] = max(moves[fold(condition.name)], _move(rule))
        for name, size in (settings.taste or {}).items():
            moves[fold(name)] = max(moves[fold(name)], size / 2)
        named = {name: moves[column] for column, name in by_key(settings.context).items()}
        ranked = sorted(named.items(), key=lambda entry: -entry[1])
        return {name: move for name, move in ranked if move >= MATTERS * settings.span}

    def to_dict(self) -> dict[str, Any]:
        columns = [column._asdict() for column in self.columns]
        text = dumps(self.rules, as_typed=True)
        return self._asdict() | {"rules": text, "columns": columns, "contexts": self.contexts()}

    def __repr__(self) -> str:
        return f"<Report: {repr(self.rules)[1:-1]}, from {self.table}>"

    def __str__(self) -> str:
        return "\n".join(map(printable, "\n".join(self._lines()).split("\n")))

    def _lines(self) -> Iterator[str]:
        settings = self.rules.settings
        low, high = map(canonical, settings.scale or ())
        yield _wrapped(
            f"Read {counted(self.ratings, 'rating')} ({low}..{high}) by "
            f"{counted(self.users, 'user')} of {counted(self.items, 'item')} from {self.table}"
        )
        rows = [(name, role, "") for role, name in self.roles.items()]
        for name, role, detail, unknown in sorted(self.columns, key=lambda c: c.role == ASIDE):
            shown = "context" if role == TRAIT else role
            detail += ", fixed per user" if role == TRAIT else ""
            rows.append(
                (
                    name,
                    shown,
                    f"{detail}, {unknown:,} unknown" if unknown and role != ASIDE else detail,
                )
            )
        width = min(max(len(name) for name, _, _ in rows), 24)
        for name, role, detail in rows:
            yield _wrapped(f"  {name:{width}}  {role:9}  {detail}".rstrip(), width + 15)
        if any(c.role == ASIDE and not c.detail.startswith("not among") for c in self.columns):
            yield "To use a column that is set aside, name it in --context or --attributes."
        yield from (_wrapped(f"Note: {note}") for note in self.notes)
        if settings.method == "weighted" and settings.context:
            matter = self.contexts()
            rest = [name for name in settings.context if name not in matter]
            yield _wrapped(f"Contexts that matter: {listed(matter, most=40) or 'none'}")
            if rest:
                yield _wrapped(f"Little or no effect: {listed(rest, most=40)}")
        general = counted(self.general_rules, "general rule")
        yield f"Mined {general} and {counted(self.individual_rules, 'individual rule')}"


def _move(rule: Rule) -> float:
    sizes = (float(p.strength or 0) * max(map(abs, p.levels)) for p in rule.preferences)
    return max([abs(float(rule.shift or 0)), *sizes])


def _wrapped(text: str, indent: int = 2) -> str:
    return fill(
        text, WIDTH, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False
    )
