"""Generated settings are read, and then shown by the real ``tox config``."""

import configparser
import json
import random
import shlex
import subprocess
import sys

import pytest
from ci_reading import read

from flake8_e2e_coverage._jobs.commands import PROJECT

CONDITIONS = ["", "", "unit: ", "!unit: ", "py311-gpu: ", "gpu,unit: ", "py3{11,12}-!gpu: "]
WORDS = [
    "a",
    "'b c'",
    "{posargs}",
    "{posargs:d {env:A:e}}",
    "{env:A}x",
    "{env:OUTER:f}",
    "{[base]flags}",
    "{toxinidir}{/}g",
    "{env_name}",
    "h # a comment",
    "\\\n        i",
    "{tty:j:k}",
]
VARIABLES = ["A = a", "A = {env:B:none}", "B = b {env:OUTER:}", "OUTER = {env:OUTER:}x", "{[base]more}"]
TOML_WORDS = [
    '"a b"',
    '"{env:A:c}"',
    '{replace = "posargs", default = ["d", "e"], extend = true}',
    '{replace = "env", name = "OUTER", default = "f"}',
    '{replace = "ref", of = ["shared", "flags"], extend = true}',
    '"{posargs:g}"',
    '"{posargs}"',
    '"{tox_root}{/}h"',
]
CHOICES = ["", "-e py312-gpu,other", "-e 'py3{11,12}-unit'", "-f gpu", "-f py311 unit -f other", "-m quick", "-e ALL"]


def ini_of(chance):
    def lines(item, number):
        return "".join(f"\n    {chance.choice(CONDITIONS)}{item()}" for _ in range(number))

    def command():
        return f"pytest {' '.join(chance.sample(WORDS, 2))}"

    parts = ["[tox]\nenvlist = py3{11-12}-{unit,gpu}\n[base]\nflags = -q\nmore = A = referred"]
    for title in "testenv", "testenv:py311-{unit,gpu}", "testenv:other":
        settings = [
            f"commands ={lines(command, 2)}",
            f"{chance.choice(['setenv', 'set_env'])} ={lines(lambda: chance.choice(VARIABLES), 2)}",
            f"commands_post = {command()}",
            f"changedir ={lines(lambda: 'tests', 1)}",
        ]
        labels = ["labels = quick"] if title == "testenv:other" else []
        parts += [f"[{title}]", *chance.sample(settings, 4 if title == "testenv" else 2), *labels]
    return {"tox.ini": "\n".join(parts)}


def toml_of(chance):
    names = [f"py3{minor}-{part}" for minor in (11, 12) for part in ("unit", "gpu")]
    parts = [f"env_list = {json.dumps(names)}\nlabels = {{quick = ['other']}}\n[shared]\nflags = ['-q', '-x']"]
    for title in "env_run_base", "env.py311-gpu", "env.other":
        settings = [
            f"commands = [['pytest', {', '.join(chance.sample(TOML_WORDS, 3))}]]",
            "set_env = {A = '{env:OUTER:a}'}",
            "change_dir = 'tests'",
        ]
        parts += [f"[{title}]", *chance.sample(settings, 2)]
    return {"tox.toml": "\n".join(parts)}


def by_tox(root, variables, choice, posargs):
    """Return the folder and the words of each command. ``tox config`` itself shows all environments by default."""
    keys = "-k", "commands", "commands_post", "change_dir"
    command = [sys.executable, "-m", "tox", "config", *keys, *shlex.split(f"{choice} {posargs}")]
    shown = configparser.RawConfigParser()
    shown.read_string(subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True).stdout)
    sections = [shown[title] for title in shown.sections() if ":" in title and (choice or title != "testenv:other")]
    lines = [
        (each["change_dir"], line) for each in sections for line in (each[keys[1]] + "\n" + each[keys[2]]).split("\n")
    ]
    return {
        tuple(shlex.split(f"{folder} {line}".replace(str(root), PROJECT))) for folder, line in lines if "pytest" in line
    }


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("files_of", [ini_of, toml_of])
def test_the_commands_are_toxs(tmp_path, files_of, seed):
    chance = random.Random(seed)
    files, choice, posargs = files_of(chance), chance.choice(CHOICES), chance.choice(["", "-- -k 'p q'"])
    variables = chance.choice([{}, {"OUTER": "outer"}])
    call = " ".join([*map("=".join, variables.items()), "tox run", choice, posargs])
    _, told = read(tmp_path, files, {"job": call})
    ours = {(each.folder, "pytest", *each.words) for each in told["job"]}
    assert ours == by_tox(tmp_path, variables, choice, posargs), call + "\n" + "".join(files.values())
