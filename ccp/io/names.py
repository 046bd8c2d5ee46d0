"""The usual names of the user, item and rating columns."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ccp.errors import TableError, did_you_mean, listed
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


def _plain(name: str) -> str:
    # RecBole writes a type after the name: user_id:token.
    return re.sub(r":(token|float)$|[\W_]", "", key(name))


def role_of(name: str) -> str | None:
    plain = _plain(name)
    return next((role for role, tiers in _TIERS.items() if any(plain in t for t in tiers)), None)


def find(table: Table, role: str, named: Mapping[str, str] | None) -> Column | None:
    """The column with the declared name, or else with a usual one."""
    if named and role in named and key(named[role]) in table.columns:
        return table.columns[key(named[role])]
    for tier in _TIERS[role]:
        found = [column for column in table.columns.values() if _plain(column.name) in tier]
        if len(found) > 1:
            options = listed([f'"{column.name}"' for column in found], "or")
            raise TableError(
                f"{table.name}: is the {role} in {options}? Say so with --{role}-column"
            )
        if found:
            return found[0]
    return None


def require(table: Table, role: str, named: Mapping[str, str] | None) -> Column:
    if column := find(table, role, named):
        return column
    raise TableError(
        f"{table.name} has no {role} column among {listed(table.names)}. Name it with "
        f"--{role}-column{did_you_mean((named or {}).get(role, role), table.names)}"
    )
