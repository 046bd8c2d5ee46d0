"""What one column is: context, attribute or trait, category or quantity, or of no use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

import numpy as np

from ccp.arrays import combine, total
from ccp.dataset.lookup import Lookup
from ccp.dataset.profile import Profile
from ccp.dataset.ratings import Ratings
from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT, Schema
from ccp.errors import option
from ccp.io import names
from ccp.io.table import Column, text
from ccp.rules.values import amount, key

CONSTANT, EMPTY = "has one value", "has no values"

FEW_VALUES = 8
# Below this many rows, chance makes a column look unique, or tied to the rating.
ENOUGH_ROWS = 20

_RATING_WORDS = {
    "rating",
    "ratings",
    "stars",
    "score",
    "liked",
    "prediction",
    "predicted",
    "sentiment",
}
_AVERAGE_WORDS = {"avg", "average", "mean"}
_TEXT_WORDS = {"review", "comment", "comments", "text", "description", "notes", "summary"}
_LABEL_WORDS = {"title", "name", "address", "url", "email", "phone"}
_COORDINATES = {"latitude", "longitude", "lat", "lon", "lng"}
_CONTEXT_WORDS = {"companion", "company", "mood", "weather", "time", "location", "season"}
_ATTRIBUTE_WORDS = set(
    "genre genres category categories cuisine director actor actors artist author brand tags "
    "language year decade runtime price".split()
)
_CODE_WORDS = set(
    "id code zip postcode zipcode postal director actor artist author genre category country "
    "city language brand type occupation".split()
)
_QUANTITY_WORDS = set(
    "year decade age budget price cost temperature temp weight height length duration runtime "
    "minutes hour hours distance count size income amount revenue pages speed humidity km".split()
)
_CALENDAR_WORDS = set("day weekday dow week month daypart daytime quarter position rank".split())
_YES_OR_NO = {"0", "1", "yes", "no", "y", "n", "true", "false"}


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
            )
        )
        if len(orders) == 1 and orders != ["clock"] and not is_fixed:
            return name, orders[0]
    return None


def title_columns(ratings: Ratings | None, sides: Sequence[Lookup], schema: Schema) -> list[str]:
    """For each table that has one, the column that says what people call an item."""
    found = [names.find(side.columns, "title", schema.roles) for side in sides]
    if ratings and (name := names.find(ratings.other_columns, "title", schema.roles)):
        # In a table of reviews, the title is the review's, and the name is the user's.
        profile = Profile(name, ratings.other_columns[name], schema)
        if "title" in schema.roles or profile.is_fixed(ratings.item.codes) is not False:
            found.append(name)
    return list(dict.fromkeys(filter(None, found)))


def names_a_context(profile: Profile) -> bool:
    return bool(profile.words & (_CONTEXT_WORDS | _CODE_WORDS | _QUANTITY_WORDS | _CALENDAR_WORDS))


def signs(profile: Profile) -> bool:
    """Whether -1 is a number in this column, rather than a code for unknown."""
    cells = zip(profile.column.cells, np.bincount(profile.column.codes).tolist(), strict=False)
    counts: Counter[Decimal] = Counter()
    for cell, count in cells:
        if (value := amount(text(cell))) is not None:
            counts[value] += count
    if any(value < 0 and value != -1 for value in counts):
        return True
    if not is_quantity(profile):
        return False
    if counts[Decimal(-1)]:
        return counts[Decimal(-1)] <= 2 * counts[Decimal(0)]
    # Where no row has it, -1 is a number if the others come near it.
    return bool(counts) and min(counts) + 1 <= (max(counts) - min(counts)) / 4


def role(profile: Profile, ratings: Ratings) -> tuple[str, bool]:
    """The column's role, and whether the table shows it rather than merely allows it."""
    per_item = profile.is_fixed(ratings.item.codes)
    if len(ratings.item.cells) < FEW_VALUES and profile.words & _CONTEXT_WORDS:
        per_item = False  # a handful of items can each have one companion by chance
    if per_item:
        return ATTRIBUTE, True
    if profile.is_fixed(ratings.user.codes):
        return TRAIT, True
    if per_item is None and (profile.is_many_valued or profile.words & _ATTRIBUTE_WORDS):
        return ATTRIBUTE, False
    return CONTEXT, per_item is False


