"""Completion, hover and quick fixes, on text with a `|` for the cursor."""

import pytest
from support import TAXONOMY, marked

from flake8_e2e_coverage._engine.session import Session
from flake8_e2e_coverage._server.choices import explanation, slot_at, summary
from flake8_e2e_coverage._server.fixes import end_of_word, quick_fixes
from flake8_e2e_coverage._source.file import Source

MORE = """
ALLOWED_VALUES |= {"stage": {"nightly": "Runs each night"}, "model": ["small"], "tag": ["manual"]}
ALLOWED_VALUES["arch"] = {"dense": "One network", "moe": "Mixture of experts"}
DIM_SOURCES = {"stage": "mark", "model": "args:e2e_model", "tag": "tag"}
IMPLIES = {"arch=moe": ["parallel=EP"]}
REQUIRES = {"parallel=EP": ["stage"], "not feature": ["note"], "arch=dense": ["model"]}
VALUE_EVIDENCE = {"arch=moe": ["~ (?i)-a\\\\d+b", "experts > 1"]}
"""
MARKER = "import pytest\n@pytest.mark.e2e_coverage("
KEYWORDS = ["arch", "feature", "parallel", "note"]
ARCHS = ["dense", "moe"]


@pytest.fixture
def project(scratch):
    scratch.write("marks.py", "import pytest\ncover = pytest.mark.e2e_coverage\nmoe = cover(arch='moe')\n")
    return scratch.configure(TAXONOMY + MORE)


def slot(project, typed, name="test_a.py"):
    path, text = str(project.root / name), typed.replace("|", "")
    reader = Session().project_of(path).linter.reader
    word, choices = slot_at(reader, path, text, typed.index("|"))
    return text[word.start : word.stop], choices, reader.taxonomy


@pytest.mark.parametrize(
    ("typed", "word", "offered"),
    [
        (MARKER + "|", "", KEYWORDS),
        (MARKER + "fea|)\ndef test_a(): ...\n", "fea", KEYWORDS),
        (MARKER + "fea|ture='lora', note='')\ndef test_a(): ...\n", "feature", KEYWORDS[:3]),
        (MARKER + "\n  |\n  arch=f(note=1, parallel=2),\n)", "", KEYWORDS[1:]),
        (MARKER + "|\ndef test_a(arch=1): ...\n", "", KEYWORDS),
        (MARKER + "arch=|", "", []),
        (MARKER + "arch='m|oe')", "moe", ARCHS),
        (MARKER + "arch='m|)\ndef test_a(): ...", "m", ARCHS),
        (MARKER + 'arch="""|""")', "", ARCHS),
        (MARKER + "arch='moe'|", "", []),
        (MARKER + "feature='lora, m|, mtp')", "m", ["multi_lora", "eagle3"]),
        (MARKER + "arch='moe' if a else '|')", "", ARCHS),
        (MARKER + "arch=os.getenv('|", "", []),
        (MARKER + "note='|", "", []),
        (MARKER + "other='|", "", []),
        (MARKER + "'|", "", []),
        (MARKER + "  # |", "", []),
        (MARKER + "note='(\\'', arch='|", "", ARCHS),
        (MARKER + "arch='moe')\ndef test_a(|", "", []),
        ("from marks import cover as c\n@c(arch='|", "", ARCHS),
        ("import marks\n@other\n@marks.moe(|", "", KEYWORDS[1:]),
        ("from pytest import mark\nclass TestA:\n    own = mark.e2e_coverage\n    @own(arch='|", "", ARCHS),
        ("import pytest\nROWS = [\n    pytest.param(1, marks=[pytest.mark.e2e_coverage(arch='|", "", ARCHS),
        ("import pytest\ndef broken(:\n    x = 1\n\n@pytest.mark.e2e_coverage(arch='|", "", ARCHS),
        ("import pytest\nx = = 1\ndef f():\n    try:\n        m = pytest.mark.e2e_coverage(arch='|", "", ARCHS),
        ("import other as pytest\n@pytest.mark.e2e_coverage(arch='|", "", []),
        ("import pytest\n@pytest.mark.e2e_model('|", "", ["small"]),
        ("import pytest\n@pytest.mark.skip(reason='|", "", []),
        ("import pytest as p\n@p.mark.ni|", "ni", ["e2e_coverage", "nightly", "e2e_model"]),
        ("import pytest\n@pytest.|", "", []),
        ("x = 1.|", "", []),
        ("|", "", []),
    ],
)
def test_what_is_offered(project, typed, word, offered):
    typed_word, choices, _ = slot(project, typed)
    assert (typed_word, sorted(each.text for each in choices)) == (word, sorted(offered))


