"""Whatever is edited, flake8 and the commands say the same with the cache as without it."""

import os
import time
from random import Random

import pytest
from edited_projects import TEST_FILES, TESTS, Editor

from flake8_e2e_coverage._engine import scan, workers

# For a longer search: CACHE_SEEDS=200 pytest tests/engine/cache/test_random_edits.py
SEEDS = range(int(os.environ.get("CACHE_SEEDS", "3")))
LIST = ("list", "--format=json")
# These share their entries with the plain commands, but read other files, or read them in another way.
OTHER_COMMANDS = [
    (*LIST, "tests/deep"),
    (*LIST, "other/checks.py"),
    ("check", "tests/test_b.py", "marks.py"),
    ("check", "--require=other"),
    ("check", "--diff"),
    ("gaps",),
]


def compare(project, arguments, edits, cwd="."):
    cached = project.cli(*arguments, cwd=cwd)
    fresh = project.cli(*arguments, "--no-cache", cwd=cwd)
    assert (cached.status, cached.err, cached.out) == (fresh.status, fresh.err, fresh.out), (arguments, edits)
    return fresh


def edit_and_compare(project, random, rounds, pause=0):
    editor = Editor(project, random)
    edits = []
    statuses = set()
    for _ in range(rounds):
        time.sleep(pause)
        compare(project, random.choice(OTHER_COMMANDS), edits)
        compare(project, ["check"], edits, cwd=random.choice([".", ".", "tests"]))
        statuses.add(compare(project, LIST, edits).status)
        edits += [editor.edit() for _ in range(random.randint(1, 2))]
    assert 0 in statuses, "the project was never listed"


@pytest.mark.parametrize("seed", SEEDS)
def test_in_one_process(scratch, seed):
    edit_and_compare(scratch, Random(seed), rounds=10)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_with_stamps_that_are_trusted(scratch, settling_quickly, seed):
    edit_and_compare(scratch, Random(f"stamps {seed}"), rounds=10, pause=settling_quickly)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_in_several_processes(scratch, monkeypatch, seed):
    monkeypatch.setattr(scan, "_BYTES_PER_PROCESS", 1)
    monkeypatch.setattr(scan, "_FILES_PER_BATCH", 2)
    monkeypatch.setattr(workers, "cores", lambda: 3)
    edit_and_compare(scratch, Random(f"workers {seed}"), rounds=4)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_against_a_base_that_moves(scratch, seed):
    editor = Editor(scratch, Random(f"diff {seed}"))
    edits = []
    for _ in range(5):
        scratch.commit()
        edits += [editor.edit(), editor.edit()]
        compare(scratch, ["diff", "HEAD", "--format=json"], edits)


@pytest.mark.parametrize("seed", SEEDS)
def test_in_an_editor(scratch, seed):
    random = Random(f"editor {seed}")
    editor = Editor(scratch, random)
    unsaved = {name: editor.filled("".join(random.sample(TESTS, 6))) for name in TEST_FILES[:3]}
    edits = []
    codes = set()
    for _ in range(12):
        for name, text in unsaved.items():
            fresh = scratch.editor(name, text, "--e2e-coverage-require=tests", env={"E2E_COVERAGE_NO_CACHE": "1"})
            assert scratch.editor(name, text, "--e2e-coverage-require=tests").out == fresh.out, (name, edits)
            codes.update(fresh.codes)
        # The command shares what the editor has learnt, and the other way round.
        compare(scratch, ["check", "--require=tests"], edits)
        edits.append(editor.edit())
    assert codes - {"COV010"}
