"""The server, and a handler for each request."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from copy import copy
from importlib import metadata
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ccp.authoring.completion import complete
from ccp.authoring.formatting import formatted
from ccp.authoring.hover import paragraphs
from ccp.errors import CcpError, Problem
from ccp.language.parser import parse_leniently
from ccp.lsp import views
from ccp.lsp.checking import Checking
from ccp.lsp.document import Document
from ccp.lsp.tables import Tables, table_options

MOST_SHOWN = 1000
# Editors ask for all colours after each edit. Past this many lines, only those in view are given.
MOST_COLOURED = 10_000


class Server(LanguageServer):
    """`flags` are those of the command line. The editor's settings take their place, one by one."""

    def __init__(self) -> None:
        super().__init__("ccp", metadata.version("ccp-rules"))
        self.flags: Mapping[str, Any] = {}
        self.tables: Mapping[str, Any] = {}
        self.ascii = False
        self.files: dict[str, Checking] = {}

    def configure(self, settings: object) -> None:
        """Editors send the settings bare, or under the server's name."""
        settings = settings.get("ccp", settings) if isinstance(settings, dict) else None
        if not (settings and isinstance(settings, dict)):
            return
        self.ascii = bool(settings.get("ascii", self.ascii))
        try:
            self.tables = table_options(settings, self.workspace.root_path)
        except CcpError as error:
            self.warn(str(error))
        for checking in list(self.files.values()):
            self.follow(checking.document)

    def follow(self, document: Document) -> None:
        if document.uri in self.files:
            self.files[document.uri].stop()
        tables = Tables({**self.flags, **self.tables})
        self.files[document.uri] = Checking(
            document, tables, lambda checked: self.publish(document, checked.gravest(MOST_SHOWN))
        )

    def publish(self, document: Document, problems: list[Problem]) -> None:
        found = [views.diagnostic(document, problem) for problem in problems]
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(document.uri, found, document.version)
        )

    def warn(self, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))


server = Server()


@server.feature(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    server.configure(params.initialization_options)
    # The first syntax error compiles many patterns, which the first keystroke should not wait for.
    parse_leniently("half typed", "")


@server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
def configure(params: types.DidChangeConfigurationParams) -> None:
    server.configure(params.settings)


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(params: types.DidOpenTextDocumentParams) -> None:
    item, workspace = params.text_document, server.workspace
    document = Document(item.uri, item.text, item.version, position_codec=workspace.position_codec)
    # The workspace has just made a plain document, and applies each edit to the one it holds.
    (key,) = (key for key, plain in workspace.text_documents.items() if plain.uri == item.uri)
    workspace.text_documents[key] = document
    server.follow(document)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
async def edited(params: types.DidChangeTextDocumentParams) -> None:
    if checking := server.files.get(params.text_document.uri):
        await checking.refresh()


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    checking = server.files.pop(params.text_document.uri)
    checking.stop()
    server.publish(checking.document, [])


@server.feature(
    types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix])
)
async def quick_fixes(params: types.CodeActionParams) -> list[types.CodeAction]:
    checking = server.files[params.text_document.uri]
    lines = range(params.range.start.line, params.range.end.line + 1)
    mendable = [p for p in (await checking.latest()).problems if p.fix and p.line - 1 in lines]
    _, at = checking.document.place(params.range.start)
    mendable.sort(key=lambda p: not 0 <= at - (p.column - 1) <= p.length)
    return [views.quick_fix(checking.document, problem) for problem in mendable]


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions([*"=<,[$"]))
async def completion(params: types.CompletionParams) -> types.CompletionList:
    checking = server.files[params.text_document.uri]
    terms, document = await checking.terms(), checking.document
    number, at = document.place(params.position)
    return views.completion_list(document, number, complete(document.bare_lines, number, at, terms))


@server.feature(types.TEXT_DOCUMENT_HOVER)
async def hover(params: types.HoverParams) -> types.Hover | None:
    checking = server.files[params.text_document.uri]
    checker, document = (await checking.latest()).checker, checking.document
    said = paragraphs(document.bare_lines, *document.place(params.position), checker)
    text = await asyncio.to_thread("\n\n".join, said)
    # Plain text, so that no title is taken for a link or an image.
    return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, text)) if text else None


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    document = server.files[params.text_document.uri].document
    try:
        text = formatted(document.source, document.filename or "the file", ascii=server.ascii)
    except CcpError as error:
        server.warn(f"Not formatted: {str(error).splitlines()[0]}")
        return None
    text = text.replace("\n", "\r\n") if "\r\n" in document.source else text
    whole = document.whole(0, len(document.bare_lines) - 1)
    return [] if text == document.source else [types.TextEdit(whole, text)]


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
async def outline(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    # A copy, since the next keystroke may change the document meanwhile.
    document = copy(server.files[params.text_document.uri].document)
    return await asyncio.to_thread(views.outline, document)


@server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, views.LEGEND)
async def all_colours(params: types.SemanticTokensParams) -> types.SemanticTokens | None:
    document = copy(server.files[params.text_document.uri].document)
    if len(lines := range(len(document.bare_lines))) > MOST_COLOURED:
        return None
    return await asyncio.to_thread(views.semantic_tokens, document, lines)


@server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, views.LEGEND)
def some_colours(params: types.SemanticTokensRangeParams) -> types.SemanticTokens:
    lines = range(params.range.start.line, params.range.end.line + 1)
    return views.semantic_tokens(server.files[params.text_document.uri].document, lines)
