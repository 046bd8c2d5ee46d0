"""Ratings as the baselines take them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from ccp.arrays import Flags, Floats, Ints, numbered
from ccp.dataset.bands import Bands
from ccp.dataset.rows import Entities, Rows, item_ids
from ccp.rules.values import ITEM


class Coded(NamedTuple):
    """`contexts` and `attributes` are sparse 0/1 matrices; `situation` numbers whole contexts."""

    user: Ints
    item: Ints
    situation: Ints
    contexts: Any
    attributes: Any
    rating: Floats
    users: int
    items: int

    def take(self, index: Ints) -> Coded:
        return self._replace(**{name: getattr(self, name)[index] for name in self._fields[:6]})


# From training rows, test rows without ratings and a seed, to ratings and which ones fell back.
Peer: TypeAlias = Callable[[Coded, Coded, int], tuple[Floats, Flags]]


def code(train: Rows, test: Rows, bands: Bands) -> tuple[Coded, Coded]:
    """The same columns and ranges that the rules see. The test ratings are left out."""
    rows = Rows.joined([train, test._replace(user=test.user + len(train.users))])
    user = numbered(train.users + test.users)[1][rows.user]
    item = numbered(item_ids(rows.items))[1][rows.item]
    contexts, attributes = _one_hot(rows.contexts, bands), _one_hot(rows.items, bands)
    situation = numbered(map(tuple, contexts.tolil().rows))[1][rows.context]
    rating = np.append(train.rating, np.full(test.size, np.nan))
    both = Coded(
        user,
        item,
        situation,
        contexts[rows.context],
        attributes[rows.item],
        rating,
        int(user.max()) + 1,
        int(item.max()) + 1,
    )
    return both.take(np.arange(train.size)), both.take(np.arange(train.size, rows.size))


def _one_hot(entities: Entities, bands: Bands) -> Any:
    number: dict[object, int] = {}
    levels = entities.encode(
        lambda fact: (
            [number.setdefault((fact.column, bands.level(fact)), len(number))]
            if fact.value and fact.column != ITEM
            else []
        )
    )
    return sparse.csr_array(
        (np.ones(len(levels.values)), levels.values, levels.starts), (len(entities), len(number))
    )


def indicator(codes: Ints, size: int) -> Any:
    return sparse.csr_array(
        (np.ones(len(codes)), codes, np.arange(len(codes) + 1)), (len(codes), size)
    )


def strangers(train: Coded, test: Coded) -> Flags:
    """The test rows whose user or item training has not seen."""
    return ~(np.isin(test.user, train.user) & np.isin(test.item, train.item))
