"""Single, light queries. Each takes less time than handing it to a thread would."""

from __future__ import annotations

from asyncio import Future, get_running_loop
from contextlib import suppress
from typing import Any

from ccp.model import Model
from ccp.predict.predictions import Prediction
from ccp.server.asking import Question


class Lookups:
    """Those that arrive together are predicted together, which costs little more than one."""

    def __init__(self) -> None:
        self._waiting: dict[Model, list[tuple[dict[str, Any], Future[Prediction | None]]]] = {}

    async def predict(self, model: Model, question: Question) -> Prediction:
        # These have a fit of their own, which a batch would not keep.
        if question.history or question.user in model.history.added:
            return model.predict(question.query)
        loop = get_running_loop()
        if model not in self._waiting:
            self._waiting[model] = []
            loop.call_soon(self._answer, model)
        found: Future[Prediction | None] = loop.create_future()
        self._waiting[model].append((question.query, found))
        return await found or model.predict(question.query)

    def _answer(self, model: Model) -> None:
        queries, futures = zip(*self._waiting.pop(model), strict=True)
        predictions: list[Prediction | None] = [None] * len(queries)
        if len(queries) > 1:
            with suppress(Exception):  # each is then asked alone, and meets only its own fault
                predictions = list(model.predict_many(queries))
        for found, prediction in zip(futures, predictions, strict=True):
            if not found.cancelled():
                found.set_result(prediction)
