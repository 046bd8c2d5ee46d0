"""The types that validate a request. The OpenAPI description is made from them."""

from __future__ import annotations

from typing import Annotated, Any, TypeVar

from fastapi import HTTPException
from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    StrictBool,
    StrictInt,
    Tag,
    ValidationError,
    model_validator,
)

from ccp.errors import Contradiction, QueryError, did_you_mean, printable
from ccp.rules.settings import Settings
from ccp.rules.values import key
from ccp.server.values import (
    MAX_NAMES,
    NAMED,
    OTHER,
    PLAIN,
    Cell,
    Cells,
    Constraints,
    Count,
    Flag,
    Id,
    Name,
    NamedCells,
    Rating,
    Text,
    Value,
    at_most,
    expected,
)

MAX_QUERIES, MAX_EXPLAINED, MAX_EVENTS = 10_000, 100, 10_000
MAX_HISTORY, MAX_ITEMS = 20_000, 20_000

_BY_FORM = Discriminator(lambda value: OTHER if isinstance(value, dict) else PLAIN)


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, value: Any) -> Any:
        if not isinstance(value, dict) or value.keys() <= cls.__pydantic_fields__.keys():
            return value
        if len(value) > MAX_NAMES:
            raise HTTPException(
                413, f"body: an object has more keys than the limit of {MAX_NAMES:,}"
            )
        return {key(name): inner for name, inner in value.items()}


class Item(Body):
    """An item's id and its attributes."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Cell] = Field(init=False)
    id: Value | None = None


class NamedItem(Body):
    """An item's id and its attributes."""

    model_config = ConfigDict(extra="allow", json_schema_extra=NAMED)
    __pydantic_extra__: dict[Name, Cell] = Field(init=False)
    id: Id = Field(validation_alias=AliasChoices("id", "item"))


AnyItem = Annotated[Annotated[Value, Tag(PLAIN)] | Annotated[Item, Tag(OTHER)], _BY_FORM]
OneItem = Annotated[Annotated[Id, Tag(PLAIN)] | Annotated[NamedItem, Tag(OTHER)], _BY_FORM]


class Past(Body):
    """A past rating or, without `rating`, a past choice."""

    item: AnyItem
    rating: Rating | None = None
    context: Cells | None = None
    user: Value | None = Field(None, description="If given, the query's own.")


_PastOrId = Annotated[
    Annotated[Annotated[Text | StrictInt | StrictBool, expected("an id")], Tag(PLAIN)]
    | Annotated[Past, Tag(OTHER)],
    _BY_FORM,
]


class Situation(Body):
    user: Value | None = None
    context: Cells | None = None
    history: Annotated[list[_PastOrId], at_most(MAX_HISTORY)] | None = None
    never: Constraints | None = None
    only: Constraints | None = None
    rating: Value | None = Field(None, description="Not used.")


class Flat(Situation):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[Name, Cell] = Field(init=False)
    context: None = None


class EvalOptions(Body):
    explain: Flag = False


class ListOptions(EvalOptions):
    n: Count = 10
    include_rated: Flag | None = Field(None, description="By default, as the rules say.")


class Query(Situation):
    """A user, a context and an item."""

    item: AnyItem


class Row(Flat):
    """A query as a row of a table has it, with a key for each context and attribute."""

    # The model knows the other names that a table may give the item, and misses it itself.
    model_config = ConfigDict(
        json_schema_extra=NAMED | {"required": ["item"], "not": {"required": ["items"]}}
    )
    item: Value = ""


class Ranking(Situation, ListOptions):
    """A user and a context. Without `items`, all those of the tables are ranked."""

    items: Annotated[list[OneItem], at_most(MAX_ITEMS)] | None = None


class FlatRanking(Flat, Ranking):
    """The same, with a key for each context."""

    model_config = ConfigDict(
        extra="allow", json_schema_extra=NAMED | {"not": {"required": ["item"]}}
    )


class SingleQuery(Query, EvalOptions):
    """A query, with the options beside its keys."""


class SingleRow(Row, EvalOptions):
    """A row, with the options beside its keys."""

    model_config = Row.model_config


class Event(Body):
    """A user chose an item, and perhaps rated it."""

    id: Id | None = Field(None, description="With an id, it counts once however often it is sent.")
    user: Id
    item: OneItem
    rating: Rating | None = None
    context: NamedCells | None = None


B = TypeVar("B", bound=Body)


def validated(kind: type[B], value: Any, settings: Settings | None = None, where: str = "") -> B:
    try:
        return kind.model_validate(value, context=settings)
    except Contradiction as contradiction:
        raise Contradiction(f"{where}{contradiction}") from None
    except ValidationError as invalid:
        # A misspelt key explains a missing one.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    path = [part for part in error["loc"] if part not in (PLAIN, OTHER, "[key]")]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in path)
    place = f"{where}{field.removeprefix('.')}".removesuffix(": ") or "body"
    if error["type"] == "too_long":
        raise HTTPException(413, f"{place}: more than the limit of {error['ctx']['max_length']:,}")
    cause = _CAUSES.get(error["type"], error["msg"])
    if error["type"] == "extra_forbidden":
        cause += did_you_mean(str(path[-1]), kind.model_fields)
    raise QueryError(printable(f"{place}: {cause}"))


_CAUSES = {
    "missing": "it is required",
    "extra_forbidden": "unknown key",
    "model_type": "expected an object",
    "dict_type": "expected an object",
    "list_type": "expected a list",
    "string_pattern_mismatch": "a name cannot be empty",
}
