"""What to mine a table for: ratings, lists, or both."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ccp.dataset.logs import as_log, refuse_unnamed_ratings
from ccp.dataset.ratings import Ratings
from ccp.dataset.schema import Schema
from ccp.errors import RuleError, TableError, listed, option
from ccp.io.names import lacking
from ccp.mining.keeping import Kept
from ccp.rules.keywords import Declared
from ccp.rules.ruleset import RuleSet
from ccp.rules.settings import RANKING, REORDER, WEIGHTED
from ccp.rules.values import key

RATINGS, LISTS, BOTH = PURPOSES = ("ratings", "lists", "both")


class Aim(NamedTuple):
    ratings: bool
    lists: bool
    method: str
    is_log: bool


def decide(
    table: Ratings, schema: Schema, purpose: str | None, kept: Kept, flags: Declared
) -> tuple[Ratings, Aim]:
    """The table as ratings or as a log, and what can be learned from it."""
    if purpose is not None and (purpose := key(purpose)) not in PURPOSES:
        raise RuleError(f"{option('for')} takes {listed(PURPOSES, 'or')}")
    method = schema.settings.method
    if method == REORDER:
        if purpose in (LISTS, BOTH):
            raise RuleError("the reorder method ranks by rating alone; lists need weighted")
        purpose = RATINGS
    written, flagged = RuleSet(kept.lines).settings.method, flags.get("method")
    if purpose in (RATINGS, BOTH) and RANKING in (written, flagged):
        raise RuleError("the ranking method predicts no ratings; rules for them need weighted")
    # An earlier file that was mined for lists alone is mined for them again.
    purpose = purpose or (LISTS if method == RANKING else None)
    # Hand-written rules about ratings keep their say, even where no others are mined.
    by_hand = kept.rules or written or flagged
    is_weighted = bool(by_hand) and method != RANKING
    are_ratings = purpose in (RATINGS, BOTH) or is_weighted or schema.settings.scale is not None
    if are_ratings and not np.isnan(table.rating).all():
        log = None
    elif purpose in (RATINGS, BOTH):
        if "rating" in table.roles:
            raise TableError(f"{table.table.name} has no row with a rating")
        raise lacking(table.table, "rating", schema.roles)
    else:
        log = as_log(table)
    if log and not purpose and "rating" not in table.roles:
        refuse_unnamed_ratings(log, schema)
    ratings = not log and purpose != LISTS
    if method != REORDER:
        method = WEIGHTED if ratings or is_weighted else RANKING
    return log or table, Aim(ratings, purpose != RATINGS, str(method), bool(log))
