"""Why a constraint may let through what its writer meant to bar."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ccp.errors import closest, did_you_mean, differ_in_digits_only, listed
from ccp.language.printer import member_text, quoted
from ccp.predict.candidates import Candidates
from ccp.predict.column_index import SEPARATOR
from ccp.predict.queries import NOTHING
from ccp.rules.membership import MemberIndex
from ccp.rules.selectors import Members, Range, Selector, VariableRange
from ccp.rules.values import ITEM, amount, fold


def misspellings(selector: Selector, candidates: Candidates) -> Iterator[str]:
    """The name, or each value, that no item has."""
    column = fold(selector.name)
    values = candidates.values(column, False)
    if not values.is_named:
        names = candidates.columns.dataset.catalog("item", lambda name: True).names.values()
        yield f'no item has "{selector.name}"{did_you_mean(selector.name, [ITEM, *names])}'
        return
    for member in _idle(selector, candidates):
        near = _meant(member, values.around(member), 0.6)
        yield f"no item has {selector.name}={member_text(member)}{near}"


def misreadings(selector: Selector, candidates: Candidates) -> Iterator[str]:
    """Cells that look as if the selector held them, though it does not."""
    name, column = selector.name, fold(selector.name)
    if column == ITEM:
        return
    values = candidates.values(column, False)
    yield from _unparted(name, selector.members, values.like_lists)
    if not any(isinstance(m, Range | VariableRange) and m != NOTHING for m in selector.members):
        return
    if texts := [f'"{value}"' for value in values.not_numbers]:
        yield f"no range holds the {name} {listed(texts, 'or', 3)}: it is not a number"
    schema, catalog = candidates.columns.reading(column, True, True)
    cells = (lookup.columns[column].cells for lookup in catalog.lookups if column in lookup.columns)
    if (
        schema.is_unknown(column, "-1")
        and MemberIndex(selector.members).holds("-1")
        and any("-1" in some for some in cells)
    ):
        yield f'-1 counts as unknown; if it is a number here, declare "signed {quoted(name)}"'


def of_variable(bound: Selector, candidates: Candidates) -> Iterator[str]:
    """For a selector that has the context's values in place of `$name`."""
    values = candidates.values(fold(bound.name), False)
    yield from _unparted(bound.name, bound.members, values.like_lists)
    for member in _idle(bound, candidates):
        if doubt := of_context(bound.name, tuple(values.around(member)), [member]):
            yield doubt


def of_context(name: str, members: Members, values: Sequence[str]) -> str | None:
    """Why a context's values may have been meant to meet these members."""
    if any(isinstance(member, Range) for member in members) and amount(values[0]) is None:
        return f'the {name} "{values[0]}" is not a number'
    words = [member for member in members if isinstance(member, str)]
    near = (f'the {name} is "{v}"{meant}' for v in values if (meant := _meant(v, words, 0.8)))
    return next(_unparted(name, members, values), None) or next(near, None)


def _idle(selector: Selector, candidates: Candidates) -> Iterator[str]:
    """Its values that hold no item."""
    column, words = fold(selector.name), (m for m in selector.members if isinstance(m, str))
    if column == ITEM:
        return (word for word in words if word not in candidates.values(ITEM, False))
    return (word for word in words if not candidates.held(column, (word,)).any())


def _unparted(name: str, members: Members, values: Sequence[str]) -> Iterator[str]:
    wanted = {fold(member) for member in members if isinstance(member, str)}
    for value in values:
        pieces = SEPARATOR.split(fold(value))
        if fold(value) not in wanted and wanted.intersection(pieces[::2]):
            line = f'separator {quoted(name)}="{pieces[1]}"'
            yield f'the {name} "{value}" is read as one value; if it is a list, declare {line}'
            return


def _meant(value: str, known: Sequence[str], cutoff: float) -> str:
    near = amount(value) is None and closest(value, known, cutoff)
    is_typo = near and not differ_in_digits_only(fold(near), fold(value))
    return f'; did you mean "{near}"?' if is_typo else ""
