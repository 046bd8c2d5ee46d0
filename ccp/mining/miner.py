"""The steps from coded ratings to rules and the declarations that go with them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from math import gcd
from typing import Any, NamedTuple

import numpy as np

from ccp.data.arrays import Floats
from ccp.data.rows import Rows
from ccp.data.schema import Schema
from ccp.engine.scorer import Scorer
from ccp.mining import general, individual, interactions, paper_form, variances
from ccp.mining.effects import Effects
from ccp.mining.general import Found
from ccp.mining.sample import Sample
from ccp.mining.tiers import rounded
from ccp.rules import Rule
from ccp.settings import DEFAULT_SCALE, Settings
from ccp.values import exact

# With fewer ratings than this, the ends of the scale may just not have been used yet.
FEW_RATINGS = 30
MOST_STEPS = 1000


class Mined(NamedTuple):
    settings: Settings
    general: list[Found]
    individual: list[Found]


def mine_rows(
    rows: Rows,
    schema: Schema,
    kept: Sequence[Rule],
    most: int | None,
    users: Collection[str] | None,
    progress: Callable[[str], object],
) -> Mined:
    """Mine what the `kept` rules leave unexplained. `users` limits the individual rules."""
    settings = schema.settings
    scorer = Scorer(kept if settings.method == "weighted" else (), schema, "weighted")
    unexplained = (
        rows.rating - scorer.score(rows)[0].round(9) if scorer.weighted and kept else rows.rating
    )
    sample = Sample.of(rows._replace(rating=unexplained + 0.0), schema)
    if not sample.unit:
        constant = exact(round(sample.centre, 9))
        return Mined(_with_mean(settings, constant), _shift(settings, constant, rows), [])
    progress("Learning what matters")
    learned = variances.learn(sample)
    progress("Fitting the effects")
    effects = Effects(sample, learned, scorer.by_user, schema)
    progress("Searching for conditions")
    found = interactions.search(effects)
    progress("Writing rules")
    wanted = np.array([users is None or user in users for user in sample.rows.users])
    if settings.method == "reorder":
        settings = _with_mean(settings, rounded(sample.centre, sample.unit, 1))
        return Mined(settings, *paper_form.cut(effects, found, wanted, most))
    # A declared mean that the ratings do not bear out takes up one of the rules.
    room = most if most is None or settings.mean is None else max(most - 1, 0)
    cut = general.cut(effects, found, schema, room)
    mean = rounded(cut.mean, sample.unit)
    return Mined(
        _with_spreads(_with_mean(settings, mean), effects, cut.lost),
        cut.rules + (_shift(settings, mean, rows) if most != 0 else []),
        individual.cut(effects, found, wanted),
    )


def _with_spreads(settings: Settings, effects: Effects, lost: float) -> Settings:
    """What the engine needs to weigh a history, as far as it is not declared."""
    unit, learned = effects.sample.unit, effects.variances

    def points(variance: float) -> float:
        return float(rounded(variance**0.5 * unit, unit))

    fitted: dict[str, Any] = {
        "noise": points(learned.noise),
        "doubt": points(effects.doubt() + lost),
        "spread": points(learned.user),
        "taste": {d.name: points(v) for d, v in learned.personal.items() if points(v)},
    }
    return settings._replace(**{k: v for k, v in fitted.items() if getattr(settings, k) is None})


def _with_mean(settings: Settings, mean: Decimal) -> Settings:
    return settings if settings.mean is not None else settings._replace(mean=float(mean))


def _shift(settings: Settings, mean: Decimal, rows: Rows) -> list[Found]:
    """The gap between a declared mean and the mined one, as a rule."""
    if settings.mean is None or settings.method == "reorder" or mean == exact(settings.mean):
        return []
    return [Found(Rule(shift=mean - exact(settings.mean)), rows.size)]


def with_scale(settings: Settings, ratings: Floats) -> Settings:
    """The scale and its step, as far as they are not declared."""
    values = [exact(value) for value in np.unique(ratings)[: MOST_STEPS + 1].tolist()]
    low, high = float(ratings.min()), float(ratings.max())
    if low >= 1 and high <= 10:
        low, high = (
            1.0,
            max(high, DEFAULT_SCALE[1] if len(ratings) < FEW_RATINGS or high in (1, 4) else high),
        )
    elif low == high:
        low, high = min(low, 0.0), max(high, 1.0)
    scale = settings.scale or (low, high)
    digits = max(-int(value.as_tuple().exponent) for value in [*values, exact(scale[0])])
    step = (
        gcd(10**digits, *(int((value - exact(scale[0])).scaleb(digits)) for value in values))
        / 10**digits
    )
    step = max(step, 10.0 ** np.floor(np.log10((scale[1] - scale[0]) / MOST_STEPS)))
    return settings._replace(
        scale=scale, step=settings.step or (None if step == 1 else float(f"{step:.6g}"))
    )
