"""Whether a job starts, and whether its failure counts."""

import json

import pytest
from support import marked

TAXONOMY = """
ALLOWED_VALUES = {"arch": ["dense", "moe"]}
CI_FILES = ["%s"]
REQUIRED_DIMS = {"job"}
"""
TEST = "slow/test_moe.py::test_moe"
RUN = {"run": "pytest slow"}
KINDS = "unrun", "unsure", "muted", "manual"


@pytest.fixture
def suite(scratch):
    scratch.configure(TAXONOMY % ".github/workflows/*.yml")
    scratch.write("quick/test_dense.py", marked("test_dense", arch="dense"))
    scratch.write("slow/test_moe.py", marked("test_moe", arch="moe"))
    workflow(scratch, {"steps": [{"run": "pytest quick"}]}, name="quick")
    return scratch


def workflow(scratch, job, on="push", name="slow", **others):
    scratch.write(f".github/workflows/{name}.yml", json.dumps({"on": on, "jobs": {**others, "tests": job}}, indent=1))


def standing(scratch):
    """Return the standing of the slow test, and check that the exit status goes with it."""
    result = scratch.cli("jobs", "--format=json")
    found = json.loads(result.out)
    kind = next((kind for kind in KINDS if found[kind] == [TEST]), "guarded")
    assert sum(len(found[each]) for each in KINDS) == (kind != "guarded")
    assert result.status == (kind not in ("guarded", "manual"))
    return kind


@pytest.mark.parametrize(
    "on, expected",
    [
        (None, "unrun"),
        (["pull_request", "workflow_dispatch"], "guarded"),
        (["repository_dispatch", "issue_comment"], "manual"),
        ("workflow_call", "manual"),
        ({"push": {"branches-ignore": ["**"]}}, "unrun"),
        ({"push": {"branches-ignore": ["**"], "tags": ["v*"]}}, "guarded"),
        ({"pull_request": {"paths-ignore": "**"}, "workflow_dispatch": None}, "manual"),
        ({"pull_request": {"paths": ["gone/**", "gone.py", "!slow/**"]}}, "unrun"),
        ({"pull_request": {"paths": ["gone/**", "**.py"]}}, "guarded"),
    ],
)
def test_triggers(suite, on, expected):
    workflow(suite, {"steps": [RUN]}, on)
    assert standing(suite) == expected


@pytest.mark.parametrize(
    "job, expected",
    [
        ({"needs": "Build"}, "guarded"),
        ({"needs": ["build", "gone"], "if": "always()"}, "unrun"),
        ({"needs": "after_off"}, "unrun"),
        ({"needs": "after_off", "if": "!cancelled()"}, "guarded"),
        ({"needs": "asked"}, "manual"),
        ({"needs": "build", "if": "failure()"}, "unrun"),
        ({"continue-on-error": "${{ matrix.new }}", "strategy": {"matrix": {"new": [True]}}}, "muted"),
        ({"continue-on-error": "${{ matrix.new }}", "strategy": {"matrix": {"new": [True, False]}}}, "guarded"),
    ],
)
def test_jobs_that_wait_or_may_fail(suite, job, expected):
    others = {"build": {}, "off": {"if": False}, "after_off": {"needs": "off"}}
    others["asked"] = {"if": "github.event_name == 'workflow_dispatch'"}
    workflow(suite, {**job, "steps": [RUN]}, ["push", "workflow_dispatch"], **others)
    assert standing(suite) == expected


