"""Notes on a query that is valid, but may not say what its writer meant.

They are told from its facts, so that a row of a table gets the same ones.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np

from ccp.arrays import Ints, combine, numbered
from ccp.dataset.history import History
from ccp.dataset.rows import Entities, Fact, Facts, Rows
from ccp.engine.scorer import Scorer
from ccp.errors import closest, differ_in_digits_only, listed
from ccp.rules.ruleset import attribute_names, context_names, mentions
from ccp.rules.selectors import Member, Range
from ccp.rules.values import ITEM, amount, fold

MOST_COMPARED, MOST_EXAMINED, MOST_EXAMINED_EACH = 200, 1000, 20


class Notes:
    """Without `suggest_users`, no note tells whether a user exists."""

    def __init__(self, history: History, scorer: Scorer, suggest_users: bool) -> None:
        self._history, self._scorer, self._suggest_users = history, scorer, suggest_users
        self._schema = history.dataset.schema
        self._of_entity = lru_cache(maxsize=1 << 12)(self._about)

    def of_query(self, user: str, context: Facts, items: Iterable[Facts]) -> list[str]:
        # Only a user's own rules can need more than the general ones do.
        owner = user if user in self._scorer.by_user else ""
        notes = [*self._of_user(user), *self._of_entity(context, False, owner)]
        notes += [note for item in items for note in self._of_entity(item, True, owner)]
        return list(dict.fromkeys(notes)) if notes else notes

    def of_row(self, rows: Rows, row: int) -> list[str]:
        context, item = rows.contexts[int(rows.context[row])], rows.items[int(rows.item[row])]
        return self.of_query(rows.users[rows.user[row]], context, [item])

    def of_rows(self, rows: Rows) -> list[str]:
        """Those of all rows, each once: rows that name the same columns lack the same ones."""
        needs = numbered(
            tuple(self._needed(user, False) | self._needed(user, True))
            if user in self._scorer.by_user
            else ()
            for user in rows.users
        )[1]
        kinds = [
            needs[rows.user],
            _columns_named(rows.contexts)[rows.context],
            _columns_named(rows.items)[rows.item],
        ]
        notes = [note for user in rows.users for note in self._of_user(user)]
        notes += [
            note
            for row in np.sort(combine(kinds, rows.size)[0]).tolist()
            for note in self.of_row(rows, row)
        ]
        unseen = [fact for fact in rows.contexts.facts + rows.items.facts if self._is_unseen(fact)]
        notes += [note for fact in unseen[:MOST_EXAMINED] for note in self._of_value(fact)]
        return list(dict.fromkeys(notes))

    def _about(self, facts: Facts, is_item: bool, owner: str) -> list[str]:
        named = {fact.column for fact in facts}
        lacking = listed(name for c, name in self._needed(owner, is_item).items() if c not in named)
        place = "item" if is_item else "context"
        notes = (
            [f"the rules use {lacking}, which the {place} lacks; read as unknown"]
            if lacking
            else []
        )
        return notes + self.on_values(facts)

    def on_values(self, facts: Facts) -> list[str]:
        unseen = islice(filter(self._is_unseen, facts), MOST_EXAMINED_EACH)
        return [note for fact in unseen for note in self._of_value(fact)]

    def _needed(self, user: str, of_items: bool) -> dict[str, str]:
        own = (attribute_names if of_items else context_names)(self._scorer.by_user.get(user, ()))
        return self._general[of_items] | own

    @cached_property
    def _general(self) -> tuple[dict[str, str], dict[str, str]]:
        rules = self._scorer.general.rules
        return context_names(rules), attribute_names(rules)

    def _of_user(self, user: str) -> list[str]:
        is_known = not user or self._history.knows(user) or user in self._scorer.by_user
        if is_known or not self._suggest_users or fold(user) not in self._folded_users:
            return []
        return [f'"{user}" counts as a new user; did you mean "{self._folded_users[fold(user)]}"?']

    @cached_property
    def _folded_users(self) -> dict[str, str]:
        return {fold(user): user for user in sorted({*self._history.users, *self._scorer.by_user})}

    @cached_property
    def _named(self) -> dict[str, dict[Member, Member]]:
        """What the general rules name in each column: from key to spelling."""
        named: defaultdict[str, dict[Member, Member]] = defaultdict(dict)
        for name, members in mentions(self._scorer.general.rules):
            if fold(name) != ITEM:
                named[fold(name)].update((fold(m) if isinstance(m, str) else m, m) for m in members)
        return named

    @cached_property
    def _ranged(self) -> set[str]:
        return {c for c, named in self._named.items() if any(isinstance(m, Range) for m in named)}

    def _is_unseen(self, fact: Fact) -> bool:
        column, value, _ = fact
        if (
            not value
            or column not in self._named
            or value in self._named[column]
            or amount(value) is not None
        ):
            return False
        base = self._history.base.rows
        return not any((column, value) in e.remember(_values) for e in (base.contexts, base.items))

    def _of_value(self, fact: Fact) -> Sequence[str]:
        column, value, _ = fact
        name, named, note = self._schema.spelling(column), self._named[column], ""
        if column in self._ranged:
            note = f'{name} "{value}" is not a number, so no range holds it'
        elif len(named) <= MOST_COMPARED:
            near = closest(value, (m for m in named.values() if isinstance(m, str)), 0.8)
            if near and not differ_in_digits_only(fold(near), value):
                note = f'no rule names {name} "{value}"; did you mean "{near}"?'
        if not note:
            return []
        added = (own.rows.contexts for own in self._history.added.values())
        elsewhere = self._history.dataset.all_items[1], *added
        return [] if any((column, value) in e.remember(_values) for e in elsewhere) else [note]


def _values(entities: Entities) -> set[tuple[str, str]]:
    return {fact[:2] for fact in entities.facts}


def _columns_named(entities: Entities) -> Ints:
    """The same number for entities that name the same columns."""
    columns, column = numbered(fact.column for fact in entities.facts)
    named = np.zeros((len(columns), len(entities)), np.int8)
    named[column[entities.members.values], entities.members.owners] = 1
    return combine(named, len(entities))[1]
