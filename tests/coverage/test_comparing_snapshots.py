import pytest

from flake8_e2e_coverage._coverage.diff import diff
from flake8_e2e_coverage._coverage.snapshot import Snapshot
from flake8_e2e_coverage._engine.features import taxonomy_from
from flake8_e2e_coverage._model.cases import Case, Doubts
from flake8_e2e_coverage._model.declarations import Position
from flake8_e2e_coverage._model.findings import Finding
from flake8_e2e_coverage._render.diff import blocks
from flake8_e2e_coverage._render.document import as_lines, as_markdown, plain

VALUES = {"a": ["x", "y"], "b": ["p", "q"], "note": None}


def case(test="f.py::t", status="active", exact=True, line=1, hides="ab", **values):
    position, claim = Position(test.partition("::")[0], line, 1), {k: tuple(v) for k, v in values.items()}
    return Case(test, position, claim, status, doubts=Doubts(exact, hidden=frozenset("" if exact else hides)))


def compare(old, new, strength=2, **today):
    """Each side is a list of cases and findings."""

    def side(items, **names):
        cases, findings = ([item for item in items if isinstance(item, kind)] for kind in (Case, Finding))
        return Snapshot(taxonomy_from({"ALLOWED_VALUES": VALUES} | names), cases, findings)

    return diff(side(old), side(new, **today), ["a", "b"], strength)


def finding(test="t", path="f.py", code="COV009", dimension="a", value="", line=1):
    return Finding(code, "m", path, line, 1, dimension, value, test and f"{path}::{test}")


@pytest.mark.parametrize(
    ("old", "new", "verdict", "blocking"),
    [
        ([], [case(a="x")], "added", False),
        ([case(a="x")], [], "removed", True),
        ([case(a="x", status="skipped")], [], "removed", False),
        ([case(a="x")], [case(a="x", line=9, status="passed")], "unchanged", False),
        ([case(a="x", note="1")], [case(a="x", note="2")], "unchanged", False),
        ([case(a="x"), case(a="y")], [case(a="xy")], "unchanged", False),
        ([case()], [case(a="x")], "improved", False),
        ([case(a="x", status="failed")], [case(a="x", status="passed")], "improved", False),
        ([case(a="x")], [case(a="y")], "regressed", True),
        ([case(a="x")], [case(a="x", status="skipped")], "regressed", True),
        ([case(a="x")], [case(a="x", status="failed")], "regressed", True),
        ([case(note="1")], [case(note="1", status="skipped")], "regressed", False),
        ([case(a="x"), case("f.py::u", a="x")], [case("f.py::u", a="x")], "removed", False),
        ([case(a="x")], [case(exact=False)], "regressed", True),
        ([case(a="x")], [case("g.py::t", exact=False)], "removed", True),
        ([case(a="x")], [case("f.py::u", exact=False)], "removed", True),
        ([case(a="x", exact=False)], [case(exact=False)], "regressed", True),
        ([case(a="x")], [case(exact=False, hides="b")], "regressed", True),
        ([case(a="x", exact=False, hides="b")], [case(exact=False)], "regressed", True),
        ([case(a="x", b="p")], [case(exact=False, hides="a"), case(b="p")], "regressed", True),
        ([case(a="x")], [case(exact=False, status="skipped")], "regressed", True),
    ],
)
def test_verdicts(old, new, verdict, blocking):
    result = compare(old, new)
    assert (result.verdicts["f.py::t"], result.blocking) == (verdict, blocking)


@pytest.mark.parametrize(
    ("today", "is_unsure"),
    [
        (case(exact=False), True),
        (case("g.py::t", exact=False), True),
        (case("f.py::u", exact=False), False),
        (case(exact=False, hides="b"), False),
        (case(exact=False, status="skipped"), False),
    ],
)
def test_a_loss_is_unsure_if_the_same_test_may_hide_the_value(today, is_unsure):
    (loss,) = compare([case(a="x")], [today]).lost.values()
    assert bool(loss.unsure) == is_unsure


def test_the_strength_decides_whether_a_pair_is_a_loss():
    old, new = [case(a="x", b="p")], [case(a="x"), case(b="p")]
    assert not compare(old, new, strength=1).lost
    assert list(compare(old, new, strength=9).lost) == [(("a", "x"), ("b", "p"))]


@pytest.mark.parametrize(
    ("now", "today"),
    [
        ({"b": "p"}, {"ALLOWED_VALUES": VALUES | {"a": ["y"]}}),
        ({"b": "p"}, {"ALLOWED_VALUES": {"b": ["p"]}}),
        ({"b": "p"}, {"ALLOWED_VALUES": VALUES | {"a": None}, "RENAMED_VALUES": {"a": {"x": None}}}),
        ({"a": "z", "b": "p"}, {"ALLOWED_VALUES": VALUES | {"a": ["z"]}, "RENAMED_VALUES": {"a": {"x": "z"}}}),
        ({"a": "x", "b": "p"}, {"DIM_ORDER": ["b"]}),
        ({"b": "p"}, {"INVALID_COMBOS": [{"a": "x"}]}),
    ],
)
def test_a_change_of_the_taxonomy_is_no_loss(now, today):
    result = compare([case(a="x", b="p")], [case(**now)], **today)
    assert (result.lost, result.gained, result.verdicts) == ({}, [], {"f.py::t": "unchanged"})


