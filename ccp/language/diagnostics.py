"""Lark's exceptions, put in the words of a person who writes rules."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lark import UnexpectedInput

from ccp.errors import Problem, closest, listed
from ccp.language.syntax import terminal
from ccp.language.tokens import Token, tokens
from ccp.rules.settings import Settings
from ccp.rules.statements import CONSTRAINT_KINDS
from ccp.rules.values import fold

_WORDS = {
    "_IS": '"="',
    "_IN": '"∈" (or "in")',
    "_OVER": '"≻" (or "over")',
    "_AND": '"∧" (or "and")',
    "_BAR": '"|"',
    "_BY": '"by"',
    "_LESS": 'a set such as "<a,b>"',
    "_COMMA": '","',
    "_GREATER": '">"',
    "_CLOSE": '")"',
    "_CLOSE_BRACE": '"}"',
    "NAME": "a name",
    "MEMBER": "a value",
    "MEMBERS": "a value",
    "NUMBER": "a number",
    "OTHERS": '"others"',
    "KIND": "a constraint",
    "SHIFT": 'a shift such as "rating +0.3"',
    "END": "the end of the line",
}

# Each pattern is tried on the rest of the line, from the place of the error.
_HINTS = [
    (r"<{7}|={7}|>{7}", "two edits met here: keep the lines that you want, and delete the marks"),
    (r"\d+-\d", 'write a range as 18..25, and text in quotes: "18-25"'),
    (r"!=|≠", 'there is no "not": list the other values, or use "others" as a side'),
    (r"[<>]=? *-?\d|[≤≥]", "compare numbers with a range: year∈<2000..> or year∈<..<2000>"),
    (r"(?i)or\b|∨", "list the alternatives in a set, mood∈<sad,tired>, or write two rules"),
    (r"(?i)->|=>|→|:|then\b", 'conditions end with "|": mood=sad | genre=comedy ≻ genre=war'),
    (r"&", 'join with "∧" or "and"'),
    (r"=", 'one "=" is enough'),
    (r'"(?:[^"\\]|\\.)*$', "this quote is never closed"),
    (r"['‘’“”„]", 'use straight double quotes: "on foot"'),
    (r"≺", 'put the preferred side first, and use "≻"'),
    (r",\d", "write decimals with a point, 0.5, and several values as a set: genre∈<1,3>"),
    (r", *\w+ *[=∈]", 'join with "∧" or "and"'),
    (r",", "write several values as a set: genre∈<a,b>"),
    (r";", "a rule ends with its line"),
    (r"< *\w+ *[=∈]", 'put the preferred side first, and use "≻"'),
    (r"(?i)\[(?!\w+\]|user)", "write a set as <a,b>"),
    (r"\[", 'a section starts with [ranking], [everyone], [user ana] or [user "Ana B"]'),
]


_MISSING = {
    "|": 'put "|" between the conditions and what follows from them',
    "≻": 'put "≻" (or "over") between the sides',
    "∧": 'join with "∧" or "and"',
    "by": 'put "by" before the strength',
}
_JOINING_WORDS = {"_AND": "and", "_IN": "in", "_OVER": "over", "_BY": "by"}


def diagnose(error: UnexpectedInput, line: str) -> Problem:
    """A syntax error in `line`, with the likely slip as its hint, and a fix where one is clear."""
    accepted: set[str] = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
    at = error.column - 1
    rest = line[at:].rstrip()
    word = found[0] if (found := re.match(r'"[^"]*"|[^\s,<>=|∧∈≻#]{1,40}|[^#]', rest)) else ""
    met = 'found "' + word.strip('"') + '"' if word else "the line ends"
    message = f"expected {_expected(accepted)}, but {met}"
    problem = Problem(message, column=error.column, snippet=line, length=len(word))
    before = [token for token in tokens(line) if token.end <= at]
    after = [token for token in tokens(line) if token.start >= at and token.kind != "comment"]

    if "_IS" in accepted and (meant := _meant_for_name(before, rest)):
        typed = before[-1]
        what = "the declaration " if meant in Settings._fields else ""
        return problem._replace(
            column=typed.start + 1,
            length=typed.end - typed.start,
            message=f'"{typed.meaning}" is no keyword, and has no "=" after it',
            hint=f'did you mean {what}"{meant}"?',
            fix=meant,
        )
    if sign := _missing_sign(before, after, rest, accepted):
        return problem._replace(hint=_MISSING[sign], fix=f"{sign} {word}")
    joining = [said for name, said in _JOINING_WORDS.items() if name in accepted]
    is_before_part = after[1:] and after[1].kind in ("name", "keyword", "number")
    meant = closest(word, joining, 0.65) if is_before_part and word.lower() != "or" else None
    if meant and meant != word.lower():
        return problem._replace(hint=f'did you mean "{meant}"?', fix=meant)
    return problem._replace(hint=_hint(line[:at], rest if word else "", accepted))


def _expected(accepted: set[str]) -> str:
    if "KEYWORD" in accepted:
        return "a rule, a declaration or a section"
    unsaid = {"_GREATER"} if "_OVER" in accepted else {"_LESS"} if "MEMBER" in accepted else ()
    words = (word for name, word in _WORDS.items() if name in accepted and name not in unsaid)
    return listed(words, "or")


def _meant_for_name(before: Sequence[Token], rest: str) -> str | None:
    """A misspelt keyword passes for a column's name, so the parser stops only after it."""
    if not before:
        return None
    opening = before[-2].meaning if before[1:] else ""
    keywords = ["others"] if opening == "≻" or re.match(r"≻|over\b", rest) else []
    if opening in ("", "|") and re.match(r"[-+−]", rest):
        keywords.append("rating")
    if opening in ("", "|") and terminal("SELECTOR").match(rest):
        keywords += CONSTRAINT_KINDS
    if not opening and not rest.startswith(("<", ">", "!")):
        keywords += Settings._fields
    meant = closest(before[-1].meaning, keywords, 0.7)
    return meant if meant != before[-1].meaning.lower() else None


