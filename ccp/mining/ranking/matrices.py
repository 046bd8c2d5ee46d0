"""Sparse item × item matrices, built a block of rows at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from ccp.arrays import Ints, batches, in_parallel, spans

Matrix: TypeAlias = Any

PAIRS_AT_ONCE = 1_000_000
# How many others an item's row keeps.
NEIGHBOURS = 60
# Added to an item's count wherever that divides, so that rare items do not stand out by chance.
DAMPING = 10.0
# From so many times the entries that it keeps, a row is worth a call of its own.
LONG_ROW = 4


def strongest(matrix: Matrix, most: int) -> Matrix:
    """The `most` largest positive entries of each row, largest first."""
    matrix = _contenders(matrix, most)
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


def _contenders(matrix: Matrix, most: int) -> Matrix:
    """Long rows cut to their `most` largest entries and any ties, which needs no sorting."""
    sizes, starts = np.diff(matrix.indptr), matrix.indptr.tolist()
    least = np.zeros(len(sizes), matrix.dtype)
    for row in (sizes > LONG_ROW * most).nonzero()[0].tolist() if most else ():
        least[row] = np.partition(matrix.data[starts[row] : starts[row + 1]], -most)[-most]
    kept = (matrix.data >= least.repeat(sizes)).nonzero()[0]
    ends = kept.searchsorted(matrix.indptr).astype(matrix.indptr.dtype)
    return sparse.csr_array((matrix.data.take(kept), matrix.indices.take(kept), ends), matrix.shape)


def without_diagonal(rows: Matrix, block: slice) -> Matrix:
    own = np.arange(block.start, block.stop, dtype=rows.indices.dtype).repeat(np.diff(rows.indptr))
    rows.data[rows.indices == own] = 0
    return rows


def in_blocks(work: Callable[[slice], Matrix], costs: Ints) -> Matrix:
    """Rows of a matrix, worked out a bounded number at a time."""
    return sparse.vstack(in_parallel(work, batches(costs + 16, PAIRS_AT_ONCE)), format="csr")
