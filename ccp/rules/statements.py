"""The statements of a rule file, as frozen values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from attrs import field, frozen

from ccp.errors import RuleError, listed
from ccp.rules.selectors import (
    OTHERS,
    AllOf,
    Member,
    Members,
    Selector,
    Span,
    are_simple,
    as_members,
    as_selectors,
    nonempty,
    optional_number,
)
from ccp.rules.values import ITEM, fold

MAX_POINTS = 10**12
LONG_LIST = 24
NEVER, ONLY, FIRST = CONSTRAINT_KINDS = ("never", "only", "first")
AFTER = "after"
# What starts the checksum in a mined line's comment.
STAMP = "[mined "

Side: TypeAlias = Members | AllOf


def _points(value: Decimal | float | str | None) -> Decimal | None:
    return None if value is None else _exact_points(value)


@lru_cache(maxsize=1 << 12, typed=True)
def _exact_points(value: Decimal | float | str) -> Decimal | None:
    points = optional_number(value)
    if points and abs(points) > MAX_POINTS:
        raise RuleError(f"a strength or shift is at most {MAX_POINTS:,}")
    return points


def _sides(sides: Iterable[object]) -> tuple[Side, ...]:
    given: tuple[Any, ...] = tuple(sides)
    if set(map(type, given)) <= {tuple, list} and are_simple([*chain.from_iterable(given)]):
        return tuple(map(tuple, given))
    return tuple([side if isinstance(side, AllOf) else as_members(side) for side in given])


def _optional_name(name: object) -> str | None:
    return None if name is None else nonempty(name)


@frozen
class Preference:
    """Sides, best first: each is values of `attribute`, an `AllOf`, or `OTHERS`.

    With a `deviation` it is a theme: users differ, and `strength` is the mean of their strengths.
    """

    attribute: str = field(converter=nonempty)
    sides: tuple[Side, ...] = field(converter=_sides)
    strength: Decimal | None = field(default=None, converter=_points)
    deviation: Decimal | None = field(default=None, converter=_points)
    spans: tuple[Span, ...] = field(default=(), eq=False, repr=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if len(self.sides) < 2:
            raise RuleError("a preference needs two or more sides")
        if self.sides.count(OTHERS) > 1:
            raise RuleError('"others" can be only one side of a preference')
        if self.strength and self.strength < 0:
            raise RuleError("a strength cannot be negative; swap the sides")
        if self.deviation is not None:
            if self.deviation < 0:
                raise RuleError("a standard deviation cannot be negative")
            object.__setattr__(self, "strength", self.strength or Decimal(0))

    @property
    def levels(self) -> list[float]:
        """What each side is worth, in strengths."""
        sides = self.sides
        zero = sides.index(OTHERS) if OTHERS in sides else (len(sides) - 1) / 2
        return [zero - place for place in range(len(sides))]

    def parts(self, side: Side) -> list[tuple[str, Members]]:
        """The attributes that a side names, each with its values. `others` names none."""
        if isinstance(side, AllOf):
            return [(selector.name, selector.members) for selector in side.selectors]
        return [(self.attribute, side)] if side else []

    def selectors(self) -> Iterator[Selector]:
        """What `parts` gives for every side, with the spans."""
        for side, span in zip(self.sides, self.spans or [Span()] * len(self.sides), strict=True):
            if isinstance(side, AllOf):
                yield from side.selectors
            elif side:
                yield Selector(self.attribute, side, span=span)


def _preferences(preferences: Iterable[Preference]) -> tuple[Preference, ...]:
    return tuple(preferences)


class Origin(NamedTuple):
    """Where a statement was read, and how it was typed there."""

    file: str = ""
    line: int = 0
    text: str = ""
    inner_comments: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else ""

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the column of an offset into `text`, both from 1."""
        above = self.text.count("\n", 0, offset)
        return self.line + above, offset - self.text.rfind("\n", 0, offset)


@frozen(kw_only=True)
class Statement:
    """Anything that a file holds. Alone, it is a line of comment, or a blank line."""

    comment: str | None = field(default=None, eq=False)
    origin: Origin = field(default=Origin(), eq=False, repr=False)

    @property
    def file(self) -> str:
        return self.origin.file

    @property
    def line(self) -> int:
        return self.origin.line

    @property
    def remark(self) -> str:
        """The comment without a mined line's checksum."""
        return (self.comment or "").partition(STAMP)[0].strip()

    @property
    def was_mined(self) -> bool:
        """Whether it has a checksum, even one that an edit has broken."""
        return STAMP in (self.comment or "")


