"""Small tools for integer-coded arrays."""

from ccp.arrays.codes import (
    Flags,
    Floats,
    Ints,
    batches,
    combine,
    distinct,
    find,
    ints,
    numbered,
    offsets,
    renumber,
    representatives,
    run_starts,
    spans,
    total,
)
from ccp.arrays.ragged import Ragged

__all__ = [
    "Flags",
    "Floats",
    "Ints",
    "Ragged",
    "batches",
    "combine",
    "distinct",
    "find",
    "ints",
    "numbered",
    "offsets",
    "renumber",
    "representatives",
    "run_starts",
    "spans",
    "total",
]
