from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from ccp.cli import options as o
from ccp.cli import output

if TYPE_CHECKING:
    from ccp.authoring.listing import Listing

LONGEST_RULE = 220
# A longer listing is searched rather than read, so each sentence stays on one line.
MOST_WRAPPED = 1000


@click.command()
@click.argument("rules")
@click.option("--user", metavar="ID", help="This user's own rules.")
@click.option("--general", is_flag=True, help="The general rules; with --user, both.")
@click.option(
    "--context", metavar="NAME[=VALUE]", multiple=True, help="Rules for this context. Repeatable."
)
@click.option("--attribute", metavar="NAME[=VALUE]", help="Rules over this attribute.")
@click.option("--kind", "kinds", metavar="A,B", help="Of constraint, rule, theme, ranking, link.")
@click.option("--search", metavar="TERMS", help="Rules with all of these: NAME=VALUE, or words.")
@click.option("--labels", metavar="TABLE", help="Names for codes: column, value, label.")
@o.formats("json", "csv")
@o.ratings
@o.tables
def command(
    rules: str,
    user: str | None,
    general: bool,
    context: Sequence[str],
    attribute: str | None,
    kinds: str | None,
    search: str | None,
    labels: str | None,
    form: str,
    **tables: Any,
) -> None:
    """Read rules in plain English, strongest first. Tables give the titles of items."""
    from ccp.authoring.labels import read_labels, read_titles
    from ccp.authoring.listing import Listed, listing
    from ccp.language.parser import load
    from ccp.rules.settings import names

    o.one_from_stdin(rules, labels, **tables)
    with output.working("Reading"):
        read = load(rules)
        found = listing(
            read,
            user=user,
            general=general,
            context=context,
            attribute=attribute,
            kinds=names(kinds or ""),
            search=search,
            labels=read_labels(labels) if labels else None,
            titles=read_titles(read, **tables) if tables["items"] or tables["ratings"] else None,
        )
    if form == "json":
        output.write_json([entry._asdict() for entry in found])
    elif form == "csv":
        output.write_csv(Listed._fields, found)
    else:
        output.write_lines(list(_lines(found))[1:])
    if not found:
        hint = "; --general adds those for everyone" if user and not general else ""
        output.note([f"no rule matches{hint}"])


def _lines(found: Listing) -> Iterator[str]:
    from ccp.language.printer import one_line

    room = output.width() if len(found) <= MOST_WRAPPED else sys.maxsize
    for line in found.lines:
        rule = one_line(line)
        if len(rule) > LONGEST_RULE:
            rule = one_line(line, most=3)
        remark = line.remark
        yield ""
        yield from output.wrapped(found.reading(line), 0, room)
        yield from output.wrapped(
            f"  line {line.line}: {rule}{remark and f'  # {remark}'}", 4, room
        )
