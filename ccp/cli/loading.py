"""Reading a query file and the rules that it needs."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, Unpack

from ccp.dataset.finding import ONE_PERSON
from ccp.dataset.schema import Schema
from ccp.dataset.sources import Sources
from ccp.io import files, jsontext
from ccp.io.header import Options
from ccp.io.reader import TablesLike, read_file
from ccp.io.table import Table
from ccp.language.needed import Needed
from ccp.language.parser import parse
from ccp.model import Model
from ccp.predict.queries import is_row, user_of
from ccp.rules.keywords import Declared
from ccp.rules.ruleset import RuleSet
from ccp.rules.values import canonical

# From this many links on, it pays to read the tables first and parse only these users' links.
MANY_LINKS, FEW_USERS = 500, 20


def model_and_queries(
    rules: str, query: str, *, ranking: bool, **options: Any
) -> tuple[Model, Table | jsontext.Document]:
    """JSON is read first: it names the users, and what concerns others needs no parsing."""
    queries, needed = None, Needed(ranking=ranking)
    if query.lower().endswith((".json", ".jsonl", ".ccp")):
        queries = read_file(query, Options())
    text, name = files.read_text(rules), files.display_name(rules)
    if isinstance(queries, jsontext.Document) and not any(map(is_row, queries.records)):
        users = set(map(user_of, queries.records))
        needed = needed._replace(users={*users, ONE_PERSON})
        if ranking and len(users) <= FEW_USERS and text.count("\nafter=") >= MANY_LINKS:
            records = queries.records

            def after(head: RuleSet) -> set[str]:
                sources = _sources(head, **options)
                options.update(sources.tables._asdict())  # so that they are read only once
                return {*_values(records), *_chosen(sources, users)}

            needed = needed._replace(after=after)
    parsed = parse(text, name, needed=needed)
    model = Model(parsed, one_off=True, **options)
    return model, read_file(query, model.table_options) if queries is None else queries


def _sources(
    rules: RuleSet,
    ratings: TablesLike,
    items: TablesLike,
    users: TablesLike,
    **declared: Unpack[Declared],
) -> Sources:
    return Sources.load(Schema.of(rules, declared), ratings, items, users, declared)


def _chosen(sources: Sources, users: Collection[str]) -> list[str]:
    if not (rows := sources.ratings):
        return []
    theirs = rows.user.where({*users, ONE_PERSON}.__contains__)
    return [str(rows.item.cells[item]) for item in set(rows.item.codes[theirs].tolist())]


def _values(value: Any) -> Iterator[str]:
    """All that a query says, among it the ids of its history."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    else:
        yield canonical(value)
