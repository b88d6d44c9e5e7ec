"""The command changes only what it was asked to change."""

import functools
import json
import os
import signal
import sys

import pytest
from support import TAXONOMY, Scratch, marked

from flake8_e2e_coverage._engine.overwriting import recording_reads, refuse_to_replace
from flake8_e2e_coverage._engine.workers import map_in_processes
from flake8_e2e_coverage._support.errors import UserError
from flake8_e2e_coverage._support.paths import read_bytes

WRONG, RIGHT = marked(arch="MoE"), marked(arch="moe")


@pytest.mark.parametrize("has_git", [False, True])
def test_a_checkout_called_src_is_the_root(tmp_path, has_git):
    project = Scratch(tmp_path / "src").configure()
    if has_git:
        (project.root / "setup.cfg").unlink()
        project.commit()
    project.write("tests/test_a.py", WRONG)
    neighbour = project.write("../other/test_b.py", WRONG)
    assert project.cli("check", "--fix", "--taxonomy=taxonomy", "--require=tests", cwd="tests").status == 0
    assert (project.read("tests/test_a.py"), neighbour.read_text()) == (RIGHT, WRONG)


def test_a_src_folder_inside_a_project_is_not_the_root(project):
    project.write("src/test_a.py", RIGHT)
    (project.root / "taxonomy.py").rename(project.root / "src/taxonomy.py")
    assert project.cli("list", cwd="src").out.startswith("src/test_a.py::test_a")


def test_a_link_out_of_the_project_is_fixed_only_if_named(project):
    outside = project.write("../test_b.py", WRONG)
    (project.root / "test_link.py").symlink_to(outside)
    assert project.cli("check", "--diff").out == ""
    result = project.cli("check", "--fix", ".")
    assert result.codes == ["COV003"] and "outside the project" in result.err and outside.read_text() == WRONG
    assert project.cli("check", "--fix", "test_link.py").codes == [] and outside.read_text() == RIGHT


@pytest.mark.parametrize("job", ["check", "list", "gaps", "report"])
@pytest.mark.parametrize("output", ["test_a.py", "pkg/BUILD", "link.html", "nowhere/../test_a.py"])
def test_output_never_replaces_source(project, job, output):
    project.write("test_a.py", RIGHT)
    project.write("pkg/BUILD", RIGHT)
    (project.root / "link.html").symlink_to("test_a.py")
    assert project.cli(job, "-o", output).refused("will not replace", output)
    assert project.read("test_a.py") == project.read("pkg/BUILD") == RIGHT


def test_output_may_create_a_python_file(project):
    project.write("test_a.py", RIGHT)
    assert project.cli("list", "-o", "new.py").status == 0 and "test_a" in project.read("new.py")


SETTINGS_FILES = ["setup.cfg", "tox.ini", ".flake8", "pyproject.toml", "pytest.ini", "sub/.pytest.toml", "sub/Tox.INI"]


@pytest.mark.parametrize("name", SETTINGS_FILES)
@pytest.mark.parametrize("job", ["init", "list"])
def test_output_never_replaces_settings(project, job, name):
    before = project.write(name, "# mine\n").read_text()
    (project.root / "link.txt").symlink_to(name)
    for output in name, "link.txt", f"nowhere/../{name}", project.root / name:
        assert project.cli(job, "-o", output).refused("will not replace", "settings")
    assert project.read(name) == before


def test_output_never_replaces_what_a_settings_file_links_to(project):
    project.write("shared.txt", "[pytest]\n")
    (project.root / "pytest.ini").symlink_to("shared.txt")
    assert project.cli("init", "-o", "shared.txt").refused("will not replace")


@pytest.fixture
def saved(project):
    project.write("test_a.py", RIGHT)
    assert project.cli("list", "--format=json", "-o", "base.json").status == 0
    (project.root / "link.json").symlink_to("base.json")
    return project.read("base.json")


@pytest.mark.parametrize("output", ["./base.json", "link.json"])
@pytest.mark.parametrize(
    "command",
    [
        "diff base.json",
        "report --from snapshot base.json",
        "check --from snapshot link.json",
        "list --from snapshot base.json",
        "list --from snapshot base.json --format=json --where arch=dense",
    ],
)
def test_output_never_replaces_input(project, saved, command, output):
    assert project.cli(*command.split(), "-o", output).refused("will not replace", "this run reads")
    assert project.read("base.json") == saved


def test_output_never_replaces_a_listing(project):
    project.configure(TAXONOMY + "NAME_PATTERNS = ['(?P<note>.+)']")
    project.write("names.txt", "add\n")
    assert project.cli("list", "--from=names", "names.txt", "--format=json", "-o", "names.txt").refused("will not")


def test_output_never_replaces_standard_input(project, saved):
    result = project.run("sh", "-c", "e2e-coverage report --from snapshot -o base.json < base.json")
    assert result.refused("will not replace") and project.read("base.json") == saved


def test_output_replaces_an_old_result_and_list_merges_into_a_snapshot(project, saved):
    project.write("test_a.py", marked("test_b", arch="dense"))
    project.write("new.json", "old")
    assert project.cli("list", "--format=json", "-o", "new.json").status == 0
    assert project.cli("list", "--from=snapshot", "base.json", "new.json", "--format=json", "-obase.json").status == 0
    assert len(json.loads(project.read("base.json"))["tests"]) == 2


