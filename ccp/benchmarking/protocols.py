"""Ways to part ratings into training and test rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ccp.arrays import Ints, offsets
from ccp.errors import TableError, did_you_mean, listed

PROTOCOLS = ("cold-start", "k-fold", "users", "items")


class Split(NamedTuple):
    """Row numbers. `part` is the subset or fold."""

    part: int
    repeat: int
    train: Ints
    test: Ints


def splits(
    protocol: str, user: Ints, item: Ints, parts: int, repeats: int, per_user: int, seed: int
) -> list[Split]:
    if protocol not in PROTOCOLS:
        raise TableError(
            f"the protocol is {listed(PROTOCOLS, 'or')}{did_you_mean(protocol, PROTOCOLS)}"
        )
    rng = np.random.default_rng(seed)
    if protocol == "cold-start":
        found = list(_cold_start(user, parts, repeats, per_user, rng))
        cause = f"no user has more than {per_user} ratings; lower --per-user, or use k-fold"
    else:
        group = {"users": user, "items": item}.get(protocol, np.arange(len(user)))
        found = list(_held_out(group, parts, repeats, rng))
        cause = "there is too little to hold out"
    if usable := [split for split in found if len(split.train) and len(split.test)]:
        return usable
    raise TableError(f"no ratings are left to test on: {cause}")


def _balanced(group: Ints, parts: int, rng: np.random.Generator) -> Ints:
    """Each row's part. Groups stay whole, and the largest goes to the smallest part so far."""
    counts = np.bincount(group)
    order = np.lexsort((rng.random(len(counts)), -counts))
    part_of, sizes = np.empty(len(counts), np.intp), [0] * parts
    for member, count in zip(order.tolist(), counts[order].tolist(), strict=True):
        part_of[member] = smallest = sizes.index(min(sizes))
        sizes[smallest] += count
    return part_of[group]


def _cold_start(
    user: Ints, parts: int, repeats: int, per_user: int, rng: np.random.Generator
) -> Iterator[Split]:
    """The paper's new system: each subset of users alone, with a few ratings of each known."""
    subset = _balanced(user, parts, rng)
    for repeat in range(repeats):
        order = np.lexsort((rng.random(len(user)), user))
        known = np.empty(len(user), bool)
        known[order] = np.arange(len(user)) - offsets(np.bincount(user))[user[order]] < per_user
        for part in range(parts):
            inside = subset == part
            yield Split(part, repeat, (inside & known).nonzero()[0], (inside & ~known).nonzero()[0])


def _held_out(group: Ints, parts: int, repeats: int, rng: np.random.Generator) -> Iterator[Split]:
    for repeat in range(repeats):
        fold = (rng.permutation(int(group.max()) + 1) % parts)[group]
        for part in range(parts):
            yield Split(part, repeat, (fold != part).nonzero()[0], (fold == part).nonzero()[0])
