from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from ccp.cli import options as o
from ccp.cli import output

if TYPE_CHECKING:
    from ccp.authoring.evidence import Evidence


def command(
    rules: o.Rules,
    ratings: Annotated[
        str | None, Option(metavar="TABLE", help="Also measure each rule against these ratings.")
    ] = None,
    items: o.Items = None,
    users: o.Users = None,
    strict: Annotated[bool, Option("--strict", help="Warnings are findings too.")] = False,
    form: o.TextOrJson = o.PlainFormat.text,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
) -> None:
    """Find mistakes in rules, and ask the ratings about them."""
    from ccp import files
    from ccp.authoring.check import check

    o.one_from_stdin(rules, ratings, items, users)
    with output.working("Checking"):
        found = check(
            files.read_text(rules),
            ratings,
            items,
            users,
            file=files.display_name(rules),
            encoding=encoding,
            sheet=sheet,
        )
    if form == o.PlainFormat.json:
        problems = [problem._asdict() for problem in found.problems]
        output.write_json(
            {
                "ok": not found.fails(strict),
                "problems": problems,
                "evidence": [e.to_dict() for e in found.evidence],
            }
        )
    else:
        output.write_lines(_verdicts(found.evidence))
        sys.stderr.write("".join(f"{problem}\n" for problem in found.problems))
    raise Exit(found.fails(strict))


def _verdicts(evidence: Sequence[Evidence]) -> Iterator[str]:
    from ccp.errors import counted
    from ccp.language.printer import one_line

    for entry in evidence:
        owner = f"[user {entry.rule.user}] " if entry.rule.user else ""
        yield from output.wrapped(
            f"line {entry.rule.line}: {owner}{one_line(entry.claim, most=4)}", 4
        )
        gap = "" if entry.gap is None else f", gap {entry.gap:+.2f}"
        interval = " (95%: {:+.2f} to {:+.2f})".format(*entry.interval) if entry.interval else ""
        yield f"  {entry.verdict}: {counted(entry.ratings, 'rating')}{gap}{interval}"
