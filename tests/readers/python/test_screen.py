"""Skipping files is only an optimisation: it never changes the findings."""

import itertools
import shutil

from hypothesis import given
from hypothesis import strategies as st
from support import TAXONOMY, Scratch, marked

from flake8_e2e_coverage import load_taxonomy
from flake8_e2e_coverage._engine.lint import lint
from flake8_e2e_coverage._readers.python.screen import worth_parsing
from flake8_e2e_coverage._source.files import Files

ORIGINS = [
    *(f"import pytest\nc = pytest.mark.{name}" for name in ("e2e_coverage", "e2e_coverge", "e3e_cov_rage", "slow")),
    "from pytest import mark as m\nc = (m\n  .e2e_coverage)",
    "import pytest\nc = getattr(pytest.mark, 'e2e' + '_cov' + 'erage')",
    "from pytest import mark as m\nc = getattr(m, 'e2e' + '_cov' + 'erage')",
    "from pytest import mark as m\nc = getattr(m, 'e2e_coverage')",
    "import pytest\ndef c(**k): return pytest.mark.e2e_coverage(**k)",
    "import pytest\nc = pytest.mark.model",
    "'pytest.mark.e2e_coverage is only talked about'\nc = print",
]
# Each way of getting `c` from the module `{0}.{1}`.
LINKS = [
    *("from {0}.{1} import c", "from {0}.{1} import *", "from {0} import (\n  {1} as x,\n)\nc = x.c"),
    *("import {0}\nc = {0}.{1}.c", "import os, {0}.{1} as x\ndef c(**k): return x.c(**k)"),
]
USES = ["@c(arch='meo')\ndef test_a(): ...", "x = c(owner=1)", "@c\nclass TestA: ...", "@c('huge')\ndef test_a(): ..."]


@st.composite
def projects(draw):
    files = {}
    package, module, text = "origin", "first", draw(st.sampled_from(ORIGINS))
    for number in range(draw(st.integers(0, 3))):
        layout = draw(st.sampled_from(["{}/{}.py", "{}/{}/__init__.py", "src/{}/{}.py"]))
        files[layout.format(package, module)] = text
        if layout.endswith("__init__.py") and draw(st.booleans()):
            files[f"{package}/{module}/inner.py"] = "from . import c"
            package, module = f"{package}.{module}", "inner"
        text = draw(st.sampled_from(LINKS)).format(package, module)
        package, module = f"package{number}", f"module{number}"
    files[draw(st.sampled_from(["given/test_a.py", "given/helper.py"]))] = f"{text}\n{draw(st.sampled_from(USES))}"
    return files


def findings(files, taxonomy):
    disk = Files(taxonomy.root)
    return [
        finding for path in sorted(files) for finding in lint(disk.checked_source(path), taxonomy, (), disk).findings
    ]


def test_the_chosen_files_have_all_the_findings(tmp_path):
    numbers = itertools.count()
    with_findings = []
    arguments = "ALLOWED_VALUES['model'] = ['small']\nDIM_SOURCES = {'model': 'args:model'}"

    @given(projects(), st.sampled_from(["", arguments]))
    def check(files, extra):
        scratch = Scratch(tmp_path / str(next(numbers))).configure(TAXONOMY + extra)
        paths = [str(scratch.write(name, text.encode())) for name, text in files.items()]
        asked = [paths[-1], str(scratch.write("given/other.py", "import os"))]
        taxonomy = load_taxonomy("taxonomy", scratch.root)
        chosen = worth_parsing(asked, taxonomy, Files(taxonomy.root), lambda path: False)
        assert findings(chosen, taxonomy) == findings(asked, taxonomy)
        assert asked[1] not in chosen
        with_findings.append(bool(findings(asked, taxonomy)))
        shutil.rmtree(scratch.root)

    check()
    assert sum(with_findings) > len(with_findings) / 5


def chosen_names(project, *names):
    taxonomy = load_taxonomy("taxonomy", project.root)
    paths = {str(project.root / name): name for name in names}
    return {paths[path] for path in worth_parsing(paths, taxonomy, Files(taxonomy.root), lambda path: False)}


def test_a_module_that_only_talks_about_the_marker_draws_in_nobody(project):
    project.write("conftest.py", "def hook(item): return item.get_closest_marker('e2e_coverage')")
    project.write("hooks.py", "'Checks pytest.mark.e2e_coverage.'\n# e2e_coverage")
    project.write("test_marked.py", marked(arch="moe"))
    project.write("broken.py", "e2e_coverage(")
    project.write("test_a.py", "from conftest import hook\nimport broken, hooks, test_marked")
    project.write("env/pyvenv.cfg", "")
    project.write("env/hook.py", marked(arch="moe"))
    (project.root / "env_loop").symlink_to(project.root)
    assert chosen_names(project, "conftest.py", "hooks.py", "test_a.py") == {"hooks.py"}
    project.configure(TAXONOMY + "REQUIRES = {'arch': 'feature'}")
    assert chosen_names(project, "test_a.py") == {"test_a.py"}


def test_many_suppliers(project):
    for number in range(50):
        project.write(f"lib/marks{number}.py", ORIGINS[0])
    project.write("a.py", "from lib import marks7")
    project.write("b.py", "from lib import marks77\nimport other.marks7\nprint('lib/marks7')")
    assert chosen_names(project, "a.py", "b.py") == {"a.py"}


def test_a_few_files_of_a_huge_project_are_simply_parsed(project):
    for number in range(1200):
        project.write(f"lib/m{number}.py", "")
    assert chosen_names(project, "lib/m0.py") == {"lib/m0.py"}


def test_check_agrees_with_flake8(project):
    project.configure(settings="e2e-coverage-require = required")
    project.write("lib/marks.py", ORIGINS[0] + "\nwrong = c(arch='meo')")
    project.write("required/test_a.py", "def test_a(): ...")
    project.write("other/test_a.py", "from lib.marks import c\n" + USES[0])
    project.write("other/test_b.py", ORIGINS[2])
    for paths, count in ([], 4), (["other"], 2):
        expected = project.flake8(*paths).findings
        assert len(expected) == count and project.cli("check", *paths).findings == expected
