"""The OpenAPI description of the bodies. The query reader, not this, validates them."""

from __future__ import annotations

from typing import Any

Schema = dict[str, Any]


def _list(of: Schema) -> Schema:
    return {"type": "array", "items": of}


def _object(required: list[str], **properties: Schema) -> Schema:
    return {"type": "object", "required": required, "properties": properties}


def _either(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}


_NUMBER, _TEXT, _FLAG = {"type": "number"}, {"type": "string"}, {"type": "boolean"}
_ID = _either(_TEXT, _NUMBER)
_VALUES = {
    "type": "object",
    "additionalProperties": _either(_ID, _FLAG, {"type": "null"}, _list(_ID)),
}
_ITEM = _either(_ID, _VALUES | {"description": "The item's `id` and its attributes."})
_SITUATION = {
    "user": _ID,
    "context": _VALUES,
    "history": _list(_object(["item", "rating"], item=_ITEM, context=_VALUES, rating=_NUMBER)),
}
_QUERY = _object(["item"], item=_ITEM, **_SITUATION)
_ANSWER: dict[str, Schema] = {
    "user": _ID,
    "item": _ID,
    "rating": _NUMBER,
    "method": {"enum": ["weighted", "reorder"]},
    "source": {"enum": ["rules", "history", "baseline"]},
    "baseline": _TEXT,
    "ratings_used": {"type": "integer"},
    "interval": _list(_NUMBER),
    "most_likely": _NUMBER,
    "notes": _list(_TEXT),
}
_PREDICTION = _object(["rating", "method", "source"], explanation={"type": "object"}, **_ANSWER)


def _operation(takes: Schema, gives: Schema, **options: Schema) -> Schema:
    def content(schema: Schema) -> Schema:
        return {"content": {"application/json": {"schema": schema}}}

    refusal = content(_object(["detail"], detail=_TEXT))
    return {
        "parameters": [{"name": name, "in": "query", "schema": s} for name, s in options.items()],
        "requestBody": {"required": True, **content(takes)},
        "responses": {
            "200": content(gives),
            "413": {"description": "Past a limit.", **refusal},
            "422": {"description": "Bad input; `detail` names the field.", **refusal},
        },
    }


EVAL = _operation(
    _either(_QUERY, _list(_QUERY)), _either(_PREDICTION, _list(_PREDICTION)), explain=_FLAG
)
RECOMMEND = _operation(
    _object([], items=_list(_ITEM), **_SITUATION),
    _list(_object(["item", "rating"], score=_NUMBER, reason=_TEXT, **_ANSWER)),
    n={"type": "integer", "minimum": 0, "default": 10},
    include_rated=_FLAG,
)
