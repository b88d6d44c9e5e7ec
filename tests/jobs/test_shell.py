"""Shell text becomes commands. In what is expected, ``%`` is UNKNOWN and ``@`` is the project's root."""

import json
import shutil
import subprocess

import pytest
from ci_reading import brief, read

from flake8_e2e_coverage._jobs.shell import interpreter
from flake8_e2e_coverage._source.shortcuts import NO_SHORTCUTS

FILES = {
    "ci/unit.sh": 'cd "$(dirname "$0")/.."\npytest tests/unit "$@"\n',
    "ci/lib.sh": 'HERE=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" &>/dev/null && pwd)\ngo() { pytest "$@"; }\n',
    "ci/docker.sh": 'while [ $# -gt 0 ]; do case $1 in -e) shift 2;; *) break;; esac; done\ndocker run image "$@"\n',
    "ci/lossy.sh": 'command=$(escape "$@")\n$command\n',
    "ci/suite.sh": "pytest tests/${SUITE:-unit}\n",
    "ci/run": "#!/bin/sh\npytest run\n",
    "ci/tool": "#!/usr/bin/env python\npytest.main()\n",
    "ci/test.ps1": "pytest\n",
    "setup/a.sh": "pip install pytest\n",
    "tools/calls.py": "import pytest\npytest.main([])\n",
    "tools/spawns.py": 'subprocess.run([sys.executable, "-m",\n "pytest"])\n',
    "tools/suite.py": "from helpers import go\ngo()",
    "tools/helpers.py": "def go(): subprocess.run(['python', 'tools/own_tests.py'])",
    "tools/own_tests.py": "unittest.main()",
    "tools/run_tests.py": "print('named like a launcher')",
    "steps.js": "console.log('steps: [{command: pytest a}]')",
    "noxfile.py": "def tests(session):\n    session.install('pytest')\n    session.run(*('pytest', 'a'))",
    **{f"chain/{n}.py": f"os.system('python chain/{n + 1}.py')" for n in range(8)},
    "chain/8.py": "pytest.main()",
    "setup.py": 'import subprocess\nsetup(name="mine", extras=["pytest", "pytest-cov"])\n',
    ".gitmodules": "[submodule]\n\tpath = vendor/lib\n",
    "other/pytest.ini": "[pytest]\npython_files = check_*.py\n",
    "other/check_a.py": "",
    "Makefile": (
        "RUN := $(shell which python) -m pytest\n.PHONY: all\nall: lint\ninclude more.mk\nlint:\n\truff check\n"
        "deps:\n\tpip install pytest\nci: lint test\ntest:\n\t@$(RUN) $(ARGS)\nagain:\n\t$(MAKE) test\n"
    ),
    "more.mk": "only-%:\n\tbash ci/unit.sh\n",
}


