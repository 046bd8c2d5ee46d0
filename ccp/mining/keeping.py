"""What mining takes from a kept file."""

from __future__ import annotations

from typing import NamedTuple

from ccp.language.printer import one_line
from ccp.mining.provenance import hand_written
from ccp.mining.rejected import Rejected
from ccp.rules.keywords import Declared, as_declarations
from ccp.rules.ruleset import RuleSet, by_key
from ccp.rules.settings import OF_RANKING, Settings
from ccp.rules.statements import Declaration, Rule, Statement
from ccp.rules.values import DEFAULT_UNKNOWN

_MEASURED = ("step", "steps", "mean", "traits", "noise", "doubt", "spread", "taste", *OF_RANKING)


class Kept(NamedTuple):
    """`categories` are the columns that were mined before, and not as quantities."""

    lines: list[Statement]
    rules: tuple[Rule, ...]
    settings: Settings
    categories: list[str]
    rejected: Rejected

    @classmethod
    def of(cls, earlier: RuleSet, flags: Declared) -> Kept:
        """How the file was mined still holds, unless flags differ. Figures are measured anew."""
        by_hand = RuleSet(hand_written(earlier))
        old, ours = earlier.settings, by_hand.settings
        again = _MEASURED + (("unknown", "signed") if old.unknown == DEFAULT_UNKNOWN else ())
        settings = old._replace(**{name: getattr(ours, name) for name in again}).overridden(**flags)
        changed = {
            name
            for name in as_declarations(flags)
            if getattr(ours, name) != getattr(settings, name)
        }
        lines = [
            _as_comment(s) if isinstance(s, Declaration) and s.keyword in changed else s
            for s in by_hand.statements
        ]
        plain = _columns(old) & _columns(settings) - _columns(ours) - by_key(old.bands).keys()
        return cls(lines, by_hand.rules, settings, sorted(plain), Rejected(lines))


def _columns(settings: Settings) -> set[str]:
    return {*by_key(settings.context), *by_key(settings.attributes)}


def _as_comment(overridden: Declaration) -> Statement:
    own = "".join(f"  #{c}" for c in (*overridden.origin.inner_comments, overridden.comment) if c)
    return Statement(comment=f" overridden by a flag: {one_line(overridden)}{own}")
