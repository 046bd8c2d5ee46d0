"""What set an item apart from the others in a list, upwards or downwards."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints, batches, run_starts, total
from ccp.dataset.dataset import Dataset
from ccp.dataset.schema import CONTEXT
from ccp.engine.estimates import Taste
from ccp.engine.lift import Lift, Lifted
from ccp.engine.scorer import Scorer
from ccp.errors import listed
from ccp.language.printer import member_text
from ccp.predict.explanations import Contribution, conditions_label, rule_label, taste_label
from ccp.predict.predictor import Batch
from ccp.rules.statements import Rule
from ccp.rules.values import ITEM, fold

# A smaller taste is no reason worth giving, in shares of the scale.
LEAST_REASON = 0.005
TERMS_AT_ONCE = 1 << 16
NO_REASON = "no rule sets it apart"
REPEATS, AFTER_ANY = "chosen before", "after earlier choices"


class Cause(NamedTuple):
    """`gap` is how far it puts the item from an average one; `points` is what it adds."""

    gap: float
    points: float
    what: Rule | Taste | None


class Reasons:
    def __init__(self, dataset: Dataset, scorer: Scorer, lift: Lift, is_discreet: bool) -> None:
        """If `is_discreet`, no reason says which item of the history it rests on."""
        self._dataset, self._scorer, self._lift = dataset, scorer, lift
        self._is_discreet, self._repeats = is_discreet, AFTER_ANY if is_discreet else REPEATS
        # For the rules whose label is the same for every item, by `id` and by direction.
        self._labels: dict[tuple[int, bool], str] = {}

    def of(self, batch: Batch, lifted: Lifted, gaps: Floats, rating_gaps: Floats) -> list[str]:
        """For each row, the cause that does most to put it on its side of the average.

        `gaps` are from an average item, and `rating_gaps` are the rating's part of them.
        """
        sides, rows = np.where(gaps >= 0, 1.0, -1.0), batch.rows
        causes = [
            cause
            for some in _blocks(lifted.values.sizes(rows.item))
            for cause in self._of_ranking(rows.user[some], rows.item[some], lifted, sides[some])
        ]
        # The rating's causes are slower to find, and seldom needed where the ranking has one.
        needed = zip(causes, sides.tolist(), np.abs(rating_gaps).tolist(), strict=True)
        open_rows = [
            row for row, (c, side, gap) in enumerate(needed) if not c or c.gap * side < gap
        ]
        if open_rows:
            for at, cause in self._of_ratings(batch.take(np.array(open_rows))):
                row = open_rows[at]
                rivals = filter(None, (causes[row], cause))
                causes[row] = max(rivals, key=lambda c: (c.gap * sides[row] > 0, abs(c.gap)))
        return [
            self._said(cause, batch, row) if cause else NO_REASON
            for row, cause in enumerate(causes)
        ]

    def lifts(self, batch: Batch, row: int, lifted: Lifted) -> list[Contribution]:
        """All that adds up to a row's lift, largest first."""
        user, item = batch.rows.user[row : row + 1], batch.rows.item[row : row + 1]
        terms, parts, hidden = lifted.terms(user, item), [], 0.0
        for number, points in zip(terms.rule.tolist(), terms.points.tolist(), strict=True):
            rule = self._lift.rules[number]
            if self._is_discreet and self._lift.needs_history[number]:
                hidden += points
            else:
                label = self._label(rule, points, batch, row)
                parts.append(Contribution("ranking", label, points, rule.line))
        parts.append(Contribution("ranking", AFTER_ANY, hidden))
        if lifted.repeats is not None:
            kind = "ranking" if self._is_discreet else "repeats"
            parts.append(Contribution(kind, self._repeats, lifted.repeats[user, item].item()))
        return sorted((p for p in parts if p.amount), key=lambda part: -abs(part.amount))

    def _of_ratings(self, batch: Batch) -> Iterator[tuple[int, Cause]]:
        rows, scorer = batch.rows, self._scorer
        if scorer.general.rules or scorer.by_user:
            typical = rows.items.remember(scorer.typical_values)
            for row, rule, points in scorer.effective(rows):
                gap = points - typical.get(id(rule), 0.0)
                if rule.preferences and gap * points > 0:
                    yield row, Cause(gap, points, rule)
        least = LEAST_REASON * self._dataset.schema.settings.span
        for row, tastes in enumerate(batch.fit.tastes(rows, batch.user)):
            for taste in tastes:
                if abs(taste.effect) >= least and taste.kind not in ("", CONTEXT):
                    yield row, Cause(taste.effect, taste.effect, taste)

    def _of_ranking(
        self, user: Ints, item: Ints, lifted: Lifted, sides: Floats
    ) -> list[Cause | None]:
        row, rule, points, typical = lifted.terms(user, item)
        # A rule that gives an item less than it usually gives is no reason, though it lifts it.
        own_gap = points - typical
        own_gap *= own_gap * points > 0
        # A long history speaks through many small links: they count together.
        is_link = self._lift.needs_history.take(rule)
        gap = np.where(is_link, total(row, own_gap * is_link, len(item)).take(row), own_gap)
        side = sides.take(row)
        order = np.lexsort((-own_gap * side, -gap * side, row))
        best = order[run_starts(row)]
        causes: list[Cause | None] = [None] * len(item)
        side_of = sides.tolist()
        found = (part.take(best).tolist() for part in (row, gap, points, rule))
        for at, its_gap, its_points, number in zip(*found, strict=True):
            if its_gap * side_of[at] > 0:
                causes[at] = Cause(its_gap, its_points, self._lift.rules[number])
        if lifted.repeats is not None:
            for at, repeat in enumerate(lifted.repeats[user, item].tolist()):
                cause = causes[at]
                if repeat * side_of[at] > 0 and not (cause and cause.gap > repeat):
                    causes[at] = Cause(repeat, repeat, None)
        return causes

    def _said(self, cause: Cause, batch: Batch, row: int) -> str:
        _, points, what = cause
        if what is None:
            return f"{points:+.2f} {self._repeats}"
        if isinstance(what, Taste):
            return f"{points:+.2f} {self._taste_label(what)}"
        label = self._label(what, points, batch, row)
        if label is AFTER_ANY or not (line := what.origin.line):
            return f"{points:+.2f} {label}"
        return f"{points:+.2f} {label} (line {line})"

    def _taste_label(self, taste: Taste) -> str:
        if taste.theme:
            return taste_label(taste, self._dataset)
        if taste.column == ITEM:
            return AFTER_ANY if self._is_discreet else "past ratings of this item"
        return f"past ratings of {taste_label(taste, self._dataset)}"

    def _label(self, rule: Rule, points: float, batch: Batch, row: int) -> str:
        if label := self._labels.get((id(rule), points > 0)):
            return label
        if self._is_discreet and rule.on_history():
            return AFTER_ANY
        titles = self._dataset.titles
        after = " and ".join(
            listed((titles.get(str(m), member_text(m)) for m in members), "or", 3)
            if fold(name) == ITEM
            else f"{name} {listed(map(member_text, members), 'or', 3)}"
            for name, members in rule.on_history()
        )
        if any(fold(name) != ITEM for name, _ in rule.on_items()):
            item = batch.rows.items.known(int(batch.rows.item[row]))
            return rule_label(rule, item, titles) + (after and f", after {after}")
        what = f"after {after}" if after else _by_name(rule, points)
        label = self._labels[id(rule), points > 0] = f"{what} {conditions_label(rule)}".rstrip()
        return label


def _blocks(terms: Ints) -> Iterable[slice]:
    return batches(terms, TERMS_AT_ONCE) if terms.sum() > TERMS_AT_ONCE else [slice(None)]


def _by_name(rule: Rule, points: float) -> str:
    """For a rule that lists items: their ids would explain nothing."""
    if not rule.was_mined:
        return "favoured by name" if points > 0 else "lowered by name"
    if rule.ranking:
        return "popular" if points > 0 else "seldom chosen"
    return "well rated" if points > 0 else "poorly rated"
