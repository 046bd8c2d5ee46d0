"""Works out every column's role, and writes the result down as declarations."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ccp.dataset import roles, timestamps, vocabulary
from ccp.dataset.gathering import Gathered, gather
from ccp.dataset.groups import Group, groups
from ccp.dataset.leaks import leaks
from ccp.dataset.lookup import Lookup
from ccp.dataset.profile import FEW_VALUES, Profile
from ccp.dataset.quantities import is_quantity
from ccp.dataset.ratings import Ratings
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT, Schema
from ccp.errors import TableError, closest, counted, did_you_mean, listed, option
from ccp.rules.ruleset import by_key
from ccp.rules.settings import Settings
from ccp.rules.values import DEFAULT_UNKNOWN, ITEM, fold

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
    ratings = ratings.without_copies()
    gathered = gather(ratings, sides, schema)
    titles = roles.title_columns(ratings, sides["item"], schema)
    surveyor = _Surveyor(ratings, gathered, titles, by_key(quantities), by_key(categories))
    for group in groups(gathered.profiles, schema, ratings.item, surveyor.role_of_flag):
        surveyor.add(group)
    return surveyor.finish([profile.name for profile in gathered.profiles])


class _Surveyor:
    def __init__(
        self,
        ratings: Ratings,
        gathered: Gathered,
        titles: Collection[str],
        quantities: Mapping[str, str],
        categories: Mapping[str, str],
    ) -> None:
        self.ratings, self.schema, self.given_roles = ratings, gathered.schema, gathered.roles
        self.titles = {*titles, *(f"item_{name}" for name in titles)}
        self.quantities, self.categories = quantities, categories
        self.reports: list[ColumnReport] = []
        self.used: dict[str, list[str]] = {CONTEXT: [], TRAIT: [], ATTRIBUTE: []}
        keywords = ("separator", "merge", "flags", "bands", "timestamp")
        self.derived: dict[str, dict[str, Any]] = {keyword: {} for keyword in keywords}
        self.signed: list[str] = []
        self.literal: list[str] = []

    def role_of_flag(self, flag: Profile) -> str | None:
        """A rare flag cannot show what it is fixed for. Like a list, it is the item's."""
        role, is_shown = roles.role(flag, self.ratings)
        role = role if is_shown or flag.words & vocabulary.CONTEXT else ATTRIBUTE
        role = self.given_roles.get(flag.source, role)
        return None if leaks(flag, role, self.ratings) else role

    def add(self, group: Group) -> None:
        name, profiles, keyword = group
        first = max(profiles, key=lambda profile: len(profile.values))
        if order := self.schema.timestamps.get(first.source):
            first.date_orders = [order]
        derived = {fold(f"{name}_{part}") for part in timestamps.PARTS}
        asked = {fold(name)} | (derived if first.date_orders or first.are_clock_times else set())
        role, why = self._role(asked, first, keyword)
        unknown = int(np.all([profile.codes == 0 for profile in profiles], axis=0).sum())
        if role == ASIDE:
            self.reports.append(ColumnReport(name, ASIDE, why, unknown))
            return
        values = len(set().union(*(profile.values for profile in profiles)))
        names, detail = [name], counted(len(profiles) if keyword == "flags" else values, "value")
        is_time = first.date_orders or (
            role == CONTEXT and first.are_clock_times and not self.schema.knows(first.source)
        )
        if keyword:
            self.derived[keyword][name] = tuple(profile.name for profile in profiles)
            detail += f", from {', '.join(self.derived[keyword][name])}"
        elif is_time and fold(name) not in self.categories:
            names, detail = self._add_timestamp(first, role)
        elif self._is_quantity(first, role):
            detail = self._add_bands(first)
        elif first.is_many_valued:
            detail += ", several to a row"
        elif first.numbers and values > FEW_VALUES:
            detail = f"{values:,} codes"
        elif twins := first.twins():
            detail += f", {listed(twins)} among them"
        for profile in profiles:
            if sign := self.schema.separators.get(profile.source):
                self.derived["separator"][profile.name] = sign
        if first.source in self.schema.literal:
            self.literal.append(name)
            detail += ", NA among them"
        self.used[role] += names
        self.signed += [name] if fold(name) in self.schema.signed else []
        self.reports.append(ColumnReport(name, role, detail + why, unknown))

    def _role(self, names: set[str], profile: Profile, keyword: str | None) -> tuple[str, str]:
        """The role with a remark on it, or ASIDE with the reason."""
        schema, ratings = self.schema, self.ratings
        if names & schema.attributes.keys():
            return ATTRIBUTE, ""
        if names & schema.context.keys():
            per_user = self.given_roles.get(profile.source) == TRAIT or profile.is_fixed(
                ratings.user.codes
            )
            return TRAIT if per_user or names & schema.traits.keys() else CONTEXT, ""
        given = self.given_roles.get(profile.source)
        if keyword:
            given = ATTRIBUTE if keyword == "merge" else self.role_of_flag(profile)
        role, is_shown = (given, True) if given else roles.role(profile, ratings)
        forced = profile.source in self.quantities or profile.source in self.categories
        reason = None if forced else roles.reason_to_set_aside(profile, role, ratings)
        if profile.source in self.titles and role != TRAIT:
            return ASIDE, "the items' titles"
        if reason and not (keyword and reason in ("nearly unique", roles.CONSTANT)):
            return ASIDE, reason
        if ITEM in names:
            return ASIDE, '"item" is the name of the id'
        declared = schema.settings.attributes if role == ATTRIBUTE else schema.settings.context
        if declared is not None:
            return ASIDE, f"not among the {'attributes' if role == ATTRIBUTE else 'context'} named"
        return role, "" if is_shown else " (a guess: few items repeat)"

    def _is_quantity(self, profile: Profile, role: str) -> bool:
        if profile.source in self.quantities and not profile.numbers:
            raise TableError(f'"{profile.name}" cannot be a quantity: its values are not numbers')
        if profile.source in self.categories:
            return False
        declared = self.quantities.keys() | by_key(self.schema.settings.bands)
        return profile.source in declared or is_quantity(
            profile, roles.owners(profile, role, self.ratings)
        )

    def _add_bands(self, profile: Profile) -> str:
        declared = {fold(n): cuts for n, cuts in (self.schema.settings.bands or {}).items()}
        cuts = declared.get(profile.source) or self.derived["bands"].setdefault(
            profile.name, profile.cuts()
        )
        texts = sorted(profile.values.difference(profile.numbers or ()))
        strays = f", and the text {listed(texts, most=3)}" if texts else ""
        return f"a quantity, in {len(cuts) + 1} ranges{strays}"

    def _add_timestamp(self, profile: Profile, role: str) -> tuple[list[str], str]:
        name = profile.name
        if len(profile.date_orders) > 1:
            raise TableError(
                f'"{name}": is the day or the month first? Say so: '
                f"{option('dates', f'{name}=dmy')} (or mdy)"
            )
        self.derived["timestamp"][name] = order = next(iter(profile.date_orders), "clock")
        if order == "clock":
            return [f"{name}_daypart"], "a time of day: its daypart"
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
            literal=tuple(self.literal) or settings.literal,
            **derived,
        )
        return Survey(settings, self.reports)
