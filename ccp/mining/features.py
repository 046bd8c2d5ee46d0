"""What is known of an item apart from its ratings' values: attributes, popularity and audience."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ccp.arrays import Floats, Ints, representatives
from ccp.dataset.schema import ATTRIBUTE
from ccp.mining.sample import Sample, chances

MOST_ATTRIBUTE_VALUES, AUDIENCE_VECTORS = 48, 24
POWER_STEPS, SPARE_VECTORS = 4, 8
ATTRIBUTES, POPULARITY, AUDIENCE = range(3)


class Features(NamedTuple):
    """A row for each item. The columns of one `group` share a ridge penalty."""

    values: Floats
    group: Ints

    @classmethod
    def of(cls, sample: Sample, rated: csr_array) -> Features:
        """`rated` has a 1 for each user and item with a rating."""
        popularity = np.log1p(rated.sum(axis=0))
        audience = singular_vectors(
            csr_array(rated.multiply(rated.sum(axis=1)[:, None] ** -0.5)),
            AUDIENCE_VECTORS,
            sample.item_hashes,
        )
        audience /= np.linalg.norm(audience, axis=1, keepdims=True) + 1e-9
        parts = [_attributes(sample), (popularity - popularity.mean())[:, None], audience]
        group = np.repeat([ATTRIBUTES, POPULARITY, AUDIENCE], [part.shape[1] for part in parts])
        return cls(np.hstack(parts), group)


def _attributes(sample: Sample) -> Floats:
    """A 0/1 column for each of the commonest attribute values."""
    entity = representatives(sample.ids.single)
    found = []
    for dimension in sample.of_kind(ATTRIBUTE):
        item, level = dimension.levels.expand(entity)
        counts = np.bincount(level, minlength=dimension.size)
        common = (-counts).argsort(kind="stable")[:MOST_ATTRIBUTE_VALUES]
        found += [item[level == one] for one in common]
    found = sorted(found, key=len, reverse=True)[:MOST_ATTRIBUTE_VALUES]
    marks = np.zeros((len(entity), len(found)))
    for column, holders in enumerate(found):
        marks[holders, column] = 1
    return marks


def singular_vectors(matrix: csr_array, count: int, hashes: Ints) -> Floats:
    """The first right singular vectors as columns, or all that there are, by subspace iteration.

    Each column's start comes from its hash, so that similar tables get similar vectors.
    """
    seeds = np.add.outer(hashes, np.arange(count + SPARE_VECTORS, dtype=np.uint64))
    basis: Floats = chances(seeds) - 0.5
    for _ in range(POWER_STEPS):
        basis = _orthonormal(matrix.T @ (matrix @ basis))
    image = matrix @ basis
    return np.asarray(basis @ np.linalg.eigh(image.T @ image)[1][:, ::-1][:, :count])


def _orthonormal(vectors: Floats) -> Floats:
    """A basis of their span. For few, long vectors this is much quicker than QR."""
    squares, axes = np.linalg.eigh(vectors.T @ vectors)
    spanned = squares > 1e-12 * squares.max(initial=0)
    return np.asarray(vectors @ (axes[:, spanned] / np.sqrt(squares[spanned])))
