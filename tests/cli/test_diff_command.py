"""``diff`` on real repositories. Each has an unclassified test, which blocks if the base is misread."""

import json
import os
import shutil

import pytest
from support import TAXONOMY, Scratch, marked

TESTS = marked(arch="moe", feature="lora,mtp") + "def test_old(): ...\n"
LESS = TESTS.replace("lora,mtp", "lora")
LOSS = [{"feature": "mtp"}, {"arch": "moe", "feature": "mtp"}, {"feature": "lora,mtp"}]


def fill(project):
    project.configure(settings="e2e-coverage-require = tests")
    project.write("tests/test_a.py", TESTS)
    return project


@pytest.fixture
def repo(scratch):
    fill(scratch).commit()
    return scratch


def lost(project, *arguments, **options):
    """Return the lost cells, making sure that nothing else has changed."""
    result = project.cli("diff", "--format=json", *arguments, **options)
    assert result.status in (0, 1), result
    data = json.loads(result.out)
    assert (data["new_findings"], data["fixed_findings"], data["gained"]) == ([], [], [])
    assert result.status == data["blocking"] == bool(data["lost"])
    return data["lost"]


def move(project, old, new):
    os.renames(project.root / old, project.root / new)


def test_markdown_leads_with_the_loss_and_nothing_is_touched(repo, tmp_path):
    def everything():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in tmp_path.rglob("*") if path.is_file()}

    repo.write("tests/test_a.py", "# staged")
    repo.git("add", "-A")
    repo.write("tests/test_a.py", LESS)
    before = everything()
    result = repo.process("diff", "HEAD", "--format=markdown", env={"TMPDIR": str(tmp_path)})
    assert result.status == 1 and everything() == before
    assert result.out.startswith(
        "### Blocking: the last test of feature=mtp is gone\n\n"
        "- `feature=mtp` was covered by `tests/test_a.py::test_a` (changed)\n\n"
        "If that is meant, paste this at the end of the taxonomy's file, and say why:\n\n"
        '```python\nACCEPTED_GAPS = {\n    **locals().get("ACCEPTED_GAPS", {}),\n    "feature=mtp": "",\n}\n```\n'
    )


def test_json(repo):
    marks = "pytestmark = other.pick(pytest.mark.e2e_coverage(arch='moe'))"
    repo.write("tests/test_a.py", f"import pytest, other\n{marks}\ndef test_a(): ...\n")
    data = repo.json("diff", "HEAD", "--strength=1", "--dims=arch", status=1)
    assert [finding["code"] for finding in data.pop("fixed_findings")] == ["COV009"]
    assert data == {
        "blocking": True,
        "possible": [2],
        "before": {"tests": 2, "classified": 1, "covered": [1]},
        "after": {"tests": 1, "classified": 0, "covered": [0]},
        "lost": [{"arch": "moe"}],
        "unsure": [{"arch": "moe"}],
        "accepted": [],
        "corrected": [],
        "gained": [],
        "new_findings": [],
        "tests": [
            {"id": "tests/test_a.py::test_a", "verdict": "regressed"},
            {"id": "tests/test_a.py::test_old", "verdict": "removed"},
        ],
    }


def test_from_a_subfolder_of_a_project_below_the_top(scratch):
    project = fill(Scratch(scratch.root / "libs/größe one"))
    scratch.write("other/test_b.py", marked(arch="dense"))
    scratch.commit()
    project.write("tests/test_a.py", LESS)
    assert lost(project, "HEAD", cwd="tests") == LOSS
    assert lost(scratch, "HEAD", "libs/größe one/tests", "--taxonomy=taxonomy", "--require=tests") == LOSS


@pytest.mark.parametrize(("old", "new"), [("a", "b/c"), (".", "b"), ("a", ".")])
def test_a_project_that_has_moved(scratch, old, new):
    fill(Scratch(scratch.root / old))
    scratch.commit()
    for name in "setup.cfg", "taxonomy.py", "tests":
        move(scratch, f"{old}/{name}", f"{new}/{name}")
    scratch.write(f"{new}/tests/test_a.py", LESS)
    assert lost(scratch, "HEAD", cwd=new) == LOSS


def test_a_project_that_is_new(scratch):
    scratch.commit()
    data = fill(Scratch(scratch.root / "new")).json("diff", "HEAD", status=1)
    assert [test["verdict"] for test in data["tests"]] == ["added", "added"]


