"""The output of ``bazel query --output=build``."""

import errno
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES

from flake8_e2e_coverage import load_taxonomy
from flake8_e2e_coverage._readers.bazel.query import read_query
from flake8_e2e_coverage._support.errors import UserError

TAXONOMY = load_taxonomy("tags", root=EXAMPLES / "bazel")
# What Bazel 7.7 writes, with its standard error mixed in and the workspace's path shortened.
REAL = r"""Loading: 0 packages loaded
# /ws/odd/BUILD:3:8
genrule(
  name = "g",
  tags = ["manual"],
  outs = ["//odd:o"],
  cmd = "\necho (\n)\nfoo(\n  name = \"x\",\n# /a/BUILD:1:1\n",
)
# Rule g instantiated at (most recent call last):
#   /ws/odd/BUILD:3:8 in <toplevel>

# /ws/odd/BUILD:11:11
test_suite(
  name = "s",
  tags = ["+cpu", "-manual"],
  _implicit_tests = [],
)
# Rule s instantiated at (most recent call last):
#   /ws/odd/BUILD:11:11 in <toplevel>

# /ws/odd/BUILD:2:17
op_test(
  name = "ünï",
  tags = ["a\"b", "back\\slash", "no_oss", "tab\tx", "x\ny", "é"],
  generator_name = "ünï",
  generator_function = "internal_op_test",
  generator_location = "odd/BUILD:2:17",
)
# Rule ünï instantiated at (most recent call last):
#   /ws/odd/BUILD:2:17    in <toplevel>
#   /ws/ops/defs.bzl:9:12 in internal_op_test
# Rule op_test defined at (most recent call last):
#   /ws/ops/defs.bzl:6:15 in <toplevel>

# /ws/sub dir/BUILD:1:10
filegroup(
  name = "sp",
)
# Rule sp instantiated at (most recent call last):
#   /ws/sub dir/BUILD:1:10 in <toplevel>
"""


def rule(location, attributes="", name="a"):
    return f'# {location}\ncc_test(\n  name = "{name}",\n{attributes})\n'


def read(text):
    return list(read_query(text.splitlines(keepends=True), "query.txt", TAXONOMY, lambda path: False))


def ids(text):
    return [reading.cases[0].id for reading in read(text)]


def test_real_output():
    assert [(r.cases[0].id, r.cases[0].values, [tag.written.text for tag in r.tags]) for r in read(REAL)] == [
        ("//odd:g", {"tag": ("manual",)}, ["manual"]),
        ("//odd:s", {"backend": ("cpu",)}, ["cpu", "-manual"]),
        ("//odd:ünï", {"tag": ("no_oss",)}, ['a"b', "back\\slash", "no_oss", "tab\tx", "x\ny", "é"]),
        ("//sub dir:sp", {}, []),
    ]


@pytest.mark.parametrize(
    ("locations", "expected"),
    [
        ([f"{TAXONOMY.root}/ops/BUILD:1:2", "/cache/x/BUILD:1:2", "/cache/xy/BUILD:1:2"], ["ops", "x", "xy"]),
        (["ops/deep/BUILD.bazel:1:2", "BUILD:7"], ["ops/deep", ""]),
        (["/ws/a/b/BUILD:1:2", "/ws/a/BUILD:1:2"], ["b", ""]),
        (["C:/ws/a/BUILD:1:2", "C:\\ws\\b\\BUILD:1:2"], ["a", "b"]),
    ],
)
def test_packages(locations, expected):
    assert ids("".join(map(rule, locations))) == [f"//{package}:a" for package in expected]


def test_a_rule_that_is_placed_in_a_macro_belongs_to_the_package_that_calls_it():
    generated = rule("tools/defs.bzl:9:12", '  generator_location = "ops/BUILD:2:17",\n')
    stack = "#   lib/BUILD:4:5 in <toplevel>\n#   tools/defs.bzl:9:12 in macro\n"
    assert ids(generated + rule("tools/defs.bzl:9:12") + stack + generated + stack) == ["//ops:a", "//lib:a", "//lib:a"]


