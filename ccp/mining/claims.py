"""What written rules speak of, fitted apart from everything else.

Each side of a written rule, and each value in it, gets a free effect. That takes up whatever the
ratings say there. So the mined rules neither repeat nor undo the written one, and are the same
however strong it is.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from attrs import evolve

from ccp.arrays import Floats, Ints, renumber, total
from ccp.dataset.schema import Schema
from ccp.engine.scorer import Scorer
from ccp.engine.solver import Coordinates, solve
from ccp.errors import counted
from ccp.language.printer import one_line
from ccp.mining.effects import Effects
from ccp.mining.overlap import Values
from ccp.mining.sample import Sample
from ccp.mining.tiers import rounded
from ccp.rules.selectors import OTHERS, Members
from ccp.rules.statements import Rule
from ccp.rules.values import ITEM, fold

FREE_VARIANCE = 25.0
# A free effect and a general one may have the same rows, and only a close fit tells them apart.
TOLERANCE = 1e-5
# Beyond so many, the weakest written rules are simply taken at their word.
MOST_CLAIMS = 200
# The ratings disagree if they are this many standard errors, and standard deviations, away.
LEAST_SIGNIFICANCE, LEAST_GAP = 3.0, 0.15
MOST_NOTES = 10


class Claim(NamedTuple):
    """A written shift or a single written preference, and its size in points."""

    rule: Rule
    points: float


def claims_of(rules: Sequence[Rule], schema: Schema) -> tuple[list[Claim], list[Rule]]:
    """The claims to fit apart, and the rules to take at their word."""
    default = schema.settings.default_strength
    claims = [Claim(rule, float(rule.shift)) for rule in rules if rule.shift is not None]
    claims += [
        Claim(evolve(rule, preferences=[p]), default if p.strength is None else float(p.strength))
        for rule in rules
        for p in rule.preferences
        if p.strength or not p.deviation
    ]
    ranked = sorted(claims, key=lambda claim: -claim.rule.reach(default))
    fitted = sorted(ranked[:MOST_CLAIMS], key=lambda claim: claim.rule.line)
    return fitted, [claim.rule for claim in ranked[MOST_CLAIMS:]]


class Footprint(NamedTuple):
    """What a claim gives the rows that it `touches` at a size of 1, and their (row, cell)."""

    claim: Claim
    touches: Ints
    levels: Floats
    row: Ints
    cell: Ints


class Cells:
    """The free effects of some claims."""

    def __init__(self, claims: Sequence[Claim], sample: Sample, schema: Schema) -> None:
        self._sample, self._size, self._place = sample, 0, slice(0)
        self._footprints: list[Footprint] = []
        for claim in claims:
            rows, cells = [], []
            for row, key in _cells(claim.rule, sample, schema):
                keys, cell = renumber(key)
                rows.append(row)
                cells.append(cell + self._size)
                self._size += len(keys)
            touches, levels = _given(_at_unit_size(claim.rule), sample, schema)
            if len(touches):
                found = Footprint(claim, touches, levels, np.hstack(rows), np.hstack(cells))
                self._footprints.append(found)

    def unclaimed(self) -> Sample:
        """The ratings less the claims at their best-fitting sizes: what else is there to learn?"""
        rows = self._sample.rows
        if not self._footprints:
            return self._sample
        # The last effect is the mean.
        touches = [*(found.touches for found in self._footprints), np.arange(rows.size)]
        levels = [*(found.levels for found in self._footprints), np.ones(rows.size)]
        claim = np.arange(len(touches)).repeat(list(map(len, touches)))
        design = Coordinates(np.hstack(touches), claim, rows.size, len(touches), np.hstack(levels))
        sizes = solve(design, np.ones(len(touches)), design.rmatvec(rows.rating), TOLERANCE)
        return self._sample._replace(rows=rows._replace(rating=rows.rating - design.matvec(sizes)))

    def add_to(self, effects: Effects) -> None:
        if self._footprints:
            row = np.hstack([found.row for found in self._footprints])
            cell = np.hstack([found.cell for found in self._footprints])
            order, start = row.argsort(kind="stable"), np.zeros(self._size)
            effects.tolerance = TOLERANCE
            self._place = effects.add(row[order], cell[order], start, FREE_VARIANCE, False)

    def disagreements(self, effects: Effects) -> list[str]:
        free = effects.values[self._place]
        notes = [note for f in self._footprints if (note := _disagreement(f, free, effects))]
        if len(notes) > MOST_NOTES:
            more = counted(len(notes) - MOST_NOTES, "more written rule")
            notes[MOST_NOTES:] = [f"the ratings disagree with {more}; ccp check lists them"]
        return notes


def _disagreement(found: Footprint, free: Floats, effects: Effects) -> str | None:
    """The size that the ratings show is the slope of the free effects on the rule's levels."""
    (rule, points), size, unit = found.claim, effects.sample.rows.size, effects.sample.unit
    given = total(found.touches, found.levels, size)
    if not (spread := float(given.var()) * size):
        return None
    shown = unit * float((given - given.mean()) @ total(found.row, free[found.cell], size)) / spread
    error = unit * (effects.variances.stray / spread + _confounded(found, effects)) ** 0.5
    if abs(shown - points) < max(LEAST_SIGNIFICANCE * error, LEAST_GAP * unit):
        return None
    place = f"line {rule.line}, " if rule.line else ""
    return (
        f"the ratings disagree with {place}{one_line(rule, most=3)}: "
        f"{counted(len(found.touches), 'rating')} show {rounded(shown, unit) + 0} "
        f"± {rounded(2 * error, unit)}, not {points:g}. The rule stands."
    )


