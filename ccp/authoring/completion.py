"""What may be typed next, at a place in a file that need not parse."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from ccp.authoring.excerpts import code_of, continues_statement, header_above, statement_at
from ccp.authoring.glossary import DECLARATIONS, SECTIONS, WORDS
from ccp.authoring.terms import Terms
from ccp.language.printer import member_text, quoted
from ccp.language.syntax import section_of
from ccp.language.tokens import Token, tokens
from ccp.rules import settings
from ccp.rules.selectors import Range
from ccp.rules.statements import AFTER, CONSTRAINT_KINDS, Section
from ccp.rules.values import ITEM, fold

MOST_SUGGESTIONS = 200

_CHOICES = {"method": settings.METHODS, "use": settings.USES, "fallback": settings.FALLBACKS}
_OF_COLUMNS = (
    "context traits attributes signed literal separator timestamp bands taste carryover".split()
)
_SIGN_WORDS = {"∧": "and", "∈": "in", "≻": "over", "±": "+-"}


class Suggestion(NamedTuple):
    """`alias` finds it too: the word for a sign, or the title of an item."""

    text: str
    kind: Literal["keyword", "sign", "column", "value"]
    detail: str = ""
    alias: str = ""


class Completion(NamedTuple):
    """A suggestion takes the place of the line's characters from `start` to `end`."""

    start: int
    end: int
    typed: str
    suggestions: list[Suggestion]


def complete(lines: Sequence[str], number: int, at: int, known: Terms) -> Completion:
    """For the place `at` of line `number`, both from 0."""
    line = lines[number]
    typed = list(tokens(line[:at]))
    if typed and typed[-1].kind == "comment":
        return Completion(at, at, "", [])
    if header := re.fullmatch(r'(?i)\s*\[\s*(user\s+)?"?([^]"]*)', line[:at]):
        headers = _headers(known, bool(header[1]), is_closed="]" in line[at:])
        start = max(header.end(1), line.find("[") + 1)
        return Completion(start, at, line[start:at], _like(header[2], headers))
    start, end, word = at, at, ""
    if typed and typed[-1].end == at and (typed[-1].kind != "sign" or line[at - 1].isalpha()):
        start = typed.pop().start
        word = line[start:at].strip('"')
        # Editors close a quote as it is opened.
        end += line[start] == '"' and line[at : at + 1] == '"'
    if continues_statement(lines, number) and number:
        above = range(statement_at(lines, number - 1).start, number)
        typed = [*(token for n in above for token in code_of(lines[n])), *typed]
    offered = _Place(typed, _section(lines, number), known).suggestions()
    # A half-typed value that parses is one that the file names, but only here.
    column = column_of(typed)
    if known.named[column][word] == 1 and word not in known.held(column).values():
        offered = (suggestion for suggestion in offered if suggestion.text != quoted(word))
    return Completion(start, end, line[start:at], _like(word, offered))


def column_of(typed: Sequence[Token]) -> str:
    """The key of the column whose values come after these tokens."""
    name = next((fold(token.meaning) for token in reversed(typed) if token.kind == "name"), "")
    return ITEM if name == AFTER else name.removeprefix(f"{AFTER}.")


def _section(lines: Sequence[str], number: int) -> Section:
    header = header_above(lines, number)
    return Section() if header is None else Section(*section_of(tokens(lines[header])[0].meaning))


def _like(word: str, offered: Iterable[Suggestion]) -> list[Suggestion]:
    """Those that start with the word, then those that have it anywhere."""
    word = fold(word)
    found = {s.text: s for s in offered if word in fold(f"{s.text} {s.alias}")}.values()
    ranked = sorted(found, key=lambda s: not fold(s.text).lstrip('"').startswith(word))
    return ranked[:MOST_SUGGESTIONS]


def _headers(known: Terms, of_user: bool, is_closed: bool) -> list[Suggestion]:
    close = "" if is_closed else "]"
    if of_user:
        return [Suggestion(quoted(user) + close, "value") for user in known.users]
    return [
        Suggestion(word + (" " if word == "user" else close), "keyword", meaning)
        for word, meaning in SECTIONS.items()
    ]


def _words(*words: str) -> list[Suggestion]:
    return [
        Suggestion(w, "keyword" if w.isalpha() else "sign", WORDS[w], _SIGN_WORDS.get(w, ""))
        for w in words
    ]


def _columns(names: Iterable[str], detail: str) -> list[Suggestion]:
    return [Suggestion(quoted(name), "column", detail) for name in names]


