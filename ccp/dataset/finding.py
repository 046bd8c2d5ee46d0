"""Which column of a table of ratings has which role. Names speak first, then the values."""

from __future__ import annotations

from collections.abc import Collection
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ccp.dataset import vocabulary
from ccp.dataset.profile import Profile, clashes
from ccp.dataset.schema import Schema
from ccp.errors import TableError, closest, listed
from ccp.io import names
from ccp.io.table import Column, Table
from ccp.rules.values import key

# `roles user=none` declares one person's table, whose user then has this id.
NO_COLUMN, ONE_PERSON = "none", "me"
FEW_ROWS = 10


class Found(NamedTuple):
    """`table` has a user column, even if the file had none."""

    table: Table
    roles: dict[str, str]


class _Guess(NamedTuple):
    name: str
    is_sure: bool


def find_roles(table: Table, schema: Schema) -> Found:
    if not len(table):
        raise TableError(f"{table.name} has no rows of data")
    declared, taken = schema.roles, schema.context.keys() | schema.attributes.keys()
    named = {
        role: names.candidates(table.names, role, declared, taken)
        for role in ("user", "item", "rating", "count", "time")
    }
    # Beside ratings, a column such as "views" is no count of this user's choices.
    if named["rating"] and "count" not in declared:
        named["count"] = []
    _refuse_misspelt_rating(table, schema, named["rating"])
    roles = {role: found[0] for role, found in named.items() if found}
    if len(set(roles.values())) < len(roles):
        raise TableError(f"{table.name}: {listed(roles)} must be different columns")
    if any(len(named[role]) > 1 or role not in {*roles, "rating"} for role in names.KEY_ROLES):
        table, roles = _settled(table, schema, named, roles)
    if "count" in roles and "count" not in declared and _describes_items(table, roles, schema):
        del roles["count"]
    return Found(table, roles)


def _refuse_misspelt_rating(table: Table, schema: Schema, found: Collection[str]) -> None:
    declared = schema.roles.get("rating")
    if declared and not found and (near := closest(declared, table.names, 0.8)):
        raise TableError(f'{table.name} has no column "{declared}"; did you mean "{near}"?')


def _describes_items(table: Table, roles: dict[str, str], schema: Schema) -> bool:
    """`weight` may count a user's plays, or be the weight of the item."""
    count, item = (table.columns[key(roles[role])] for role in ("count", "item"))
    return bool(Profile(key(count.name), count, schema).is_fixed(item.codes))


def _settled(
    table: Table, schema: Schema, named: dict[str, list[str]], roles: dict[str, str]
) -> Found:
    """Takes the guesses if all are sure, and else raises an error with the command to run."""
    used = {key(name) for found in named.values() for name in found}
    free = [
        Profile(name, column, schema)
        for name, column in table.columns.items()
        if column.name and name not in used and not schema.knows(name)
    ]
    free = [profile for profile in free if _may_hold_ids(profile)]
    doubts = {
        role: found for role, found in named.items() if len(found) > 1 and role in names.KEY_ROLES
    }
    guesses = {role: _Guess(_most_varied(table, found), False) for role, found in doubts.items()}
    for role in "item", "user":
        known = roles | {other: guess.name for other, guess in guesses.items()}
        rest = [profile for profile in free if profile.name not in known.values()]
        if role not in known:
            guesses[role] = _guess(role, table, schema, rest, known)
            if not guesses[role].name:
                raise names.lacking(table, role, schema.roles)
    if not all(guess.is_sure for guess in guesses.values()):
        raise _question(table, doubts, guesses)
    roles = roles | {role: guess.name for role, guess in guesses.items()}
    columns, notes = list(table.columns.values()), list(table.notes)
    for role, (name, _) in guesses.items():
        if key(name) not in table.columns:
            columns.append(Column(name, [ONE_PERSON], np.zeros(len(table), np.intp)))
        if role in schema.roles:
            continue
        notes.append(
            f'{table.name}: "{name}" is taken for the {role}'
            if key(name) in table.columns
            else f'{table.name} has no user column, so all rows are by one user, "{ONE_PERSON}"'
        )
    return Found(Table(table.name, columns, table.lines, notes=notes, files=table.files), roles)


def _guess(
    role: str, table: Table, schema: Schema, free: list[Profile], known: dict[str, str]
) -> _Guess:
    declared = schema.roles.get(role)
    if role == "user" and declared and key(declared) == NO_COLUMN:
        return _Guess(declared, True)
    if near := closest(declared or role, (profile.name for profile in free), 0.75):
        return _Guess(near, False)
    columns = {other: table.columns[key(name)] for other, name in known.items()}
    if role == "item":
        guess = _item(table, schema, free, columns.get("user"))
    else:
        guess = _user(table, free, columns["item"])
    return guess._replace(is_sure=guess.is_sure and not declared)


