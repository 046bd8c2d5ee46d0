from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from ccp.cli import options as o
from ccp.cli import output

if TYPE_CHECKING:
    from ccp.authoring.evidence import Evidence


@click.command()
@click.argument("rules")
@click.option("--strict", is_flag=True, help="Warnings are findings too.")
@o.formats("json")
@o.ratings
@o.tables
def command(rules: str, strict: bool, form: str, **options: Any) -> bool:
    """Find mistakes in rules, and ask the tables about them."""
    from ccp.authoring.check import check
    from ccp.io import files

    o.one_from_stdin(rules, **options)
    with output.working("Checking"):
        found = check(files.read_text(rules), file=files.display_name(rules), **options)
    if form == "json":
        output.write_json({"ok": not found.fails(strict), **found.to_dict()})
    else:
        output.write_lines(_verdicts(found.evidence))
        sys.stderr.write("".join(f"{problem}\n" for problem in found.problems))
    return found.fails(strict)


def _verdicts(evidence: Sequence[Evidence]) -> Iterator[str]:
    from ccp.language.printer import one_line

    for entry in evidence:
        owner = f"[user {entry.rule.user}] " if entry.rule.user else ""
        yield from output.wrapped(
            f"line {entry.rule.line}: {owner}{one_line(entry.claim, most=4)}", 4
        )
        yield f"  {entry.summary}"
