"""Ratings or queries as codes: a row is a user, a context and an item."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ccp.arrays import Flags, Floats, Ints, Ragged, ints, numbered, renumber
from ccp.rules.values import ITEM

T = TypeVar("T")

# The number of a user whom the history lacks. Arrays by user end in one more entry, for this one.
STRANGER = -1
# Later than any date: the time of a row that has none. The history in a query comes after that.
UNDATED = 1e12


class Fact(NamedTuple):
    """One value of one column. An empty `value` says that the column is named, but unknown."""

    column: str
    value: str
    spelled: str = ""


Facts: TypeAlias = tuple[Fact, ...]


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

    @classmethod
    def joined(cls, parts: Sequence[Entities]) -> Entities:
        first_fact = accumulate((len(part.facts) for part in parts), initial=0)
        members = Ragged.joined([part.members.shifted(next(first_fact)) for part in parts])
        return cls([fact for part in parts for fact in part.facts], members)

    def take(self, index: Ints) -> Entities:
        members = self.members.take(index)
        used, members.values = renumber(members.values)
        return Entities([self.facts[fact] for fact in used.tolist()], members)

    def remember(self, compute: Callable[[Self], T]) -> T:
        """`compute(self)`, worked out once for as long as the method's object lives."""
        owner = getattr(compute, "__self__", compute)
        results = self._memo.get(owner) or self._memo.setdefault(owner, {})
        if compute.__name__ not in results:
            results[compute.__name__] = compute(self)
        result: T = results[compute.__name__]
        return result

    def encode(self, codes: Callable[[Fact], Sequence[int]]) -> Ragged:
        """Each entity as the codes that its facts stand for."""
        return self.members.through(Ragged.of([codes(fact) for fact in self.facts]))

    def __getitem__(self, entity: int) -> Facts:
        return tuple(map(self.facts.__getitem__, self.members[entity].tolist()))

    def known(self, entity: int) -> dict[str, list[str]]:
        """The known values of one entity, by column."""
        columns: dict[str, list[str]] = {}
        for fact in self[entity]:
            if fact.value:
                columns.setdefault(fact.column, []).append(fact.spelled)
        return columns


def known_by_column(entities: Entities) -> dict[str, tuple[list[int], list[str]]]:
    """The numbers and the values of each column's known facts."""
    columns: defaultdict[str, tuple[list[int], list[str]]] = defaultdict(lambda: ([], []))
    for number, (column, value, _) in enumerate(entities.facts):
        if value:
            numbers, values = columns[column]
            numbers.append(number)
            values.append(value)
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


def item_places(items: Entities) -> dict[str, int]:
    return {name: place for place, name in enumerate(items.remember(item_ids)) if name}


class Rows(NamedTuple):
    """`user`, `context` and `item` index the three lists. An anonymous user is "".

    A row without a rating has NaN. `time` (in seconds; NaN if unknown) and `times_chosen` are
    there only if some row has one.
    """

    users: list[str]
    contexts: Entities
    items: Entities
    user: Ints
    context: Ints
    item: Ints
    rating: Floats
    time: Floats | None = None
    times_chosen: Floats | None = None

    @classmethod
    def empty(cls) -> Rows:
        nothing, none = Entities.of([]), np.zeros(0, np.intp)
        return cls([], nothing, nothing, none, none, none, np.zeros(0))

    @property
    def size(self) -> int:
        return len(self.user)

    def take(self, index: Ints | Flags | slice) -> Rows:
        return Rows(
            self.users,
            self.contexts,
            self.items,
            self.user[index],
            self.context[index],
            self.item[index],
            self.rating[index],
            None if self.time is None else self.time[index],
            None if self.times_chosen is None else self.times_chosen[index],
        )

    def for_each(self, items: Entities) -> Rows:
        """The first row's user and context, with each of these items."""
        first = self.take(np.zeros(len(items), np.intp))
        return first._replace(items=items, item=np.arange(len(items)))

    def rated(self) -> Rows:
        unrated = np.isnan(self.rating)
        return self.take(~unrated) if unrated.any() else self

    def compact(self, *, keep_items: bool = False) -> Rows:
        """The same rows without the contexts and items that none of them has."""
        contexts, context = renumber(self.context)
        rows = self._replace(contexts=self.contexts.take(contexts), context=context)
        if keep_items:
            return rows
        items, item = renumber(self.item)
        return rows._replace(items=self.items.take(items), item=item)

    @classmethod
    def joined(cls, parts: Sequence[Rows]) -> Rows:
        """The rows of all, in turn. They must number their users alike."""
        if len(parts) == 1:
            return parts[0]

        def optional(columns: list[Floats | None], blank: float) -> Floats | None:
            if all(column is None for column in columns):
                return None
            both = zip(parts, columns, strict=True)
            return np.concatenate([np.full(p.size, blank) if c is None else c for p, c in both])

        first_context = accumulate((len(part.contexts) for part in parts), initial=0)
        first_item = accumulate((len(part.items) for part in parts), initial=0)
        return cls(
            parts[0].users,
            Entities.joined([part.contexts for part in parts]),
            Entities.joined([part.items for part in parts]),
            np.concatenate([part.user for part in parts]),
            np.concatenate([part.context + next(first_context) for part in parts]),
            np.concatenate([part.item + next(first_item) for part in parts]),
            np.concatenate([part.rating for part in parts]),
            optional([part.time for part in parts], np.nan),
            optional([part.times_chosen for part in parts], 1.0),
        )

    def by_user(self) -> Ragged:
        """The row numbers of each user, and none for `STRANGER`."""
        return Ragged.grouped(self.user, np.arange(self.size), len(self.users) + 1)


class TableSummary(NamedTuple):
    """All ratings of the tables: their sum, number and ends, and (sum, number) for each item."""

    sum: float
    ratings: int
    low: float
    high: float
    items: Mapping[str, tuple[float, float]]

    @property
    def mean(self) -> float:
        return self.sum / self.ratings


@lru_cache(maxsize=8)
def places_among(some: Entities, items: Entities) -> Ints:
    """The place of each of `some` among `items`, by id; one past the end if it has none."""
    place = items.remember(item_places)
    if len(some) <= len(items):
        return ints([place.get(name, len(items)) for name in some.remember(item_ids)])
    # A query's few items, and the whole table's.
    number, of_entity = some.remember(_numbered_ids)
    shared = [name for name in place if name in number]
    of_id = np.full(len(number), len(items))
    of_id[[number[name] for name in shared]] = [place[name] for name in shared]
    return of_id.take(of_entity)


def _numbered_ids(items: Entities) -> tuple[dict[str, int], Ints]:
    ids, of_entity = numbered(items.remember(item_ids))
    return {name: number for number, name in enumerate(ids)}, of_entity