@pytest.mark.parametrize(
    "script, expected",
    [
        ("pytest slow || echo 'never mind'", "muted"),
        ("pytest slow --junitxml=out.xml || true", "guarded"),
        ("pytest slow | tee log\n! grep FAILED log", "guarded"),
        ("pytest slow && echo passed\necho next", "muted"),
        ("trap 'exit 1' ERR\nset +e\npytest slow\necho next", "guarded"),
        ("set +e\nfor part in slow quick; do pytest $part; done", "muted"),
        ("set +e\nfor part in quick slow; do pytest $part; done", "guarded"),
        ("set +e\nfor part in slow quick; do pytest $part || exit 1; done", "guarded"),
        ("set +e\nfor part in slow quick; do [ $? = 0 ] || exit 1; pytest $part; done", "guarded"),
        ("for part in slow quick; do pytest $part; done", "guarded"),
        ("$(./prefix)pytest slow", "guarded"),
        ("timeout 9 $(./prefix)coverage run -m pytest slow", "guarded"),
        ("pytest$(./suffix) slow", "unsure"),
        ("pytest quick || pytest slow", "unrun"),
        ("pytest quick\npytest --lf slow", "unsure"),
        ('if [ -n "$LONG" ]; then pytest slow; fi', "manual"),
        ('[ "${LONG:-no}" = no ] && exit 0\npytest slow', "manual"),
        ('[ -z "$LONG" ] && exit 1\npytest slow', "guarded"),
        ('if [ -n "$LONG" ]; then echo long; fi\npytest slow', "guarded"),
        ('if [ -n "$FROM_IMAGE" ]; then pytest slow; fi', "guarded"),
        ('if [ -n "$CUDA_HOME" ]; then pytest slow; fi', "guarded"),
        ("N=2\nif (( N > 1 )); then pytest slow; fi", "unsure"),
        ("N=2\nif [[ $N =~ ^1 ]]; then echo one; fi\npytest slow", "guarded"),
        ("pytest slow -k 'other or moe'", "guarded"),
        ("pytest slow -k 'e2e_cov and not other'", "guarded"),
        ("pytest slow -k 'moe and other'", "unrun"),
        ("pytest quick ''", "guarded"),
        ("pytest --models small large slow", "guarded"),
        ("shopt -s extglob\npytest slow/test_@(moe|other).py", "unsure"),
        ("rm -r slow\npytest", "unsure"),
        ("rm -r slow\npytest slow/test_moe.py", "unsure"),
        ("mv slow /tmp/away\npytest", "unsure"),
        ("cp /old/test_moe.py slow\npytest", "unsure"),
        ("cp /old/data.json slow\nsed -i '' setup.cfg\npytest", "guarded"),
        ("echo > slow/test_moe.py\npytest slow", "unsure"),
        ("sed -i s/test_/off_/ slow/*.py\npytest slow", "unsure"),
        ("git checkout v1 -- slow\npytest slow", "unsure"),
        ("set +e\nexec pytest slow\necho next", "guarded"),
        ('case "${MODE:-quick}" in quick) true;; *) pytest slow;; esac', "manual"),
        ('case "${MODE:-slow}" in quick) true;; s*) pytest slow;; esac', "guarded"),
        ('case "$RUNNER_OS" in Linux) pytest slow;; esac', "guarded"),
        ("pytest --noconftest slow -m 'not gpu'", "unsure"),
        ("rm -rf .github build\npytest", "guarded"),
        ("export $(cat .env | xargs)\npytest slow", "guarded"),
        ("export $(cat .env | xargs)\npytest ${PART:-quick}", "unsure"),
    ],
)
def test_scripts(suite, script, expected):
    suite.write("Dockerfile", "ENV FROM_IMAGE=1\n")
    workflow(suite, {"steps": [{"run": script}]})
    assert standing(suite) == expected


