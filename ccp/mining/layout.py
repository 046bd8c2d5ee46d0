"""The order of a mined file: hand-written lines, declarations, rules, users, ranking."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from ccp.errors import counted
from ccp.language.stamps import stamped
from ccp.mining.general import Found
from ccp.mining.miner import Mined
from ccp.mining.provenance import is_blank
from ccp.rules.ruleset import RuleSet, by_key
from ccp.rules.settings import CUMULATIVE, RANKING, REORDER, Settings, declare
from ccp.rules.statements import Rule, Section, Statement
from ccp.rules.values import ITEM, fold

if TYPE_CHECKING:
    from ccp.mining.ranking.miner import Ranking

BLANK = Statement()

_REMARKS = {
    "traits": "fixed per user",
    "signed": "-1 is a number here",
    "noise": "how far a rating strays by chance",
    "doubt": "how far these rules may be off",
    "spread": "how far users' own means stray",
    "taste": "how far users' tastes stray",
    "recency": "how much more the latest choices count",
    "repeats": "how much the user's own choices lift an item",
    "carryover": "how much of that holds where this context differs",
}
_SHIFTS, _PREFERENCES = "How the context moves every rating", "Preferences"
_LONG, _THEMES = "Particular items, and long lists", "Themes: where users differ"


def compose(
    mined: Mined, ranking: Ranking | None, kept: Sequence[Statement], source: str
) -> RuleSet:
    top, *sections = _by_section(kept)
    declared = RuleSet(kept).settings
    lines = [*top, *_heading(f"From {source}. Edit a line to make it yours.")]
    lines += [*_declarations(mined.settings, declared), *_general(mined), BLANK]
    own: defaultdict[str | None, list[Statement]] = defaultdict(list)
    for found in mined.individual:
        own[found.rule.user].append(_with_evidence(found))
    for_lists = list(_ranking(ranking, declared)) if ranking else []
    last, with_section = Section(), {s.user for s in kept if isinstance(s, Section)}
    for section in sections:
        place, last = next((n, s) for n, s in enumerate(section) if isinstance(s, Section))
        if last.user is None:
            lines += _new_users(
                {user: own.pop(user) for user in [*own] if user not in with_section}
            )
        # Mined rules join a hand-written section: a user's right below the header.
        lines += [*section[: place + 1], *own.pop(last.user, []), *section[place + 1 :]]
        if last.ranking:
            lines, for_lists = [*lines, BLANK, *for_lists, BLANK], []
    if own:
        lines, last = [*lines, *_new_users(own)], Section(next(reversed(own)))
    if for_lists:
        last = Section(ranking=True)
        lines += [BLANK, stamped(last, "these order lists, and change no rating"), *for_lists]
    if last != Section() and mined.settings.method != RANKING:
        lines += [BLANK, stamped(Section(), "your own general rules can go here")]
    return RuleSet(lines)


def _by_section(kept: Sequence[Statement]) -> list[Sequence[Statement]]:
    """The lines above the first header, then each section with the comment right above it."""
    starts = []
    for start, line in enumerate(kept):
        if isinstance(line, Section):
            while start and type(kept[start - 1]) is Statement and not is_blank(kept[start - 1]):
                start -= 1
            starts.append(start)
    return [kept[start:end] for start, end in pairwise([0, *starts, len(kept)])]


def _new_users(rules: Mapping[str | None, list[Statement]]) -> Iterator[Statement]:
    for user, own in rules.items():
        yield from (BLANK, Section(user), *own, BLANK)


def _general(mined: Mined) -> Iterator[Statement]:
    groups: defaultdict[str, list[Found]] = defaultdict(list)
    for found in mined.general:
        groups[_PREFERENCES if mined.settings.method == REORDER else _group(found.rule)].append(
            found
        )
    for title in filter(groups.get, (_SHIFTS, _PREFERENCES, _LONG, _THEMES)):
        yield from _heading(title)
        by_reach = sorted(groups[title], key=lambda f: -f.rule.reach(0))
        yield from map(_with_evidence, groups[title] if title == _THEMES else by_reach)


def _ranking(ranking: Ranking, declared: Settings) -> Iterator[Statement]:
    """What can be read in minutes comes first."""
    yield from _declarations(ranking.settings, declared)
    for title, lines in (
        ("What a context lifts", ranking.contexts),
        ("What people stay with", ranking.loyalties),
        ("What is chosen most", ranking.popularity),
        ("What follows what", ranking.links),
    ):
        yield from _heading(title) if lines else ()
        yield from (stamped(rule, remark) for rule, remark in lines)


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


def _group(rule: Rule) -> str:
    if not rule.preferences:
        return _SHIFTS
    if any(preference.deviation is not None for preference in rule.preferences):
        return _THEMES
    return _LONG if rule.is_long or rule.preferences[0].attribute == ITEM else _PREFERENCES


def _with_evidence(found: Found) -> Rule:
    evidence = [found.remark, counted(found.ratings, "rating")]
    return stamped(found.rule, "; ".join(filter(None, evidence)))
