"""CI files become jobs. In what is expected, ``%`` is UNKNOWN and ``@`` is the project's root."""

import subprocess
import sys
import textwrap

import pytest
from ci_reading import brief, read

from flake8_e2e_coverage._support import yaml_files

WORKFLOW = ".github/workflows/ci.yml"
PIPELINE = ".buildkite/deep/main.yaml"


def jobs(root, files, chosen=None):
    found, _ = read(root, files, chosen=chosen)
    assert not found.failures
    return {name: brief(commands) for name, commands in found.jobs.items()}


def workflow(job, head="on: push"):
    return f"{head}\njobs:\n  a:\n{textwrap.indent(textwrap.dedent(job), '    ')}\n"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("matrix.Py-Version", "3.1"),
        ("matrix['nested'].list[1]", "b"),
        ("matrix.none || env.A", "a"),
        ("matrix.flag && 'x' || 'y'", "x"),
        ("!matrix.flag == false", "true"),
        ("matrix.py-version != '3.1' || 'A' == 'a'", "true"),
        ("matrix.flag == 'true'", "false"),
        ("secrets.A && false", "false"),
        ("fromJSON('{\"a\": [\"it''s\"]}').a[0] == 'it''s'", "true"),
        ("format('{0}/{1}', github.workspace, join(matrix.nested.list, '-'))", "@/a-b"),
        ("contains(matrix.nested.list, 'A') && startsWith('ab', 'a') && always()", "true"),
        ("github.event_name", "push"),
        ("github.ref == 'a' && '--cov' || ''", "--cov"),
        ("github.ref == 'a' && 'x' || 'y'", "%"),
        ("needs.a.outputs.b || 'x'", "%"),
        ("env.OTHER", "%"),
        ("fromJSON('[')", "%"),
        ("a.*.b", "%"),
        ("1 < 2", "%"),
    ],
)
def test_expressions(tmp_path, expression, expected):
    job = """
        strategy: {matrix: {py-version: [3.10], flag: [true], nested: [{list: [a, b]}]}}
        env: {A: a}
        steps:
          - run: |
              pytest ${{ EXPRESSION }}
    """
    assert jobs(tmp_path, {WORKFLOW: workflow(job.replace("EXPRESSION", expression))}) == {"ci/a": [expected]}


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ("{a: [1, 2], b: [x, y], exclude: [{a: 2, b: y}]}", ["1x", "1y", "2x"]),
        ("{a: [1, 2], include: [{b: x}, {a: 2, b: y}, {a: 3}]}", ["1x", "2y", "3"]),
        ("{include: [{a: 1}, {b: x}]}", ["1", "x"]),
        ("{a: [1], c: [1, 2, 3]}", ["1"]),
        ("{a: '${{ fromJSON(''[1, 2]'') }}', b: '${{ fromJSON(needs.a.outputs.b) }}'}", ["1%", "2%"]),
        ("{a: [1], include: '${{ fromJSON(vars.A) }}'}", ["1", "%%"]),
        ("${{ fromJSON(needs.a.outputs.b) }}", ["%%"]),
    ],
)
def test_matrix(tmp_path, matrix, expected):
    job = f"strategy:\n  matrix: {matrix}\nsteps:\n  - run: pytest ${{{{ matrix.a }}}}${{{{ matrix.b }}}}"
    assert jobs(tmp_path, {WORKFLOW: workflow(job)}) == {"ci/a": expected}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("- {if: false, run: pytest a}\n- {if: '${{ false }}', run: pytest b}\n- {if: a.b, run: pytest c}", ["c"]),
        ("- run: cd tests; A=a\n- {run: pytest $A $B, env: {B: b}}", ["% b"]),
        ("- {run: pytest, working-directory: tests}", ["@/tests:"]),
        ('- run: true && echo "A=a" >> $GITHUB_ENV\n- run: pytest $A ${{ env.A }}', ["a a"]),
        ('- run: echo A=a | tee -a "$GITHUB_ENV"\n- run: pytest $A', ["a"]),
        ("- run: if x; then echo A=a >> $GITHUB_ENV; fi\n- run: pytest ${A:-b}", ["%"]),
        ("- {if: a.b, run: echo A=a >> $GITHUB_ENV}\n- run: pytest ${A:-b}", ["%"]),
        ("- {id: s, run: echo a=b >> $GITHUB_OUTPUT}\n- run: pytest ${{ steps.s.outputs.a }}", ["b"]),
        (
            "- {uses: actions/checkout@v4, with: {path: x}}\n- run: pytest x/tests; cd x/tests; pytest",
            ["@/tests", "@/tests:"],
        ),
        ("- {uses: actions/checkout@v4, with: {repository: o/b, path: b}}\n- run: cd b; pytest", ["/<elsewhere>:"]),
        ("- {shell: python, run: pytest = 1}\n- {shell: 'node {0}', run: pytest}", []),
        ("- {shell: python, run: pytest.main()}", ["runner"]),
        ("- shell: pwsh\n  run: |\n    $env:A = 'a'\n    pytest.exe tests\\unit `\n      $env:A", ["tests/unit a"]),
        ("- {uses: o/retry@v1, with: {command: pytest a}}", ["a"]),
        ("- {uses: o/pytest-action@v1}", ["runner"]),
        (
            "- {uses: pypa/cibuildwheel@v3, env: {CIBW_TEST_COMMAND: 'pytest {project}/tests'}}",
            ["runner"],
        ),
        ("- run: ${{ vars.COMMAND }}", ["runner"]),
        ("- {uses: ./act, with: {b: x}, env: {C: c}}", ["a x c @/act"]),
        ("- 1\n- {run: null}\n- {run: [a]}\n- {uses: ./none}\n- {run: pytest, env: 1}", ["runner", ""]),
    ],
)
def test_steps(tmp_path, steps, expected):
    action = """
        inputs: {a: {default: a}, b: {default: b}}
        runs:
          steps:
            - run: pytest ${{ inputs.a }} ${{ inputs.b }} $C ${{ github.action_path }}
    """
    assert (
        jobs(tmp_path, {WORKFLOW: workflow(f"steps:\n{steps}"), "act/action.yaml": action}).get("ci/a", []) == expected
    )


