"""Ways to part a table into training and test rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ccp.arrays import Flags, Floats, Ints, combine, offsets
from ccp.errors import TableError, did_you_mean, listed, option

PROTOCOLS = ("cold-start", "k-fold", "holdout", "latest", "users", "items")
# `latest` holds out a fifth of a user's rows, but no more than this.
MOST_LATEST = 5


class Split(NamedTuple):
    """Row numbers. `part` is the subset or fold."""

    part: int
    repeat: int
    train: Ints
    test: Ints


def splits(
    protocol: str,
    user: Ints,
    item: Ints,
    parts: int,
    repeats: int,
    per_user: int,
    seed: int,
    time: Floats | None = None,
) -> list[Split]:
    if protocol not in PROTOCOLS:
        raise TableError(
            f"the protocol is {listed(PROTOCOLS, 'or')}{did_you_mean(protocol, PROTOCOLS)}"
        )
    if parts < 2:
        raise TableError(f"{option('parts')} must be 2 or more")
    rng = np.random.default_rng(seed)
    if protocol == "cold-start":
        found = list(_cold_start(user, parts, repeats, per_user, rng))
        cause = (
            f"no user has more than {per_user} ratings; lower {option('per-user')}, or use k-fold"
        )
    elif protocol == "latest":
        if time is None:
            raise TableError(
                f"latest needs a column of dates; name it with {option('time-column')}"
            )
        found = [_split(0, repeat, latest(user, time, rng)) for repeat in range(repeats)]
        cause = f"no user has enough rows; use {option('protocol', 'holdout')}"
    else:
        group = {"users": user, "items": item}.get(protocol, np.arange(len(user)))
        found = list(_held_out(group, parts, repeats, rng, one_fold=protocol == "holdout"))
        cause = "there is too little to hold out"
    if usable := [split for split in found if len(split.train) and len(split.test)]:
        return usable
    raise TableError(f"no rows are left to test on: {cause}")


def latest(user: Ints, time: Floats, rng: np.random.Generator) -> Flags:
    """Each user's last rows or, where most rows share their time with another, last basket.

    A row without a date is not known to be late, so it trains.
    """
    is_dated = ~np.isnan(time)
    moment = np.unique(np.where(is_dated, time, -np.inf), return_inverse=True)[1]
    basket = combine([user, moment], len(user))[1]
    if is_dated.any() and (np.bincount(basket)[basket[is_dated]] > 1).mean() > 0.5:
        last = np.zeros(int(user.max()) + 1, np.intp)
        np.maximum.at(last, user, moment)
        in_last = moment == last[user]
        return np.asarray(in_last & np.isin(user, user[~in_last]))
    held = np.minimum(np.bincount(user) // 5, MOST_LATEST)
    return is_dated & (places(user, -(moment + rng.random(len(user)))) < held[user])


def places(user: Ints, by: Floats) -> Ints:
    """Each row's place among those of its user, from 0 for the least of `by`."""
    order = np.lexsort((by, user))
    place = np.empty(len(user), np.intp)
    place[order] = np.arange(len(user)) - offsets(np.bincount(user))[user[order]]
    return place


def _split(part: int, repeat: int, is_test: Flags) -> Split:
    return Split(part, repeat, (~is_test).nonzero()[0], is_test.nonzero()[0])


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
        known = places(user, rng.random(len(user))) < per_user
        for part in range(parts):
            inside = subset == part
            yield Split(part, repeat, (inside & known).nonzero()[0], (inside & ~known).nonzero()[0])


def _held_out(
    group: Ints, parts: int, repeats: int, rng: np.random.Generator, one_fold: bool
) -> Iterator[Split]:
    for repeat in range(repeats):
        fold = (rng.permutation(int(group.max()) + 1) % parts)[group]
        for part in range(1 if one_fold else parts):
            yield _split(part, repeat, fold == part)
