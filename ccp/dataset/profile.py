"""Measures of one column, from which its role is told."""

from __future__ import annotations

from decimal import Decimal
from functools import cached_property, partial
from itertools import islice
from unicodedata import normalize

import numpy as np

from ccp.arrays import Floats, Ints, ints, renumber, total
from ccp.dataset import timestamps, vocabulary
from ccp.dataset.schema import Schema
from ccp.dataset.times import Times
from ccp.io.table import Column
from ccp.rules.settings import DATE_ORDERS
from ccp.rules.values import amount, fold

# Chance alone must give this many clashes before their absence shows that a column is fixed.
ENOUGH_CLASHES = 3
# A column may clash this share of what chance gives, through typos, and still be fixed.
TYPOS = 0.03
# In a larger table, the rows of some owners tell as much as those of all.
ROWS_TO_TELL, FIRST_ROWS = 200_000, 5000
FEW_BANDS, MOST_BANDS, RATINGS_FOR_MOST = 5, 8, 5000

FEW_VALUES = 8


class Profile:
    def __init__(self, source: str, column: Column, schema: Schema) -> None:
        self.source, self.name, self._schema = source, column.name, schema
        self.words = set(vocabulary.in_order(column.name))
        self.column = column
        self.date_orders: list[str] = []
        readings = {order: Times.read(column, order) for order in self._possible_date_orders()}
        is_unknown = partial(schema.is_unknown_cell, source)
        strays = {order: times.strays(is_unknown) for order, times in readings.items()}
        best = [order for order in strays if strays[order] == min(strays.values())]
        if best and readings[best[0]].are_few(strays[best[0]]):
            # Only the day and the month can be in doubt.
            self.date_orders = [order for order in best if order not in ("dmy", "mdy")][:1] or best
            self.column = readings[self.date_orders[0]].only_dates().coarse()

    def _possible_date_orders(self) -> list[str]:
        """The readings under which the first, the middle or the last known value is a date."""
        cells = self.column.cells
        some = [
            next((v for cell in part for v in self._schema.values(self.source, cell)), "")
            for part in (cells, islice(cells, len(cells) // 2, None), reversed(cells))
        ]
        found = {order for value in some for order in self._orders_of(value)}
        return [order for order in DATE_ORDERS if order in found]

    def _orders_of(self, value: str) -> list[str]:
        # Plain numbers are dates only under a name that says so, or as 13 digits of milliseconds.
        may_be = (
            self.words & vocabulary.TIME
            or amount(value) is None
            or (len(value), value[0]) == (13, "1")
        )
        orders = [o for o in DATE_ORDERS if may_be and o != "clock" and timestamps.read(value, o)]
        return ["ymd"] if "ymd" in orders and value[:4].isdigit() else orders

    @cached_property
    def cell_values(self) -> list[frozenset[str]]:
        return [
            frozenset(map(fold, self._schema.values(self.source, cell)))
            for cell in self.column.cells
        ]

    @cached_property
    def values(self) -> set[str]:
        return set().union(*self.cell_values)

    @cached_property
    def codes(self) -> Ints:
        """For each row: 0 if unknown, and the same code for the same values."""
        code: dict[frozenset[str], int] = {frozenset(): 0}
        return ints([code.setdefault(v, len(code)) for v in self.cell_values])[self.column.codes]

    @cached_property
    def unknown(self) -> int:
        return len(self.codes) - int(np.count_nonzero(self.codes))

    @cached_property
    def is_many_valued(self) -> bool:
        return any(len(values) > 1 for values in self.cell_values)

    @cached_property
    def numbers(self) -> dict[str, Decimal] | None:
        """The values that are numbers, if all are but for a stray word such as "TBD"."""
        found, strays = {}, 0
        for value in self.values:
            if (quantity := amount(value)) is not None:
                found[value] = quantity
            elif (strays := strays + 1) > len(self.values) // 10:
                return None
        return found or None

    @cached_property
    def row_numbers(self) -> Floats:
        """NaN for a row without a number."""
        numbers = self.numbers or {}
        by_cell = [numbers.get(min(values, default=""), np.nan) for values in self.cell_values]
        return np.array(by_cell, float).clip(-1e100, 1e100)[self.column.codes]

    @cached_property
    def are_clock_times(self) -> bool:
        """Times of day without a date. A handful, such as the shows of a cinema, stay values."""
        is_clock = (":" in value[:3] and timestamps.read(value, "clock") for value in self.values)
        return len(self.values) > FEW_VALUES and all(is_clock)

    def twins(self) -> list[str]:
        """Two values that are likely one, such as "kids" and "kids.", in quotes."""
        spellings: dict[str, str] = {}
        for value in sorted(self.values):
            if (twin := spellings.setdefault(normalize("NFKC", value).rstrip("."), value)) != value:
                return [f'"{twin}"', f'"{value}"']
        return []

    def is_fixed(self, owner: Ints, changes: float = TYPOS) -> bool | None:
        """Whether each owner has one value, but for a few. None if the table cannot tell."""
        every = self.codes
        # Most columns of a large table show in their first rows that they vary.
        if len(owner) > 10 * FIRST_ROWS:
            known = every[:FIRST_ROWS] > 0
            codes, owners = every[:FIRST_ROWS][known], owner[:FIRST_ROWS][known]
            if known.any() and clashes(codes, owners) > max(
                FIRST_ROWS / 50, 10 * changes * _by_chance(codes, owners)
            ):
                return False
        if (step := min(len(owner) // ROWS_TO_TELL, int(owner.max()) // 1000)) > 1:
            some = (np.arange(owner.max() + 1) % step == 0)[owner].nonzero()[0]
            every, owner = every[some], owner[some]
        codes, owners = every[every > 0], owner[every > 0]
        if not len(codes):
            return None
        by_chance = _by_chance(codes, owners)
        if clashes(codes, owners) > changes * by_chance:
            return False
        if by_chance >= ENOUGH_CLASHES:
            return True
        return False if clashes(every, owner) else None

    def cuts(self) -> tuple[Decimal, ...]:
        """Round numbers that part the ratings into bands. A very common value weighs less."""
        counts = np.bincount(self.column.codes, minlength=len(self.cell_values)).tolist()
        found = sorted(
            (quantity, count)
            for values, count in zip(self.cell_values, counts, strict=True)
            for value in values
            # A rule cannot spell a number with an exponent of three digits.
            if (quantity := self._quantity(value)) is not None and abs(quantity.adjusted()) < 99
        )
        if not found:
            return ()
        if len(distinct := sorted({quantity for quantity, _ in found})) <= MOST_BANDS:
            return tuple(distinct[1:] or distinct)
        bands = MOST_BANDS if len(self.column.codes) >= RATINGS_FOR_MOST else FEW_BANDS
        reached = np.cumsum([count**0.5 for _, count in found])
        at = reached.searchsorted(reached[-1] * np.arange(1, bands) / bands, "right").tolist()
        cuts = [found[place][0] for place in at]
        unit = (
            Decimal(10)
            ** (((cuts[-1] - cuts[0]) or (found[-1][0] - found[0][0])) / bands).adjusted()
        )
        rounded = {(cut / unit).to_integral_value() * unit for cut in cuts}
        inner = sorted(cut for cut in rounded if found[0][0] < cut <= found[-1][0])
        return tuple(inner) or (distinct[1],)

    def _quantity(self, value: str) -> Decimal | None:
        time = timestamps.read(value, self.date_orders[0]) if self.date_orders else None
        return Decimal(time[0].year) if time else amount(value)


def _by_chance(codes: Ints, owner: Ints) -> float:
    """How many clashes there would be if the owner had no say in the value."""
    repeats = len(owner) - np.count_nonzero(np.bincount(owner))
    return float(repeats * (1 - ((np.bincount(codes) / len(codes)) ** 2).sum()))


def clashes(codes: Ints, owner: Ints) -> int:
    """How many rows differ from their owner's most common value."""
    some = np.zeros(int(owner.max()) + 1, codes.dtype)
    some[owner] = codes
    if np.array_equal(some[owner], codes):
        return 0
    bound = int(codes.max()) + 1
    pairs, pair = renumber(owner.astype(np.intp) * bound + codes)
    most = np.zeros(len(some))
    np.maximum.at(most, pairs // bound, total(pair, np.ones(len(pair)), len(pairs)))
    return len(codes) - int(most.sum())
