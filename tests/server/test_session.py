"""A process that stays finds what a fresh `check` finds, and does no work twice."""

import gc
import os
import time
import tracemalloc
from random import Random

import pytest
from edited_projects import TEST_FILES, TESTS, Editor
from support import TAXONOMY, Scratch, marked

from flake8_e2e_coverage._engine import session
from flake8_e2e_coverage._engine.session import Session
from flake8_e2e_coverage._source import file
from flake8_e2e_coverage._source.file import Source

# For a longer search: SESSION_SEEDS=200 pytest tests/server/test_session.py
SEEDS = range(int(os.environ.get("SESSION_SEEDS", "4")))


def found(lasting, project, name, text):
    return lasting.findings(Source(str(project.root / name), text))


def codes(lasting, project, name, text):
    return [each.code for each in found(lasting, project, name, text)]


def checked_afresh(project, name, text):
    """Save the text, check the whole project, and put the file back."""
    path = project.root / name
    before = path.read_bytes() if path.exists() else None
    project.write(name, text.encode())
    run = project.cli("check", ".", "--no-cache")
    project.write(name, before) if before is not None else path.unlink()
    if run.status == 2:
        return "COV010"
    return [each[1:] for each in run.findings if each[0] == name]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_edits_on_disk_and_in_the_buffer(scratch, settling_quickly, monkeypatch, seed):
    monkeypatch.chdir(scratch.root)
    if seed % 2:
        monkeypatch.setenv("E2E_COVERAGE_NO_CACHE", "1")
    random = Random(f"session {seed}")
    editor, lasting = Editor(scratch, random), Session()
    edits, seen = [], set()
    for _ in range(15):
        time.sleep(settling_quickly)
        name = random.choice(TEST_FILES[:4])
        # The test files that others import are read from disk, so the unsaved text has a name of its own.
        name = name.replace("test_", "test_unsaved_")
        text = editor.filled("".join(random.sample(TESTS, 6)))
        ours = sorted((each.line, each.column, each.code, each.message) for each in found(lasting, scratch, name, text))
        fresh = checked_afresh(scratch, name, text)
        assert ([each[2] for each in ours] == ["COV010"]) if fresh == "COV010" else (ours == fresh), (name, edits)
        seen.update(each[2] for each in ours)
        edits += [editor.edit() for _ in range(random.randint(0, 2))]
    assert seen - {"COV010"}


def test_projects_in_one_workspace(tmp_path):
    first = Scratch(tmp_path / "first").configure()
    second = Scratch(tmp_path / "second").configure(TAXONOMY.replace("moe", "hybrid"))
    lasting = Session()
    for _ in range(2):
        assert codes(lasting, first, "test_a.py", marked(arch="moe")) == []
        assert codes(lasting, second, "test_a.py", marked(arch="moe")) == ["COV003"]
    assert codes(lasting, Scratch(tmp_path / "third"), "test_a.py", marked(arch="moe")) == ["COV010"]
    assert codes(lasting, Scratch(tmp_path / "third"), "test_a.py", "def test_a(): ...\n") == []


def test_only_the_file_that_changed_is_parsed_again(project, monkeypatch):
    monkeypatch.setenv("E2E_COVERAGE_NO_CACHE", "1")
    project.write("names.py", "ARCH = 'moe'\n")
    project.write("marks.py", "import pytest, names\ncover = pytest.mark.e2e_coverage(arch=names.ARCH)\n")
    text = "from marks import cover\n@cover\ndef test_a(): ...\n"
    lasting, source, parsed = Session(), Source(str(project.root / "test_a.py"), text), []
    assert lasting.findings(source) == []
    linter = lasting.project_of(source.path).linter
    parse = file.parse
    monkeypatch.setattr(file, "parse", lambda text: parsed.append(text) or parse(text))
    project.write("test_a.py", text)
    project.write("notes.txt", "")
    project.write("taxonomy.py", TAXONOMY + "# a comment\n")
    assert lasting.findings(source) == [] and parsed == []
    linter = lasting.project_of(source.path).linter
    project.write("test_a.py", text + "\n")
    assert lasting.project_of(source.path).linter is linter
    project.write("names.py", "ARCH = 'dense'\n")
    assert lasting.findings(source) == [] and parsed == ["ARCH = 'dense'\n"]


def test_a_mark_that_is_registered_later(project):
    project.configure(TAXONOMY + "ALLOWED_VALUES['stage'] = ['nightly']\nDIM_SOURCES = {'stage': 'mark'}")
    text = "import pytest\n@pytest.mark.nigthly\ndef test_a(): ...\n"
    project.write("tools/plugin.py", "def f(config): config.addinivalue_line('markers', 'others')\n")
    lasting = Session()
    assert codes(lasting, project, "test_a.py", text) == ["COV003"]
    project.write("tools/plugin.py", "def f(config): config.addinivalue_line('markers', 'nigthly')\n")
    assert codes(lasting, project, "test_a.py", text) == []


def test_an_edit_to_an_enum_or_a_ci_file_shows(project):
    taxonomy = "import enum\nclass A(enum.Enum):\n    X = '{}'\nALLOWED_VALUES = {{'arch': A}}\n"
    taxonomy += "CI_FILES = ['ci.sh']\nREQUIRED_DIMS = {{'job'}}\n"
    project.configure(taxonomy.format("moe"), "e2e-coverage-require = tests")
    project.write("tests/test_a.py", marked(arch="moe"))
    project.write("tests/test_b.py", "")
    project.write("ci.sh", "pytest tests/test_a.py")
    lasting = Session()
    assert codes(lasting, project, "tests/test_a.py", marked(arch="moe")) == []
    project.write("ci.sh", "pytest tests/test_b.py")
    assert codes(lasting, project, "tests/test_a.py", marked(arch="moe")) == ["COV009"]
    project.write("ci.sh", "pytest tests")
    project.write("taxonomy.py", taxonomy.format("dense"))
    assert codes(lasting, project, "tests/test_a.py", marked(arch="moe")) == ["COV003"]


@pytest.mark.parametrize("broken", ["raise KeyboardInterrupt", "import sys; sys.exit(0)", "input()", "def ("])
def test_a_broken_taxonomy_is_reported_until_it_is_mended(project, broken):
    lasting = Session()
    project.write("taxonomy.py", broken)
    assert codes(lasting, project, "test_a.py", marked(arch="moe")) == ["COV010"]
    project.write("taxonomy.py", TAXONOMY)
    assert codes(lasting, project, "test_a.py", marked(arch="moe")) == []


def test_a_file_in_an_excluded_folder_has_no_findings(project):
    project.configure(settings="extend-exclude = vendored")
    assert codes(Session(), project, "vendored/inner/test_a.py", marked(arch="meo")) == []


def test_memory_does_not_grow(project, monkeypatch, unmeasured):
    monkeypatch.setattr(session, "USES_PER_LINTER", 20)
    project.write("marks.py", "import pytest\ncover = pytest.mark.e2e_coverage\n")
    lasting = Session()

    def memory_after(edits):
        for number in edits:
            text = (
                f"import marks, half{number}\n@marks.cover(arch='moe')\ndef test_{number}(): ...\n# é{'x' * 20_000}\n"
            )
            assert codes(lasting, project, "test_a.py", text) == []
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        settled = memory_after(range(40))
        assert memory_after(range(40, 140)) < settled + 200_000  # each text alone has 20,000
    finally:
        tracemalloc.stop()
