"""Lark's exceptions, put in the words of a person who writes rules."""

from __future__ import annotations

import re

from lark import UnexpectedInput

from ccp.errors import closest, listed
from ccp.rules.settings import Settings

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
    (r"\d+-\d", 'write a range as 18..25, and text in quotes: "18-25"'),
    (r"!=|≠", 'there is no "not": list the other values, or use "others" as a side'),
    (r"[<>]=? *-?\d|[≤≥]", "compare numbers with a range: year∈<2000..> or year∈<..<2000>"),
    (r"(?i)or\b|∨", "list the alternatives in a set, mood∈<sad,tired>, or write two rules"),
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


def describe(error: UnexpectedInput, line: str) -> tuple[str, str]:
    """The message and the hint for a syntax error in `line`."""
    accepted: set[str] = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
    rest = line[error.column - 1 :].rstrip()
    found = re.match(r'"[^"]*"|[^\s,<>=|∧∈≻#]{1,40}|[^#]', rest)
    if "KEYWORD" in accepted:
        expected = "a rule, a declaration or a section"
    else:
        unsaid = {"_GREATER"} if "_OVER" in accepted else {"_LESS"} if "MEMBER" in accepted else ()
        words = (word for name, word in _WORDS.items() if name in accepted and name not in unsaid)
        expected = listed(words, "or")
    met = 'found "' + found[0].strip('"') + '"' if found else "the line ends"
    return f"expected {expected}, but {met}", _hint(line[: error.column - 1], rest, accepted)


def _hint(before: str, rest: str, accepted: set[str]) -> str:
    words = before.lower().split()
    if words[-1:] == ["rating"] and re.match(r"[-+]?[\d.]", rest):
        return "a shift has a sign, and a rule of its own: mood=sad | rating +0.3"
    if words == ["by"]:
        return "the strength goes on the line of the last side"
    is_bare = len(words) == 1 and "_IS" in accepted and not rest.startswith(("<", ">", "!"))
    if is_bare and (near := closest(words[0], Settings._fields, 0.7)):
        return f'did you mean the declaration "{near}"?'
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
    if re.match(r"[^\s∧∈≻|#)<>]", rest) and re.search(r"\w\s*$", before):
        return 'put a name or value with spaces or signs in double quotes: "on foot"'
    return ""