def test_defaults_and_windows(tmp_path):
    job = """
        strategy: {matrix: {os: [ubuntu-latest, windows-latest]}}
        runs-on: ${{ matrix.os }}
        env: {B: "${{ env.A }}b"}
        steps:
          - run: pytest a\\b $B
          - {if: matrix.os == 'macos', run: pytest never}
    """
    head = "on: [push, schedule]\nenv: {A: a}\ndefaults: {run: {working-directory: tests}}"
    assert jobs(tmp_path, {WORKFLOW: workflow(job, head)}) == {"ci/a": ["@/tests: ab ab", "@/tests: a/b ab"]}


@pytest.mark.parametrize(
    ("other", "step", "expected"),
    [
        ("", "run: pytest ${{ inputs.path }} ${{ inputs.empty }} ${{ inputs.needed }}", ["a %"]),
        (", push: null", "run: pytest ${{ github.event.inputs.path || 'b' }}", ["a", "b"]),
        ("", "{if: inputs.slow, run: pytest slow}", ["slow"]),
        ("", "{if: inputs.empty, run: 'pytest ${{ inputs.empty }}'}", ["%"]),
        ("", "run: if [ ${{ inputs.slow }} = true ]; then pytest slow; fi", ["slow"]),
    ],
)
def test_inputs(tmp_path, other, step, expected):
    inputs = "{path: {default: a}, empty: {}, needed: {required: true}, slow: {default: false}}"
    head = f"on: {{workflow_dispatch: {{inputs: {inputs}}}{other}}}"
    assert jobs(tmp_path, {WORKFLOW: workflow(f"steps:\n- {step}", head)}) == {"ci/a": expected}


@pytest.mark.parametrize(
    ("caller", "expected"),
    [
        ("uses: ./.github/workflows/shared.yml\nwith: {path: b}", {"shared/a": ["b"]}),
        ("uses: o/mine/.github/workflows/shared.yml@main\nwith: {path: b}", {"shared/a": ["b"]}),
        ("uses: o/other/.github/workflows/tests.yml@main", {"ci/a": ["runner"], "shared/a": ["a"]}),
        ("if: false\nsteps: [{run: pytest}]", {"shared/a": ["a"]}),
    ],
)
def test_reusable_workflows(tmp_path, caller, expected):
    shared = workflow("steps:\n- run: pytest ${{ inputs.path }}", "on: {workflow_call: {inputs: {path: {default: a}}}}")
    files = {WORKFLOW: workflow(caller), ".github/workflows/shared.yml": shared, "mine/__init__.py": ""}
    assert jobs(tmp_path, files) == expected


