"""Tasks of each runner. Where the real program is installed, it must run the same commands."""

import os
import shutil
import subprocess
import sys

import pytest
from ci_reading import brief, read

FAKE_PYTEST = """#!/bin/sh
here=${PWD#"$ROOT"}
echo ${here:+@$here:} $PYTEST_ADDOPTS "$@" | sed "s|$ROOT|@|g" >> "$ROOT/ran"
"""
FILES = {
    "Makefile": """
include parts.mk
-include local.mk
export PYTEST_ADDOPTS = $(OPTIONS)
define both
pytest a
pytest $(1)
endef
.PHONY: all check
all: first ; pytest last
first:
check: PART := e2e
check: unit
unit:
\tcd tests && $(RUN) $(PART) \\
\t  $(if $(SLOW),-m slow) # a comment
$(SUITES:%=run-%): run-%:
\t@pytest tests/$* $@
tests:
\tpytest up-to-date
canned:
\t$(call both,b)
listed:
\tpytest $(filter-out %_b.py,$(wildcard tests/unit/*.py)) $(foreach x,$(SUITES),--ignore=$x)
again:
\t$(MAKE) -C tests -f ../parts.mk inner
""",
    "parts.mk": "RUN ?= pytest\nSUITES := unit e2e\nPART = unit\n.DEFAULT_GOAL := all\ninner:\n\tpytest $(PART)\n",
    "justfile": """
set positional-arguments
root := "tests"
mode := env("MODE", "quick")
marks := if mode == "quick" { "not slow" } else if mode == "gpu" { "gpu" } else { "slow" }
export PYTEST_ADDOPTS := ""
alias t := suite
mod tests

# The first recipe is the default.
all: (suite "unit" "-x") && last
    @pytest -m {{ quote(marks) }}

suite part="e2e" *more:
    pytest {{ root / part }} \\
        {{more}}

[working-directory: 'tests']
last *words:
    -pytest last "$@"

[windows]
script:
    pytest no

[unix]
script $PART="unit":
    #!/usr/bin/env bash
    cd tests
    pytest $PART
""",
    "tests/mod.just": "part name='unit':\n    pytest {{name}}\n",
    "other/justfile": "first:\n    pytest other\n",
    "tests/tasks.toml": "[tool.poe.tasks]\ninner = 'pytest $PART'\n",
    "pyproject.toml": """
[project]
name = "example"
version = "1"
[tool.hatch.envs.default]
type = "virtual"
skip-install = true
env-vars = {PART = "unit"}
scripts = {suite = "pytest {args:tests/{env:PART}}", plain = "pytest plain"}
[tool.hatch.envs.gpu]
env-vars = {PART = "e2e", PYTEST_ADDOPTS = "-x"}
scripts = {all = ["- suite -k two", "pytest {root}/tests"]}
[tool.pdm.scripts]
_ = {env = {PART = "unit"}}
suite = "pytest tests/${PART} *.py"
pre_listed = {cmd = ["pytest", "-m", "slow"]}
listed = {cmd = ["pytest", "{args:tests}"], working_dir = "tests"}
shell = {shell = "cd tests && pytest $PART", env = {PART = "e2e"}}
all = {composite = ["suite -x", "pytest last"], env = {PART = "e2e"}}
[tool.poe]
executor = {type = "simple"}
env = {PART.default = "unit"}
include = [{path = "tests/tasks.toml", cwd = "tests"}]
[tool.poe.tasks]
suite = "pytest tests/$PART"
all = {sequence = ["suite -x", {cmd = "pytest last", cwd = "tests"}], env = {PART = "e2e"}}
shell = {shell = "cd tests\\npytest $WHERE", args = [{name = "WHERE", default = "e2e"}], deps = ["suite"]}
""",
    "pixi.toml": """
[workspace]
channels = []
platforms = ["linux-64"]
[tasks]
suite = {cmd = "pytest {{ part }}", cwd = "tests", args = [{arg = "part", default = "unit"}]}
all = {cmd = ["pytest", "last"], depends-on = [{task = "suite", args = ["e2e"]}]}
[feature.gpu.tasks]
cards = {cmd = "pytest tests/$PART", env = {PART = "e2e"}}
[environments]
gpu = ["gpu"]
""",
}
EXAMPLES = {
    "make": ["last"],
    "make check": ["@/tests: e2e"],
    "SLOW=1 make -j 2 unit OPTIONS=-x PART=a": ["@/tests: -x a -m slow"],
    "make run-e2e tests": ["tests/e2e run-e2e"],
    "make canned": ["a", "b"],
    "make listed": ["tests/unit/test_a.py --ignore=unit --ignore=e2e"],
    "make again PART=e2e": ["@/tests: e2e"],
    "make -n check": [],
    "just": ["tests/unit -x", "-m 'not slow'", "@/tests: last"],
    "MODE=gpu just root=a all": ["a/unit -x", "-m gpu", "@/tests: last"],
    "cd tests && just t": ["tests/e2e"],
    "just --set root a suite b -k c": ["a/b -k c"],
    "just script e2e last a": ["@/tests: e2e", "@/tests: last a"],
    "just --list": [],
    "just tests part e2e; just tests::part": ["@/tests: e2e", "@/tests: unit"],
    "just other/first": ["@/other: other"],
    "poe inner": ["@/tests: unit"],
    "hatch run suite": ["tests/unit"],
    "hatch run plain -x; hatch run pytest a": ["plain", "a"],
    "hatch run gpu:all": ["-x tests/e2e -k two", "-x @/tests"],
    "cd tests && HATCH_ENV=gpu hatch env run suite unit": ["@/tests: -x unit"],
    "pdm run suite -x": ["tests/unit *.py -x"],
    "pdm run listed; pdm listed unit": ["-m slow", "@/tests: tests", "@/tests: unit"],
    "cd tests && pdm run shell && pdm run pytest a": ["@/tests: e2e", "@/tests: a"],
    "pdm run all -v": ["tests/e2e *.py -x -v", "last -v"],
    "poe suite -x; PART=a poe suite": ["tests/unit -x", "tests/a"],
    "poe all": ["tests/e2e -x", "@/tests: last"],
    "cd tests && poe shell": ["tests/unit", "@/tests: e2e"],
    "pixi run suite; pixi run suite a": ["@/tests: unit", "@/tests: a"],
    "pixi run all -x": ["@/tests: e2e", "last -x"],
    "pixi run -e gpu cards; pixi run cards -x; pixi run pytest a": ["tests/e2e", "tests/e2e -x", "a"],
}


