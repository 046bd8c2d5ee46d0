"""The steps from coded ratings to rules and the declarations that go with them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ccp.dataset.dataset import Dataset
from ccp.dataset.rows import Rows
from ccp.engine.scorer import Scorer
from ccp.mining import claims, general, individual, interactions, paper_form, variances
from ccp.mining.effects import Effects
from ccp.mining.general import Found
from ccp.mining.keeping import Kept
from ccp.mining.narrowing import narrowed
from ccp.mining.rejected import Rejected
from ccp.mining.sample import Sample
from ccp.mining.scopes import Scopes
from ccp.mining.themes import theme_rules
from ccp.mining.tiers import rounded
from ccp.rules.settings import REORDER, WEIGHTED, Settings
from ccp.rules.statements import Rule
from ccp.rules.values import exact


class Mined(NamedTuple):
    settings: Settings
    general: list[Found]
    individual: list[Found]
    notes: Sequence[str] = ()


def mine_rows(
    rows: Rows,
    dataset: Dataset,
    kept: Kept,
    most: int | None,
    users: Collection[str] | None,
    progress: Callable[[str], object],
) -> Mined:
    """Mine all that the `kept` rules do not speak of. `users` limits the individual rules."""
    schema, settings = dataset.schema, dataset.schema.settings
    written, trusted = claims.claims_of(kept.rules if settings.method == WEIGHTED else (), schema)
    unexplained = rows.rating
    if trusted:
        unexplained = unexplained - Scorer(trusted, schema).score(rows)[0].round(9)
    sample = Sample.of(rows._replace(rating=unexplained + 0.0), schema)
    if not sample.unit:
        constant = exact(round(sample.centre, 9))
        return Mined(_with_mean(settings, constant), _shift(settings, constant, rows), [])
    sample, notes = narrowed(sample)
    progress("Learning what matters")
    cells = claims.Cells(written, sample, schema)
    learned = variances.learn(cells.unclaimed())
    progress("Fitting the effects")
    effects = Effects(sample, learned)
    cells.add_to(effects)
    progress("Searching for conditions")
    families = interactions.search(effects)
    themes = []
    if settings.method == WEIGHTED:
        progress("Looking for themes")
        themes = theme_rules(effects, dataset.titles)
    progress("Writing rules")
    found = interactions.as_fitted(families, effects)
    wanted = np.array([users is None or user in users for user in sample.rows.users])
    admitted = partial(_admitted, kept.rejected, Scopes(kept.rules))
    if settings.method == REORDER:
        settings = _with_mean(settings, rounded(sample.centre, sample.unit, 1))
        for_all, for_each, left_out = paper_form.paper_rules(effects, found, wanted, most)
        return Mined(settings, admitted(for_all), admitted(for_each), notes + left_out)
    # A declared mean that the ratings do not bear out takes up one of the rules.
    room = most if most is None or settings.mean is None else max(most - 1, 0)
    shared = general.general_rules(effects, found, schema, room)
    mean = rounded(shared.mean, sample.unit)
    shift = _shift(settings, mean, rows) if most != 0 else []
    return Mined(
        _with_spreads(_with_mean(settings, mean), effects, shared.lost),
        admitted([*[*shared.rules, *themes][:room], *shift]),
        admitted(individual.individual_rules(effects, found, wanted)),
        notes + cells.disagreements(effects),
    )


def _admitted(rejected: Rejected, written: Scopes, rules: list[Found]) -> list[Found]:
    """Without what the file's owner has commented out or contradicted."""
    trimmed = ((f, written.without_undoing(f.rule)) for f in rules if f.rule not in rejected)
    return [found._replace(rule=rule) for found, rule in trimmed if rule]


def _with_spreads(settings: Settings, effects: Effects, lost: float) -> Settings:
    """What the engine needs to weigh a history, as far as it is not declared."""
    unit, learned = effects.sample.unit, effects.variances

    def points(variance: float) -> float:
        return float(rounded(variance**0.5 * unit, unit))

    fitted: dict[str, Any] = {
        "noise": points(learned.noise),
        "doubt": points(effects.general_variance() + lost),
        "spread": points(learned.user),
        "taste": {d.name: points(v) for d, v in learned.personal.items() if points(v)},
    }
    return settings._replace(**{k: v for k, v in fitted.items() if getattr(settings, k) is None})


def _with_mean(settings: Settings, mean: Decimal) -> Settings:
    return settings if settings.mean is not None else settings._replace(mean=float(mean))


def _shift(settings: Settings, mean: Decimal, rows: Rows) -> list[Found]:
    """The gap between a declared mean and the mined one, as a rule."""
    if settings.mean is None or settings.method == REORDER or mean == exact(settings.mean):
        return []
    return [Found(Rule(shift=mean - exact(settings.mean)), rows.size)]
