"""The page at /, and what it asks for. A draft gets a model of its own, never the service's."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache
from importlib.resources import files
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, HTTPException, Request, Response

from ccp.authoring import overview
from ccp.authoring.check import check
from ccp.authoring.listing import listing
from ccp.dataset.lookup import id_order
from ccp.errors import CcpError, QueryError
from ccp.language.parser import parse
from ccp.model import Model
from ccp.rules.ruleset import attribute_names, context_names
from ccp.rules.settings import DEFAULT_SCALE
from ccp.rules.values import ITEM, fold
from ccp.server.http import body_of, one_object, reply
from ccp.server.live import Live, Version

TOP, MOST_USERS, MOST_RULES = 10, 1000, 200

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def add_routes(app: FastAPI, live: Live) -> None:
    # Read once, so that no request names a path.
    page = {entry.name: entry.read_bytes() for entry in (files(__package__) / "page").iterdir()}
    bench, turns = lru_cache(maxsize=1)(Bench), CapacityLimiter(2)

    @app.get("/", include_in_schema=False)
    async def index() -> Response:
        return await asset("index.html")

    @app.get("/page/{name}", include_in_schema=False)
    async def asset(name: str) -> Response:
        if name not in page:
            raise HTTPException(404)
        return Response(page[name], 200, _HEADERS, _TYPES[name.rpartition(".")[2]])

    @app.post("/workbench/{view}", include_in_schema=False)
    async def show(view: str, request: Request) -> Response:
        if view not in _VIEWS:
            raise HTTPException(404)
        body = await body_of(request)
        return await to_thread.run_sync(
            lambda: reply(_VIEWS[view](bench(live.current, live.name), one_object(body))),
            limiter=turns,
        )


class Bench:
    """The views of one version of the rules."""

    def __init__(self, version: Version, file: str) -> None:
        self._version, self._model, self._file = version, version.model, file
        self._draft = lru_cache(maxsize=1)(self._model_of)

    def _model_of(self, text: str) -> Model:
        return self._model.with_rules(parse(text, self._file))

    @cached_property
    def _choices(self) -> dict[str, list[overview.Choice]]:
        return overview.choices(self._model)

    @cached_property
    def _stand_ins(self) -> dict[str, dict[str, str]] | None:
        """Without tables, there is an item for each value that the rules name."""
        if len(self._model.dataset.all_items[1]):
            return None
        columns = self._model.dataset.schema.attributes
        return {c.label: {"id": c.label} for c in self._choices.get(ITEM, [])} | {
            f"{name}={choice.label}": {"id": f"{name}={choice.label}", name: choice.value}
            for column, name in columns.items()
            for choice in self._choices[column]
        }

    def state(self, _: dict[str, Any]) -> Any:
        model, schema = self._model, self._model.dataset.schema
        rules = sorted(model.rules.rules, key=lambda rule: (rule.user is not None, -rule.reach()))
        # Strongest first, and contexts that preferences depend on before those that only shift.
        contexts = (
            context_names(r for r in rules if r.preferences) | context_names(rules) | schema.context
        )
        users = {*model.dataset.history.users, *(rule.user for rule in rules if rule.user)}
        return {
            "file": self._file,
            "version": self._version.name,
            "text": self._version.text,
            "method": model.method,
            "scale": model.settings.scale or DEFAULT_SCALE,
            "rules": len(rules),
            "ratings": model.dataset.history.size,
            "users": sorted(users, key=id_order)[:MOST_USERS],
            "contexts": [
                {"name": name, "choices": [c._asdict() for c in self._choices[column]]}
                for column, name in contexts.items()
            ],
            "attributes": sorted(
                (attribute_names(rules) | schema.attributes).values(),
                key=lambda name: len(self._choices[fold(name)]) >= overview.MOST_VALUES,
            ),
        }

    def rules(self, asked: dict[str, Any]) -> Any:
        context = _text(asked, "context")
        found = listing(
            self._model.rules,
            user=_text(asked, "user"),
            context=[context] if context else [],
            attribute=_text(asked, "attribute"),
            search=_text(asked, "search"),
            titles=self._model.dataset.titles,
        )
        shown = found[:MOST_RULES] + [e for e in found[MOST_RULES:] if e.line == asked.get("line")]
        return {"count": len(found), "rules": [entry._asdict() for entry in shown]}

    def heat(self, asked: dict[str, Any]) -> Any:
        attribute = _text(asked, "attribute") or ""
        return overview.heat_map(
            self._model, self._choices, _text(asked, "by"), attribute, _query(asked)
        )._asdict()

    def ranking(self, asked: dict[str, Any]) -> Any:
        return self._ranking(self._model, asked)

    def why(self, asked: dict[str, Any]) -> Any:
        item = _text(asked, "item") or ""
        return self._model.explain(
            _query(asked) | {"item": (self._stand_ins or {}).get(item, item)}
        ).to_dict()

    def draft(self, asked: dict[str, Any]) -> Any:
        text = _text(asked, "text") or ""
        found = check(text, file=self._file)
        problems, ranking = [problem._asdict() for problem in found.problems], None
        try:
            if not found.fails():
                ranking = self._ranking(
                    self._model if text == self._version.text else self._draft(text), asked
                )
        except CcpError as error:
            problems.append({"severity": "error", "message": str(error), "line": 0})
        return {"problems": problems, "ranking": ranking}

    def _ranking(self, model: Model, asked: dict[str, Any]) -> Any:
        items = {} if self._stand_ins is None else {"items": list(self._stand_ins.values())}
        best = model.recommend(_query(asked) | items, TOP, include_rated=asked.get("rated") is True)
        return [entry.to_dict() for entry in best]


def _text(asked: dict[str, Any], field: str) -> str | None:
    value = asked.get(field)
    if not isinstance(value, str | None):
        raise QueryError(f"{field}: expected text")
    return value or None


def _query(asked: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(context := asked.get("context", {}), dict):
        raise QueryError("context: expected an object")
    return {"user": _text(asked, "user"), "context": context}


_VIEWS: dict[str, Callable[[Bench, dict[str, Any]], Any]] = {
    view.__name__: view
    for view in (Bench.state, Bench.rules, Bench.heat, Bench.ranking, Bench.why, Bench.draft)
}
