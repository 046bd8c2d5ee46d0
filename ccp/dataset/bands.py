"""The ranges into which a `bands` declaration cuts a quantity."""

from __future__ import annotations

from bisect import bisect_right
from itertools import pairwise

from ccp.dataset.rows import Fact
from ccp.rules.selectors import Range
from ccp.rules.settings import Settings
from ccp.rules.values import amount, fold


class Bands:
    def __init__(self, settings: Settings) -> None:
        self._cuts = {fold(name): cuts for name, cuts in (settings.bands or {}).items()}
        self._ranges = {
            column: [Range(low, high, False) for low, high in pairwise([None, *cuts, None])]
            for column, cuts in self._cuts.items()
        }

    def ranges(self, column: str) -> list[Range]:
        return self._ranges.get(column, [])

    def level(self, fact: Fact) -> str | Range:
        """What the model tells apart: a number's band, or else the value itself."""
        if fact.column in self._cuts and (value := amount(fact.value)) is not None:
            return self._ranges[fact.column][bisect_right(self._cuts[fact.column], value)]
        return fact.value
