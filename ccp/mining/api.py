"""From tables to a rule file's content."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from ccp.dataset.dataset import Dataset
from ccp.dataset.schema import Schema
from ccp.dataset.sources import Sources, options_for
from ccp.dataset.survey import survey
from ccp.engine.reorder import DEFAULT_FALLBACK, DEFAULT_SIMILARITY
from ccp.errors import RuleError, TableError, did_you_mean
from ccp.io import files
from ccp.io.reader import TableLike, Tables, read_table
from ccp.io.table import Table
from ccp.language.parser import load
from ccp.mining import layout
from ccp.mining.keeping import Kept
from ccp.mining.miner import mine_rows
from ccp.mining.report import Report
from ccp.mining.scale import with_scale
from ccp.rules.ruleset import RuleSet, by_key
from ccp.rules.settings import Settings, names
from ccp.rules.values import key


def mine(ratings: TableLike, **options: Any) -> RuleSet:
    """Mine rules from a path, a data frame or a list of dicts. Options are `mine_report`'s."""
    return mine_report(ratings, **options).rules


def mine_report(
    ratings: TableLike,
    *,
    items: TableLike | None = None,
    users: TableLike | None = None,
    keep: RuleSet | files.PathLike | None = None,
    max_rules: int | None = None,
    individual: bool | Iterable[object] = True,
    quantities: Iterable[str] = (),
    categories: Iterable[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
    progress: Callable[[str], object] = lambda step: None,
    **declarations: Any,
) -> Report:
    """Mine rules, and say what was read and found.

    `items` and `users` are side tables. `keep` has hand-written rules to carry over.
    `max_rules` limits the general rules; `individual` is True, False or the users who get rules.
    `quantities` and `categories` settle doubtful columns. Any declaration can be given by name:
    `context=["mood"]`, `attributes=["genre"]`, `method="reorder"`, `roles={"rating": "stars"}`.
    """
    if max_rules is not None and max_rules < 0:
        raise RuleError("max_rules cannot be negative")
    earlier = keep if isinstance(keep, RuleSet) else RuleSet() if keep is None else load(keep)
    kept = Kept.of(earlier, declarations)
    settings = kept.settings
    if both := by_key(settings.context).keys() & by_key(settings.attributes).keys():
        raise RuleError(f'"{min(both)}" cannot be both a context and an attribute')

    progress("Reading the tables")
    schema = Schema(settings, kept.rules)
    tables = Tables.read(ratings, items, users, options_for(schema, encoding, sheet))
    table = read_table(tables.ratings)
    _require_named(table, declarations.get("roles") or {})
    sources = Sources.of(tables, settings)
    assert sources.ratings
    rated = sources.ratings
    if misplaced := sources.misplaced(schema):
        raise RuleError(next(iter(misplaced.values())))
    quantities = names(quantities)
    plain = [
        *names(categories),
        *(name for name in kept.categories if name not in by_key(quantities)),
    ]
    found = survey(rated, sources.sides, schema, quantities, plain)
    settings = _for_method(with_scale(found.settings, rated))
    dataset = Dataset(Schema(settings, kept.rules), sources)
    rows = dataset.history

    wanted = _wanted(individual, rows.users)
    mined = mine_rows(rows, dataset.schema, kept.rules, max_rules, wanted, progress)
    return Report(
        layout.compose(mined, kept.lines, rows.size),
        table.name,
        rows.size,
        len(rated.user.cells),
        len(rated.item.cells),
        rated.roles,
        found.columns,
        sources.notes() + dataset.lacking(rows, table.name),
        len(mined.general),
        len(mined.individual),
    )


def _require_named(table: Table, roles: Mapping[str, str]) -> None:
    for name in roles.values():
        if key(name) not in table.columns:
            raise TableError(
                f'{table.name} has no column "{name}"{did_you_mean(name, table.names)}'
            )


def _for_method(settings: Settings) -> Settings:
    if settings.method != "reorder":
        return settings._replace(method="weighted")
    similarity = DEFAULT_SIMILARITY if settings.similarity is None else settings.similarity
    return settings._replace(similarity=similarity, fallback=settings.fallback or DEFAULT_FALLBACK)


def _wanted(individual: bool | Iterable[object], known: list[str]) -> Collection[str] | None:
    if isinstance(individual, bool):
        return None if individual else ()
    wanted = set(names(individual))
    if missing := sorted(wanted.difference(known)):
        raise TableError(
            f'no rating is by the user "{missing[0]}"{did_you_mean(missing[0], known)}'
        )
    return wanted
