"""Whether the cells of a column are lists, and what parts them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from ccp.dataset import vocabulary
from ccp.dataset.profile import Profile
from ccp.dataset.schema import SPACE
from ccp.io.lists import BRACKETED

CELLS_TO_TELL = 5000
# A value in a list is a word or a name; between the commas of prose stand more words.
MOST_WORDS = 3.5

_NUMBER = re.compile(r"\D?\d+(,\d+|(,\d{3})+(\.\d+)?)?\D?")


def separator(profile: Profile) -> str | None:
    """The sign that parts this column's values, if it shows one other than "|"."""
    if profile.date_orders:
        return None
    if profile.source.endswith(":token_seq"):  # RecBole's name for a list
        return SPACE
    every = profile.column.cells[:: 1 + len(profile.column.cells) // CELLS_TO_TELL]
    cells = sorted({cell.strip() for cell in every if isinstance(cell, str)} - {""})
    if all(map(_NUMBER.fullmatch, cells)):
        return None
    if sum(bool(BRACKETED.fullmatch(cell)) for cell in cells) > len(cells) / 2:
        return ","
    is_named = bool(profile.words & vocabulary.LIST)
    return next((sign for sign in ";," if _are_lists(cells, sign, is_named)), None)


def _are_lists(cells: Sequence[str], sign: str, is_named: bool) -> bool:
    """The values of lists recur, in other company and in other places. Not so `Smith, John`."""
    several = sum(sign in cell for cell in cells)
    if several < 2 or several <= sum("|" in cell for cell in cells):
        return False
    lists = [[piece.strip() for piece in cell.split(sign) if piece.strip()] for cell in cells]
    counts = Counter(piece for pieces in lists for piece in pieces)
    parts = {piece for pieces in lists if len(pieces) > 1 for piece in pieces}
    if not parts or sum(len(piece.split()) for piece in parts) > MOST_WORDS * len(parts):
        return False
    places: defaultdict[str, set[int]] = defaultdict(set)
    for pieces in lists:
        for place, piece in enumerate(pieces):
            places[piece].add(place if len(pieces) > 1 else -1)
    recurring = [piece for piece in parts if counts[piece] > 1]
    moving = sum(len(places[piece]) > 1 for piece in recurring)
    if moving >= max(2, len(recurring) / 3):
        return True
    # Where each keeps its place, the capitals of people and towns tell them from tags.
    are_tags = is_named or sign == ";" or all(cell.islower() for cell in cells if sign in cell)
    return are_tags and len(recurring) >= len(parts) / 3
