"""A whole rule file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Unpack

from attrs import field, frozen

from ccp.errors import counted, html_table, listed
from ccp.rules.keywords import Declared
from ccp.rules.selectors import Members, Selector
from ccp.rules.settings import OF_RANKING, RANKING, REORDER, WEIGHTED, Settings
from ccp.rules.statements import Constraint, Declaration, Preference, Rule, Section, Statement
from ccp.rules.values import ITEM, fold

SHOWN_IN_NOTEBOOKS = 30


def _under_headers(statements: Iterable[Statement]) -> tuple[Statement, ...]:
    """The statements, with a header wherever the next one belongs to another section."""
    result: list[Statement] = []
    section = Section()
    for statement in statements:
        if isinstance(statement, Section):
            section = statement
        elif needed := missing_header(statement, section):
            result.append(section := needed)
        result.append(statement)
    return tuple(result)


def missing_header(statement: Statement, section: Section) -> Section | None:
    """None if the statement may stand in this section; else the header that it needs."""
    if isinstance(statement, Rule):
        fits = statement.user == section.user and statement.ranking == section.ranking
        return None if fits else Section(statement.user, statement.ranking)
    if isinstance(statement, Constraint) and statement.user != section.user:
        return Section(statement.user)
    if isinstance(statement, Declaration):
        misplaced = section.user or (section.ranking and statement.keyword not in OF_RANKING)
        return Section() if misplaced else None
    return None


@frozen(repr=False)
class RuleSet:
    """Declarations, rules and comments. Two sets are equal if all but their comments are.

    `rules` are those about ratings; `ranking` are those under `[ranking]`.
    """

    statements: tuple[Statement, ...] = field(default=(), converter=_under_headers, eq=False)
    settings: Settings = field(init=False, hash=False)
    rules: tuple[Rule, ...] = field(init=False)
    ranking: tuple[Rule, ...] = field(init=False)
    constraints: tuple[Constraint, ...] = field(init=False)

    def __attrs_post_init__(self) -> None:
        rules = [s for s in self.statements if isinstance(s, Rule)]
        derived = {
            "settings": Settings.read(s for s in self.statements if isinstance(s, Declaration)),
            "rules": tuple(rule for rule in rules if not rule.ranking),
            "ranking": tuple(rule for rule in rules if rule.ranking),
            "constraints": tuple(s for s in self.statements if isinstance(s, Constraint)),
        }
        for name, value in derived.items():
            object.__setattr__(self, name, value)

    @classmethod
    def of(cls, rules: Iterable[Rule | Constraint], **declarations: Unpack[Declared]) -> RuleSet:
        """Build a set in code: `RuleSet.of(rules, scale=(1, 5), mean=3.5)`."""
        return cls([*Settings().overridden(**declarations).declarations(), *rules])

    @property
    def method(self) -> str:
        settings = self.settings
        if settings.method:
            return settings.method
        if not self.rules and (self.ranking or settings.repeats):
            return RANKING if settings.scale is None and settings.mean is None else WEIGHTED
        return WEIGHTED if any(rule.is_weighted for rule in self.rules) else REORDER

    def __repr__(self) -> str:
        parts = {"rule": self.rules, "ranking rule": self.ranking, "constraint": self.constraints}
        counts = listed(counted(len(part), noun) for noun, part in parts.items() if part)
        return f"<RuleSet: {counts or 'no rules'}, method {self.method}>"

    def _repr_html_(self) -> str:
        # The printer stands above the rules, and only a notebook comes this way.
        shown = import_module("ccp.language.printer").one_line
        lines = [s for s in self.statements if isinstance(s, Rule | Constraint | Section)]
        rows = [(shown(line, most=6), line.remark) for line in lines[:SHOWN_IN_NOTEBOOKS]]
        return html_table([(repr(self)[1:-1], ""), *rows, *[("…", "")] * (len(rows) < len(lines))])


def mentions(rules: Iterable[Rule]) -> Iterator[tuple[str, Members]]:
    """Each column that rules name, with the values that they name there; some only once."""
    rules = list(rules)
    yield from _on_history(rules)
    yield from dict.fromkeys([(c.name, c.members) for c in _on_context(rules)])
    for preference in _preferences(rules):
        for side in preference.sides:
            yield from preference.parts(side)


def context_names(rules: Iterable[Rule]) -> dict[str, str]:
    """The context columns that rules use: from key to spelling."""
    return by_key([condition.name for condition in _on_context(rules)])


def attribute_names(rules: Iterable[Rule]) -> dict[str, str]:
    """The attributes that rules use, apart from the item's id."""
    rules = list(rules)
    names = [name for p in _preferences(rules) for side in p.sides for name, _ in p.parts(side)]
    used = by_key([*names, *(name for name, _ in _on_history(rules))])
    used.pop(ITEM, None)
    return used


def _on_context(rules: Iterable[Rule]) -> list[Selector]:
    return [c for r in rules for c in r.conditions if not (r.ranking and r.history_attribute(c))]


def _on_history(rules: Iterable[Rule]) -> list[tuple[str, Members]]:
    return [part for rule in rules if rule.ranking for part in rule.on_history()]


def _preferences(rules: Iterable[Rule]) -> Iterable[Preference]:
    """One of those that have the same sides. A long file has few that differ."""
    objects = {id(p): p for rule in rules for p in rule.preferences}.values()
    return {(p.attribute, p.sides): p for p in objects}.values()


def by_key(names: Iterable[str] | None) -> dict[str, str]:
    return {fold(name): name for name in dict.fromkeys(names or ())}
