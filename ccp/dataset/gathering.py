"""Every column beside the ratings, read as its own cells suggest."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from typing import NamedTuple

from ccp.dataset import several
from ccp.dataset.lookup import Catalog, Lookup
from ccp.dataset.profile import Profile
from ccp.dataset.quantities import signs
from ccp.dataset.ratings import Ratings
from ccp.dataset.schema import ATTRIBUTE, TRAIT, Schema
from ccp.io.table import Column, text
from ccp.rules.ruleset import by_key
from ccp.rules.values import amount


class Gathered(NamedTuple):
    """`schema` knows the separators, and where -1 or NA is a value. Side tables give `roles`."""

    profiles: list[Profile]
    roles: dict[str, str]
    schema: Schema


def gather(ratings: Ratings, sides: Mapping[str, Sequence[Lookup]], schema: Schema) -> Gathered:
    columns, roles = _joined(ratings, sides, schema)
    profiles = [Profile(name, column, schema) for name, column in columns.items()]
    read = copy(schema)
    found = ((p.source, several.separator(p)) for p in profiles)
    read.separators = {name: sign for name, sign in found if sign} | schema.separators
    if schema.settings.unknown is None:
        read.literal = schema.literal | {p.source for p in profiles if _has_na_among_codes(p)}
        # Bands may be those of an earlier run, which say nothing about this table.
        by_rules = schema.signed - by_key(schema.settings.bands).keys()
        read.signed = by_rules.union(
            by_key(schema.settings.signed),
            *(schema.targets(p.source) for p in profiles if _has_numbers(p) and signs(p)),
        )
    changed = {*read.separators, *read.literal, *(read.signed ^ schema.signed)}
    profiles = [
        Profile(p.source, columns[p.source], read) if p.source in changed else p for p in profiles
    ]
    return Gathered(profiles, roles, read)


def _has_numbers(profile: Profile) -> bool:
    cells = profile.column.cells
    return not profile.date_orders and any(
        amount(text(cell)) is not None for cell in cells[:: 1 + len(cells) // 20]
    )


def _has_na_among_codes(profile: Profile) -> bool:
    """Beside EU and AS, NA is North America."""
    cells = profile.column.cells
    if len(cells) > 26**2 or "NA" not in (spelled := set(map(text, cells))):
        return False
    others = [cell for cell in spelled if cell.lower() in profile.values]
    codes = sum(bool(re.fullmatch(r"[A-Z]{2,4}", cell)) for cell in others)
    return (
        codes >= max(2, 0.8 * len(others))
        and any(len(cell) == 2 for cell in others)
        and "yes" not in profile.values
    )


def _joined(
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