@pytest.mark.parametrize("command", EXAMPLES)
def test_the_commands_of_a_task(tmp_path, command):
    _, told = read(tmp_path, FILES, {"job": command})
    assert brief(told["job"]) == EXAMPLES[command]
    assert not any(each.cause for each in told["job"])


@pytest.mark.parametrize("command", EXAMPLES)
def test_the_real_runner_agrees(tmp_path, command):
    runner = next(word for word in command.split() if word in ("make", "just", "hatch", "pdm", "poe", "pixi"))
    if not shutil.which(runner):
        pytest.skip(f"{runner} is not installed")
    read(tmp_path, {**FILES, "bin/pytest": FAKE_PYTEST, "ran": ""})
    (tmp_path / "bin/pytest").chmod(0o755)
    path = f"{tmp_path / 'bin'}:{os.path.dirname(shutil.which(runner))}:{os.defpath}"
    env = {"PATH": path, "ROOT": str(tmp_path), "HOME": str(tmp_path / "bin"), "PDM_CHECK_UPDATE": "0"}
    if runner in ("hatch", "pdm"):  # they need an environment, and this one has no pytest of its own
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
        env["HATCH_ENV_TYPE_VIRTUAL_PATH"] = str(tmp_path / ".venv")
    ended = subprocess.run(["bash", "-c", command], cwd=tmp_path, env=env, capture_output=True, text=True)
    ran = list(dict.fromkeys((tmp_path / "ran").read_text().splitlines()))
    assert ran == [each.replace("'", "") for each in EXAMPLES[command]], ended.stderr
