from __future__ import annotations

import sys
from typing import Annotated

from typer import Exit, Option

from ccp.cli import options as o
from ccp.cli import output
from ccp.errors import FileError


def command(
    rules: o.Rules,
    write: Annotated[bool, Option("--write", help="Replace the file.")] = False,
    check: Annotated[
        bool, Option("--check", help="Only say whether the file is formatted.")
    ] = False,
    ascii: Annotated[bool, Option("--ascii", help="Write and, in, over.")] = False,
    form: o.TextOrJson = o.PlainFormat.text,
) -> None:
    """Put rules in the canonical layout."""
    from ccp import files
    from ccp.authoring.formatting import formatted

    if write and (check or rules == "-" or rules.endswith(".gz")):
        raise FileError("--write needs a plain file, and does not go with --check")
    name = files.display_name(rules)
    with output.working("Formatting"):
        text = files.read_text(rules)
        result = formatted(text, name, ascii=ascii)
    # Git on Windows checks files out with CRLF; that is no reason to fail a check.
    changed = result != (text.replace("\r\n", "\n") if check else text)
    if write and changed:
        files.write_atomically(rules, result)
    if form == o.PlainFormat.json:
        output.write_json({"file": name, "changed": changed, "text": result})
    elif check and changed:
        print(f"{name} is not formatted; ccp fmt --write mends that", file=sys.stderr)
    elif not (check or write):
        sys.stdout.write(result)
    raise Exit(check and changed)
