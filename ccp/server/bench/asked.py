"""What the page may send. Each view reads the fields that concern it."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, NonNegativeInt, ValidationError

from ccp.errors import QueryError
from ccp.rules.values import canonical

LONGEST_RANKING = 1000

Name = Annotated[str, AfterValidator(canonical)]


class Asked(BaseModel, extra="forbid"):
    user: Name = ""
    context: dict[str, str | None] = {}
    rated: bool | None = None
    n: int = Field(10, ge=1, le=LONGEST_RANKING)
    item: Name = ""

    # A search, and a page of its results.
    column: Name = ""
    search: str = ""
    kind: str = ""
    offset: NonNegativeInt = 0
    line: NonNegativeInt = 0

    # The heat map.
    attribute: Name = ""
    by: Name = ""
    by_offset: NonNegativeInt = 0
    lift: bool = False

    # A draft, and the text and the version of the file that it began from.
    text: str = ""
    base: str = ""
    version: str = ""

    @classmethod
    def read(cls, body: dict[str, Any]) -> Asked:
        try:
            return cls.model_validate(body)
        except ValidationError as error:
            first = error.errors()[0]
            raise QueryError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None

    @property
    def query(self) -> dict[str, Any]:
        return {"user": self.user or None, "context": self.context}
