"""The usual names of the columns that have a role."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Mapping

from ccp.errors import TableError, did_you_mean, listed, option
from ccp.io.table import Column, Table
from ccp.rules.values import key

_NOUNS = {
    "user": "user customer reviewer rater member person visitor client participant listener reader",
    "item": "item movie film place product business restaurant poi book track song hotel app game "
    "recipe article venue anime video",
}
# Best first. Two columns in one tier are a doubt that the user must settle.
_TIERS: dict[str, list[set[str]]] = {
    role: [
        {f"{role}id"},
        {role},
        {name for noun in nouns.split() for name in (f"{noun}id", f"id{noun}")} | ids,
        set(nouns.split()) | {f"{role}name"},
    ]
    for (role, nouns), ids in zip(_NOUNS.items(), [{"uid"}, {"iid", "isbn", "asin"}], strict=True)
}
_TIERS["rating"] = [
    {"rating"},
    {"ratings", "userrating", "overallrating", "starrating", "bookrating", "ratingvalue"},
    {"stars", "star", "score", "overall", "rate", "grade", "vote"},
]
_TIERS["count"] = [
    set("count counts plays playcount listens listencount playtime hours hoursplayed".split()),
    set("quantity qty clicks views purchases visits cnt frequency".split()),
]
_TIERS["time"] = []
_TIERS["title"] = [
    {"title"},
    {f"{noun}{word}" for noun in _NOUNS["item"].split() for word in ("title", "name")},
    {"name", "label"},
]
KEY_ROLES = ("user", "item", "rating")


def _plain(name: str) -> str:
    # RecBole writes a type after the name: user_id:token.
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", key(name))


def role_of(name: str) -> str | None:
    plain = _plain(name)
    return next((role for role in KEY_ROLES if any(plain in t for t in _TIERS[role])), None)


def find(
    names: Iterable[str], role: str, declared: Mapping[str, str], taken: Container[str] = ()
) -> str | None:
    """The column with the declared name, or else with a usual one that has no other use.

    `taken` are the keys of the columns that have one.
    """
    by_key = {key(name): name for name in names}
    if role in declared and key(declared[role]) in by_key:
        return by_key[key(declared[role])]
    in_other_roles = {key(name) for other, name in declared.items() if other != role}
    free = {
        name: _plain(name)
        for k, name in by_key.items()
        if k not in taken and k not in in_other_roles
    }
    for tier in _TIERS[role]:
        found = [name for name, plain in free.items() if plain in tier]
        if len(found) > 1 and role in KEY_ROLES:
            options = listed([f'"{name}"' for name in found], "or")
            raise ValueError(f"is the {role} in {options}? Say so with {option(f'{role}-column')}")
        if found:
            return found[0]
    return None


def column_for(
    table: Table, role: str, declared: Mapping[str, str], taken: Container[str] = ()
) -> Column | None:
    try:
        name = find(table.names, role, declared, taken)
    except ValueError as error:
        raise TableError(f"{table.name}: {error}") from None
    return table.columns[key(name)] if name else None


def lacking(table: Table, role: str, declared: Mapping[str, str]) -> TableError:
    return TableError(
        f"{table.name} has no {role} column among {listed(table.names)}. Name it with "
        f"{option(f'{role}-column')}{did_you_mean(declared.get(role, role), table.names)}"
    )