@pytest.mark.parametrize(
    "steps, expected",
    [
        ([{"run": "pytest slow | tee log", "shell": "bash -el {0}"}], "muted"),
        ([{"run": "pytest slow | tee log", "shell": "pwsh"}], "guarded"),
        ([{"run": "pytest slow\necho next", "shell": "bash -l {0}"}], "muted"),
        ([{**RUN, "id": "a", "continue-on-error": True}, {"if": "steps.b.outcome == 'failure'"}], "muted"),
        ([{**RUN, "id": "a", "continue-on-error": True}, {"if": "steps.a.outcome == 'failure'"}], "guarded"),
        ([{"run": "pytest slow || true", "id": "a"}, {"if": "steps.a.outcome == 'failure'"}], "muted"),
        ([{**RUN, "if": "failure()"}], "unrun"),
        ([{"uses": "actions/checkout@v4", "with": {"ref": "releases/1.2"}}, RUN], "unsure"),
        ([{"uses": "actions/checkout@v4", "with": {"ref": "develop"}}, RUN], "guarded"),
        ([{"uses": "actions/checkout@v4", "with": {"repository": "us/Badged"}}, RUN], "unsure"),
        ([{"uses": "actions/checkout@v4", "with": {"repository": "them/other"}}, RUN], "unrun"),
        ([{"uses": "a/xvfb@v1", "with": {"run": "pytest", "working-directory": "quick"}}], "unrun"),
        ([{"uses": "a/other@v1", "with": {"package_name": "theirs", "test_command": "pytest"}}], "unsure"),
        ([{"parallel": [{"run": "true"}, RUN]}], "guarded"),
        ([{"uses": "docker://python:3", "with": {"entrypoint": "pytest", "args": "slow"}}], "guarded"),
        ([{"run": "${{ vars.A && 'echo a' || 'echo b' }}"}], "unrun"),
        ([{"run": 'echo "$(./settings)" >> $GITHUB_ENV'}, {"run": "pytest ${PART:-quick}"}], "unsure"),
    ],
)
def test_steps(suite, steps, expected):
    suite.write("README.md", "![CI](https://github.com/us/Badged/actions/workflows/ci.yml/badge.svg)")
    workflow(suite, {"steps": steps})
    assert standing(suite) == expected


@pytest.mark.parametrize(
    "soft_fail, last, expected",
    [
        (True, "./check a_slow_too", "muted"),
        (True, "./check ${KIND}_slow", "guarded"),
        ([{"exit_status": 1}], "true", "muted"),
        ([{"exit_status": 5}], "true", "guarded"),
    ],
)
def test_soft_fail(suite, soft_fail, last, expected):
    suite.configure(TAXONOMY % "pipeline.yml")
    suite.write("more.yml", json.dumps([{"command": "pytest quick"}]))
    steps = [{"key": "${KIND:-a}_slow", "command": "pytest '$PART'", "soft_fail": soft_fail}, {"command": last}]
    steps.append({"command": "buildkite-agent pipeline upload more.yml"})
    suite.write("pipeline.yml", json.dumps({"env": {"PART": "slow"}, "steps": steps}))
    assert standing(suite) == expected


@pytest.mark.parametrize(
    "command, files, expected",
    [
        ("invoke all", {"tasks.py": "def all(c): c.run('sh go.sh')", "go.sh": "pytest slow"}, "unsure"),
        ("invoke all", {"tasks.py": "def all(c): c.run('sh go.sh')", "go.sh": "pip install pytest"}, "unrun"),
        ("pdm run all", {"pyproject.toml": "[tool.pdm.scripts]\nall = 'pytest slow'"}, "guarded"),
        ("pdm run all", {"pyproject.toml": "[tool.poe.tasks]\nall = 'pytest slow'"}, "unrun"),
        ("cloud run -m go", {"go.py": "import pytest\npytest.main()"}, "unsure"),
        ("invoke all", {"tasks.py": "def all(c): run(f'pytest {c.folder}')"}, "unsure"),
        ("pytest slow", {"slow/conftest.py": "def pytest_ignore_collect(collection_path): ..."}, "unsure"),
        ("pytest slow/test_moe.py", {"slow/conftest.py": "def pytest_ignore_collect(collection_path): ..."}, "guarded"),
        ("scripts/test", {"scripts/test": "#!/bin/sh\npytest slow\n"}, "guarded"),
        ("make -C $(./part) all", {"slow/Makefile": "all:\n\tpytest\n"}, "unsure"),
        ("cd $(./part) && just", {"slow/a/justfile": "all:\n  pytest ..\n"}, "unsure"),
        ("docker build -f ci/gpu/Dockerfile .", {"ci/gpu/Dockerfile": "RUN pytest slow"}, "unsure"),
        ("docker build -t a ci/gpu && docker run a", {"ci/gpu/Dockerfile": 'CMD ["pytest"]'}, "unsure"),
        ("docker build --file=ci/gpu/Dockerfile .", {"ci/gpu/Dockerfile": "RUN pip install pytest"}, "unrun"),
        ("docker compose -f ci/gpu/compose.yml up", {"ci/gpu/compose.yml": "a:\n  command: pytest"}, "unsure"),
        ("ctest", {"CMakeLists.txt": "add_subdirectory(a/b)", "a/b/CMakeLists.txt": "add_test(t pytest)"}, "unsure"),
        ("meson test", {"meson.build": "subdir('a/b')", "a/b/meson.build": "find_program('pytest')"}, "unsure"),
        ("./go", {"go": "pytest slow\n"}, "guarded"),
    ],
)
def test_launchers(suite, command, files, expected):
    for name, text in files.items():
        suite.write(name, text)
    workflow(suite, {"steps": [{"run": command}]})
    assert standing(suite) == expected


