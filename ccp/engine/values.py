"""What many rules give many items, and weighted sums of that."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, Ragged, run_starts, spans, total
from ccp.dataset.rows import Entities
from ccp.engine.book import RuleBook

# A rule that holds more than this share and this number of the items gets a dense row.
WIDE, LEAST_WIDE = 1 / 16, 256


class Terms(NamedTuple):
    """`rule[k]` gives `points[k]` to the item at `position[k]`. Positions are in order."""

    position: Ints
    rule: Ints
    points: Floats
    # What it gives an average item.
    typical: Floats


class RuleMatrix:
    """A rules × items matrix, held by item and by rule.

    Most rules name a few items. Their entries are cut into pieces of one length (ELLPACK), which
    are quick to gather. A short piece is filled up with zeros.
    """

    def __init__(self, book: RuleBook, items: Entities) -> None:
        count, rules = len(items), len(book.rules)
        item, rule, share = book.shares(items, np.arange(count), np.zeros(count, np.intp))
        first = run_starts(item * rules + rule)
        item, rule, value = item[first], rule[first], total(first.cumsum() - 1, share, 0)
        self._rules_of, self._values = Ragged(np.bincount(item, minlength=count), rule), value
        self._means = total(rule, value, rules) / max(count, 1)

        is_wide = np.bincount(rule, minlength=rules) > max(WIDE * count, LEAST_WIDE)
        self._wide, dense = is_wide.nonzero()[0], is_wide[rule]
        self._dense = np.zeros((len(self._wide), count))
        self._dense[self._wide.searchsorted(rule[dense]), item[dense]] = value[dense]

        entries = Ragged.grouped(rule[~dense], (~dense).nonzero()[0], rules)
        longest, twice_the_mean = (
            entries.sizes.max(initial=0),
            2 * len(entries.values) // (rules or 1),
        )
        length = max(min(int(longest), twice_the_mean), 1)
        pieces = np.maximum(-(-entries.sizes // length), 1)
        self._pieces = Ragged(pieces, np.arange(pieces.sum()))
        self._piece_items = np.zeros((pieces.sum(), length), np.intp)
        self._piece_values = np.zeros(self._piece_items.shape)
        cell = spans(self._pieces.starts[:-1] * length, entries.sizes)[1]
        self._piece_items.put(cell, item[entries.values])
        self._piece_values.put(cell, value[entries.values])

    def sums(self, weights: Floats, used: Ints) -> Floats:
        """Users × rules `weights`, times this matrix. `used` are their cells that are not 0."""
        (users, rules), items = weights.shape, len(self._rules_of)
        user, rule = np.divmod(used, rules)
        term, piece = self._pieces.expand(rule)
        cell, points = self._piece_items.take(piece, 0), self._piece_values.take(piece, 0)
        points *= weights.take(used.take(term))[:, None]
        if users > 1:
            cell += items * user.take(term)[:, None]
        sums = total(cell.ravel(), points.ravel(), users * items).reshape(users, items)
        if np.count_nonzero(of_wide := weights.take(self._wide, 1)):
            sums += of_wide @ self._dense
        return sums

    def terms(self, weights: Floats, user: Ints, item: Ints) -> Terms:
        """What makes up the sums of these users and items."""
        sizes = self.sizes(item)
        position, entry = spans(self._rules_of.starts.take(item), sizes)
        rule = self._rules_of.values.take(entry)
        weight = weights.take((user * weights.shape[1]).repeat(sizes) + rule)
        used = (weight > 0).nonzero()[0]
        rule, weight = rule.take(used), weight.take(used)
        points = weight * self._values.take(entry.take(used))
        return Terms(position.take(used), rule, points, weight * self._means.take(rule))

    def sizes(self, item: Ints) -> Ints:
        """How many rules hold each of these items."""
        return self._rules_of.sizes.take(item)