def test_tags_over_several_lines_in_tables_and_unreadable():
    first, second = read(
        rule("BUILD:1:1", '  tags = [\n    \'cpu\',\n  ],\n  backend_tags = {"gpu": ["flaky"], "x": None},\n')
        + rule("BUILD:2:1", '  tags = ["cpu"] + select({}),\n')
    )
    assert [tag.written.text for tag in first.tags] == ["cpu", "flaky"]
    assert (first.cases[0].values, first.cases[0].exact) == ({"backend": ("cpu",)}, True)
    assert not second.tags and not second.cases[0].exact
    assert second.cases[0].doubts.reason.startswith("BUILD:2: ")


def test_only_test_rules_cover():
    assert [reading.cases[0].covers for reading in read(REAL)] == [False, False, True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no rule"),
        ("//ops:a\n//ops:b\n", "holds no rule"),
        (rule("BUILD:1:1")[:-2], "line 2: the rule has no end"),
        (rule("BUILD:1:1")[:-2] + rule("BUILD:2:1"), "line 2: the rule has no end"),
        (rule("BUILD:1:1") + rule("a comment"), "line 6: a rule needs a name and a '# file"),
    ],
)
def test_input_in_the_wrong_form_says_so(text, message):
    with pytest.raises(UserError, match=f"query.txt.*{message}"):
        read(text)


def test_findings_name_the_target_and_sit_on_its_build_file(scratch):
    project = scratch.copy_example("bazel")
    project.write("tags.py", project.read("tags.py") + "REQUIRED_DIMS = {'backend'}\n")
    text = rule(f"{project.root}/ops/BUILD:3:8", '  tags = ["cpu", "manaul"],\n') + rule("ops/BUILD:9:8", name="b")
    project.write("query.txt", text + rule("/elsewhere/BUILD:1:1", '  tags = ["cuda"],\n'))
    result = project.cli("check", "--from=bazel", "--require=ops", "query.txt")
    assert [(*finding[:4], finding[4].count("//")) for finding in result.findings] == [
        ("/elsewhere/BUILD", 1, 1, "COV008", 1),
        ("ops/BUILD", 3, 8, "COV003", 1),
        ("ops/BUILD", 9, 8, "COV009", 1),
    ]
    assert result.err == "3 findings in 3 targets.\n"


def test_a_full_disk_is_told_from_a_listing_that_cannot_be_read(scratch):
    def failing():
        yield "# BUILD:1:1\n"
        raise OSError(errno.EIO, "Input/output error")

    with pytest.raises(OSError, match="Input/output"):
        list(read_query(failing(), "query.txt", TAXONOMY, lambda path: False))
    resource = pytest.importorskip("resource")
    result = scratch.copy_example("bazel").process(
        "check",
        "--from=bazel",
        stdin=rule("BUILD:1:1", name="a" * 2**21),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20)),
    )
    assert result.refused("cannot write a temporary file")


def test_memory_does_not_grow_with_the_listing():
    def peak(number):
        text = rule("/ws/pkg/BUILD:1:1", f'  tags = ["cpu"],\n  deps = {["//a:b"] * 500},\n')
        lines = (line for _ in range(number) for line in text.splitlines(keepends=True))
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_query(lines, "query.txt", TAXONOMY, lambda path: False)) == number
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2000)  # Python keeps some thousand freed tuples for later use, so fill those lists first
    assert peak(2000) < peak(200) + 500_000


LINES = st.sampled_from([*REAL.splitlines(keepends=True), "# \0/BUILD:1:1\n", "# ../..:0:0\n", "  tags = {[]: 1},\n"])


@given(st.lists(st.tuples(st.integers(0, 40), st.just("") | LINES | st.text(max_size=8)), max_size=4))
def test_damaged_output_is_read_or_refused(damage):
    lines = REAL.splitlines(keepends=True)
    for index, text in damage:
        lines[index % len(lines)] = text
    try:
        assert all(target.startswith("//") for target in ids("".join(lines)))
    except UserError as error:
        assert str(error).startswith("query.txt")
