"""A whole rule file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from attrs import field, frozen

from ccp.rules.settings import Settings
from ccp.rules.statements import Declaration, Members, Rule, Section, Statement
from ccp.rules.values import ITEM, fold


def _in_sections(statements: Iterable[Statement]) -> tuple[Statement, ...]:
    """Put general statements first, and each individual rule below its user's header."""
    general: list[Statement] = []
    individual: list[Statement] = []
    user = None
    for statement in statements:
        if isinstance(statement, Section):
            user = statement.user
        elif isinstance(statement, Rule) and statement.user not in (None, user):
            user = statement.user
            individual.append(Section(user))
        is_general = isinstance(statement, Declaration) or (
            isinstance(statement, Rule) and statement.user is None
        )
        (general if is_general or user is None else individual).append(statement)
    return (*general, *individual)


@frozen
class RuleSet:
    """Declarations, rules and comments. Two sets are equal if their settings and rules are."""

    statements: tuple[Statement, ...] = field(
        default=(), converter=_in_sections, eq=False, repr=False
    )
    settings: Settings = field(init=False, hash=False)
    rules: tuple[Rule, ...] = field(init=False)

    def __attrs_post_init__(self) -> None:
        declarations = (s for s in self.statements if isinstance(s, Declaration))
        object.__setattr__(self, "settings", Settings.read(declarations))
        object.__setattr__(self, "rules", tuple(s for s in self.statements if isinstance(s, Rule)))

    @classmethod
    def of(cls, rules: Iterable[Rule], **declarations: Any) -> RuleSet:
        """Build a set in code: `RuleSet.of(rules, scale=(1, 5), mean=3.5)`."""
        return cls([*Settings().overridden(**declarations).declarations(), *rules])

    @property
    def method(self) -> str:
        inferred = (rule.is_weighted for rule in self.rules)
        return self.settings.method or ("weighted" if any(inferred) else "reorder")


def mentions(rules: Iterable[Rule]) -> Iterator[tuple[str, Members]]:
    """Each column that rules name, with the values that they name there."""
    for rule in rules:
        for condition in rule.conditions:
            yield condition.name, condition.members
        for preference in rule.preferences:
            for side in preference.sides:
                yield preference.attribute, side


def context_names(rules: Iterable[Rule]) -> dict[str, str]:
    """The context columns that rules use: from key to spelling."""
    return by_key(c.name for rule in rules for c in rule.conditions)


def attribute_names(rules: Iterable[Rule]) -> dict[str, str]:
    """The attributes that rules use, apart from the item's id."""
    used = by_key(p.attribute for rule in rules for p in rule.preferences)
    used.pop(ITEM, None)
    return used


def by_key(names: Iterable[str] | None) -> dict[str, str]:
    return {fold(name): name for name in dict.fromkeys(names or ())}
