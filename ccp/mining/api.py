"""From tables to a rule file's content."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Unpack

from threadpoolctl import threadpool_limits

from ccp.dataset.dataset import Dataset
from ccp.dataset.ratings import Ratings
from ccp.dataset.schema import Schema
from ccp.dataset.sources import Sources
from ccp.dataset.survey import survey
from ccp.engine.reorder import DEFAULT_FALLBACK, DEFAULT_SIMILARITY
from ccp.errors import RuleError, TableError, counted, did_you_mean, option
from ccp.io import files
from ccp.io.reader import TablesLike
from ccp.io.table import Table
from ccp.language.parser import load
from ccp.mining import layout
from ccp.mining.keeping import Kept
from ccp.mining.miner import Mined, mine_rows
from ccp.mining.purpose import decide
from ccp.mining.report import Report
from ccp.mining.scale import with_scale
from ccp.rules.keywords import Declared, Names, as_declarations
from ccp.rules.ruleset import RuleSet, by_key
from ccp.rules.settings import REORDER, Settings, names
from ccp.rules.values import key


class Mining(Declared, total=False):
    """The keywords of `mine` beside the declarations; `mine_report` says what they mean."""

    purpose: str | None
    items: TablesLike
    users: TablesLike
    keep: RuleSet | files.PathLike | None
    max_rules: int | None
    max_links: int | None
    individual: bool | Iterable[object]
    no_individual: bool
    quantities: Names
    categories: Names
    progress: Callable[[str], object]


def mine(ratings: TablesLike, **options: Unpack[Mining]) -> RuleSet:
    """Mine rules from a path, a data frame, a list of dicts, or a list of such tables."""
    return mine_report(ratings, **options).rules


def mine_report(
    ratings: TablesLike,
    *,
    purpose: str | None = None,
    items: TablesLike = None,
    users: TablesLike = None,
    keep: RuleSet | files.PathLike | None = None,
    max_rules: int | None = None,
    max_links: int | None = None,
    individual: bool | Iterable[object] = True,
    no_individual: bool = False,
    quantities: Names = None,
    categories: Names = None,
    progress: Callable[[str], object] = lambda step: None,
    **declared: Unpack[Declared],
) -> Report:
    """Mine rules, and say what was read and found.

    `purpose` is "ratings", "lists" or "both"; by default, all that the table allows.
    `items` and `users` are side tables. `keep` has hand-written rules to carry over.
    `max_rules` limits the general rules, and those under `[ranking]` but for the links, of which
    an item gets `max_links`. `individual` is True, False or the users who get rules.
    `quantities` and `categories` settle doubtful columns. Any declaration can be given by name:
    `context=["mood"]`, `attributes=["genre"]`, `method="reorder"`, `rating_column="stars"`.
    """
    for flag, limit in ("max-rules", max_rules), ("max-links", max_links):
        if limit is not None and limit < 0:
            raise RuleError(f"{option(flag)} cannot be negative")
    earlier = keep if isinstance(keep, RuleSet) else RuleSet() if keep is None else load(keep)
    kept = Kept.of(earlier, declared)
    settings = kept.settings
    if both := by_key(settings.context).keys() & by_key(settings.attributes).keys():
        raise RuleError(f'"{min(both)}" cannot be both a context and an attribute')

    progress("Reading the tables")
    schema = Schema(settings, kept.rules)
    sources = Sources.load(schema, ratings, items, users, declared)
    if not (rated := sources.ratings):
        raise TableError("there is no table to mine")
    _require_named(rated.table, as_declarations(declared).get("roles", {}))
    rated, aim = decide(rated, schema, purpose, kept, declared)
    sources = sources._replace(ratings=rated)
    if misplaced := sources.misplaced(schema):
        raise RuleError(next(iter(misplaced.values())))
    quantities = names(quantities or ())
    plain = [
        *names(categories or ()),
        *(name for name in kept.categories if name not in by_key(quantities)),
    ]
    found = survey(rated, sources.sides, schema, quantities, plain)
    settings = _for_method(found.settings._replace(roles=_roles(found.settings, rated)), aim.method)
    if not aim.is_log:
        settings = with_scale(settings, rated)
    schema = Schema(settings, kept.rules)
    sources = sources.for_mining(schema)
    dataset = Dataset(schema, sources)
    rows = dataset.history.rated()

    if aim.ratings:
        wanted = _wanted(not no_individual and individual, rows.users)
        # The miner shares out its own work, and threads within BLAS would get in its way.
        with threadpool_limits(1, "blas"):
            mined = mine_rows(rows, dataset, kept, max_rules, wanted, progress)
    elif rows.size and settings.mean is None:
        mined = Mined(settings._replace(mean=float(f"{rows.rating.mean():.3g}")), [], [])
    else:
        mined = Mined(settings, [], [])
    ranking = None
    if aim.lists:
        from ccp.mining.ranking.miner import mine_ranking

        unit = float(rows.rating.std()) if aim.ratings else None
        ranking = mine_ranking(dataset, mined.settings, kept, unit, max_rules, max_links, progress)
    size = rows.size or dataset.history.size
    source = counted(size, "rating" if not aim.is_log else "choice")
    return Report(
        layout.compose(mined, ranking, kept.lines, source),
        rated.table.name,
        size,
        len(rated.user.cells),
        len(rated.item.cells),
        rated.roles,
        found.columns,
        [*sources.notes(), *dataset.lacking(), *mined.notes],
        len(mined.general),
        len(mined.individual),
        ranking and sum(map(len, (ranking.contexts, ranking.loyalties, ranking.popularity))),
        ranking and len(ranking.links),
    )


def _roles(settings: Settings, rated: Ratings) -> dict[str, str]:
    """Ratings that turn out to be counts give up their role."""
    roles = (settings.roles or {}).items()
    return {role: name for role, name in roles if role != "rating" or role in rated.roles}


def _require_named(table: Table, roles: Mapping[str, str]) -> None:
    for role, name in roles.items():
        # The title may stand in a table of items.
        if role != "title" and key(name) not in table.columns:
            raise TableError(
                f'{table.name} has no column "{name}"{did_you_mean(name, table.names)}'
            )


def _for_method(settings: Settings, method: str) -> Settings:
    settings = settings._replace(method=method)
    if method != REORDER:
        return settings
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
