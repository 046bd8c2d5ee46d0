"""From the items that were picked to the entries of lists, with their ratings and reasons."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from ccp.dataset.dataset import Dataset
from ccp.dataset.rows import item_ids
from ccp.engine.lift import Lift, Lifted
from ccp.engine.methods import Method
from ccp.predict import explanations
from ccp.predict.candidates import Candidates
from ccp.predict.explanations import Contribution
from ccp.predict.lists import Recommendation, Recommendations
from ccp.predict.predictions import DIGITS, About, Prediction, Predictions
from ccp.predict.predictor import Batch
from ccp.predict.reasons import Reasons
from ccp.predict.selection import Figures, Pick


class Presenter:
    def __init__(self, dataset: Dataset, method: Method, lift: Lift, is_discreet: bool) -> None:
        self._dataset, self._method = dataset, method
        self._reasons = Reasons(dataset, method.scorer, lift, is_discreet)

    def lists(
        self,
        picks: Sequence[Pick],
        candidates: Candidates,
        situations: Batch,
        lifted: Lifted,
        explain: bool,
    ) -> list[Recommendations]:
        """`situations` has a row for each pick. The entries of all lists are worked out at once."""
        item = np.concatenate([pick.items for pick in picks])
        owner = np.arange(len(picks)).repeat([len(pick.items) for pick in picks])
        rows = situations.rows.take(owner)._replace(item=item)
        batch = Batch(rows, situations.fit, situations.user[owner])
        ids, titles = candidates.items.remember(item_ids), self._dataset.titles
        about = [
            About(pick.allowed.user, candidates.given[at], pick.allowed.notes, titles.get(ids[at]))
            for pick in picks
            for at in pick.items.tolist()
        ]
        predictions: Iterable[Prediction | None] = [None] * len(about)
        if self._method.has_ratings:
            settings = self._dataset.schema.settings
            predictions = Predictions(batch.estimate(), settings, about.__getitem__)
        figures = Figures._make(np.concatenate([pick.figures for pick in picks], axis=1))
        reasons = self._reasons.of(batch, lifted, figures.gap, figures.rating_gap)
        shown = np.array([figures.score, figures.lift, figures.total]).round(DIGITS) + 0.0
        entries = [
            Recommendation(a.item, p and p.rating, score, reason, p, a.title, lift, total, a.notes)
            for a, p, reason, score, lift, total in zip(
                about, predictions, reasons, *shown.tolist(), strict=True
            )
        ]
        if explain:
            entries = [
                entry._replace(
                    contributions=self._of_rating(batch, row, entry.prediction)
                    + self._reasons.lifts(batch, row, lifted)
                )
                for row, entry in enumerate(entries)
            ]
        remaining = iter(entries)
        return [_listed(pick, islice(remaining, len(pick.items))) for pick in picks]

    def _of_rating(
        self, batch: Batch, row: int, prediction: Prediction | None
    ) -> list[Contribution]:
        method, dataset = self._method, self._dataset
        if not prediction:
            rows = batch.rows.take(slice(row, row + 1))
            item = rows.items.known(int(rows.item[0]))
            return [
                explanations.of_rule(rule, points, item, dataset)
                for _, rule, points in method.scorer.effective(rows)
            ]
        parts = explanations.explain(batch, row, prediction, method, dataset).contributions
        return [part for part in explanations.summed_up(parts) if part.kind != "clipping"]


def _listed(pick: Pick, entries: Iterable[Recommendation]) -> Recommendations:
    found = Recommendations(entries, pick.allowed.notes, pick.allowed.user)
    for place, leader in enumerate(pick.leaders):
        found[place] = found[place]._replace(reason=leader)
    return found
