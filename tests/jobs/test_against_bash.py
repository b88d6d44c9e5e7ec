"""Generated scripts are read, and then run in the real bash with a pytest that records its arguments."""

import json
import os
import random
import subprocess

import pytest

PARTS = "a", "b", "c"
FAKE_PYTEST = """#!/bin/bash
printf '%s\\n' "$@" >> "$RAN"
exit "$STATUS"
"""
# In each, % is the name of a folder of tests.
COMMANDS = [
    "pytest %",
    "python3 -m pytest %/test_it.py",
    "D=%; pytest $D",
    "time pytest %",
    "(cd . && pytest %)",
    "bash -c 'pytest %'",
    "D=%; bash -c 'pytest ${D:-c}'",
    "export D=%; bash -c 'pytest ${D:-c}'",
    "pytest [^%]/test_it.py",
    "pytest {a..b}",
    "L=a:%; IFS=:; pytest $L; unset IFS",
    "export $(cat vars.env); pytest ${PART:-%}",
    "go() { pytest $1; }; go %",
    "go_%() { pytest %; }; go_$(echo % | cat -s | tr x y)",
]
# In each, @ is a command.
AROUND = [
    *["@"] * 4,
    "{ @; } || true",
    "{ @; } || exit 3",
    "{ @; } | cat",
    "{ @; } && echo passed",
    "if true; then @; fi",
    "if { @; }; then echo passed; else exit 1; fi",
    "for n in 1 2; do @; done",
    "N=1; if (( N > 1 )); then @; fi",
    "N=1; if [[ $N =~ ^1$ ]]; then @; fi",
    'N="*"; if [[ x == "$N" ]]; then @; fi',
    "case x in '*') @;; esac",
    '[ "${LONG:-0}" = 1 ] && { @; }; true',
    "( @ )",
    "{ @; } || { code=$?; exit $code; }",
]
BETWEEN = ["", "", "set +e", "set -o pipefail", "echo next", "cd a &"]


def script_of(chance):
    lines = []
    for part in chance.sample(PARTS, 2):
        command = chance.choice(COMMANDS).replace("%", part)
        lines += [chance.choice(BETWEEN), chance.choice(AROUND).replace("@", command)]
    return "\n".join([*lines, chance.choice(BETWEEN[:5])])


def run(root, script, status):
    """Return the script's status, and the folders that pytest was sent to."""
    log = root / "bin/ran"
    log.write_text("")
    env = {"PATH": f"{root / 'bin'}:{os.defpath}", "RAN": str(log), "STATUS": str(status)}
    ended = subprocess.run(["bash", "-ec", script], cwd=root, env=env, capture_output=True)
    return ended.returncode, {word[0] for word in log.read_text().split()} & set(PARTS)


@pytest.mark.parametrize("seed", range(4))
def test_a_verdict_is_right_or_in_doubt(scratch, seed):
    for part in PARTS:
        scratch.write(f"{part}/test_it.py", "def test_it(): ...")
    scratch.write("vars.env", "PART=c\n")
    for name in "pytest", "python3":
        scratch.write(f"bin/{name}", FAKE_PYTEST)
        (scratch.root / "bin" / name).chmod(0o755)
    chance, kinds_met = random.Random(seed), set()
    for _ in range(30):
        script = script_of(chance)
        jobs = {"tests": {"steps": [{"run": script}]}}
        scratch.write(".github/workflows/ci.yml", json.dumps({"on": "push", "jobs": jobs}))
        result = json.loads(scratch.cli("jobs", "--format=json").out)
        found = {kind: {test[0] for test in result[kind]} for kind in ("unrun", "unsure", "muted", "manual")}
        guarded = set(PARTS).difference(*found.values())
        (_, ran), (status, _) = run(scratch.root, script, 0), run(scratch.root, script, 1)
        assert ran.isdisjoint(found["unrun"] | found["manual"]) and guarded | found["muted"] <= ran, script
        assert "COV006" not in [finding["code"] for finding in result["findings"]], script
        if ran and ran == found["muted"] and not result["findings"]:
            assert status == 0, script
        kinds_met.update(kind for kind in found if found[kind])
    assert kinds_met >= {"unrun", "unsure", "muted"}