def reason_to_set_aside(profile: Profile, role: str, ratings: Ratings) -> str | None:
    values, words = profile.values, profile.words
    if not profile.name or profile.source in ("index", "row", "level_0") or "unnamed" in words:
        return "a row number"
    if not values:
        return EMPTY
    if _leaks(profile, role, ratings):
        return "would leak the rating"
    if len(values) == 1 and not profile.unknown:
        return CONSTANT
    if len(profile.date_orders) > 1:
        flag = option("dates", f"{profile.name}=dmy")
        return f"dates with day or month first? Say so: {flag} (or mdy)"
    if profile.date_orders:
        return None
    if words & _COORDINATES and profile.numbers:
        return "a map coordinate"
    spaces = sum(value.count(" ") for value in values) / len(values)
    if (spaces >= 4 and len(values) > FEW_VALUES) or (words & _TEXT_WORDS and spaces >= 1):
        return "free text"
    if _counts_rows(profile) and len(values) >= ENOUGH_ROWS // 2 and not words & _QUANTITY_WORDS:
        return "a row number"
    return "nearly unique" if _is_nearly_unique(profile, role, ratings) else None


def _is_nearly_unique(profile: Profile, role: str, ratings: Ratings) -> bool:
    """Whether the values name single rows, or single items or users, rather than group them."""
    if profile.is_many_valued or is_quantity(profile):
        return False
    owner = {ATTRIBUTE: ratings.item.codes, TRAIT: ratings.user.codes}.get(role)
    known = profile.codes > 0
    owners = np.count_nonzero(known if owner is None else np.bincount(owner[known]))
    share = 0.5 if owner is None and owners >= ENOUGH_ROWS else 0.9
    enough = 2 if profile.words & _LABEL_WORDS else ENOUGH_ROWS // 2
    return bool(owners >= enough and len(profile.values) > share * owners)


def is_quantity(profile: Profile) -> bool:
    """Whole numbers are codes, unless the name says otherwise or they are negative or years."""
    if (
        not profile.numbers
        or profile.is_many_valued
        or (profile.words & _CODE_WORDS and not profile.words & _QUANTITY_WORDS)
    ):
        return False
    numbers = sorted(profile.numbers.values())
    if any(text[0] == "0" and text[1:2].isdigit() for text in profile.numbers):
        return False
    if profile.words & _QUANTITY_WORDS:
        # A few small numbers, such as a temperature of 1 to 6, are grades already.
        return len(numbers) > FEW_VALUES or (
            len(numbers) > 2 and not 0 <= numbers[0] <= numbers[-1] <= 12
        )
    if len(numbers) <= FEW_VALUES:
        return False
    fractions = any(value != value.to_integral_value() for value in numbers)
    return fractions or numbers[0] < 0 or 1800 <= numbers[0] <= numbers[-1] <= 2100


def _counts_rows(profile: Profile) -> bool:
    numbers = list((profile.numbers or {}).values())
    return len(numbers) == len(profile.codes) and max(numbers) - min(numbers) == len(numbers) - 1


def _leaks(profile: Profile, role: str, ratings: Ratings) -> bool:
    """Another rating given at the same time, an average of these, or this one in other words."""
    if profile.words & _RATING_WORDS and (role == CONTEXT or profile.words & _AVERAGE_WORDS):
        return True
    known = (profile.codes > 0) & ~np.isnan(ratings.rating)
    codes, rating = profile.codes[known], ratings.rating[known]
    if role != CONTEXT or len(codes) < ENOUGH_ROWS or len(profile.values) < 2 or not rating.std():
        return False
    # A few words, such as sun and rain, may really decide the rating; no leak looks like that.
    is_yes_or_no = profile.values <= _YES_OR_NO
    if profile.words & _CONTEXT_WORDS or not (
        is_yes_or_no or profile.numbers or len(profile.values) > 3
    ):
        return False
    counts = np.bincount(codes)
    means = total(codes, rating, len(counts)) / np.maximum(counts, 1)
    freedom = len(codes) - np.count_nonzero(counts)
    if (
        freedom >= ENOUGH_ROWS // 2
        and ((rating - means[codes]) ** 2).sum() / freedom < 0.02 * rating.var()
    ):
        return True
    # A column such as "liked: yes" cuts the scale: its values' ratings never overlap.
    low, high = np.full(len(counts), np.inf), np.full(len(counts), -np.inf)
    np.minimum.at(low, codes, rating)
    np.maximum.at(high, codes, rating)
    order = means.argsort()[counts[means.argsort()] > 0]
    apart = (high[order[:-1]] < low[order[1:]]).all()
    return bool(apart and counts[order].min() >= ENOUGH_ROWS // 4 and is_yes_or_no)