def test_a_base_without_a_taxonomy_is_read_with_todays(scratch):
    scratch.write("tests/test_a.py", TESTS)
    scratch.commit()
    fill(scratch).write("tests/test_a.py", LESS)
    assert lost(scratch, "HEAD") == LOSS


def test_a_moved_taxonomy_is_found_by_the_settings_of_the_base(scratch):
    scratch.write("setup.cfg", "[flake8]\ne2e-coverage-taxonomy = meta.taxonomy\n")
    scratch.write("meta/taxonomy.py", TAXONOMY + "MARKER = 'covers'")
    scratch.write("tests/test_a.py", TESTS.replace("e2e_coverage", "covers"))
    scratch.commit()
    shutil.rmtree(scratch.root / "meta")
    fill(scratch).write("tests/test_a.py", LESS)
    assert lost(scratch, "HEAD") == LOSS


@pytest.mark.parametrize("where", ["relative", "absolute"])
def test_the_taxonomy_of_the_base_reads_the_data_of_the_base(repo, where):
    repo.write("taxonomy.py", TAXONOMY + "with open('marker.dat') as file: MARKER = file.read()")
    repo.write("marker.dat", "covers")
    repo.write("tests/test_a.py", TESTS.replace("e2e_coverage", "covers"))
    repo.commit()
    repo.write("marker.dat", "e2e_coverage")
    repo.write("tests/test_a.py", LESS)
    assert lost(repo, "HEAD", "--taxonomy", repo.root / "taxonomy.py" if where == "absolute" else "taxonomy") == LOSS


def test_a_taxonomy_outside_the_repository(repo, tmp_path):
    move(repo, "taxonomy.py", "../shared.py")
    repo.write("tests/test_a.py", LESS)
    assert lost(repo, "HEAD", "--taxonomy", tmp_path / "shared.py") == LOSS


def test_a_broken_taxonomy_in_the_base_is_named_as_such(repo):
    repo.write("taxonomy.py", "raise KeyError('oops')")
    repo.commit()
    assert fill(repo).cli("diff", "main").refused("COV010 in main: taxonomy taxonomy.py", "oops")


def test_a_required_folder_that_was_renamed(repo):
    repo.write("base.json", repo.cli("list", "--format=json").out)
    move(repo, "tests", "checks")
    repo.configure(settings="e2e-coverage-require = checks")
    assert lost(repo, "HEAD") == lost(repo, "HEAD", "checks") == lost(repo, "base.json", "checks") == []


def test_paths_narrow_both_sides(repo):
    repo.write("tests/more/test_b.py", marked(arch="dense"))
    repo.commit()
    base = repo.cli("list", "--format=json").out
    repo.write("tests/test_a.py", LESS)
    assert lost(repo, "HEAD", "tests/more") == lost(repo, "-", "tests/more", stdin=base) == []
    assert lost(repo, "-", "..", stdin=base) == LOSS


def test_a_run_against_a_snapshot_and_against_a_revision(repo, tmp_path):
    snapshot = repo.json("list")
    repo.write("../base.json", json.dumps(snapshot))
    snapshot["tests"][0]["status"] = "failed"
    repo.write("../run.json", json.dumps(snapshot))
    assert len(lost(repo, "base.json", "--from=snapshot", "run.json", cwd=tmp_path)) == 6
    assert "test_a (failed)" in repo.cli("diff", "HEAD", "--from=snapshot", "../run.json").out


def test_a_listing_is_read_from_the_revision(scratch):
    scratch.configure("ALLOWED_VALUES = {'op': None}\nNAME_PATTERNS = ['check_(?P<op>.+)']")
    scratch.write("names.lst", "check_add\ncheck_mul\nstray\n")
    scratch.commit()
    scratch.write("names.lst", "stray\ncheck_add\n")
    assert lost(scratch, "HEAD", "--from=names", "names.lst", "--dims=op") == [{"op": "mul"}]
    assert "every dimension is open" in scratch.cli("diff", "HEAD", "--from=names", "names.lst").err
    assert scratch.cli("diff", "HEAD", "--from=names", stdin="check_add").refused("listing", "snapshot")


