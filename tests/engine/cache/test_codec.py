"""A result comes back from JSON as it went in."""

import json

import attrs

from flake8_e2e_coverage._engine.codec import Codec
from flake8_e2e_coverage._model.cases import Case, CodeFacts, Doubts, JobFacts, Labelling, Part, RunFacts, Sighting
from flake8_e2e_coverage._model.declarations import Edit, Position
from flake8_e2e_coverage._model.findings import Finding


def full_case(root):
    return Case(
        test="tests/test_é.py::test_a",
        position=Position(str(root / "tests/test_é.py"), 3, 5),
        values={"feature": ("mtp", "lora"), "arch": ("moe",)},
        status="skipped",
        kind="target",
        suffix="[moe]",
        is_test=False,
        also_failed=True,
        labels=Labelling(True, True, True, "lone \udc80", (("arch", "meo"),), (("arch", ("moe", "dense")),), ("arch",)),
        doubts=Doubts(False, False, "marks.py:1: computed", ("marks.py", 1), frozenset("a"), frozenset("ab")),
        code=CodeFacts(
            inferred=("feature",),
            data=("cases.yaml", 2),
            shown={("feature", "lora"): Sighting(Position("tests/run.py", 7, 1), "~ adapter", "sql-adapter")},
            unsupported=(("feature", "mtp"),),
            may_need_helpers=True,
        ),
        jobs=JobFacts(
            ("nightly",), (Part(("push",), ("nightly",), ("[a]",), (("push", "ci.yml:1", "deselects it"),), True),)
        ),
        run=RunFacts(("[a]", "[b]"), ("[c]",)),
    )


def full_finding(root):
    path = str(root / "tests/test_é.py")
    fix = Edit(Position(path, 2, 3), Position(path, 4, 5), "@cover\n", is_safe=False)
    return Finding(
        "COV003",
        "'混合' is wrong",
        path,
        2,
        3,
        "arch",
        "混合",
        "test_a",
        fix,
        hints=("moe",),
        about=("arch",),
        command=("ci.yml", 1),
        jobs=("push",),
    )


def through_json(value):
    return json.loads(json.dumps(value))


def test_the_examples_set_every_field(tmp_path):
    """A new field fails here until it is in the example, and so in the round trip."""
    case = full_case(tmp_path)
    for group in case, case.labels, case.doubts, case.code, case.jobs:
        for name, default in group._field_defaults.items():
            assert getattr(group, name) != default or name == "making", name
    for field in attrs.fields(Finding):
        assert getattr(full_finding(tmp_path), field.name) != field.default, field.name


def test_a_case_keeps_every_field_in_another_root(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    case = Codec(str(new)).decode_case(through_json(Codec(str(old)).encode_case(full_case(old))))
    assert case == full_case(new)
    assert list(case.values) == ["feature", "arch"]
    assert case.code.shown["feature", "lora"].position.line == 7
    assert isinstance(case.doubts.uncertain, frozenset)


def test_a_finding_keeps_every_field_in_another_root(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    finding = Codec(str(new)).decode_finding(through_json(Codec(str(old)).encode_finding(full_finding(old))))
    assert finding == full_finding(new)
    assert (finding.fix.end.column, finding.fix.is_safe) == (5, False)


def test_defaults_and_paths_outside_the_root_come_back(tmp_path):
    codec = Codec(str(tmp_path / "root"))
    path = str(tmp_path / "elsewhere/test_a.py")
    case = Case("test_a", Position(path, 1, 1), {})
    finding = Finding("COV009", "unclassified", path, 1, 1)
    assert codec.decode_case(through_json(codec.encode_case(case))) == case
    assert codec.decode_finding(through_json(codec.encode_finding(finding))) == finding
