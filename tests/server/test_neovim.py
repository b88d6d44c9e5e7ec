"""The server in a real editor, set up by the lines in the manual."""

import importlib.util
import json
import os
import re
import shutil
import textwrap

import pytest
from support import REPOSITORY, marked

# After the manual's lines: open the file, and use each feature as a person would.
STEPS = """
-- Debian 12 has Neovim 0.7.
vim.lsp.start = vim.lsp.start or function(server) vim.lsp.buf_attach_client(0, vim.lsp.start_client(server)) end
vim.cmd("edit test_a.py")
local seen = {}
local function ask(method, extra)
  local place = {textDocument = {uri = vim.uri_from_bufnr(0)}, position = {line = 1, character = 33}}
  local _, answer = next(vim.lsp.buf_request_sync(0, method, vim.tbl_extend("force", place, extra or {}), 60000))
  return answer.result
end
vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end)
local found = vim.diagnostic.get(0)[1]
seen.diagnostic = {found.lnum, found.col, found.end_col, found.message}
seen.completions = vim.tbl_map(function(item) return item.label end, ask("textDocument/completion"))
local cursor = {line = 1, character = 0}
local range = {start = cursor, ["end"] = cursor}
local actions = ask("textDocument/codeAction", {range = range, context = {diagnostics = {}}})
vim.lsp.util.apply_workspace_edit(actions[1].edit, "utf-16")
seen.cleared = vim.wait(60000, function() return #vim.diagnostic.get(0) == 0 end)
seen.line = vim.fn.getline(2)
seen.hover = ask("textDocument/hover").contents.value
vim.fn.writefile({vim.fn.json_encode(seen)}, "seen.json")
"""


def test_the_manuals_lines(project, tmp_path, measured_processes):
    if not shutil.which("nvim") or not importlib.util.find_spec("pygls"):
        assert not os.environ.get("E2E_COVERAGE_REQUIRE_NEOVIM")
        pytest.skip("this needs Neovim, and the extra 'server'")
    manual = (REPOSITORY / "docs" / "setup.rst").read_text(encoding="utf-8")
    project.write("init.lua", textwrap.dedent(re.search(r"code:: lua\n\n((?:    .*\n)+)", manual)[1]))
    project.write("steps.lua", STEPS)
    project.write("test_a.py", marked(arch="MoE"))
    homes = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
    run = project.run("nvim", "--headless", "-n", "-u", "init.lua", "+luafile steps.lua", "+qa!", env=homes)
    assert (project.root / "seen.json").exists(), run
    assert json.loads(project.read("seen.json")) == {
        "diagnostic": [1, 32, 35, "'MoE' is not a value of arch; write 'moe'"],
        "completions": ["dense", "moe"],
        "cleared": True,
        "line": "@pytest.mark.e2e_coverage(arch='moe')",
        "hover": "arch=moe",
    }


def test_without_the_extra(project):
    start = "import sys; sys.modules['pygls'] = None; from flake8_e2e_coverage._cli.main import main; sys.exit(main())"
    assert project.python("-c", start, "server").refused("flake8-e2e-coverage[server]")
