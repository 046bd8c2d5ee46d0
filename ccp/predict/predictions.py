"""What a model answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np

from ccp.arrays import Floats
from ccp.engine import intervals
from ccp.engine.estimates import BASES, HISTORY, Estimates
from ccp.io.jsontext import plain
from ccp.rules.settings import Settings

# Past this, digits are the solver's, not the model's.
DIGITS = 9
_SCALED = 10.0**DIGITS
SOURCES = [*BASES[: HISTORY + 1], *["baseline"] * len(BASES[HISTORY + 1 :])]


class Prediction(NamedTuple):
    """A rating, and where it came from.

    `source` is "rules", "history" or "baseline", and `baseline` then says which. `interval`
    (80%) and `most_likely` come with the weighted method. `notes` point out what the query lacks.
    `barred_by` is the constraint that keeps the item out of lists, if there is one.
    """

    user: Any
    item: Any
    rating: float
    method: str
    source: str
    baseline: str | None
    ratings_used: int
    interval: tuple[float, float] | None
    most_likely: float | None
    notes: Sequence[str]
    title: str | None = None
    barred_by: str | None = None

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict() | {"user": plain(self.user), "item": plain(self.item)}
        return {name: value for name, value in fields.items() if value not in (None, [], (), "")}


class About(NamedTuple):
    """What a prediction says beside its figures."""

    user: Any
    item: Any
    notes: Sequence[str]
    title: str | None = None
    barred_by: str | None = None


class Predictions:
    """The answers to many queries, in their order. `ratings` is a numpy array."""

    def __init__(
        self,
        estimates: Estimates,
        settings: Settings,
        about: Callable[[int], About],
        notes: Callable[[], list[str]] = list,
    ) -> None:
        self._estimates, self._settings, self._about = estimates, settings, about
        self._notes = notes

    @cached_property
    def notes(self) -> list[str]:
        """Those of all the queries, each once."""
        return self._notes()

    def to_dict(self) -> list[dict[str, Any]]:
        return [prediction.to_dict() for prediction in self]

    def __repr__(self) -> str:
        return f"<Predictions: {np.array2string(self.ratings, precision=2, threshold=8)}>"

    @property
    def ratings(self) -> Floats:
        return self._estimates.rating.round(DIGITS)

    @property
    def scores(self) -> Floats:
        """What the rules alone give each query."""
        return self._estimates.score.round(DIGITS)

    @property
    def sources(self) -> list[str]:
        return [SOURCES[basis] for basis in self._estimates.basis.tolist()]

    def __len__(self) -> int:
        return len(self._estimates.rating)

    def __iter__(self) -> Iterator[Prediction]:
        found = self._estimates
        deviations = repeat(None) if found.deviation is None else found.deviation.tolist()
        figures = self.ratings.tolist(), found.basis.tolist(), found.ratings_used.tolist()
        return map(self._prediction, count(), *figures, deviations)

    def __getitem__(self, index: int) -> Prediction:
        found = self._estimates
        return self._prediction(
            index,
            _rounded(found.rating.item(index)),
            found.basis.item(index),
            found.ratings_used.item(index),
            None if found.deviation is None else found.deviation.item(index),
        )

    def _prediction(
        self, index: int, rating: float, basis: int, used: int, deviation: float | None
    ) -> Prediction:
        interval = likely = None
        if deviation is not None:
            low, high, step = intervals.interval_and_mode(rating, deviation, self._settings)
            interval, likely = (_rounded(low), _rounded(high)), _rounded(step)
        user, item, notes, title, barred_by = self._about(index)
        baseline = BASES[basis] if basis > HISTORY else None
        method, source = str(self._settings.method), SOURCES[basis]
        return Prediction(
            user,
            item,
            rating,
            method,
            source,
            baseline,
            used,
            interval,
            likely,
            notes,
            title,
            barred_by,
        )


def _rounded(value: float) -> float:
    """As NumPy rounds, which is also several times as quick as `round(value, DIGITS)`."""
    return round(value * _SCALED) / _SCALED
