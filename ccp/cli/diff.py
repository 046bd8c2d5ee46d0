from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from ccp.cli import options as o
from ccp.cli import output
from ccp.errors import counted

if TYPE_CHECKING:
    from ccp.authoring.changes import Change
    from ccp.authoring.effect import Effect, Standing

# Of each subject, and of items.
MOST_CHANGES, MOST_ITEMS = 8, 5


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--all", "in_full", is_flag=True, help="List every change.")
@click.option("-n", default=10, metavar="N", help="The length of the lists to compare; default 10.")
@click.option(
    "--sample", default=1000, metavar="N", help="The most users to compare; default 1000."
)
@click.option("--user", metavar="ID", help="Also show this user's list.")
@click.option(
    "--context", metavar="NAME=VALUE", multiple=True, help="The context of that list. Repeatable."
)
@o.formats("json")
@o.ratings
@o.tables
def command(
    old: str,
    new: str,
    in_full: bool,
    user: str | None,
    context: Sequence[str],
    form: str,
    **options: Any,
) -> bool:
    """Compare what two rule files mean, and with tables, the lists that they give."""
    from ccp.authoring.diff import diff

    o.one_from_stdin(old, new, **options)
    if not all("=" in entry for entry in context):
        raise click.BadParameter("expected NAME=VALUE", param_hint="--context")
    query = {"user": user, "context": dict(entry.split("=", 1) for entry in context)}
    with output.counting("Comparing") as progress:
        found = diff(
            old, new, query=query if user or context else None, progress=progress, **options
        )
    if form == "json":
        output.write_json(found.to_dict())
    elif found:
        lines = list(_changes(found.changes, found.summary, in_full))
        output.write_lines([*lines, *(_effect(found.effect) if found.effect else ())][1:])
    output.note(found.effect.notes if found.effect else ())
    return bool(found)


def _changes(changes: Sequence[Change], summary: Sequence[str], in_full: bool) -> Iterator[str]:
    from ccp.authoring.changes import SUBJECTS

    groups = filter(None, ([c for c in changes if c.subject == subject] for subject in SUBJECTS))
    for heading, group in zip(summary, groups, strict=True):
        shown = group if in_full else group[:MOST_CHANGES]
        yield from ("", heading)
        for change in shown:
            yield from _change(change)
        if len(shown) < len(group):
            yield f"  and {len(group) - len(shown):,} more; --all lists them"


def _change(change: Change) -> Iterator[str]:
    from ccp.language.printer import one_line

    rule, summary = one_line(change.statement, most=4), change.summary
    owner = f"[{change.section}] " if change.section.startswith("user") else ""
    place = f" ({'line' if change.new else 'old line'} {change.line})" if change.line else ""
    yield from output.wrapped(f"  {change.kind:<9}{owner}{rule}{place}", 13)
    if summary:
        yield from output.wrapped(" " * 11 + summary, 13)


def _effect(effect: Effect) -> Iterator[str]:
    if not effect.known_users:
        whose = f"a stranger's top {effect.n} {'changes' if effect.changed else 'stays the same'}"
    else:
        whose = (
            f"the top {effect.n} changes for {effect.changed:,} of {counted(effect.users, 'user')}"
        )
        whose += (
            f", a sample of {effect.known_users:,}" if effect.users < effect.known_users else ""
        )
    yield from ("", f"Effect: {whose}")
    if effect.changed:
        rows = [
            (
                "  " + (", ".join(f"{k}={v}" for k, v in context.items()) or "no context"),
                counted(changed, "list"),
                f"{replaced:.1f} items replaced on average"
                if replaced
                else "in order only" * bool(changed),
            )
            for context, changed, replaced in effect.contexts
        ]
        yield from output.aligned(rows, right=[1])
    for heading, items in ("Gain most", effect.gained), ("Lose most", effect.lost):
        if items:
            yield from ("", f"{heading}, in lists before and after:", *_table(items[:MOST_ITEMS]))
    if effect.chosen:
        yield from ("", "The chosen list, by rank before and after:", *_table(effect.chosen))


def _table(items: Sequence[Standing]) -> Iterator[str]:
    def figure(count: int | None) -> str:
        return "-" if count is None else f"{count:,}"

    rows = [("", figure(e.old), "→", figure(e.new), str(e.title or e.item)) for e in items]
    return output.aligned(rows, right=[1, 3])
