"""What a run parses again, and what it takes from the cache."""

import ast
import gc
import os
import sys
from unittest import mock

import pytest
from support import ENVIRONMENT, marked

from flake8_e2e_coverage._engine import scan, workers
from flake8_e2e_coverage._engine.lint import Linter, Result
from flake8_e2e_coverage._jobs.ci import files as ci_files
from flake8_e2e_coverage._support import store

EVERY_FILE = {"marks.py", "test_a.py", "test_b.py", "test_c.py"}


@pytest.fixture
def parsed_by(suite, parsed):
    """Run a command, see that the cache did not change its output, and return the names of the files that it parsed."""

    def run(*arguments):
        fresh = suite.cli(*arguments, "--no-cache")
        parsed.clear()
        assert repr(suite.cli(*arguments)) == repr(fresh)
        assert fresh.status != 2, fresh
        return {os.path.basename(path) for path in parsed}

    return run


@pytest.mark.parametrize("name", ["list", "check", "gaps"])
def test_a_warm_run_parses_nothing(suite, parsed_by, name):
    assert parsed_by(name) == EVERY_FILE
    os.utime(suite.root / "marks.py", (0, 0))
    assert parsed_by(name) == set()
    with mock.patch("ast.parse", wraps=ast.parse) as parse:
        suite.cli(name)
    parse.assert_not_called()


