"""The order of a mined file: hand-written lines, declarations, general rules, then users."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ccp.errors import counted
from ccp.mining.general import Found
from ccp.mining.miner import Mined
from ccp.mining.provenance import is_blank, stamped
from ccp.rules.ruleset import RuleSet, by_key
from ccp.rules.settings import CUMULATIVE, Settings, declare
from ccp.rules.statements import Rule, Section, Statement
from ccp.rules.values import ITEM, fold

BLANK = Statement()

_REMARKS = {
    "traits": "fixed per user",
    "signed": "-1 is a number here",
    "noise": "how far a rating strays by chance",
    "doubt": "how far these rules may be off",
    "spread": "how far users' own means stray",
    "taste": "how far users' tastes stray",
}


def compose(mined: Mined, kept: Sequence[Statement], ratings: int) -> RuleSet:
    end = next((place for place, s in enumerate(kept) if isinstance(s, Section)), len(kept))
    while 0 < end < len(kept) and type(kept[end - 1]) is Statement and not is_blank(kept[end - 1]):
        end -= 1  # a comment right above a header stays with it
    lines = [
        *kept[:end],
        *_heading(f"From {counted(ratings, 'rating')}. Edit a line to make it yours."),
    ]
    lines += _declarations(mined.settings, RuleSet(kept).settings)
    groups: defaultdict[str, list[Found]] = defaultdict(list)
    for found in mined.general:
        groups[_group(found.rule) if mined.settings.method == "weighted" else _GROUPS[1]].append(
            found
        )
    for title in filter(groups.get, _GROUPS):
        lines += [
            *_heading(title),
            *map(_with_evidence, sorted(groups[title], key=lambda f: -f.rule.reach(0))),
        ]
    own: defaultdict[str | None, list[Statement]] = defaultdict(list)
    for found in mined.individual:
        own[found.rule.user].append(_with_evidence(found))
    lines.append(BLANK)
    for statement in kept[end:]:
        # Mined rules join a user's hand-written section, right below its header.
        user = statement.user if isinstance(statement, Section) else None
        lines += [statement, *own.pop(user, [])]
    for user, rules in own.items():
        lines += [BLANK, Section(user), *rules]
    if any(isinstance(line, Section) for line in lines):
        lines += [BLANK, stamped(Section(), "your own general rules can go here")]
    return RuleSet(lines)


def _heading(text: str) -> list[Statement]:
    return [BLANK, stamped(Statement(), text)]


def _declarations(settings: Settings, declared: Settings) -> Iterator[Statement]:
    for keyword, value, by_hand in zip(settings._fields, settings, declared, strict=True):
        if by_hand is not None:
            value = _beyond(value, by_hand) if keyword in CUMULATIVE else None
        if value is not None:
            yield stamped(declare(keyword, value), _REMARKS.get(keyword, ""))


def _beyond(value: Any, by_hand: Any) -> Any:
    named = by_key(by_hand)
    rest = [name for name in value or () if fold(name) not in named]
    return ({name: value[name] for name in rest} if isinstance(value, Mapping) else rest) or None


_GROUPS = ("How the context moves every rating", "Preferences", "Particular items, and long lists")


def _group(rule: Rule) -> str:
    if not rule.preferences:
        return _GROUPS[0]
    return _GROUPS[1 + (rule.is_long or rule.preferences[0].attribute == ITEM)]


def _with_evidence(found: Found) -> Rule:
    return stamped(found.rule, counted(found.ratings, "rating"))
