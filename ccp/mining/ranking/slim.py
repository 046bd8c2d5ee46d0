"""Links between items that the same users chose: SLIM (Ning and Karypis, 2011)."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from ccp.arrays import Floats, Ints, run_starts, spans, total
from ccp.engine.past import intensity
from ccp.mining.ranking.choices import Choices
from ccp.mining.ranking.matrices import (
    DAMPING,
    NEIGHBOURS,
    Matrix,
    in_blocks,
    strongest,
    without_diagonal,
)

# A longer history is cut into stretches, so that its pairs grow with its length, not its square.
LONGEST_STRETCH = 400
RIDGE, SWEEPS = 100.0, 5
# Only the most popular items get a dense matrix of their co-occurrences.
MOST_DENSE = 3000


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


def slim(choices: Choices) -> Matrix:
    """Each item regressed on its neighbours, with a ridge and no negative weight.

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
        return strongest(without_diagonal(similar, block), NEIGHBOURS)

    weights = in_blocks(neighbours_of, by_item.astype(bool) @ np.diff(chosen.indptr))
    weights.data /= damping[weights.indices]
    diagonal = (squares + RIDGE).astype(np.float32)

    def regressed(block: slice) -> Matrix:
        part = weights[block]
        sizes = np.diff(part.indptr)
        # A column for each item that has neighbours.
        column, slot = spans(np.zeros_like(sizes[sizes > 0]), sizes[sizes > 0])
        neighbour = np.zeros((sizes.max(initial=0), np.count_nonzero(sizes)), np.intp)
        target = np.zeros(neighbour.shape, np.float32)
        neighbour[slot, column], target[slot, column] = part.indices, part.data
        solved = _non_negative_ridge(gram, place[neighbour], diagonal[neighbour], target)
        part.data = solved[slot, column]
        return part

    weights = in_blocks(regressed, (np.diff(weights.indptr) > 0) * NEIGHBOURS**2)
    weights.eliminate_zeros()
    return weights.T.tocsr()


def _non_negative_ridge(gram: Floats, place: Ints, diagonal: Floats, target: Floats) -> Floats:
    """Coordinate descent for many small regressions at once: a column for each."""
    among = np.zeros((len(place), *place.shape), np.float32)
    for slot in range(1, len(place)):
        among[slot, :slot] = among[:slot, slot] = gram.take(place[slot] * len(gram) + place[:slot])
    weights = np.zeros_like(target)
    for _ in range(SWEEPS):
        for slot in range(len(place)):
            explained = np.einsum("ij,ij->j", among[slot], weights)
            weights[slot] = np.maximum(target[slot] - explained, 0) / diagonal[slot]
    return weights