def test_a_loss_is_not_hidden_by_a_rename():
    result = compare([case(a="x")], [], ALLOWED_VALUES={"a": ["z"]}, RENAMED_VALUES={"a": {"x": "z"}})
    assert list(result.lost) == [(("a", "z"),)]


@pytest.mark.parametrize(
    ("old", "kept", "new"),
    [
        ([finding()], [finding("u", "g.py")], []),
        ([finding()], [finding(line=9)], [finding("u")]),
        ([finding()], [finding(path="g.py")], [finding("u")]),
        ([finding(path="g.py")], [finding("v", "g.py")], [finding("u")]),
        ([finding(dimension="a,b")], [finding(dimension="b")], []),
        ([finding(dimension="a,b")], [finding("u", dimension="b,a")], []),
        ([finding()], [], [finding(dimension="a,b")]),
        ([finding()], [], [finding(code="COV008")]),
        ([finding(code="COV003", value="k")], [], [finding(code="COV003", value="l")]),
        ([finding(code="COV005", value="w,y")], [finding(code="COV005", value="x,y")], []),
    ],
)
def test_only_a_surplus_of_findings_is_new(old, kept, new):
    result = compare(old, [*new, *kept], RENAMED_VALUES={"a": {"w": "x"}})
    assert (result.new_findings, result.fixed_findings) == (new, [] if kept else old)


@pytest.mark.parametrize(("path", "prefix", "offset"), [("f.py", "f.py::", -1), ("p/BUILD", "//p:", 1)])
def test_a_finding_in_a_label_belongs_to_its_test(path, prefix, offset):
    def labelled(name, line):
        return [Case(prefix + name, Position(path, line, 1), {}), finding("", path, "COV003", line=line + offset)]

    assert compare(labelled("t", 10), labelled("u", 10) + labelled("t", 20)).new_findings == labelled("u", 10)[1:]


def test_the_text_says_what_became_of_each_test():
    old = [case(a="x"), case("f.py::u", a="x"), case("f.py::v", a="y"), case("f.py::w", b="p"), finding(code="COV001")]
    new = [case("f.py::v", a="y", status="failed"), case("f.py::w", exact=False), case("f.py::z", b="q"), finding()]
    assert plain(
        as_lines(blocks(compare(old, new, strength=1), taxonomy_from({"ALLOWED_VALUES": VALUES}), brief=False))
    ) == (
        "Blocking: the last test of a=x is gone, and that of 1 other cell\n"
        "  a=x was covered by f.py::t (removed) and 1 more\n"
        "  a=y was covered by f.py::v (failed)\n\n"
        "Blocking: b=p can no longer be read, and may only be hidden\n"
        "  b=p may be hidden in f.py::w; if it still has the value, "
        "spell out b=... in @pytest.mark.e2e_coverage (p)\n\n"
        "If that is meant, paste this at the end of the taxonomy's file, and say why:\n\n"
        'ACCEPTED_GAPS = {\n    **locals().get("ACCEPTED_GAPS", {}),\n'
        '    "a=x": "",\n    "a=y": "",\n    "b=p": "",\n}\n\n'
        "Blocking: 1 new finding\n"
        "  f.py:1:1: COV009 m\n\n"
        "For information\n"
        "                  before   after  change\n"
        "classified tests  0 of 4  0 of 3       0\n"
        "values            3 of 4  1 of 4      -2\n\n"
        "Tests: 2 regressed, 2 removed, 1 added.\n\n"
        "Newly covered\n"
        "  b=q\n\n"
        "Fixed findings\n"
        "  f.py:1:1: COV001 m\n\n"
        "Changed tests\n"
        "  regressed f.py::v\n  regressed f.py::w\n  removed f.py::t\n  removed f.py::u\n  added f.py::z\n"
    )


def test_the_changed_tests_that_are_shown_go_by_their_numbers():
    taxonomy = taxonomy_from({"ALLOWED_VALUES": {"a": ["x"]}})
    old = Snapshot(taxonomy, [case(f"old{index}", a=["x"]) for index in range(12)])
    new = Snapshot(taxonomy, [case(f"new{index}", a=["x"]) for index in range(100)])
    text = as_markdown(blocks(diff(old, new, ["a"], 1), taxonomy, brief=True)).partition("Changed tests")[2]
    assert (text.count("removed"), text.count("added")) == (1, 9)


def test_the_markdown_of_a_huge_change_fits_a_comment():
    def side(word):
        names = [f"{word}{index}" + "<" * 300 for index in range(100)]
        cases = [case(name, a=[name]) for name in names]
        findings = [Finding(word, "<" * 500, name, 1, 1) for name in names]
        return Snapshot(taxonomy_from({"ALLOWED_VALUES": {"a": None}}), cases, findings)

    text = as_markdown(blocks(diff(side("old"), side("new"), ["a"], 2), side("new").taxonomy, brief=True))
    assert len(text) < 65_536 and "and 90 more" in text
