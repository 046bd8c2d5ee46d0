from __future__ import annotations

import os
import sys
from typing import Any

import click

from ccp.cli import options as o
from ccp.errors import FileError


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some editors add it
@o.ratings
@o.tables
@o.ascii
def command(ascii: bool, **options: Any) -> None:
    """Help an editor with rule files, as a language server."""
    with o.needing("lsp"):
        from ccp.lsp.server import server

    if "-" in (*options["ratings"], *options["items"], *options["users"]):
        raise FileError("lsp talks to the editor on standard input, so no table can be -")
    server.flags, server.ascii = options, ascii
    # A keystroke must not wait for the thread that checks the whole file.
    sys.setswitchinterval(0.0005)
    # The server closes the stream that it writes to.
    server.start_io(stdout=os.fdopen(sys.stdout.fileno(), "wb", closefd=False))
