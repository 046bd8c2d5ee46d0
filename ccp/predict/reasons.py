"""What set an item apart from the others in a list, upwards or downwards."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ccp.arrays import Ints, run_starts, total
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
NO_REASON = "no rule sets it apart"
REPEATS, AFTER_ANY = "chosen before", "after earlier choices"


class Cause(NamedTuple):
    """`gap` is how far it puts the item from an average one; `points` is what it adds."""

    gap: float
    points: float
    label: Callable[[], str]


class Reasons:
    def __init__(self, dataset: Dataset, scorer: Scorer, lift: Lift, is_discreet: bool) -> None:
        """If `is_discreet`, no reason says which item of the history it rests on."""
        self._is_discreet = is_discreet
        self._dataset, self._scorer, self._lift = dataset, scorer, lift

    def of(self, batch: Batch, lifted: Lifted, above_average: list[bool]) -> list[str]:
        """For each row, the cause that does most to put it on its side of the average."""
        causes: list[list[Cause]] = [[] for _ in above_average]
        for row, cause in (*self._of_ratings(batch), *self._of_ranking(batch, lifted)):
            causes[row].append(cause)
        reasons = []
        for found, is_above in zip(causes, above_average, strict=True):
            best = max(found, key=lambda c: ((c.gap > 0) == is_above, abs(c.gap)), default=None)
            reasons.append(f"{best.points:+.2f} {best.label()}" if best else NO_REASON)
        return reasons

    def lifts(self, batch: Batch, lifted: Lifted) -> list[list[Contribution]]:
        """For each row, all that adds up to its lift, largest first."""
        rows, rules = batch.rows, self._lift.rules
        parts: list[list[Contribution]] = [[] for _ in range(rows.size)]
        unnamed: defaultdict[int, float] = defaultdict(float)
        for row, number, points in zip(
            *(a.tolist() for a in lifted.amounts(rows.item)), strict=True
        ):
            if self._is_discreet and self._lift.needs_history[number]:
                unnamed[row] += points
            else:
                label = self._label(rules[number], points, batch, row, with_line=False)
                parts[row].append(Contribution("ranking", label, points, rules[number].line))
        for row, points in unnamed.items():
            parts[row].append(Contribution("ranking", AFTER_ANY, points))
        for row, points in self._repeats(rows.item, lifted):
            parts[row].append(Contribution("repeats", REPEATS, points))
        return [sorted(found, key=lambda part: -abs(part.amount)) for found in parts]

    def _of_ratings(self, batch: Batch) -> Iterator[tuple[int, Cause]]:
        rows, scorer = batch.rows, self._scorer
        if scorer.general.rules or scorer.by_user:
            typical = rows.items.remember(scorer.typical_values)
            for row, rule, points in scorer.effective(rows):
                gap = points - typical.get(id(rule), 0.0)
                if rule.preferences and gap * points > 0:
                    yield row, Cause(gap, points, partial(self._label, rule, points, batch, row))
        least = LEAST_REASON * self._dataset.schema.settings.span
        for row, tastes in enumerate(batch.fit.tastes(rows, batch.user)):
            for taste in tastes:
                if abs(taste.effect) >= least and taste.kind not in ("", CONTEXT):
                    yield row, Cause(taste.effect, taste.effect, partial(self._taste_label, taste))

    def _of_ranking(self, batch: Batch, lifted: Lifted) -> Iterator[tuple[int, Cause]]:
        item, rules = batch.rows.item, self._lift.rules
        for row, points in self._repeats(item, lifted):
            yield row, Cause(points, points, lambda: REPEATS)
        if not rules:
            return
        rows, rule, amounts = lifted.amounts(item)
        gaps = amounts - lifted.weights[rule] * lifted.matrix.means[rule]
        # A long history speaks through many small links: they count together, under the largest.
        is_after = self._lift.needs_history[rule]
        together = total(rows[is_after], gaps[is_after], len(item))
        after = is_after.nonzero()[0]
        after = after[np.lexsort((-gaps[after] * np.sign(together[rows[after]]), rows[after]))]
        largest = after[run_starts(rows[after])]
        gaps[largest] = together[rows[largest]]
        chosen = np.append(largest, (~is_after).nonzero()[0])
        for row, number, gap, points in zip(
            *(a[chosen].tolist() for a in (rows, rule, gaps, amounts)), strict=True
        ):
            if gap * points > 0:
                yield (
                    row,
                    Cause(gap, points, partial(self._label, rules[number], points, batch, row)),
                )

    def _repeats(self, item: Ints, lifted: Lifted) -> list[tuple[int, float]]:
        amounts = [] if lifted.repeats is None else lifted.repeats[item].tolist()
        return [(row, points) for row, points in enumerate(amounts) if points]

    def _taste_label(self, taste: Taste) -> str:
        if taste.column == ITEM:
            return "past ratings of this item"
        return f"past ratings of {taste_label(taste, self._dataset)}"

    def _label(
        self, rule: Rule, points: float, batch: Batch, row: int, with_line: bool = True
    ) -> str:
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
            label = rule_label(rule, item, titles) + (after and f", after {after}")
        else:
            what = f"after {after}" if after else _by_name(rule, points)
            label = f"{what} {conditions_label(rule)}".rstrip()
        return f"{label} (line {rule.line})" if with_line and rule.line else label


def _by_name(rule: Rule, points: float) -> str:
    """For a rule that lists items: their ids would explain nothing."""
    if "[mined " not in (rule.comment or ""):
        return "favoured by name" if points > 0 else "lowered by name"
    if rule.ranking:
        return "popular" if points > 0 else "seldom chosen"
    return "well rated" if points > 0 else "poorly rated"
