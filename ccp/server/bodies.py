"""The types that validate a request. The OpenAPI description is made from them."""

from __future__ import annotations

from decimal import Decimal
from typing import Annotated, Any, Literal, TypeVar

from fastapi import HTTPException
from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    GetPydanticSchema,
    StrictBool,
    StrictFloat,
    StrictInt,
    Tag,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic.config import JsonDict
from pydantic_core import core_schema
from typing_extensions import TypeAliasType

from ccp.dataset.ratings import rating_value
from ccp.errors import Contradiction, QueryError, did_you_mean, printable
from ccp.rules.settings import Settings
from ccp.rules.values import key

MAX_QUERIES, MAX_EXPLAINED, MAX_RANKED = 10_000, 100, 10_000
MAX_EVENTS, MAX_HISTORY, MAX_ITEMS = 10_000, 20_000, 20_000
MAX_TEXT, MAX_NAMES, MAX_CONSTRAINTS, MAX_MEMBERS = 10_000, 2000, 50, 10_000

_NOT_BLANK = r"[^\x00-\x20\x7f-\xa0\s\ufeff]"
_NAMED: JsonDict = {"propertyNames": {"pattern": _NOT_BLANK, "maxLength": MAX_TEXT}}
_TEXT = f"text of up to {MAX_TEXT:,} characters"
_PLAIN, _OTHER = "as a plain value", "as a list or an object"


def _expected(words: str) -> GetPydanticSchema:
    """One message for a union, in place of one for each of its members."""
    return GetPydanticSchema(
        lambda kind, schema_of: core_schema.custom_error_schema(
            schema_of(kind), "expected", custom_error_message=f"expected {words}"
        )
    )


def _on_the_scale(rating: float | str, info: ValidationInfo) -> float | str:
    """No schema can give the range of a number that is written as text."""
    try:
        if isinstance(rating, str):
            rating_value(rating, info.context or Settings())
    except ValueError as error:
        raise Contradiction(f"rating: {error}") from None
    return rating


def at_most(limit: int) -> Any:
    """A longer list or object is not wrong but too large, so the schema says it in words."""

    def in_words(schema: dict[str, Any]) -> None:
        schema.pop("maxItems" if schema["type"] == "array" else "maxProperties")
        schema["description"] = f"More than {limit:,} get a 413."
        if "patternProperties" in schema:  # Pydantic would let other names pass
            schema["additionalProperties"] = False

    return Field(max_length=limit, fail_fast=True, json_schema_extra=in_words)


def _whole(value: Any) -> Any:
    """To JSON, 5.0 is a whole number."""
    is_whole = isinstance(value, Decimal) and value.adjusted() < 9 and value == int(value)
    return int(value) if is_whole else value


Text = Annotated[str, Field(max_length=MAX_TEXT)]
Name = Annotated[Text, Field(pattern=_NOT_BLANK)]
Number = StrictInt | StrictFloat | StrictBool
Value = TypeAliasType("Value", Annotated[Text | Number, _expected(f"a number or {_TEXT}")])
Id = TypeAliasType("Id", Annotated[Name | Number, _expected(f"an id: a number or {_TEXT}")])
Cell = TypeAliasType(
    "Cell",
    Annotated[
        Annotated[Value | None, Tag(_PLAIN)]
        | Annotated[list[Value | None], at_most(MAX_MEMBERS), Tag(_OTHER)],
        Discriminator(lambda value: _OTHER if isinstance(value, list) else _PLAIN),
    ],
)
Cells = Annotated[dict[str, Cell], at_most(MAX_NAMES)]
NamedCells = Annotated[dict[Name, Cell], at_most(MAX_NAMES)]
Constraints = Annotated[dict[Name, Cell], at_most(MAX_CONSTRAINTS)]
_Digits = Annotated[str, Field(pattern=r"^(-?[0-9]{1,9}(\.[0-9]+)?)?$")]
Rating = TypeAliasType(
    "Rating", Annotated[StrictFloat | _Digits, _expected("a number"), AfterValidator(_on_the_scale)]
)
Flag = TypeAliasType(
    "Flag",
    Annotated[
        StrictBool | Literal[0, 1, "true", "True", "TRUE", "1", "", "false", "False", "FALSE", "0"],
        _expected("true or false"),
    ],
)
Count = TypeAliasType(
    "Count",
    Annotated[
        Annotated[StrictInt, Field(ge=0, le=MAX_RANKED)]
        | Annotated[str, Field(pattern=f"^([0-9]{{1,4}}|{MAX_RANKED})$")],
        BeforeValidator(_whole),
        _expected(f"a whole number from 0 to {MAX_RANKED:,}"),
    ],
)
_BY_FORM = Discriminator(lambda value: _OTHER if isinstance(value, dict) else _PLAIN)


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

    model_config = ConfigDict(extra="allow", json_schema_extra=_NAMED)
    __pydantic_extra__: dict[Name, Cell] = Field(init=False)
    id: Id = Field(validation_alias=AliasChoices("id", "item"))


AnyItem = Annotated[Annotated[Value, Tag(_PLAIN)] | Annotated[Item, Tag(_OTHER)], _BY_FORM]
OneItem = Annotated[Annotated[Id, Tag(_PLAIN)] | Annotated[NamedItem, Tag(_OTHER)], _BY_FORM]


class Past(Body):
    """A past rating or, without `rating`, a past choice."""

    item: AnyItem
    rating: Rating | None = None
    context: Cells | None = None
    user: Value | None = Field(None, description="If given, the query's own.")


_PastOrId = Annotated[
    Annotated[Annotated[Text | StrictInt | StrictBool, _expected("an id")], Tag(_PLAIN)]
    | Annotated[Past, Tag(_OTHER)],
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
        json_schema_extra=_NAMED | {"required": ["item"], "not": {"required": ["items"]}}
    )
    item: Value = ""


class Ranking(Situation, ListOptions):
    """A user and a context. Without `items`, all those of the tables are ranked."""

    items: Annotated[list[OneItem], at_most(MAX_ITEMS)] | None = None


class FlatRanking(Flat, Ranking):
    """The same, with a key for each context."""

    model_config = ConfigDict(
        extra="allow", json_schema_extra=_NAMED | {"not": {"required": ["item"]}}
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
    path = [part for part in error["loc"] if part not in (_PLAIN, _OTHER, "[key]")]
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


def is_on(flag: Flag) -> bool:
    """A flag without a value, as in ?explain, is on."""
    return str(flag).lower() not in ("false", "0")
