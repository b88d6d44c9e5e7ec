"""Speaking the Language Server Protocol, through pygls."""

from __future__ import annotations

import asyncio
import gc
import os
import signal
from collections.abc import Sequence
from typing import NamedTuple

import importlib_metadata
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from .._engine.session import Session
from .._model.declarations import Position
from .._model.findings import Finding
from .._source.file import MAX_BYTES, Source, Unparsable, is_build_file
from .._support.errors import UserError
from .._support.paths import unix_lines
from .._taxonomy.schema import Taxonomy
from .choices import Choice, explanation, slot_at, summary
from .fixes import end_of_word, quick_fixes

NAME = "e2e-coverage"
# Edits that come within this many seconds of each other are linted once.
_PAUSE = 0.02
_KINDS = {
    "keyword": types.CompletionItemKind.Property,
    "value": types.CompletionItemKind.EnumMember,
    "mark": types.CompletionItemKind.Function,
}


class _Document(NamedTuple):
    path: str
    text: str
    # pygls splits at form feeds too, which end no line for Python or for the protocol.
    lines: list[str]


class _WordAtCursor(NamedTuple):
    """The word at the cursor, and all that it may be."""

    choices: Sequence[Choice]
    word: str
    range: types.Range
    has_equals_sign: bool
    taxonomy: Taxonomy


