from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from ccp.cli import options as o
from ccp.cli import output

if TYPE_CHECKING:
    from ccp.authoring.listing import Listed

LONGEST_RULE = 220


@click.command()
@click.argument("rules")
@click.option("--user", metavar="ID", help="This user's own rules.")
@click.option("--general", is_flag=True, help="The general rules; with --user, both.")
@click.option(
    "--context", metavar="NAME[=VALUE]", multiple=True, help="Rules for this context. Repeatable."
)
@click.option("--attribute", metavar="NAME[=VALUE]", help="Rules over this attribute.")
@click.option("--labels", metavar="TABLE", help="Names for codes: column, value, label.")
@o.formats("json", "csv")
def command(rules: str, labels: str | None, form: str, **filters: Any) -> None:
    """Read rules in plain English, strongest first."""
    from ccp.authoring.english import read_labels
    from ccp.authoring.listing import Listed, listing
    from ccp.language.parser import load

    o.one_from_stdin(rules, labels)
    with output.working("Reading"):
        names = read_labels(labels) if labels else None
        found = listing(load(rules), labels=names, **filters)
    if form == "json":
        output.write_json([entry._asdict() for entry in found])
    elif form == "csv":
        output.write_csv(Listed._fields, found)
    else:
        output.write_lines(list(_lines(found))[1:])
    if not found:
        own_only = filters["user"] and not filters["general"]
        output.note(
            ["no rule matches" + ("; --general adds those for everyone" if own_only else "")]
        )


def _lines(found: Sequence[Listed]) -> Iterator[str]:
    for entry in found:
        rule = entry.rule if len(entry.rule) <= LONGEST_RULE else entry.rule[:60] + "…"
        remark = entry.comment.partition("[mined ")[0].strip()
        yield ""
        yield from output.wrapped(entry.reading, 0)
        yield from output.wrapped(
            f"  line {entry.line}: {rule}" + (f"  # {remark}" if remark else ""), 4
        )
