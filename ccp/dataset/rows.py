"""Ratings or queries as codes: a row is a user, a context and an item."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ccp.arrays import Floats, Ints, Ragged, renumber
from ccp.rules.values import ITEM

T = TypeVar("T")


class Fact(NamedTuple):
    """One value of one column. An empty `value` says that the column is named, but unknown."""

    column: str
    value: str
    spelled: str = ""


class Entities:
    """Distinct contexts, or distinct items: each is a list of facts."""

    __slots__ = ("_memo", "facts", "members")

    def __init__(self, facts: list[Fact], members: Ragged) -> None:
        self.facts, self.members = facts, members
        self._memo: WeakKeyDictionary[object, dict[str, Any]] = WeakKeyDictionary()

    @classmethod
    def of(cls, entities: Sequence[Sequence[Fact]]) -> Entities:
        number: dict[Fact, int] = {}
        members = [[number.setdefault(fact, len(number)) for fact in facts] for facts in entities]
        return cls(list(number), Ragged.of(members))

    def __len__(self) -> int:
        return len(self.members)

    def __add__(self, other: Entities) -> Entities:
        sizes = np.append(self.members.sizes, other.members.sizes)
        values = np.append(self.members.values, other.members.values + len(self.facts))
        return Entities(self.facts + other.facts, Ragged(sizes, values))

    def take(self, index: Ints) -> Entities:
        members = self.members.take(index)
        used, members.values = renumber(members.values)
        return Entities([self.facts[fact] for fact in used.tolist()], members)

    def remember(self, compute: Callable[[Self], T]) -> T:
        """`compute(self)`, worked out once for as long as the method's object lives."""
        results = self._memo.setdefault(getattr(compute, "__self__", compute), {})
        if compute.__name__ not in results:
            results[compute.__name__] = compute(self)
        result: T = results[compute.__name__]
        return result

    def encode(self, codes: Callable[[Fact], Sequence[int]]) -> Ragged:
        """Each entity as the codes that its facts stand for."""
        return self.members.through(Ragged.of([codes(fact) for fact in self.facts]))

    def known(self, entity: int) -> dict[str, list[str]]:
        """The known values of one entity, by column."""
        columns: dict[str, list[str]] = {}
        for fact in map(self.facts.__getitem__, self.members[entity].tolist()):
            if fact.value:
                columns.setdefault(fact.column, []).append(fact.spelled)
        return columns


def item_ids(items: Entities) -> list[str]:
    """Each item's id, or "" if it has none."""
    is_id = np.array([fact.column == ITEM for fact in items.facts], bool)[items.members.values]
    ids = [""] * len(items)
    for item, fact in zip(
        items.members.owners[is_id].tolist(), items.members.values[is_id].tolist(), strict=True
    ):
        ids[item] = items.facts[fact].value
    return ids


class Rows(NamedTuple):
    """`user`, `context` and `item` index the three lists. An anonymous user is ""."""

    users: list[str]
    contexts: Entities
    items: Entities
    user: Ints
    context: Ints
    item: Ints
    rating: Floats

    @property
    def size(self) -> int:
        return len(self.user)

    def take(self, index: Ints | slice) -> Rows:
        return self._replace(
            user=self.user[index],
            context=self.context[index],
            item=self.item[index],
            rating=self.rating[index],
        )

    def compact(self) -> Rows:
        """The same rows without the contexts and items that none of them has."""
        contexts, context = renumber(self.context)
        items, item = renumber(self.item)
        return self._replace(
            contexts=self.contexts.take(contexts),
            items=self.items.take(items),
            context=context,
            item=item,
        )

    def followed_by(self, other: Rows) -> Rows:
        """Both sets of rows. They must number their users alike."""
        return Rows(
            self.users,
            self.contexts + other.contexts,
            self.items + other.items,
            np.concatenate([self.user, other.user]),
            np.concatenate([self.context, other.context + len(self.contexts)]),
            np.concatenate([self.item, other.item + len(self.items)]),
            np.concatenate([self.rating, other.rating]),
        )

    def by_user(self) -> Ragged:
        """The row numbers of each user."""
        return Ragged.grouped(self.user, np.arange(self.size), len(self.users))


class TableSummary(NamedTuple):
    """The ratings table as a whole: its mean, its range, and (sum, count) for each item."""

    mean: float
    span: float
    items: Mapping[str, tuple[float, float]]
