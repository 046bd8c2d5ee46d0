"""What many rules give many items, and weighted sums of that."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, Ragged, run_starts, spans, total
from ccp.dataset.rows import Entities
from ccp.engine.book import RuleBook

# A rule that holds more than this share and this number of the items gets a dense row.
WIDE, LEAST_WIDE = 1 / 16, 256


class RuleMatrix:
    """A rules × items matrix. Most rules name a few items, and are kept sparse.

    Their entries are cut into pieces of one length (ELLPACK), which are quick to gather. A short
    piece is filled up with an item past the last.
    """

    def __init__(self, book: RuleBook, items: Entities) -> None:
        count, rules = len(items), len(book.rules)
        item, rule, share = book.shares(items, np.arange(count), np.zeros(count, np.intp))
        first = run_starts(item * rules + rule)
        item, rule, value = item[first], rule[first], total(first.cumsum() - 1, share, 0)
        self.means = total(rule, value, rules) / max(count, 1)
        is_wide = np.bincount(rule, minlength=rules) > max(WIDE * count, LEAST_WIDE)
        self._row = np.where(is_wide, is_wide.cumsum() - 1, -1)
        self._dense, dense = np.zeros((int(is_wide.sum()), count)), is_wide[rule]
        self._dense[self._row[rule[dense]], item[dense]] = value[dense]

        entries = Ragged.grouped(rule[~dense], (~dense).nonzero()[0], rules)
        length = max(
            1, min(int(entries.sizes.max(initial=0)), 2 * len(entries.values) // (rules or 1))
        )
        pieces = np.maximum(-(-entries.sizes // length), 1)
        self._pieces = Ragged(pieces, np.arange(pieces.sum()))
        self._item = np.full((pieces.sum(), length), count)
        self._value = np.zeros(self._item.shape)
        cell = spans(self._pieces.starts[:-1] * length, entries.sizes)[1]
        self._item.put(cell, item[entries.values])
        self._value.put(cell, value[entries.values])

    def sum(self, rules: Ints, weights: Floats) -> Sum:
        """For distinct rules."""
        term, piece = self._pieces.expand(rules)
        item, points = self._item.take(piece, 0), self._value.take(piece, 0)
        points *= weights.take(term)[:, None]
        totals = total(item.ravel(), points.ravel(), self._dense.shape[1] + 1)[:-1]
        row = self._row.take(rules)
        wide = (row >= 0).nonzero()[0]
        if len(wide):
            totals += total(row[wide], weights[wide], len(self._dense)) @ self._dense
        return Sum(totals, rules, weights, self, (term, item, points), wide)

    def of_wide(self, rules: Ints, items: Ints) -> Floats:
        return self._dense.take(items, 1).take(self._row.take(rules), 0).T


class Sum(NamedTuple):
    """Σ weight × value, for each item. It keeps its terms, to say what an item got from each."""

    totals: Floats
    rules: Ints
    weights: Floats
    values: RuleMatrix
    pieces: tuple[Ints, Ints, Floats]
    wide: Ints

    def terms(self, items: Ints) -> Floats:
        """These distinct items × `rules`, in points."""
        term, item, points = self.pieces
        terms = np.zeros((len(items), len(self.rules)))
        if len(self.wide) < len(self.rules):
            place = np.zeros(len(self.totals) + 1, np.min_scalar_type(len(items)))
            place[items] = np.arange(1, len(items) + 1)
            some = ((row := place.take(item.ravel())) > 0).nonzero()[0]
            terms[row.take(some) - 1, term.take(some // item.shape[1])] = points.take(some)
        if len(wide := self.wide):
            terms[:, wide] = self.values.of_wide(self.rules[wide], items) * self.weights[wide]
        return terms

    def typical(self) -> Floats:
        """What each of `rules` gives an average item."""
        return self.weights * self.values.means.take(self.rules)
