from __future__ import annotations

from typing import Any

import click

from ccp.cli import options as o
from ccp.cli import output
from ccp.errors import FileError


@click.command()
@click.argument("rules")
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen (127.0.0.1).")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="N",
    help="8000; 0 picks a free one.",
)
@click.option("--workbench/--no-workbench", default=None, help="By default, only on loopback.")
@click.option("--edit", "editable", is_flag=True, help="Let the workbench save the rule file.")
@o.evaluating
def command(rules: str, host: str, port: int, workbench: bool | None, **options: Any) -> None:
    """Answer over HTTP, with a workbench for the rules."""
    with o.needing("serve"):
        from ccp.server.app import serve
        from ccp.server.live import Live

    if rules == "-":
        raise FileError("serve needs a rule file that it can watch, not standard input")
    if options["editable"] and workbench is False:
        raise click.UsageError("--edit needs the workbench, which --no-workbench turns off")
    o.one_from_stdin(**options)
    with output.working("Loading"):
        live = Live(rules, **options)
    output.note(live.current.model.notes)
    serve(live, host, port, workbench)