def _missing_sign(
    before: Sequence[Token], after: Sequence[Token], rest: str, accepted: set[str]
) -> str | None:
    """What to put between two parts that are sound on their own."""
    if not (before and after) or accepted.isdisjoint({"_AND", "_OVER"}):
        return None
    if "_BAR" in accepted and (terminal("SHIFT").match(rest) or terminal("KIND").match(rest)):
        return "|"
    if "_BY" in accepted and re.fullmatch(r"[\d.±]+\s*(?:[#∧].*|and\b.*)?", rest):
        # A whole number may be the end of a title: Rocky 2.
        return None if before[-1].kind == "value" and after[0].meaning.isdigit() else "by"
    if "_OVER" in accepted and terminal("OTHERS").match(rest):
        return "|" if "_BAR" in accepted and after[1:] and after[1].meaning == "≻" else "≻"
    if after[0].kind != "name" and after[0].meaning != "(":
        return None
    earlier, later = (
        [fold(t.meaning) for t in part if t.kind == "name"] for part in (before, after)
    )
    is_same_name = earlier[-1:] in ([], later[:1])
    signs = [token.meaning for token in after if token.kind == "sign"]
    if "_BAR" in accepted and "|" in signs:
        return "∧"
    if "_OVER" in accepted and (is_same_name or not ("≻" in signs or "_AND" in accepted)):
        return "≻"
    joins = [sign for sign in signs if sign in ("∧", "≻", "(")]
    return "|" if "_BAR" in accepted and joins[:1] in (["≻"], ["("]) else "∧"


def _hint(before: str, rest: str, accepted: set[str]) -> str:
    words = before.lower().split()
    if words[-1:] == ["rating"] and re.match(r"[-+]?[\d.]", rest):
        return "a shift has a sign, and a rule of its own: mood=sad | rating +0.3"
    if words == ["by"]:
        return "the strength goes on the line of the last side"
    if words in (["if"], ["when"]):
        return f'leave out "{words[0]}": mood=sad | genre=comedy ≻ genre=war'
    if "_IS" in accepted and words[-2:-1] in (["≻"], [">"], ["over"]):
        return f"each side names the attribute: genre=comedy ≻ genre={words[-1]}"
    if "NUMBER" in accepted and rest.startswith("-"):
        return "a strength cannot be negative; swap the sides"
    for pattern, hint in _HINTS:
        if re.match(pattern, rest) and not (pattern == "=" and not before.endswith("=")):
            return hint
    if not rest and before.rstrip().endswith(("∧", " and", "|", "≻", " over")):
        return "to go on in the next line, start that line with the sign"
    if not rest and "_BAR" in accepted:
        return 'conditions need "|" and a preference: mood=sad | genre=comedy ≻ genre=war'
    if "_BAR" in accepted and re.match(r"(?i)[≻>]|over\b", rest):
        return 'put "|" in place of the "∧" between the conditions and the preference'
    if "_OVER" in accepted and "_BY" not in accepted and re.match(r"(?i)$|by\b", rest):
        return "a preference has two or more sides: genre=comedy ≻ others"
    if "_LESS" in accepted and "MEMBER" not in accepted and re.match(r'[\w"]', rest):
        return 'write one value with "=", and several as a set: genre∈<comedy,war>'
    if re.match(r"[^\s∧∈≻|#)<>]", rest) and re.search(r"\w\s*$", before):
        return _between_words(rest, accepted)
    return ""


def _between_words(rest: str, accepted: set[str]) -> str:
    quotes = 'put a name or value with spaces or signs in double quotes: "on foot"'
    if "_COMMA" in accepted:
        return f'put "," between values, or {quotes}'
    if "_IS" in accepted and not re.match(r"[^|≻]*[=∈]", rest):
        return 'put "=" between the name and the value: mood=sad'
    if "_BY" in accepted and rest[0].isdigit():
        return f"{_MISSING['by']}, or {quotes}"
    return quotes
