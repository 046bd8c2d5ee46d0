"""Arguments and flags that several verbs share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from ccp.errors import CcpError, FileError


class Format(StrEnum):
    text = "text"
    json = "json"
    csv = "csv"


class PlainFormat(StrEnum):
    text = "text"
    json = "json"


Rules = Annotated[str, Argument(metavar="RULES", help="A .ccp file; - is standard input.")]
Table = Annotated[str, Argument(metavar="TABLE", help="The ratings; - is standard input.")]
Ratings = Annotated[str | None, Option(metavar="TABLE", help="Past ratings.")]
Items = Annotated[list[str] | None, Option(metavar="TABLE", help="Items' attributes. Repeatable.")]
Users = Annotated[list[str] | None, Option(metavar="TABLE", help="Facts about users. Repeatable.")]
AnyFormat = Annotated[Format, Option("--format", help="The form of the output.")]
TextOrJson = Annotated[PlainFormat, Option("--format", help="The form of the output.")]

Method = Annotated[str | None, Option(metavar="NAME", help="weighted or reorder.")]
Similarity = Annotated[
    str | None, Option(metavar="PERCENT", help="reorder: how alike a past context must be.")
]
Fallback = Annotated[
    str | None, Option(metavar="A,B", help="reorder: the means to try, of user, item and global.")
]
Use = Annotated[str | None, Option(metavar="RULES", help="both, individual or general.")]
Unknown = Annotated[str | None, Option(metavar="A,B", help="The values that mean unknown.")]
Context = Annotated[str | None, Option(metavar="A,B", help="The context columns.")]
Attributes = Annotated[str | None, Option(metavar="X,Y", help="The attribute columns.")]

Quantities = Annotated[str, Option(metavar="A,B", help="Columns to cut into ranges.")]
Categories = Annotated[str, Option(metavar="A,B", help="Columns whose numbers are codes.")]
Dates = Annotated[
    list[str] | None,
    Option(metavar="NAME=ORDER", help="Dates as dmy, mdy, ymd or unix. Repeatable."),
]
Scale = Annotated[str | None, Option(metavar="LOW..HIGH", help="The rating scale.")]

Encoding = Annotated[str | None, Option(metavar="NAME", help="The tables' text encoding.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of an Excel file.")]
Columns = Annotated[
    str | None, Option(metavar="A,B,C", help="Column names for a file without a header.")
]
UserColumn = Annotated[str | None, Option(metavar="NAME", help="The column with the user.")]
ItemColumn = Annotated[str | None, Option(metavar="NAME", help="The column with the item.")]
RatingColumn = Annotated[str | None, Option(metavar="NAME", help="The column with the rating.")]


def roles(user: str | None, item: str | None, rating: str | None) -> dict[str, str] | None:
    named = {"user": user, "item": item, "rating": rating}
    return {role: name for role, name in named.items() if name} or None


def timestamps(dates: list[str] | None) -> dict[str, str] | None:
    return dict(entry.partition("=")[::2] for entry in dates) if dates else None


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise CcpError(
            f"ccp {extra} needs {error.name}, from the {extra} extra. In the checkout of "
            f'ccp-rules, run: pip install ".[{extra}]"'
        ) from None


def one_from_stdin(*paths: str | list[str] | None) -> None:
    given = [path for entry in paths for path in (entry if isinstance(entry, list) else [entry])]
    if given.count("-") > 1:
        raise FileError("only one input can be - (standard input)")