class _Server(LanguageServer):
    def __init__(self) -> None:
        version = importlib_metadata.version("flake8-e2e-coverage")
        super().__init__(NAME, version, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self._session = Session()
        self._waiting: dict[str, asyncio.TimerHandle] = {}
        # For each open file that parses, its text and findings at the last lint.
        self._linted: dict[str, tuple[Source, list[Finding]]] = {}

    def _document(self, uri: str) -> _Document | None:
        """Return an open file, unless it is no Python or BUILD file on disk."""
        path, document = to_fs_path(uri), self.workspace.get_text_document(uri)
        # One that is not open has no version.
        if not path or document.version is None or not (path.endswith(".py") or is_build_file(path)):
            return None
        text = unix_lines(document.source)
        return _Document(os.path.abspath(path), text, text.split("\n")) if len(text) <= MAX_BYTES else None

    def lint_soon(self, uri: str) -> None:
        self._stop_waiting(uri)
        self._waiting[uri] = asyncio.get_running_loop().call_later(_PAUSE, self._lint, uri)

    def lint_all_soon(self) -> None:
        for document in self.workspace.text_documents.values():
            self.lint_soon(document.uri)

    def close(self, uri: str) -> None:
        self._stop_waiting(uri)
        self._linted.pop(uri, None)
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def _stop_waiting(self, uri: str) -> None:
        if waiting := self._waiting.pop(uri, None):
            waiting.cancel()

    def _lint(self, uri: str) -> None:
        self._stop_waiting(uri)
        self._linted.pop(uri, None)
        diagnostics = []
        try:
            if document := self._document(uri):
                source = Source(document.path, document.text.removeprefix("\ufeff"))
                findings = self._session.findings(source)
                self._linted[uri] = source, findings
                diagnostics = [self._diagnostic(each, source) for each in findings]
        except Unparsable:
            pass  # the editor's Python server reports it
        except Exception as error:
            # A file without diagnostics would look clean. What the session had learnt may be half written.
            self._session = Session()
            top = types.Range(types.Position(0, 0), types.Position(0, 0))
            diagnostics = [types.Diagnostic(top, f"this file was not checked: internal error, {error!r}", source=NAME)]
        version = self.workspace.get_text_document(uri).version
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))

    def _diagnostic(self, finding: Finding, source: Source) -> types.Diagnostic:
        start = Position(source.path, finding.line, finding.column)
        where = self._range(start, end_of_word(finding, source), source.lines)
        return types.Diagnostic(where, finding.message, types.DiagnosticSeverity.Warning, finding.code, source=NAME)

    def _range(self, start: Position, end: Position, lines: list[str]) -> types.Range:
        def position(place: Position) -> types.Position:
            before = "".join(lines[place.line - 1 : place.line])[: place.column - 1]
            return types.Position(place.line - 1, self.workspace.position_codec.client_num_units(before))

        return types.Range(position(start), position(end))

    def code_actions(self, uri: str, wanted: types.Range) -> list[types.CodeAction]:
        if uri in self._waiting:
            self._lint(uri)
        if uri not in self._linted:
            return []
        source, findings = self._linted[uri]
        diagnostics = [(each, self._diagnostic(each, source)) for each in findings]
        # Neovim and Emacs send only the cursor, which need not be on the word. So the rest of the line comes second.
        near = [each for each in diagnostics if wanted.start.line <= each[1].range.start.line <= wanted.end.line]
        near.sort(key=lambda each: each[1].range.end < wanted.start or wanted.end < each[1].range.start)
        if not near:
            return []
        try:
            reader = self._session.project_of(source.path).linter.reader
        except UserError:
            return []
        line_end = "\r\n" if "\r\n" in self.workspace.get_text_document(uri).source else "\n"
        actions = []
        for finding, diagnostic in near:
            for title, (start, end, text, _), is_preferred in quick_fixes(finding, source, reader):
                change = types.TextEdit(self._range(start, end, source.lines), text.replace("\n", line_end))
                edit = types.WorkspaceEdit({uri: [change]})
                actions.append(
                    types.CodeAction(title, types.CodeActionKind.QuickFix, [diagnostic], is_preferred, edit=edit)
                )
        return actions

    def completions(self, uri: str, position: types.Position) -> list[types.CompletionItem]:
        found = self._choices(uri, position)
        if found is None:
            return []
        items = []
        for number, choice in enumerate(found.choices):
            text = choice.text + "=" if choice.kind == "keyword" and not found.has_equals_sign else choice.text
            item = types.CompletionItem(choice.text, kind=_KINDS[choice.kind], detail=summary(choice))
            item.text_edit, item.sort_text = types.TextEdit(found.range, text), f"{number:05}"
            items.append(item)
        return items

    def hover(self, uri: str, position: types.Position) -> types.Hover | None:
        found = self._choices(uri, position)
        choice = found and next((each for each in found.choices if each.text == found.word), None)
        if not found or not choice:
            return None
        # As Markdown, a clue's pattern would lose its stars and backslashes.
        lines = explanation(choice, found.taxonomy)
        return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, "\n".join(lines)), found.range)

    def _choices(self, uri: str, position: types.Position) -> _WordAtCursor | None:
        document = self._document(uri)
        if document is None or position.line >= len(document.lines):
            return None
        path, text, lines = document
        try:
            reader = self._session.project_of(path).linter.reader
            # With its end, a line has a place for a cursor after its last character.
            on_line = types.Position(0, position.character)
            column = self.workspace.position_codec.position_from_client_units([lines[position.line] + "\n"], on_line)
            line_start = sum(len(line) + 1 for line in lines[: position.line])
            word, choices = slot_at(reader, path, text, line_start + min(column.character, len(lines[position.line])))
        except UserError:  # the diagnostics say what is wrong
            return None
        start, end = (Position(path, 1, 1).after(text[:offset]) for offset in (word.start, word.stop))
        where = self._range(start, end, lines)
        return _WordAtCursor(
            choices, text[word.start : word.stop], where, text.startswith("=", word.stop), reader.taxonomy
        )


def serve() -> None:
    server = _Server()

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def on_open(params: types.DidOpenTextDocumentParams) -> None:
        server.lint_soon(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def on_change(params: types.DidChangeTextDocumentParams) -> None:
        server.lint_soon(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def on_save(params: types.DidSaveTextDocumentParams) -> None:
        server.lint_all_soon()  # the file may be the taxonomy, or a helper

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def on_close(params: types.DidCloseTextDocumentParams) -> None:
        server.close(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
    def on_code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
        return server.code_actions(params.text_document.uri, params.range)

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=list("\"'.,(")))
    def on_completion(params: types.CompletionParams) -> list[types.CompletionItem]:
        return server.completions(params.text_document.uri, params.position)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def on_hover(params: types.HoverParams) -> types.Hover | None:
        return server.hover(params.text_document.uri, params.position)

    # The editor gets descriptors of its own, so that no taxonomy, nor a program that one starts, can disturb them.
    reading, writing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "r+b") as null:
        os.dup2(null.fileno(), 0)
        os.dup2(null.fileno(), 1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # see `Session._load`
    gc.enable()  # the other commands end too soon to need it
    server.start_io(reading, writing)