def commands(root, text):
    found, told = read(root, FILES, {"job": text})
    assert not found.failures
    return told["job"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


AS_BASH = [
    r"""pytest a\ b 'c d' "e \" \$f" $'g' "" x"y"'z'""",
    'A="x  y"; pytest $A "$A" "$A $A" ${A}z "- $A -"',
    'A=(a "b c"); A+=(d); pytest "${A[@]}" ${A[1]} "${A[*]}" ${#A[@]} "${A[@]:1}"',
    'A=(); pytest "${A[@]}" ${A[@]+"${A[@]}"} a',
    'A=a; A+=b; E=; pytest $A $E "$E" ${E:-c d} ${E-e} ${A:+-k "$A"} ${E:+f} ${A:?no}',
    ": ${D:=tests}; pytest $D ${OTHER:-$D/unit}",
    "F=a/b/c.d.py; pytest ${F%.*} ${F%%.*} ${F#*/} ${F##*/} ${F/b/x} ${F//./_} ${F%none}",
    "pytest tests/{unit,e2e} s{08..10} '{a,b}' tests/*/test_?.py 'tests/*' tests/none* tests/**/test_c.py a.py::b[1]",
    "shopt -s globstar nullglob; pytest **/test_c.py none*",
    'cd tests; for f in unit/*.py; do pytest "$(basename "$f" .py)" $(dirname $f); done',
    'f() { local A=$1; shift; pytest $A "$@" $#; }; A=z; f a b c; pytest $A',
    "f() { for x; do pytest $x; done; return; pytest no; }; f a b; set -- c d; pytest $2 ${@:2} $3",
    "for x in a b c d; do [ $x = a ] && continue; [[ $x == c* ]] && break; pytest $x; done",
    "A=2; if [ $A -lt 2 ]; then pytest a; elif [[ -n $A && ! -z $A ]]; then pytest b; else pytest c; fi",
    'case "a.py" in x|*.sh) pytest a;; *.py) pytest b;; *) pytest c;; esac',
    "false && pytest a; true || pytest b; ! false && pytest c; exit 0; pytest d",
    "[ -d tests ] && D=a || D=b; [ -f tests ] || pytest $D",
    "A=a; (A=b); A=c true; echo | A=d; pytest $A; unset A; pytest ${A:-e}",
    'set -- a b; until [ -z "$1" ]; do pytest $1; shift; done',
    "true | true | true\nA=a\npytest $A 2>&1 | cat\ntrue\n\\\npytest b",
    "pytest a \\\n  b > /dev/null 2>&1 c",
    'name() { echo noise >&2; echo a; }; pytest $(name) `echo b`; eval "pytest c"',
]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("text", AS_BASH)
def test_words_are_those_that_bash_gives(root, text):
    found = [list(command.words) for command in commands(root, text)]
    stub = """exec 3>&1; pytest() { printf '%s|' "$@" >&3; echo >&3; }\n"""
    printed = subprocess.run(["bash", "-c", stub + text], cwd=root, capture_output=True, text=True).stdout
    assert found == [line.split("|")[:-1] for line in printed.splitlines()]


CASES = [
    # What is not certain.
    ('pytest "$DIR/test_a.py" --junitxml=$(date) $((1)) ~/a ${!x}', ["%/test_a.py --junitxml=% % %/a %"]),
    ("if ready; then pytest a; else pytest b; fi", ["a", "b"]),
    ("D=a; if ready; then cd tests; pytest $D; D=b; fi; pytest $D", ["@/tests: a", "%: %"]),
    ("A='-x a'; ready && ready || A='-x b'; pytest $A", ["-x %"]),
    ("A=(-x); if ready; then A+=(--cov -n 2); fi; pytest ${A[@]} a", ["-x --cov -n 2 a"]),
    ("A=; if ready; then A='-k a'; fi; pytest $A", ["%"]),
    ("D=a; if ready; then D=b; exit 1; fi; pytest $D", ["a"]),
    ("f() { D=a; if ready; then return; fi; D=b; }; f; pytest $D", ["%"]),
    ("case $X in a) D=a;; b) pytest b;& c) pytest c;; esac; pytest $D", ["b", "c", "%"]),
    ('if [ "${SLOW:-0}" = 1 ]; then pytest slow; fi', ["slow"]),
    ('X=${X:-}; if [ -n "$X" ]; then pytest $X; fi; pytest a $X', ["%", "a"]),
    ('X=${X:-}; [ -z "$X" ] && exit 0; pytest $X', ["%"]),
    ("pytest ${BUILDKITE_BRANCH:-a}", ["%"]),
    ("f=a; cat list | while read -r f; do pytest $f; done", ["%"]),
    ("i=0; while [ $i -lt 3 ]; do pytest s$i; ((i++)); done", ["s0", "s%"]),
    ("for ((i=0; i<3; i++)); do pytest s$i; done", ["s%"]),
    ("declare -A T=([a]=b); A=(a); A[1]=b; pytest ${T[a]} ${A[@]} $(< list)", ["% % %"]),
    ("pytest $D/test_*.py s{1..9999}", ["%/test_%.py %"]),
    ("A=ab; for i in {1..40}; do A=$A$A; done; pytest ${A:0:1}", ["%"]),
    ("if [ -f tests/test_x.py ]; then pytest tests/test_x.py; fi", ["/<elsewhere>"]),
    ('echo "a\npytest a', ["runner"]),
    # Folders.
    ("pip install . && cd tests && cd unit\npytest", ["@/tests/unit:"]),
    ("[ $X ] && cd tests\npytest", ["%:"]),
    ("pushd tests; pytest a; popd; (cd ci); pytest b; cd ci; cd -; pytest c", ["@/tests: a", "b", "c"]),
    ('cd "$(git rev-parse --show-toplevel)/tests" || exit; pytest $(realpath unit)', ["@/tests: @/tests/unit"]),
    ("cd $X/..; pytest a", ["%: a"]),
    ("cd /work/$X; pytest a", ["%: a"]),
    ("mkdir out; cd out; pytest ../tests a", ["%: @/tests a"]),
    ("mkdir out; pytest --reports out a", ["--reports out a"]),
    ("cd built; pytest ../tests a", ["%: @/tests a"]),
    ("cp a tests/test_new.py; pytest tests/test_new.py", ["%"]),
    ("git clone -b v1 https://host/o/lib.git; cd lib; pytest tests", ["/<elsewhere>: tests"]),
    ("git clone https://host/o/lib x; pytest x/tests -k x", ["/<elsewhere>/tests -k x"]),
    ("git clone https://host/o/mine /m; cd /m; pytest tests", ["tests"]),
    ("git clone $URL x; cd x; pytest tests", ["%: tests"]),
    ("cd vendor/lib; pytest tests", ["/<elsewhere>: tests"]),
    (
        "pytest /w/r/tests/unit /w/r/gone --ignore=/w/r/a /w/o/tests/x.py",
        ["@/tests/unit @/gone --ignore=@/a /w/o/tests/x.py"],
    ),
    ("pytest /w/o/tests /w/o/tests/x.py", ["/w/o/tests /w/o/tests/x.py"]),
    ("cd /w; pytest r/tests/unit/test_a.py::a", ["/w: @/tests/unit/test_a.py::a"]),
    ("pytest /w/r/tests/e2e/*.py", ["@/tests/e2e/test_c.py"]),
    # Wrappers.
    ("timeout -s KILL 5m xvfb-run -a .venv/bin/python3.12 -X dev -u -m pytest a", ["a"]),
    ("uv run --with pytest --directory tests py.test a; conda run -n pytest python -mpytest b", ["@/tests: a", "b"]),
    ("python -m coverage run -m pytest a; torchrun --nproc 2 -m pytest b; $PYTHON -m pytest c", ["a", "b", "c"]),
    ('env PYTEST_ADDOPTS=\'-m "a b"\' pytest c; PYTEST_ADDOPTS="\'" pytest d', ["-m 'a b' c", "% d"]),
    ('export PYTEST_ADDOPTS="$PYTEST_ADDOPTS -x"; pytest a; docker run i pytest b', ["-x a", "b"]),
    ("docker run -e D=unit -v $PWD/tests:/t -w /t i sh -ec 'pytest $D $1' _ b", ["@/tests: unit b"]),
    ("docker run -w /app i pytest; docker exec c pytest unit/test_a.py", ["%:", "@/tests: unit/test_a.py"]),
    ("docker run --entrypoint bash i -c 'pytest a'; docker run --entrypoint pytest i b", ["a", "runner"]),
    ("docker run tests/$TAG ci/unit.sh", ["tests/unit"]),
    ("ssh host 'cd tests && pytest'; strange --flag pytest a; $(which pytest) b", ["@/tests:", "a", "b"]),
    ("strange pytest", ["runner"]),
    ("strange --do='pytest -x'", ["runner"]),
    ("ls | xargs pytest -x; find . -exec pytest {} -v \\;", ["-x %", "% -v"]),
    ("D=a; bash <<END | tee log\npytest $D \\${E:-b}\nEND", ["a b"]),
    ("cat <<'END' | docker run -i i bash -s b\npytest $1\nEND\nsh <<< 'pytest c'", ["b", "c"]),
    ("cat > go.sh <<END && pytest a\npytest b\nEND\nbash go.sh", ["a", "b"]),
    ('echo "$(pytest a)"; out=$(pytest b)', ["a", "b"]),
    # Scripts.
    ("cd tests; bash -o pipefail ../ci/unit.sh -x; pytest; ../ci/run", ["tests/unit -x", "@/tests:", "@/tests: run"]),
    ("make ci; make -j 4 again ARGS=a; make -C . only-a; make; make lint deps", ["", "a", "tests/unit"]),
    (". ci/lib.sh; go $HERE", ["@/ci"]),
    ("ci/docker.sh -e A pytest a; ci/lossy.sh pytest b; /opt/wrap.sh pytest c", ["a", "b", "c"]),
    ("ci/suite.sh; SUITE=e2e ci/suite.sh; SUITE=a; ci/suite.sh", ["tests/unit", "tests/e2e", "tests/%"]),
    ("bash /w/r/ci/unit.sh", ["tests/unit"]),
    ("f() { pytest a; f; }; f", ["a"]),
    ("python tests/unit/test_a.py -v; python other/check_a.py", ["file tests/unit/test_a.py", "file other/check_a.py"]),
    (
        "python -m tests.e2e.test_c; torchrun tests/test_gone.py",
        ["file tests/e2e/test_c.py", "file tests/test_gone.py"],
    ),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_commands(root, text, expected):
    assert brief(commands(root, text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "uvx nox",
        "tox -e a",
        "python -m unittest",
        "bazel test //...",
        "python chain/0.py",
        "pwsh -File ci/test.ps1",
        "python setup.py test",
        "modal run tools/spawns.py::unit",
        'if a; then C="go $TEST_A"; else C="run b"; fi; eval "$C"',
        "make -C $DIR test",
        'bash "ci/$X.sh"',
        "$DIR/unit.sh",
        "./ci/$X",
        "ci/test.ps1",
        "echo 'unclosed\npytest a",
        "if a; then P='pytest -x'; else P='mpirun pytest -v'; fi; $P",
        "$RUN tests/unit",
        "find tests -name '*.py' | while read f; do python $f; done",
        "ci/tool",
        "python tools/calls.py",
        "python -m tools.spawns",
        "python tools/suite.py",
        "python tests/$X",
        "python -c 'import pytest; pytest.main()'",
        "python - <<END\npytest.main()\nEND",
        'bash -c "$TEST_COMMAND"',
        "node steps.js | buildkite-agent pipeline upload",
        "echo 'steps: [{command: pytest a}]' | buildkite-agent pipeline upload --replace",
        "echo 'steps: [{command: pytest a}]' > made.yml; buildkite-agent pipeline upload made.yml",
        "python tools/spawns.py | buildkite-agent pipeline upload",
    ],
)
def test_runners(root, text):
    (command,) = commands(root, text)
    assert command.kind == "runner" and command.cause


@pytest.mark.parametrize(
    "text",
    [
        "echo pytest a; which pytest; command -v pytest; grep pytest a # pytest",
        "python -m pip install pytest; uv pip install pytest; sudo apt install pytest; uv add pytest",
        "pytest --version; pytest --co -q; tox --notest; cibuildwheel",
        "python tools/run_tests.py; invoke test; nox --list; bazel build //:test",
        "python setup.py build; python -c 'import pytest'; python -m",
        "bash -n ci/unit.sh; shellcheck ci/unit.sh; chmod +x ci/unit.sh; find . -exec shellcheck ci/unit.sh +",
        'bash setup/$X.sh; source $VENV/bin/activate; source "$X"; eval "$(conda hook)"; curl a | sh',
        "buildkite-agent pipeline upload; buildkite-agent pipeline upload $NAME; buildkite-agent annotate pytest",
        "envsubst < a.yml | buildkite-agent pipeline upload; echo 'steps: [wait]' | buildkite-agent pipeline upload",
        '{ echo steps:; echo "$STEPS_FROM_FILES"; } | buildkite-agent pipeline upload',
        "f() { pytest; }; cat <<END\npytest\nEND",
    ],
)
def test_what_runs_no_tests(root, text):
    assert commands(root, text) == []


def test_a_command_is_where_pytest_is_written(root):
    text = "ci/unit.sh\nci/docker.sh \\\n  pytest a\nbash -c '\n  true\n  pytest b\n'\nbash <<END\npytest c\nEND"
    assert [command[:3] for command in commands(root, text)] == [
        ("ci/unit.sh", 2, 'pytest tests/unit "$@"'),
        ("", 2, "ci/docker.sh pytest a"),
        ("", 6, "pytest b"),
        ("", 9, "pytest c"),
    ]


def test_remembering_statements_changes_nothing(root):
    texts = [*AS_BASH, *(text for text, _ in CASES)]
    texts += [f"A={value}\nf() {{ B=$A; }}\nf\nC=$B\nexport C\nbash -c 'pytest $C'" for value in "aba"]
    # The same statement runs tests only in the script that gives its variable a telling value.
    texts += ["CMD=$(cat lint.txt)\n$CMD", "CMD=$(cat tests.txt)\n$CMD"]
    jobs = {str(number): text for number, text in enumerate(texts * 2)}
    assert read(root, FILES, jobs) == read(root, FILES, jobs, shortcuts=NO_SHORTCUTS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("".join(f"f{n}() {{ f{n + 1}; }}\n" for n in range(30)) + "f0", "more than 25 deep"),
        ("for a in {1..99}; do for b in {1..99}; do true; done; done", "shell statements"),
        ("( " * 2000 + "true" + " )" * 2000, "nested too deeply"),
    ],
    ids=["depth", "statements", "nesting"],
)
def test_limits(root, monkeypatch, text, cause):
    monkeypatch.setattr(interpreter, "MAX_STATEMENTS", 5000)
    found, told = read(root, {}, {"job": text})
    (failure,) = found.failures
    assert "'job'" in failure and cause in failure and told == {"job": []}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("for f in $(find tests/unit -name '*.py' | sort); do pytest $f; done", "tests/unit/%"),
        ("D=$(mktemp -d); cp -a tests $D/; cd $D; pytest tests/unit", "@/tests: @/tests/unit"),
        ("cp tests/unit/*.py /other/lib/; cd /other/lib; pytest test_a.py", "/other/lib: @/tests/unit/test_a.py"),
        ("torchrun --nproc 2 tests/unit/test_a.py", "file tests/unit/test_a.py"),
        ("profile tests/unit/test_a.py", "runner tests/unit/test_a.py"),
        ("cd $(mktemp -d); tar xf a.tar; pytest", "%:"),
        ("echo 'python_files = a_*.py' >> pytest.ini; pytest", "--override-ini=python_files=a_*.py"),
        ("echo $SETTINGS > pytest.ini; pytest", "--config-file=%"),
    ],
)
def test_what_a_job_finds_copies_or_writes(root, text, expected):
    assert brief(commands(root, text)) == [expected]


