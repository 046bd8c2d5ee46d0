"""Two edits of one text, line by line."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

MARKS = "<<<<<<< on disk", "=======", ">>>>>>> in the draft"


class Merged(NamedTuple):
    """`conflicts` counts the places where both versions stand between marks."""

    lines: list[str]
    conflicts: int


def kept_lines(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """From each line that an edit kept to its new place."""
    blocks = SequenceMatcher(None, old, new).get_matching_blocks()
    return {a + step: b + step for a, b, size in blocks for step in range(size)}


def moved_line(old: Sequence[str], new: Sequence[str], number: int) -> int:
    """Where a line is after an edit; if it was changed, the likest of those in its stead."""
    kept = kept_lines(old, new)
    if number in kept:
        return kept[number]
    start = max((b + 1 for a, b in kept.items() if a < number), default=0)
    stop = min((b for a, b in kept.items() if a > number), default=len(new))

    def likeness(place: int) -> float:
        return SequenceMatcher(None, old[number][:200], new[place][:200]).quick_ratio()

    return max(range(start, stop), key=likeness, default=min(start, len(new) - 1))


def merged(base: Sequence[str], disk: Sequence[str], draft: Sequence[str]) -> Merged:
    """The changes of both. The marks of a conflict do not parse, so someone has to choose."""
    lines: list[str] = []
    conflicts = 0
    for was, theirs, ours, common in _stretches(base, disk, draft):
        if (joined := _joined(was, theirs, ours)) is None:
            joined = [MARKS[0], *theirs, MARKS[1], *ours, MARKS[2]]
            conflicts += 1
        lines += [*joined, *common]
    return Merged(lines, conflicts)


def _stretches(*texts: Sequence[str]) -> Iterator[list[list[str]]]:
    """Each text's lines up to the next one that all three have, and that line."""
    base, disk, draft = texts
    on_disk, in_draft = kept_lines(base, disk), kept_lines(base, draft)
    anchors = [(n, on_disk[n], in_draft[n]) for n in on_disk if n in in_draft]
    starts = [0, 0, 0]
    for stops in [*anchors, tuple(map(len, texts))]:
        parts = [list(text[a:b]) for text, a, b in zip(texts, starts, stops, strict=True)]
        yield [*parts, list(base[stops[0] : stops[0] + 1])]
        starts = [stop + 1 for stop in stops]


def _joined(was: list[str], theirs: list[str], ours: list[str]) -> list[str] | None:
    if theirs in (was, ours):
        return ours
    if ours == was:
        return theirs
    if not was:
        # A new header would take over the other's new rules, so it goes last.
        return [line for part in sorted((theirs, ours), key=_has_header) for line in part]
    # Neighbouring rules are independent: one may change a line, and the other add some beside it.
    for one, other in (theirs, ours), (ours, theirs):
        if one[: len(was)] == was:
            return [*other, *one[len(was) :]]
        if one[-len(was) :] == was:
            return [*one[: -len(was)], *other]
    if len(was) == len(theirs) == len(ours) > 1:
        each = [_joined([a], [b], [c]) for a, b, c in zip(was, theirs, ours, strict=True)]
        return None if None in each else [line for part in each for line in part or ()]
    return None


def _has_header(lines: Sequence[str]) -> bool:
    return any(line.lstrip().startswith("[") for line in lines)
