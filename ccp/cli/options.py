"""Flags that several verbs share. Each is named as the API's keyword is."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any, TypeAlias

from click import Choice, option

from ccp.errors import CcpError, FileError

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(decorators), command)


def _role(role: str) -> Decorator:
    return option(f"--{role}-column", metavar="NAME", help=f"The column with the {role}.")


def formats(*names: str) -> Decorator:
    return option(
        "--format",
        "form",
        type=Choice(["text", *names], False),
        default="text",
        help="The form of the output.",
    )


ratings = option(
    "--ratings", metavar="TABLE", multiple=True, help="Past ratings, or a log. Repeatable."
)
method = option("--method", metavar="NAME", help="weighted or reorder.")
use = option("--use", metavar="RULES", help="both, individual or general.")
ascii = option("--ascii", is_flag=True, help="Write and, in, over.")

tables = _together(
    option("--items", metavar="TABLE", multiple=True, help="Items' attributes. Repeatable."),
    option("--users", metavar="TABLE", multiple=True, help="Facts about users. Repeatable."),
    option("--encoding", metavar="NAME", help="The tables' text encoding."),
    option("--sheet", metavar="NAME", help="The sheet of an Excel file."),
    option("--columns", metavar="A,B,C", help="Names for a file without a header."),
    *map(_role, ("user", "item", "rating", "count", "time", "title")),
    option("--unknown", metavar="A,B", help="The values that mean unknown."),
    option("--unrated", metavar="A,B", help='The numbers that mean "not rated", or none.'),
    option(
        "--separator",
        metavar="NAME=SIGN",
        multiple=True,
        help="What parts a column's values, such as genre=, or tags=space. Repeatable.",
    ),
)
reordering = _together(
    option("--similarity", metavar="PERCENT", help="reorder: how alike a past context must be."),
    option("--fallback", metavar="A,B", help="reorder: the means to try, of user, item, global."),
)
evaluating = _together(ratings, tables, method, use, reordering)
mining = _together(
    option("--context", metavar="A,B", help="The context columns."),
    option("--attributes", metavar="X,Y", help="The attribute columns."),
    option("--quantities", metavar="A,B", default="", help="Columns to cut into ranges."),
    option("--categories", metavar="A,B", default="", help="Columns whose numbers are codes."),
    option(
        "--dates",
        metavar="NAME=ORDER",
        multiple=True,
        help="Dates as dmy, mdy, ymd, unix, excel or clock. Repeatable.",
    ),
    option("--scale", metavar="LOW..HIGH", help="The rating scale."),
    tables,
    reordering,
)


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise CcpError(
            f"ccp {extra} needs {error.name}, from the {extra} extra. In the checkout of "
            f'ccp-rules, run: pip install ".[{extra}]"'
        ) from None


def one_from_stdin(*paths: str | None, **options: Any) -> None:
    given = [
        *paths,
        *(path for flag in ("ratings", "items", "users") for path in options.get(flag, ())),
    ]
    if given.count("-") > 1:
        raise FileError("only one input can be - (standard input)")
