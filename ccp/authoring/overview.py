"""A model at a glance: a map of what its rules give each value in each context."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

from ccp.authoring.terms import Terms
from ccp.authoring.vocabulary import Vocabulary
from ccp.dataset.bands import Bands
from ccp.model import Model
from ccp.rules.ruleset import RuleSet, mentions
from ccp.rules.selectors import Member, Range
from ccp.rules.statements import Rule
from ccp.rules.values import ITEM, amount, canonical, fold


class Choice(NamedTuple):
    """A value, or numbers that no rule tells apart with one that stands for them all."""

    label: str
    value: str | None


UNKNOWN = Choice("unknown", None)


class _Cut(NamedTuple):
    """A place on the number line, just below a number or just above it."""

    number: Decimal
    is_above: bool


def choices(terms: Terms, column: str, rules: Iterable[Rule]) -> list[Choice]:
    """All that a column can be, as these rules see it. What they name comes first."""
    schema, values = terms.dataset.schema, terms.values(column)
    named = {m for name, members in mentions(rules) if fold(name) == column for m in members}
    keys = {schema.member(column, member) for member in named}
    plain = sorted(values, key=lambda value: schema.member(column, value) not in keys)
    if Range not in map(type, named):
        named |= {*Bands(schema.settings).ranges(column)}
    if Range not in map(type, named):
        return [Choice(value, value) for value in plain]
    cuts = sorted(set(_cuts(named)))
    numbers = [*(cut.number for cut in cuts), *filter(None, map(amount, values))]
    is_whole = all(number == int(number) for number in numbers)
    found = []
    for low, high in pairwise([None, *cuts, None]):
        if is_whole and low and low.is_above:
            low = _Cut(low.number + 1, is_above=False)
        if low is None or high is None or low < high:
            # -1 may mean unknown.
            usable = (v for v in _inside(low, high) if not schema.is_unknown(column, v))
            found += [Choice(_label(low, high), value) for value in list(usable)[:1]]
    return found + [Choice(value, value) for value in plain if amount(value) is None]


def _cuts(members: Iterable[Member]) -> Iterator[_Cut]:
    for member in members:
        if isinstance(member, Range):
            if member.low is not None:
                yield _Cut(member.low, False)
            if member.high is not None:
                yield _Cut(member.high, member.includes_high)
        elif isinstance(member, str) and (number := amount(member)) is not None:
            yield from (_Cut(number, False), _Cut(number, True))


def _inside(low: _Cut | None, high: _Cut | None) -> Iterator[str]:
    start = low.number if low else (high.number if high else Decimal(0)) - 4
    stop = high.number if high else start + 4
    if low and not low.is_above:
        yield canonical(start)
    yield from (canonical(start + (stop - start) / parts) for parts in (2, 4))


def _label(low: _Cut | None, high: _Cut | None) -> str:
    """As a rule writes a range. It has no sign for a lower end that is left out."""
    if low and high and low.number == high.number:
        return canonical(low.number)
    start = f"{'>' * low.is_above}{canonical(low.number)}" if low else ""
    return f"{start}..{'<' * (not high.is_above)}{canonical(high.number)}" if high else f"{start}.."


def with_stand_ins(*models: Model) -> Sequence[Model]:
    """Where the tables have no items, the models get one for each value that their rules name."""
    if len(models[0].ranker.catalogue):
        return models
    items: dict[str, dict[str, str | None]] = {}
    for model in models:
        terms, rules = Terms(model.rules, Vocabulary(model.dataset)), model.rules
        items |= {item: {} for item in terms.values(ITEM)}
        for column, name in terms.attributes.items():
            found = choices(terms, column, [*rules.rules, *rules.ranking])
            items |= {f"{name}={label}": {name: value} for label, value in found}
    return [_with_items(model, items) for model in models] if items else models


def _with_items(model: Model, items: Mapping[str, Mapping[str, str | None]]) -> Model:
    id_column = (model.settings.roles or {}).get(ITEM, ITEM)
    table = [{id_column: name, **cells} for name, cells in items.items()]
    return Model(model.rules, None, table, model.tables.users, **model.settings._asdict())


def rule_scores(
    model: Model,
    user: str | None,
    contexts: Sequence[Mapping[str, Any]],
    items: Sequence[Mapping[str, Any]],
) -> list[list[float]]:
    """What the rules about ratings give each item, in each context."""
    queries = [{"user": user, "context": c, "item": item} for item in items for c in contexts]
    scores: list[list[float]] = (
        model.predict_many(queries).scores.reshape(len(items), len(contexts)).tolist()
    )
    return scores


def lifts(
    model: Model,
    rules: Sequence[Rule],
    contexts: Sequence[Mapping[str, Any]],
    items: Sequence[Mapping[str, Any]],
) -> list[list[float]]:
    """The same for these `[ranking]` rules, before any history or constraint."""
    alone = Model(RuleSet([*model.settings.declarations(), *rules]))
    named = [{**item, "id": f"any item, {place}"} for place, item in enumerate(items)]
    lists = (alone.recommend({"context": c, "items": named}, len(named)) for c in contexts)
    by_context = [{entry.item: entry.lift for entry in found} for found in lists]
    return [[lift[item["id"]] for lift in by_context] for item in named]
