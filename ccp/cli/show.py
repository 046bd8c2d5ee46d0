from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ccp.cli import options as o
from ccp.cli import output

if TYPE_CHECKING:
    from ccp.authoring.listing import Listed

LONGEST_RULE = 220


def command(
    rules: o.Rules,
    user: Annotated[str | None, Option(metavar="ID", help="This user's own rules.")] = None,
    general: Annotated[
        bool, Option("--general", help="The general rules; with --user, both.")
    ] = False,
    context: Annotated[
        list[str] | None, Option(metavar="NAME[=VALUE]", help="Rules for this context. Repeatable.")
    ] = None,
    attribute: Annotated[
        str | None, Option(metavar="NAME", help="Rules over this attribute.")
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="TABLE", help="Names for codes: column, value, label.")
    ] = None,
    form: o.AnyFormat = o.Format.text,
) -> None:
    """Read rules in plain English, strongest first."""
    from ccp.authoring.english import read_labels
    from ccp.authoring.listing import Listed, listing
    from ccp.language.parser import load

    o.one_from_stdin(rules, labels)
    with output.working("Reading"):
        names = read_labels(labels) if labels else None
        found = listing(
            load(rules),
            user=user,
            general=general,
            context=context or (),
            attribute=attribute,
            labels=names,
        )
    if form == o.Format.json:
        output.write_json([entry._asdict() for entry in found])
    elif form == o.Format.csv:
        output.write_csv(Listed._fields, found)
    else:
        output.write_lines(list(_lines(found))[1:])
    if not found:
        output.note(
            [
                "no rule matches"
                + ("; --general adds the rules for everyone" if user and not general else "")
            ]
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
