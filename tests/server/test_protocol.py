"""The server as a process, under pytest-lsp, which also checks each answer against what the editor says it can do."""

import asyncio
import sys

import pytest
from support import ENVIRONMENT, TAXONOMY, marked

pytest_lsp = pytest.importorskip("pytest_lsp", reason="tox -e server runs these")

from lsprotocol import types  # noqa: E402

pytestmark = pytest.mark.asyncio
CODECS = [("utf-8", 1), ("utf-16-le", 2), ("utf-32-le", 4)]
COMMAND = [sys.executable, "-m", "flake8_e2e_coverage", "server"]


class Editor:
    def __init__(self, client, project):
        self.client, self.project = client, project
        self.uri = (project.root / "test_é a.py").as_uri()
        self.document = types.TextDocumentIdentifier(self.uri)
        self.version = 0

    def send(self, text):
        self.version += 1
        if self.version == 1:
            item = types.TextDocumentItem(self.uri, "python", self.version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(self.version, self.uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def published(self):
        return await asyncio.wait_for(self.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS), 60)

    async def type(self, text):
        self.send(text)
        return (await self.published()).diagnostics


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(COMMAND, server_env=ENVIRONMENT))
async def client(lsp_client: pytest_lsp.LanguageClient, request):
    name = getattr(request, "param", "visual-studio-code")
    await lsp_client.initialize_session(types.InitializeParams(pytest_lsp.client_capabilities(name)))
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def editor(client, project):
    return Editor(client, project)


@pytest.mark.parametrize("client", ["visual-studio-code", "neovim", "emacs"], indirect=True)
async def test_each_feature_after_wide_characters(editor):
    line = "_ = '\U0001f680é'; pytestmark = pytest.mark.e2e_coverage(arch='MoE')"
    (diagnostic,) = await editor.type(f"import pytest\r\n\f\r\n{line}\r\n")
    # Neovim and Emacs offer UTF-8 or UTF-32 before the protocol's default.
    start, end = diagnostic.range.start, diagnostic.range.end
    widths = [len(line.partition("MoE")[0].encode(codec)) // size for codec, size in CODECS]
    assert (diagnostic.code, start.line, end.character - start.character) == ("COV003", 2, 3)
    assert start.character in widths
    context = types.CodeActionContext([])
    line_start = types.Range(types.Position(2, 0), types.Position(2, 0))
    parameters = types.CodeActionParams(editor.document, line_start, context)
    (action,) = await editor.client.text_document_code_action_async(parameters)
    assert action.is_preferred and list(action.edit.changes[editor.uri]) == [types.TextEdit(diagnostic.range, "moe")]
    items = await editor.client.text_document_completion_async(types.CompletionParams(editor.document, end))
    assert [(each.label, each.text_edit.range) for each in items] == [(v, diagnostic.range) for v in ("dense", "moe")]
    await editor.type(f"import pytest\r\n\f\r\n{line.replace('MoE', 'moe')}\r\n")
    hover = await editor.client.text_document_hover_async(types.HoverParams(editor.document, start))
    assert (hover.contents.value, hover.range) == ("arch=moe", diagnostic.range)


async def test_a_burst_of_edits_is_linted_less_often_than_it_is_typed(editor):
    await editor.type("")
    editor.project.write("taxonomy.py", TAXONOMY + "open(__file__ + '.runs', 'a').write('x')")
    for number in range(50):
        editor.send(marked(arch=f"wrong{number}"))
    while (published := await editor.published()).version != editor.version:
        pass
    assert "wrong49" in published.diagnostics[0].message
    assert len(editor.project.read("taxonomy.py.runs")) < 10


async def test_saving_a_helper_lints_the_open_files_and_closing_clears(editor):
    editor.project.write("names.py", "ARCH = 'moe'")
    assert not await editor.type("from names import ARCH\n" + marked(arch="moe").replace("'moe'", "ARCH"))
    helper = editor.project.write("names.py", "ARCH = 'meo'")
    editor.client.text_document_did_save(types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(helper.as_uri())))
    assert [each.code for each in (await editor.published()).diagnostics] == ["COV003"]
    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(editor.document))
    assert not (await editor.published()).diagnostics


async def test_a_noisy_taxonomy_does_not_reach_the_editor(editor):
    noise = "import os, subprocess, sys\nos.write(1, b'x')\nsubprocess.run(['cat'])\nprint('x', file=sys.__stdout__)\n"
    editor.project.write("taxonomy.py", TAXONOMY + noise)
    assert [each.code for each in await editor.type(marked(arch="meo"))] == ["COV003"]
    assert not await editor.type(marked(arch="moe"))


async def test_bad_requests_do_not_end_it(editor):
    client, far = editor.client, types.Position(99, 99)
    for uri in "untitled:new", (editor.project.root / "never_opened.py").as_uri():
        document = types.TextDocumentIdentifier(uri)
        assert await client.text_document_hover_async(types.HoverParams(document, far)) is None
        parameters = types.CodeActionParams(document, types.Range(far, far), types.CodeActionContext([]))
        assert not await client.text_document_code_action_async(parameters)
    assert not await editor.type("def (\0")
    assert not await client.text_document_completion_async(types.CompletionParams(editor.document, far))
    client.protocol.writer.write(b"Content-Length: 5\r\n\r\n{oops")
    assert [each.code for each in await editor.type(marked(arch="meo"))] == ["COV003"]
