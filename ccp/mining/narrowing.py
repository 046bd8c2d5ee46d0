"""Of very many columns, the miner fits those that show most."""

from __future__ import annotations

import numpy as np

from ccp.dataset.schema import ATTRIBUTE, CONTEXT, TRAIT
from ccp.errors import counted, listed
from ccp.mining.dimensions import Dimension
from ccp.mining.sample import Sample

# Of contexts, and of attributes. Time would grow with the square of their number.
MOST_COLUMNS = 64


def narrowed(sample: Sample) -> tuple[Sample, list[str]]:
    """The sample without the weakest of too many columns, and a note for each kind of them."""
    left_out: set[Dimension] = set()
    notes = []
    for noun, kinds in ("context", (CONTEXT, TRAIT)), ("attribute", (ATTRIBUTE,)):
        if len(dimensions := sample.of_kind(*kinds)) > MOST_COLUMNS:
            weakest = sorted(dimensions, key=lambda d: -_strength(d, sample))[MOST_COLUMNS:]
            left_out.update(weakest)
            notes.append(
                f"of {counted(len(dimensions), noun)}, only the {MOST_COLUMNS} that move ratings "
                f"most are mined; not {listed((d.name for d in weakest), most=3)}"
            )
    return sample._replace(dimensions=[d for d in sample.dimensions if d not in left_out]), notes


def _strength(dimension: Dimension, sample: Sample) -> float:
    """How far the means of its levels differ, as a standardised χ²."""
    rows = sample.rows
    counts = dimension.counts
    sums = dimension.totals(np.bincount(dimension.entity(rows), rows.rating, len(dimension.levels)))
    rated = counts > 0
    return float((sums[rated] ** 2 / counts[rated] - 1).sum() / np.sqrt(2 * rated.sum()))
