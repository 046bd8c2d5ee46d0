"""Which rules apply to a row, and the score that they give it. Both methods use this."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ccp.arrays import Flags, Floats, Ints, combine, ints, renumber, representatives, total
from ccp.dataset.rows import Entities, Rows
from ccp.dataset.schema import Schema
from ccp.engine.book import Pairs, RuleBook
from ccp.rules.statements import Rule

# How many (rule, context), (rule, item) and (rule, row) values may be held at once.
BUDGET = 1 << 21
# From this many rows on, a table of every context by every item may be the cheaper way.
DENSE_FROM = 64
MANY_RULES = 128


class Verdict(NamedTuple):
    """What one rule says about one row."""

    rule: Rule
    match: float
    applies: bool
    value: float


class Part(NamedTuple):
    """For the general rules, a matrix row per context or item; for the others, one per pair."""

    match: Floats
    applies: Floats | Flags
    value: Floats


class Parts(NamedTuple):
    """All that goes into the rows' scores. `general_row` picks from `general.applies`."""

    general: Part
    general_row: Ints
    individual: Part | None
    pairs: Pairs | None


class Scorer:
    """If `additive`, rules apply when all their conditions hold, and count with their strengths.

    Otherwise it is as in the paper: the best matches apply, and every step counts as 1.
    """

    def __init__(
        self, rules: Sequence[Rule], schema: Schema, additive: bool = True, use: str = "both"
    ) -> None:
        self.additive = additive
        general: list[Rule] = []
        self.by_user: dict[str, list[Rule]] = {}
        for rule in rules:
            if not (self.additive or rule.preferences):
                continue
            if rule.user is None and use != "individual":
                general.append(rule)
            elif rule.user is not None and use != "general":
                self.by_user.setdefault(rule.user, []).append(rule)
        self.general = RuleBook([general], schema, self.additive)
        # Owner 0 has no rules: it stands for every user without a section.
        self._individual = RuleBook([[], *self.by_user.values()], schema, self.additive)
        self._owner = {user: owner for owner, user in enumerate(self.by_user, 1)}
        self.rules = [*general, *self._individual.rules]
        self._for_everyone = lru_cache(maxsize=32)(self._general_over_items)

    def score(self, rows: Rows) -> tuple[Floats, Flags]:
        """Each row's score, and whether rules had a say in it."""
        if not self.rules:
            return np.zeros(rows.size), np.zeros(rows.size, bool)
        if (count := len(self.general.rules)) >= MANY_RULES and rows.size * count > BUDGET:
            # Rules that name no ids see few kinds of item, and each kind is scored once.
            rows = rows._replace(item=rows.items.remember(self._stand_ins)[rows.item]).compact()
        return self._score(rows, self._owners(rows))

    def _stand_ins(self, items: Entities) -> Ints:
        books = self.general, self._individual
        first, kind = combine((book.item_profiles(items) for book in books), len(items))
        return first[kind]

    def over_items(self, situation: Rows, items: Entities, weights: Floats | None = None) -> Floats:
        """The score of every item, for the user and the context of a single row.

        `weights` multiply what each of `rules` gives.
        """
        if not self.rules:
            return np.zeros(len(items))
        count = len(self.general.rules)
        owner = self._owner.get(situation.users[situation.user[0]], 0)
        if len(items) * count > 4 * BUDGET or (owner and not (self.additive and weights is None)):
            if weights is None:
                return self.score(situation.for_each(items))[0]
            item, rule, value = self.given(situation.for_each(items))
            return total(item, value * weights[rule], len(items))
        contexts, context = situation.contexts, situation.context.item(0)
        if weights is None:
            score = self._for_everyone(contexts, context, items)
        else:
            score = self._general_over_items(contexts, context, items, weights[:count])
        return score + self._own_over_items(situation, owner, items) if owner else score

    def _general_over_items(
        self, contexts: Entities, context: int, items: Entities, weights: Floats | float = 1.0
    ) -> Floats:
        applies = contexts.remember(self._match_general)[1][context]
        return np.asarray(items.remember(self._value_general)[0] @ (applies * weights))

    def _own_over_items(self, situation: Rows, owner: int, items: Entities) -> Floats:
        """The conditions are matched once, and items that the rules cannot tell apart too."""
        book, (first, profile) = self._individual, items.remember(self._own_profiles)
        pairs = book.pairs(ints([owner]))
        match = book.match(pairs, situation.contexts, situation.context[:1])
        value = book.value(book.pairs(np.full(len(first), owner)), items, first)
        return np.asarray(value.reshape(len(first), -1) @ (match == book.needed[pairs.rule]))[
            profile
        ]

    def _own_profiles(self, items: Entities) -> tuple[Ints, Ints]:
        """An item of each profile, and each item's profile."""
        profile = self._individual.item_profiles(items)
        return representatives(profile), profile

    def typical_values(self, items: Entities) -> dict[int, float]:
        """What each general rule gives an item on average, by the rule's `id`."""
        _, rule, share = self.general.shares(
            items, np.arange(len(items)), np.zeros(len(items), np.intp)
        )
        means = total(rule, share, len(self.general.rules)) / len(items)
        return dict(zip(map(id, self.general.rules), means.tolist(), strict=True))

    def general_tables(self, rows: Rows) -> tuple[Floats, Floats]:
        """Whether each general rule applies in each context, and what it gives each item."""
        return self._match_general(rows.contexts)[1][:-1], self._value_general(rows.items)[0]

    def verdicts(self, row: Rows) -> Iterator[Verdict]:
        """For a single row: every general rule, then every rule of its user."""
        row = self._within_budget(row)
        (match, applies, value), chosen, own, pairs = self._parts(row, self._owners(row))
        said = match[row.context[0]], applies[chosen[0]] > 0, value[row.item[0]]
        yield from map(Verdict, self.general.rules, *(part.tolist() for part in said))
        if pairs and own:
            rules = map(self._individual.rules.__getitem__, pairs.rule.tolist())
            yield from map(Verdict, rules, *(part.tolist() for part in own))

    def effective(self, rows: Rows) -> Iterator[tuple[int, Rule, float]]:
        """(row, rule, value) wherever a rule gives a row something."""
        row, rule, value = (part.tolist() for part in self.given(rows))
        return zip(row, map(self.rules.__getitem__, rule), value, strict=True)

    def given(self, rows: Rows) -> tuple[Ints, Ints, Floats]:
        """`effective` as arrays, with each rule's place in `rules`."""
        count = len(self.general.rules)
        step = max(BUDGET // (count + 1), 1)
        found: list[tuple[Ints, Ints, Floats]] = []
        for start in range(0, rows.size or 1, step):
            some = rows.take(slice(start, start + step)) if rows.size > step else rows
            some = self._within_budget(some)
            general, chosen, own, pairs = self._parts(some, self._owners(some))
            given = general.applies.take(chosen, 0) * general.value.take(some.item, 0)
            row, rule = given.nonzero()
            found.append((start + row, rule, given[row, rule]))
            if pairs and own:
                pair = (own.applies * own.value).nonzero()[0]
                found.append(
                    (start + pairs.position[pair], count + pairs.rule[pair], own.value[pair])
                )
        if len(found) == 1:
            return found[0]
        row, rule, value = map(np.concatenate, zip(*found, strict=True))
        return row, rule, value

    def _within_budget(self, rows: Rows) -> Rows:
        """For a few rows among many contexts or items."""
        is_large = (len(rows.contexts) + len(rows.items)) * len(self.general.rules) > BUDGET
        return rows.compact() if is_large else rows

    def _owners(self, rows: Rows) -> Ints:
        if not self._owner:
            return np.zeros(rows.size, np.intp)
        return ints([self._owner.get(user, 0) for user in rows.users]).take(rows.user)

    def _score(self, rows: Rows, owner: Ints) -> tuple[Floats, Flags]:
        count = len(self.general.rules)
        contexts, items = len(rows.contexts), len(rows.items)
        # What the rules give a small catalogue is remembered once for all parts.
        fresh_items = items if items * count > BUDGET // 2 else 0
        if max(rows.size, contexts, fresh_items) <= 1:
            return self._summed(rows, owner)
        shared = (contexts + fresh_items + (0 if _is_dense(rows) else rows.size)) * count
        own = int(self._individual.sizes[owner].sum())
        if shared + own <= BUDGET:
            return self._summed(rows, owner)
        # Rows that share an item, or a context, go into one part: each is worked out once.
        shared_key = rows.item if fresh_items >= contexts else rows.context
        order = (owner if own > shared else shared_key).argsort(kind="stable")
        score, ruled = np.empty(rows.size), np.empty(rows.size, bool)
        for part in np.array_split(order, max(1, min(rows.size, 1 + (shared + own) // BUDGET))):
            some = rows.take(part).compact(keep_items=not fresh_items)
            score[part], ruled[part] = self._score(some, owner[part])
        return score, ruled

    def _parts(self, rows: Rows, owner: Ints) -> Parts:
        match, applies, best = rows.contexts.remember(self._match_general)
        value = rows.items.remember(self._value_general)[0]
        row, individual, pairs = rows.context, None, None
        if np.count_nonzero(owner):
            book = self._individual
            pairs = book.pairs(owner)
            own_match = book.match(pairs, rows.contexts, rows.context)
            own_best = best[rows.context]
            if not self.additive:
                np.maximum.at(own_best, pairs.position, own_match)
                row = np.where(own_best > best[row], len(rows.contexts), row)
            own = self._applies(own_match, book.needed[pairs.rule], own_best[pairs.position])
            individual = Part(own_match, own, book.value(pairs, rows.items, rows.item))
        return Parts(Part(match, applies, value), row, individual, pairs)

    def _summed(self, rows: Rows, owner: Ints) -> tuple[Floats, Flags]:
        (_, applies, value), row, individual, pairs = self._parts(rows, owner)
        says = rows.items.remember(self._value_general)[1]
        if _is_dense(rows):
            used, chosen = renumber(row)
            cell = chosen * len(value) + rows.item
            score, said = (applies[used] @ value.T).take(cell), (applies[used] @ says.T).take(cell)
        else:
            in_force = applies.take(row, 0)
            score = np.vecdot(in_force, value.take(rows.item, 0))
            said = np.vecdot(in_force, says.take(rows.item, 0))
        if pairs and individual:
            given = individual.applies * individual.value
            score += total(pairs.position, given, rows.size)
            said += total(pairs.position, individual.applies * self._says(given), rows.size)
        return score, said > 0

    def _applies(self, match: Floats, needed: Floats, best: Floats) -> Flags:
        if self.additive:
            return np.asarray(match == needed)
        return np.asarray((needed == 0) | ((match == best) & (match > 0)))

    def _says(self, value: Floats) -> Floats:
        """Under `reorder`, a rule that applies orders the list even if it misses the item."""
        return np.abs(value) if self.additive else np.ones_like(value)

    def _match_general(self, contexts: Entities) -> tuple[Floats, Floats, Floats]:
        book, count = self.general, len(contexts)
        match = book.match(book.pairs(np.zeros(count, np.intp)), contexts, np.arange(count))
        match = match.reshape(count, len(book.rules))
        best = match.max(axis=1, initial=0)
        # The extra last row serves where an individual rule matches better than any general one.
        applies = np.vstack([self._applies(match, book.needed, best[:, None]), book.needed == 0])
        return match, applies.astype(float), best

    def _value_general(self, items: Entities) -> tuple[Floats, Floats]:
        book, count = self.general, len(items)
        value = book.value(book.pairs(np.zeros(count, np.intp)), items, np.arange(count))
        value = value.reshape(count, len(book.rules))
        return value, self._says(value)


def _is_dense(rows: Rows) -> bool:
    """Whether a table of every context by every item is cheaper than going row by row."""
    return rows.size > DENSE_FROM and len(rows.contexts) * len(rows.items) <= 16 * rows.size
