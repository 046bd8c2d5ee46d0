"""The types of the values in a request, each with its limit and its message."""

from __future__ import annotations

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    GetPydanticSchema,
    StrictBool,
    StrictFloat,
    StrictInt,
    Tag,
    ValidationInfo,
)
from pydantic.config import JsonDict
from pydantic_core import core_schema
from typing_extensions import TypeAliasType

from ccp.dataset.ratings import rating_value
from ccp.errors import Contradiction
from ccp.rules.settings import Settings

MAX_TEXT, MAX_NAMES, MAX_CONSTRAINTS, MAX_MEMBERS, MAX_RANKED = 10_000, 2000, 50, 10_000, 10_000

_NOT_BLANK = r"[^\x00-\x20\x7f-\xa0\s\ufeff]"
NAMED: JsonDict = {"propertyNames": {"pattern": _NOT_BLANK, "maxLength": MAX_TEXT}}
_TEXT = f"text of up to {MAX_TEXT:,} characters"
PLAIN, OTHER = "as a plain value", "as a list or an object"


def expected(words: str) -> GetPydanticSchema:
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
Value = TypeAliasType("Value", Annotated[Text | Number, expected(f"a number or {_TEXT}")])
Id = TypeAliasType("Id", Annotated[Name | Number, expected(f"an id: a number or {_TEXT}")])
Cell = TypeAliasType(
    "Cell",
    Annotated[
        Annotated[Value | None, Tag(PLAIN)]
        | Annotated[list[Value | None], at_most(MAX_MEMBERS), Tag(OTHER)],
        Discriminator(lambda value: OTHER if isinstance(value, list) else PLAIN),
    ],
)
Cells = Annotated[dict[str, Cell], at_most(MAX_NAMES)]
NamedCells = Annotated[dict[Name, Cell], at_most(MAX_NAMES)]
Constraints = Annotated[dict[Name, Cell], at_most(MAX_CONSTRAINTS)]
_Digits = Annotated[str, Field(pattern=r"^(-?[0-9]{1,9}(\.[0-9]+)?)?$")]
Rating = TypeAliasType(
    "Rating", Annotated[StrictFloat | _Digits, expected("a number"), AfterValidator(_on_the_scale)]
)
Flag = TypeAliasType(
    "Flag",
    Annotated[
        StrictBool | Literal[0, 1, "true", "True", "TRUE", "1", "", "false", "False", "FALSE", "0"],
        expected("true or false"),
    ],
)
Count = TypeAliasType(
    "Count",
    Annotated[
        Annotated[StrictInt, Field(ge=0, le=MAX_RANKED)]
        | Annotated[str, Field(pattern=f"^([0-9]{{1,4}}|{MAX_RANKED})$")],
        BeforeValidator(_whole),
        expected(f"a whole number from 0 to {MAX_RANKED:,}"),
    ],
)


def is_on(flag: Flag) -> bool:
    """A flag without a value, as in ?explain, is on."""
    return str(flag).lower() not in ("false", "0")
