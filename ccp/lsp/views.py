"""What `authoring` finds, in the protocol's terms."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from lsprotocol import types
from lsprotocol.types import CompletionItemKind, DiagnosticSeverity, SymbolKind
from pygls.workspace import PositionCodec

from ccp.authoring.completion import Completion
from ccp.authoring.excerpts import code_of, starts_statement
from ccp.errors import Problem
from ccp.language.tokens import Kind, tokens
from ccp.lsp.document import Document

LONGEST_NAME = 100

_LONG_LIST = re.compile(r"\b\w++(?:,\w++){3,}")

# Only the protocol's own token types, for which every colour scheme has a colour.
_TOKEN_TYPES: dict[Kind, str] = {
    "comment": "comment",
    "section": "namespace",
    "declaration": "keyword",
    "keyword": "keyword",
    "sign": "operator",
    "name": "property",
    "value": "string",
    "number": "number",
    "variable": "parameter",
}
LEGEND = types.SemanticTokensLegend(list(dict.fromkeys(_TOKEN_TYPES.values())), [])

_SEVERITIES = {"error": DiagnosticSeverity.Error, "warning": DiagnosticSeverity.Warning}
_ITEM_KINDS = {
    "keyword": CompletionItemKind.Keyword,
    "sign": CompletionItemKind.Operator,
    "column": CompletionItemKind.Field,
    "value": CompletionItemKind.Value,
}


def diagnostic(document: Document, problem: Problem) -> types.Diagnostic:
    """A problem that has no line is shown on the first, and one without a length on all of its."""
    number = min(max(problem.line, 1), len(document.bare_lines)) - 1
    start, line = problem.column - 1, document.bare_lines[number]
    return types.Diagnostic(
        document.span(number, start, start + (problem.length or len(line))),
        "\n".join(filter(None, [problem.message, problem.hint])),
        _SEVERITIES[problem.severity],
        source="ccp",
    )


def quick_fix(document: Document, problem: Problem) -> types.CodeAction:
    found = diagnostic(document, problem)
    edit = types.WorkspaceEdit({document.uri: [types.TextEdit(found.range, problem.fix)]})
    return types.CodeAction(
        f"Change to {problem.fix}", types.CodeActionKind.QuickFix, [found], True, edit=edit
    )


def completion_list(document: Document, number: int, found: Completion) -> types.CompletionList:
    replaced, typed = document.span(number, found.start, found.end), found.typed
    items = [
        types.CompletionItem(
            text,
            kind=_ITEM_KINDS[kind],
            detail=detail or None,
            sort_text=f"{place:03}",
            # The editor filters again, and would drop what was found by its alias.
            filter_text=text if text.startswith(typed) else f"{typed} {alias or text}",
            text_edit=types.TextEdit(replaced, text),
        )
        for place, (text, kind, detail, alias) in enumerate(found.suggestions)
    ]
    return types.CompletionList(is_incomplete=True, items=items)


def outline(document: Document) -> list[types.DocumentSymbol]:
    """Each section holds its statements."""
    top: list[types.DocumentSymbol] = []
    section, inside = None, top
    for first, last in _statements(document):
        opening, whole = code_of(document.bare_lines[first])[0], document.whole(first, last)
        kinds = {"section": SymbolKind.Namespace, "declaration": SymbolKind.Property}
        symbol = types.DocumentSymbol(
            _name(document.bare_lines[first : last + 1]),
            kinds.get(opening.kind, SymbolKind.Function),
            whole,
            document.span(first, opening.start, opening.end),
        )
        if opening.kind == "section":
            top.append(section := symbol)
            inside = section.children = []
        else:
            inside.append(symbol)
            if section:
                section.range.end = whole.end
    return top


def _statements(document: Document) -> list[tuple[int, int]]:
    """The first and the last line of each."""
    found: list[tuple[int, int]] = []
    for number, line in enumerate(lines := list(map(_joined, document.bare_lines))):
        if starts_statement(lines, number):
            found.append((number, number))
        elif found and code_of(line):
            found[-1] = found[-1][0], number
    return found


def _name(lines: Iterable[str]) -> str:
    name = " ".join(
        line[code[0].start : code[-1].end] for line in lines if (code := code_of(_joined(line)))
    )
    return name if len(name) <= LONGEST_NAME else f"{name[:LONGEST_NAME]}…"


@lru_cache(maxsize=1 << 16)
def _joined(line: str) -> str:
    """With a long list of ids as one value of that length: mined files have a million ids."""
    return _LONG_LIST.sub(lambda found: found[0].replace(",", "0"), line)


def semantic_tokens(document: Document, numbers: range) -> types.SemanticTokens:
    lines, data, previous = document.bare_lines, list[int](), 0
    for number in range(numbers.start, min(numbers.stop, len(lines))):
        if encoded := _encoded(lines[number], document.position_codec):
            data += (number - previous, *encoded[1:])
            previous = number
    return types.SemanticTokens(data)


@lru_cache(maxsize=1 << 16)
def _encoded(line: str, codec: PositionCodec) -> tuple[int, ...]:
    return tuple(number for token in _steps(line, codec) for number in token)


def _steps(line: str, codec: PositionCodec) -> Iterator[tuple[int, ...]]:
    """For each token: lines and characters from the one before, length, type and modifiers."""
    previous = 0
    for kind, meaning, start, end in tokens(_joined(line)):
        if (kind, meaning) != ("sign", ","):
            step, length = map(codec.client_num_units, (line[previous:start], line[start:end]))
            yield 0, step, length, LEGEND.token_types.index(_TOKEN_TYPES[kind]), 0
            previous = start
