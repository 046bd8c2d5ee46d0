"""A rule file for reading: filtered, strongest first, each rule with its meaning."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ccp.authoring.english import English
from ccp.authoring.findings import CONDITION, HISTORY, SIDE, mentions_in
from ccp.authoring.labels import Labels, with_titles
from ccp.authoring.search import Test, names_of, naming, searching
from ccp.errors import RuleError, did_you_mean, listed
from ccp.language.printer import one_line
from ccp.rules.ruleset import RuleSet, by_key
from ccp.rules.selectors import variables
from ccp.rules.settings import REORDER
from ccp.rules.statements import Constraint, Rule
from ccp.rules.values import canonical, key

KINDS = CONSTRAINT, RULE, THEME, RANKING, LINK = ("constraint", "rule", "theme", "ranking", "link")


class Listed(NamedTuple):
    """`strength` is the distance from the worst side to the best, or a shift's size."""

    line: int
    user: str | None
    strength: float | None
    rule: str
    reading: str
    comment: str
    kind: str


class Listing(Sequence[Listed]):
    """An entry is put into words when it is asked for, so a page of a long list is quick."""

    def __init__(self, lines: Sequence[Rule | Constraint], rules: RuleSet, labels: Labels) -> None:
        self.lines, self._default = lines, _default_strength(rules)
        self.reading = English(labels, rules.method != REORDER).reading

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return list(map(self._entry, self.lines[place]))
        return self._entry(self.lines[place])

    def _entry(self, line: Rule | Constraint) -> Listed:
        return Listed(
            line.line,
            line.user,
            round(line.reach(self._default), 9) if isinstance(line, Rule) else None,
            one_line(line),
            self.reading(line),
            (line.comment or "").strip(),
            kind_of(line),
        )


def kind_of(line: Rule | Constraint) -> str:
    if isinstance(line, Constraint):
        return CONSTRAINT
    if line.ranking:
        return LINK if line.is_link else RANKING
    return THEME if [p for p in line.preferences if p.deviation is not None] else RULE


def listing(
    rules: RuleSet,
    *,
    user: str | None = None,
    general: bool = False,
    context: Sequence[str] = (),
    attribute: str | None = None,
    kinds: Sequence[str] = (),
    search: str | None = None,
    labels: Labels | None = None,
    titles: Mapping[str, str] | None = None,
) -> Listing:
    """General lines by kind, then individual ones, then links.

    `user` and `general` choose whose lines; a column is given as mood or mood=sad.
    """
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise RuleError(f'there is no kind "{unknown[0]}"; expected {listed(KINDS, "or")}')
    labels = with_titles(labels or {}, titles or {})
    lines: list[Rule | Constraint] = [*rules.constraints, *rules.rules, *rules.ranking]
    tests = [_filter(term, rules, lines, labels, of_items=False) for term in context]
    tests += [_filter(attribute, rules, lines, labels, of_items=True)] if attribute else []
    tests += [searching(search, labels)] if search else []
    if owners := {*([None] if general else []), *([] if user is None else [canonical(user)])}:
        lines = [line for line in lines if line.user in owners]
    if kinds:
        lines = [line for line in lines if kind_of(line) in kinds]
    for test in tests:
        lines = list(filter(test, lines))
    default = _default_strength(rules)

    def importance(line: Rule | Constraint) -> tuple[bool, bool, int, bool, float]:
        kind = kind_of(line)
        # Constraints keep the order of the file, which counts among `first` lines.
        is_long, reach = (
            (line.is_long, line.reach(default)) if isinstance(line, Rule) else (False, 0)
        )
        return (
            kind == LINK,
            line.user is not None,
            KINDS.index(kind),
            is_long and kind != LINK,
            -reach,
        )

    return Listing(sorted(lines, key=importance), rules, labels)


def _default_strength(rules: RuleSet) -> float:
    return 1.0 if rules.method == REORDER else rules.settings.default_strength


def _filter(
    term: str, rules: RuleSet, lines: Sequence[Rule | Constraint], labels: Labels, of_items: bool
) -> Test:
    """Unlike a search, a filter refuses a column that the rules do not have."""
    roles = [SIDE] if of_items else [CONDITION, HISTORY]
    declared = rules.settings.attributes if of_items else rules.settings.context
    name, known = term.partition("=")[0], by_key(declared)
    for line in lines:
        if key(name) in known:
            break
        for role, column, members, _ in mentions_in(line):
            known |= by_key(names_of(role, column)[:1] if role in roles else ())
            known |= by_key(variable.name for variable in variables(members) if not of_items)
    if key(name) not in known:
        raise RuleError(f'the rules have no "{name}"{did_you_mean(name, known.values())}')
    return naming(term, labels, roles)
