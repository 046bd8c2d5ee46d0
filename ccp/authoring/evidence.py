"""The ratings' verdict on each rule."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, Ragged, find, numbered, renumber, total
from ccp.authoring.findings import Finding, span_of
from ccp.authoring.gaps import Gap, Population
from ccp.authoring.slips import shift_span
from ccp.dataset.dataset import Dataset
from ccp.dataset.rows import STRANGER, Entities, Rows
from ccp.dataset.schema import Schema
from ccp.engine.index import ANY, SetIndex, ValueSet
from ccp.errors import counted
from ccp.language.printer import one_line
from ccp.language.stamps import is_mined
from ccp.rules.selectors import OTHERS, Members, Selector
from ccp.rules.statements import Preference, Rule
from ccp.rules.values import fold

SUPPORTED, CONTRADICTED, TOO_LITTLE = "supported", "contradicted", "too little data"


class Evidence(NamedTuple):
    """For one preference or shift of `rule`, which `claim` says on its own.

    `gap` is the measured difference between neighbouring sides, or between a shift's context
    and all others, with a 95% interval.
    """

    rule: Rule
    claim: Rule
    ratings: int
    gap: float | None
    interval: tuple[float, float] | None
    verdict: str

    @property
    def summary(self) -> str:
        gap = "" if self.gap is None else f", gap {self.gap:+.2f}"
        interval = " (95%: {:+.2f} to {:+.2f})".format(*self.interval) if self.interval else ""
        return f"{self.verdict}: {counted(self.ratings, 'rating')}{gap}{interval}"

    def to_dict(self) -> dict[str, Any]:
        place = {"file": self.rule.file, "line": self.rule.line, "user": self.rule.user}
        measured = {name: getattr(self, name) for name in ("ratings", "gap", "interval", "verdict")}
        return {"rule": one_line(self.claim), **place, **measured}


def measure(rules: Sequence[Rule], dataset: Dataset) -> list[Evidence]:
    history = dataset.history.rated()
    by_user: defaultdict[str | None, list[Rule]] = defaultdict(list)
    for rule in rules if history.size else ():
        by_user[rule.user].append(rule)
    rows_of, number = history.by_user(), {user: n for n, user in enumerate(history.users)}
    found: dict[int, list[Evidence]] = {}
    for user, own in by_user.items():
        rows = (
            history if user is None else history.take(rows_of[number.get(user, STRANGER)]).compact()
        )
        scope = _Scope(own, rows, dataset.schema)
        # Rules with the same conditions follow each other, and so share their rows.
        for place in numbered(rule.conditions for rule in own)[1].argsort().tolist():
            found[id(own[place])] = list(scope.evidence(own[place]))
    return [entry for rule in rules for entry in found.get(id(rule), ())]


class _Scope:
    """One owner's rows, indexed so that a rule costs only the rows that it touches."""

    def __init__(self, rules: Sequence[Rule], rows: Rows, schema: Schema) -> None:
        self._rows, every = rows, np.arange(rows.size)
        self._contexts = _holders(
            rows.contexts, (p for r in rules for p in r.on_context()), schema, unknown_counts=True
        )
        self._items = _holders(
            rows.items, (p for r in rules for p in r.on_items()), schema, unknown_counts=False
        )
        self._of_context = Ragged.grouped(rows.context, every, len(rows.contexts))
        self._of_item = Ragged.grouped(rows.item, every, len(rows.items))
        self._situation = lru_cache(maxsize=1)(self._new_situation)
        self._everything = cache(lambda: Population(rows, every))
        self._levels = lru_cache(maxsize=1024)(self._new_levels)

    def evidence(self, rule: Rule) -> Iterator[Evidence]:
        if rule.shift is not None:
            inside = self._situation(rule.conditions)[1].index
            gap = self._everything().gap(inside, np.ones(len(inside)))
            yield _judged(rule, Rule(rule.conditions, shift=rule.shift), len(inside), gap)
        for preference in rule.preferences:
            # A theme without a mean claims nothing of the typical user.
            if preference.deviation is not None and not preference.strength:
                continue
            contexts, population = self._situation(rule.conditions)
            index, level = self._held(contexts, population, preference)
            if OTHERS not in preference.sides:
                population = Population(self._rows, index)
            claim = Rule(rule.conditions, [preference])
            yield _judged(rule, claim, population.size, population.gap(index, level))

    def _new_situation(self, conditions: tuple[Selector, ...]) -> tuple[Ints, Population]:
        """The contexts in which the conditions hold, and their rows."""
        met = [self._contexts[c.name, c.members] for c in conditions]
        contexts = _intersection(met) if met else np.arange(len(self._of_context))
        return contexts, Population(self._rows, self._of_context.expand(contexts)[1])

    def _new_levels(self, preference: Preference) -> tuple[Ints, Floats, int]:
        """The items that sides hold, the mean level of each, and how many rows they have."""
        sides = [
            (side, level)
            for side, level in zip(preference.sides, preference.levels, strict=True)
            if side
        ]
        held = [
            _intersection([self._items[part] for part in preference.parts(side)])
            for side, _ in sides
        ]
        levels = np.repeat([level for _, level in sides], list(map(len, held)))
        items, item = renumber(np.concatenate(held))
        return items, total(item, levels, 0) / np.bincount(item), self._of_item.sizes[items].sum()

    def _held(
        self, contexts: Ints, population: Population, preference: Preference
    ) -> tuple[Ints, Floats]:
        """The rows of these contexts that a side holds, and their levels; from the shorter list."""
        items, levels, rows = self._levels(Preference(preference.attribute, preference.sides))
        if population.size < rows:
            found, item = find(items, self._rows.item[population.index])
            return population.index[found], levels[item]
        item, index = self._of_item.expand(items)
        found = find(contexts, self._rows.context[index])[0]
        return index[found], levels[item[found]]


