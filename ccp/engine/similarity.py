"""How alike the context of a past rating and the current one are."""

from __future__ import annotations

import numpy as np

from ccp.arrays import Flags, Floats, Ints, combine, renumber
from ccp.dataset.bands import Bands
from ccp.dataset.rows import Entities, Rows
from ccp.dataset.schema import Schema
from ccp.rules.ruleset import by_key


class Similarity:
    """`match(past context, current context)` over the number of dimensions."""

    def __init__(self, history: Rows, current: Entities, schema: Schema) -> None:
        declared = schema.settings.context
        contexts = Entities.joined([history.contexts, current])
        columns = (
            {fact.column: "" for fact in contexts.facts} if declared is None else by_key(declared)
        )
        self._first = len(history.contexts)
        self._codes, self._named = _dimensions(contexts, list(columns), Bands(schema.settings))
        self._named_by = np.full((len(columns), len(history.users) + 1), declared is not None)
        for named_by, named in zip(self._named_by, self._named, strict=True):
            named_by[history.user[named[history.context]]] = True

    def dimensions(self, user: Ints, current: Ints) -> Ints:
        """The declared dimensions, or those that a query and its user's history name."""
        named = self._named_by[:, user] | self._named[:, current + self._first]
        return np.asarray(named.sum(axis=0))

    def between(self, past: Ints, current: Ints, dimensions: Ints) -> Floats:
        missed = np.zeros(len(past))
        for codes in self._codes:
            then = codes[past]
            missed += (then != codes[current + self._first]) * np.where(then, 1.0, 0.5)
        return 1 - missed / np.maximum(dimensions, 1)


def _dimensions(contexts: Entities, columns: list[str], bands: Bands) -> tuple[Ints, Flags]:
    """For each column and context: a code for its values (0 is unknown), and if it is named."""
    codes = np.zeros((len(columns), len(contexts)), np.int32)
    named = np.zeros(codes.shape, bool)
    place = {column: number for number, column in enumerate(columns)}
    levels: dict[object, int] = {"": 0}
    fact_column = np.array([place.get(fact.column, -1) for fact in contexts.facts], np.intp)
    fact_level = np.array(
        [levels.setdefault(bands.level(f), len(levels)) for f in contexts.facts], np.intp
    )
    owner, fact = contexts.members.owners, contexts.members.values
    for number in range(len(columns)):
        here = fact_column[fact] == number
        named[number, owner[here]] = True
        here &= fact_level[fact] > 0
        context, level = np.divmod(
            renumber(owner[here] * len(levels) + fact_level[fact[here]])[0], len(levels)
        )
        # Several values in one column count as one: the whole set.
        slot = np.arange(len(context)) - context.searchsorted(context)
        slots = np.zeros((int(slot.max(initial=0)) + 1, len(contexts)), np.intp)
        slots[slot, context] = level
        codes[number] = (combine(slots, len(contexts))[1] + 1) * (slots[0] > 0)
    return codes, named
