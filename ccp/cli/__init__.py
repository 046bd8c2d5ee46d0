"""The command line: a module for each verb, each a thin layer over the Python API."""

from __future__ import annotations

import gc
import io
import os
import signal
import sys
from importlib import import_module

import click

from ccp.cli.output import say
from ccp.errors import CcpError, RuleError, did_you_mean

VERBS = ["eval", "mine", "recommend", "check", "fmt", "show", "test", "benchmark", "serve"]
COULD_NOT_RUN, INTERRUPTED = 2, 130


class _Verbs(click.Group):
    """Only the verb that is asked for is imported."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return VERBS

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in VERBS:
            ctx.fail(f'there is no command "{name}"{did_you_mean(name, VERBS)}')
        command: click.Command = import_module(f"ccp.cli.{name}").command
        return command


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ccp-rules", message="ccp %(version)s")
def ccp() -> None:
    """Write, mine and evaluate contextual conditional preferences."""


def run(arguments: list[str]) -> int:
    """The exit status: 0 done, 1 a finding, 2 could not run."""
    try:
        return int(ccp(arguments, prog_name="ccp", standalone_mode=False) or 0)
    except click.Abort:
        return INTERRUPTED
    except click.ClickException as error:
        error.show()
    except CcpError as error:
        if isinstance(error, RuleError) and error.problems[0].line:
            print(error, file=sys.stderr)
        else:
            say(f"error: {error}")
    except MemoryError:
        say("error: not enough memory for this input")
    return COULD_NOT_RUN


def main() -> None:
    # Our matrices are small: more BLAS threads only add start-up time and contention.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A run makes many objects and next to no cycles.
    gc.set_threshold(200_000)
    # Like other Unix tools, end quietly when the reader of a pipe has had enough.
    if hasattr(signal, "SIGPIPE") and sys.argv[1:2] != ["serve"]:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    status = run(sys.argv[1:])
    gc.freeze()  # nothing is worth collecting on the way out
    sys.exit(status)
