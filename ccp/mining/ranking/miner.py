"""The steps from choices to ranking rules, and the declarations that go with them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ccp.dataset.dataset import Dataset
from ccp.mining.dimensions import Dimension
from ccp.mining.keeping import Kept
from ccp.mining.ranking import writing
from ccp.mining.ranking.blend import Blend, best_blend
from ccp.mining.ranking.choices import Choices
from ccp.mining.ranking.hand_written import HandWritten
from ccp.mining.ranking.held_out import Queries, held_out
from ccp.mining.ranking.lifts import context_lifts, loyalties
from ccp.mining.ranking.links import MOST_ROWS, Links
from ccp.mining.ranking.matrices import strongest
from ccp.mining.ranking.popularity import Popularity
from ccp.mining.ranking.repeats import carryovers, has_repeats
from ccp.mining.ranking.trial import Trial
from ccp.mining.ranking.writing import Line
from ccp.rules.settings import Settings

DEFAULT_LINKS = 40
MOST_LIFTS = 300
# In standard errors. With less evidence for links as a whole, each must prove itself.
CLEAR = 3.0
# Links are found again with the held-out rows, where those are more than this share.
NEGLIGIBLE_SHARE = 0.05
# These are in standard deviations of the ratings, or in points for a log. From the 5th item of a
# list to the 50th: enough that ratings do not undo the order, and little enough for `by 1` to show.
SPREAD = 1.5
# What e times as many choices are worth. Less would fill a stranger's list with unknown items.
LEAST_POPULARITY, MOST_POPULARITY = 0.25, 1.0


class Ranking(NamedTuple):
    """`settings` has only what a history needs: recency, repeats and carryover."""

    settings: Settings
    contexts: list[Line]
    loyalties: list[Line]
    popularity: list[Line]
    links: list[Line]


def mine_ranking(
    dataset: Dataset,
    declared: Settings,
    kept: Kept,
    rating_unit: float | None,
    max_rules: int | None,
    max_links: int | None,
    progress: Callable[[str], object],
) -> Ranking:
    """`rating_unit` is the standard deviation of the ratings that the lifts will be added to."""
    max_links = DEFAULT_LINKS if max_links is None else max_links
    choices = Choices.of(dataset, declared)
    some = choices.of_some_users(MOST_ROWS)
    held = held_out(some)
    train = some.take(~held)

    progress("Finding what a context lifts")
    popularity = Popularity(choices)
    room = MOST_LIFTS if max_rules is None else max(max_rules - 1, 0)
    lifts = sorted([*context_lifts(choices), *loyalties(choices)], key=lambda f: -f.evidence)[:room]
    of_context = [lift for lift in lifts if not lift.on.of_items]
    of_history = [lift for lift in lifts if lift.on.of_items]
    comes_back = has_repeats(choices) if declared.repeats is None else declared.repeats > 0
    shares = carryovers(train) if comes_back else None

    telling = {
        *(lift.on for lift in of_context),
        *(c for c, share in (shares or {}).items() if share < 1),
    }
    queries = Queries(train, some.take(held), (c for c in choices.contexts if c in telling))

    progress("Finding what follows what")
    links = Links.of(train) if max_links else Links.none(choices.items)
    linked = queries.linked(links.blended(Blend()))
    are_clear = len(queries) > 0 and queries.evidence_for(linked) > CLEAR
    if not are_clear:
        links = links.beyond_chance(train)
        linked = queries.linked(links.blended(Blend()))

    progress("Weighing them on held-out rows")
    fixed = {} if declared.recency is None else {"recency": declared.recency}
    blend, spread = Blend(**fixed), 0.0
    if len(queries):
        trial = Trial(queries, Popularity(train), links, linked, of_context, of_history, shares)
        blend = best_blend(trial.gains, fixed)
        spread = trial.spread(blend)
    if max_links and held.mean() > NEGLIGIBLE_SHARE:
        links = Links.of(choices) if are_clear else Links.of(choices).beyond_chance(choices)

    progress("Writing the ranking")
    unit = rating_unit or 1.0
    points = unit / max(spread / SPREAD, blend.popularity / MOST_POPULARITY)
    per_logarithm = max(blend.popularity * points, LEAST_POPULARITY * (rating_unit or 0))
    ids, size = choices.attributes[-1].members, choices.rows.size
    best_links = strongest(links.blended(blend) * points, max_links)
    uses_history = bool(best_links.nnz or of_history or comes_back)
    learned: dict[str, Any] = {
        "recency": blend.recency if uses_history and choices.rows.time is not None else None,
        "repeats": float(writing.significant(blend.repeats * points)) if comes_back else None,
        "carryover": _carryover(shares or {}, blend),
    }
    beside_written = HandWritten(kept).rest_of
    return Ranking(
        Settings(**{name: v for name, v in learned.items() if getattr(declared, name) is None}),
        beside_written(writing.lifted(lift, per_logarithm * blend.context) for lift in of_context),
        beside_written(writing.lifted(lift, blend.loyalty * points) for lift in of_history),
        beside_written(
            writing.popular(ids, popularity.at(blend.decay), per_logarithm, size)[:max_rules]
        ),
        beside_written(writing.linked(best_links, ids, links.users, dataset.titles)),
    )


def _carryover(shares: Mapping[Dimension, float], blend: Blend) -> dict[str, float] | None:
    return {
        context.name: max(round(share**blend.sharpness, 2), 0.01)
        for context, share in shares.items()
    } or None
