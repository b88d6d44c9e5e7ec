"""The core can be read alone, and a name means one thing."""

import ast
import collections

import pytest
from support import REPOSITORY, TAXONOMY, marked

LOADED = """
import sys
from flake8.main.cli import main
main(["--select=COV", "-j1", "--e2e-coverage-require=test_a.py", "test_a.py"])
print(*{name.split(".")[1] for name in sys.modules if name.startswith("flake8_e2e_coverage.")})
"""


def test_no_two_classes_share_a_name():
    trees = [ast.parse(path.read_bytes()) for path in (REPOSITORY / "flake8_e2e_coverage").rglob("*.py")]
    names = [node.name.lstrip("_") for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    assert [name for name, count in collections.Counter(names).items() if count > 1] == []


@pytest.mark.parametrize(
    ("tables", "features"),
    [("", set()), ("CI_JOBS = {'ci': 'pytest'}", {"_jobs"}), ("INFERRED_DIMS = ['parallel']", {"_evidence"})],
)
def test_a_lint_loads_only_the_features_that_its_taxonomy_uses(project, tables, features):
    project.configure(TAXONOMY + tables).write("test_a.py", marked(arch="meo") + "def test_b(): ...")
    out = project.python("-c", LOADED).out
    assert "COV003" in out and "COV009" in out
    assert set(out.split()) & {"_jobs", "_evidence"} == features
