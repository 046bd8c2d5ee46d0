"""Notes on a query that is valid, but may not say what its writer meant."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from ccp.dataset.dataset import Dataset
from ccp.dataset.rows import Fact
from ccp.dataset.schema import Schema
from ccp.engine.scorer import Scorer
from ccp.errors import closest, differ_in_digits_only, listed
from ccp.io.table import Cell
from ccp.rules.ruleset import attribute_names, context_names, mentions
from ccp.rules.selectors import Member, Range
from ccp.rules.values import amount, fold, key

MOST_COMPARED = 200


class Doubts:
    def __init__(self, dataset: Dataset, scorer: Scorer) -> None:
        self._history, self._scorer = dataset.history, scorer
        self._users = {*self._history.users, *scorer.by_user, ""}
        self._general = context_names(scorer.general.rules), attribute_names(scorer.general.rules)

    def of_lacking(self, facts: Sequence[Fact], is_item: bool, user: str) -> list[str]:
        own = (attribute_names if is_item else context_names)(self._scorer.by_user.get(user, ()))
        named = {fact.column for fact in facts}
        lacking = listed(
            name for c, name in (self._general[is_item] | own).items() if c not in named
        )
        place = "item" if is_item else "context"
        return (
            [f"the rules use {lacking}, which the {place} lacks; read as unknown"]
            if lacking
            else []
        )

    def of_user(self, user: str) -> list[str]:
        if user in self._users or fold(user) not in self._folded_users:
            return []
        return [f'"{user}" counts as a new user; did you mean "{self._folded_users[fold(user)]}"?']

    @cached_property
    def _folded_users(self) -> dict[str, str]:
        return {fold(user): user for user in sorted(self._users)}

    @cached_property
    def _named(self) -> dict[str, dict[Member, Member]]:
        """What the general rules name in each column: from key to spelling."""
        named: defaultdict[str, dict[Member, Member]] = defaultdict(dict)
        for name, members in mentions(self._scorer.general.rules):
            named[fold(name)].update((fold(m) if isinstance(m, str) else m, m) for m in members)
        return named

    @cached_property
    def _ranged(self) -> set[str]:
        return {c for c, named in self._named.items() if any(isinstance(m, Range) for m in named)}

    @cached_property
    def _seen(self) -> set[tuple[str, str]]:
        return {fact[:2] for fact in (*self._history.contexts.facts, *self._history.items.facts)}

    def of_cells(self, cells: tuple[tuple[str, Cell], ...], schema: Schema) -> list[str]:
        found = (
            (column, key(piece))
            for column, cell in cells
            if column in self._named
            for piece in schema.pieces(cell)
        )
        return [note for column, value in found for note in self._of_value(column, value, schema)]

    def _of_value(self, column: str, value: str, schema: Schema) -> Iterator[str]:
        name, named = schema.spelling(column), self._named[column]
        if schema.is_unknown(column, value):
            if value == "-1" and column in self._ranged and schema.settings.unknown is None:
                yield f'{name} -1 is read as unknown; if it is a number, declare "signed {name}"'
        elif value in named or amount(value) is not None or (column, value) in self._seen:
            return
        elif column in self._ranged:
            yield f'{name} "{value}" is not a number, so no range holds it'
        elif len(named) <= MOST_COMPARED:
            near = closest(value, (m for m in named.values() if isinstance(m, str)), 0.8)
            if near and not differ_in_digits_only(fold(near), value):
                yield f'no rule names {name} "{value}"; did you mean "{near}"?'