def test_bazel_targets_keep_their_labels(scratch):
    scratch.configure("ALLOWED_VALUES = {'tag': ['gpu']}\nDIM_SOURCES = {'tag': 'tag'}")
    rule = 'cc_test(\n  name = "a",\n  tags = ["gpu"],\n)\n'
    scratch.write("ops/BUILD", rule)
    scratch.write("query.out", f"# {scratch.root}/ops/BUILD:1:8\n{rule}")
    scratch.commit()
    for arguments in [], ["--from=bazel", "query.out"]:
        assert scratch.json("diff", "HEAD", *arguments)["tests"] == [{"id": "//ops:a", "verdict": "unchanged"}]


def test_a_file_that_cannot_be_parsed_fails_even_if_it_is_old(repo):
    repo.write("tests/test_broken.py", "def (")
    repo.commit()
    result = repo.cli("diff", "HEAD")
    assert result.status == 1 and "E999" in result.err and result.out.startswith("Nothing blocks")


def test_revisions_of_every_spelling(repo):
    repo.git("tag", "-a", "-m", "A release", "v1")
    repo.write("main", b"\x7fELF\xff")
    repo.write("tests/test_a.py", LESS)
    assert lost(repo, "v1") == lost(repo, ":/A change") == lost(repo, "main") == LOSS


@pytest.mark.parametrize(
    ("base", "words"),
    [
        ("--output=x", "neither"),
        ("^HEAD", "neither"),
        ("HEAD:tests", "neither"),
        ("tests", "neither"),
        ("", "BASE is empty"),
        ("main...HEAD", "git merge-base"),
        ("taxonomy.py", "not a snapshot"),
    ],
)
def test_what_is_no_base(repo, base, words):
    assert repo.cli("diff", "--", base).refused(base, words)


def test_outside_a_repository(project):
    result = project.cli("diff", "HEAD", env={"GIT_CEILING_DIRECTORIES": str(project.root.parent), "LC_ALL": "C"})
    assert result.refused("'HEAD' is not a snapshot file", "not a git repository")


@pytest.mark.parametrize(
    "base",
    [
        "origin/main",
        "refs/remotes/origin/main",
        "remotes/origin/main",
        "main",
        "refs/heads/main",
        "HEAD~1",
        "origin/main~1",
        "full hash",
        "short hash",
    ],
)
def test_a_shallow_clone_is_told_a_command_that_works(repo, tmp_path, base):
    commit = repo.git("rev-parse", "HEAD")
    repo.commit()
    repo.git("switch", "-q", "-c", "topic")
    repo.write("tests/test_a.py", LESS)
    repo.commit()
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), tmp_path / "clone")
    clone, base = Scratch(tmp_path / "clone"), {"full hash": commit, "short hash": commit[:8]}.get(base, base)
    result = clone.cli("diff", base)
    assert result.refused("shallow")
    clone.git(*result.err.partition("fetch it with: git ")[2].split())
    assert lost(clone, base) == LOSS


def test_in_a_hook_of_a_linked_worktree(scratch, tmp_path):
    fill(Scratch(scratch.root / "sub"))
    scratch.commit()
    scratch.git("worktree", "add", "-q", tmp_path / "linked")
    linked = Scratch(tmp_path / "linked/sub")
    linked.write("tests/test_a.py", LESS)
    assert lost(linked, "main", env={"GIT_DIR": linked.git("rev-parse", "--absolute-git-dir")}) == LOSS


def test_a_submodule_is_read_at_the_commit_of_the_base(scratch, tmp_path):
    inner = Scratch(tmp_path / "inner")
    inner.write("test_a.py", TESTS)
    inner.commit()
    scratch.configure(settings="e2e-coverage-require = tests").commit()
    for name in "tests", "unused":
        scratch.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", inner.root, name)
    scratch.commit()
    scratch.git("submodule", "deinit", "-q", "unused")
    scratch.write("tests/test_a.py", LESS)
    scratch.git("commit", "-qam", "Less", cwd="tests")
    assert lost(scratch, "HEAD") == LOSS


def test_symlinks(repo, tmp_path):
    repo.write("../outside.py", "def test_outside(): ...\n")
    (repo.root / "tests/test_outside.py").symlink_to("../../outside.py")
    (repo.root / "tests/loop").symlink_to(".")
    move(repo, "tests/test_a.py", "real.py")
    (repo.root / "tests/test_a.py").symlink_to("../real.py")
    repo.commit()
    repo.write("real.py", LESS)
    (tmp_path / "link").symlink_to(repo.root)
    assert lost(repo, "HEAD") == LOSS
    assert lost(repo, "HEAD", "link/tests", "--taxonomy=taxonomy", "--require=tests", cwd=tmp_path) == LOSS


