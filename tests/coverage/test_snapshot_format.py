"""The snapshot is a promise: tests/snapshots/v1.json must open whole in every release, and is never edited."""

import copy
import itertools
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import restore
from support import REPOSITORY

from flake8_e2e_coverage._coverage.diff import diff
from flake8_e2e_coverage._coverage.gaps import gaps
from flake8_e2e_coverage._coverage.restore import merge
from flake8_e2e_coverage._coverage.snapshot import Snapshot, dumps
from flake8_e2e_coverage._engine.features import taxonomy_from
from flake8_e2e_coverage._model.cases import Case, Labelling
from flake8_e2e_coverage._model.declarations import Position
from flake8_e2e_coverage._model.findings import Finding
from flake8_e2e_coverage._support.errors import UserError

TEXT = (REPOSITORY / "tests/snapshots/v1.json").read_text("utf-8")
SAMPLE = json.loads(TEXT)
DECODE = "tests/8_card/test_decode.py"
GONE = object()


def opened(data):
    (snapshot,) = restore(json.dumps(data), "a.json")
    return snapshot


def changed(path, value, data=SAMPLE):
    data = holder = copy.deepcopy(data)
    for key in path[:-1]:
        holder = holder[key]
    if value is GONE:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return data


def test_version_1_opens_whole():
    ((taxonomy, cases, findings, commit, *_),) = restore(TEXT, "v1.json")
    dimensions = taxonomy.dimensions
    assert [(d.name, d.label, d.source.name, d.mark, d.required, d.multi) for d in dimensions.values()] == [
        ("feature", "feature", "keyword", "", False, True),
        ("arch", "Architecture", "keyword", "", True, False),
        ("stage", "stage", "mark", "", True, False),
        ("device", "device", "gate", "", False, True),
        ("tag", "tag", "tag", "", False, True),
        ("cards", "cards", "name", "", False, False),
        ("model", "model", "args", "uses_model", False, True),
    ]
    assert list(dimensions["arch"].values.items()) == [("moe", "Mixture of experts"), ("dense", "")]
    assert dimensions["model"].values is None
    assert dimensions["feature"].renamed == {"peft": "lora", "medusa": None}
    assert dimensions["device"].probes == {"cuda": ("env.has_cuda", "env.has_gpu"), "cudnn": ("env.has_cudnn",)}
    assert (taxonomy.marker, taxonomy.invalid) == ("covers", ({"arch": "dense", "feature": "mtp"},))
    assert dimensions["cards"].source.patterns[0].search("/8_CARD/")["cards"] == "8"
    assert taxonomy.claim([("device", "cudnn")]) == {"device": ("any", "cuda", "cudnn")}
    assert [(str(when), *map(str, needs)) for when, needs in taxonomy.requires] == [("device", "stage=nightly")]
    assert [(case.id, case.status, case.exact, case.classified) for case in cases] == [
        ("//ops:add_test", "active", True, True),
        (f"{DECODE}::TestDraft::test_tokens[dense]", "failed", True, True),
        (f"{DECODE}::TestDraft::test_tokens[moe]", "passed", True, True),
        (f"{DECODE}::test_generated", "skipped", False, False),
        ("tests/test_größe.py::test_old", "active", True, False),
    ]
    assert (cases[2].test, cases[2].position) == (f"{DECODE}::TestDraft::test_tokens", (DECODE, 12, 1))
    assert (cases[0].values, cases[2].values["feature"]) == ({"tag": ("manual", "a,b")}, ("mtp", "lora"))
    message = "'lroa' is not a value of feature; did you mean 'lora'?"
    assert findings[0] == Finding("COV003", message, DECODE, 11, 34, "feature", "lroa")
    assert findings[1].test == "tests/test_größe.py::test_old"
    assert commit == "0123456789abcdef0123456789abcdef01234567"


def test_every_field_of_version_1_is_still_written():
    def holds(new, old):
        if isinstance(old, dict):
            return all(holds(new[key], value) for key, value in old.items())
        return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old

    assert holds(json.loads(dumps(opened(SAMPLE))), SAMPLE)


def test_the_docs_name_every_field():
    page = (REPOSITORY / "docs/snapshot.rst").read_text("utf-8")
    data = json.loads(dumps(opened(SAMPLE)))
    fields = {*data, *data["taxonomy"], *data["tests"][0], *data["findings"][0]}
    assert [field for field in fields if f"``{field}``" not in page] == []


@pytest.mark.parametrize(("index", "key", "value"), [(0, "is_test", False), (2, "failed", True), (3, "reason", "why")])
def test_a_field_that_few_entries_have_is_kept(index, key, value):
    merged = merge([("a.json", opened(changed(["tests", index, key], value)))] * 2)
    assert [test[key] for test in json.loads(dumps(merged))["tests"] if key in test] == [value]
    assert f"``{key}``" in (REPOSITORY / "docs/snapshot.rst").read_text("utf-8")


@pytest.mark.parametrize("statuses", list(itertools.permutations(["passed", "failed", "skipped"])))
def test_a_failure_on_another_machine_is_kept_in_any_order(statuses):
    first, second, third = (("a.json", opened(changed(["tests", 0, "status"], status))) for status in statuses)
    (saved,) = restore(dumps(merge([first, second])), "b.json")
    entry = json.loads(dumps(merge([("b.json", saved), third])))["tests"][0]
    assert (entry["status"], entry["failed"]) == ("passed", True)


