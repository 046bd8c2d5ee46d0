from __future__ import annotations

from typing import Annotated

from typer import Argument, Option

from ccp.cli import options as o
from ccp.cli import output
from ccp.errors import FileError


def command(
    rules: Annotated[str, Argument(metavar="RULES", help="A .ccp file. Edits are picked up.")],
    ratings: o.Ratings = None,
    items: o.Items = None,
    users: o.Users = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8000,
    workbench: Annotated[
        bool | None,
        Option("--workbench/--no-workbench", help="Default: only on loopback.", show_default=False),
    ] = None,
    method: o.Method = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
) -> None:
    """Answer over HTTP, with a workbench for the rules."""
    with o.needing("serve"):
        from ccp.server.app import serve
        from ccp.server.live import Live

    if rules == "-":
        raise FileError("serve needs a rule file that it can watch, not standard input")
    o.one_from_stdin(ratings, items, users)
    with output.working("Loading"):
        live = Live(
            rules,
            ratings=ratings,
            items=items,
            users=users,
            method=method,
            encoding=encoding,
            sheet=sheet,
        )
    output.note(live.current.model.notes)
    serve(live, host, port, workbench)
