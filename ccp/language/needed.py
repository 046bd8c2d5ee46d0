"""The stretches of a large file that a caller needs. The rest is left unread."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from ccp.language.spans import comments_in
from ccp.language.stamps import STAMP_PATTERN
from ccp.language.syntax import section_of, terminal, unquoted
from ccp.rules.ruleset import RuleSet
from ccp.rules.statements import Declaration
from ccp.rules.values import canonical

_HEADER_START = re.compile(r"\n[ \t\xa0]*(?=\[)")
# As the miner writes one: up to its stamp, with no line that could be another statement.
_MINED_LINK = re.compile(
    r'\nafter=(\w+|"[^"\\\n]*")(?: |\n    )\| item[^\n#]*+(?:\n    (?:[∧≻]|    )[^\n#]*+)*+'
    rf"#[^\n]*{STAMP_PATTERN}(?=\n(?:after=|\n?\[|\Z))"
)
_CONSTRAINT_WORD = re.compile("never|only|first")


class Needed(NamedTuple):
    """None is everything. From the file's head, `after` tells the items whose links are needed."""

    users: Collection[str] | None = None
    ranking: bool = True
    after: Callable[[RuleSet], Collection[str]] | None = None


EVERYTHING = Needed()


def end_of_head(text: str) -> int:
    """The head is all that stands above the first section."""
    found = _HEADER_START.search(text)
    return found.start() + 1 if found else len(text)


def stretches(text: str, head: RuleSet, needed: Needed) -> Iterator[tuple[int, int]]:
    """Where those below the head start and end. Each is of whole statements."""
    start = end_of_head(text)
    for unread, resumed in _unneeded(text, head, needed):
        if start < unread:
            yield start, unread
        start = resumed
    yield start, len(text)


def _unneeded(text: str, head: RuleSet, needed: Needed) -> Iterator[tuple[int, int]]:
    # Unless these are declared, one section can change what another means.
    declared = {s.keyword for s in head.statements if isinstance(s, Declaration)}
    independent = declared >= {"method", "context", "attributes", "unknown"}
    after = needed.after(head) if needed.after else None
    headers, header = list(_HEADER_START.finditer(text)), terminal("SECTION").match
    ends = [*(found.start() + 1 for found in headers), len(text)]
    for found, start, end in zip(headers, ends, ends[1:], strict=False):
        named = header(text, found.end())
        user, is_ranking = section_of(named[0]) if named else (None, False)
        if is_ranking:
            # A constraint bars items in `eval` too, wherever it stands.
            skipped = not needed.ranking and not _may_constrain(text[start:end])
        else:
            skipped = not (user is None or needed.users is None or canonical(user) in needed.users)
        if skipped and independent:
            yield start, end
        elif is_ranking and after is not None:
            for link in _MINED_LINK.finditer(text, start, end):
                if canonical(unquoted(link[1])) not in after:
                    yield link.start() + 1, link.end() + 1


def _may_constrain(section: str) -> bool:
    """Whether a line has a constraint's word outside its comment."""
    text = section.lower()
    for word in _CONSTRAINT_WORD.finditer(text):
        before = text[text.rfind("\n", 0, word.start()) + 1 : word.start()]
        if not any(comments_in(before)):
            return True
    return False
