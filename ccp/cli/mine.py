from __future__ import annotations

import sys
from typing import Annotated

from typer import Option

from ccp.cli import options as o
from ccp.cli import output


def command(
    table: o.Table,
    out: Annotated[
        str | None,
        Option("--output", "-o", metavar="RULES", help="Write here, not to standard output."),
    ] = None,
    context: o.Context = None,
    attributes: o.Attributes = None,
    items: o.Items = None,
    users: o.Users = None,
    method: o.Method = None,
    keep: Annotated[
        str | None,
        Option(
            metavar="RULES", help="Carry over this file's hand-written lines, and mine the rest."
        ),
    ] = None,
    max_rules: Annotated[
        int | None, Option(min=0, metavar="N", help="Keep the N most useful general rules.")
    ] = None,
    individual: Annotated[
        str | None, Option(metavar="A,B", help="Write individual rules for these users only.")
    ] = None,
    no_individual: Annotated[
        bool, Option("--no-individual", help="Write no individual rules.")
    ] = False,
    quantities: o.Quantities = "",
    categories: o.Categories = "",
    dates: o.Dates = None,
    scale: o.Scale = None,
    similarity: o.Similarity = None,
    fallback: o.Fallback = None,
    unknown: o.Unknown = None,
    ascii: Annotated[bool, Option("--ascii", help="Write and, in, over.")] = False,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    columns: o.Columns = None,
    user_column: o.UserColumn = None,
    item_column: o.ItemColumn = None,
    rating_column: o.RatingColumn = None,
) -> None:
    """Learn rules from a table of ratings."""
    from ccp import files
    from ccp.language.parser import load
    from ccp.language.printer import dumps
    from ccp.mining.api import mine_report
    from ccp.mining.provenance import guard

    o.one_from_stdin(table, keep, items, users)
    out = None if out == "-" else out
    with output.working("Reading") as step:
        kept = None if keep is None else load(keep)
        # Before the work, to fail early, and again after it: someone may be editing the file.
        if out:
            guard(out, kept)
        report = mine_report(
            table,
            items=items,
            users=users,
            keep=kept,
            max_rules=max_rules,
            individual=False if no_individual else individual or True,
            quantities=quantities,
            categories=categories,
            encoding=encoding,
            sheet=sheet,
            progress=step,
            context=context,
            attributes=attributes,
            method=method,
            scale=scale,
            similarity=similarity,
            fallback=fallback,
            unknown=unknown,
            header=columns,
            timestamp=o.timestamps(dates),
            roles=o.roles(user_column, item_column, rating_column),
        )
        text = dumps(report.rules, ascii=ascii, as_typed=True)
        if out:
            guard(out, kept)
            files.write_atomically(out, text)
    if not out:
        sys.stdout.write(text)
    print(f"{report} into {out}" if out else report, file=sys.stderr)