class _Place:
    """The end of a statement that has been typed so far."""

    def __init__(self, typed: Sequence[Token], section: Section, known: Terms) -> None:
        self._typed, self._section, self._known = typed, section, known
        self._marks = [t.meaning if t.kind in ("sign", "keyword") else "" for t in typed]
        self._in_constraint = any(kind in self._marks for kind in CONSTRAINT_KINDS)
        self._in_conditions = not (self._in_constraint or {"|", "≻"} & {*self._marks})
        self._in_set = self._marks.count("<") > self._marks.count(">")
        self._in_brackets = self._marks.count("(") > self._marks.count(")")

    def suggestions(self) -> Iterable[Suggestion]:
        if not self._typed:
            return [*self._contexts(), *self._consequences(), *self._declarations()]
        if self._typed[0].kind == "declaration":
            return self._entries(self._typed[0].meaning)
        match self._marks[-1]:
            case "=" | "<" | ",":
                return self._values()
            case "|":
                return self._consequences()
            case "≻":
                same = self._known.attributes.get(column_of(self._typed), ITEM)
                return [*_columns([same], "attribute"), *_words("others")]
            case "∧" | "(" if self._in_conditions:
                return [*self._contexts(), *(self._attributes() if self._in_brackets else ())]
            case "∧" | "(" | "never" | "only" | "first":
                return self._attributes()
            case "" | ">" | ")" | "others" if not self._in_set:
                return _words(*self._signs())
        return []

    def _signs(self) -> list[str]:
        last, before = self._marks[-1], self._marks[-2] if self._marks[1:] else ""
        if self._typed[-1].kind == "section" or "rating" in self._marks:
            return []
        if not last and before in ("by", "±"):
            return ["∧"] if before == "±" or self._section.ranking else ["∧", "±"]
        if not last and before != "=":
            return ["=", "∈"]
        if self._in_constraint or self._in_brackets:
            return ["∧"]
        if self._in_conditions and last != "others":
            return ["|", "∧", "≻"]
        return ["≻", "by", "∧"] if "≻" in self._marks else ["≻"]

    def _contexts(self) -> Iterator[Suggestion]:
        yield from _columns(self._known.contexts.values(), "context")
        if self._section.ranking:
            yield Suggestion(AFTER, "column", WORDS[AFTER])
            past = (f"{AFTER}.{name}" for name in self._known.attributes.values())
            yield from _columns(past, "attribute of an item of the user's history")

    def _attributes(self) -> Iterator[Suggestion]:
        yield from _columns(self._known.attributes.values(), "attribute")
        yield Suggestion(ITEM, "column", WORDS[ITEM])
        if self._in_constraint:
            yield from _columns(self._known.tables.names(True)[1:], "attribute")

    def _consequences(self) -> list[Suggestion]:
        shift = [] if self._section.ranking else ["rating"]
        return [*self._attributes(), *_words("others", *shift, *CONSTRAINT_KINDS)]

    def _declarations(self) -> list[Suggestion]:
        allowed = settings.OF_RANKING if self._section.ranking else settings.Settings._fields
        words = () if self._section.user else allowed
        return [Suggestion(word, "keyword", DECLARATIONS.get(word, "")) for word in words]

    def _entries(self, keyword: str) -> list[Suggestion]:
        known, is_value = self._known, self._marks[-1] == "=" or self._in_set
        choices: Sequence[str] = _CHOICES.get(keyword, ())
        if keyword == "roles" and not is_value:
            choices = settings.ROLES
        elif keyword == "timestamp" and is_value:
            choices = settings.DATE_ORDERS
        elif keyword in (("roles", "merge") if is_value else _OF_COLUMNS):
            contexts = [*known.contexts.values(), *known.tables.names(False)]
            attributes = [*known.attributes.values(), *known.tables.names(True)[1:]]
            of_role = {"context": contexts, "traits": contexts, "attributes": attributes}
            return _columns(of_role.get(keyword, contexts + attributes), "column")
        return [Suggestion(choice, "keyword") for choice in choices]

    def _values(self) -> Iterator[Suggestion]:
        known, column = self._known, column_of(self._typed)
        titles = known.dataset.titles if column == ITEM else {}
        for member in known.named[column] if self._in_set else ():
            if isinstance(member, Range):
                yield Suggestion(member_text(member), "value", "range")
        for value in known.values(column):
            title = titles.get(value, "")
            yield Suggestion(quoted(value), "value", title, title)
        if self._in_constraint:
            for name in known.contexts.values():
                yield Suggestion(f"${quoted(name)}", "value", "The context's value")
        if self._in_constraint or column in known.contexts:
            yield Suggestion("?", "value", WORDS["?"])
