"""The `reorder` method of Karpus et al. (2016): an item gets its neighbours' rating."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, Ragged, batches, combine, offsets, spans, total
from ccp.dataset.rows import Entities, Rows, TableSummary, item_ids
from ccp.dataset.schema import Schema
from ccp.engine import estimates
from ccp.engine.estimates import HISTORY, RULES, Breakdown, Estimates, Taste
from ccp.engine.scorer import Scorer
from ccp.engine.similarity import Similarity
from ccp.rules.settings import REORDER
from ccp.rules.statements import Rule

DEFAULT_SIMILARITY = 75.0
DEFAULT_FALLBACK = ("user", "global")
PAIRS_AT_ONCE = 1 << 20


class Placement(NamedTuple):
    """Ordered lists of past ratings, end to end, and each query's place in its list."""

    past: Ints
    past_scores: Floats
    place: Ints
    first_neighbour: Ints
    neighbours: Ints
    estimates: Estimates


class Reorder:
    name, adds_points, has_ratings, uses_ranking = REORDER, False, True, False

    def __init__(self, rules: Sequence[Rule], schema: Schema) -> None:
        self._schema = schema
        self.scorer = Scorer(rules, schema, additive=False, use=schema.settings.use or "both")

    def shared_figures(self, table: TableSummary | None) -> object:
        return table and (table.ratings, table.sum)

    def fit(self, history: Rows, table: TableSummary | None) -> ReorderFit:
        return ReorderFit(self.scorer, history.rated(), self._schema, table)


class ReorderFit:
    def __init__(
        self, scorer: Scorer, history: Rows, schema: Schema, table: TableSummary | None
    ) -> None:
        self.scorer, self.history, self._schema, self._table = scorer, history, schema, table
        self._rows_of = history.by_user()
        similarity = schema.settings.similarity
        self._least = (DEFAULT_SIMILARITY if similarity is None else similarity) / 100 - 1e-9

    def estimate(self, queries: Rows, user: Ints) -> Estimates:
        # Queries of one user in one context share a list, so they go into one batch.
        first, situation = combine([queries.user, queries.context], queries.size)
        in_situation = Ragged.grouped(situation, np.arange(queries.size), len(first))
        similarity = Similarity(self.history, queries.contexts, self._schema)
        rating, score = np.empty((2, queries.size))
        found = Estimates(rating, rating, score, *np.empty((2, queries.size), np.intp))
        for part in batches(self._rows_of.sizes[user[first]], PAIRS_AT_ONCE):
            index = in_situation.expand(np.arange(part.start, part.stop))[1]
            placed = self._place(queries.take(index), user[index], similarity).estimates
            found.rating[index], found.score[index] = placed.rating, placed.score
            found.basis[index], found.ratings_used[index] = placed.basis, placed.ratings_used
        return found

    def over_items(self, situation: Rows, user: Ints, items: Entities) -> tuple[Floats, Floats]:
        found = self.estimate(situation.for_each(items), user.repeat(len(items)))
        return found.rating, found.score

    def breakdown(self, query: Rows, user: Ints) -> Breakdown:
        placed = self._place(query, user)
        found, past = placed.estimates, self.history.take(placed.past)
        first, count = int(placed.first_neighbour[0]), int(placed.neighbours[0])
        weights = np.zeros(past.size)
        weights[first : first + count] = 1 / max(count, 1)
        mean = None if count else float(found.rating[0])
        return Breakdown(
            mean,
            int(found.basis[0]),
            past,
            placed.past_scores,
            weights,
            weights * past.rating,
            int(placed.place[0]),
        )

    def tastes(self, queries: Rows, user: Ints) -> list[list[Taste]]:
        return [[] for _ in range(queries.size)]

    def _place(self, queries: Rows, user: Ints, similarity: Similarity | None = None) -> Placement:
        history = self.history
        similarity = similarity or Similarity(history, queries.contexts, self._schema)
        first, situation = combine([queries.user, queries.context], queries.size)
        listed, past = self._rows_of.expand(user[first])
        current = queries.context[first]
        dimensions = similarity.dimensions(user[first], current)[listed]
        alike = (
            similarity.between(history.context[past], current[listed], dimensions) >= self._least
        )
        listed, past = listed[alike], past[alike]

        # Past items are scored as if they were asked about now. Rounding makes ties exact.
        as_asked = queries.take(first[listed])._replace(
            items=history.items, item=history.item[past]
        )
        past_scores = self.scorer.score(as_asked)[0].round(9)
        score, ruled = self.scorer.score(queries)
        score = score.round(9)
        scores, rank = np.unique(-np.concatenate([past_scores, score]), return_inverse=True)
        keys, asked = (
            listed * len(scores) + rank[: len(past)],
            situation * len(scores) + rank[len(past) :],
        )
        order = np.lexsort((-history.rating[past], keys))
        keys, past = keys[order], past[order]

        place = (keys.searchsorted(asked, "left") + keys.searchsorted(asked, "right")) // 2
        starts = offsets(np.bincount(listed, minlength=len(first)))
        above, below = place - starts[situation], starts[situation + 1] - place
        reach = np.where((above >= 2) & (below >= 2), 2, 1)
        first_neighbour = place - np.minimum(above, reach)
        neighbours = np.minimum(above, reach) + np.minimum(below, reach)
        query, at = spans(first_neighbour, neighbours)
        rating = total(query, history.rating[past[at]], queries.size) / np.maximum(neighbours, 1)
        basis = np.where(ruled, RULES, HISTORY)
        if (alone := neighbours == 0).any():
            rating[alone], basis[alone] = self._fallback(queries.take(alone), user[alone])
        found = Estimates(rating, rating, score, basis, above + below)
        return Placement(past, past_scores[order], place, first_neighbour, neighbours, found)

    def _fallback(self, queries: Rows, user: Ints) -> tuple[Floats, Ints]:
        """The first mean that exists. `global` always does, so it ends every chain."""
        settings = self._schema.settings
        chain = DEFAULT_FALLBACK if settings.fallback is None else settings.fallback
        means, bases = estimates.global_means(self.history, settings, self._table)
        rating, basis = means[user], bases[user]
        for name in reversed(chain[: chain.index("global")] if "global" in chain else chain):
            if name == "user":
                mean, which = estimates.user_means(self.history)[user], estimates.USER_MEAN
            else:
                mean, which = self._item_means(queries, user), estimates.ITEM_MEAN
            rating, basis = (
                np.where(np.isnan(mean), rating, mean),
                np.where(np.isnan(mean), basis, which),
            )
        return rating, basis

    def _item_means(self, queries: Rows, user: Ints) -> Floats:
        """Over the ratings table, or for an item that it lacks, over the query's own history."""
        in_table = self._table.items if self._table else {}
        asked = queries.items.remember(item_ids)
        sums, counts = np.array([in_table.get(item, (0, 0)) for item in asked], float)[
            queries.item
        ].T
        lacking = (counts == 0).nonzero()[0]
        at, past = self._rows_of.expand(user[lacking])
        code = {item: number for number, item in enumerate(asked) if item}
        past_item = np.array(
            [code.get(item, -1) for item in self.history.items.remember(item_ids)], np.intp
        )
        asked_item = np.array([code.get(item, -2) for item in asked])[queries.item[lacking]]
        same = past_item[self.history.item[past]] == asked_item[at]
        sums[lacking] = total(at, same * self.history.rating[past], len(lacking))
        counts[lacking] = total(at, same, len(lacking))
        return np.asarray(sums / np.where(counts, counts, np.nan))
