"""What an edit did: to the rules, and to people's lists."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias, Unpack

from ccp.authoring.changes import SUBJECTS, Change
from ccp.authoring.comparison import changes
from ccp.authoring.effect import Effect, effect
from ccp.errors import QueryError, counted, listed, option
from ccp.io import files
from ccp.io.reader import TablesLike
from ccp.language.parser import load
from ccp.model import Model
from ccp.rules.keywords import Declared
from ccp.rules.ruleset import RuleSet

Version: TypeAlias = "Model | RuleSet | files.PathLike"

SAMPLE = 1000


class Diff(NamedTuple):
    """True if the two differ in meaning. There is an `effect` if there were items to rank."""

    changes: list[Change]
    effect: Effect | None

    def __bool__(self) -> bool:
        return bool(self.changes)

    def __repr__(self) -> str:
        return f"<Diff: {'; '.join(self.summary) or 'no change'}>"

    @property
    def summary(self) -> list[str]:
        """The changes, counted: `3 rules: 2 added and 1 weaker`."""
        lines = []
        for subject in SUBJECTS:
            if kinds := Counter(c.kind for c in self.changes if c.subject == subject):
                counts = listed(f"{count:,} {kind}" for kind, count in kinds.most_common())
                lines.append(f"{counted(kinds.total(), subject)}: {counts}")
        return lines

    def to_dict(self) -> dict[str, Any]:
        return {
            "differ": bool(self),
            "summary": self.summary,
            "changes": [change.to_dict() for change in self.changes],
            "effect": self.effect and self.effect.to_dict(),
        }


def diff(
    old: Version,
    new: Version,
    ratings: TablesLike = None,
    items: TablesLike = None,
    users: TablesLike = None,
    *,
    query: Mapping[str, Any] | None = None,
    n: int = 10,
    sample: int = SAMPLE,
    progress: Callable[[int, int], object] = lambda done, lists: None,
    **declared: Unpack[Declared],
) -> Diff:
    """Compare two versions of the rules, each a path, a RuleSet or a loaded Model.

    With tables, or a Model that has them, it also compares the top `n` of at most `sample` users,
    and that of the `query`.
    """
    if n < 1 or sample < 1:
        raise QueryError(f"{'n' if n < 1 else 'sample'}: expected a number, 1 or more")
    if isinstance(new, Model) and not isinstance(old, Model):
        after, before = new, _like(new, old)
    else:
        before = old if isinstance(old, Model) else Model(old, ratings, items, users, **declared)
        after = _like(before, new)
    found = changes(before.rules, after.rules, after.dataset.titles)
    if len(after.ranker.catalogue):
        return Diff(found, effect(before, after, found, query, n, sample, progress))
    if query is not None:
        raise QueryError(f"there is nothing to rank; give {option('ratings')} or {option('items')}")
    return Diff(found, None)


def _like(model: Model, version: Version) -> Model:
    """Over the same tables."""
    if isinstance(version, Model):
        return version
    return model.with_rules(version if isinstance(version, RuleSet) else load(version))
