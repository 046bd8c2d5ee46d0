"""Columns that are one attribute or context together: numbered ones, and flags."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, combinations, count
from typing import NamedTuple

import numpy as np

from ccp.arrays import Ints, combine, ints
from ccp.dataset import vocabulary
from ccp.dataset.profile import Profile
from ccp.dataset.quantities import is_quantity
from ccp.dataset.schema import ATTRIBUTE, Schema, flag_prefix, stem
from ccp.io.names import KEY_ROLES
from ccp.io.table import Column
from ccp.rules.values import fold


class Group(NamedTuple):
    """`keyword` is that of the declaration which joins the columns; None for one on its own."""

    name: str
    profiles: list[Profile]
    keyword: str | None


def groups(
    profiles: Sequence[Profile],
    schema: Schema,
    item: Column,
    role_of: Callable[[Profile], str | None],
) -> list[Group]:
    """In the order of the columns. Flags go together only if they have one role."""
    home: dict[str, tuple[str, str | None]] = {}
    for keyword in "merge", "flags":
        for name, columns in (getattr(schema.settings, keyword) or {}).items():
            home |= dict.fromkeys(map(fold, columns), (name, keyword))
    taken = {*KEY_ROLES, *(p.source for p in profiles), *(fold(name) for name, _ in home.values())}
    free = [p for p in profiles if p.source not in home and not schema.knows(p.source)]
    by_role: defaultdict[str | None, list[Profile]] = defaultdict(list)
    for flag in filter(_is_flag, free):
        by_role[role_of(flag)].append(flag)
    by_role.pop(None, None)
    for role, flags in by_role.items():
        for group in _one_hot(flags):
            name = _name_of_flags(group, "tag" if role == ATTRIBUTE else "situation", taken)
            if schema.knows(fold(name)) or not schema.is_declared(role == ATTRIBUTE):
                taken.add(fold(name))
                home |= {flag.source: (name, "flags") for flag in group}
    for name, group in _numbered([p for p in free if p.source not in home], schema, item, taken):
        home |= {profile.source: (name, "merge") for profile in group}
    found: defaultdict[tuple[str, str | None], list[Profile]] = defaultdict(list)
    for profile in profiles:
        found[home.get(profile.source, (profile.name or profile.source, None))].append(profile)
    return [Group(name, group, keyword) for (name, keyword), group in found.items()]


def _numbered(
    profiles: Sequence[Profile], schema: Schema, item: Column, taken: set[str]
) -> Iterator[tuple[str, list[Profile]]]:
    """Numbered columns that list one attribute's values, with their stem."""
    by_stem: defaultdict[str, list[Profile]] = defaultdict(list)
    for profile in profiles:
        if name := stem(profile.source):
            by_stem[name].append(profile)
    for name, group in by_stem.items():
        if name in schema.attributes or (
            len(name) > 2 and name not in taken and _are_one_list(group, item)
        ):
            yield schema.spelling(name) if schema.knows(name) else str(stem(group[0].name)), group


def _are_one_list(group: Sequence[Profile], item: Column) -> bool:
    """A list seldom has one value twice; separate columns often do."""
    if len(group) < 2 or any(is_quantity(profile, len(item.cells)) for profile in group):
        return False
    if any(profile.is_fixed(item.codes) is False for profile in group):
        return False
    rows = combine((p.column.codes for p in group), len(item.codes))[0]
    cells = [[p.cell_values[code] for code in p.column.codes[rows].tolist()] for p in group]
    twice = sum(any(a & b for a, b in combinations(row, 2)) for row in zip(*cells, strict=True))
    return twice <= 0.05 * len(rows)


def _is_flag(profile: Profile) -> bool:
    if len(profile.column.cells) > 10:
        return False
    return bool(profile.values) and profile.values <= vocabulary.YES | vocabulary.NO


def _one_hot(flags: Sequence[Profile]) -> Iterator[list[Profile]]:
    """The flags that are the values of one thing: those whose names start alike, then the rest."""
    by_start: defaultdict[str, list[Profile]] = defaultdict(list)
    for flag in flags:
        by_start[re.split(r"[_.:=]", flag.source)[0]].append(flag)
    rest = [group[0] for group in by_start.values() if len(group) == 1]
    groups = [*by_start.values(), rest]
    return (group for group in groups if len(group) > 1 and _are_one_hot(group))


def _are_one_hot(flags: Sequence[Profile]) -> bool:
    """Unlike separate questions, these give no row two yeses, or every row one."""
    rows, kind = combine((flag.codes for flag in flags), len(flags[0].codes))
    counts = np.bincount(kind) * np.any([flag.codes[rows] > 0 for flag in flags], axis=0)
    yeses = np.sum([_says_yes(flag)[flag.column.codes[rows]] for flag in flags], axis=0)
    without, mean = counts @ (yeses == 0) / counts.sum(), counts @ yeses / counts.sum()
    if yeses.max() == 1:
        return len(flags) > 2 or bool(without == 0)
    return bool(without <= 0.02 and mean < len(flags) * 2 / 3)


def _says_yes(flag: Profile) -> Ints:
    return ints(bool(values & vocabulary.YES) for values in flag.cell_values)


def _name_of_flags(flags: Sequence[Profile], usual: str, taken: set[str]) -> str:
    """`genre` for `genre_war` and `genre_crime`. A prefix such as `is_` names nothing."""
    prefix = flag_prefix([flag.name for flag in flags])[:-1]
    choices = chain([prefix] * (len(prefix) > 3), [usual], (f"{usual}_set{n}" for n in count(2)))
    return next(name for name in choices if fold(name) not in taken)
