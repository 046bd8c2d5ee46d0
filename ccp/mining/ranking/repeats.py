"""Do people come back to the same items, and how much does the context matter to that?"""

from __future__ import annotations

import numpy as np

from ccp.arrays import Ints, combine, distinct, renumber
from ccp.dataset.schema import CONTEXT
from ccp.mining.dimensions import Dimension
from ccp.mining.ranking.choices import Choices

LEAST_SHARE = 0.025
MOST_ROWS = 100_000
# Added to both counts of pairs, so that a few rows say little.
PRIOR_PAIRS = 20


def has_repeats(choices: Choices) -> bool:
    """Undated ratings of one item answer a survey, and rows of one time are doubled ones."""
    rows = choices.rows
    if rows.time is None and not np.isnan(rows.rating).all():
        return False
    visits = len(distinct(choices.occasions() * choices.items + rows.item))
    return len(choices.pairs()[0]) < (1 - LEAST_SHARE) * visits


def carryovers(choices: Choices) -> dict[Dimension, float]:
    """For each context: how likely two rows of a user are of one item if it differs between them,
    against how likely if it is the same."""
    choices, shares = choices.of_some_users(MOST_ROWS), {}
    pair = renumber(choices.rows.user * choices.items + choices.rows.item)[1]
    occasion = choices.occasions()
    for context in (c for c in choices.contexts if c.kind == CONTEXT):
        level = context.single[choices.rows.context]
        known = level >= 0
        user, item, level = choices.rows.user[known], pair[known], level[known]
        same_context, same_both = _pairs([user, level]), _pairs([item, level])
        # A basket has one context, whatever is in it.
        alike = same_context - _pairs([occasion[known]])
        alike_repeats = same_both - _pairs([occasion[known], item])
        apart, apart_repeats = _pairs([user]) - same_context, _pairs([item]) - same_both
        expected = apart * alike_repeats / max(alike, 1)
        shares[context] = min(1.0, (apart_repeats + PRIOR_PAIRS) / (max(expected, 0) + PRIOR_PAIRS))
    return shares


def _pairs(columns: list[Ints]) -> int:
    """How many pairs of rows agree in all these columns."""
    sizes = np.bincount(combine(columns, len(columns[0]))[1])
    return int(sizes @ (sizes - 1)) // 2
