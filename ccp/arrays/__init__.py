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
    packed,
    renumber,
    representatives,
    run_starts,
    spans,
    total,
    whole_runs,
)
from ccp.arrays.ragged import Ragged
from ccp.arrays.threads import in_parallel

__all__ = [
    "Flags",
    "Floats",
    "Ints",
    "Ragged",
    "batches",
    "combine",
    "distinct",
    "find",
    "in_parallel",
    "ints",
    "numbered",
    "offsets",
    "packed",
    "renumber",
    "representatives",
    "run_starts",
    "spans",
    "total",
    "whole_runs",
]
