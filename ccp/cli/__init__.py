"""The command line: a module for each verb, each a thin layer over the Python API."""

from __future__ import annotations

import atexit
import gc
import io
import os
import signal
import sys
from importlib import import_module

import click

from ccp import errors
from ccp.cli.output import say
from ccp.errors import CcpError, RuleError, did_you_mean

VERBS = "eval mine recommend check fmt show test diff benchmark serve lsp".split()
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

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        assert command
        # Of a flag that is given twice, click would keep the last value without a word.
        given = command.make_parser(
            click.Context(command, ctx, name, resilient_parsing=True)
        ).parse_args([*rest])[2]
        for flag in given:
            takes_one = isinstance(flag, click.Option) and not (flag.multiple or flag.is_flag)
            if takes_one and given.count(flag) > 1:
                hint = "; separate its values with commas" if "," in (flag.metavar or "") else ""
                ctx.fail(f"{flag.opts[-1]} is given more than once{hint}")
        return name, command, rest


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ccp-rules", message="ccp %(version)s")
def ccp() -> None:
    """Write, mine and evaluate contextual conditional preferences."""


def run(arguments: list[str]) -> int:
    """The exit status: 0 done, 1 a finding, 2 could not run."""
    wording, given = errors.on_command_line.set(True), errors.arguments.set(arguments)
    try:
        status = int(ccp(arguments, prog_name="ccp", standalone_mode=False) or 0)
        sys.stdout.flush()
        return status
    except click.Abort:
        return INTERRUPTED
    except click.ClickException as error:
        from ccp.io.files import without_passwords

        error.show(shown := io.StringIO())
        sys.stderr.write(without_passwords(shown.getvalue()))
    except CcpError as error:
        if isinstance(error, RuleError) and error.problems[0].line:
            print(error, file=sys.stderr)
        else:
            say(f"error: {error}")
    except MemoryError:
        say("error: not enough memory for this input")
    except OSError as error:
        # Files report their own faults, so this is standard output's.
        say(f"error: cannot write {error.filename or 'the output'}: {error.strerror}")
    finally:
        errors.on_command_line.reset(wording)
        errors.arguments.reset(given)
    return COULD_NOT_RUN


def main() -> None:
    # Our matrices are small: more BLAS threads only add start-up time and contention.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A run makes many objects and next to no cycles.
    gc.set_threshold(200_000)
    # Once it has seen a block this large freed, glibc reuses the memory of smaller arrays instead
    # of asking the system anew for each (the dynamic threshold of mallopt(3)).
    bytes(31 << 20)
    # Like other Unix tools, end quietly when the reader of a pipe has had enough.
    is_service = sys.argv[1:2] == ["serve"]
    if hasattr(signal, "SIGPIPE") and not is_service:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Buffered even under PYTHONUNBUFFERED: a raw stream takes a short write for a whole one.
    raw = io.FileIO(1, "w", closefd=False)
    sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), line_buffering=raw.isatty())
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    status = None

    # Registered first, this runs after the libraries' own clean-up. It spares Python taking every
    # object apart, which is up to a tenth of a short run.
    @atexit.register
    def leave() -> None:
        if status is not None and not is_service:
            os._exit(status)

    status = run(sys.argv[1:])
    raw.close()  # what could not be written is not tried again at exit
    sys.exit(status)
