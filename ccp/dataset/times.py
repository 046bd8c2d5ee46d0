"""A whole column of dates, read without visiting each cell."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

from ccp.arrays import Flags, Floats, combine, numbered, renumber
from ccp.dataset import timestamps
from ccp.io.table import Cell, Column, text

# Fewer are read one by one in less time than it takes to import Polars.
MANY_TIMES = 3000
HOUR, DAY = 3600, 86400

_CLOCK = r"^([^:]*\d)[Tt, ]+(\d\d?):([0-5]\d)(?::([0-5]\d))?(?:[.,]\d+)?([^:]*(?::\d\d)?)$"


class Times(NamedTuple):
    """For each cell of `column`: seconds since 1970 (NaN if no date), and if it has an hour."""

    column: Column
    seconds: Floats
    has_hour: Flags

    @classmethod
    def read(cls, column: Column, order: str) -> Times:
        readings = {} if column.readings is None else column.readings
        if order not in readings:
            readings[order] = cls._seconds(column, order)
        return cls(column, *readings[order])

    @staticmethod
    def _seconds(column: Column, order: str) -> tuple[Floats, Flags]:
        cells = column.cells
        seconds = (
            _in_bulk(column, order) if len(cells) >= MANY_TIMES else np.full(len(cells), np.nan)
        )
        has_hour = ~np.isnan(seconds)
        for cell in (~has_hour).nonzero()[0].tolist():
            if time := timestamps.read(text(cells[cell]), order):
                seconds[cell] = (time[0] - timestamps.UNIX_START).total_seconds()
                has_hour[cell] = time[1]
        return seconds, has_hour

    def strays(self, is_unknown: Callable[[Cell], bool]) -> int:
        """How many rows have something other than a date, an unknown value or zeros."""
        cells, is_stray = self.column.cells, np.isnan(self.seconds)
        for cell in is_stray.nonzero()[0].tolist():
            is_stray[cell] = not (is_unknown(cells[cell]) or timestamps.is_blank(text(cells[cell])))
        return int(np.count_nonzero(is_stray[self.column.codes])) if is_stray.any() else 0

    def are_few(self, strays: int) -> bool:
        dated = np.count_nonzero(~np.isnan(self.seconds)[self.column.codes])
        return bool(dated and strays <= (dated + 10) // 20)

    def only_dates(self) -> Times:
        """With an empty cell for each that is no date."""
        column, cells = self.column, list(self.column.cells)
        for cell in np.isnan(self.seconds).nonzero()[0].tolist():
            cells[cell] = ""
        return self._replace(column=column._replace(cells=cells, originals=None, readings={}))

    def coarse(self) -> Column:
        """The column with one cell for all those that give the same context."""
        is_date = ~np.isnan(self.seconds)
        day, second = np.divmod(np.nan_to_num(self.seconds).astype(np.intp), DAY)
        days, day = renumber(day - (first := int(day.min(initial=0))))
        start = timestamps.UNIX_START
        of_day = (timestamps.parts(start + timedelta(d + first), False) for d in days.tolist())
        of_hour = (timestamps.parts(start + timedelta(hours=hour), True) for hour in range(24))
        kinds = [
            numbered(of_day)[1][day],
            numbered(of_hour)[1][second // HOUR],
            self.has_hour.astype(np.intp),
            np.where(is_date, 0, np.arange(1, len(is_date) + 1)),
        ]
        some, group = combine(kinds, len(is_date))
        column = self.column
        return Column(column.name, [column.cells[c] for c in some.tolist()], group[column.codes])


def _in_bulk(column: Column, order: str) -> Floats:
    """Unix times, and cells with a clock: days and hours repeat, so each is read once."""
    import polars as pl

    def each_once(texts: Any, read: Callable[[str], float]) -> Any:
        distinct = texts.drop_nulls().unique()
        found = pl.Series(list(map(read, distinct.to_list())), dtype=pl.Float64)
        return texts.replace_strict(distinct, found, default=None, return_dtype=pl.Float64)

    cells = pl.Series(column.cells, dtype=pl.String, strict=False)
    if order == "clock":
        return np.full(len(cells), np.nan)
    if order == "unix":
        epoch = cells.str.extract(f"^{timestamps.EPOCH.pattern}$")
        return epoch.cast(pl.Float64).to_numpy(writable=True)
    date, hour, minute, second, rest = cells.str.extract_groups(_CLOCK).struct.unnest()
    seconds = each_once(date, lambda day: timestamps.seconds(day, order))
    seconds += each_once(hour + ":00" + rest, lambda h: timestamps.seconds(f"1970-1-1 {h}", order))
    seconds += minute.cast(pl.Float64) * 60 + second.cast(pl.Float64).fill_null(0)
    return np.array(seconds.to_numpy())
