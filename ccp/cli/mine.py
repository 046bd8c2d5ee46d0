from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click

from ccp.cli import options as o
from ccp.cli import output


@click.command()
@click.argument("tables", nargs=-1, required=True, metavar="TABLE...")
@click.option("-o", "--output", "out", metavar="RULES", help="Write here, not to standard output.")
@click.option(
    "--for",
    "purpose",
    type=click.Choice(["ratings", "lists", "both"], False),
    help="By default, all that the table allows.",
)
@click.option("--keep", metavar="RULES", help="Carry over this file's hand-written lines.")
@click.option(
    "--max-rules", type=click.IntRange(0), metavar="N", help="Keep the N most useful general rules."
)
@click.option(
    "--max-links", type=click.IntRange(0), metavar="N", help="Link an item to N others (40)."
)
@click.option("--individual", metavar="A,B", help="Write individual rules for these users only.")
@click.option("--no-individual", is_flag=True, help="Write no individual rules.")
@o.method
@o.ascii
@o.mining
def command(
    tables: tuple[str, ...],
    out: str | None,
    keep: str | None,
    individual: str | None,
    ascii: bool,
    **options: Any,
) -> None:
    """Learn rules from ratings, or from a log of choices."""
    from ccp.io import files
    from ccp.language.parser import load
    from ccp.language.printer import dumps
    from ccp.mining.api import mine_report
    from ccp.mining.provenance import guard

    o.one_from_stdin(*tables, keep, **options)
    out = None if out == "-" else out
    with output.working("Reading") as step:
        kept = None if keep is None else load(keep)
        # Before the work, to fail early, and again after it: someone may be editing the file.
        guarded = _content(out)
        if out:
            guard(out, kept)
        report = mine_report(
            tables, keep=kept, individual=individual or True, progress=step, **options
        )
        text = dumps(report.rules, ascii=ascii, as_typed=True)
        if out:
            if _content(out) != guarded:
                guard(out, kept)
            files.write_atomically(out, text)
    if not out:
        print(text, end="", flush=True)
    print(f"{report} into {out}" if out else report, file=sys.stderr)


def _content(path: str | None) -> bytes | None:
    from ccp.io import files

    return files.read_bytes(path, files.MAX_TEXT_BYTES) if path and Path(path).is_file() else None