@frozen
class Rule(Statement):
    """Under `conditions`, either preferences or a shift of the rating.

    A `ranking` rule lifts items in lists, and says nothing about ratings.
    """

    conditions: tuple[Selector, ...] = field(default=(), converter=as_selectors)
    preferences: tuple[Preference, ...] = field(default=(), converter=_preferences)
    shift: Decimal | None = field(default=None, converter=_points)
    user: str | None = field(default=None, converter=_optional_name)
    ranking: bool = False

    def __attrs_post_init__(self) -> None:
        if bool(self.preferences) == (self.shift is not None):
            raise RuleError("a rule has either preferences or a shift")
        if not self.ranking:
            return
        if self.user is not None:
            raise RuleError("a ranking rule is for everyone")
        if self.shift is not None:
            raise RuleError("a shift moves every item alike; write it under [everyone]")
        for preference in self.preferences:
            if preference.deviation is not None:
                raise RuleError("± is learned from ratings; write this rule under [everyone]")

    def history_attribute(self, condition: Selector) -> str | None:
        """What a condition asks of past items: `item` for `after`, `genre` for `after.genre`."""
        if not self.ranking:
            return None
        word, _, attribute = condition.name.partition(".")
        return attribute or ITEM if fold(word) == AFTER else None

    def on_context(self) -> list[tuple[str, Members]]:
        """The conditions on the context."""
        past = self.history_attribute
        return [(c.name, c.members) for c in self.conditions if not (self.ranking and past(c))]

    def on_history(self) -> list[tuple[str, Members]]:
        """The `after` conditions, each by the attribute that it names."""
        if not self.ranking:
            return []
        return [(name, c.members) for c in self.conditions if (name := self.history_attribute(c))]

    def on_items(self) -> list[tuple[str, Members]]:
        """The attributes and values of all sides."""
        return [part for p in self.preferences for side in p.sides for part in p.parts(side)]

    @property
    def is_link(self) -> bool:
        """Whether it says no more than which items follow which: `after=m1 | item=m7 ≻ others`."""
        return (
            self.ranking
            and [condition.name for condition in self.conditions] == [AFTER]
            and all(
                p.attribute == ITEM and AllOf not in map(type, p.sides) for p in self.preferences
            )
        )

    def reach(self, default_strength: float = 1.0) -> float:
        """The points between the worst and the best that the rule can give a typical user."""
        reach = abs(float(self.shift or 0))
        for p in self.preferences:
            strength = default_strength if p.strength is None else float(p.strength)
            reach += (len(p.sides) - 1) * (strength + float(p.deviation or 0))
        return reach

    @property
    def is_long(self) -> bool:
        """Whether it lists more values than a person would read."""
        for preference in self.preferences:
            values = 0
            for side in preference.sides:
                values += (
                    sum(len(s.members) for s in side.selectors)
                    if isinstance(side, AllOf)
                    else len(side)
                )
            if values > LONG_LIST:
                return True
        return False

    @property
    def is_weighted(self) -> bool:
        return self.shift is not None or any(p.strength is not None for p in self.preferences)


@frozen
class Constraint(Statement):
    """Under `conditions`: `never`, `only` or `first` the items that meet all `selectors`."""

    kind: str = field(converter=fold)
    selectors: tuple[Selector, ...] = field(converter=as_selectors)
    conditions: tuple[Selector, ...] = field(default=(), converter=as_selectors)
    user: str | None = field(default=None, converter=_optional_name)

    def __attrs_post_init__(self) -> None:
        if self.kind not in CONSTRAINT_KINDS:
            raise RuleError(f"a constraint is {listed(CONSTRAINT_KINDS, 'or')}")
        if not self.selectors:
            raise RuleError("a constraint needs at least one selector")


@frozen
class Declaration(Statement):
    keyword: str = field(converter=fold)
    entries: tuple[Member | Selector, ...] = ()


@frozen
class Section(Statement):
    """`[user ID]`, `[ranking]`, or with neither, `[everyone]`."""

    user: str | None = field(default=None, converter=_optional_name)
    ranking: bool = False
