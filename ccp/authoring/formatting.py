"""The canonical layout of a file's text."""

from __future__ import annotations

from ccp.errors import RuleError
from ccp.language.parser import parse
from ccp.language.printer import dumps
from ccp.rules.ruleset import RuleSet


def formatted(text: str, file: str = "<rules>", *, ascii: bool = False) -> str:
    """The text in canonical layout, read back first to be sure that it says the same."""
    rules = parse(text, file)
    result = dumps(rules, ascii=ascii)
    again = rules if result == text else parse(result, file)
    if again != rules or comments(again) != comments(rules):
        raise RuleError(f"formatting would change what {file} says, so it is left as it is")
    return result


def comments(rules: RuleSet) -> list[str]:
    every = (c for s in rules.statements for c in (*s.origin.inner_comments, s.comment))
    return [comment.rstrip() for comment in every if comment is not None]
