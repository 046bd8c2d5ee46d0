"""Whether a column's numbers measure something, or are codes."""

from __future__ import annotations

from collections import Counter
from decimal import Decimal

import numpy as np

from ccp.dataset import vocabulary
from ccp.dataset.profile import FEW_VALUES, Profile
from ccp.io.table import text
from ccp.rules.values import amount, number


def is_quantity(profile: Profile, owners: int = 0) -> bool:
    """`owners` is the number of items or users that have a value, if it is fixed for them."""
    is_named = vocabulary.names_a_quantity(profile.name)
    if not profile.numbers or profile.is_many_valued:
        return False
    if not is_named and (profile.words & vocabulary.CODE or vocabulary.names_an_id(profile.name)):
        return False
    if any(written[0] == "0" and written[1:2].isdigit() for written in profile.numbers):
        return False
    numbers = sorted(profile.numbers.values())
    has_unit = any(number(written) is None for written in profile.numbers)
    if is_named or has_unit:
        # A few small numbers, such as a temperature of 1 to 6, are grades already.
        are_grades = 0 <= numbers[0] <= numbers[-1] <= 12
        return len(numbers) > FEW_VALUES or (len(numbers) > 2 and not are_grades)
    if len(numbers) <= FEW_VALUES:
        return len(numbers) > 4 and _has_long_tail(numbers)
    fractions = any(value != value.to_integral_value() for value in numbers)
    are_years = 1800 <= numbers[0] <= numbers[-1] <= 2100
    return fractions or are_years or numbers[0] < 0 or _are_counts(numbers, owners)


def _has_long_tail(numbers: list[Decimal]) -> bool:
    """As counts have. A last code such as 99 or 999 stands for "other"."""
    *rest, last = numbers
    is_dense = rest[-1] - rest[0] < 2 * len(rest)
    return not is_dense and last > 8 * numbers[len(numbers) // 2]


def _are_counts(numbers: list[Decimal], owners: int) -> bool:
    """Codes follow one another, or are any numbers at all that many items share."""
    if numbers[-1] - numbers[0] <= 3 * len(numbers):
        return False
    are_round = all(int(value) % 5 == 0 for value in numbers)
    are_unshared = len(numbers) > owners / 2 > 0 and numbers[-1] > 2 * numbers[0]
    return are_round or are_unshared or _has_long_tail(numbers)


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
