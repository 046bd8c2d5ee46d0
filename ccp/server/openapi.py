"""The OpenAPI description, for the rules in use. Requests are described by what validates them."""

from __future__ import annotations

from importlib import metadata
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from ccp.model import Model
from ccp.rules.statements import MAX_POINTS
from ccp.server import bodies, values

Schema = dict[str, Any]

ABOUT = """Keys may be in any case, and a list may be sent as JSON Lines. The rules have a say too:
a key that looks like a misspelling of one of theirs, a context among the attributes or the reverse,
and a timestamp that is no date get a 422."""


class Prediction(BaseModel):
    rating: float
    method: str
    source: Literal["rules", "history", "baseline"]
    ratings_used: int
    user: values.Value = ""
    item: values.Value = ""
    title: str = ""
    baseline: str = ""
    interval: list[float] = []
    most_likely: float = 0
    barred_by: str = Field("", description="The constraint that keeps the item out of lists.")
    notes: list[str] = []
    explanation: dict[str, Any] = {}


class Recommendation(BaseModel):
    item: values.Value
    rating: float | None = Field(description="null for the rules of a log.")
    score: float
    lift: float
    total: float
    reason: str
    title: str = ""
    notes: list[str] = []
    contributions: list[dict[str, Any]] = []


class Stored(BaseModel):
    stored: int
    duplicates: int


class Erased(BaseModel):
    user: str
    erased: int
    still_held: list[str] = Field(description="The files that have data of this user.")


class StoreHealth(BaseModel):
    status: Literal["ok", "down"]
    error: str | None
    skipped: int = Field(description="Stored events that the rules in use cannot read.")


class Health(BaseModel):
    """Without the token, there is only `status`."""

    status: Literal["ok", "stale", "degraded"]
    file: str = ""
    version: str = ""
    loaded_at: str = ""
    method: str = ""
    rules: int = 0
    error: str | None = None
    store: StoreHealth | None = None


class Refusal(BaseModel):
    detail: str


_TYPES: dict[str, Any] = {
    "eval": bodies.SingleQuery
    | bodies.SingleRow
    | Annotated[list[bodies.Query | bodies.Row], values.at_most(bodies.MAX_QUERIES)],
    "recommend": bodies.Ranking | bodies.FlatRanking,
    "ratings": bodies.Event | Annotated[list[bodies.Event], values.at_most(bodies.MAX_EVENTS)],
    "predictions": Prediction | list[Prediction],
    "list": list[Recommendation],
    "flag": values.Flag,
    "count": values.Count,
} | {kind.__name__: kind for kind in (Stored, Erased, Health, Refusal)}
_REFUSALS = {
    401: "The token is missing or wrong.",
    403: "A page from another origin tried to write.",
    404: "The path lacks the user's id.",
    409: "The request is at odds with itself or with the store.",
    413: "Past a limit.",
    422: "Bad input; `detail` names the field.",
    503: "The store is down, or the server is full. Try again.",
}


def describe(model: Model, has_store: bool, has_token: bool) -> Schema:
    found, shared = TypeAdapter.json_schemas(
        [(name, "validation", TypeAdapter(kind)) for name, kind in _TYPES.items()],
        ref_template="#/components/schemas/{model}",
    )
    of, schemas = {name: schema for (name, _), schema in found.items()}, shared["$defs"]
    _add_the_rules_say(model, schemas)

    def operation(summary: str, takes: str | None, gives: str, *refusals: int) -> Schema:
        responses = {"200": {"description": "The answer.", **_json(of[gives])}}
        for status in (*refusals, 401, 503) if has_token else (*refusals, 503):
            responses[str(status)] = {"description": _REFUSALS[status], **_json(of["Refusal"])}
        body = {"requestBody": {"required": True, **_json(of[takes])}} if takes else {}
        return {"summary": summary, "responses": responses, **body}

    def options(**kinds: str) -> Schema:
        listed = [{"name": name, "in": "query", "schema": of[k]} for name, k in kinds.items()]
        return {"parameters": listed}

    paths: Schema = {}
    if model.has_ratings:
        evaluate = operation("Predict ratings", "eval", "predictions", 409, 413, 422)
        paths["/eval"] = {"post": evaluate | options(explain="flag")}
    recommend = operation("Rank items for a user in a context", "recommend", "list", 409, 413, 422)
    recommend["responses"]["200"]["headers"] = {
        "X-Notes": {
            "description": "A JSON list. The last note says why a list is short or empty.",
            "schema": {"type": "string"},
        }
    }
    paths["/recommend"] = {
        "post": recommend | options(n="count", include_rated="flag", explain="flag")
    }
    if has_store:
        paths["/ratings"] = {
            "post": operation("Store events", "ratings", "Stored", 403, 409, 413, 422)
        }
        user = {"name": "user", "in": "path", "required": True, "schema": {"type": "string"}}
        erase = operation("Erase a user", None, "Erased", 403, 404)
        paths["/users/{user}"] = {"delete": erase | {"parameters": [user]}}
    health = operation("The state of the rules and the store", None, "Health")
    paths["/health"] = {"get": health | ({"security": [{}, {"token": []}]} if has_token else {})}
    metrics = operation("Counts and timings for Prometheus", None, "Health")
    metrics["responses"]["200"]["content"] = {"text/plain": {"schema": {"type": "string"}}}
    paths["/metrics"] = {"get": metrics}
    token = {"token": {"type": "http", "scheme": "bearer"}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "ccp", "version": metadata.version("ccp-rules"), "description": ABOUT},
        "paths": paths,
        "components": {"schemas": schemas} | ({"securitySchemes": token} if has_token else {}),
    } | ({"security": [{"token": []}]} if has_token else {})


def _add_the_rules_say(model: Model, schemas: Schema) -> None:
    """What the model checks, and a schema can say."""
    low, high = model.settings.scale or (-MAX_POINTS, MAX_POINTS)
    forms = schemas["Rating"]["anyOf"]
    forms[0] |= {"minimum": low, "maximum": high}
    if unrated := model.settings.unrated:
        forms.append({"enum": list(unrated), "description": "Not rated."})
    if not len(model.ranker.catalogue):
        for name in "Ranking", "FlatRanking":
            items = schemas[name]["properties"]
            items["items"], schemas[name]["required"] = items["items"]["anyOf"][0], ["items"]


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}
