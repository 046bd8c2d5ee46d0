"""What `recommend` answers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ccp.errors import html_table
from ccp.io.jsontext import plain
from ccp.predict.explanations import Contribution
from ccp.predict.predictions import Prediction


class Recommendation(NamedTuple):
    """A list is in order of `total`: the unclipped rating plus `lift`, which `[ranking]` gives.

    `score` is what the rating rules give. A log has no `rating` and no `prediction`.
    The `contributions`, if they were asked for, add up to the total.
    """

    item: Any
    rating: float | None
    score: float
    reason: str
    prediction: Prediction | None
    title: str | None
    lift: float
    total: float
    notes: Sequence[str]
    contributions: list[Contribution] | None = None

    def to_dict(self) -> dict[str, Any]:
        fields = {"item": plain(self.item), "title": self.title, "notes": self.notes}
        fields = {name: value for name, value in fields.items() if value or name == "item"}
        fields |= self.prediction.to_dict() if self.prediction else {"rating": None}
        fields |= {name: getattr(self, name) for name in ("score", "lift", "total", "reason")}
        if self.contributions is not None:
            fields["contributions"] = [part._asdict() for part in self.contributions]
        return fields


class Recommendations(list[Recommendation]):
    """One list, best first. Its `notes` are there even if it is empty, and then say why."""

    def __init__(
        self, entries: Iterable[Recommendation] = (), notes: Sequence[str] = (), user: Any = None
    ) -> None:
        super().__init__(entries)
        self.notes, self.user = notes, user

    def to_dict(self) -> list[dict[str, Any]]:
        return [entry.to_dict() for entry in self]

    def _repr_html_(self) -> str:
        rows = (
            (e.title or e.item, "" if e.rating is None else f"{e.rating:.2f}", e.reason)
            for e in self
        )
        return html_table([*rows, *((note, "", "") for note in self.notes)])


class Ranked(NamedTuple):
    """A row of `recommend_many`. `query` counts from 0, and `rank` from 1."""

    query: int
    user: Any
    rank: int
    item: Any
    title: str | None
    rating: float | None
    lift: float
    total: float
    reason: str


class Lists(list[Ranked]):
    """A row for each item of each list: `pandas.DataFrame(lists)` or `polars.DataFrame(lists)`.

    `lists` has them query by query.
    """

    def __init__(self, lists: Iterable[Recommendations] = ()) -> None:
        self.lists = list(lists)
        super().__init__(
            Ranked(query, one.user, rank, e.item, e.title, e.rating, e.lift, e.total, e.reason)
            for query, one in enumerate(self.lists)
            for rank, e in enumerate(one, 1)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Lists, (self.lists,)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for one in self.lists for note in one.notes))

    def to_dict(self) -> list[dict[str, Any]]:
        return [
            {"user": plain(one.user), "items": one.to_dict()}
            | ({"notes": one.notes} if one.notes else {})
            for one in self.lists
        ]
