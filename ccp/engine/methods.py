"""What every method can do. Nothing outside the engine needs to know which one it has."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol

from ccp.arrays import Floats, Ints
from ccp.dataset.rows import Entities, Rows, TableSummary
from ccp.dataset.schema import Schema
from ccp.engine.estimates import Breakdown, Estimates, Taste
from ccp.engine.reorder import Reorder
from ccp.engine.scorer import Scorer
from ccp.engine.unrated import Unrated
from ccp.engine.weighted import Weighted
from ccp.rules.statements import Rule


class Fit(Protocol):
    """A method and a history. `user` numbers each row's user as that history does."""

    def estimate(self, queries: Rows, user: Ints) -> Estimates: ...

    def over_items(self, situation: Rows, user: Ints, items: Entities) -> tuple[Floats, Floats]:
        """`unclipped` and `score` of every item, for the user and the context of a single row."""

    def breakdown(self, query: Rows, user: Ints) -> Breakdown:
        """For a single row."""

    def tastes(self, queries: Rows, user: Ints) -> list[list[Taste]]:
        """What history adds to each row, grouped by what it has in common with the row."""


class Method(Protocol):
    name: str
    # Whether rules add points to a rating, rather than order a list.
    adds_points: bool
    has_ratings: bool
    uses_ranking: bool
    scorer: Scorer

    def shared_figures(self, table: TableSummary | None) -> object:
        """All that a user's fit takes from other users. While it stays equal, the fit holds."""

    def fit(self, history: Rows, table: TableSummary | None) -> Fit: ...


METHODS: dict[str, Callable[[Sequence[Rule], Schema], Method]] = {
    Weighted.name: Weighted,
    Reorder.name: Reorder,
    Unrated.name: Unrated,
}
