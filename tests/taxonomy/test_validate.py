import enum
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flake8_e2e_coverage import TaxonomyError
from flake8_e2e_coverage._engine.features import all_table_names, taxonomy_from
from flake8_e2e_coverage._support.errors import UserError
from flake8_e2e_coverage._taxonomy.selectors import parse_selector

VALUES = {"arch": ["dense", "moe"], "feature": ["mtp", "lora"], "model": None}


class Stage(enum.Enum):
    LATE = "nightly"
    early = 1


def test_every_form_of_values_and_their_order():
    taxonomy = taxonomy_from(
        {
            "ALLOWED_VALUES": {
                "set": {"b", "a", 10, 2},
                "list": ["b", " a ", True, 1.5],
                "dict": {"b": "Bee", "a": None},
                "keys": {"b": 1, "a": 2}.keys(),
                "enum": Stage,
                "members": (Stage.early,),
                "open": None,
            },
            "DIM_ORDER": ["open", "enum"],
        }
    )
    assert [(name, d.values and list(d.values)) for name, d in taxonomy.dimensions.items()] == [
        ("open", None),
        ("enum", ["nightly", "early"]),
        ("set", ["10", "2", "a", "b"]),
        ("list", ["b", "a", "True", "1.5"]),
        ("dict", ["b", "a"]),
        ("keys", ["b", "a"]),
        ("members", ["early"]),
    ]


def test_implications_and_renames_are_transitive():
    taxonomy = taxonomy_from(
        {
            "ALLOWED_VALUES": VALUES,
            "IMPLIES": {"feature=lora": "feature=mtp", "model": ["feature=lora"], "feature=mtp": ["feature=lora"]},
            "RENAMED_VALUES": {"arch": {"a": "b", "b": "moe", "c": "d", "d": None}},
            "NAME_PATTERNS": [re.compile("(?P<arch>MOE)", re.IGNORECASE)],
        }
    )
    assert taxonomy.claim([("model", "x")]) == {"feature": ("mtp", "lora"), "model": ("x",)}
    assert taxonomy.dimensions["arch"].renamed == {"a": "moe", "b": "moe", "c": None, "d": None}
    assert taxonomy.dimensions["arch"].source.patterns[0].search("moe")


