"""How raw cells become facts. Tables and JSON queries are both read through this."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy

from ccp.dataset import timestamps, vocabulary
from ccp.dataset.rows import Fact
from ccp.errors import closest, differ_in_digits_only
from ccp.io import lists
from ccp.io.table import Cell
from ccp.rules.keywords import Declared
from ccp.rules.ruleset import RuleSet, attribute_names, by_key, context_names, mentions
from ccp.rules.selectors import Member, Members, Range
from ccp.rules.settings import REORDER, Settings
from ccp.rules.statements import Rule
from ccp.rules.values import (
    DEFAULT_UNKNOWN,
    ITEM,
    canonical,
    fold,
    is_other_negative,
    key,
    ungrouped,
)

# The kinds of column. A trait is context that is fixed for each user.
CONTEXT, TRAIT, ATTRIBUTE = "context", "trait", "attribute"
# How a `separator` declaration spells a space.
SPACE = "space"

_SEPARATORS = frozenset("|,;")
_NUMBERED = re.compile(r"(.*[^\W\d_])[ _.-]?\d{1,2}")


def stem(name: str) -> str | None:
    """`genre` for `genre2`."""
    found = _NUMBERED.fullmatch(name)
    return found[1] if found else None


def flag_prefix(names: Sequence[str]) -> str:
    """`genre_`, where all the names start so and go on."""
    ends = (found.end() for found in re.finditer(r"(?<=.)[_.:=](?=.)", names[0]))
    shared = (end for end in ends if all(n.startswith(names[0][:end]) and n[end:] for n in names))
    return names[0][: max(shared, default=0)]


def item_fact(item: str) -> Fact:
    return Fact(ITEM, item, item)


class Schema:
    """Which columns count, each from key to spelling, and what their cells mean.

    It never changes, and nothing in a query has a say in it.
    """

    def __init__(
        self, settings: Settings, rules: Sequence[Rule] = (), ranking: Sequence[Rule] = ()
    ) -> None:
        self.settings, self.roles = settings, settings.roles or {}
        self.traits = by_key(settings.traits)
        in_conditions, in_sides = context_names(rules), attribute_names(rules)
        self.used = in_conditions | in_sides
        self.context = in_conditions | self.traits | by_key(settings.context)
        self.attributes = in_sides | by_key(settings.attributes)
        self.attributes.pop(ITEM, None)
        # A link names only ids, and there are thousands of them.
        ranking = [rule for rule in ranking if not rule.is_link]
        # Columns that only [ranking] names are read, but must not change a rating.
        for_lists = context_names(ranking), attribute_names(ranking)
        self.for_lists_only = {c for names in for_lists for c in names if not self.knows(c)}
        self.context, self.attributes = for_lists[0] | self.context, for_lists[1] | self.attributes
        self.from_tables: set[str] = set()
        self._merged = {
            fold(source): fold(name)
            for name, sources in (settings.merge or {}).items()
            for source in sources
        }
        # For each column of flags: what it is a value of, and which value.
        self._flags: dict[str, tuple[str, str]] = {}
        for name, sources in (settings.flags or {}).items():
            prefix = flag_prefix(sources or [""])
            self._flags |= {fold(s): (fold(name), s.removeprefix(prefix)) for s in sources}
        self.timestamps = {fold(name): order for name, order in (settings.timestamp or {}).items()}
        self.separators = {fold(name): sign for name, sign in (settings.separator or {}).items()}
        self.literal = set(by_key(settings.literal))
        unknown = DEFAULT_UNKNOWN if settings.unknown is None else settings.unknown
        self._markers = {"", "?", *map(fold, unknown)}
        self.quantities = {*by_key(settings.bands), *_with_quantities(rules)}
        self.quantities |= _with_quantities(ranking) & self.for_lists_only
        self.signed = set(by_key(settings.signed))
        self.signed |= self.quantities if settings.unknown is None else set()
        general = (rule for rule in rules if rule.user is None)
        self._whole = {
            fold(member)
            for _, members in mentions(general)
            for member in members
            if isinstance(member, str) and not _SEPARATORS.isdisjoint(member)
        }

    @classmethod
    def of(cls, rules: RuleSet, declared: Declared) -> Schema:
        """`declared` are the keywords or flags that override the file's declarations."""
        settings = rules.settings._replace(method=rules.method).overridden(**declared)
        return cls(settings, rules.rules, () if settings.method == REORDER else rules.ranking)

    def with_columns(self, context: Mapping[str, str], attributes: Mapping[str, str]) -> Schema:
        """This schema with the columns that the tables add to the undeclared roles."""
        schema, added = copy(self), context.keys() | attributes.keys()
        schema.context, schema.attributes = (
            {**context, **self.context},
            {**attributes, **self.attributes},
        )
        schema.from_tables = {column for column in added if not self.knows(column)}
        schema.for_lists_only = self.for_lists_only - added
        return schema

    def with_column(self, column: str, of_items: bool, is_quantity: bool) -> Schema:
        """For a constraint, which may name any column and has no say in the model's schema."""
        schema, added = copy(self), {column: column}
        if of_items:
            schema.attributes = added | self.attributes
        else:
            schema.context = added | self.context
        if is_quantity and self.settings.unknown is None:
            schema.signed = self.signed | {column}
        return schema

    def columns(self, of_items: bool) -> dict[str, str]:
        return self.attributes if of_items else self.context

    def is_declared(self, of_items: bool) -> bool:
        return (self.settings.attributes if of_items else self.settings.context) is not None

    def targets(self, source: str) -> list[str]:
        """The columns that a table's column, or a query's key, gives values to."""
        if source in self.timestamps:
            derived = (f"{source}_{part}" for part in timestamps.PARTS)
            return [name for name in derived if self.knows(name)]
        if source in self._flags:
            return [self._flags[source][0], *filter(self.knows, [source])]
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
        if folded not in self._markers:
            return False
        if folded == "-1":
            return column not in self.signed
        return not (folded == "na" and column in self.literal)

    def pieces(self, column: str, cell: Cell) -> Sequence[str]:
        """A cell's raw values. "a|b" is two, unless a general rule names it as one."""
        if not isinstance(cell, str):
            return cell
        if self._whole and key(cell) in self._whole:
            return [cell]
        if not (sign := self.separators.get(column)):
            return cell.split("|")
        if sign != "|" and lists.BRACKETED.fullmatch(cell.strip()):
            return lists.elements(cell.strip()) or [""]
        return cell.replace(" " if sign == SPACE else sign, "|").split("|")

    def is_unknown_cell(self, column: str, cell: Cell) -> bool:
        return all(self.is_unknown(column, key(piece)) for piece in self.pieces(column, cell))

    def values(self, column: str, cell: Cell) -> list[str]:
        """The known values of a cell, as spelled."""
        return [
            value for piece in self.pieces(column, cell) if (value := self._value(column, piece))
        ]

    def _value(self, column: str, piece: str) -> str:
        """Empty if it is unknown."""
        value = ungrouped(canonical(piece))
        return "" if self.is_unknown(column, fold(value)) else value

    def facts(self, source: str, cell: Cell) -> list[Fact]:
        """Raises ValueError for a timestamp that is none."""
        targets = self.targets(source) if cell != () else []
        if targets and source in self._flags:
            values, (column, value) = self.values(source, cell), self._flags[source]
            is_set = any(fold(flag) in vocabulary.YES for flag in values)
            own = _facts(source, values) if len(targets) > 1 else []
            return [*_facts(column, [canonical(value)] if is_set else []), *own]
        if targets and source not in self.timestamps:
            return _facts(targets[0], self.values(targets[0], tuple(self.pieces(source, cell))))
        derived = {}
        for text in self.values(source, cell)[:1]:
            if not (time := timestamps.read(text, self.timestamps[source])):
                if timestamps.is_blank(text):
                    break
                raise ValueError(f'"{text}" is not a date ({self.timestamps[source]})')
            named = (f"{source}_{part}" for part in timestamps.PARTS)
            derived = dict(zip(named, timestamps.parts(*time), strict=True))
        return [Fact(name, derived.get(name, ""), derived.get(name, "")) for name in targets]

    def reader(self, source: str) -> Callable[[str], list[Fact]]:
        """`facts` of a single piece, with what the column is settled once."""
        targets = self.targets(source)
        if not targets or source in self._flags or source in self.timestamps:
            return lambda piece: self.facts(source, (piece,))
        column = targets[0]
        return lambda piece: [Fact(column, fold(value := self._value(column, piece)), value)]

    def member(self, column: str, member: Member) -> Member:
        """A rule's value in the form that facts have. An id stays as it is."""
        if column == ITEM or not isinstance(member, str):
            return member
        folded = fold(ungrouped(member))
        return None if self.is_unknown(column, folded) else folded

    def members(self, column: str, members: Members) -> Sequence[Member]:
        return members if column == ITEM else [self.member(column, member) for member in members]

    def misspelt(self, given: Iterable[str], lacking: Collection[str]) -> tuple[str, str] | None:
        """A given name that the model does not know, with the lacking one that it resembles."""
        lacking = [name for name in lacking if name not in self.from_tables]
        for name in given if lacking else ():
            near = None if self.knows(name) else closest(name, lacking, 0.75)
            # Typos seldom hit the first letter; other words do: food and mood, reason and season.
            if near and near[0] == name[0] and not differ_in_digits_only(near, name):
                return name, self.spelling(near)
        return None


def _facts(column: str, values: Sequence[str]) -> list[Fact]:
    return [Fact(column, fold(value), value) for value in values] or [Fact(column, "")]


def _with_quantities(rules: Iterable[Rule]) -> set[str]:
    """The columns in which rules name a range, or a negative number other than -1."""
    return {
        fold(name)
        for name, members in mentions(rules)
        if any(type(m) is Range or (type(m) is str and is_other_negative(m)) for m in members)
    }