def test_output_never_replaces_what_the_taxonomy_reads(project):
    project.configure("import pathlib\nALLOWED_VALUES = {'arch': pathlib.Path('values.txt').read_text().split()}")
    project.write("values.txt", "moe")
    project.write("test_a.py", RIGHT)
    assert project.cli("list", "-o", "values.txt").refused("will not replace values.txt")
    assert project.read("values.txt") == "moe"


def test_what_a_worker_reads_is_recorded(project):
    files = [str(project.write(name, "data")) for name in ("a.yaml", "b.yaml")]
    with recording_reads(files[1]):
        assert list(map_in_processes(read_bytes, files, 2)) == [b"data", b"data"]
        with pytest.raises(UserError, match="this run reads"):
            refuse_to_replace(files[1])


@pytest.mark.skipif(sys.platform == "win32", reason="these signals cannot be handled there")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
class TestSignals:
    def test_the_file_that_is_being_written_goes(self, project, name):
        project.write("test_a.py", RIGHT)
        project.write("out/list.txt", "old")
        script = f"import os, signal\nsignal.signal(signal.{name}, signal.SIG_DFL)\n"
        script += f"os.fsync = lambda _: signal.raise_signal(signal.{name})\n"
        project.write("conftest.py", script)
        script += "from flake8_e2e_coverage._cli.main import main\nmain(['list', '-o', 'out/list.txt'])"
        assert project.python("-c", script).status == -signal.Signals[name]
        assert project.pytest("--e2e-coverage-json=out/run.json").status == -signal.Signals[name]
        assert os.listdir(project.root / "out") == ["list.txt"] and project.read("out/list.txt") == "old"

    def test_the_base_of_a_diff_goes(self, project, tmp_path, name):
        project.configure(TAXONOMY + f"import os, signal\nos.kill(os.getpid(), signal.{name})")
        project.write("test_a.py", RIGHT)
        project.commit()
        project.configure()
        (tmp_path / "temp").mkdir()
        # The tests themselves may run under nohup.
        restore = functools.partial(signal.signal, signal.Signals[name], signal.SIG_DFL)
        result = project.process("diff", "HEAD", env={"TMPDIR": tmp_path / "temp"}, preexec_fn=restore)
        assert result.status == -signal.Signals[name] and os.listdir(tmp_path / "temp") == []


@pytest.mark.parametrize("output", [".git/HEAD", ".git/index.lock", "link/config", ".gitignore", "../tree/.git"])
def test_output_never_goes_into_gits_own_files(project, output):
    project.write("test_a.py", RIGHT)
    project.write(".gitignore", "link")
    project.commit()
    project.git("worktree", "add", "-q", "../tree")
    (project.root / "link").symlink_to(".git")
    assert project.cli("list", "-o", output).refused("git's own")
    assert project.git("status", "--short") == project.git("status", "--short", cwd="../tree") == ""


WRITES = [
    "Path('made.json').write_text('base')",
    "open(Path(__file__).parent / 'build/deep/made.json', 'a').write('base')",
    "Path('build/new.json').touch()",
    "os.remove('build/deep/made.json')",
    "shutil.rmtree('build')",
    "os.rename('build', 'old'); Path('old/deep/made.json').write_text('base')",
    "Path('alias.json').write_text('base')",
    "subprocess.run('cat made.json && echo base | tee made.json build/deep/made.json', shell=True, check=True)",
]


def with_ignored_files(project, statement):
    """Commit a taxonomy that runs a statement, then take that out again. Return a way to read the user's files."""
    project.configure(f"{TAXONOMY}import os, shutil, subprocess\nfrom pathlib import Path\n{statement}")
    project.write("test_a.py", RIGHT)
    project.write(".gitignore", "made.json\nbuild\n")
    (project.root / "alias.json").symlink_to("made.json")
    project.commit()
    project.configure()
    project.write("made.json", "mine")
    project.write("build/deep/made.json", "mine")
    return lambda: {path: path.read_text() for path in project.root.rglob("*.json")}


@pytest.mark.parametrize("statement", WRITES)
def test_what_the_bases_taxonomy_writes_stays_in_its_checkout(project, statement):
    files = with_ignored_files(project, f"assert Path('made.json').read_text() == 'mine'\n{statement}")
    before = files()
    assert project.cli("diff", "HEAD").status == 0 and files() == before


def test_the_bases_taxonomy_may_not_write_to_the_work_tree_by_its_path(project):
    files = with_ignored_files(project, f"open({str(project.root / 'made.json')!r}, 'w')")
    before = files()
    assert project.cli("diff", "HEAD").refused("may not change the work tree") and files() == before


@pytest.mark.parametrize(
    "source",
    [
        "@pytest.mark.e2e_coverage(Arch='moe', **json.loads('{}'))\ndef test_a(): ...",
        "def covers(**more): return pytest.mark.e2e_coverage(Arch='moe', **more)\n@covers()\ndef test_a(): ...",
    ],
)
def test_no_keyword_is_renamed_beside_unreadable_arguments(project, source):
    project.write("test_a.py", f"import json, pytest\n{source}")
    assert "COV002" in project.cli("check", "--fix", "--unsafe-fixes").codes and "Arch=" in project.read("test_a.py")