def _item(table: Table, schema: Schema, free: list[Profile], user: Column | None) -> _Guess:
    """Users share items, but not invoices. One person's export may have only titles."""
    title = names.find((profile.name for profile in free), "title", schema.roles)
    if user is None:
        with_ids = [profile for profile in free if vocabulary.names_an_id(profile.name)]
        # A plain "name" that repeats may be the user's.
        is_doubtful = (
            title and key(title) == "name" and len(free) > 1 and _repeats(table.columns["name"])
        )
        if title and not (is_doubtful or any(_repeats(profile.column) for profile in with_ids)):
            return _Guess(title, True)
        # Of two ids, the user's comes first.
        return _best(with_ids[1:] or free[1:] or free)._replace(is_sure=False)
    shared = [profile for profile in free if _is_shared(profile, user)]
    guess = _best(shared or free)
    return guess._replace(is_sure=guess.is_sure and bool(shared))


def _user(table: Table, free: list[Profile], item: Column) -> _Guess:
    if len(table) >= FEW_ROWS:
        free = [profile for profile in free if not profile.is_fixed(item.codes)]
    if not _repeats(item):
        # One person rates each item once. So do strangers in a large catalogue, who come first.
        before = list(table.columns)[: list(table.columns).index(key(item.name))]
        free = [
            profile
            for profile in free
            if (profile.source in before or vocabulary.names_an_id(profile.name))
            and (len(table) < FEW_ROWS or len(profile.values) < len(table) - profile.unknown)
        ]
    if not free:
        return _Guess(NO_COLUMN, True)
    with_ids = [profile for profile in free if vocabulary.names_an_id(profile.name)]
    if len(with_ids) > 1:
        # A basket has one household, and holds no smaller group.
        within = [(p, o) for p, o in permutations(with_ids[:10], 2) if not _is_shared(p, o.column)]
        baskets = {inner for inner, _ in within} - {outer for _, outer in within}
        return _Guess(next(p.name for p in with_ids if p not in baskets), False)
    guess = _best(free)
    return guess._replace(is_sure=guess.is_sure and _repeats(item))


def _best(profiles: list[Profile]) -> _Guess:
    """Sure if it alone is named as an id, and no column of text has far more values."""
    rivals = (len(p.values) for p in profiles if _repeats(p.column) and not p.numbers)
    fewest = max(rivals, default=0) / 2
    with_ids = [profile for profile in profiles if vocabulary.names_an_id(profile.name)]
    likely = [profile for profile in with_ids if len(profile.values) >= fewest]
    best = max(likely or profiles, key=lambda profile: len(profile.values), default=None)
    return _Guess(best.name if best else "", len(with_ids) == len(likely) == 1)


def _may_hold_ids(profile: Profile) -> bool:
    if vocabulary.names_an_id(profile.name):
        return True
    words = profile.words - {"artist", "author"}
    numbers = profile.numbers or {}
    are_measures = any("." in written for written in numbers) or (
        len(numbers) >= FEW_ROWS
        and not _repeats(profile.column)
        and np.ptp([*map(float, numbers.values())]) > 10 * len(numbers)
    )
    is_named_otherwise = words & (vocabulary.OF_CONTEXTS | vocabulary.TEXT | vocabulary.RATING)
    return bool(profile.values) and not (profile.date_orders or are_measures or is_named_otherwise)


def _repeats(column: Column) -> bool:
    return len(column.cells) < 0.8 * len(column.codes)


def _is_shared(profile: Profile, owner: Column) -> bool:
    """Whether its values are met with several owners."""
    known = owner.where(bool) & (profile.codes > 0)
    return bool(
        known.any() and clashes(owner.codes[known], profile.codes[known]) > known.sum() / 100
    )


def _most_varied(table: Table, found: list[str]) -> str:
    return max(found, key=lambda name: len(table.columns[key(name)].cells))


def _question(table: Table, doubts: dict[str, list[str]], guesses: dict[str, _Guess]) -> TableError:
    lacking = [
        role
        for role in names.KEY_ROLES
        if role in guesses.keys() - doubts and not guesses[role].is_sure
    ]
    causes = [f"may have the {role} in {names.either(found)}" for role, found in doubts.items()]
    if lacking:
        causes.append(
            f"has no {listed(lacking, 'or')} column by a known name among {listed(table.names)}"
        )
    columns = {role: guesses[role].name for role in names.KEY_ROLES if role in guesses}
    return TableError(f"{table.name} {listed(causes)}. {names.best_guess(columns)}")