@pytest.mark.parametrize(
    ("names", "words"),
    [
        ({"ALLOWED_VALUES": ["arch"]}, "ALLOWED_VALUES: expected a dict, not list"),
        ({"ALLOWED_VALUES": {}}, "declares no dimension"),
        ({"ALLOWED_VALUES": {1: []}}, "ALLOWED_VALUES: expected a string"),
        ({"ALLOWED_VALUES": {"a=b": []}}, "ALLOWED_VALUES['a=b']: a dimension's name"),
        ({"ALLOWED_VALUES": {"arch": "moe"}}, "ALLOWED_VALUES['arch']: expected a set"),
        ({"ALLOWED_VALUES": {"arch": [" "]}}, "ALLOWED_VALUES['arch']: a value is empty"),
        ({"ALLOWED_VALUES": {"arch": [None]}}, "not None"),
        ({"ALLOWED_VALUES": {"arch": ["a,b"]}}, "'a,b' holds a comma"),
        ({"ALLOWED_VALUES": {"a": ["x"], "b": ["x"]}, "DIM_SOURCES": {"a": "tag", "b": "tag"}}, "also a value of a"),
        ({"REQUIRED_DIMS": "arch"}, "REQUIRED_DIMS: expected a set"),
        ({"REQUIRED_DIMS": {"ach"}}, "REQUIRED_DIMS: 'ach' is not a dimension; did you mean 'arch'?"),
        ({"MULTI_VALUE_DIMS": {"arch": "yes"}}, "MULTI_VALUE_DIMS['arch']: expected True or False"),
        ({"DIM_ORDER": ["zzz"]}, "DIM_ORDER: 'zzz' is not a dimension; use one of arch, feature, model"),
        ({"DIM_LABELS": {"arch": 1}}, "DIM_LABELS['arch']: expected a string"),
        ({"INVALID_COMBOS": [{"arch": "meo"}]}, "INVALID_COMBOS[0]: 'meo' is not a value of arch"),
        ({"INVALID_COMBOS": [{}]}, "INVALID_COMBOS[0]: an empty rule"),
        ({"RENAMED_VALUES": {"arch": {"moe": "dense"}}}, "'moe' is still in ALLOWED_VALUES"),
        ({"RENAMED_VALUES": {"arch": {"a": "b"}}}, "RENAMED_VALUES['arch']: 'b' is not a value"),
        ({"RENAMED_VALUES": {"arch": {"a": "b", "b": "a"}}}, "in a circle"),
        ({"MARKER": "e2e-coverage"}, "MARKER: 'e2e-coverage' cannot be"),
        ({"DIM_SOURCES": {"arch": "marks"}}, "DIM_SOURCES['arch']: 'marks' is not a source; did you mean 'mark'?"),
        ({"DIM_SOURCES": {"arch": "args:"}}, "cannot be the name of a pytest mark"),
        ({"DIM_SOURCES": {"arch": "args:e2e_coverage"}}, "is the marker"),
        ({"DIM_SOURCES": {"model": "mark"}}, "must list its values"),
        ({"DIM_SOURCES": {"arch": "gate"}}, "needs an entry in PROBES"),
        ({"DIM_SOURCES": {"arch": "name"}}, "no entry of NAME_PATTERNS"),
        ({"NAME_PATTERNS": ["("]}, "NAME_PATTERNS[0]: '(' is not a regular expression"),
        ({"NAME_PATTERNS": ["(?P<size>.)"]}, "NAME_PATTERNS[0]: 'size' is not a dimension"),
        ({"NAME_PATTERNS": ["(?P<arch>.)"], "DIM_SOURCES": {"arch": "mark"}}, "already has the source mark"),
        ({"PROBES": {"arch": {"moe": "has_moe"}}}, "PROBES['arch']: 'has_moe' is not a function's full dotted name"),
        ({"PROBES": {"arch": {"moe": []}}}, "lists no function"),
        ({"IMPLIES": {"arch": ["feature"]}}, "IMPLIES['arch']: 'feature' must name exactly one value"),
        ({"REQUIRES": {"arch=": ["feature"]}}, "REQUIRES['arch=']: 'arch=' has an empty value"),
        ({"REQUIRES": {"arch": ["feature=lroa"]}}, "did you mean 'lora'?"),
    ],
)
def test_an_inconsistency_names_the_entry(names, words):
    with pytest.raises(TaxonomyError, match=re.escape(words)):
        taxonomy_from({"ALLOWED_VALUES": VALUES, **names})


WORDS = st.sampled_from(["arch", "moe", "model", "arch=moe", "mark", "gate", "args:m", "a.b", "(?P<arch>.)", "", ","])
LEAVES = st.one_of(WORDS, st.none(), st.booleans(), st.floats(), st.binary(max_size=1), st.just(Stage))
DATA = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2) | st.frozensets(LEAVES),
)


@given(st.dictionaries(st.sampled_from(all_table_names()), DATA, max_size=2))
def test_any_data_is_a_taxonomy_or_an_error_that_names_its_place(names):
    try:
        assert taxonomy_from({"ALLOWED_VALUES": VALUES, **names}).dimensions
    except TaxonomyError as error:
        assert str(error).startswith(tuple(all_table_names()))


@given(st.lists(WORDS | st.sampled_from(["=", " "]) | st.text(max_size=2)).map("".join))
def test_a_selector_is_refused_or_reads_back(text):
    dimensions = taxonomy_from({"ALLOWED_VALUES": VALUES}).dimensions
    try:
        selector = parse_selector(text, dimensions)
    except UserError as error:
        assert "\n" not in str(error)
    else:
        assert parse_selector(str(selector), dimensions) == selector
