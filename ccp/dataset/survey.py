"""Works out every column's role, and writes the result down as declarations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ccp.arrays import combine
from ccp.dataset import roles, timestamps
from ccp.dataset.lookup import Catalog, Lookup
from ccp.dataset.profile import Profile
from ccp.dataset.ratings import Ratings
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT, Schema, stem
from ccp.errors import TableError, closest, did_you_mean, listed, option
from ccp.io.table import Column, text
from ccp.rules.ruleset import by_key
from ccp.rules.settings import Settings
from ccp.rules.values import DEFAULT_UNKNOWN, ITEM, amount, fold

ASIDE = "set aside"


class ColumnReport(NamedTuple):
    name: str
    role: str
    detail: str
    unknown: int


class Survey(NamedTuple):
    settings: Settings
    columns: list[ColumnReport]


def survey(
    ratings: Ratings,
    sides: Mapping[str, Sequence[Lookup]],
    schema: Schema,
    quantities: Collection[str] = (),
    categories: Collection[str] = (),
) -> Survey:
    """What `schema` already says is kept; a role that it leaves undeclared is filled in."""
    columns, given_roles = _gather(ratings, sides, schema)
    if schema.settings.unknown is None:
        schema = copy(schema)
        with_numbers = (
            Profile(name, column, schema)
            for name, column in columns.items()
            if _has_numbers(column)
        )
        # Bands may be those of an earlier run, which say nothing about this table.
        by_rules = schema.signed - by_key(schema.settings.bands).keys()
        schema.signed = by_rules.union(
            by_key(schema.settings.signed),
            *(schema.targets(p.source) for p in with_numbers if roles.signs(p)),
        )
    surveyor = _Surveyor(ratings, schema, given_roles, by_key(quantities), by_key(categories))
    profiles = [Profile(name, column, schema) for name, column in columns.items()]
    for name, group in surveyor.grouped(profiles).items():
        surveyor.add(name, group)
    return surveyor.finish([column.name for column in columns.values()])


def _has_numbers(column: Column) -> bool:
    return any(
        amount(text(cell)) is not None for cell in column.cells[:: 1 + len(column.cells) // 20]
    )


def _gather(
    ratings: Ratings, sides: Mapping[str, Sequence[Lookup]], schema: Schema
) -> tuple[dict[str, Column], dict[str, str]]:
    """All columns, with a row for each rating, and the roles that side tables give theirs."""
    columns, given = ratings.other_columns, {}
    in_side = {side: {name for t in tables for name in t.columns} for side, tables in sides.items()}
    for side, ids, role in (("item", ratings.item, ATTRIBUTE), ("user", ratings.user, TRAIT)):
        catalog = Catalog(side, sides[side], schema)
        for name, by_id in catalog.columns(ids).items():
            column = by_id.take(ids.codes)
            own = ratings.other_columns.get(name)
            clash = name in in_side["item"] & in_side["user"] and not (
                (side == "item" and name in schema.attributes)
                or (side == "user" and name in schema.context)
            )
            if clash or (own and Profile(name, own, schema).is_fixed(ids.codes) is False):
                name, column = f"{side}_{name}", column._replace(name=f"{side}_{column.name}")
            elif own:
                column = own.filled(column, partial(schema.is_unknown_cell, name))
            columns[name], given[name] = column, role
    return columns, given


class _Surveyor:
    def __init__(
        self,
        ratings: Ratings,
        schema: Schema,
        given_roles: Mapping[str, str],
        quantities: Mapping[str, str],
        categories: Mapping[str, str],
    ) -> None:
        self.ratings, self.schema, self.given_roles = ratings, schema, given_roles
        self.quantities, self.categories = quantities, categories
        self.reports: list[ColumnReport] = []
        self.used: dict[str, list[str]] = {CONTEXT: [], TRAIT: [], ATTRIBUTE: []}
        self.derived: dict[str, dict[str, Any]] = {"merge": {}, "bands": {}, "timestamp": {}}
        self.signed: list[str] = []

    def grouped(self, profiles: Sequence[Profile]) -> dict[str, list[Profile]]:
        """Numbered columns that list one attribute's values go together, under their stem."""
        numbered: defaultdict[str, list[Profile]] = defaultdict(list)
        for profile in profiles:
            if (name := stem(profile.source)) and not self.schema.knows(profile.source):
                numbered[name].append(profile)
        sources = {profile.source for profile in profiles}
        merged = {
            profile.source: self.schema.spelling(name)
            if self.schema.knows(name)
            else str(stem(group[0].name))
            for name, group in numbered.items()
            if name in self.schema.attributes
            or (name not in sources and self._is_one_list(name, group))
            for profile in group
        }
        for name, columns in (self.schema.settings.merge or {}).items():
            merged |= dict.fromkeys(map(fold, columns), name)
        groups: defaultdict[str, list[Profile]] = defaultdict(list)
        for profile in profiles:
            groups[merged.get(profile.source, profile.name or profile.source)].append(profile)
        return groups

    def _is_one_list(self, name: str, group: Sequence[Profile]) -> bool:
        """A list seldom has one value twice; separate columns with the same values often do."""
        if len(group) < 2 or len(name) < 3 or any(map(roles.is_quantity, group)):
            return False
        if any(p.is_fixed(self.ratings.item.codes) is False for p in group):
            return False
        rows = combine((p.column.codes for p in group), len(self.ratings.rating))[0]
        cells = [[p.cell_values[code] for code in p.column.codes[rows].tolist()] for p in group]
        twice = sum(any(a & b for a, b in combinations(row, 2)) for row in zip(*cells, strict=True))
        return twice <= 0.05 * len(rows)

    def add(self, name: str, group: Sequence[Profile]) -> None:
        first = max(group, key=lambda profile: len(profile.values))
        if order := self.schema.timestamps.get(first.source):
            first.date_orders = [order]
        derived = {fold(f"{name}_{part}") for part in timestamps.PARTS}
        asked = {fold(name)} | (derived if first.date_orders else set())
        role, why = self._role(asked, first, len(group) > 1)
        unknown = int(np.all([profile.codes == 0 for profile in group], axis=0).sum())
        if role == ASIDE:
            self.reports.append(ColumnReport(name, ASIDE, why, unknown))
            return
        values = len(set().union(*(profile.values for profile in group)))
        names, detail = [name], f"{values:,} values" if values != 1 else "1 value"
        if len(group) > 1 or fold(name) != first.source:
            self.derived["merge"][name] = tuple(profile.name for profile in group)
            detail += f", from {', '.join(self.derived['merge'][name])}"
        elif first.date_orders and (fold(name) not in self.categories):
            names, detail = self._add_timestamp(first, role)
        elif self._is_quantity(first):
            declared = {fold(n): cuts for n, cuts in (self.schema.settings.bands or {}).items()}
            cuts = declared.get(first.source) or self.derived["bands"].setdefault(
                name, first.cuts()
            )
            detail = f"a quantity, in {len(cuts) + 1} ranges"
            if texts := sorted(first.values.difference(first.numbers or ())):
                detail += f", and the text {listed(texts, most=3)}"
        elif first.is_many_valued:
            detail += ", several to a row"
        elif first.numbers and values > roles.FEW_VALUES:
            detail = f"{values:,} codes"
        self.used[role] += names
        self.signed += [name] if fold(name) in self.schema.signed else []
        self.reports.append(ColumnReport(name, role, detail + why, unknown))

    def _role(self, names: set[str], profile: Profile, is_list: bool) -> tuple[str, str]:
        """The role with a remark on it, or ASIDE with the reason."""
        schema, ratings = self.schema, self.ratings
        if names & schema.attributes.keys():
            return ATTRIBUTE, ""
        if names & schema.context.keys():
            per_user = self.given_roles.get(profile.source) == TRAIT or profile.is_fixed(
                ratings.user.codes
            )
            return TRAIT if per_user or names & schema.traits.keys() else CONTEXT, ""
        given = ATTRIBUTE if is_list else self.given_roles.get(profile.source)
        role, is_shown = (given, True) if given else roles.role(profile, ratings)
        forced = profile.source in self.quantities or profile.source in self.categories
        reason = None if forced else roles.reason_to_set_aside(profile, role, ratings)
        if reason and not (is_list and reason == "nearly unique"):
            return ASIDE, reason
        if ITEM in names:
            return ASIDE, '"item" is the name of the id'
        declared = schema.settings.attributes if role == ATTRIBUTE else schema.settings.context
        if declared is not None:
            return ASIDE, f"not among the {'attributes' if role == ATTRIBUTE else 'context'} named"
        return role, "" if is_shown else " (a guess: few items repeat)"

    def _is_quantity(self, profile: Profile) -> bool:
        if profile.source in self.quantities and not profile.numbers:
            raise TableError(f'"{profile.name}" cannot be a quantity: its values are not numbers')
        if profile.source in self.categories:
            return False
        declared = self.quantities.keys() | by_key(self.schema.settings.bands)
        return profile.source in declared or roles.is_quantity(profile)

    def _add_timestamp(self, profile: Profile, role: str) -> tuple[list[str], str]:
        name = profile.name
        if len(profile.date_orders) > 1:
            raise TableError(
                f'"{name}": is the day or the month first? Say so: '
                f"{option('dates', f'{name}=dmy')} (or mdy)"
            )
        self.derived["timestamp"][name] = profile.date_orders[0]
        if role == CONTEXT:
            return [
                f"{name}_{part}" for part in timestamps.PARTS[:3]
            ], "a timestamp: daypart, day, season"
        self.derived["bands"][f"{name}_year"] = profile.cuts()
        return [f"{name}_year"], "a date: its year, in ranges"

    def finish(self, in_tables: Sequence[str]) -> Survey:
        settings = self.schema.settings
        context = self.used[CONTEXT] + self.used[TRAIT]
        found = by_key([ITEM, *context, *self.used[ATTRIBUTE], *self.derived["timestamp"]])
        wanted = [
            *(settings.context or ()),
            *(settings.attributes or ()),
            *(settings.timestamp or ()),
        ]
        for name in [*wanted, *self.quantities.values(), *self.categories.values()]:
            if fold(name) not in found and fold(name) not in self.schema.used:
                near = did_you_mean(name, [*in_tables, *found.values()])
                raise TableError(f'{self.ratings.table.name} has no column "{name}" to use{near}')
        for column, name in self.schema.used.items():
            if column not in found and (meant := closest(name, found.values(), 0.8)):
                raise TableError(
                    f'the kept rules use "{name}", which no table has; did you mean "{meant}"?'
                )
        # What only hand-written rules name is declared too, so that the file passes `check`.
        times = by_key(self.derived["timestamp"])
        context += [n for k, n in self.schema.context.items() if k not in found and k not in times]
        attributes = self.used[ATTRIBUTE] + [
            n for k, n in self.schema.attributes.items() if k not in found
        ]
        derived: dict[str, Any] = {
            keyword: {**values, **(getattr(settings, keyword) or {})} or None
            for keyword, values in self.derived.items()
        }
        found_roles = {**self.schema.roles, **self.ratings.roles}
        if time := roles.time_column(self.ratings, self.schema):
            found_roles["time"] = name = self.ratings.other_columns[time[0]].name
            if time[0] not in by_key(derived["timestamp"]):
                derived["timestamp"] = {**(derived["timestamp"] or {}), name: time[1]}
        named = {role: role if fold(name) == role else name for role, name in found_roles.items()}
        settings = settings._replace(
            context=tuple(context),
            traits=tuple(self.used[TRAIT]) or None,
            attributes=tuple(attributes),
            roles=named,
            unknown=DEFAULT_UNKNOWN if settings.unknown is None else settings.unknown,
            signed=tuple(self.signed) or None,
            **derived,
        )
        return Survey(settings, self.reports)
