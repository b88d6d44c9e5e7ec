"""Checking small sources in this process.

A comment ``# => COV003 lroa`` expects that code on its line, in the column where ``lroa`` first stands. Several are
separated by ``;``. Every other line must be clean.
"""

import textwrap

from flake8_e2e_coverage import load_taxonomy
from flake8_e2e_coverage._coverage.restore import restore as restore_snapshots
from flake8_e2e_coverage._engine.features import taxonomy_from
from flake8_e2e_coverage._engine.lint import Linter
from flake8_e2e_coverage._source.file import Source

HEAD = "import os, enum, functools, itertools, unittest, pytest; cover = pytest.mark.e2e_coverage\n"
POLICY = """
ALLOWED_VALUES = {
    "stage": ["premerge", "nightly"],
    "resource": ["gpu"],
    "device": ["any", "cuda", "rocm"],
    "model": ["small", "large"],
    "cards": ["one", "two"],
}
DIM_SOURCES = {"stage": "mark", "resource": "mark", "device": "gate", "model": "args:model"}
MULTI_VALUE_DIMS = {"device"}
NAME_PATTERNS = [r"_(?P<cards>[a-z]+)_cards?$"]
PROBES = {"device": {"cuda": "hw.env.has_cuda", "rocm": "hw.env.has_rocm"}}
IMPLIES = {"device=cuda,rocm": ["device=any"]}
REQUIRES = {"resource=gpu": ["device"], "device=any": ["resource=gpu"]}
"""


def read(project, source=None, name="tests/test_a.py", require=()):
    if source is not None:
        project.write(name, HEAD + textwrap.dedent(source))
    taxonomy = load_taxonomy("taxonomy", project.root)
    parsed = Source(str(project.root / name), project.read(name))
    return Linter(taxonomy, require).lint(parsed, cases=True)


def assert_annotated(project, source, name="tests/test_a.py", require=()):
    findings = read(project, source, name, require).findings
    expected = []
    for number, line in enumerate(project.read(name).split("\n"), 1):
        code, _, comment = line.partition("# => ")
        for rule, _, text in (each.strip().partition(" ") for each in filter(None, comment.split(";"))):
            expected.append((number, rule, code.index(text) + 1 if text else None))
    assert sorted((f.line, f.code) for f in findings) == sorted(each[:2] for each in expected), findings
    assert {each for each in expected if each[2]} <= {(f.line, f.code, f.column) for f in findings}, findings


def claims(project, source=None, name="tests/test_a.py"):
    """Return each case as ``name dim=a,b``, with ``?`` if it is inexact and its status if it is not active."""
    return sorted(
        " ".join(
            [
                case.test.partition("::")[2],
                *(f"{dimension}={','.join(values)}" for dimension, values in case.values.items()),
                *["?"][case.exact :],
                *[case.status][case.status == "active" :],
            ]
        )
        for case in read(project, source, name).cases
    )


def restore(text, name):
    """Return the snapshots in a text, as the command reads them."""
    return restore_snapshots(text, name, taxonomy_from)