def _confounded(found: Footprint, effects: Effects) -> float:
    """The variance of what a rule cannot be told from: its user's level, or its items' effects."""
    rule, sample, variances = found.claim.rule, effects.sample, effects.variances
    if not rule.preferences:
        return variances.user if rule.user else 0.0
    if rule.conditions or rule.user or fold(rule.preferences[0].attribute) == ITEM:
        return 0.0
    shares = np.bincount(sample.rows.item[found.touches]) / len(found.touches)
    return variances.general[sample.ids] * float(shares @ shares)


def _at_unit_size(rule: Rule) -> Rule:
    if rule.shift is not None:
        return evolve(rule, shift=1)
    return evolve(rule, preferences=[evolve(rule.preferences[0], strength=1)])


def _given(rule: Rule, sample: Sample, schema: Schema) -> tuple[Ints, Floats]:
    """The rows that a rule gives something, and how much."""
    rows, first = sample.rows, 0
    if rule.user in rows.users:
        user = rows.users.index(rule.user)
        first, end = rows.user.searchsorted([user, user + 1])
        rows = rows.take(slice(first, end)).compact()
    row, _, value = Scorer([rule], schema).given(rows)
    return first + row, value


def _cells(rule: Rule, sample: Sample, schema: Schema) -> Iterator[tuple[Ints, Ints]]:
    """(row, key of its cell) for each side, and for the values of each side that has several."""
    if not rule.preferences:
        row = _given(_at_unit_size(rule), sample, schema)[0]
        yield row, np.zeros(len(row), np.intp)
        for condition in rule.conditions:
            yield from _by_value(row, condition.name, condition.members, sample)
        return
    (preference,) = rule.preferences
    for side in filter(None, preference.sides):
        alone = evolve(rule, preferences=[evolve(preference, sides=[side, OTHERS], strength=1)])
        row = _given(alone, sample, schema)[0]
        yield row, np.zeros(len(row), np.intp)
        if len(parts := preference.parts(side)) == 1:
            yield from _by_value(row, *parts[0], sample)


def _by_value(
    row: Ints, name: str, members: Members, sample: Sample
) -> Iterator[tuple[Ints, Ints]]:
    for dimension in sample.dimensions:
        if fold(dimension.name) == fold(name):
            values = Values(members, are_ids=dimension.kind == ITEM)
            is_named = np.array([member in values for member in dimension.members], bool)
            if is_named.sum() > 1:
                at, level = dimension.levels.expand(dimension.entity(sample.rows)[row])
                yield row[at][is_named[level]], level[is_named[level]]