def test_a_stand_in_is_muted_if_what_it_replaces_is(suite):
    suite.configure(TAXONOMY % ".github/workflows/*.yml" + "CI_JOBS = {'slow/tests': 'pytest slow'}")
    workflow(suite, {"steps": [{"run": "trial || true"}]})
    assert standing(suite) == "muted"


def test_a_folder_behind_a_link(suite):
    (suite.root / "quick/linked").symlink_to("../slow")
    assert standing(suite) == "guarded"


def test_a_linked_file_is_counted_once(suite):
    (suite.root / "quick/test_link.py").symlink_to("../slow/test_moe.py")
    assert standing(suite) == "guarded"
    assert "Read 2 tests" in suite.cli("jobs").out


def test_a_reason_names_the_mark_that_is_asked_for(suite):
    hook = "import pytest\ndef pytest_collection_modifyitems(items):\n    for i in items:\n"
    suite.write("conftest.py", hook + "        i.add_marker(pytest.mark.first)\n        i.add_marker(pytest.mark.gpu)")
    workflow(suite, {"steps": [{"run": "pytest slow -m gpu"}]})
    assert "1 test: conftest.py:5: " in suite.cli("jobs").out


def test_warnings_about_newer_syntax_are_gathered(suite):
    for name in "abc":
        suite.write(f"{name}.py", "import pytest\nnewer syntax")
    suite.write("quick/test_more.py", "from a import *\nfrom b import *\nfrom c import *\ndef test_more(): ...")
    assert suite.cli("jobs", "quick").err.count("nor can 2 other modules") == 1


def test_a_main_block_that_calls_some_tests(suite):
    source = "def test_a(): test_b()\ndef test_b(): ...\ndef test_c(): ...\nif __name__ == '__main__':\n    test_a()\n"
    suite.write("test_own.py", source + "def test_d(): ...\ntest_d()\n")
    workflow(suite, {"steps": [RUN, {"run": "python test_own.py"}]})
    assert suite.json("jobs", status=1)["unrun"] == ["test_own.py::test_c"]


def test_the_text_says_what_mutes_a_command_and_what_is_kept_out(suite):
    suite.write("conftest.py", "collect_ignore = ['test_old.py']")
    suite.write("test_old.py", "def test_old(): ...")
    workflow(suite, {"steps": [{"run": "pytest slow | tee log"}]}, ["push", "schedule"])
    out = suite.cli("jobs").out
    assert "`| tee log` hides its failure; put `set -o pipefail` before it" in out
    assert "slow/tests: 1 command, 1 test; on push, schedule" in out
    assert "keep out (1)\n  test_old.py\n" in out


