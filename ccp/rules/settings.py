"""What a file's declarations say."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias, Unpack

from ccp.errors import Problem, RuleError, did_you_mean, listed
from ccp.rules.keywords import Declared, as_declarations
from ccp.rules.selectors import Member, Range, Selector
from ccp.rules.statements import MAX_POINTS, Declaration
from ccp.rules.values import canonical, exact, fold

Entries: TypeAlias = Sequence[Member | Selector]

WEIGHTED, REORDER, RANKING = METHODS = ("weighted", "reorder", "ranking")
FALLBACKS = ("user", "item", "global")
USES = ("both", "individual", "general")
ROLES = ("user", "item", "rating", "count", "time", "title")
DATE_ORDERS = ("ymd", "dmy", "mdy", "unix", "excel", "clock")
# These may be declared in several lines, which add up.
CUMULATIVE = (
    "context traits attributes signed literal roles separator merge flags timestamp bands".split()
)
# These say how a history counts in lists, and may stand under [ranking].
OF_RANKING = ("recency", "repeats", "carryover")
DEFAULT_SCALE = (1.0, 5.0)


class Settings(NamedTuple):
    """One field for each declaration, in the order of a mined file. None is undeclared."""

    method: str | None = None
    scale: tuple[float, float] | None = None
    step: float | None = None
    steps: tuple[float, ...] | None = None
    mean: float | None = None
    context: tuple[str, ...] | None = None
    traits: tuple[str, ...] | None = None
    attributes: tuple[str, ...] | None = None
    encoding: str | None = None
    sheet: str | None = None
    header: tuple[str, ...] | None = None
    roles: Mapping[str, str] | None = None
    unrated: tuple[float, ...] | None = None
    unknown: tuple[str, ...] | None = None
    signed: tuple[str, ...] | None = None
    literal: tuple[str, ...] | None = None
    separator: Mapping[str, str] | None = None
    merge: Mapping[str, tuple[str, ...]] | None = None
    flags: Mapping[str, tuple[str, ...]] | None = None
    timestamp: Mapping[str, str] | None = None
    bands: Mapping[str, tuple[Decimal, ...]] | None = None
    similarity: float | None = None
    fallback: tuple[str, ...] | None = None
    use: str | None = None
    noise: float | None = None
    doubt: float | None = None
    spread: float | None = None
    taste: Mapping[str, float] | None = None
    recency: float | None = None
    repeats: float | None = None
    carryover: Mapping[str, float] | None = None

    @classmethod
    def read(cls, declarations: Iterable[Declaration]) -> Settings:
        values: dict[str, Any] = {}
        problems = []
        for declaration in declarations:
            keyword = declaration.keyword
            try:
                value = _read(keyword, declaration.entries)
                values[keyword] = (
                    _joined(keyword, values[keyword], value) if keyword in values else value
                )
            except ValueError as error:
                file, line, text, _ = declaration.origin
                problems.append(Problem(f"{keyword}: {error}", file, line, 1, text.split("\n")[0]))
        if problems:
            raise RuleError(*problems)
        return cls(**values)

    def overridden(self, **keywords: Unpack[Declared]) -> Settings:
        """These settings with each value that is not None, checked as a declaration is."""
        given = [declare(name, value) for name, value in as_declarations(keywords).items()]
        read, changes = Settings.read(given), {}
        for keyword in (declaration.keyword for declaration in given):
            old, new = getattr(self, keyword), getattr(read, keyword)
            changes[keyword] = old | new if isinstance(old, dict) else new
        return self._replace(**changes)

    def declarations(self) -> list[Declaration]:
        return [declare(name, value) for name, value in self._asdict().items() if value is not None]

    @property
    def span(self) -> float:
        low, high = self.scale or DEFAULT_SCALE
        return high - low

    @property
    def default_strength(self) -> float:
        """Of a preference without `by`: one point on a scale of 1..5."""
        return self.span / 4


def declare(keyword: str, value: Any) -> Declaration:
    """The declaration that says `value`. A list may be given as text with commas."""
    entries: list[Member | Selector]
    if isinstance(value, Mapping):
        entries = [Selector(name, inner) for name, inner in value.items()]
    elif keyword == "scale":
        ends = value.split("..") if isinstance(value, str) else value
        entries = [Range(*ends)] if len(ends) == 2 else []
    elif keyword == "sheet":
        entries = [canonical(value)]
    elif keyword == "unrated":
        entries = list(names(value) or ["none"])
    else:
        entries = list(names(value))
    return Declaration(keyword, tuple(entries))


def names(value: object) -> tuple[str, ...]:
    """A list given as a list, or as text with commas."""
    several = value.split(",") if isinstance(value, str) else value
    return tuple(
        filter(None, map(canonical, several if isinstance(several, Iterable) else [value]))
    )


def _read(keyword: str, entries: Entries) -> Any:
    if keyword not in _READERS:
        raise ValueError(f"there is no such declaration{did_you_mean(keyword, _READERS)}")
    return _READERS[keyword](entries)


def _joined(keyword: str, earlier: Any, later: Any) -> Any:
    if keyword not in CUMULATIVE:
        raise ValueError("it is declared twice")
    if twice := set(map(fold, earlier)) & set(map(fold, later)):
        raise ValueError(f'"{min(twice)}" is declared twice')
    return earlier | later if isinstance(earlier, dict) else earlier + later


def _texts(entries: Entries) -> tuple[str, ...]:
    if not all(entry is None or isinstance(entry, str) for entry in entries):
        raise ValueError("expected a list of plain values")
    return tuple(entry for entry in entries if isinstance(entry, str))


def _text(entries: Entries) -> str:
    if len(texts := _texts(entries)) != 1:
        raise ValueError("expected one value")
    return texts[0]


def _choice(word: str, options: tuple[str, ...]) -> str:
    if fold(word) not in options:
        expected = listed(options, "or")
        raise ValueError(f'expected {expected}, not "{word}"{did_you_mean(word, options)}')
    return fold(word)


def _number(low: float, high: float = MAX_POINTS) -> Callable[[Entries], float]:
    def read(entries: Entries) -> float:
        if not low <= (value := float(exact(_text(entries)))) <= high:
            raise ValueError(f"expected a number from {low:g} to {high:g}")
        return value

    return read


def _scale(entries: Entries) -> tuple[float, float]:
    match entries:
        case [Range(Decimal() as low, Decimal() as high, True)] if (
            -MAX_POINTS <= low < high <= MAX_POINTS
        ):
            return float(low), float(high)
    raise ValueError("expected the lowest and the highest rating, such as 1..5")


def _named(read: Callable[[Entries], Any], example: str) -> Callable[[Entries], dict[str, Any]]:
    def read_all(entries: Entries) -> dict[str, Any]:
        if not all(isinstance(entry, Selector) for entry in entries):
            raise ValueError(f"expected entries such as {example}")
        return {e.name: read(e.members) for e in entries if isinstance(e, Selector)}

    return read_all


def _roles(entries: Entries) -> dict[str, str]:
    columns = _named(_text, "rating=stars")(entries)
    return {_choice(role, ROLES): column for role, column in columns.items()}


def _encoding(entries: Entries) -> str:
    try:
        b" ".decode(name := _text(entries), "ignore")
    except LookupError:
        raise ValueError(f'there is no text encoding "{name}"') from None
    return name


def _unrated(entries: Entries) -> tuple[float, ...]:
    """`none` says that every number is a rating."""
    return tuple(float(exact(text)) for text in _texts(entries) if fold(text) != "none")


def _steps(entries: Entries) -> tuple[float, ...]:
    steps = sorted({float(exact(text)) for text in _texts(entries)})
    if len(steps) < 2 or max(map(abs, steps)) > MAX_POINTS:
        raise ValueError("expected the ratings that exist, such as -2, -1, 1, 2")
    return tuple(steps)


_TINY = 1e-12
_READERS: dict[str, Callable[[Entries], Any]] = {
    "method": lambda entries: _choice(_text(entries), METHODS),
    "scale": _scale,
    "step": _number(_TINY),
    "steps": _steps,
    "mean": _number(-MAX_POINTS),
    **dict.fromkeys(["context", "traits", "attributes", "header", "unknown"], _texts),
    **dict.fromkeys(["signed", "literal"], _texts),
    "encoding": _encoding,
    "sheet": _text,
    "roles": _roles,
    "unrated": _unrated,
    "separator": _named(_text, 'genre=","'),
    "merge": _named(_texts, "genre=<genre1,genre2>"),
    "flags": _named(_texts, "genre=<comedy,drama>"),
    "timestamp": _named(lambda order: _choice(_text(order), DATE_ORDERS), "seen=dmy"),
    "bands": _named(lambda cuts: tuple(sorted(set(map(exact, _texts(cuts))))), "year=<1980,2000>"),
    "similarity": _number(0, 100),
    "fallback": lambda entries: tuple(_choice(word, FALLBACKS) for word in _texts(entries)),
    "use": lambda entries: _choice(_text(entries), USES),
    "noise": _number(_TINY),
    "doubt": _number(0),
    "spread": _number(0),
    "taste": _named(_number(0), "genre=0.3"),
    "recency": _number(0, 10),
    "repeats": _number(0),
    "carryover": _named(_number(0, 1), "place=0.5"),
}
