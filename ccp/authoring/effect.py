"""What a change of the rules does to people's lists."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from ccp.authoring.changes import Change
from ccp.io.jsontext import plain
from ccp.model import Model
from ccp.rules.selectors import Members, Range, variables
from ccp.rules.statements import Constraint, Rule
from ccp.rules.values import canonical, fold

MOST_CONTEXTS, MOST_ITEMS = 6, 10
# For a chosen user, an item is followed this many times as far down as the list is long.
DEPTH = 10


class InContext(NamedTuple):
    """How many lists `changed`, if only in order, and how many items of those were `replaced`."""

    context: dict[str, Any]
    changed: int
    replaced: float


class Standing(NamedTuple):
    """An item before and after: in how many lists it is, or in one list, its rank if any."""

    item: Any
    title: str | None
    old: int | None
    new: int | None

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"item": plain(self.item)}


class Effect(NamedTuple):
    """On the top `n` of `users`, of the `known_users` of the tables; without any, of a stranger.

    `changed` of them get another list in some context. `chosen` is the list of the query.
    """

    n: int
    users: int
    known_users: int
    changed: int
    contexts: list[InContext]
    gained: list[Standing]
    lost: list[Standing]
    chosen: list[Standing] | None
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        items = {"gained": self.gained, "lost": self.lost, "chosen": self.chosen}
        return (
            self._asdict()
            | {"contexts": [entry._asdict() for entry in self.contexts]}
            | {name: [e.to_dict() for e in part] for name, part in items.items() if part}
        )


def effect(
    old: Model,
    new: Model,
    changes: Sequence[Change],
    query: Mapping[str, Any] | None,
    n: int,
    sample: int,
    progress: Callable[[int, int], object],
) -> Effect:
    known = [user["user"] for user in new.all_users()]
    users = _sample(known, changes, sample) or [None]
    chosen = _chosen(old, new, query, n) if query is not None else None
    contexts, notes = _contexts(changes, new, (query or {}).get("context"))
    titles: dict[Any, str | None] = {}
    before, after, touched, found = Counter[Any](), Counter[Any](), set(), []
    for done, context in enumerate(contexts):
        changed = replaced = 0
        for number, user in enumerate(users if changes else ()):
            lists = [model.recommend({"user": user, "context": context}, n) for model in (old, new)]
            was, now = ([entry.item for entry in one] for one in lists)
            before.update(was)
            after.update(now)
            if was != now:
                touched.add(number)
                titles |= {entry.item: entry.title for one in lists for entry in one}
                changed += 1
                replaced += max(len(was), len(now)) - len(set(was) & set(now))
            progress(done * len(users) + number + 1, len(contexts) * len(users))
        found.append(InContext(context, changed, round(replaced / max(changed, 1), 2)))

    def most(gains: Counter[Any]) -> list[Standing]:
        return [
            Standing(i, titles[i], before[i], after[i]) for i, _ in gains.most_common(MOST_ITEMS)
        ]

    found.sort(key=lambda entry: (-entry.changed * entry.replaced, -entry.changed))
    gained, lost = most(after - before), most(before - after)
    return Effect(n, len(users), len(known), len(touched), found, gained, lost, chosen, notes)


def _sample(users: Sequence[Any], changes: Iterable[Change], size: int) -> list[Any]:
    """By a hash of the id, so that each run compares the same people.

    Up to a tenth of the places go to users whose own lines changed, whom a sample would miss.
    """
    shuffled = sorted(users, key=lambda user: crc32(canonical(user).encode(errors="replace")))
    owners = {getattr(change.statement, "user", None) for change in changes}
    edited = [user for user in shuffled if canonical(user) in owners][: (size + 9) // 10]
    return list(dict.fromkeys([*edited, *shuffled]))[:size]


def _chosen(old: Model, new: Model, query: Mapping[str, Any], n: int) -> list[Standing]:
    """The new top `n`, then those that left it."""
    lists = [model.recommend(query, n * DEPTH) for model in (old, new)]
    was, now = ({entry.item: rank for rank, entry in enumerate(one, 1)} for one in lists)
    shown = {entry.item: entry.title for entry in (*lists[1][:n], *lists[0][:n])}
    return [Standing(item, title, was.get(item), now.get(item)) for item, title in shown.items()]


def _contexts(
    changes: Iterable[Change], model: Model, chosen: Mapping[str, Any] | None
) -> tuple[list[dict[str, Any]], list[str]]:
    """No context, the chosen one, and one that meets the conditions of each leading change."""
    given = {name: value for name, value in (chosen or {}).items() if value is not None}
    found, notes = {_identity(context): context for context in ({}, given)}, []
    # A trait keeps each user's own value.
    traits = model.dataset.users.names
    for statement in _rules_of(changes):
        conditions = (
            statement.on_context()
            if isinstance(statement, Rule)
            else [(c.name, c.members) for c in statement.conditions]
        )
        context = {name: _example(members) for name, members in conditions}
        for selector in statement.selectors if isinstance(statement, Constraint) else ():
            for name in (variable.name for variable in variables(selector.members)):
                context.setdefault(name, _usual(name, given, model))
                if context[name] is None and fold(name) not in traits:
                    notes.append(f"no value is known for ${name}; choose a context that has one")
        context = {k: v for k, v in context.items() if v is not None and fold(k) not in traits}
        if _identity(context) not in found and len(found) >= MOST_CONTEXTS:
            notes.append("lists were compared only in the contexts of the leading changes")
            break
        found.setdefault(_identity(context), context)
    return list(found.values()), list(dict.fromkeys(notes))


def _rules_of(changes: Iterable[Change]) -> Iterator[Rule | Constraint]:
    """Shifts come last: they move all items alike."""
    lines = [
        s
        for change in changes
        for s in (change.new, change.old)
        if isinstance(s, Rule | Constraint)
    ]
    return iter(sorted(lines, key=lambda line: getattr(line, "shift", None) is not None))


def _identity(context: Mapping[str, Any]) -> frozenset[tuple[str, str]]:
    return frozenset((fold(name), fold(canonical(value))) for name, value in context.items())


def _example(members: Members) -> str | None:
    member = members[0]
    if isinstance(member, Range):
        return canonical(member.low if member.low is not None else (member.high or 0) - 1)
    return member if isinstance(member, str) else None


def _usual(name: str, given: Mapping[str, Any], model: Model) -> Any:
    """The chosen context's value, or else the most frequent one in the history."""
    for column, value in given.items():
        if fold(column) == fold(name):
            return value
    rows = model.dataset.history
    facts = rows.contexts.facts
    counts = np.bincount(rows.contexts.members.expand(rows.context)[1], minlength=len(facts))
    seen = [
        (n, f.spelled)
        for n, f in zip(counts.tolist(), facts, strict=True)
        if f.value and f.column == fold(name)
    ]
    return max(seen)[1] if seen else None