@pytest.mark.parametrize(
    ("name", "text", "command", "is_in_doubt"),
    [
        ("Dockerfile", 'CMD ["pytest", "tests/unit"]', "docker run --rm -v $PWD:/src image", True),
        ("docker/test.Dockerfile", "ENTRYPOINT python -m pytest", "podman run image", True),
        ("Dockerfile", 'CMD ["bash", "-c", "cd tests && pytest"]', "docker run image", True),
        ("Dockerfile", "RUN --mount=type=cache,target=/a pip install . \\\n && pytest", "docker buildx build .", True),
        ("compose.yaml", "services:\n  a:\n    command: pytest -x\n", "docker compose up", True),
        ("ci/docker-compose.yml", "a:\n  command:\n  - python\n  - -m\n  - pytest\n", "docker-compose run a", True),
        ("Dockerfile", "RUN pip install pytest\nCMD python serve.py", "docker build . && docker run image", False),
        ("Dockerfile", "CMD pytest", "docker build .; docker push image; docker run image bash lint.sh", False),
        ("Dockerfile", "RUN pytest", "docker run redis", False),
        ("pyproject.toml", "[tool.cibuildwheel.linux]\ntest-command = 'pytest {project}'", "cibuildwheel", True),
        ("pyproject.toml", "[tool.cibuildwheel]\n[tool.other]\ntest = 'pytest'", "cibuildwheel", False),
        ("package.json", '{"scripts": {"all": "pytest -x"}}', "npm run all", True),
    ],
)
def test_a_file_that_is_read_by_convention(tmp_path, name, text, command, is_in_doubt):
    _, told = read(tmp_path, {name: text}, {"job": command})
    expected = [("runner", f"{name} may start the tests")] if is_in_doubt else []
    assert [(each.kind, each.cause) for each in told["job"]] == expected


def test_a_step_is_remembered_with_what_earlier_steps_wrote(root):
    def job(name):
        steps = [{"run": f"echo 'pytest {name}' > made.sh"}, {"uses": "./.github/actions/run"}]
        return {"steps": steps}

    files = {
        ".github/actions/run/action.yml": "runs: {steps: [{run: bash made.sh}]}",
        ".github/workflows/ci.yml": json.dumps(
            {"on": "push", "jobs": {"first": job("a"), "second": job("b"), "third": job("a")}}
        ),
    }
    found, _ = read(root, files)
    assert [brief(commands) for commands in found.jobs.values()] == [["a"], ["b"], ["a"]]
