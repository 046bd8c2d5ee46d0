"""The command line: a module for each verb, each a thin layer over the Python API."""

from __future__ import annotations

import gc
import io
import os
import sys
from importlib import import_module

VERBS = ("eval", "mine", "recommend", "check", "fmt", "show", "test", "benchmark", "serve")
COULD_NOT_RUN = 2


def main() -> None:
    # Our matrices are small: more BLAS threads only add start-up time and contention.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A short run makes many objects and next to no cycles.
    gc.set_threshold(200_000)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # nothing is worth collecting on the way out


def run(arguments: list[str]) -> int:
    import typer

    from ccp.errors import CcpError, RuleError

    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback(invoke_without_command=True)
    def ccp(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
        """Write, mine and evaluate contextual conditional preferences."""
        if version:
            from importlib import metadata

            print("ccp", metadata.version("ccp-rules"))

    # Only the verb that is asked for is imported.
    for verb in [verb for verb in VERBS if verb in arguments[:1]] or VERBS:
        app.command(verb)(import_module(f"ccp.cli.{verb}").command)
    try:
        app(arguments, prog_name="ccp")
    except SystemExit as done:
        return int(done.code or 0)
    except CcpError as error:
        is_located = isinstance(error, RuleError) and error.problems[0].line
        print(error if is_located else f"error: {error}", file=sys.stderr)
    except MemoryError:
        print("error: not enough memory for this input", file=sys.stderr)
    return COULD_NOT_RUN
