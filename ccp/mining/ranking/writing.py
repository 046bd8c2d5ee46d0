"""From lifts and links to rules, in evenly spaced tiers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints
from ccp.errors import counted, printable
from ccp.mining.ranking.lifts import LogRatio
from ccp.mining.ranking.matrices import Matrix
from ccp.mining.tiers import ladders
from ccp.rules.selectors import OTHERS, Member, Selector
from ccp.rules.statements import AFTER, Preference, Rule
from ccp.rules.values import ITEM

# In logarithms of counts.
POPULARITY_STEP, LIFT_STEP = 0.15, 0.25
# The largest lift, and an item's third strongest link, are at most in this tier.
LIFT_TIERS, LINK_TIERS = 3, 5
# Its weakest link is in the first tier, so that no tier below stays empty.
WEAKEST_LINK = 1.45
LONGEST_TITLE = 60


class Line(NamedTuple):
    """A mined ranking rule, and its evidence in words."""

    rule: Rule
    remark: str


def significant(points: float) -> Decimal:
    """To two digits."""
    return Decimal(f"{points:.2g}")


def _preferences(
    attribute: str, members: Iterable[Member], tiers: Iterable[int], step: float
) -> list[Preference]:
    """Strongest first. Tier 0 is left to `others`."""
    sides: defaultdict[int, list[Member]] = defaultdict(list)
    for member, tier in zip(members, tiers, strict=True):
        sides[tier].append(member)
    points = significant(step)
    return [
        Preference(attribute, [sides[tier] if tier else OTHERS for tier in ladder], steps * points)
        for ladder, steps in _ladders(frozenset(sides))
    ]


@lru_cache(maxsize=1 << 12)
def _ladders(tiers: frozenset[int]) -> list[tuple[list[int], int]]:
    return sorted(ladders(np.array([*tiers])), key=lambda ladder: -ladder[0][0])


def popular(ids: Sequence[Member], logarithms: Floats, points: float, rows: int) -> list[Line]:
    """The least popular items are not listed, nor is a new item behind them."""
    tier = np.rint((logarithms - logarithms.min()) / POPULARITY_STEP).astype(np.intp)
    # Below the median, a difference of a row or two is no reason for a long list.
    tier -= int(np.median(tier))
    listed = (tier > 0).nonzero()[0]
    listed = listed[(-logarithms[listed]).argsort(kind="stable")]
    if not len(listed):
        return []
    tiers = tier[listed].tolist()
    preferences = _preferences(
        ITEM, map(ids.__getitem__, listed.tolist()), tiers, POPULARITY_STEP * points
    )
    return [Line(Rule((), preferences, ranking=True), f"popular, by {counted(rows, 'choice')}")]


def lifted(lift: LogRatio, points: float) -> Line:
    on, attribute = lift.on, lift.attribute
    largest = float(np.abs(lift.lifts).max())
    step = largest / np.clip(round(largest / LIFT_STEP), 1, LIFT_TIERS)
    tiers = np.rint(lift.lifts / step).astype(np.intp).tolist()
    members = map(attribute.members.__getitem__, lift.levels.tolist())
    name = f"{AFTER}.{on.name}" if on.of_items else on.name
    preferences = _preferences(attribute.name, members, tiers, step * points)
    rule = Rule([Selector(name, (on.members[lift.level],))], preferences, ranking=True)
    ends = dict.fromkeys(significant(np.exp(end)) for end in (lift.lifts.min(), lift.lifts.max()))
    ratio = " to ".join(f"{end:f}" for end in ends)
    behind = counted(lift.rows, "user" if on.of_items else "choice")
    return Line(rule, f"{ratio} times as often, {behind}")


def linked(
    links: Matrix, ids: Sequence[Member], users: Ints, titles: Mapping[str, str]
) -> Iterator[Line]:
    """A line for each item, most chosen first. Each row of `links` has its largest first."""
    starts, sizes = links.indptr[:-1], np.diff(links.indptr)
    sources = sizes.nonzero()[0]
    step = np.zeros(len(sizes))
    third, last = (links.data[(starts + n - 1)[sources]] for n in (np.minimum(sizes, 3), sizes))
    step[sources] = np.maximum(third / LINK_TIERS, last / WEAKEST_LINK)
    tiers = np.rint(links.data / step.repeat(sizes)).astype(np.intp).tolist()
    targets, ends = np.array(ids, object)[links.indices].tolist(), links.indptr.tolist()
    for item in sources[(-users[sources]).argsort(kind="stable")].tolist():
        own = slice(ends[item], ends[item + 1])
        preferences = _preferences(ITEM, targets[own], tiers[own], step[item])
        title = " ".join(printable(titles.get(str(ids[item]), "")).split())[:LONGEST_TITLE]
        remark = ", ".join(filter(None, [title, counted(int(users[item]), "user")]))
        yield Line(Rule([Selector(AFTER, (ids[item],))], preferences, ranking=True), remark)
