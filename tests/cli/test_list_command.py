import codecs
import csv
import json
import os
import re

import pytest
from support import REPOSITORY, marked

SAMPLE = (REPOSITORY / "tests/snapshots/v1.json").read_text("utf-8")


@pytest.fixture
def suite(project):
    project.write(
        "tests/test_a.py",
        """
        import pytest
        from elsewhere import NOTE

        @pytest.mark.e2e_coverage(arch="moe", feature="mtp,lora", note="=größe")
        def test_both(): ...

        @pytest.mark.skip
        @pytest.mark.e2e_coverage(arch="dense", feature="lroa", note=NOTE)
        def test_off(): ...

        def test_bare(): ...
        """,
    )
    return project


def test_text(suite):
    result = suite.cli("list", cwd="tests")
    assert (result.status, result.out.splitlines()) == (
        0,
        [
            "tests/test_a.py::test_both  arch=moe feature=lora,mtp note==größe",
            "tests/test_a.py::test_off  arch=dense  "
            "(skipped, inexact: tests/test_a.py:9: a value of e2e_coverage depends on running code)",
            "tests/test_a.py::test_bare  (unclassified)",
        ],
    )
    assert "3 tests, 2 classified" in result.err and "1 finding" in result.err


def test_csv(suite):
    assert suite.cli("list", "--format=csv", "-o", "out.csv").out == ""
    assert list(csv.reader(suite.read("out.csv").splitlines()))[:3] == [
        ["id", "status", "exact", "arch", "feature", "parallel", "note"],
        ["tests/test_a.py::test_both", "active", "true", "moe", "lora,mtp", "", "'=größe"],
        ["tests/test_a.py::test_off", "skipped", "false", "dense", "", "", ""],
    ]


def test_a_snapshot_needs_no_project_and_is_written_back_the_same(suite, tmp_path):
    commit = suite.commit()
    text = suite.cli("list", "--format=json").out
    assert json.loads(text)["commit"] == commit and text.isascii() and str(tmp_path) not in text
    assert suite.cli("list", "--from=snapshot", "--format=json", cwd=tmp_path, stdin=text).out == text


def test_there_is_no_commit_without_git(suite, tmp_path):
    result = suite.python("-m", "flake8_e2e_coverage", "list", "--format=json", env={"PATH": str(tmp_path)})
    assert json.loads(result.out)["commit"] == ""


def test_where(suite):
    tests = suite.json("list", "--where", "arch=moe,dense", "--where", "feature")["tests"]
    assert [test["id"] for test in tests] == ["tests/test_a.py::test_both"]
    assert "none matches" in suite.cli("list", "--where", "parallel").err
    assert suite.cli("list", "--where", "feature=lroa").refused("--where", "did you mean 'lora'")


def test_a_file_that_cannot_be_parsed_is_reported_and_the_rest_goes_on(suite):
    suite.write("tests/test_broken.py", "def test_a(:\n")
    result = suite.cli("list")
    assert result.status == 1 and "tests/test_broken.py:1:" in result.err and "test_both" in result.out


def test_a_terminal_that_is_not_utf_8(suite):
    environment = {"PYTHONIOENCODING": "ascii", "PYTHONUTF8": "0"}
    assert "gr\\xf6\\xdfe" in suite.process("list", env=environment).out
    assert "größe" in suite.process("list", "--format=csv", env=environment).out


def test_snapshots_as_people_save_them(scratch):
    text = SAMPLE.replace("\\u00f6", "ö").replace("\n", "\r\n")
    saved = {
        "with bom.json": text.encode("utf-8-sig"),
        "powershell.json": codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
        "größe.json": codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        "joined.json": text.encode("utf-8-sig") * 2,
    }
    for name, content in saved.items():
        scratch.write(name, content)
    scratch.write("plain.json", SAMPLE)
    expected = scratch.json("list", "--from=snapshot", "plain.json", "plain.json")
    assert scratch.json("list", "--from=snapshot", *saved) == expected and len(expected["tests"]) > 1


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-le"])
def test_another_encoding_is_named_as_the_cause(scratch, encoding):
    scratch.write("a.json", SAMPLE.replace("\\u00f6", "ö").encode(encoding))
    assert scratch.cli("list", "--from=snapshot", "a.json").refused("a.json", "UTF-8")


def test_snapshots_of_different_commits_get_a_warning(scratch):
    result = scratch.cli("list", "--from=snapshot", stdin=SAMPLE + SAMPLE.replace("0123456789", "9876543210"))
    assert result.status == 0 and "different commits: 0123456789, 9876543210" in result.err


def test_no_input(project):
    assert project.cli("list", "--from=snapshot", "gone.json").refused("cannot read gone.json")
    project.write("empty/notes.txt", "")
    assert project.cli("list", "empty").refused("no Python or BUILD file", "empty")
    assert project.cli("list", "--from=bazel").refused("no dimension with the source 'tag'")


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_it_does_not_wait_for_a_snapshot_to_be_typed(scratch):
    ours, theirs = os.openpty()
    with open(ours), open(theirs):
        assert scratch.process("list", "--from=snapshot", preexec_fn=lambda: os.dup2(theirs, 0)).refused("no input")


def test_a_require_entry_that_names_nothing_gets_a_warning(project):
    project.write("tests/test_a.py", marked(arch="moe"))
    result = project.cli("list", "--require", "tests,tset,e2e/*,tests/*.py")
    assert result.status == 0 and re.findall("require names (.*?),", result.err) == ["tset", "e2e/*"]


def test_it_shows_a_failure_beside_a_pass_and_why_a_test_is_inexact(project):
    test = {"id": "a", "values": {"x": ["y"]}, "status": "passed", "failed": True, "exact": False, "reason": "a:1: why"}
    snapshot = {"version": 1, "taxonomy": {"ALLOWED_VALUES": {"x": ["y"]}}, "findings": [], "tests": [test]}
    result = project.cli("list", "--from=snapshot", stdin=json.dumps(snapshot))
    assert result.out == "a  x=y  (passed, also failed, inexact: a:1: why)\n"


def test_csv_columns_have_different_names(scratch):
    scratch.configure("ALLOWED_VALUES = {'status': ['beta'], 'id': None, 'exact': None, 'arch': None}")
    scratch.write("test_a.py", marked(status="beta"))
    assert scratch.cli("list", "--format=csv").out.split() == [
        "id,status,exact,dim.status,dim.id,dim.exact,arch",
        "test_a.py::test_a,active,true,beta,,,",
    ]


@pytest.mark.parametrize("flag", ["--taxonomy=taxonomy", "--require=.", "--require-exact"])
def test_settings_that_snapshots_would_ignore_are_refused(project, flag):
    project.write("test_a.py", marked(arch="moe"))
    project.cli("list", "--format=json", "-o", "a.json")
    for command in "list", "check", "gaps", "report", "diff a.json":
        assert project.cli(*command.split(), "--from=snapshot", "a.json", flag).refused(flag.partition("=")[0])
    project.commit()
    # A revision is read from its sources, which needs the settings.
    assert project.cli("diff", "HEAD", "--from=snapshot", "a.json", flag).status == 0
