from __future__ import annotations

import os
from typing import Any

import click

from ccp.cli import options as o
from ccp.cli import output
from ccp.errors import CcpError, FileError


@click.command(epilog="If CCP_TOKEN is set, clients must send it as a bearer token.")
@click.argument("rules")
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen (127.0.0.1).")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="N",
    help="8000; 0 picks a free one.",
)
@click.option("--store", metavar="FILE_OR_URL", help="Keep the ratings that clients send here.")
@click.option(
    "--workers", type=click.IntRange(1, 64), default=1, metavar="N", help="Processes (1)."
)
@click.option("--workbench/--no-workbench", default=None, help="By default, only on loopback.")
@click.option("--edit", is_flag=True, help="Let the workbench save the rule file.")
@click.option(
    "--proxy-authenticates", is_flag=True, help="Something in front does, so need no token."
)
@o.evaluating
def command(
    rules: str,
    host: str,
    port: int,
    store: str | None,
    workers: int,
    workbench: bool | None,
    edit: bool,
    proxy_authenticates: bool,
    **options: Any,
) -> None:
    """Answer over HTTP, with a workbench for the rules."""
    with o.needing("serve"):
        from ccp.server.access import is_loopback
        from ccp.server.app import has_workbench
        from ccp.server.processes import Setup, Worker, serve
        from ccp.server.store import is_same

    if rules == "-":
        raise FileError("serve needs a rule file that it can watch, not standard input")
    o.one_from_stdin(**options)
    if (token := os.environ.get("CCP_TOKEN")) is not None and not token.strip():
        raise CcpError("CCP_TOKEN is set, but empty")
    if not (token or is_loopback(host) or proxy_authenticates):
        raise CcpError(
            f"on {host}, anyone who can reach the server could use it. Set CCP_TOKEN to a secret "
            "that clients must send, or add --proxy-authenticates if something in front checks them"
        )
    if edit and not has_workbench(host, workbench):
        raise CcpError("--edit needs the workbench; add --workbench")
    if store is not None and any(is_same(store, table) for table in options["ratings"]):
        raise CcpError("the store is history already; leave it out of --ratings")
    token = token and token.strip()
    with output.working("Loading"):
        first = Worker(Setup(rules, host, port, workbench, edit, store, workers, token, options))
    output.note(first.live.current.model.notes)
    serve(first)