def test_diff_blocks_when_the_last_guarded_test_is_muted(suite):
    workflow(suite, {"steps": [RUN]})
    suite.commit()
    workflow(suite, {"steps": [{**RUN, "continue-on-error": True}]})
    result = suite.cli("diff", "HEAD")
    assert result.status == 1 and "only manual or muted commands select a test of arch=moe" in result.out
    assert f"{TEST} is muted" in result.out and "`continue-on-error`" in result.out
    suite.cli("list", "--format=json", "-o", "muted.json")
    assert not suite.json("diff", "muted.json")["lost"]
    workflow(suite, {"steps": [{"run": "trial"}]})
    assert suite.json("diff", "muted.json", status=1)["lost"] == [{"arch": "moe"}]


def test_workflows_that_multiply_are_refused(suite):
    for level in range(8):
        calls = {f"job{number}": {"uses": f"./.github/level{level + 1}.yml"} for number in range(6)}
        suite.write(f".github/level{level}.yml", json.dumps({"jobs": calls}))
    workflow(suite, {"uses": "./.github/level0.yml"})
    assert suite.cli("check").refused("slow.yml", "more than 5,000 runs of jobs")


def test_a_deeply_nested_expression_is_read(suite):
    expression = "'slow'"
    for _ in range(40):
        expression = f"(true && {expression} || 'quick')"
    workflow(suite, {"steps": [{"run": f"pytest ${{{{ {expression} }}}}"}]})
    assert standing(suite) == "guarded"


@pytest.mark.parametrize(
    "job, expected",
    [
        ({"container": {"env": {"PART": "slow"}}, "steps": [{"run": "pytest ${PART:-quick}"}]}, "guarded"),
        ({"env": "${{ fromJSON(vars.ENV) }}", "steps": [{"run": "pytest ${PART:-quick}"}]}, "unsure"),
        ({"strategy": "${{ fromJSON(vars.PLAN) }}", "steps": [{"run": "pytest ${{ matrix.part }}"}]}, "unsure"),
        ({"strategy": {"matrix": {"n": [3.9], "exclude": [{"n": "3.9"}]}}, "steps": [RUN]}, "unrun"),
        ({"steps": [{"uses": "$/action", "with": {"PART": "slow"}}]}, "guarded"),
    ],
)
def test_as_github_reads_a_job(suite, job, expected):
    steps = [{"run": "pytest ${{ inputs.part }}", "shell": "bash"}]
    suite.write("action/action.yml", json.dumps({"inputs": {"Part": {"default": "quick"}}, "runs": {"steps": steps}}))
    workflow(suite, job)
    assert standing(suite) == expected


@pytest.mark.parametrize(
    "command, expected",
    [("pytest slow", "unrun"), ("pytest -c /dev/null slow", "guarded")],
)
def test_settings_that_name_a_file_of_arguments(suite, command, expected):
    suite.write("pytest.ini", "[pytest]\naddopts = @arguments.txt\n")
    suite.write("arguments.txt", "-k\ndense\n")
    workflow(suite, {"steps": [{"run": command}]})
    assert standing(suite) == expected


def test_a_script_past_the_limit_is_refused(suite):
    suite.write("long.sh", "#" * 10_000_001)
    workflow(suite, {"steps": [{"run": "bash long.sh"}]})
    assert suite.cli("check").refused("long.sh", "10,000,000 characters")


TOX = "[testenv]\ncommands = pytest {posargs:slow}\n"
MAKE = ".PHONY: all\nall:\n\t"