def test_what_workers_learnt_is_kept(parsed_by, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(scan, "_BYTES_PER_PROCESS", 1)
        patch.setattr(scan, "_FILES_PER_BATCH", 1)
        patch.setattr(workers, "cores", lambda: 2)
        assert "test_a.py" not in parsed_by("list")
    assert parsed_by("list") == set()


@pytest.mark.parametrize("name", ["list", "check"])
def test_an_edited_test_file_is_the_only_one_parsed_again(suite, parsed_by, name):
    parsed_by(name)
    suite.write("tests/test_a.py", marked(arch="dense"))
    assert parsed_by(name) == {"test_a.py"}
    assert parsed_by(name) == set()


def test_an_edited_helper_has_its_users_parsed_again(suite, parsed_by):
    parsed_by("list")
    suite.write("marks.py", suite.read("marks.py").replace("moe", "dense"))
    assert parsed_by("list") == EVERY_FILE


def test_a_new_module_that_hides_a_helper_has_its_users_parsed_again(suite, parsed_by):
    parsed_by("list")
    suite.write("tests/marks.py", suite.read("marks.py").replace("moe", "dense"))
    assert parsed_by("list") >= {"test_a.py", "test_b.py", "test_c.py"}


def test_a_finding_that_took_a_search_depends_on_files_that_nothing_imports(suite):
    suite.write("tests/test_a.py", marked("unused", arch="moe"))
    suite.write("tools/run.py", "")
    assert suite.cli("check", "tests/test_a.py").codes == ["COV006"]
    suite.write("tools/run.py", "from test_a import unused\ntest_used = unused\n")
    assert suite.cli("check", "tests/test_a.py").codes == []


def test_the_warning_about_a_broken_module_goes_with_its_last_user(suite):
    suite.write("broken.py", "def broken(:")
    suite.write("tests/test_a.py", "from broken import cover\n@cover\ndef test_a(): ...\n")
    for _ in range(2):
        assert "broken.py:1: the tests need this module" in suite.cli("list", "tests").err
    suite.write("tests/test_a.py", marked(arch="moe"))
    assert "broken.py" not in suite.cli("list", "tests").err


def test_a_run_on_one_file_keeps_the_entries_of_the_others(suite, parsed_by):
    parsed_by("list")
    suite.write("tests/test_a.py", marked(arch="dense"))
    assert parsed_by("list", "tests/test_a.py") == {"test_a.py"}
    assert parsed_by("list") <= {"test_a.py"}  # to name a file changes how it is read


def test_diff_keeps_both_sides(suite, parsed_by):
    suite.commit()
    suite.write("tests/test_a.py", marked(arch="dense"))
    assert parsed_by("diff", "HEAD") == EVERY_FILE
    assert parsed_by("diff", "HEAD") == set()
    suite.commit()
    assert parsed_by("diff", "HEAD") == {"test_a.py"}


def test_another_python_or_another_package_reads_everything_again(parsed_by, monkeypatch):
    parsed_by("list")
    monkeypatch.setattr(sys, "version", sys.version + " rebuilt")
    assert parsed_by("list") == EVERY_FILE
    monkeypatch.setattr(store, "_package_digest", lambda: "edited")
    assert parsed_by("list") == EVERY_FILE


def test_the_flag_and_the_variable_turn_it_off(suite, cache, parsed, monkeypatch):
    suite.cli("list", "--no-cache")
    with monkeypatch.context() as patch:
        patch.setitem(ENVIRONMENT, "E2E_COVERAGE_NO_CACHE", "1")
        suite.cli("list")
    assert not cache.exists()
    suite.cli("list")
    parsed.clear()
    suite.cli("list", "--no-cache")
    assert set(map(os.path.basename, parsed)) == EVERY_FILE


def test_an_edited_helper_leaves_alone_the_files_that_do_not_use_it(suite, parsed_by):
    suite.write("own.py", suite.read("marks.py"))
    suite.write("tests/test_a.py", "from own import cover\n@cover\ndef test_a(): ...\n")
    parsed_by("list")
    suite.write("own.py", suite.read("own.py").replace("moe", "dense"))
    assert parsed_by("list") == {"own.py", "test_a.py"}


def test_a_file_needs_what_was_worked_out_for_an_earlier_one(suite, parsed_by):
    suite.write("names.py", "ARCH = 'moe'")
    suite.write("marks.py", "import pytest, names\ncover = pytest.mark.e2e_coverage(arch=names.ARCH)\n")
    parsed_by("list")
    suite.write("names.py", "ARCH = 'dense'")
    assert parsed_by("list") == {*EVERY_FILE, "names.py"}


def test_a_folder_that_becomes_a_package_hides_a_helper(suite, parsed_by):
    suite.write("tests/marks/data.txt", "")
    parsed_by("list")
    suite.write("tests/marks/__init__.py", suite.read("marks.py").replace("moe", "dense"))
    assert "test_b.py" in parsed_by("list")


def test_the_commands_share_their_entries(suite, parsed_by):
    parsed_by("check", "--require=tests")
    assert parsed_by("matrix", "--require=tests", "--rows=arch", "--columns=feature") == set()


def test_an_edit_to_a_job_or_a_data_file_costs_only_its_tests(suite, parsed_by):
    tables = "CI_FILES = ['ci.yml']\nDATA_CASES = {'tests/test_b.py::test_b': {'files': 'case.yaml'}}\n"
    suite.write("taxonomy.py", suite.read("taxonomy.py") + tables)
    suite.write("case.yaml", "name: one")
    suite.write(
        "ci.yml", "steps:\n- {key: a, command: pytest tests/test_a.py}\n- {key: b, command: pytest tests/test_b.py}"
    )
    parsed_by("list", "tests")
    suite.write("case.yaml", "name: two")
    assert parsed_by("list", "tests") == {"marks.py", "test_b.py"}
    suite.write("ci.yml", suite.read("ci.yml").replace("test_a.py", "test_a.py::test_other"))
    assert parsed_by("list", "tests") == {"marks.py", "test_a.py"}


def test_ci_files_are_read_again_only_if_what_they_led_to_has_changed(suite, parsed_by, monkeypatch):
    suite.write("taxonomy.py", suite.read("taxonomy.py") + "CI_FILES = ['ci.yml']\n")
    suite.write("ci.yml", "steps:\n- command: bash run.sh")
    suite.write("run.sh", "pytest tests/test_a.py")
    parsed_by("jobs")
    monkeypatch.setattr(ci_files, "read_jobs", reads := mock.Mock(wraps=ci_files.read_jobs))
    assert "test_b" in suite.cli("jobs").out and not reads.called
    suite.write("run.sh", "pytest tests")
    assert "test_b" not in suite.cli("jobs").out and reads.called


def test_the_warning_about_a_broken_module_stays_with_its_next_user(suite, parsed_by):
    suite.write("broken.py", "def broken(:")
    suite.write("marks.py", "from broken import cover")
    parsed_by("list", "tests")
    assert parsed_by("list", "tests") == set()
    suite.write("tests/test_a.py", marked(arch="moe"))
    assert "broken.py:1: the tests need this module" in suite.cli("list", "tests").err


def test_an_editor_has_neither_a_conftest_nor_a_helper_parsed_again(suite, parsed):
    suite.write("engine.py", "def start(): return 1")
    suite.write("conftest.py", "import pytest\nfrom engine import start\n@pytest.fixture\ndef server(): start()")
    text = "from engine import start\ndef test_a(server):\n    start()\n"

    def lint(edit):
        parsed.clear()
        result = suite.editor("tests/test_a.py", text + edit, "--e2e-coverage-require=tests")
        return len(result.codes), {os.path.basename(path) for path in parsed}

    assert lint("") == (1, {"test_a.py", "conftest.py", "engine.py"})
    assert lint("def test_b(): ...\n") == (2, {"test_a.py"})


@pytest.mark.parametrize("is_enabled", [True, False])
def test_the_collector_is_paused_for_a_lint_and_left_as_it_was(suite, monkeypatch, is_enabled):
    during = []
    monkeypatch.setattr(Linter, "lint", lambda *_, **__: during.append(gc.isenabled()) or Result([]))
    try:
        gc.enable() if is_enabled else gc.disable()
        suite.editor("tests/test_a.py", "")
        assert (during, gc.isenabled(), gc.get_freeze_count()) == ([False], is_enabled, 0)
    finally:
        gc.enable()


def test_a_path_that_holds_the_roots_own_text_has_an_entry_of_its_own(project):
    project.write("tests/test_a.py", marked(arch="moe"))
    project.write(f"tests{project.root.as_posix()}/test_a.py", marked(arch="meo"))
    assert [project.cli("check").codes for _ in range(3)] == [["COV003"]] * 3
