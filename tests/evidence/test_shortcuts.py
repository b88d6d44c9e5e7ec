"""The shortcuts of evidence change no finding and no claim."""

import pytest

from flake8_e2e_coverage import load_taxonomy
from flake8_e2e_coverage._engine.lint import Linter
from flake8_e2e_coverage._source.file import Source
from flake8_e2e_coverage._source.shortcuts import ALL_SHORTCUTS, NO_SHORTCUTS

TAXONOMY = """
ALLOWED_VALUES = {"parallel": ["TP"], "mode": ["eager"]}
VALUE_EVIDENCE = {"parallel=TP": ["tp > 1"], "mode=eager": ["eager"]}
INFERRED_DIMS = {"mode"}
"""
SOURCE = """
import pytest
from engine import serve
def start(cards, eager=False):
    serve(batch=8)
    serve(tp=cards, eager=eager)
@pytest.mark.e2e_coverage(parallel="TP")
def test_false(): start(1)
@pytest.mark.e2e_coverage(parallel="TP")
def test_true(): start(2, eager=True)
@pytest.mark.parametrize("cards", [1, 2, 4])
def test_numbers(cards): start(cards)
@pytest.mark.parametrize("size", [1, 2, 4])
def test_shapes(size):
    for step in range(3):
        serve(shape=(size, step))
def test_again(): start(2, eager=True)
"""


@pytest.mark.parametrize("cases", [False, True])
def test_with_and_without(scratch, cases):
    taxonomy = load_taxonomy("taxonomy", scratch.configure(TAXONOMY).root)
    path = str(scratch.write("test_a.py", SOURCE))
    on, off = (
        Linter(taxonomy, shortcuts=each).lint(Source(path, SOURCE), cases=cases)
        for each in (ALL_SHORTCUTS, NO_SHORTCUTS)
    )
    assert on.findings == off.findings and [each.code for each in on.findings] == ["COV008"]
    assert not cases or on.cases == off.cases