def test_odd_file_names_and_attributes(repo):
    for name in 'tests/a "b"\tc/test_größe.py', "tests/-x/test_new\nline.py", "tests/[a]*/test_\\.py":
        repo.write(name, "def test_odd(): ...\n")
    repo.write(".gitattributes", "tests export-ignore\n*.py text eol=crlf\n")
    repo.commit()
    assert [test["verdict"] for test in repo.json("diff", "HEAD")["tests"]] == ["unchanged"] * 5


def test_ignored_files_are_the_same_on_both_sides(repo):
    repo.write(".gitignore", "generated*\n__pycache__\n")
    repo.write("taxonomy.py", "from generated import *")
    repo.write("generated.py", TAXONOMY)
    repo.write("tests/generated/test_b.py", "def test_b(): ...\n")
    repo.commit()
    repo.write("tests/new/__pycache__/test_c.pyc", "")
    repo.write("tests/new/test_c.py", "def test_c(): ...\n")
    findings = repo.json("diff", "HEAD", status=1)["new_findings"]
    assert [finding["path"] for finding in findings] == ["tests/new/test_c.py"]
    assert fill(Scratch(repo.root / "generated_copy")).cli("diff", "HEAD").refused("git ignores")


def test_what_a_sparse_checkout_leaves_out_is_not_lost(repo):
    repo.write("other/test_b.py", marked(arch="dense"))
    repo.commit()
    repo.git("sparse-checkout", "set", "tests")
    assert not (repo.root / "other").exists() and lost(repo, "HEAD") == []


@pytest.mark.parametrize("old", ["other/test_b.py", "tests/test_b.py"])
def test_a_sparse_checkout_tells_a_rename_from_a_removal(repo, old):
    repo.write(old, marked(arch="dense"))
    base = repo.commit()
    repo.write("other/test_c.py", marked(arch="dense") + "# moved\n")
    (repo.root / old).unlink()
    repo.commit()
    repo.git("sparse-checkout", "set", "tests")
    assert lost(repo, base) == []
    repo.git("rm", "-q", "--sparse", "other/test_c.py")
    assert lost(repo, base) == [{"arch": "dense"}]


def test_a_partial_clone_fetches_nothing_and_is_told_a_command_that_works(repo, tmp_path):
    repo.write("tests/test_a.py", LESS)
    repo.commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    may_fetch = {"GIT_NO_LAZY_FETCH": "0"}
    repo.git("clone", "-q", "--filter=blob:none", repo.root.as_uri(), tmp_path / "clone", env=may_fetch)
    clone = Scratch(tmp_path / "clone")
    before = sorted(clone.root.rglob("*"))
    result = clone.cli("diff", "HEAD~1", env=may_fetch)
    assert result.refused("partial clone") and sorted(clone.root.rglob("*")) == before
    clone.git(*result.err.partition("with: git ")[2].split(), env=may_fetch)
    assert lost(clone, "HEAD~1") == LOSS


def test_no_hook_or_filter_runs(repo, tmp_path):
    repo.write(".gitattributes", "* filter=spy\n")
    repo.commit()
    for name in "spy", "post-checkout", "post-index-change", "reference-transaction":
        hook = repo.write(f"../hooks/{name}", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
        hook.chmod(0o755)
    spy = hook.with_name("spy")
    config = f"[core]\nhooksPath = {spy.parent}\nfsmonitor = {spy}\n[filter.spy]\nsmudge = {spy}\nclean = {spy}\n"
    assert lost(repo, "HEAD", env={"GIT_CONFIG_GLOBAL": str(repo.write("../config", config))}) == []
    assert not (tmp_path / "ran").exists()


def test_a_removed_submodule_is_a_loss(scratch, tmp_path):
    inner = Scratch(tmp_path / "inner")
    inner.write("test_a.py", marked(arch="moe"))
    inner.commit()
    scratch.configure().write("tests/test_b.py", marked(arch="dense"))
    scratch.commit()
    scratch.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "--name", "own", inner.root, "more")
    scratch.commit()
    scratch.git("rm", "-q", "more")
    assert lost(scratch, "HEAD") == [{"arch": "moe"}]
    shutil.rmtree(scratch.root / ".git/modules")
    assert lost(scratch, "HEAD", "tests") == []
    result = scratch.cli("diff", "HEAD")
    assert result.refused("the submodule more")
    scratch.git(*result.err.partition("with: git ")[2].replace("ITS-URL", str(inner.root)).split())
    assert lost(scratch, "HEAD") == [{"arch": "moe"}]


