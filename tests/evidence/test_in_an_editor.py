"""flake8 reads a test's code only if a finding can depend on it, and its findings are still those of the command."""

from random import Random

import pytest

from flake8_e2e_coverage import check_source, load_taxonomy
from flake8_e2e_coverage._engine.lint import Linter
from flake8_e2e_coverage._evidence.tracing.cases import EvidenceReader
from flake8_e2e_coverage._source.file import Source

TAXONOMY = """
ALLOWED_VALUES = {"parallel": ["TP"], "arch": ["moe"], "resource": ["gpu"]}
DIM_SOURCES = {"resource": "mark"}
VALUE_EVIDENCE = {"parallel=TP": "tp > 1"}
INFERRED_DIMS = {"parallel"}
"""
TABLES = [
    "REQUIRED_DIMS = {'arch'}",
    "REQUIRED_DIMS = {'parallel', 'resource'}",
    "REQUIRES = {'parallel=TP': ['resource=gpu']}",
    "REQUIRES = {'resource=gpu': ['parallel']}",
    "REQUIRES = {'arch=moe': ['resource=gpu']}",
    "IMPLIES = {'parallel=TP': ['resource=gpu']}",
    "DIM_DEFAULTS = {'tests': {'parallel': 'TP'}}",
    "CI_JOBS = {'a': 'pytest -k \"not big\"'}",
    "CI_JOBS = {'a': 'pytest -m gpu'}",
    "CI_JOBS = {'a': 'pytest --e2e-coverage-select parallel=TP'}",
]
MARKS = ["gpu", "skip", "slow", "e2e_coverage(arch='moe')", "e2e_coverage(parallel='TP')"]


def random_test(random, number):
    def marks():
        return [f"pytest.mark.{name}" for name in random.sample(MARKS, random.choice([0, 0, 1, 2]))]

    names = random.sample(["big1", "big2", "small1", "small2"], random.randint(1, 4))
    rows = [f"pytest.param({random.choice('12')}, id='{name}', marks=[{', '.join(marks())}])" for name in names]
    decorators = "".join(f"@{each}\n" for each in [*marks(), f"pytest.mark.parametrize('n', [{', '.join(rows)}])"])
    return f"{decorators}def test_{number}(n): engine(tp={random.choice(['n', 'n', '1', 'other()'])})\n"


@pytest.mark.parametrize("seed", range(16))
def test_the_findings_do_not_depend_on_reading_all_the_code(scratch, seed):
    random = Random(seed)
    scratch.configure(TAXONOMY + "\n".join(random.sample(TABLES, random.randrange(4))))
    scratch.write("tests/test_a.py", "import pytest\n" + "".join(random_test(random, n) for n in range(20)))
    taxonomy = load_taxonomy("taxonomy", scratch.root)
    source = Source(str(scratch.root / "tests/test_a.py"), scratch.read("tests/test_a.py"))
    for require, exact in ([], False), (["tests"], False), (["tests"], True):
        lazy, eager = (
            [(each.line, each.message) for each in linter.lint(source, cases=cases).findings]
            for linter, cases in [(Linter(taxonomy, require, require_exact=exact), each) for each in (False, True)]
        )
        assert lazy == eager


def test_only_the_code_of_a_test_that_writes_a_value_is_read(scratch, monkeypatch):
    read, of_case = [], EvidenceReader.of_case

    def note(reader, code, row):
        read.append(code.function.node.name)
        return of_case(reader, code, row)

    monkeypatch.setattr(EvidenceReader, "of_case", note)
    source = "import pytest\ndef test_a(): f(tp=1)\n@pytest.mark.e2e_coverage(parallel='TP')\ndef test_b(): f(tp=1)"
    findings = check_source(source, load_taxonomy("taxonomy", scratch.configure(TAXONOMY).root), "test_a.py")
    assert ([each.code for each in findings], read) == (["COV008"], ["test_b"])
