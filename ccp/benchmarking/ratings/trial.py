"""Predicting the ratings of one split."""

from __future__ import annotations

from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from ccp.arrays import Floats, renumber
from ccp.benchmarking.ratings.coded import code
from ccp.benchmarking.ratings.measures import pair_accuracy
from ccp.benchmarking.ratings.peers import PEERS
from ccp.benchmarking.results import OURS
from ccp.benchmarking.significance import Tally
from ccp.benchmarking.study import Study
from ccp.benchmarking.trial import Measures, Trial
from ccp.benchmarking.tuning import Unfit
from ccp.dataset.bands import Bands
from ccp.errors import TableError
from ccp.predict.predictions import DIGITS, Predictions
from ccp.rules.values import key

_USES = {"CCP": "both", "ICCP": "individual", "GCCP": "general"}


class Rated(NamedTuple):
    """`fell_back` is a share. `predictions` are there if they have intervals."""

    rating: Floats
    fell_back: float | None = None
    rules: int | None = None
    predictions: Predictions | None = None


class RatingTrial(Trial[Rated]):
    methods = (*OURS, *PEERS)

    def __init__(self, study: Study, number: int) -> None:
        super().__init__(study, number)
        self.queries = study.asked.table.take(self.split.test)
        del self.queries.columns[key(study.asked.roles["rating"])]
        # The baselines get the same columns and ranges as the rules, so these are mined first.
        start = perf_counter()
        self._weighted = study.mined(self.train, method="weighted")
        self.seconds_ahead["weighted"] = perf_counter() - start
        dataset, settings = self._weighted.dataset, self._weighted.settings
        self._scale = settings.scale or (-np.inf, np.inf)
        self.coded = code(dataset.history, dataset.queries(self.queries)[0], Bands(settings))

    def answer(self, method: str) -> Rated:
        if method in PEERS:
            rating, fell_back = PEERS[method](*self.coded, self.seed)
            if not np.isfinite(rating).all():
                raise Unfit("it diverges on these ratings")
            return self.accept(method, rating)._replace(fell_back=float(fell_back.mean()))
        use, model = _USES.get(method, "both"), self._weighted
        if method in _USES:
            model = self.study.mined(self.train, use, method="reorder")
        found = model.predict_many(self.queries)
        in_use = sum(
            use in ("both", "general" if rule.user is None else "individual")
            for rule in model.rules.rules
        )
        fell_back = np.array(found.sources) == "baseline"
        return Rated(
            found.ratings, float(fell_back.mean()), in_use, None if method in _USES else found
        )

    def accept(self, name: str, given: Any) -> Rated:
        """Ratings are clipped to the scale, as ours are."""
        rating = np.asarray(given, float).ravel()
        if len(rating) != len(self.queries) or not np.isfinite(rating).all():
            raise TableError(
                f"{name} gave {np.isfinite(rating).sum():,} finite ratings "
                f"for {len(self.queries):,} test rows"
            )
        return Rated(rating.clip(*self._scale).round(DIGITS))

    def score(self, answer: Rated) -> tuple[Measures, Tally]:
        asked, rows = self.study.asked, self.split.test
        truth, user = asked.rating[rows], renumber(asked.user.codes[rows])[1]
        error = answer.rating - truth
        measures = {
            "mae": float(np.abs(error).mean()),
            "pairs": pair_accuracy(user, truth, answer.rating),
            "fell_back": answer.fell_back,
            "in_interval": _in_interval(answer.predictions, truth) if answer.predictions else None,
            "rules": answer.rules,
        }
        unit = asked.item if self.study.unit == "item" else asked.user
        return measures, Tally.of(unit.codes[rows], error**2)


def _in_interval(predictions: Predictions, truth: Floats) -> float:
    low, high = np.array([prediction.interval for prediction in predictions]).T
    return float(((low <= truth) & (truth <= high)).mean())
