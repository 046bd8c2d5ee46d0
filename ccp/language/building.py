"""From the parts that were read to selectors and preferences, with their spans."""

from __future__ import annotations

from collections.abc import Sequence

from ccp.errors import RuleError
from ccp.language.syntax import Picked, Ranked
from ccp.rules.selectors import AllOf, Members, Selector, Span, variables
from ccp.rules.statements import Preference
from ccp.rules.values import ITEM, key


class MixedAttributes(RuleError):
    hint = 'write one preference for each, joined by "∧"'

    def __init__(self, first: str, other: str, span: Span) -> None:
        super().__init__(f'a preference is over one attribute, but this has "{first}" and {other}')
        self.span = span


def selector(picked: Picked, start: int) -> Selector:
    """`start` is where its statement starts in the file."""
    return Selector(
        picked.name, picked.members, span=Span(picked.start - start, picked.end - start)
    )


def fixed_selector(picked: Picked, start: int) -> Selector:
    return selector(_fixed(picked), start)


def _fixed(picked: Picked) -> Picked:
    if variables(picked.members):
        raise RuleError("$name can stand only after never, only or first")
    return picked


def preference(
    names: Sequence[str | None],
    sides: Sequence[Members],
    spans: Sequence[Span],
    strength: str | None,
    deviation: str | None = None,
) -> Preference:
    """Of sides that join nothing. `others` has no name."""
    attribute = names[0] or names[1] or ITEM
    if names.count(attribute) + names.count(None) < len(names):
        for name, span in zip(names, spans, strict=True):
            if name is not None and key(name) != key(attribute):
                raise MixedAttributes(attribute, name, span)
    return Preference(attribute, sides, strength, deviation, spans=tuple(spans))


def preference_of(ranked: Ranked, start: int) -> Preference:
    typed, strength, deviation = ranked
    spans = tuple([Span(side[0].start - start, side[-1].end - start) for side in typed])
    firsts = [_fixed(side[0]) for side in typed]
    if all(len(side) == 1 for side in typed):
        names = [first.name if first.members else None for first in firsts]
        return preference(names, [first.members for first in firsts], spans, strength, deviation)
    # Beside a joined side, any side may name an attribute of its own.
    attribute = next(first.name for first in firsts if first.members)
    sides = [
        first.members
        if len(side) == 1 and (not first.members or key(first.name) == key(attribute))
        else AllOf([fixed_selector(picked, start) for picked in side])
        for first, side in zip(firsts, typed, strict=True)
    ]
    return Preference(attribute, sides, strength, deviation, spans=spans)
