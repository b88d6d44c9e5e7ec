"""Opening a project and reading it with no front end."""

import pytest
from support import marked

from flake8_e2e_coverage._engine.inputs import Inputs, read_tests
from flake8_e2e_coverage._engine.workspace import Options, WorkspaceLoader, find_settings
from flake8_e2e_coverage._support.errors import NotConfigured


class RecordedFeedback:
    def __init__(self):
        self.notes, self.totals = [], []

    def note(self, text):
        self.notes.append(text)

    def with_progress(self, results, total):
        self.totals.append(total)
        return iter(results)


def loader_for(*folders):
    return WorkspaceLoader(find_settings(Options(), [str(folder) for folder in folders]))


def test_the_first_folder_with_a_taxonomy_gives_the_settings(project):
    outside = project.root.parent
    assert loader_for(outside, project.root).open([str(project.root)]).root == str(project.root)
    with pytest.raises(NotConfigured):
        loader_for(outside).open([str(project.root)])


def test_a_taxonomy_runs_again_only_after_an_edit(project):
    loader, folders = loader_for(project.root), [str(project.root)]
    assert loader.open(folders) is loader.open(folders)
    project.write("taxonomy.py", "ALLOWED_VALUES = {'os': ['linux']}")
    loader.forget_changed()
    assert list(loader.open(folders).taxonomy.dimensions) == ["os"]


def test_notes_and_progress_go_to_the_caller_and_nothing_is_printed(project, capfd):
    paths = [str(project.write("test_a.py", marked(arch="moe"))), str(project.write("names.txt", "a"))]
    feedback = RecordedFeedback()
    snapshot, files = read_tests(Inputs(paths), loader_for(project.root).open([str(project.root)]), feedback)
    assert [case.id for case in snapshot.cases] == ["test_a.py::test_a"] and files == paths[:1]
    (note,) = feedback.notes
    assert "names.txt is skipped" in note and feedback.totals == [1]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "text"), [("ci/a.sh", "pytest -k b"), ("ci/b.sh", "pytest"), ("pytest.ini", "[pytest]")]
)
def test_a_taxonomy_runs_again_after_an_edit_to_what_its_jobs_were_read_from(scratch, name, text):
    scratch.configure("CI_FILES = ['ci/*.sh']").write("ci/a.sh", "pytest")
    folders = [str(scratch.root)]
    loader = WorkspaceLoader(find_settings(Options(use_cache=True), folders))
    first = loader.open(folders)
    scratch.write("README", "")
    loader.forget_changed()
    assert loader.open(folders) is first
    scratch.write(name, text)
    loader.forget_changed()
    assert loader.open(folders) is not first
