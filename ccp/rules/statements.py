"""The statements of a rule file, as frozen values."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal
from typing import Final, NamedTuple, TypeAlias

from attrs import field, frozen

from ccp.errors import RuleError
from ccp.rules.values import canonical, exact, fold

MAX_POINTS = 10**12
LONG_LIST = 24


def _optional_number(value: Decimal | float | str | None) -> Decimal | None:
    try:
        return None if value is None else exact(value)
    except ValueError as error:
        raise RuleError(str(error)) from None


def _points(value: Decimal | float | str | None) -> Decimal | None:
    points = _optional_number(value)
    if points and abs(points) > MAX_POINTS:
        raise RuleError(f"a strength or shift is at most {MAX_POINTS:,}")
    return points


@frozen
class Range:
    """The numbers from `low` to `high`. An end that is None is open."""

    low: Decimal | None = field(default=None, converter=_optional_number)
    high: Decimal | None = field(default=None, converter=_optional_number)
    includes_high: bool = True

    def __attrs_post_init__(self) -> None:
        if self.high is None:
            object.__setattr__(self, "includes_high", True)

    def __contains__(self, value: Decimal) -> bool:
        if self.low is not None and value < self.low:
            return False
        return self.high is None or value < self.high or (self.includes_high and value == self.high)


Member: TypeAlias = str | Range | None
Members: TypeAlias = tuple[Member, ...]
UNKNOWN: Final = None
OTHERS: Final[Members] = ()


def _members(values: object) -> Members:
    several = values if isinstance(values, tuple | list) else [values]
    return tuple(
        [v if v is UNKNOWN or isinstance(v, Range) else canonical(v) or UNKNOWN for v in several]
    )


def _sides(sides: Iterable[object]) -> tuple[Members, ...]:
    return tuple(map(_members, sides))


def _name(name: object) -> str:
    if not (text := canonical(name)):
        raise RuleError("a name cannot be empty")
    return text


def _optional_name(name: object) -> str | None:
    return None if name is None else _name(name)


@frozen
class Selector:
    """`name∈<members>`: a rule's condition, or an entry of a declaration."""

    name: str = field(converter=_name)
    members: Members = field(converter=_members)

    def __attrs_post_init__(self) -> None:
        if not self.members:
            raise RuleError(f'"{self.name}" needs at least one value')


@frozen
class Preference:
    """Sides over one attribute, best first. One of them may be `OTHERS`."""

    attribute: str = field(converter=_name)
    sides: tuple[Members, ...] = field(converter=_sides)
    strength: Decimal | None = field(default=None, converter=_points)

    def __attrs_post_init__(self) -> None:
        if len(self.sides) < 2:
            raise RuleError("a preference needs two or more sides")
        if self.sides.count(OTHERS) > 1:
            raise RuleError('"others" can be only one side of a preference')
        if self.strength and self.strength < 0:
            raise RuleError("a strength cannot be negative; swap the sides")

    @property
    def levels(self) -> list[float]:
        """What each side is worth, in strengths."""
        sides = self.sides
        zero = sides.index(OTHERS) if OTHERS in sides else (len(sides) - 1) / 2
        return [zero - place for place in range(len(sides))]


def _selectors(selectors: Iterable[Selector]) -> tuple[Selector, ...]:
    return tuple(selectors)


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


@frozen
class Rule(Statement):
    """Under `conditions`, either preferences or a shift of the rating."""

    conditions: tuple[Selector, ...] = field(default=(), converter=_selectors)
    preferences: tuple[Preference, ...] = field(default=(), converter=_preferences)
    shift: Decimal | None = field(default=None, converter=_points)
    user: str | None = field(default=None, converter=_optional_name)

    def __attrs_post_init__(self) -> None:
        if bool(self.preferences) == (self.shift is not None):
            raise RuleError("a rule has either preferences or a shift")

    def reach(self, default_strength: float = 1.0) -> float:
        """The points between the worst and the best that the rule can give."""
        steps = ((len(p.sides) - 1, p.strength) for p in self.preferences)
        spans = (
            count * (default_strength if size is None else float(size)) for count, size in steps
        )
        return abs(float(self.shift or 0)) + sum(spans)

    @property
    def is_long(self) -> bool:
        """Whether it lists more values than a person would read."""
        return any(sum(map(len, p.sides)) > LONG_LIST for p in self.preferences)

    @property
    def is_weighted(self) -> bool:
        return self.shift is not None or any(p.strength is not None for p in self.preferences)


@frozen
class Declaration(Statement):
    keyword: str = field(converter=fold)
    entries: tuple[Member | Selector, ...] = ()


@frozen
class Section(Statement):
    """`[user ID]`."""

    user: str = field(converter=_name)
