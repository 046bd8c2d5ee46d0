"""The ratings' verdict on each rule."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, ints
from ccp.authoring.logic import Finding
from ccp.dataset.dataset import Dataset
from ccp.dataset.rows import Rows
from ccp.dataset.schema import Schema
from ccp.engine.scorer import Scorer
from ccp.errors import did_you_mean, listed
from ccp.language.printer import member_text, one_line
from ccp.rules.ruleset import mentions
from ccp.rules.selectors import OTHERS, AllOf
from ccp.rules.statements import Preference, Rule
from ccp.rules.values import fold

SUPPORTED, CONTRADICTED, TOO_LITTLE = "supported", "contradicted", "too little data"
LEAST_RATINGS = 5
CLAIMS_AT_ONCE = 32
MOST_SUGGESTED_FROM = 2000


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

    def to_dict(self) -> dict[str, Any]:
        place = {"file": self.rule.file, "line": self.rule.line, "user": self.rule.user}
        measured = {name: getattr(self, name) for name in ("ratings", "gap", "interval", "verdict")}
        return {"rule": one_line(self.claim), **place, **measured}


def measure(rules: Sequence[Rule], dataset: Dataset) -> list[Evidence]:
    history, schema = dataset.history.rated(), dataset.schema
    claims = [
        (rule, Rule(rule.conditions, part, rule.shift))
        for rule in rules
        for part in [[preference] for preference in rule.preferences] or [[]]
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


def findings(
    rules: Sequence[Rule], verdicts: Sequence[Evidence], dataset: Dataset
) -> Iterator[Finding]:
    history, schema = dataset.history, dataset.schema
    seen: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for column, value, spelled in (
        *history.contexts.facts,
        *history.items.facts,
        *dataset.all_items[1].facts,
    ):
        seen[column][value] = spelled
    users, misplaced = set(history.users), dataset.sources.misplaced(schema)
    in_table = dataset.sources.ratings.table.names if dataset.sources.ratings else []
    for rule in rules:
        if rule.user is not None and rule.user not in users:
            users.add(rule.user)
            yield Finding(rule, "", f'the ratings have no user "{rule.user}"')
        for name in (
            condition.name for condition in rule.conditions if condition.name in misplaced
        ):
            yield Finding(rule, name, misplaced[name])
        for name, members in mentions([rule]):
            column = fold(name)
            if column not in seen:
                yield Finding(
                    rule, name, f'the tables have no column "{name}"{did_you_mean(name, in_table)}'
                )
                continue
            values = ((m, schema.member(column, m)) for m in members)
            if lacking := [
                str(m) for m, v in values if isinstance(v, str) and v not in seen[column]
            ]:
                near = (
                    did_you_mean(lacking[0], seen[column].values())
                    if len(seen[column]) <= MOST_SUGGESTED_FROM
                    else ""
                )
                said = listed(map(member_text, lacking), "or", 5)
                yield Finding(
                    rule, member_text(lacking[0]), f"the tables have no {name} {said}{near}"
                )
    for verdict in verdicts:
        if verdict.verdict == CONTRADICTED:
            word = verdict.claim.preferences[0].attribute if verdict.claim.preferences else "rating"
            yield Finding(
                verdict.rule,
                word,
                f"the ratings contradict this: the measured gap is {verdict.gap:+.2f}",
            )
