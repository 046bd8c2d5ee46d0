"""What one column is: context, attribute or trait, category or quantity, or of no use."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ccp.arrays import Ints, combine
from ccp.dataset import vocabulary
from ccp.dataset.finding import NO_COLUMN
from ccp.dataset.leaks import ENOUGH_ROWS, leaks
from ccp.dataset.lookup import Lookup
from ccp.dataset.profile import FEW_VALUES, Profile, clashes
from ccp.dataset.quantities import is_quantity
from ccp.dataset.ratings import Ratings
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT, Schema
from ccp.errors import option
from ccp.io import names
from ccp.io.table import Column
from ccp.rules.values import key

CONSTANT, EMPTY = "has one value", "has no values"

_ADDRESS = re.compile(r"(https?|ftp)://|www\.")
_NESTED = re.compile(r"""\[?\s*\{\s*u?["'].*:""")
VALUES_TO_TELL = 2000


def usable_columns(
    columns: Mapping[str, Column], ratings: Ratings, schema: Schema, of_items: bool
) -> Iterator[str]:
    """The attributes, or else the contexts, among columns that no declaration speaks of."""
    for name, column in columns.items():
        profile = Profile(name, column, schema)
        kind = role(profile, ratings)[0]
        is_plain = not profile.date_orders and (kind == ATTRIBUTE) == of_items
        if is_plain and reason_to_set_aside(profile, kind, ratings) in (None, CONSTANT, EMPTY):
            yield name


def time_column(ratings: Ratings, schema: Schema) -> tuple[str, str] | None:
    """The column that says when each row was chosen, and the order of its dates."""
    columns = ratings.other_columns
    declared = key(ratings.roles.get("time", ""))
    for name in [declared] if declared else columns:
        column, order = columns[name], schema.timestamps.get(name)
        orders = [order] if order else Profile(name, column, schema).date_orders
        # A date of birth or of release is the same in all rows of its owner.
        is_fixed = (
            not declared
            and len(orders) == 1
            and any(
                len(combine([owner.codes, column.codes], len(column.codes))[0])
                == len(owner.cells)
                < len(column.codes)
                for owner in (ratings.user, ratings.item)
                if len(column.cells) <= len(owner.cells)
            )
        )
        if len(orders) == 1 and orders != ["clock"] and not is_fixed:
            return name, orders[0]
    return None


def title_columns(ratings: Ratings | None, sides: Sequence[Lookup], schema: Schema) -> list[str]:
    """For each table that has one, the column that says what people call an item."""
    tables: list[tuple[Mapping[str, Column], Ints]]
    tables = [(side.columns, np.arange(len(side.ids.cells) + 1)) for side in sides]
    tables += [(ratings.other_columns, ratings.item.codes)] if ratings else []
    found = (
        name
        for columns, item in tables
        if (name := names.find(columns, "title", schema.roles))
        and (name == key(schema.roles.get("title", "")) or _tells_apart(columns[name], item))
    )
    return list(dict.fromkeys(found))


def _tells_apart(column: Column, item: Ints) -> bool:
    """A review's title differs within an item, and a record label is shared by many."""
    titled = column.where(bool)
    codes, item = column.codes[titled], item[titled]
    if not len(item):
        return False
    titles, items = (np.count_nonzero(np.bincount(some)) for some in (codes, item))
    return bool(2 * titles > items and clashes(codes, item) <= 0.1 * (len(item) - items))


def names_a_context(profile: Profile) -> bool:
    return bool(profile.words & vocabulary.OF_CONTEXTS)


def role(profile: Profile, ratings: Ratings) -> tuple[str, bool]:
    """The column's role, and whether the table shows it rather than merely allows it."""
    per_item = profile.is_fixed(ratings.item.codes)
    if len(ratings.item.cells) < FEW_VALUES and profile.words & vocabulary.CONTEXT:
        per_item = False  # a handful of items can each have one companion by chance
    if per_item:
        return ATTRIBUTE, True
    if profile.is_fixed(ratings.user.codes):
        return TRAIT, True
    # A price changes now and then, and is the item's all the same.
    if profile.words & vocabulary.ATTRIBUTE and profile.is_fixed(ratings.item.codes, changes=0.5):
        return ATTRIBUTE, True
    if per_item is None and (profile.is_many_valued or profile.words & vocabulary.ATTRIBUTE):
        return ATTRIBUTE, False
    # What a site adds to one person's export describes the items.
    is_export = per_item is None and key(ratings.roles["user"]) == NO_COLUMN
    if is_export and not (
        profile.date_orders or profile.words & (vocabulary.CONTEXT | vocabulary.CALENDAR)
    ):
        return ATTRIBUTE, False
    return CONTEXT, per_item is False


def reason_to_set_aside(profile: Profile, role: str, ratings: Ratings) -> str | None:
    values, words = profile.values, profile.words
    if not profile.name or profile.source in ("index", "row", "level_0") or "unnamed" in words:
        return "a row number"
    if not values:
        return EMPTY
    if leaks(profile, role, ratings):
        return "would leak the rating"
    if len(values) == 1 and not profile.unknown:
        return CONSTANT
    if len(profile.date_orders) > 1:
        flag = option("dates", f"{profile.name}=dmy")
        return f"dates with day or month first? Say so: {flag} (or mdy)"
    if profile.date_orders:
        return None
    if words & vocabulary.COORDINATE and profile.numbers:
        return "a map coordinate"
    if profile.is_many_valued and sum("." in n for n in profile.numbers or ()) > FEW_VALUES:
        return "lists of measurements"
    some = sorted(values)[:: 1 + len(values) // VALUES_TO_TELL]
    for pattern, reason in (_ADDRESS, "web addresses"), (_NESTED, "nested values"):
        if sum(bool(pattern.match(value)) for value in some) > len(some) / 2:
            return reason
    spaces = sum(value.count(" ") for value in some) / len(some)
    if spaces >= (1 if words & vocabulary.TEXT else 4 if len(values) > FEW_VALUES else 10):
        return "free text"
    if (
        _counts_rows(profile)
        and len(values) >= ENOUGH_ROWS // 2
        and not words & vocabulary.QUANTITY
    ):
        return "a row number"
    if is_quantity(profile, owners(profile, role, ratings)):
        return None
    if _is_nearly_unique(profile, role, ratings):
        return "nearly unique"
    if role == CONTEXT and _lies_within(profile, ratings.user):
        return "an id of visits or orders"
    if role == CONTEXT and _lies_within(profile, ratings.item):
        return "an id of the items' variants"
    return None


def owners(profile: Profile, role: str, ratings: Ratings) -> int:
    """How many items have a value of an attribute, or users of a trait. 0 for a context."""
    if role == CONTEXT:
        return 0
    owner = ratings.item if role == ATTRIBUTE else ratings.user
    if not profile.unknown:
        return len(owner.cells)
    return int(np.count_nonzero(np.bincount(owner.codes[profile.codes > 0])))


def _is_nearly_unique(profile: Profile, role: str, ratings: Ratings) -> bool:
    """Whether the values name single rows, or single items or users, rather than group them."""
    holders = owners(profile, role, ratings) or len(profile.codes) - profile.unknown
    share = 0.5 if role == CONTEXT and holders >= ENOUGH_ROWS else 0.9
    enough = 2 if profile.words & vocabulary.LABEL else ENOUGH_ROWS // 2
    if profile.is_many_valued:
        mentions = sum(map(len, profile.cell_values))
        if len(profile.values) < 0.98 * mentions or len(profile.cell_values) < share * holders:
            return False
    return holders >= enough and len(profile.values) > share * holders


def _lies_within(profile: Profile, owner: Column) -> bool:
    """Each invoice or session has one user, so it says nothing about any other."""
    is_finer = ENOUGH_ROWS <= len(owner.cells) < 2 * len(profile.values)
    if not is_finer or profile.is_many_valued:
        return False
    known = profile.codes > 0
    codes, owners = profile.codes[known], owner.codes[known]
    return clashes(owners, codes) <= 0.01 * (len(codes) - len(profile.values))


def _counts_rows(profile: Profile) -> bool:
    numbers = list((profile.numbers or {}).values())
    return len(numbers) == len(profile.codes) and max(numbers) - min(numbers) == len(numbers) - 1
