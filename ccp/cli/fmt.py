from __future__ import annotations

import sys

import click

from ccp.cli import options as o
from ccp.cli import output
from ccp.errors import FileError


@click.command()
@click.argument("rules")
@click.option("--write", is_flag=True, help="Replace the file.")
@click.option("--check", is_flag=True, help="Only say whether the file is formatted.")
@o.ascii
@o.formats("json")
def command(rules: str, write: bool, check: bool, ascii: bool, form: str) -> bool:
    """Put rules in the canonical layout."""
    from ccp.authoring.formatting import formatted
    from ccp.io import files

    if write and (check or rules == "-" or rules.endswith(".gz")):
        raise FileError("--write needs a plain file, and does not go with --check")
    name = files.display_name(rules)
    with output.working("Formatting"):
        data = files.read_bytes(rules, files.MAX_TEXT_BYTES)
        text = files.decode(data, name)
        if write:
            files.refuse_mixed_encodings(data, name)
        result = formatted(text, name, ascii=ascii)
    # Git on Windows checks files out with CRLF; that is no reason to fail a check.
    changed = result != (text.replace("\r\n", "\n") if check else text)
    if write and changed:
        files.write_atomically(rules, result, replacing=data)
    if form == "json":
        output.write_json({"file": name, "changed": changed, "text": result})
    elif check and changed:
        print(f"{name} is not formatted; --write in place of --check mends that", file=sys.stderr)
    elif not (check or write):
        sys.stdout.write(result)
    return check and changed
