"""The ratings' verdict on each rule."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, ints
from ccp.authoring.findings import Finding, span_of
from ccp.authoring.slips import shift_span
from ccp.dataset.dataset import Dataset
from ccp.dataset.rows import Rows
from ccp.dataset.schema import Schema
from ccp.engine.scorer import Scorer
from ccp.errors import counted
from ccp.language.printer import one_line
from ccp.mining.provenance import is_mined
from ccp.rules.selectors import OTHERS, AllOf
from ccp.rules.statements import Preference, Rule

SUPPORTED, CONTRADICTED, TOO_LITTLE = "supported", "contradicted", "too little data"
LEAST_RATINGS = 5
CLAIMS_AT_ONCE = 32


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
    history, schema = dataset.history.rated(), dataset.schema
    if not history.size:
        return []
    claims = [
        (rule, Rule(rule.conditions, part, rule.shift))
        for rule in rules
        for part in [[preference] for preference in rule.preferences] or [[]]
        # A theme without a mean claims nothing of the typical user.
        if not (part and part[0].deviation is not None and not part[0].strength)
    ]
    by_user: defaultdict[str | None, list[int]] = defaultdict(list)
    for place, (rule, _) in enumerate(claims):
        by_user[rule.user].append(place)
    rows_of, number = history.by_user(), {user: n for n, user in enumerate(history.users)}
    found = {}
    for user, places in by_user.items():
        rows = (
            history
            if user is None
            else history.take(rows_of[number[user]] if user in number else ints([])).compact()
        )
        for start in range(0, len(places), CLAIMS_AT_ONCE):
            chunk = places[start : start + CLAIMS_AT_ONCE]
            for place, (ratings, gap, interval, verdict) in zip(
                chunk, _measure([claims[p][1] for p in chunk], rows, schema), strict=True
            ):
                found[place] = Evidence(*claims[place], ratings, gap, interval, verdict)
    return [found[place] for place in range(len(claims))]


def _measure(
    claims: Sequence[Rule], rows: Rows, schema: Schema
) -> Iterator[tuple[int, float | None, tuple[float, float] | None, str]]:
    probes = [probe for claim in claims for probe in _probes(claim)]
    applies, value = Scorer(probes, schema).general_tables(rows)
    for place, claim in enumerate(claims):
        inside = applies[:, 2 * place].astype(bool)[rows.context]
        if claim.shift is not None:
            touched, index, level = int(inside.sum()), np.arange(rows.size), inside.astype(float)
        else:
            index = inside.nonzero()[0]
            index = index[value[:, 2 * place + 1][rows.item[index]] > 0]
            touched, level = len(index), value[:, 2 * place][rows.item[index]]
        gap, interval = _slope(level, rows.rating[index], rows.user[index])
        low, high = interval or (0, 0)
        agrees = (low > 0) == ((claim.shift or 1) > 0)
        yield (
            touched,
            gap,
            interval,
            TOO_LITTLE if low <= 0 <= high else SUPPORTED if agrees else CONTRADICTED,
        )


def _probes(claim: Rule) -> tuple[Rule, Rule]:
    """Two rules: one gives an item its side's level, the other more than 0 if any side holds it."""
    if not claim.preferences:
        return claim, claim
    attribute, sides = claim.preferences[0].attribute, claim.preferences[0].sides
    levels = Rule(claim.conditions, [Preference(attribute, sides, 1)])
    if OTHERS in sides:
        return levels, Rule(shift=1)
    plain = [member for side in sides if isinstance(side, tuple) for member in side]
    held = [*[plain] * bool(plain), *(side for side in sides if isinstance(side, AllOf))]
    return levels, Rule((), [Preference(attribute, [side, OTHERS], 1) for side in held])


def _slope(
    level: Floats, rating: Floats, user: Ints
) -> tuple[float | None, tuple[float, float] | None]:
    """Least squares. One user's ratings are not independent, which can only widen the interval."""
    if not len(level) or not np.ptp(level):
        return None, None
    level = level - level.mean()
    spread = float(level @ level)
    slope = float(level @ rating) / spread
    if len(level) < LEAST_RATINGS or min((level > 0).sum(), (level < 0).sum()) < 2:
        return round(slope, 6), None
    residual = rating - rating.mean() - slope * level
    freedom = len(level) - 2
    variance = max(float(residual @ residual), float(rating.var())) / freedom / spread
    if (users := np.count_nonzero(np.bincount(user))) >= LEAST_RATINGS:
        by_user = np.bincount(user, level * residual)
        variance = max(variance, float(by_user @ by_user) / spread**2 * users / (users - 1))
    # Student's 97.5% point, to within 3% from three degrees of freedom on.
    margin = (1.96 + 2.4 / freedom + 3.3 / freedom**2) * variance**0.5
    return round(slope, 6), (round(slope - margin, 6), round(slope + margin, 6))


def contradictions(verdicts: Iterable[Evidence]) -> Iterator[Finding]:
    """A mined rule is fitted beside the others, so a raw gap cannot refute it."""
    for rule, claim, _, gap, _, verdict in verdicts:
        if verdict == CONTRADICTED and not is_mined(rule):
            span = span_of(rule, claim.preferences[0]) if claim.preferences else shift_span(rule)
            yield Finding(
                rule, span, f"the ratings contradict this: the measured gap is {gap:+.2f}"
            )