JOBS = """
import os, pathlib, subprocess, sys
ALLOWED_VALUES = {"arch": ["dense", "moe"]}
REQUIRED_DIMS = {"job"}
CI_JOBS = {"one": {"paths": pathlib.Path(FOLDER, "jobs.list").read_text().split()}}
"""
# What setuptools writes for an editable install, in short.
EDITABLE = """
import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, FILE) if name == "ours" else None
sys.meta_path.append(Finder)
"""


def narrow_a_job(project, folder, taxonomy="taxonomy.py"):
    project.configure(settings="e2e-coverage-require = tests")
    project.write(taxonomy, JOBS.replace("FOLDER", folder))
    for arch in "dense", "moe":
        project.write(f"tests/{arch}/test_a.py", marked(arch=arch))
    project.write("jobs.list", "tests")
    project.commit()
    project.write("jobs.list", "tests/dense")


@pytest.mark.parametrize("taxonomy", ["taxonomy.py", "../shared.py"])
@pytest.mark.parametrize(
    "folder",
    [
        "'.'",
        "subprocess.check_output(['git', 'rev-parse', '--show-toplevel'], text=True).strip()",
        "os.environ['CI_PROJECT_DIR']",
        "os.environ['GITHUB_WORKSPACE'], 'project'",
    ],
)
def test_the_taxonomy_finds_the_files_of_the_base(scratch, folder, taxonomy):
    narrow_a_job(scratch, folder, taxonomy)
    env = {"CI_PROJECT_DIR": scratch.root, "GITHUB_WORKSPACE": scratch.root.parent, "GIT_WORK_TREE": scratch.root}
    arguments = "diff", "HEAD", "--taxonomy", (scratch.root / taxonomy).resolve()
    data = scratch.json(*arguments, status=1, env={name: str(path) for name, path in env.items()})
    assert data["lost"] == [{"arch": "moe"}]


@pytest.mark.parametrize("route", ["lib", "../site"], ids=["PYTHONPATH", "editable"])
def test_the_taxonomy_imports_the_modules_of_the_base(scratch, route):
    file = scratch.write("lib/ours/__init__.py", "import pathlib\nTOP = pathlib.Path(__file__).parents[2] / 'app'")
    scratch.write("../site/sitecustomize.py", EDITABLE.replace("FILE", repr(str(file))))
    project = Scratch(scratch.root / "app")
    narrow_a_job(project, "__import__('ours').TOP")
    shutil.rmtree(project.root / ".git")
    project.write("jobs.list", "tests")
    scratch.commit()
    project.write("jobs.list", "tests/dense")
    result = project.process("diff", "HEAD", "--format=json", env={"PYTHONPATH": str(scratch.root / route)})
    assert json.loads(result.out)["lost"] == [{"arch": "moe"}]


def test_a_missing_object(repo):
    digest = repo.git("rev-parse", "HEAD:tests/test_a.py")
    (repo.root / ".git/objects" / digest[:2] / digest[2:]).unlink()
    assert repo.cli("diff", "HEAD").refused("in HEAD", digest)


@pytest.mark.parametrize("required", [{"arch", "feature"}, {"feature"}])
def test_turning_on_inference_makes_no_unmarked_test_a_new_finding(scratch, required):
    taxonomy = f'ALLOWED_VALUES = {{"arch": ["moe"], "feature": ["lora"]}}\nREQUIRED_DIMS = {required}\n'
    scratch.configure(taxonomy, settings="e2e-coverage-require = tests")
    scratch.write("tests/test_a.py", "def test_old():\n    run(adapter=choose())\n")
    scratch.commit()
    inference = 'VALUE_EVIDENCE = {"feature=lora": ["adapter"]}\nINFERRED_DIMS = {"feature"}\n'
    scratch.configure(taxonomy + inference, settings="e2e-coverage-require = tests")
    assert "feature" not in scratch.cli("check").out
    assert scratch.cli("diff", "HEAD").status == 0


def test_a_checkout_that_cannot_be_written_is_not_blamed_on_a_partial_clone(repo):
    blob = repo.git("hash-object", "-w", "taxonomy.py")
    repo.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{'x' * 300}")
    repo.git("commit", "-qm", "A name that no disk takes")
    result = repo.cli("diff", "HEAD")
    assert result.refused("TMPDIR") and "partial" not in result.err