def test_sorting_the_keys_changes_no_order():
    snapshot = opened(json.loads(json.dumps(SAMPLE, sort_keys=True)))
    assert list(snapshot.taxonomy.dimensions)[:3] == ["feature", "arch", "stage"]
    assert list(snapshot.taxonomy.dimensions["cards"].values) == ["8", "1"]
    assert [list(c.values.items()) for c in snapshot.cases] == [list(c.values.items()) for c in opened(SAMPLE).cases]


def test_fields_of_a_later_release_are_passed_over():
    data = SAMPLE
    for path in ["new"], ["taxonomy", "NEW"], ["tests", 0, "new"], ["findings", 0, "new"]:
        data = changed(path, {"a": [1]}, data)
    assert dumps(opened(data)) == dumps(opened(SAMPLE))


def test_the_required_fields_are_enough():
    test = {"id": "t/[x]/test_a.py::test_a[1]", "values": {"a": ["x"]}, "status": "passed", "exact": True}
    data = {"version": 1, "taxonomy": {"ALLOWED_VALUES": {"a": ["x"]}}, "findings": [], "tests": [test]}
    position = Position("t/[x]/test_a.py", 1, 1)
    expected = Case(
        "t/[x]/test_a.py::test_a", position, {"a": ("x",)}, "passed", suffix="[1]", labels=Labelling(classified=True)
    )
    assert opened(data).cases == [expected]


def test_an_entry_goes_by_its_edited_id():
    assert opened(changed(["tests", 0, "id"], "//ops:add_test_2")).cases[0].test == "//ops:add_test_2"


@pytest.mark.parametrize("pattern", [re.compile("(?P<a> x) # y", re.X | re.I), "(?i)(?P<a>x)", "(?si)(?P<a>x)"])
def test_a_pattern_keeps_its_flags(pattern):
    taxonomy = taxonomy_from({"ALLOWED_VALUES": {"a": None}, "NAME_PATTERNS": [pattern]})
    text = dumps(Snapshot(taxonomy, []))
    (again,) = restore(text, "a.json")
    assert again.taxonomy.dimensions["a"].source.patterns[0].fullmatch("X") and dumps(again) == text


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (["version"], 2, "version 2; .* upgrade"),
        (["version"], True, "no version"),
        (["version"], GONE, "no version"),
        (["tests"], GONE, "'tests' is missing"),
        (["tests"], {}, "'tests' must be an array"),
        (["tests", 1], None, r"tests\[1\]: it must be an object"),
        (["tests", 1, "status"], "ok", r"tests\[1\]: 'ok' is not a status"),
        (["tests", 1, "exact"], 1, "'exact' must be true or false"),
        (["tests", 1, "values", "arch"], "moe", "'arch' must be an array"),
        (["tests", 1, "values", "arch"], [[]], "array of strings"),
        (["tests", 1, "values", "arch"], ["mo"], "'mo' is not a value of arch"),
        (["tests", 1, "values", "size"], [], "'size' is not a dimension"),
        (["findings", 1, "line"], "1", r"findings\[1\]: 'line' must be a whole number"),
        (["taxonomy", "DIM_ORDER"], ["size"], "DIM_ORDER"),
        (["taxonomy", "NAME_PATTERNS"], ["(?a)(?u)"], "NAME_PATTERNS"),
    ],
)
def test_damage_is_named(path, value, words):
    with pytest.raises(UserError, match=f"^a.json .*{words}"):
        opened(changed(path, value))


@pytest.mark.parametrize("text", ["", " \n", "[]", "null", "[" * 100_000, "9" * 5000, TEXT + "}"], ids=len)
def test_other_text_is_no_snapshot(text):
    with pytest.raises(UserError, match=r"^a\.json is not a snapshot"):
        restore(text, "a.json")


@given(st.integers(0, len(TEXT.rstrip()) - 1))
def test_a_cut_file_is_refused(length):
    with pytest.raises(UserError):
        restore(TEXT[:length], "a.json")


def paths_in(data, path=()):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ():
        yield (*path, key)
        yield from paths_in(value, (*path, key))


WORDS = st.sampled_from(["", "arch", "moe", "model", "a=b", "[", "(", "args:", "name", "\ud800", "\0", "passed"])
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)


@pytest.mark.parametrize("part", ["taxonomy", "tests", "findings"])
@given(data=st.data())
def test_any_damage_is_refused_or_harmless(part, data):
    path = data.draw(st.sampled_from(list(paths_in(SAMPLE[part], (part,)))))
    try:
        snapshot = merge([("a.json", opened(changed(path, data.draw(JUNK | st.just(GONE)))))])
    except UserError as error:
        assert str(error).startswith("a.json is a damaged snapshot: ")
    else:
        names = snapshot.taxonomy.dimensions
        assert restore(dumps(snapshot), "a.json")[0].cases == snapshot.cases
        assert not diff(snapshot, snapshot, names, 2).blocking
        assert gaps(snapshot, names, 2).covered >= 0
