"""The hook, installed and run by the real pre-commit. It gets the dependencies from the package index."""

import shutil

import pytest
from support import REPOSITORY, TAXONOMY, Scratch, marked

pytest.importorskip("pre_commit")
PACKAGE_FILES = [".pre-commit-hooks.yaml", "setup.cfg", "pyproject.toml", "README.rst", "LICENSE"]


def test_the_hook(project, tmp_path):
    hooks = Scratch(tmp_path / "hooks")
    package = "flake8_e2e_coverage"
    shutil.copytree(REPOSITORY / package, hooks.root / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in PACKAGE_FILES:
        shutil.copy(REPOSITORY / name, hooks.root)
    configuration = f"repos:\n- repo: {hooks.root}\n  rev: {hooks.commit()}\n  hooks:\n  - id: e2e-coverage\n"

    def pre_commit():
        project.git("add", "-A")
        return project.python("-m", "pre_commit", "run", env={"PRE_COMMIT_HOME": str(tmp_path / "cache")})

    project.write(".pre-commit-config.yaml", configuration)
    project.write("tests/test_a.py", marked(arch="moe", feature="mtp"))
    project.commit()
    result = pre_commit()
    assert result.status == 0 and "Passed" in result.out, result

    # Only the taxonomy changes.
    project.write("taxonomy.py", TAXONOMY.replace('"mtp"', '"draft"').replace('"medusa": None', '"mtp": "draft"'))
    result = pre_commit()
    assert result.status == 1 and "tests/test_a.py:2:48: COV003 'mtp'" in result.out

    project.write(".pre-commit-config.yaml", configuration + "    args: [--fix]\n")
    assert "files were modified by this hook" in pre_commit().out
    assert project.read("tests/test_a.py") == marked(arch="moe", feature="draft") and pre_commit().status == 0

    project.write("tests/test_a.py", marked(arch="meo"))
    after_checkout = ["run", "--hook-stage=post-checkout"]
    assert (
        project.python("-m", "pre_commit", *after_checkout, env={"PRE_COMMIT_HOME": str(tmp_path / "cache")}).status
        == 0
    )
