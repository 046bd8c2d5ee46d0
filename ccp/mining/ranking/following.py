"""Links from an item to those that came soon after it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from ccp.arrays import total
from ccp.mining.ranking.choices import Choices
from ccp.mining.ranking.matrices import (
    DAMPING,
    NEIGHBOURS,
    Matrix,
    in_blocks,
    strongest,
    without_diagonal,
)


class Window(NamedTuple):
    """A row at distance d counts 1/√d, up to `reach`; one that came before, `backwards` of that."""

    reach: int
    backwards: float


SOON, NEXT = Window(20, 0.5), Window(2, 0.1)


def following(choices: Choices, window: Window) -> Matrix:
    """(count − what chance would give − its standard error) / √(both items' counts)"""
    rows, items, reach = choices.rows, choices.items, window.reach
    counts = np.bincount(rows.item, minlength=items)
    damping = (1 / np.sqrt(counts + DAMPING)).astype(np.float32)
    forwards = 1 / np.sqrt(np.arange(1, reach + 1, dtype=np.float32))
    closeness = np.concatenate([window.backwards * forwards[::-1], [0], forwards], dtype=np.float32)

    def around(values: Any, beyond: int) -> Any:
        return sliding_window_view(np.pad(values, reach, constant_values=beyond), len(closeness))

    user, item = rows.user.astype(np.int32), rows.item.astype(np.int32)
    worth = choices.liking.astype(np.float32) * damping[item]
    users_around, items_around, worth_around = around(user, -1), around(item, 0), around(worth, 0)
    rows_of = sparse.csr_array(
        (worth, (item, np.arange(rows.size, dtype=np.int32))), (items, rows.size)
    )
    identity = sparse.eye_array(items, dtype=np.float32, format="csr")

    def followers_of(block: slice) -> Matrix:
        own = rows_of[block]
        row = own.indices
        weight = worth_around[row] * closeness * own.data[:, None]
        weight *= users_around[row] == user[row, None]
        entries = weight.ravel(), items_around[row].ravel(), own.indptr * len(closeness)
        # A product adds up the entries of one item without sorting them.
        summed = sparse.csr_array(entries, (own.shape[0], items)) @ identity
        return strongest(without_diagonal(summed, block), NEIGHBOURS)

    links = in_blocks(followers_of, counts * len(closeness))
    source, target = np.arange(items).repeat(np.diff(links.indptr)), links.indices
    share = total(item, choices.liking, items) / rows.size
    all_pairs = np.append(0, forwards.cumsum()).take(choices.from_the_end(), mode="clip").sum()
    expected = share[source] * share[target] * all_pairs * (1 + window.backwards)
    error = np.sqrt(expected * (closeness @ closeness) / closeness.sum())
    by_chance = (expected + error) * damping[source] * damping[target]
    links.data = np.maximum(links.data - by_chance, 0, dtype=np.float32)
    links.eliminate_zeros()
    return links
