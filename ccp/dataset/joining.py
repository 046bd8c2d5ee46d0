"""The column on which a side table is joined to the ratings."""

from __future__ import annotations

from collections.abc import Sequence

from ccp.dataset import vocabulary
from ccp.dataset.schema import Schema
from ccp.errors import TableError, listed, printable
from ccp.io import names
from ccp.io.table import Column, Table, text
from ccp.rules.values import key


def id_column(side: Table, role: str, schema: Schema, rated: Column | None) -> Column:
    """The column with the role's name, unless another plainly holds the `rated` ids."""
    found = names.candidates(side.names, role, schema.roles) or ["id"]
    named = [side.columns[name] for name in map(key, found) if name in side.columns]
    with_ids = [
        c
        for c in side.columns.values()
        if vocabulary.names_an_id(c.name) or names.role_of(c.name) == role
    ]
    if rated is None or not len(side):
        # With nothing to compare, an id under another name must at least come first.
        first = [column for column in with_ids if [column.name] == side.names[:1]]
        if len(named or first) == 1:
            return (named or first)[0]
        if column := names.column_for(side, role, schema.roles):
            return column
        raise names.lacking(side, role, schema.roles)
    if len(named) == len(with_ids) == 1:
        return named[0]
    wanted = set(rated.cells)

    def share(column: Column) -> float:
        """Of the rated ids, or of its own if it has fewer."""
        held = set(map(text, column.cells)) - {""}
        return len(held & wanted) / max(1, min(len(held), len(wanted)))

    def count(column: Column) -> int:
        return len(wanted.intersection(map(text, column.cells)))

    # Small numbers in any column pass for ids, so those that are named as ids have the first say.
    for columns in named, with_ids, [] if named else list(side.columns.values()):
        fitting = [
            c
            for c in columns
            if share(c) >= 0.5
            and (columns is named or 2 * len(c.cells) > min(len(side) / 5, len(wanted)))
        ]
        if fitting:
            return max(fitting, key=lambda column: (count(column), bool(column.name)))
    if named:
        return max(named, key=count)
    some = printable(listed([str(cell)[:30] for cell in rated.cells[:3]], "or"))
    raise TableError(
        f"{side.name} cannot be joined: none of its columns ({listed(side.names)}) holds the "
        f"{role}s of the ratings, such as {some}"
    )


def shared_item_column(ratings: Table, items: Sequence[Table], schema: Schema) -> str | None:
    """The id that the ratings share with a table of items, where that is the better name.

    It is, if the ratings have no usual one, or have `asin` beside the table's `parent_asin`.
    """
    usual = [key(name) for name in names.candidates(ratings.names, "item", schema.roles)]
    if "item" in schema.roles or any(name in side.columns for name in usual for side in items):
        return None
    shared = [
        column.name
        for name, column in ratings.columns.items()
        if vocabulary.names_an_id(column.name)
        and not (names.role_of(name) or schema.knows(name))
        and any(name in side.columns for side in items)
        and (not usual or name.endswith(tuple(usual)))
    ]
    return shared[0] if len(shared) == 1 else None
