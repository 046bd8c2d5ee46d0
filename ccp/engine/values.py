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


class Pieces(NamedTuple):
    """Each rule's entries in pieces of one length (ELLPACK), which are quick to gather.

    `items` and `values` have a row for each piece. A short one is filled up with zeros.
    """

    of_rule: Ragged
    items: Ints
    values: Floats

    @classmethod
    def of(cls, rule: Ints, item: Ints, value: Floats, rules: int) -> Pieces:
        entries = Ragged.grouped(rule, np.arange(len(rule)), rules)
        longest, twice_the_mean = int(entries.sizes.max(initial=0)), 2 * len(rule) // (rules or 1)
        length = max(min(longest, twice_the_mean), 1)
        counts = np.maximum(-(-entries.sizes // length), 1)
        of_rule, shape = Ragged(counts, np.arange(counts.sum())), (counts.sum(), length)
        items, values = np.zeros(shape, np.intp), np.zeros(shape)
        cell = spans(of_rule.starts[:-1] * length, entries.sizes)[1]
        items.put(cell, item[entries.values])
        values.put(cell, value[entries.values])
        return cls(of_rule, items, values)


class RuleMatrix:
    """A rules × items matrix: by item for `terms`, and by rule, dense or in pieces, for `sums`."""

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

        self._narrow = Pieces.of(rule[~dense], item[~dense], value[~dense], rules)

    def sums(self, weights: Floats, used: Ints) -> Floats:
        """Users × rules `weights`, times this matrix. `used` are their cells that are not 0."""
        (users, rules), items = weights.shape, len(self._rules_of)
        user, rule = np.divmod(used, rules)
        term, piece = self._narrow.of_rule.expand(rule)
        cell, points = self._narrow.items.take(piece, 0), self._narrow.values.take(piece, 0)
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