@pytest.mark.parametrize(
    "command, name, text, expected",
    [
        ("PYTEST_ADDOPTS='-k other' tox", "tox.ini", TOX, "guarded"),
        ("PYTEST_ADDOPTS='-k other' tox", "tox.ini", TOX + "passenv = HOME PYTEST_*", "unrun"),
        ("tox", "setup.cfg", "[tox:tox]\n" + TOX, "guarded"),
        ("tox -e py", "pyproject.toml", f"[tool.tox]\nlegacy_tox_ini = '''\n{TOX}'''", "guarded"),
        ("tox", "tox.ini", TOX + "ignore_outcome = true", "muted"),
        ("tox", "tox.ini", TOX.replace("= ", "= - "), "muted"),
        ("tox -- slow", "tox.ini", TOX + "changedir = quick", "guarded"),
        ("tox --notest; tox list; tox -e py --skip-env p", "tox.ini", TOX, "unrun"),
        ("tox exec -e py -- pytest slow", "tox.ini", "[testenv]", "guarded"),
        ("tox -e $(cat name)", "tox.ini", "[testenv:a]\ncommands = pytest slow", "unsure"),
        ("tox -e $(cat name)", "tox.ini", "[testenv:a]\ncommands = pytest quick", "unrun"),
        ("tox -x testenv.commands=true", "tox.ini", TOX, "unsure"),
        ("tox", "tox.ini", TOX.replace("posargs", "plugin"), "unsure"),
        ("tox", "tox.ini", TOX + "deps = {plugin:a}", "guarded"),
        ("tox", "tox.ini", "commands = pytest", "unsure"),
        ("tox", "tox.toml", "[env_run_base]\ncommands = [['pytest']]\nset_env = 1", "unsure"),
        ("tox", "tox.ini", TOX + "setenv = A = {[testenv]setenv}", "unsure"),
        ("tox -e py$(cat version)", "tox.ini", TOX + "[testenv:py3]\ndeps = a\n[testenv:lint]\ncommands =", "guarded"),
        ("tox -e $(echo py3.12 | tr -d .)", "tox.ini", "[testenv:py312]\ncommands = pytest slow", "guarded"),
        ("cd $PART && tox", "tox.ini", TOX, "unsure"),
        ("make", "Makefile", MAKE + "-pytest slow", "muted"),
        ("make -i", "Makefile", MAKE + "pytest slow", "muted"),
        ("make", "Makefile", MAKE + "pytest slow; echo done", "muted"),
        ("make", "Makefile", ".SHELLFLAGS = -ec\n" + MAKE + "pytest slow; echo done", "guarded"),
        ("make", "Makefile", ".ONESHELL:\n" + MAKE + "cd slow\n\t@pytest", "guarded"),
        ("make", "Makefile", "A := $(shell date)\n" + MAKE + "echo $(A)\n\tpytest slow", "guarded"),
        ("make", "Makefile", MAKE + "pytest $(shell cat list)", "unsure"),
        ("make", "Makefile", MAKE + "$(shell which pytest) slow", "guarded"),
        ("make", "Makefile", MAKE + "$(shell ls bin/pytest) slow", "unsure"),
        ("make", "Makefile", MAKE + "for part in slow quick; do pytest $$part; done", "muted"),
        ("tox -- -k other", "tox.ini", "[a]\nrun = pytest []\n[testenv]\ncommands = {[a]run}", "unrun"),
        ("just", "justfile", "all:\n  {{ `which pytest` }} slow", "guarded"),
        ("pixi run all", "pixi.toml", "[tasks]\nall = 'pytest slow | tee log'", "muted"),
        ("poe all", "pyproject.toml", "[tool.poe]\ninclude_script = 'made:tasks'", "unsure"),
        ("hatch run a", "hatch.toml", "[envs.default.scripts]\na = '- b slow'\nb = 'pytest'", "guarded"),
        ("hatch run a", "hatch.toml", "[envs.default.overrides]\nplatform.linux.scripts = ['a=pytest']", "unsure"),
        ("make", "Makefile", "include made.mk\n" + MAKE + "pytest quick $(MORE)", "unsure"),
        ("make", "Makefile", MAKE + "true\nifeq ($(OS),Windows_NT)\n\tpytest slow\nendif", "unsure"),
        ("make $(cat name)", "Makefile", MAKE + "pytest slow", "unsure"),
        ("make slow", "Makefile", "slow:\n\tpytest slow", "unrun"),
        ("make slow", "Makefile", "slow: Makefile\n\tpytest slow", "unsure"),
        ("make", "Makefile", MAKE + "$(eval A := quick)\n\tpytest $(A)", "unsure"),
        ("make", "Makefile", MAKE + "$(eval A := quick)\n\tpytest quick", "unrun"),
        ("makepkg", "Makefile", MAKE + "pytest slow", "unrun"),
        ("make made", "Makefile", "$(eval made: ; pytest slow)", "unsure"),
        ("make", "Makefile", "A = $(A)\n" + MAKE + "pytest $(A)", "unsure"),
        ("just", "justfile", "all:\n  pytest {{ `cat list` }}", "unsure"),
        ("just", "justfile", "all:\n  @-pytest slow", "muted"),
        ("just gpu::all", "justfile", "mod gpu\nother:\n  pytest slow", "unsure"),
        ("hatch test -c -py 3.12 -x a=b slow", "pyproject.toml", "", "guarded"),
        ("hatch test", "hatch.toml", "[envs.hatch-test]\ndefault-args = ['slow']", "guarded"),
        ("hatch run a.py3.12:go", "hatch.toml", "[envs.a.scripts]\ngo = 'pytest {matrix:part}'", "unsure"),
        ("poe all", "pyproject.toml", "[tool.poe.tasks.all]\ncmd = 'pytest slow'\nignore_fail = true", "muted"),
    ],
)
def test_tasks(suite, command, name, text, expected):
    suite.write(name, text + "\n" + (suite.read(name) if name == "setup.cfg" else ""))
    workflow(suite, {"steps": [{"run": command}]})
    assert standing(suite) == expected


