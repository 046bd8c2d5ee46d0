"""General rules: the fitted effects, cut into a few sentences that say nearly the same."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats
from ccp.dataset.rows import Rows
from ccp.dataset.schema import Schema
from ccp.engine.scorer import Scorer
from ccp.mining.drafts import FEW_LEVELS, Draft, drafts_of, scores
from ccp.mining.effects import Effects
from ccp.mining.families import Interaction
from ccp.mining.tiers import rounded
from ccp.rules.statements import Rule

ROWS_REFITTED, MOST_REFITTED = 30_000, 200
# How strongly a refitted strength is held to the one that its own effects give.
ANCHOR = 0.1


class Found(NamedTuple):
    """A mined rule, the number of ratings behind it, and what else its comment should say."""

    rule: Rule
    ratings: int
    remark: str = ""


class General(NamedTuple):
    """`mean` is in points; `lost` is the share of variance that cutting and dropping cost."""

    rules: list[Found]
    mean: float
    lost: float


def general_rules(
    effects: Effects, interactions: Sequence[Interaction], schema: Schema, most: int | None
) -> General:
    sample = effects.sample
    rows = sample.rows
    drafts = drafts_of(effects, interactions, schema)

    # A context with thousands of values gives as many rules; all but the first stay as they are.
    drafts.sort(key=lambda draft: -draft.ratings * draft.size**2)
    refitted = max(MOST_REFITTED, 0 if most is None else min(most, 5 * MOST_REFITTED))
    drafts, rest = drafts[:refitted], drafts[refitted : None if most is None else most]

    # Strengths are fitted to the model's scores, not to the ratings, which keeps the shrinkage.
    index = sample.some_rows(ROWS_REFITTED)
    some = rows.take(index).compact()
    features = _features(drafts, some, schema)
    target = effects.general_score()[index] - scores(rest, some, schema)
    sizes = np.array([draft.size for draft in drafts])
    sizes = _refitted(features, target - (target - features @ sizes).mean(), drafts, most)
    points = [
        # A long ladder multiplies what is rounded away.
        rounded(size * sample.unit, sample.unit, extra_digits=len(d.sides) > FEW_LEVELS)
        for d, size in zip(drafts + rest, [*sizes.tolist(), *(d.size for d in rest)], strict=True)
    ]
    left = target - features @ np.array(points[: len(drafts)], float) / sample.unit
    rules = [
        Found(d.rule(size), d.ratings)
        for d, size in zip(drafts + rest, points, strict=True)
        if size
    ]
    return General(rules, sample.centre + sample.unit * float(left.mean()), float(left.var()))


def _features(drafts: Sequence[Draft], rows: Rows, schema: Schema) -> Floats:
    """What the engine gives each row under each rule, at a strength of 1."""
    applies, value = Scorer([draft.rule(1) for draft in drafts], schema).general_tables(rows)
    return applies[rows.context] * value[rows.item]


def _refitted(
    features: Floats, target: Floats, drafts: Sequence[Draft], most: int | None
) -> Floats:
    """Least squares, dropping the least useful rule for as long as it is not worth its place."""
    first, cost = np.array([d.size for d in drafts]), np.array([d.cost for d in drafts])
    gram = features.T @ features / len(target)
    anchor = ANCHOR * np.diag(gram) + 1e-12
    inverse = np.linalg.inv(gram + np.diag(anchor))
    sizes = inverse @ (features.T @ target / len(target) + anchor * first)
    alive = np.ones(len(drafts), bool)
    while alive.any():
        worth = np.where(sizes * first > 0, sizes**2 / np.maximum(np.diag(inverse), 1e-300), 0)
        too_many = most is not None and alive.sum() > most
        weakest = np.where(alive, worth if too_many else worth / cost, np.inf).argmin()
        if not too_many and worth[weakest] >= cost[weakest]:
            break
        column = inverse[:, weakest] / inverse[weakest, weakest]
        sizes -= column * sizes[weakest]
        inverse -= np.outer(column, inverse[weakest])
        alive[weakest] = False
    return np.where(alive, sizes, 0.0)
