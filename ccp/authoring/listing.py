"""A rule file for reading: filtered, strongest first, each rule with its meaning."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ccp.authoring.english import Labels, reading
from ccp.errors import RuleError, did_you_mean
from ccp.language.printer import one_line
from ccp.rules.membership import MemberIndex
from ccp.rules.ruleset import RuleSet, by_key
from ccp.rules.selectors import Members
from ccp.rules.statements import Rule
from ccp.rules.values import canonical, fold, key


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
    """`user` and `general` choose whose rules; a column is given as mood or mood=sad."""
    owners = {*([None] if general else []), *([] if user is None else [canonical(user)])}
    tests = [_mentioning(wanted, rules, of_items=False) for wanted in context]
    tests += [_mentioning(attribute, rules, of_items=True)] if attribute else []
    chosen = (
        r
        for r in rules.rules
        if (not owners or r.user in owners) and all(test(r) for test in tests)
    )
    weighted = rules.method == "weighted"
    default = rules.settings.default_strength if weighted else 1.0
    return [
        Listed(
            r.line,
            r.user,
            round(r.reach(default), 9),
            one_line(r),
            reading(r, labels or {}, weighted),
            (r.comment or "").strip(),
        )
        for r in sorted(chosen, key=lambda r: (r.user is not None, r.is_long, -r.reach(default)))
    ]


def _mentioning(wanted: str, rules: RuleSet, of_items: bool) -> Callable[[Rule], bool]:
    def named(rule: Rule) -> list[tuple[str, Members]]:
        if of_items:
            return rule.on_items()
        return [(condition.name, condition.members) for condition in rule.conditions]

    name, _, value = wanted.partition("=")
    declared = rules.settings.attributes if of_items else rules.settings.context
    known = by_key(
        [*(column for rule in rules.rules for column, _ in named(rule)), *(declared or ())]
    )
    if key(name) not in known:
        raise RuleError(f'the rules have no "{name}"{did_you_mean(name, known.values())}')
    asked = None if key(value) == "?" else key(value)

    def holds(members: Members) -> bool:
        return MemberIndex(fold(m) if isinstance(m, str) else m for m in members).holds(asked)

    return lambda rule: any(
        key(column) == key(name) and (not value or holds(members))
        for column, members in named(rule)
    )
