"""A rule file for reading: filtered, strongest first, each rule with its meaning."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ccp.authoring.english import Labels, reading
from ccp.errors import RuleError, did_you_mean
from ccp.language.printer import one_line
from ccp.rules import Range, Rule, Selector
from ccp.ruleset import RuleSet, by_key, context_names
from ccp.values import canonical, key, number


class Listed(NamedTuple):
    """`strength` is the distance from the worst side to the best, or a shift's size."""

    line: int
    user: str | None
    strength: float
    rule: str
    reading: str
    comment: str


def listing(
    rules: RuleSet,
    *,
    user: str | None = None,
    general: bool = False,
    context: Sequence[str] = (),
    attribute: str | None = None,
    labels: Labels | None = None,
) -> list[Listed]:
    """`user` and `general` choose whose rules; `context` has entries such as mood or mood=sad."""
    owners = {*([None] if general else []), *([] if user is None else [canonical(user)])}
    tests = [_has_context(wanted, rules) for wanted in context]
    if attribute is not None:
        _require(
            attribute,
            by_key(
                [
                    *(p.attribute for r in rules.rules for p in r.preferences),
                    *(rules.settings.attributes or ()),
                ]
            ),
        )
        tests.append(lambda rule: any(key(p.attribute) == key(attribute) for p in rule.preferences))
    chosen = (
        r
        for r in rules.rules
        if (not owners or r.user in owners) and all(test(r) for test in tests)
    )
    weighted = rules.method == "weighted"
    default = rules.settings.default_strength if weighted else 1.0
    found = [
        Listed(
            r.line,
            r.user,
            round(r.reach(default), 9),
            one_line(r),
            reading(r, labels or {}, weighted),
            (r.comment or "").strip(),
        )
        for r in chosen
    ]
    return sorted(found, key=lambda entry: (entry.user is not None, -entry.strength))


def _has_context(wanted: str, rules: RuleSet) -> Callable[[Rule], bool]:
    name, _, value = wanted.partition("=")
    _require(name, context_names(rules.rules) | by_key(rules.settings.context))

    def holds(condition: Selector) -> bool:
        amount = number(canonical(value))
        return key(condition.name) == key(name) and (
            not value
            or any(
                amount is not None and amount in m
                if isinstance(m, Range)
                else key(m or "?") == key(value)
                for m in condition.members
            )
        )

    return lambda rule: any(map(holds, rule.conditions))


def _require(name: str, known: dict[str, str]) -> None:
    if key(name) not in known:
        raise RuleError(f'the rules have no "{name}"{did_you_mean(name, known.values())}')
