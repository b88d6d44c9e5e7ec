"""The selector language, and the tables that are written in it."""

import json
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from flake8_e2e_coverage._engine.features import taxonomy_from
from flake8_e2e_coverage._support.errors import TaxonomyError, UserError
from flake8_e2e_coverage._taxonomy.formulas import Facts, Term
from flake8_e2e_coverage._taxonomy.selectors import parse_selector

VALUES = {"a": ["x", "y"], "b": ["x", "x or a", "f(x)"], "not ready": ["x"], "note": None}
DIMENSIONS = taxonomy_from({"ALLOWED_VALUES": VALUES}).dimensions
IN_PYTHON = {"a": "ax", "a=y": "False", "b = x": "bx", "path:tests/e2e": "True", "path:*_gpu.py": "False"}
SELECTORS = st.recursive(
    st.sampled_from(list(IN_PYTHON)).map(lambda term: [term]),
    lambda inner: st.one_of(
        inner.map(lambda words: ["not", *words]),
        inner.map(lambda words: ["(", *words, ")"]),
        st.builds(lambda left, word, right: [*left, word, *right], inner, st.sampled_from(["and", "or"]), inner),
    ),
    max_leaves=8,
)


@given(SELECTORS, st.booleans(), st.booleans())
def test_operators_bind_as_in_python_and_survive_being_printed(words, ax, bx):
    assume("b=xora" not in re.sub(r"[ ()]", "", "".join(words)))  # that spells a declared value
    selector = parse_selector(" ".join(words), DIMENSIONS)
    facts = Facts({"a": ["x"] * ax, "b": ["x"] * bx}, "tests/e2e/test_a.py")
    assert selector.truth(facts) is eval(" ".join(IN_PYTHON.get(word, word) for word in words), {"ax": ax, "bx": bx})
    assert parse_selector(str(selector), DIMENSIONS) == selector


@pytest.mark.parametrize(
    "text", ["b=x or a", "b=f(x)", "not ready=x", "note=black and white", "note=a=b", "note=(a", "note=not so"]
)
def test_a_value_may_hold_any_word(text):
    name, _, value = text.partition("=")
    assert parse_selector(text, DIMENSIONS) == Term(name, (value,))


def test_a_declared_value_wins_inside_a_longer_selector():
    assert parse_selector("(b=x or a and b=f(x))", DIMENSIONS).operands == (
        Term("b", ("x or a",)),
        Term("b", ("f(x)",)),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a and", "expected a name at the end"),
        ("a or or b", "expected a name at 'or'"),
        ("(a", "expected '\\)'"),
        ("(a) b", "expected 'and' or 'or' at 'b'"),
        ("a=x and ntoe", "'ntoe' is not a dimension; did you mean 'note'"),
        ("note=x and ntoe=y", "'ntoe' is not a dimension"),
        ("b and a=z", "'z' is not a value of a"),
        ("path:", "a path is empty"),
        ("not " * 2000 + "a", "nested"),
    ],
    ids=lambda text: text[:20],
)
def test_an_error_points_at_the_word(text, message):
    with pytest.raises(UserError, match=message):
        parse_selector(text, DIMENSIONS)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"IMPLIES": {"a and not b": "note=n"}}, r"IMPLIES\['a and not b'\]: a key cannot have 'not'"),
        ({"IMPLIES": {"a": "b=x or note=n"}}, "exactly one value"),
        ({"ACCEPTED_GAPS": {"a": "why"}}, r"ACCEPTED_GAPS\['a'\].*exactly one value"),
        ({"ACCEPTED_GAPS": {"a=x and a=y": "why"}}, "one value in each dimension"),
        ({"ACCEPTED_GAPS": {"a=x": " "}}, "the reason is empty"),
        ({"ACCEPTED_GAPS": ["a=x"]}, "ACCEPTED_GAPS: expected a dict"),
    ],
)
def test_a_wrong_entry_is_named(tables, message):
    with pytest.raises(TaxonomyError, match=message):
        taxonomy_from({"ALLOWED_VALUES": VALUES, **tables})


TAXONOMY = """
ALLOWED_VALUES = {"stage": ["smoke", "nightly"], "size": ["large"]}
DIM_SOURCES = {"stage": "mark", "size": "mark"}
"""
TESTS = """
import os, pytest
def test_plain(): ...
@pytest.mark.smoke
@pytest.mark.large
def test_both(): ...
@pytest.mark.smoke
@(pytest.mark.large if os.environ.get("BIG") else pytest.mark.other)
def test_inexact(): ...
"""


def test_not_proves_nothing_about_an_inexact_test(scratch):
    scratch.configure(TAXONOMY).write("tests/test_a.py", TESTS)
    scratch.write("saved.json", scratch.cli("list", "--format=json").out)
    for source in [], ["--from=snapshot", "saved.json"]:
        result = scratch.cli("list", "--format=json", "--where=path:tests and not size", *source)
        assert [test["id"] for test in json.loads(result.out)["tests"]] == ["tests/test_a.py::test_plain"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('"stage=smoke": "not size"', "test_both matches 'stage=smoke', so it must match 'not size'; remove size"),
        ('"path:tests and not stage": "size"', "so it must match 'size'; add @pytest.mark.large"),
        ('"size": "stage=nightly or path:slow"', "; add @pytest.mark.nightly"),
        ('"size": "path:slow"', "; move it"),
    ],
)
def test_rules_with_operators(scratch, rule, message):
    scratch.configure(TAXONOMY + f"REQUIRES = {{{rule}}}").write("tests/test_a.py", TESTS)
    ((*_, code, said),) = scratch.cli("check").findings
    assert code == "COV008" and said.endswith(message)


def test_a_value_implied_in_one_folder(scratch):
    scratch.configure(TAXONOMY + 'IMPLIES = {"path:big and stage": "size=large"}')
    for folder in "big", "small":
        scratch.write(f"{folder}/test_a.py", "import pytest\n@pytest.mark.smoke\ndef test_a(): ...")
    assert scratch.cli("list", "--where=size").out == "big/test_a.py::test_a  stage=smoke size=large\n"
