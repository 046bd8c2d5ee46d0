"""How raw cells become facts. Tables and JSON queries are both read through this."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from copy import copy

from ccp.dataset import timestamps
from ccp.dataset.rows import Fact
from ccp.errors import closest, differ_in_digits_only
from ccp.io.table import Cell
from ccp.rules.ruleset import attribute_names, by_key, context_names, mentions
from ccp.rules.selectors import Member, Range
from ccp.rules.settings import Settings
from ccp.rules.statements import Rule
from ccp.rules.values import DEFAULT_UNKNOWN, ITEM, canonical, fold, is_other_negative, key

# The kinds of column. A trait is context that is fixed for each user.
CONTEXT, TRAIT, ATTRIBUTE = "context", "trait", "attribute"


_NUMBERED = re.compile(r"(.*[^\W\d_])[ _.-]?\d{1,2}")


def stem(name: str) -> str | None:
    """`genre` for `genre2`."""
    found = _NUMBERED.fullmatch(name)
    return found[1] if found else None


def split(cell: Cell) -> list[str]:
    return [canonical(part) for part in (cell.split("|") if isinstance(cell, str) else cell)]


def item_fact(item: str) -> Fact:
    return Fact(ITEM, item, item)


class Schema:
    """The columns that a model knows, from key to spelling, and how their cells are read."""

    def __init__(self, settings: Settings, rules: Sequence[Rule] = ()) -> None:
        self.settings = settings
        self.traits = by_key(settings.traits)
        in_conditions, in_sides = context_names(rules), attribute_names(rules)
        self.used = in_conditions | in_sides
        self.context = in_conditions | self.traits | by_key(settings.context)
        self.attributes = in_sides | by_key(settings.attributes)
        self.attributes.pop(ITEM, None)
        self._merged = {
            fold(source): fold(name)
            for name, sources in (settings.merge or {}).items()
            for source in sources
        }
        self.timestamps = {fold(name): order for name, order in (settings.timestamp or {}).items()}
        unknown = DEFAULT_UNKNOWN if settings.unknown is None else settings.unknown
        self._markers = {"", "?", *map(fold, unknown)}
        self.signed = frozenset(by_key(settings.signed))
        if settings.unknown is None:
            self.signed |= {
                fold(name)
                for name, members in mentions(rules)
                if any(map(is_other_negative, _texts(members)))
            }
        general = (rule for rule in rules if rule.user is None)
        self._whole = {
            fold(member)
            for _, members in mentions(general)
            for member in members
            if isinstance(member, str) and "|" in member
        }

    def seeing(self, columns: Iterable[tuple[str, Iterable[Cell]]]) -> Schema:
        """This schema, with -1 as a number in each column that holds other negative ones."""
        if self.settings.unknown is not None:
            return self
        signed = self.signed.union(
            *(
                self.targets(source)
                for source, cells in columns
                if any(
                    is_other_negative(v) for cell in cells if _has_minus(cell) for v in split(cell)
                )
            )
        )
        if signed == self.signed:
            return self
        schema = copy(self)
        schema.signed = signed
        return schema

    def targets(self, source: str) -> list[str]:
        """The columns that a table's column, or a query's key, gives values to."""
        if source in self.timestamps:
            derived = (f"{source}_{part}" for part in timestamps.PARTS)
            return [name for name in derived if self.knows(name)]
        if source in self._merged:
            return [self._merged[source]]
        if not self.knows(source) and (name := stem(source)) in self.attributes:
            return [str(name)]
        return [source]

    def knows(self, column: str) -> bool:
        return column in self.context or column in self.attributes

    def feeds(self, source: str, columns: Collection[str]) -> bool:
        return any(target in columns for target in self.targets(source))

    def spelling(self, column: str) -> str:
        return self.context.get(column) or self.attributes.get(column) or column

    def is_unknown(self, column: str, folded: str) -> bool:
        return folded in self._markers and not (folded == "-1" and column in self.signed)

    def pieces(self, cell: Cell) -> Sequence[str]:
        """A cell's raw values. "a|b" is two, unless a general rule names it as one."""
        if not isinstance(cell, str):
            return cell or [""]
        return [cell] if self._whole and key(cell) in self._whole else cell.split("|")

    def is_unknown_cell(self, column: str, cell: Cell) -> bool:
        return all(self.is_unknown(column, key(piece)) for piece in self.pieces(cell))

    def values(self, column: str, cell: Cell) -> list[str]:
        """The known values of a cell, as spelled."""
        spelled = map(canonical, self.pieces(cell))
        return [value for value in spelled if not self.is_unknown(column, fold(value))]

    def facts(self, source: str, cell: Cell) -> list[Fact]:
        """Raises ValueError for a timestamp that is none."""
        targets = self.targets(source)
        if source not in self.timestamps:
            column = targets[0]
            known = [Fact(column, fold(value), value) for value in self.values(column, cell)]
            return known or [Fact(column, "")]
        derived = {}
        for text in self.values(source, cell)[:1]:
            if not (time := timestamps.read(text, self.timestamps[source])):
                raise ValueError(f'"{text}" is not a date ({self.timestamps[source]})')
            named = (f"{source}_{part}" for part in timestamps.PARTS)
            derived = dict(zip(named, timestamps.parts(*time), strict=True))
        return [Fact(name, derived.get(name, ""), derived.get(name, "")) for name in targets]

    def member(self, column: str, member: Member) -> Member:
        """A rule's value in the form that facts have. An id stays as it is."""
        if column == ITEM or not isinstance(member, str):
            return member
        folded = fold(member)
        return None if self.is_unknown(column, folded) else folded

    def misspelt(self, given: Iterable[str], lacking: Collection[str]) -> tuple[str, str] | None:
        """A given name that the model does not know, with the lacking one that it resembles."""
        for name in given if lacking else ():
            near = None if self.knows(name) else closest(name, lacking, 0.75)
            # Typos seldom hit the first letter; other words do: food and mood, reason and season.
            if near and near[0] == name[0] and not differ_in_digits_only(near, name):
                return name, self.spelling(near)
        return None


def _has_minus(cell: Cell) -> bool:
    text = cell if isinstance(cell, str) else "".join(cell)
    return "-" in text or "−" in text


def _texts(members: Iterable[Member]) -> Iterable[str]:
    for member in members:
        if isinstance(member, Range):
            yield from (str(member.low), str(member.high))
        elif member:
            yield member
