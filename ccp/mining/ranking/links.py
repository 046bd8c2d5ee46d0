"""What follows what: a sparse matrix from each item to the items that it leads to."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from ccp.arrays import Flags, Floats, Ints, batches, run_starts, spans, total
from ccp.engine.past import intensity
from ccp.mining.ranking.blend import Blend
from ccp.mining.ranking.choices import Choices

Matrix: TypeAlias = Any

MOST_ROWS = 2_000_000
LEAST_USERS = 3
# A longer history is cut into stretches, so that its pairs grow with its length, not its square.
LONGEST_STRETCH = 400
NEIGHBOURS, RIDGE, SWEEPS = 60, 100.0, 5
# Only the most popular items get a dense matrix of their co-occurrences.
MOST_DENSE = 3000
WINDOW, BACKWARDS = 20, 0.5
# Added to an item's count wherever that divides, so that rare items do not stand out by chance.
DAMPING = 10.0
PAIRS_AT_ONCE = 4_000_000


class Links(NamedTuple):
    """`kinds` are by who chose both and, with times, by what came soon after.

    A typical row of each sums to 1. `users` is how many chose each item.
    """

    kinds: list[Matrix]
    users: Ints

    @classmethod
    def of(cls, choices: Choices) -> Links:
        choices = choices.of_some_users(MOST_ROWS)
        users = np.bincount(choices.pairs()[1], minlength=choices.items)
        choices = choices.take(users[choices.rows.item] >= LEAST_USERS)
        if not choices.rows.size:
            return cls.none(choices.items)
        kinds = [_slim] if choices.rows.time is None else [_slim, _following]
        return cls([_normalised(kind(choices), users) for kind in kinds], users)

    @classmethod
    def none(cls, items: int) -> Links:
        return cls([sparse.csr_array((items, items), dtype=np.float32)], np.ones(items, np.intp))

    def shares(self, blend: Blend) -> list[float]:
        return [1 - blend.following, blend.following] if len(self.kinds) > 1 else [1.0]

    def rareness(self, power: float) -> Floats:
        """For each item; 1 for a typical choice."""
        logarithm = np.log(self.users + DAMPING)
        typical = np.average(logarithm, weights=self.users)
        return np.asarray(np.exp(power * (typical - logarithm)), np.float32)

    def blended(self, blend: Blend) -> Matrix:
        mixed = sum(
            share * kind for share, kind in zip(self.shares(blend), self.kinds, strict=True)
        )
        sources, targets = (
            sparse.diags_array(self.rareness(p)) for p in (blend.rarity, blend.novelty)
        )
        return (sources @ mixed @ targets).tocsr()

    def beyond_chance(self, choices: Choices) -> Links:
        return self._replace(kinds=[_beyond_chance(kind, choices) for kind in self.kinds])


def _normalised(links: Matrix, users: Ints) -> Matrix:
    return links * np.float32(users.sum() / max(links.sum(1) @ users, 1e-9))


def _stretches(choices: Choices) -> Matrix:
    """Stretches of histories × items."""
    rows = choices.rows
    stretch = (
        run_starts(rows.user) | run_starts(choices.from_the_end() // LONGEST_STRETCH)
    ).cumsum() - 1
    shape = int(stretch.max(initial=0)) + 1, choices.items
    weight = intensity(rows)
    weight *= choices.liking / weight.mean()
    matrix = sparse.csr_array(
        (weight.astype(np.float32), (stretch.astype(np.int32), rows.item.astype(np.int32))), shape
    )
    # Coming back says more, with diminishing returns.
    matrix.data = np.where(matrix.data > 1, 1 + np.log(matrix.data) / 2, matrix.data)
    return matrix


def _slim(choices: Choices) -> Matrix:
    """Each item regressed on its neighbours, with a ridge and no negative weight (SLIM).

    Neighbours outside the dense matrix count as unrelated to each other: their counts are small
    beside the ridge.
    """
    chosen = _stretches(choices)
    by_item = chosen.T.tocsr()
    squares = total(chosen.indices, chosen.data**2, choices.items)
    damping = (1 / np.sqrt(squares + DAMPING)).astype(np.float32)
    popular = (-squares).argsort(kind="stable")[: min(MOST_DENSE, np.count_nonzero(squares))]
    place = np.full(choices.items, len(popular), np.int32)
    place[popular] = np.arange(len(popular))
    gram = np.zeros((len(popular) + 1,) * 2, np.float32)
    damped = chosen @ sparse.diags_array(damping)

    def neighbours_of(block: slice) -> Matrix:
        similar = by_item[block] @ damped
        dense = (place[block] < len(popular)).nonzero()[0]
        gram[place[block][dense], :-1] = similar[dense][:, popular].toarray() / damping[popular]
        return strongest(_without_diagonal(similar, block), NEIGHBOURS)

    weights = _in_blocks(neighbours_of, by_item.astype(bool) @ np.diff(chosen.indptr))
    weights.data /= damping[weights.indices]
    diagonal = (squares + RIDGE).astype(np.float32)

    def regressed(block: slice) -> Matrix:
        part = weights[block]
        sizes = np.diff(part.indptr)
        item, slot = spans(np.zeros_like(sizes), sizes)
        neighbour = np.zeros((sizes.max(initial=0), len(sizes)), np.intp)
        target = np.zeros(neighbour.shape, np.float32)
        neighbour[slot, item], target[slot, item] = part.indices, part.data
        part.data = _non_negative_ridge(gram, place[neighbour], diagonal[neighbour], target)[
            slot, item
        ]
        return part

    weights = _in_blocks(regressed, np.diff(weights.indptr) ** 2 * 2)
    weights.eliminate_zeros()
    return weights.T.tocsr()


def _non_negative_ridge(gram: Floats, place: Ints, diagonal: Floats, target: Floats) -> Floats:
    """Coordinate descent for many small regressions at once: a column for each."""
    among = gram.take(place[:, None] * len(gram) + place)
    among[np.diag_indices(len(place))] = 0
    weights = np.zeros_like(target)
    for _ in range(SWEEPS):
        for slot in range(len(place)):
            explained = np.einsum("ij,ij->j", among[slot], weights)
            weights[slot] = np.maximum(target[slot] - explained, 0) / diagonal[slot]
    return weights


def _following(choices: Choices) -> Matrix:
    """How often an item came within a few rows of another: 1/√distance, and less backwards."""
    rows = choices.rows
    counts = np.bincount(rows.item, minlength=choices.items)
    damping = (1 / np.sqrt(counts + DAMPING)).astype(np.float32)
    forwards = 1 / np.sqrt(np.arange(1, WINDOW + 1, dtype=np.float32))
    closeness = np.concatenate([BACKWARDS * forwards[::-1], [0], forwards], dtype=np.float32)

    def around(values: Any, beyond: int) -> Any:
        padded = np.pad(values, WINDOW, constant_values=beyond)
        return np.lib.stride_tricks.sliding_window_view(padded, 2 * WINDOW + 1)

    liking = choices.liking.astype(np.float32)
    users, items = around(rows.user.astype(np.int32), -1), around(rows.item.astype(np.int32), 0)
    worth = around(liking * damping[rows.item], 0)
    rows_of = sparse.csr_array(
        (
            liking * damping[rows.item],
            (rows.item.astype(np.int32), np.arange(rows.size, dtype=np.int32)),
        ),
        (choices.items, rows.size),
    )

    def followers_of(block: slice) -> Matrix:
        own = rows_of[block]
        row = own.indices
        weight = worth[row] * closeness * (users[row] == rows.user[row, None]) * own.data[:, None]
        near = sparse.csr_array(
            (weight.ravel(), items[row].ravel(), own.indptr * len(closeness)),
            (own.shape[0], choices.items),
        )
        # A product adds up the entries of one item without sorting them.
        summed = near @ sparse.eye_array(choices.items, dtype=np.float32, format="csr")
        return strongest(_without_diagonal(summed, block), NEIGHBOURS)

    return _in_blocks(followers_of, counts * len(closeness))


def _beyond_chance(links: Matrix, choices: Choices) -> Matrix:
    """The links whose items share more users than chance could explain, among so many pairs."""
    choices = choices.of_some_users(MOST_ROWS)
    user, item = choices.pairs()
    chosen = sparse.csr_array(
        (np.ones(len(user), np.float32), (item, user)), (choices.items, len(choices.rows.users))
    )
    users, sizes = np.bincount(item, minlength=choices.items), np.bincount(user)
    links = links.tocoo()
    source, target = links.coords
    shared = np.zeros(links.nnz)
    for block in batches(users[source] + users[target], PAIRS_AT_ONCE):
        shared[block] = (chosen[source[block]] * chosen[target[block]]).sum(1)
    expected = users[source] * users[target] * ((sizes @ sizes) / len(user) ** 2) + 1e-9
    # Chernoff's bound on a Poisson tail, against Bonferroni's level.
    surprise = shared * np.log(np.maximum(shared / expected, 1)) - np.maximum(shared - expected, 0)
    clear: Flags = surprise > 2 * np.log(max(int((users >= LEAST_USERS).sum()), 10))
    return sparse.csr_array((links.data[clear], (source[clear], target[clear])), links.shape)


def strongest(matrix: Matrix, most: int) -> Matrix:
    """The `most` largest positive entries of each row, largest first."""
    sizes = np.diff(matrix.indptr)
    # One sort of numbers that pack the row, the value's leading bits and the place in the matrix.
    place_bits = int(matrix.nnz).bit_length()
    value_bits = min(31, 63 - place_bits - len(sizes).bit_length())
    packed = (np.arange(len(sizes)) << value_bits).repeat(sizes)
    packed |= (0x7FFFFFFF - matrix.data.astype(np.float32, copy=False).view(np.int32)) >> (
        31 - value_bits
    )
    packed <<= place_bits
    packed |= np.arange(matrix.nnz)
    packed.sort()
    kept = np.minimum(sizes, most)
    entry = packed[spans(matrix.indptr[:-1], kept)[1]] & (1 << place_bits) - 1
    starts = np.append(0, kept.cumsum()).astype(matrix.indptr.dtype)
    best = sparse.csr_array((matrix.data[entry], matrix.indices[entry], starts), matrix.shape)
    best.eliminate_zeros()
    return best


def _without_diagonal(rows: Matrix, block: slice) -> Matrix:
    own = np.arange(block.start, block.stop, dtype=rows.indices.dtype).repeat(np.diff(rows.indptr))
    rows.data[rows.indices == own] = 0
    return rows


def _in_blocks(work: Callable[[slice], Matrix], costs: Ints) -> Matrix:
    """Rows of a matrix, worked out a bounded number at a time. NumPy and SciPy free the GIL."""
    with ThreadPoolExecutor(2) as threads:
        parts = list(threads.map(work, batches(costs + 16, PAIRS_AT_ONCE)))
    return sparse.vstack(parts, format="csr")
