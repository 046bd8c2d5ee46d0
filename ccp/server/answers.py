"""The answers of POST /eval and POST /recommend, within the limits on work."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from fastapi import HTTPException

from ccp.arrays import batches, ints
from ccp.errors import QueryError
from ccp.model import Model
from ccp.predict.explanations import Explanation, summed_up
from ccp.rules.values import canonical
from ccp.server.asking import Asked
from ccp.server.bodies import MAX_EXPLAINED
from ccp.server.http import SMALL_BODY
from ccp.server.work import Answer

# Work is counted in rows of history. A query, or an entry of a list, costs about this many.
QUERY, ENTRY = 100, 20
LIGHT, AT_ONCE = 5000, 30_000
MAX_REFITTED, MAX_EXPLAINED_ROWS, MAX_ROWS_BEHIND_A_LIST = 2_000_000, 30_000, 300_000
# A proxy may allow as little as 4 KB for all the headers.
MAX_NOTES_HEADER = 3000


def evaluation(model: Model, asked: Asked, shows_ratings: bool) -> Answer:
    questions, rows = asked.questions, _rows(model, asked)
    queries = [question.query for question in questions]
    if asked.explain:
        _refuse_past(MAX_EXPLAINED_ROWS, sum(rows), "explain: the explanations would list")
    # A query that brings history is fitted anew, with all of its user's rows.
    refitted = sum(count for count, q in zip(rows, questions, strict=True) if q.history)
    _refuse_past(MAX_REFITTED, refitted, "history: these queries would refit")
    costs = [QUERY + count + ENTRY * q.history for count, q in zip(rows, questions, strict=True)]

    def explained(part: Sequence[Any]) -> Iterable[Any]:
        found = model.explain_many(part)
        return found if shows_ratings else [_without_ratings(model, one) for one in found]

    def slices() -> Iterator[list[Any]]:
        answer = explained if asked.explain else model.predict_many
        for part in batches(ints(costs), QUERY if asked.explain else AT_ONCE):
            yield [result.to_dict() for result in _numbered(answer, queries, part)]

    return Answer(slices(), asked.single, _is_light(asked, sum(costs)), {})


def ranking(model: Model, asked: Asked) -> Answer:
    (question,), (rows,), headers = asked.questions, _rows(model, asked), {}
    if asked.explain:
        candidates = len(model.ranker.catalogue) if question.items is None else question.items
        if (listed := min(asked.n, candidates)) > MAX_EXPLAINED:
            raise HTTPException(413, f"n: with explanations, the limit is {MAX_EXPLAINED}")
        if model.has_ratings:
            _refuse_past(MAX_EXPLAINED_ROWS, rows, "explain: an explanation would go through")
            _refuse_past(MAX_ROWS_BEHIND_A_LIST, listed * rows, "explain: all would go through")

    def best() -> list[Any]:
        found = model.recommend(
            question.query, asked.n, include_rated=asked.include_rated, explain=asked.explain
        )
        # The answer is a list, and an empty one has no entry to say why.
        if found.notes:
            headers["X-Notes"] = _as_header(found.notes)
        return found.to_dict()

    def slices() -> Iterator[list[Any]]:
        yield best()

    cost = rows + ENTRY * (question.history + (question.items or 0) + asked.n)
    return Answer(slices(), False, _is_light(asked, cost), headers)


def _is_light(asked: Asked, cost: int) -> bool:
    return cost <= LIGHT and asked.size <= SMALL_BODY and not asked.explain


def _rows(model: Model, asked: Asked) -> list[int]:
    """How much history stands behind each query."""
    return [model.history.size_of(q.user) + q.history for q in asked.questions]


def _refuse_past(limit: int, rows: int, what: str) -> None:
    if rows > limit:
        raise HTTPException(413, f"{what} {rows:,} rows of history; the limit is {limit:,}")


def _numbered(
    answer: Callable[[Sequence[Any]], Iterable[Any]], queries: Sequence[Any], part: slice
) -> Iterable[Any]:
    """The answers to a part of the queries. A fault has its query's number among them all."""
    try:
        return answer(queries[part])
    except QueryError as error:
        if len(queries) > 1:
            found = re.match(r"query (\d+): ", str(error))
            number, cause = (int(found[1]), str(error)[found.end() :]) if found else (1, error)
            error.args = (f"query {part.start + number}: {cause}",)
        raise


def _without_ratings(model: Model, explanation: Explanation) -> Explanation:
    """A history that the query brought is no secret; the server's is."""
    user = explanation.prediction.user
    if user is None or not model.history.knows(canonical(user)):
        return explanation
    return explanation._replace(
        entries=[entry for entry in explanation.entries if entry.asked],
        contributions=summed_up(explanation.contributions),
        tastes={},
    )


def _as_header(notes: Sequence[str]) -> str:
    """A JSON list in ASCII, of as many of the last notes as fit: the last says why it is short."""
    kept: list[str] = []
    for note in reversed(notes):
        while len(json.dumps([note])) > MAX_NOTES_HEADER:
            note = note[: len(note) * 3 // 4] + "…"
        if len(json.dumps([note, *kept])) > MAX_NOTES_HEADER:
            break
        kept.insert(0, note)
    return json.dumps(kept)
