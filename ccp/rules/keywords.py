"""Declarations as keywords of the Python API, which are also the command line's flags."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from ccp.errors import KeywordError, did_you_mean

# A list, or text with commas.
Names: TypeAlias = str | Iterable[str] | None
Number: TypeAlias = float | str | None


class Declared(TypedDict, total=False):
    """None leaves a declaration as it is."""

    method: str | None
    scale: tuple[float, float] | str | None
    step: Number
    steps: Iterable[float] | str | None
    mean: Number
    context: Names
    traits: Names
    attributes: Names
    encoding: str | None
    sheet: str | None
    header: Names
    roles: Mapping[str, str] | None
    unrated: Number | Iterable[float]
    unknown: Names
    signed: Names
    literal: Names
    separator: Mapping[str, str] | Names
    merge: Mapping[str, Sequence[str]] | None
    flags: Mapping[str, Sequence[str]] | None
    timestamp: Mapping[str, str] | None
    bands: Mapping[str, Sequence[float]] | None
    similarity: Number
    fallback: Names
    use: str | None
    noise: Number
    doubt: Number
    spread: Number
    taste: Mapping[str, float] | None
    recency: Number
    repeats: Number
    carryover: Mapping[str, float] | None
    # The flags that are spelled otherwise than their declarations.
    columns: Names
    dates: Mapping[str, str] | Names
    user_column: str | None
    item_column: str | None
    rating_column: str | None
    count_column: str | None
    time_column: str | None
    title_column: str | None


def as_declarations(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that are given, each under the name of its declaration."""
    known = Declared.__annotations__
    for name in keywords.keys() - known:
        raise KeywordError(f'there is no keyword "{name}"{did_you_mean(name, known)}')
    given = {name: value for name, value in keywords.items() if value is not None}
    for name in [name for name in given if name.endswith("_column")]:
        given["roles"] = {**given.get("roles", {}), name.removesuffix("_column"): given.pop(name)}
    if "columns" in given:
        given["header"] = given.pop("columns")
    if dates := given.pop("dates", None):
        given["timestamp"] = {**given.get("timestamp", {}), **_by_name(dates)}
    if separators := given.pop("separator", None):
        given["separator"] = _by_name(separators)
    return given


def _by_name(entries: Mapping[str, str] | str | Iterable[str]) -> Mapping[str, str]:
    """A flag gives each entry as `name=value`."""
    if isinstance(entries, Mapping):
        return entries
    several = [entries] if isinstance(entries, str) else entries
    return dict(entry.partition("=")[::2] for entry in several)
