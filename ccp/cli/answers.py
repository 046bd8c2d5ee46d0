"""Predictions and explanations as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ccp.cli.output import aligned, wrapped
from ccp.errors import counted
from ccp.language.printer import one_line
from ccp.predict.predictions import Prediction

if TYPE_CHECKING:
    from ccp.predict.explanations import Entry, Explanation, RuleUse

LONGEST_LIST, LONGEST_SET = 12, 8


def short(value: float) -> str:
    return f"{round(value, 2) + 0:.10g}"


def answer(prediction: Prediction) -> Iterator[str]:
    p = prediction
    about = " ".join(
        f"{word} {who}"
        for word, who in (("for", p.title or p.item), ("by", p.user))
        if who not in (None, "")
    )
    yield f"{short(p.rating)}  {about}".rstrip()
    if p.interval and p.most_likely is not None:
        low, high = map(short, p.interval)
        yield f"Most likely {short(p.most_likely)}; 80% between {low} and {high}."
    past = counted(p.ratings_used, "past rating") + (
        " in similar contexts" if p.method == "reorder" else ""
    )
    if p.source == "rules":
        origin = (
            f"From the rules and {past}" if p.ratings_used else "From the rules, with no history"
        )
    elif p.source == "history":
        origin = f"From history, {past}; no rule has a say"
    else:
        cause = (
            "no past rating is in a similar context"
            if p.method == "reorder"
            else "no rule or history has a say"
        )
        origin = f"A baseline, {p.baseline}: {cause}"
    yield from wrapped(f"{origin} (method {p.method}).", 0)
    if p.barred_by:
        yield from wrapped(f"Lists leave it out: {p.barred_by}", 2)


def table(predictions: Sequence[Prediction]) -> Iterator[str]:
    rows = [
        (
            "" if p.user is None else str(p.user),
            p.title or ("" if p.item is None else str(p.item)),
            f"{p.rating:.2f}",
            p.method,
            p.source + (f"; lists leave it out: {p.barred_by}" if p.barred_by else ""),
        )
        for p in predictions
    ]
    return aligned([("user", "item", "rating", "method", "source"), *rows], right=[2])


def explanation(found: Explanation) -> Iterator[str]:
    yield from answer(found.prediction)
    weighted = found.prediction.method == "weighted"
    if shown := [use for use in found.rules if use.value or not weighted]:
        yield from ["", "Rules that applied"]
        for use in shown:
            yield from _rule(use, f"{use.value:+.2f}")
    if found.misses:
        yield from ["", "Nearest misses"]
        for use in found.misses:
            yield from _rule(use, "")
            for why in use.why_not:
                yield from wrapped(f"         {why}", 11)
    if len(found.entries) > 1:
        yield from ["", "The list, by score"]
        yield from _list(found.entries)
    yield from ["", "Contributions"]
    yield from _contributions(found)


def _rule(use: RuleUse, amount: str) -> Iterator[str]:
    rule = use.rule
    yield from wrapped(
        f"  {amount:>5}  {one_line(rule, most=2 if rule.is_long else LONGEST_SET)}", 11
    )
    match = f"match {use.match:g} of {len(rule.conditions)}" if rule.conditions else "no conditions"
    yield "         " + ", ".join(
        filter(None, [str(rule.origin), rule.user and f"user {rule.user}", match])
    )


def _list(entries: Sequence[Entry]) -> Iterator[str]:
    from ccp.predict.explanations import describe

    asked = next(place for place, entry in enumerate(entries) if entry.asked)
    by_weight = sorted(
        range(len(entries)), key=lambda i: (i != asked, -abs(entries[i].weight), abs(i - asked))
    )
    rows = [("", "item", "rating", "score", "weight", "adds", "context")]
    for entry in map(entries.__getitem__, sorted(by_weight[:LONGEST_LIST])):
        shares = (
            (f"{entry.weight:.2f}", f"{entry.contribution:+.2f}") if entry.neighbour else ("", "")
        )
        # What the query names comes first, since little fits.
        context = describe(
            dict(sorted(entry.context.items(), key=lambda c: c[0] not in entries[asked].context))
        )
        context = (
            "(asked)" if entry.asked else context if len(context) <= 32 else context[:31] + "…"
        )
        mark = "→" if entry.asked else "*" if entry.neighbour else " "
        rows.append(
            (mark, entry.item[:24], short(entry.rating), f"{entry.score:+.2f}", *shares, context)
        )
    yield from aligned(rows, right=[2, 3, 4, 5])
    if len(entries) > LONGEST_LIST:
        yield f"   and {len(entries) - LONGEST_LIST:,} more that weigh less (--format json has all)"


def _contributions(found: Explanation) -> Iterator[str]:
    parts = found.contributions
    rows = [(f"{p.amount:.2f}", p.label) for p in parts if p.kind == "mean"]
    rows += [(f"{p.amount:+.2f}", f"{p.label} (line {p.line})") for p in parts if p.kind == "rule"]
    if past := [p.amount for p in parts if p.kind == "rating"]:
        tastes = sorted(found.tastes.items(), key=lambda taste: -abs(taste[1]))[:3]
        detail = ", ".join(f"{name} {size:+.2f}" for name, size in tastes if abs(size) >= 0.005)
        noun = "past rating" if found.prediction.method == "weighted" else "neighbour"
        rows.append(
            (f"{sum(past):+.2f}", counted(len(past), noun) + (f" ({detail})" if detail else ""))
        )
    rows += [(f"{p.amount:+.2f}", p.label) for p in parts if p.kind == "clipping"]
    rows.append((f"{found.prediction.rating:.2f}", "the rating"))
    return aligned([("", amount.rjust(5), label) for amount, label in rows], right=[1])