@pytest.mark.parametrize(
    "table",
    ["[gh]\npython =\n 3.11 = py311-quick\n 3.12 = py312-slow", "[gh-actions]\npython =\n 3.11: py311\n 3.12: py312"],
)
@pytest.mark.parametrize("version, expected", [("3.11", "unrun"), ("3.12.1", "guarded"), ("3.x", "guarded")])
def test_tox_goes_by_the_jobs_python(suite, table, version, expected):
    suite.write(
        "tox.ini", f"[tox]\nenvlist = py311-quick, py312-slow\n{table}\n[testenv]\ncommands = slow: pytest slow"
    )
    set_up = {"uses": "actions/setup-python@v6", "with": {"python-version": version}}
    workflow(suite, {"steps": [set_up, {"run": "tox"}]})
    assert standing(suite) == expected


@pytest.mark.parametrize(
    "command, name, text, line",
    [
        ("tox -e b", "tox.ini", "[testenv:a]\ncommands = pytest gone\n[testenv:b]\ncommands =\n true\n pytest gone", 6),
        ("tox", "tox.toml", "[env_run_base]\ndeps = ['pytest']\ncommands = [\n['pytest', 'gone']]", 4),
        ("just", "justfile", "# All.\nall:\n  true\n\n  pytest gone", 5),
        ("hatch run all", "hatch.toml", "[envs.default.scripts]\nall = [\n'true',\n'pytest gone']", 4),
        ("pdm run b", "pyproject.toml", "[tool.pdm.scripts]\na = 'pytest gone'\nb = 'pytest gone'", 3),
    ],
)
def test_a_dead_path_is_at_its_line_in_the_tasks_file(suite, command, name, text, line):
    suite.write(name, text)
    workflow(suite, {"steps": [{"run": command}]})
    assert [(each["path"], each["line"]) for each in suite.json("jobs", status=1)["findings"]] == [(name, line)]


@pytest.mark.parametrize(
    "shell, text",
    [
        ("pwsh", "if ($IsLinux) { pytest slow }"),
        ("pwsh", "foreach ($part in 'slow', 'quick') {\n  pytest $part\n}"),
        ("pwsh", "try {\n  & python -m pytest slow\n} finally {\n  Write-Host done\n}"),
        ("pwsh", "$part = 'slow'\npytest $part"),
        ("pwsh", "'slow' | ForEach-Object { pytest $_ }"),
        ("cmd", "for %%p in (slow quick) do pytest %%p"),
        ("cmd", "if exist slow (pytest slow)"),
    ],
)
def test_more_than_a_simple_command_in_the_shells_of_windows(suite, shell, text):
    workflow(suite, {"steps": [{"run": text, "shell": shell}]})
    assert standing(suite) in ("guarded", "unsure")