def test_tags_in_a_build_file(project):
    assert [each.text for each in slot(project, "cc_test(name = 'a', tags = ['|", "BUILD")[1]] == ["manual"]
    assert slot(project, "cc_test(name = '|", "BUILD")[1] == []


def test_each_choice_has_its_description(project):
    assert [summary(each) for each in slot(project, MARKER + "arch='|")[1]] == ["One network", "Mixture of experts"]
    assert [summary(each) for each in slot(project, MARKER + "|")[1]][:2] == [
        "arch, required",
        "feature, takes several values",
    ]
    assert "Runs each night" in map(summary, slot(project, "import pytest\n@pytest.mark.|")[1])


def test_hover(project):
    def lines(typed):
        word, choices, taxonomy = slot(project, typed)
        return list(explanation(next(each for each in choices if each.text == word), taxonomy))

    assert lines(MARKER + "arch='m|oe')") == [
        "arch=moe",
        "Mixture of experts",
        "Implies: parallel=EP",
        "Requires: stage (for parallel=EP)",
        "Clues: ~ (?i)-a\\d+b; experts > 1",
    ]
    assert lines(MARKER + "ar|ch='moe')") == ["arch, required", "Values: dense, moe"]
    assert lines("import pytest\n@pytest.mark.night|ly") == ["stage=nightly", "Runs each night"]


def mended(project, text):
    """Return the word of the first finding, and the text after each quick fix, with whether it is preferred."""
    source, session = Source(str(project.root / "test_a.py"), text), Session()
    finding = next(each for each in session.findings(source) if each.code != "COV008")

    def offset(position):
        return sum(len(line) + 1 for line in source.lines[: position.line - 1]) + position.column - 1

    fixes = quick_fixes(finding, source, session.project_of(source.path).linter.reader)
    results = [(text[: offset(e.start)] + e.text + text[offset(e.end) :], is_preferred) for _, e, is_preferred in fixes]
    return text[offset(finding) : offset(end_of_word(finding, source))], results


@pytest.mark.parametrize(
    ("text", "word", "wrong", "fixes"),
    [
        (marked(arch="MoE"), "MoE", "MoE", [("moe", True)]),
        (marked(arch="meo"), "meo", "meo", [("moe", False)]),
        (marked(arch="zzz"), "zzz", "zzz", [("dense", False), ("moe", False)]),
        (marked(arch="moe", feature="mtp,lroa"), "lroa", "lroa", [("lora", False)]),
        (marked(arch="moe", feature="mtp;lora"), ";", ";", [(",", True)]),
        (marked(arch="moe", features="mtp"), "features", "features", [("feature", False)]),
        (marked().replace("rage", "rge"), "pytest.mark.e2e_coverge", "coverge", [("coverage", False)]),
        ("import pytest\npytestmark = pytest.mark.nigthly\n", "pytest.mark.nigthly", "nigthly", [("nightly", False)]),
        ("A = 'MoE'\n" + MARKER + "arch=A)\ndef test_a(): ...\n", "MoE", "MoE", [("moe", False)]),
        (MARKER + "arch='me' + 'o')\ndef test_a(): ...\n", "'me'", "", []),
    ],
)
def test_fixes_of_a_word(project, text, word, wrong, fixes):
    assert mended(project, text) == (word, [(text.replace(wrong, right), is_safe) for right, is_safe in fixes])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("cover()", 'cover(arch="")'),
        ("cover(note=('x'))  # why", "cover(note=('x'), arch=\"\")  # why"),
        ("cover(\n    note='x',  # why\n)", "cover(\n    note='x',\n    arch=\"\",  # why\n)"),
        ("noted", 'noted(arch="")'),
        ("helper()", None),
    ],
)
def test_adding_what_is_missing(project, before, after):
    text = "from marks import cover\nnoted = cover(note='')\ndef helper(): return cover()\n@{}\ndef test_a(): ...\n"
    assert mended(project, text.format(before))[1] == ([(text.format(after), False)] if after else [])
