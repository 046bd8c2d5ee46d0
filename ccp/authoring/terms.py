"""The columns, values and users that a file and its tables know between them."""

from __future__ import annotations

from collections import Counter, defaultdict
from decimal import Decimal
from functools import cache, cached_property

from ccp.authoring.findings import CONDITION, Mention, mentions_in
from ccp.authoring.vocabulary import Vocabulary
from ccp.dataset.lookup import id_order
from ccp.rules.ruleset import RuleSet, by_key
from ccp.rules.selectors import Member, Range, Variable, VariableRange, variables
from ccp.rules.statements import Constraint, Rule, Section
from ccp.rules.values import ITEM, amount, fold


class Terms:
    """Columns are given from key to spelling. The item's id is not among the attributes."""

    def __init__(self, rules: RuleSet, tables: Vocabulary) -> None:
        self.rules, self.tables, self.dataset = rules, tables, tables.dataset
        self.statements: list[Rule | Constraint] = [
            *rules.rules,
            *rules.ranking,
            *rules.constraints,
        ]
        self._banded = by_key(rules.settings.bands)
        self.values = cache(self._values)

    @cached_property
    def _mentions(self) -> list[Mention]:
        return [mention for statement in self.statements for mention in mentions_in(statement)]

    @cached_property
    def contexts(self) -> dict[str, str]:
        selectors = (s for constraint in self.rules.constraints for s in constraint.selectors)
        bound = (variable.name for s in selectors for variable in variables(s.members))
        used = by_key([*(m.name for m in self._mentions if m.role == CONDITION), *bound])
        return used | self.dataset.schema.context

    @cached_property
    def attributes(self) -> dict[str, str]:
        used = by_key(m.name for m in self._mentions if m.role != CONDITION)
        used.pop(ITEM, None)
        return used | self.dataset.schema.attributes

    @cached_property
    def users(self) -> list[str]:
        owners = (s.user for s in self.rules.statements if isinstance(s, Section) and s.user)
        return sorted({*self.tables.users, *owners}, key=id_order)

    @cached_property
    def named(self) -> defaultdict[str, Counter[Member]]:
        """For each column, the values and ranges that the file names, and how often."""
        named: defaultdict[str, Counter[Member]] = defaultdict(Counter)
        for mention in self._mentions:
            named[fold(mention.name)].update(mention.members)
        return named

    def is_quantity(self, column: str) -> bool:
        """Whether the file cuts it into ranges, or takes it for the end of one."""
        selectors = (s for constraint in self.rules.constraints for s in constraint.selectors)
        spans = (m for s in selectors for m in s.members if isinstance(m, VariableRange))
        is_end = column in (fold(variable.name) for variable in variables(tuple(spans)))
        return is_end or Range in map(type, self.named[column]) or column in self._banded

    def held(self, column: str) -> dict[str, str]:
        """The values that the tables have, each with its spelling."""
        return self.tables.values(column, column not in self.contexts) or {}

    def _values(self, column: str) -> list[str]:
        """Those of the file and of the tables, each once: numbers by size, then text."""
        named = (member for member in self.named[column] if isinstance(member, str))
        held = self.held(column)
        # With `only serves=$diet`, a diet is one of the things that are served.
        for selector in (s for c in self.rules.constraints for s in c.selectors):
            if any(isinstance(m, Variable) and fold(m.name) == column for m in selector.members):
                held = self.held(fold(selector.name)) | held
        found = {self.dataset.schema.member(column, v): v for v in (*named, *held.values())}
        found.pop(None, None)
        return sorted(found.values(), key=_value_order)


def _value_order(value: str) -> tuple[bool, Decimal, str]:
    number = amount(value)
    return number is None, number or Decimal(0), fold(value)
