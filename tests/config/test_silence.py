"""The command leaves out just what the real flake8 leaves out."""

import pytest
from support import marked

from flake8_e2e_coverage._config.silence import Comments

# COV003 and COV004 on line 2.
FAULTY = marked(arch="meo", feature="lora;mtp")
COMMENTS = [
    "# noqa",
    "# NOQA",
    "#noqa",
    "# noqa:COV003",
    "# noqa: E501, COV004",
    "# noqa: COV003 COV004 because",
    "# noqa: COV00",
    "# noqa: COV",
    "# noqa: cov003",
    "# noqa:  COV003",
    "# noqa : COV003",
    "# noqa: E501",
    "# type: ignore # noqa: COV004",
    "# flake8: noqa",
]
FILES = [
    *(FAULTY.replace(")\ndef", f")  {comment}\ndef") for comment in COMMENTS),
    *(FAULTY + line for line in ["# flake8: noqa", "  # FLAKE8=NoQA\n", "# flake8: noqa: E501\n", "# noqa\n"]),
    FAULTY.replace("(arch", "(  # noqa\narch"),
    FAULTY.replace(", feature", ", \\\nfeature").replace(")\ndef", ")  # noqa: COV003\ndef"),
    FAULTY.replace(")\ndef", ", note='''\n\n''')  # noqa: COV004\ndef"),
    FAULTY.replace(")\ndef", ", note='# noqa')\ndef"),
    ("\f\n# \u2028\n" + FAULTY.replace(")\ndef", ")  # noqa: COV003\ndef")).replace("\n", "\r\n"),
]


def agreed(project, *arguments):
    findings = project.flake8(*arguments).findings
    assert project.cli("check", *arguments).findings == findings
    return findings


@pytest.mark.parametrize("settings", ["", "disable-noqa = True"])
def test_noqa_comments(scratch, settings):
    project = scratch.configure(settings=settings)
    for number, text in enumerate(FILES):
        project.write(f"test_{number}.py", text.encode())
    assert (len(agreed(project)) == 2 * len(FILES)) == bool(settings)


@pytest.mark.parametrize(
    ("settings", "flags", "codes"),
    [
        ("select = E\nignore = COV003", [], ["COV004"]),
        ("ignore = COV003\nextend_ignore = C", ["--ignore=COV004"], ["COV003"]),
        ("extend-ignore =\n  E501,\n  # why\n  COV00\nextend-select = COV004", [], ["COV004"]),
        ("extend-ignore = COV004", ["--select=COV003,COV004"], ["COV003"]),
        ("extend-ignore = COV", [], []),
    ],
)
def test_select_and_ignore(scratch, settings, flags, codes):
    project = scratch.configure(settings=settings)
    project.write("test_a.py", FAULTY)
    assert [finding[3] for finding in agreed(project, *flags)] == codes


NAMES = ["test_a.py", "gen/test_a.py", "t/gen/test_a.py", "t/old/test_b.py", "t/old/deep/test_c.py", "a.egg/test_a.py"]


@pytest.mark.parametrize(
    ("settings", "paths", "number"),
    [
        ("exclude = ./gen, t/old/", [], 6),
        ("extend-exclude = gen *_b.py", [], 4),
        ("extend-exclude = gen,test_b.py", ["gen", "t/gen/test_a.py", "t/old/test_b.py"], 2),
        ("per-file-ignores =\n  t/*: COV003\n  t/old/*,test_a.py:E1,COV004\n  t/old/deep/*:\n", [], 5),
        ("per-file-ignores = test_?.py:COV003 ./gen/*.py:COV", [], 4),
    ],
)
def test_exclude_and_per_file_ignores(scratch, settings, paths, number):
    project = scratch.configure(settings=settings)
    for name in NAMES:
        project.write(name, FAULTY)
    assert len(agreed(project, *paths)) == number


def test_globs_start_from_the_configuration_in_any_working_directory(scratch):
    project = scratch.configure(settings="per-file-ignores = t/*:COV003  # why\nextend-exclude = t/old")
    for name in "t/test_a.py", "t/old/test_a.py":
        project.write(name, FAULTY)
    assert [(finding[0], finding[3]) for finding in project.cli("check", cwd="t").findings] == [("test_a.py", "COV004")]


def test_comments_count_a_line_at_a_time_where_the_text_cannot_be_tokenized():
    comments = Comments("x = (  # noqa: COV003\n1")
    assert comments.silence("COV003", 1) and not comments.silence("COV003", 2)


def test_per_file_ignores_without_codes_is_refused(scratch):
    project = scratch.configure(settings="per-file-ignores = a.py:COV003 b.py")
    assert project.cli("check").refused("setup.cfg", "'b.py' has no codes")


@pytest.mark.parametrize(("ignored", "codes"), [("E,E9", ["E999"]), ("E999", [])])
def test_only_its_own_code_hides_an_unparsable_file(scratch, ignored, codes):
    project = scratch.configure(settings=f"extend-ignore = {ignored}")
    project.write("test_a.py", FAULTY + "(")
    assert project.cli("check", "--select=COV003").codes == codes


@pytest.mark.parametrize(
    "setting", ['exclude = "test_a.py"', "per-file-ignores = 'test_*.py': COV", "exclude = a\\test_a.py"]
)
def test_quotes_and_backslashes_are_part_of_a_glob(project, setting):
    project.configure(settings=setting).write("a/test_a.py", marked(arch="meo"))
    assert project.cli("check").codes == project.flake8().codes == ["COV003"]
