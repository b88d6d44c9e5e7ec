"""Libraries, aliases and suites have tags, but only tests cover cells."""

import json

import pytest
from reading import restore

from flake8_e2e_coverage._readers.bazel.targets import makes_tests
from flake8_e2e_coverage._render.report.page import page_data

TAXONOMY = """
ALLOWED_VALUES = {"backend": ["cpu", "cuda"], "tag": ["manual", "flaky", "big"]}
DIM_SOURCES = {"backend": "tag", "tag": "tag"}
REQUIRES = {"backend=cuda": ["tag=big"]}
"""
TARGETS = [
    ("cc_test", "test", ["cpu", "flaky"]),
    ("cc_library", "library", ["cuda", "flaky"]),
    ("test_suite", "suite", ["cpu", "manual"]),
]


def calls(targets):
    return "".join(f'# BUILD:1:1\n{kind}(\n  name = "{name}",\n  tags = {tags},\n)\n' for kind, name, tags in targets)


def output(project, *arguments):
    return json.loads(project.cli(*arguments, "--format=json").out)


@pytest.fixture
def project(scratch):
    scratch.configure(TAXONOMY).write("BUILD", calls(TARGETS))
    return scratch


@pytest.fixture(params=[["BUILD"], ["--from=bazel", "BUILD"], ["--from=snapshot", "saved.json"]], ids=str)
def route(project, request):
    project.cli("list", "--format=json", "-o", "saved.json")
    return request.param


def test_they_cover_no_cell_and_break_no_requirement(project, route):
    matrix = project.cli("matrix", "--rows=backend", "--columns=tag", "--format=csv", *route)
    assert matrix.out.split() == ["backend,manual,flaky,big", "cpu,0,1,0", "cuda,0,0,0"]
    pairs = output(project, "gaps", "--strength=2", *route)
    assert (pairs["covered"], pairs["on_no_test"]) == (1, [])
    assert project.cli("check", *route).findings == []
    listed = project.cli("list", *route)
    assert listed.out.count("(not a test)") == 2 and "1 test, 1 classified" in listed.err


def test_their_tags_are_not_unused(project, route):
    gaps = output(project, "gaps", *route)
    assert (gaps["covered"], gaps["missing"]) == (4, [{"tag": "big"}])
    assert [each["value"] for each in gaps["unused"]] == ["big"]
    assert [(each["value"], each["targets"]) for each in gaps["on_no_test"]] == [
        ("cuda", ["//:library"]),
        ("manual", ["//:suite"]),
    ]
    assert "on no test (2)\n  backend=cuda: on 1 target, //:library\n" in project.cli("gaps", *route).out


def test_the_report_has_only_tests(project):
    (snapshot,) = restore(project.cli("list", "--format=json").out, "saved.json")
    assert page_data(snapshot, str, [])["tests"] == ["//:test"]


def test_a_diff_goes_by_tests_alone(project):
    project.commit()
    project.write("BUILD", calls(TARGETS[:1]))
    assert output(project, "diff", "HEAD")["blocking"] is False
    project.write("BUILD", calls(TARGETS).replace("cc_test", "cc_binary"))
    diff = output(project, "diff", "HEAD")
    assert diff["blocking"] and [(test["id"], test["verdict"]) for test in diff["tests"]] == [("//:test", "removed")]


@pytest.mark.parametrize("kind", ["_cc_test", "py_unittest", "pytest", "lit_test_suite_for_gpus", "lib_test_gpu"])
def test_macros_that_make_tests(kind):
    assert makes_tests(kind, ["name", "srcs"])


@pytest.mark.parametrize(
    "kind", ["", "alias", "test_suite", "my_test_suite", "cc_test_binary", "xla_test_package_group"]
)
def test_macros_that_make_none(kind):
    assert not makes_tests(kind, ["name", "tests"])
