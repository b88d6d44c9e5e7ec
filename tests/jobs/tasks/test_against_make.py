"""Generated Makefiles are read, and then run by the real make with a pytest that records its arguments."""

import os
import random
import shutil
import subprocess

import pytest
from ci_reading import read

from flake8_e2e_coverage._model.declarations import UNKNOWN

# In each, % is the name of a variable and ~ a value.
STATEMENTS = [
    "% = ~",
    "% := ~",
    "% ?= ~",
    "% += ~",
    "override % = ~",
    "export % := ~",
    "% != echo ~",
    "ifdef %\nA := ~\nelse\nB := b\nendif",
    "ifeq ($(%),a)\nA += one\nelse ifneq '$(%)' ''\nA += two\nelse\nB = three\nendif",
    "ifeq ($(shell echo a),a)\n% := ~\nendif",
    "define %\n~\nendef",
    "one: % := ~",
    "part-@: A += more",
]
VALUES = ["a", "b c", "$(Z)", "${Z}x", "$(Z:z=y)", "$(patsubst z,y,$(Z) a)", "$(words a b)", "$(or $(NONE),d)", ""]
RECIPES = [
    "pytest $(A)",
    "@pytest $(B) $@",
    "pytest $${A:-unset}",
    "pytest $(if $(A),yes,no) $(addprefix x,$(B))",
    "pytest first \\\n\t  $(strip $(A))",
    "$(MAKE) part-again B=given",
    "for x in $(B); do pytest $$x; done",
]
CALLS = ["make", "make two", "make one A=given", "B=set make two one", "make part-x", "make -s one two"]


def makefile_of(chance):
    def statement():
        text = chance.choice(STATEMENTS).replace("%", chance.choice("AB")).replace("~", chance.choice(VALUES))
        return text.replace("part-@", "part-%")

    lines = [".PHONY: one two", "Z = z", *(statement() for _ in range(5)), "Z += late"]
    for rule in "one: two", f"two: {chance.choice(['', 'part-y'])}":
        lines += [rule, *(f"\t{recipe}" for recipe in chance.sample(RECIPES, 2))]
    return "\n".join([*lines, "part-%:", "\tpytest $* $(A) $(B)", ""])


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("seed", range(3))
def test_the_commands_are_makes_or_in_doubt(tmp_path, seed):
    chance, exact = random.Random(seed), 0
    for _ in range(60):
        makefile, call = makefile_of(chance), chance.choice(CALLS)
        _, told = read(tmp_path, {"Makefile": makefile, "bin/pytest": '#!/bin/sh\necho "$@" >> ran'}, {"job": call})
        (tmp_path / "bin/pytest").chmod(0o755)
        (tmp_path / "ran").write_text("")
        env = {"PATH": f"{tmp_path / 'bin'}:{os.defpath}"}
        subprocess.run(call, shell=True, cwd=tmp_path, env=env, capture_output=True, check=True)
        ran = set((tmp_path / "ran").read_text().splitlines())
        sure = {" ".join(each.words) for each in told["job"] if not each.cause and UNKNOWN not in "".join(each.words)}
        is_exact = len(sure) == len({each.words for each in told["job"]})
        assert sure - ran == set() and (ran - sure if is_exact else set()) == set(), f"{call}\n{makefile}"
        exact += is_exact
    assert exact > 20
