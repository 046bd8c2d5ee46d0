"""Sets of values in a column: what conditions, sides and constraints are made of."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, Final, NamedTuple, TypeAlias

from attrs import field, frozen

from ccp.errors import RuleError
from ccp.rules.values import canonical, exact


def nonempty(name: object) -> str:
    if not (text := canonical(name)):
        raise RuleError("a name cannot be empty")
    return text


def optional_number(value: Decimal | float | str | None) -> Decimal | None:
    try:
        return None if value is None else exact(value)
    except ValueError as error:
        raise RuleError(str(error)) from None


@frozen(cache_hash=True)
class Range:
    """The numbers from `low` to `high`. An end that is None is open."""

    low: Decimal | None = field(default=None, converter=optional_number)
    high: Decimal | None = field(default=None, converter=optional_number)
    includes_high: bool = True

    def __attrs_post_init__(self) -> None:
        if self.high is None:
            object.__setattr__(self, "includes_high", True)

    def __contains__(self, value: Decimal) -> bool:
        if self.low is not None and value < self.low:
            return False
        return self.high is None or value < self.high or (self.includes_high and value == self.high)

    @property
    def is_empty(self) -> bool:
        return self.low is not None and self.low not in self


@frozen
class Variable:
    """`$name` in a constraint: the value that the context has."""

    name: str = field(converter=nonempty)


def _end(value: Variable | Decimal | float | str | None) -> Variable | Decimal | None:
    return value if isinstance(value, Variable) else optional_number(value)


@frozen
class VariableRange:
    """A range in a constraint, of which the context gives one end or both: `<..$hour>`."""

    low: Variable | Decimal | None = field(default=None, converter=_end)
    high: Variable | Decimal | None = field(default=None, converter=_end)
    includes_high: bool = True

    def __attrs_post_init__(self) -> None:
        if not (isinstance(self.low, Variable) or isinstance(self.high, Variable)):
            raise RuleError("a range between plain numbers is a Range")
        if self.high is None:
            object.__setattr__(self, "includes_high", True)


Member: TypeAlias = str | Range | Variable | VariableRange | None
Members: TypeAlias = tuple[Member, ...]
UNKNOWN: Final = None
OTHERS: Final[Members] = ()


_NOT_TEXT = (Range, Variable, VariableRange, type(UNKNOWN))


def are_simple(values: Sequence[Any]) -> bool:
    """Whether all are words of ASCII letters and digits, which are canonical as they are."""
    try:
        letters = "".join(values)
    except TypeError:
        return False
    return letters.isascii() and letters.isalnum() and all(values)


def as_members(values: object) -> Members:
    several: Sequence[Any] = values if isinstance(values, (tuple, list)) else [values]
    if not several or (type(several[0]) is str and are_simple(several)):
        return tuple(several)
    return tuple([v if isinstance(v, _NOT_TEXT) else canonical(v) or UNKNOWN for v in several])


def variables(members: Members) -> list[Variable]:
    ends = (e for m in members for e in ((m.low, m.high) if type(m) is VariableRange else (m,)))
    return [end for end in ends if isinstance(end, Variable)]


class Span(NamedTuple):
    """Where a part of a statement stands, as offsets into the statement's text."""

    start: int = 0
    end: int = 0


@frozen
class Selector:
    """`name∈<members>`."""

    name: str = field(converter=nonempty)
    members: Members = field(converter=as_members)
    span: Span = field(default=Span(), eq=False, repr=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not self.members:
            raise RuleError(f'"{self.name}" needs at least one value')


def as_selectors(selectors: Iterable[Selector]) -> tuple[Selector, ...]:
    return tuple(selectors)


@frozen
class AllOf:
    """A side that names its own attributes, and holds the items that meet every selector."""

    selectors: tuple[Selector, ...] = field(converter=as_selectors)

    def __attrs_post_init__(self) -> None:
        if not self.selectors:
            raise RuleError("a side needs at least one selector")
