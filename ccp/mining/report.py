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
from ccp.rules.ruleset import RuleSet, by_key, context_names
from ccp.rules.settings import RANKING
from ccp.rules.statements import Rule
from ccp.rules.values import canonical, fold

WIDTH = 80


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
    # None if the table was not mined for lists. `links` counts the items that have some.
    ranking_rules: int | None = None
    links: int | None = None

    def contexts(self) -> dict[str, float]:
        """For each context that a rule names, how far it moves an item at most, largest first."""
        moves: defaultdict[str, float] = defaultdict(float)
        spelled = by_key(self.rules.settings.context)
        for rule in (*self.rules.rules, *self.rules.ranking):
            for name, _ in rule.on_context():
                name = spelled.get(fold(name), name)
                moves[name] = max(moves[name], _move(rule))
        return dict(sorted(moves.items(), key=lambda entry: -entry[1]))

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
        read = counted(self.ratings, "choice")
        if "rating" in self.roles:
            low, high = map(canonical, settings.scale or ())
            read = f"{counted(self.ratings, 'rating')} ({low}..{high})"
        yield _wrapped(
            f"Read {read} by {counted(self.users, 'user')} of {counted(self.items, 'item')} "
            f"from {self.table}"
        )
        if "rating" not in self.roles:
            yield _wrapped(self._about_a_log())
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
        if settings.context:
            yield from map(_wrapped, self._about_contexts())
        yield _wrapped(f"Mined {listed(self._counts())}")

    def _about_a_log(self) -> str:
        said = "This is a log of choices: the rules rank items, and predict no rating."
        if column := self.roles.get("count"):
            said += f' "{column}" weighs a row, with diminishing returns.'
        return said

    def _about_contexts(self) -> Iterator[str]:
        matter = self.contexts()
        rules = (*self.rules.rules, *self.rules.ranking)
        ordering = context_names(rule for rule in rules if rule.preferences)
        yield f"Contexts that matter: {listed(matter, most=40) or 'none'}"
        for label, names in (
            ("  Change the order", [name for name in matter if fold(name) in ordering]),
            ("  Only shift all ratings", [name for name in matter if fold(name) not in ordering]),
            ("No rule needs", [n for n in self.rules.settings.context or () if n not in matter]),
        ):
            if names:
                yield f"{label}: {listed(names, most=40)}"

    def _counts(self) -> Iterator[str]:
        if self.rules.method != RANKING:
            yield counted(self.general_rules, "general rule")
            yield counted(self.individual_rules, "individual rule")
        if self.ranking_rules is not None:
            yield counted(self.ranking_rules, "ranking rule")
        if self.links:
            yield f"links from {counted(self.links, 'item')}"


def _move(rule: Rule) -> float:
    sizes = (float(p.strength or 0) * max(map(abs, p.levels)) for p in rule.preferences)
    return max([abs(float(rule.shift or 0)), *sizes])


def _wrapped(text: str, indent: int = 2) -> str:
    return fill(
        text, WIDTH, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False
    )
