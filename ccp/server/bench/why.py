"""Why an item stands where it does, cut down to what a page can show."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ccp.errors import counted
from ccp.language.printer import one_line
from ccp.model import Model
from ccp.predict.explanations import Contribution, Entry, RuleUse, summed_up
from ccp.rules.settings import REORDER

MOST_LIFTS, MOST_ENTRIES, MOST_TASTES = 5, 7, 3


def why(model: Model, query: Mapping[str, Any], item: str) -> dict[str, Any]:
    """The `steps` add up. One of the kind `total` is no step, but the sum of those before it."""
    ranked = model.recommend({**query, "items": [item]}, include_rated=True, explain=True)
    parts = (ranked[0].contributions or []) if ranked else []
    lifts = [part for part in parts if part.kind in ("ranking", "repeats")]
    steps = [part for part in parts if part not in lifts]
    found: dict[str, Any] = {"item": item, "title": model.dataset.titles.get(item)}
    if model.has_ratings:
        explanation = model.explain({**query, "item": item})
        prediction, orders = explanation.prediction, model.method == REORDER
        found |= prediction.to_dict() | {
            "orders": list(map(_use, explanation.rules if orders else [])),
            "misses": list(map(_use, explanation.misses)),
            "list": [entry._asdict() for entry in _weightiest(explanation.entries)],
            "tastes": sorted(explanation.tastes.items(), key=lambda t: -abs(t[1]))[:MOST_TASTES],
            "past": len(explanation.entries) - 1,
        }
        if lifts:
            # A list is in order of the rating as it is before clipping.
            unclipped = ranked[0].total - ranked[0].lift
            is_clipped = abs(unclipped - prediction.rating) > 1e-6
            steps.append(
                Contribution("total", "unclipped rating" if is_clipped else "rating", unclipped)
            )
        else:
            parts = explanation.contributions
            steps = parts if orders and len(parts) <= MOST_ENTRIES else summed_up(parts)
            steps = [*steps, Contribution("total", "rating", prediction.rating)]
    elif not ranked:
        found["barred_by"] = "; ".join(ranked.notes)
    if ranked and (lifts or not model.has_ratings):
        steps += [*_largest(lifts), Contribution("total", "score in the list", ranked[0].total)]
    return found | {"steps": [step._asdict() for step in steps]}


def _largest(lifts: Sequence[Contribution]) -> list[Contribution]:
    if len(lifts) <= MOST_LIFTS + 1:
        return list(lifts)
    rest = [part.amount for part in lifts[MOST_LIFTS:]]
    return [
        *lifts[:MOST_LIFTS],
        Contribution("ranking", counted(len(rest), "smaller lift"), sum(rest)),
    ]


def _use(use: RuleUse) -> dict[str, Any]:
    return {"rule": one_line(use.rule, most=4), "line": use.rule.line, "why_not": use.why_not}


def _weightiest(entries: Sequence[Entry]) -> list[Entry]:
    """The asked item and the past ratings that count most, in the order of the list."""
    asked = next(place for place, entry in enumerate(entries) if entry.asked)
    places = sorted(
        range(len(entries)),
        key=lambda place: (place != asked, -abs(entries[place].weight), abs(place - asked)),
    )
    return [entries[place] for place in sorted(places[:MOST_ENTRIES])]
