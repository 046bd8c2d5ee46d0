"""The routes of the service. `openapi` describes them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from anyio import to_thread
from fastapi import HTTPException, Request, Response
from starlette.applications import Starlette

from ccp.model import Model
from ccp.rules.values import canonical
from ccp.server import answers, openapi
from ccp.server.asking import Asked, read_eval, read_recommend
from ccp.server.events import Event, read_events
from ccp.server.http import reply
from ccp.server.learner import Learner
from ccp.server.live import Live
from ccp.server.lookups import Lookups
from ccp.server.metrics import Metrics
from ccp.server.work import Answer, Turns


class Service:
    def __init__(
        self, live: Live, learner: Learner | None, *, shows_ratings: bool, has_token: bool
    ) -> None:
        self._live, self._learner, self._turns = live, learner, Turns()
        self._shows_ratings, self._has_token = shows_ratings, has_token
        self._lookups = Lookups()
        self.metrics = Metrics(self._gauges)

    def add_routes(self, app: Starlette) -> None:
        app.add_route("/eval", self.evaluate, ["POST"])
        app.add_route("/recommend", self.recommend, ["POST"])
        app.add_route("/ratings", self.add_ratings, ["POST"])
        app.add_route("/users/{user:path}", self.erase_user, ["DELETE"])
        app.add_route("/health", self.health)
        app.add_route("/metrics", self.show_metrics)
        app.add_route("/openapi.json", self.describe)

    async def evaluate(self, request: Request) -> Response:
        answer = partial(answers.evaluation, shows_ratings=self._shows_ratings)
        return await self._answer(request, read_eval, answer)

    async def recommend(self, request: Request) -> Response:
        return await self._answer(request, read_recommend, answers.ranking)

    async def _answer(
        self,
        request: Request,
        read: Callable[[Model, Mapping[str, str], bytes], Asked],
        answer: Callable[[Model, Asked], Answer],
    ) -> Response:
        in_url = request.query_params if request.scope["query_string"] else {}

        async def respond(asked: Asked) -> Response:
            if self._learner:
                await self._learner.has_seen(question.user for question in asked.questions)
            version = self._live.current
            found = answer(version.model, asked)
            found.headers["X-Rules-Version"] = version.name
            if found.single and found.is_light:
                prediction = await self._lookups.predict(version.model, asked.questions[0])
                return reply(prediction.to_dict(), 200, found.headers)
            return await self._turns.respond(request, found)

        return await self._turns.with_body(
            request, lambda body: read(self._live.current.model, in_url, body), respond
        )

    async def add_ratings(self, request: Request) -> Response:
        learner = self._with_store()

        async def store(events: list[Event]) -> Response:
            stored = await learner.add(events)
            counts = {"stored": stored, "duplicates": len(events) - stored}
            for outcome, count in counts.items():
                self.metrics.events.labels(outcome).inc(count)
            return reply(counts)

        return await self._turns.with_body(
            request, lambda body: read_events(self._live.current.model, body), store
        )

    async def erase_user(self, request: Request) -> Response:
        learner = self._with_store()
        if not (user := canonical(request.path_params["user"])):
            raise HTTPException(404, "the path lacks the user's id")
        erased = await learner.erase(user)
        elsewhere = await to_thread.run_sync(learner.follower.still_holding, user)
        return reply({"user": user, "erased": erased, "still_held": elsewhere})

    def _with_store(self) -> Learner:
        if not self._learner:
            raise HTTPException(404, "this server has no store; start it with --store")
        return self._learner

    async def health(self, request: Request) -> Response:
        health, learner = self._live.health(), self._learner
        if learner:
            error = learner.error
            health["status"] = "degraded" if error else health["status"]
            health["store"] = {
                "status": "down" if error else "ok",
                "error": error,
                "skipped": learner.follower.skipped,
            }
        return reply(health if request.scope["is_trusted"] else {"status": health["status"]})

    async def show_metrics(self, request: Request) -> Response:
        return Response(self.metrics.text(), media_type="text/plain; version=0.0.4")

    async def describe(self, request: Request) -> Response:
        model, has_store = self._live.current.model, bool(self._learner)
        describing = partial(openapi.describe, model, has_store, self._has_token)
        return reply(await self._turns.take(request, describing))

    def _gauges(self) -> dict[str, tuple[str, float]]:
        history = self._live.current.model.history
        gauges: dict[str, tuple[str, Any]] = {
            "ccp_rules_stale": ("1 while the rule file cannot be loaded.", bool(self._live.error)),
            "ccp_history_rows": ("Rows of history in the model.", history.size),
        }
        if self._learner:
            gauges["ccp_store_up"] = ("0 while the store fails.", not self._learner.error)
        return gauges
