"""The formulas, one rating at a time and with no cleverness, for the engine to agree with."""

from decimal import Decimal
from fractions import Fraction
from statistics import fmean

import numpy as np

from ccp import OTHERS, Range


def holds(members, value):
    return any(Decimal(value) in m if isinstance(m, Range) else m == str(value) for m in members)


def overlap(members, value):
    if value is None:
        return 1 if None in members else 0
    return 1 if holds(members, value) else 0.5 if None in members else 0


def sim(rule, context):
    return sum(overlap(c.members, context.get(c.name)) for c in rule.conditions)


def values_of(item, attribute):
    found = item.get("id" if attribute == "item" else attribute)
    return set(found) if isinstance(found, list) else {found} - {None}


def sim_cont(side, item, attribute):
    """The paper's: 1 for a match, 0 for an unknown value, -1 otherwise."""
    known = values_of(item, attribute)
    return 0 if not known else 1 if any(holds(side, value) for value in known) else -1


def worth(preference, item):
    sides = preference.sides
    zero = sides.index(OTHERS) if OTHERS in sides else Fraction(len(sides) - 1, 2)
    held = [
        zero - n for n, side in enumerate(sides) if sim_cont(side, item, preference.attribute) == 1
    ]
    return Fraction(sum(held), len(held)) if held else 0


def in_use(rules, user):
    owners = {"general": [None], "individual": [user or ""]}.get(rules.settings.use, [None, user])
    return [rule for rule in rules.rules if rule.user in owners]


def global_mean(settings, history):
    return settings.mean or fmean([past["rating"] for past in history] or [3])


def reorder(rules, query):
    settings, context, history = rules.settings, query["context"], query["history"]
    usable = [rule for rule in in_use(rules, query.get("user")) if rule.preferences]
    best = max([0, *(sim(rule, context) for rule in usable)])
    applied = [r for r in usable if not r.conditions or 0 < sim(r, context) == best]

    def score(item):
        return sum(worth(p, item) for rule in applied for p in rule.preferences)

    dimensions = settings.context or {*context, *(name for p in history for name in p["context"])}

    def is_similar(then):
        as_members = {d: [None if then.get(d) is None else str(then[d])] for d in dimensions}
        match = sum(overlap(as_members[d], context.get(d)) for d in dimensions)
        return 100 * match >= (75 if settings.similarity is None else settings.similarity) * len(
            dimensions
        )

    listed = sorted(
        ((score(p["item"]), p["rating"]) for p in history if is_similar(p["context"])), reverse=True
    )
    if not listed:
        means = {
            "user": [p["rating"] for p in history],
            "item": [p["rating"] for p in history if p["item"]["id"] == query["item"]["id"]],
            "global": [global_mean(settings, history)],
        }
        return fmean(
            next(filter(None, map(means.get, [*(settings.fallback or ["user"]), "global"])))
        )
    own = score(query["item"])
    place = sum(s > own for s, _ in listed) + sum(s == own for s, _ in listed) // 2
    above, below = [r for _, r in listed[:place]], [r for _, r in listed[place:]]
    if not (above and below):
        return above[-1] if above else below[0]
    return fmean(
        above[-2:] + below[:2] if min(len(above), len(below)) >= 2 else [above[-1], below[0]]
    )


def applies(rule, row):
    return sim(rule, row["context"]) == len(rule.conditions)


def weighted(rules, query):
    """With the default spreads, as a Gaussian process solved in full."""
    settings, history = rules.settings, query["history"]
    usable = in_use(rules, query.get("user"))
    stated = {
        (p.attribute, member)
        for rule in usable
        if rule.user and not rule.conditions
        for p in rule.preferences
        for side in p.sides
        for member in side
    }

    def value(rule, row):
        strengths = [float(1 if p.strength is None else p.strength) for p in rule.preferences]
        worths = [worth(p, row["item"]) for p in rule.preferences]
        return applies(rule, row) * (float(rule.shift or 0) + float(np.dot(worths, strengths)))

    def residual(past):
        """All these rules are hand-written."""
        values = [(rule, value(rule, past)) for rule in usable]
        expected = mean + sum(
            v for rule, v in values if not (past["rating"] == 1 and v < 0 and rule.conditions)
        )
        within = np.clip(expected, 1, 5)
        return past["rating"] - mean - (within - mean) * max(1 - abs(expected - within) / 4, 0)

    def spread_of_themes(row):
        return [
            float(p.deviation or 0) * worth(p, row["item"]) * applies(rule, row)
            for rule in usable
            for p in rule.preferences
        ]

    def covariance(a, b):
        shared = 0.4**2 + 0.2**2 * sum(
            v is not None and b["context"].get(d) == v for d, v in a["context"].items()
        )
        for name, spread in ("genre", 0.25), ("year", 0.25), ("item", 0.4):
            both = values_of(a["item"], name) & values_of(b["item"], name)
            shared += spread**2 * sum(0.25 if (name, str(value)) in stated else 1 for value in both)
        return shared + np.dot(spread_of_themes(a), spread_of_themes(b))

    mean = global_mean(settings, history)
    rating = mean + sum(value(rule, query) for rule in usable)
    if history:
        among = np.array([[covariance(a, b) for a in history] for b in history]) + 0.75**2 * np.eye(
            len(history)
        )
        weights = np.linalg.solve(among, [covariance(query, past) for past in history])
        rating += weights @ list(map(residual, history))
    return np.clip(rating, *settings.scale) if settings.scale else rating