def test_words_assembled_from_the_matrix(tmp_path):
    job = "strategy: {matrix: {a: [x, y]}}\nsteps:\n- run: pytest same ${{ matrix.a }} tests/${{ matrix.a }}"
    first, second = read(tmp_path, {WORKFLOW: workflow(job)})[0].jobs["ci/a"]
    assert list(first.assembled) == ["tests/x"] and second.assembled == {"tests/y": first.assembled["tests/x"]}


def test_buildkite(tmp_path):
    text = """
        env: {A: a, B: "${OTHER:-b}"}
        steps:
          - {key: one, label: First, env: {C: c}, commands: [cd tests, "pytest $A $$B \\\\$C"]}
          - wait
          - command: pytest three
          - {label: skipped, skip: because, command: pytest}
          - {group: skipped, skip: true, steps: [{command: pytest}]}
          - group: Cards
            steps:
              - {label: list, matrix: [1, 2], skip: false, command: "pytest {{matrix}}"}
              - label: table
                command: pytest {{ matrix.a }}{{matrix.b}}
                matrix:
                  setup: {a: [1, 2], b: [x]}
                  adjustments: [{with: {a: 1, b: x}, skip: true}, {with: {a: 3, b: y}}]
          - {label: folder, working_dir: /w/repo/tests, command: pytest unit}
          - {label: template, gpus: 2, command: pytest unit/test_a.py}
          - {label: plugin, plugins: [{docker#v5: {command: [pytest, -k, a b]}}]}
    """
    assert jobs(tmp_path, {PIPELINE: text}) == {
        "main/one": ["@/tests: a b c"],
        "main/3": ["three"],
        "main/list": ["1", "2"],
        "main/table": ["2x", "3y"],
        "main/folder": ["@/tests: unit"],
        "main/template": ["@/tests: unit/test_a.py"],
        "main/plugin": ["-k 'a b'"],
    }


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_lines_and_anchors_however_the_file_is_saved(tmp_path, encoding, end):
    text = """\
        base: &base
          key: overridden
          commands:
            - pytest é
            - |
              true
              pytest \\
                b
            - >-
              pytest
              c
        steps:
          - key: a
            <<: [*base]
    """
    found, _ = read(tmp_path, {PIPELINE: textwrap.dedent(text).replace("\n", end).encode(encoding)})
    assert [(each.line, each.text) for each in found.jobs["main/a"]] == [
        (4, "pytest é"),
        (7, "pytest b"),
        (10, "pytest c"),
    ]


@pytest.mark.parametrize("text", ["", "- a\n- [b]", "a: !Ref b\n---\n!!python/name:os.getcwd c", "{[a]: 1, jobs: 2}"])
def test_yaml_of_another_kind_is_passed_over(tmp_path, text):
    assert jobs(tmp_path, {PIPELINE: text}) == {}


def test_scripts_are_jobs(tmp_path):
    files = {"ci/a.sh": 'pytest "${1:-tests}" "$@"', "ci/b": "#!/bin/bash\npytest $1", "ci/c.sh": "true"}
    assert jobs(tmp_path, files, list(files)) == {"a": ["tests"], "b": ["%"]}


ALIASES = "a0: &a0 [a, a]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
REFUSED = {
    "line 2": "jobs: [unclosed\n",
    "unacceptable character": "a: \x01",
    "no complete anchor": "a: &a [*a]",
    "aliases stand for": ALIASES,
    "levels deep": "- " * 4000,
    "characters": "#" * 10_001,
    "combinations": workflow("strategy: {matrix: {" + ", ".join(f"a{n}: [1, 2]" for n in range(40)) + "}}"),
    "use each other": workflow(f"uses: ./{WORKFLOW}"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_read_leaves_the_others(tmp_path, monkeypatch, cause):
    monkeypatch.setattr(yaml_files, "MAX_CHARACTERS", 10_000)
    found, _ = read(tmp_path, {WORKFLOW: REFUSED[cause], PIPELINE: "steps: [{command: pytest}]"})
    (failure,) = found.failures
    assert failure.count(WORKFLOW) == 1 and cause in failure and list(found.jobs) == ["main/1"]


def test_a_file_of_no_known_kind(tmp_path):
    found, _ = read(tmp_path, {"Jenkinsfile": "sh 'pytest'"}, chosen=["Jenkinsfile"])
    assert found.failures == ["cannot read Jenkinsfile: it is neither YAML nor a shell script"]


def test_the_parsers_are_imported_on_first_use():
    code = "import sys, flake8_e2e_coverage._jobs.ci.files; sys.exit(len({'yaml', 'tree_sitter'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
