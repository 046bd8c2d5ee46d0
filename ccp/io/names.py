"""The usual names of the columns that have a role."""

from __future__ import annotations

import re
import shlex
from collections.abc import Container, Iterable, Mapping

from ccp.errors import TableError, arguments, did_you_mean, listed, option, printable
from ccp.io.files import without_passwords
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
    {
        "ratings",
        "ratingvalue",
        *(f"{word}rating" for word in "user overall star book my your".split()),
    },
    {"stars", "star", "score", "overall", "rate", "grade", "vote"},
]
_TIERS["count"] = [
    set("count counts plays playcount listens listencount playtime hours hoursplayed".split()),
    set("quantity qty clicks views purchases visits cnt frequency weight".split()),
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


def candidates(
    names: Iterable[str], role: str, declared: Mapping[str, str], taken: Container[str] = ()
) -> list[str]:
    """The column with the declared name, or else those with the best usual one and no other use.

    `taken` are the keys of the columns that have one.
    """
    by_key = {key(name): name for name in names}
    if role in declared and key(declared[role]) in by_key:
        return [by_key[key(declared[role])]]
    in_other_roles = {key(name) for other, name in declared.items() if other != role}
    free = {
        name: _plain(name)
        for k, name in by_key.items()
        if k not in taken and k not in in_other_roles
    }
    by_tier = ([name for name, plain in free.items() if plain in tier] for tier in _TIERS[role])
    return next(filter(None, by_tier), [])


def find(
    names: Iterable[str], role: str, declared: Mapping[str, str], taken: Container[str] = ()
) -> str | None:
    """Raises ValueError where several columns have an equal claim."""
    found = candidates(names, role, declared, taken)
    if len(found) > 1 and role in KEY_ROLES:
        raise ValueError(
            f"is the {role} in {either(found)}? Say so with {option(f'{role}-column')}"
        )
    return found[0] if found else None


def either(names: Iterable[str]) -> str:
    return listed([f'"{name}"' for name in names], "or")


def best_guess(columns: Mapping[str, str]) -> str:
    """Advice that names each role's column: on the command line, the whole command."""
    added = [option(f"{role}-column", name) for role, name in columns.items()]
    if not arguments.get():
        return f"If this guess is right, add {', '.join(added)}"
    given, flags, kept = iter(arguments.get()), [f"--{role}-column" for role in columns], []
    for argument in given:
        if argument in flags:
            next(given, None)
        elif argument.partition("=")[0] not in flags:
            kept.append(shlex.quote(without_passwords(argument)))
    return f"If this guess is right, run:\n  {printable(' '.join(['ccp', *kept, *added]))}"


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
