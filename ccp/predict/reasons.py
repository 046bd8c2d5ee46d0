"""What set an item apart from the others in a list, upwards or downwards."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ccp.arrays import Floats, Ints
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
ROWS_AT_ONCE = 256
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
        sides = np.where(gaps >= 0, 1.0, -1.0)
        causes = [
            cause
            for some in _blocks(len(sides))
            for cause in self._of_ranking(batch.rows.item[some], lifted, sides[some])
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

    def lifts(self, batch: Batch, lifted: Lifted) -> Iterator[list[Contribution]]:
        """For each row, all that adds up to its lift, largest first."""
        for row, item in enumerate(batch.rows.item.tolist()):
            parts = []
            for found in filter(None, (lifted.of_context, lifted.of_history)):
                terms = found.terms(np.array([item]))[0]
                if self._is_discreet and found is lifted.of_history:
                    parts.append(Contribution("ranking", AFTER_ANY, float(terms.sum())))
                    continue
                for term in terms.nonzero()[0].tolist():
                    rule, points = self._lift.rules[found.rules[term]], float(terms[term])
                    label = self._label(rule, points, batch, row)
                    parts.append(Contribution("ranking", label, points, rule.line))
            if lifted.repeats is not None:
                parts.append(
                    Contribution(
                        "ranking" if self._is_discreet else "repeats",
                        self._repeats,
                        float(lifted.repeats[item]),
                    )
                )
            yield sorted((p for p in parts if p.amount), key=lambda part: -abs(part.amount))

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

    def _of_ranking(self, items: Ints, lifted: Lifted, sides: Floats) -> list[Cause | None]:
        rows, rules = np.arange(len(items)), self._lift.rules
        # For each kind of cause and each item: the gap, the points, and the rule's number or -1.
        kinds: list[tuple[Floats, Floats, Ints]] = []
        if lifted.repeats is not None:
            points = lifted.repeats.take(items)
            kinds.append((points, points, np.full(len(items), -1)))
        for found in (lifted.of_context, lifted.of_history):
            if found and len(found.rules):
                terms = found.terms(items)
                gaps = terms - found.typical()
                # A rule that misses an item is no reason, though it lifts the others.
                gaps *= gaps * terms > 0
                best = (gaps * sides[:, None]).argmax(1)
                points = terms[rows, best]
                # A long history speaks through many small links: they count together.
                gap = (
                    gaps.sum(1) * (points != 0) if found is lifted.of_history else gaps[rows, best]
                )
                kinds.append((gap, points, found.rules.take(best)))
        if not kinds:
            return [None] * len(items)
        table = np.array(kinds)
        chosen = table[(table[:, 0] * sides).argmax(0), :, rows].tolist()
        return [
            Cause(gap, points, rules[int(rule)] if rule >= 0 else None) if gap else None
            for gap, points, rule in chosen
        ]

    def _said(self, cause: Cause, batch: Batch, row: int) -> str:
        _, points, what = cause
        if what is None:
            return f"{points:+.2f} {self._repeats}"
        if isinstance(what, Taste):
            return f"{points:+.2f} {self._taste_label(what)}"
        label = self._label(what, points, batch, row)
        line = f" (line {what.line})" if what.line and label is not AFTER_ANY else ""
        return f"{points:+.2f} {label}{line}"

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


def _blocks(rows: int) -> Iterator[slice]:
    return (slice(start, start + ROWS_AT_ONCE) for start in range(0, rows, ROWS_AT_ONCE))


def _by_name(rule: Rule, points: float) -> str:
    """For a rule that lists items: their ids would explain nothing."""
    if not rule.was_mined:
        return "favoured by name" if points > 0 else "lowered by name"
    if rule.ranking:
        return "popular" if points > 0 else "seldom chosen"
    return "well rated" if points > 0 else "poorly rated"