def _holders(
    entities: Entities,
    selectors: Iterable[tuple[str, Members]],
    schema: Schema,
    unknown_counts: bool,
) -> dict[tuple[str, Members], Ints]:
    """The entities that each selector holds, in order. `?` holds a context, but no item."""
    values = {(name, m): schema.members(fold(name), m) for name, m in selectors}
    sets = [ValueSet(0, fold(name), members) for (name, _), members in values.items()]
    asked = dict.fromkeys(s.column for s in sets if unknown_counts and None in s.members)
    place_of_known = {column: place for place, column in enumerate(asked, len(sets))}
    sets += [ValueSet(0, column, [ANY]) for column in asked]
    if not sets:
        return {}
    every = np.arange(len(entities))
    entity, held_by = SetIndex(sets).hits(entities, every, np.zeros_like(every))
    held, found = Ragged.grouped(held_by, entity, len(sets)), {}
    for place, selector in enumerate(values):
        found[selector] = held[place]
        if unknown_counts and None in sets[place].members:
            unknown = np.setdiff1d(every, held[place_of_known[sets[place].column]])
            found[selector] = np.union1d(held[place], unknown)
    return found


def _intersection(ordered: Sequence[Ints]) -> Ints:
    shortest, *others = sorted(ordered, key=len)
    for other in others:
        shortest = shortest[find(other, shortest)[0]]
    return shortest


def _judged(rule: Rule, claim: Rule, ratings: int, gap: Gap) -> Evidence:
    low, high = gap.interval or (0, 0)
    agrees = (low > 0) == ((claim.shift or 1) > 0)
    verdict = TOO_LITTLE if low <= 0 <= high else SUPPORTED if agrees else CONTRADICTED
    return Evidence(rule, claim, ratings, *gap, verdict)


def contradictions(verdicts: Iterable[Evidence]) -> Iterator[Finding]:
    """A mined rule is fitted beside the others, so a raw gap cannot refute it."""
    for rule, claim, _, gap, _, verdict in verdicts:
        if verdict == CONTRADICTED and not is_mined(rule):
            span = span_of(rule, claim.preferences[0]) if claim.preferences else shift_span(rule)
            yield Finding(
                rule, span, f"the ratings contradict this: the measured gap is {gap:+.2f}"
            )
