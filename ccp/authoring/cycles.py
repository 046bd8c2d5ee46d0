"""Preferences that put a value above itself, directly or by way of others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeAlias

from ccp.authoring.findings import Finding, line_of, span_of
from ccp.authoring.meaning import Sides, side_text
from ccp.errors import listed
from ccp.language.printer import member_text
from ccp.rules.statements import Preference, Rule

Order: TypeAlias = tuple[Rule, Preference, Sides]
# A value, or the step between two sides: (the order's place, the upper side's place).
Node: TypeAlias = str | tuple[int, int]

# In one context.
MOST_CYCLES = 20
MOST_NAMED = 8


def cycles(orders: Sequence[Order]) -> Iterator[Finding]:
    """Values point to a step between two sides, and the step to the values below it."""
    below: defaultdict[Node, list[Node]] = defaultdict(list)
    for place, (_, _, sides) in enumerate(orders):
        for step, (better, worse) in enumerate(pairwise(map(_labels, sides))):
            below[place, step] += worse
            for value in better:
                below[value].append((place, step))
    acyclic: set[Node] = set()
    for _ in range(MOST_CYCLES):
        if not (cycle := _cycle(below, acyclic)):
            return
        *earlier, last = sorted({node[0] for node in cycle if isinstance(node, tuple)})
        rule, preference, sides = orders[last]
        values = [node for node in cycle if isinstance(node, str)]
        verb = "contradicts" if len(values) == 2 else "forms a cycle with"
        rules = (orders[place][0] for place in earlier)
        others = listed(dict.fromkeys(line_of(other) for other in rules if other is not rule))
        chain = " ≻ ".join([*values[:MOST_NAMED], *["…"] * (len(values) > MOST_NAMED), values[0]])
        message = f"this rule {verb} {others or 'itself'} in the same context: {chain}"
        yield Finding(rule, span_of(rule, preference), message)
        acyclic.update((last, step) for step in range(len(sides) - 1))


@lru_cache(maxsize=1 << 10)
def _labels(side: frozenset[Any]) -> list[str]:
    """A text for each value of a plain side, and one for a whole joined side."""
    if not side:
        return ["others"]
    return [side_text(side)] if type(next(iter(side))) is tuple else sorted(map(member_text, side))


def _cycle(below: Mapping[Node, list[Node]], acyclic: set[Node]) -> list[Node]:
    """Depth first. Nodes that lead to no cycle join `acyclic`, so no later search visits them."""
    path: dict[Node, Iterator[Node]] = {}
    roots = successors = iter(below)
    while True:
        for node in successors:
            if node in path:
                return list(path)[list(path).index(node) :]
            if node not in acyclic and node in below:
                path[node] = successors = iter(below[node])
                break
        else:
            if not path:
                return []
            acyclic.add(path.popitem()[0])
            successors = next(reversed(path.values()), roots)
