"""Reading the Python files of one run."""

from __future__ import annotations

import functools
import os

from ..._config.pytest_settings import mark_names
from ..._infer import Evaluator, Evaluators, Watch
from ..._model.declarations import Reading
from ..._source.file import Source
from ..._source.files import Files
from ..._source.label_search import LabelSearch, LabelSearches
from ..._source.references import ProjectSearch, Uses
from ..._taxonomy.schema import Taxonomy
from .dead_labels import DeadLabelFinder
from .declarations import declared_marks
from .ignored import Skipping

_REGISTER = "addinivalue_line"


class PythonReader:
    def __init__(self, taxonomy: Taxonomy, files: Files) -> None:
        self.taxonomy = taxonomy
        self.files = files
        self.evaluators = Evaluators(files, Watch(taxonomy.marker, taxonomy.watched, taxonomy.gates))
        self.project = ProjectSearch(files)
        # Tells whether a rule can find fault with a mark of this name.
        self.is_checked = functools.cache(taxonomy.is_about)
        self._searches = LabelSearches(files, self.is_label)
        self.skipping = Skipping(self)

    def matters(self, mark: str) -> bool:
        """Tell whether doubt about a mark of this name can make a test inexact."""
        return self.is_label(mark) or self.taxonomy.selects_by(mark)

    def is_label(self, mark: str) -> bool:
        """Tell whether a mark of this name can give a test a value."""
        return self.is_checked(mark) or (mark == "skipif" and bool(self.taxonomy.gates))

    def label_search(self, path: str) -> LabelSearch:
        return self._searches.for_folder(os.path.dirname(path))

    def may_declare_marks(self, path: str, text: str) -> bool:
        """Tell, without parsing it, whether a file can hold a mark that the rules check."""
        return not self.files.shortcuts.unlabelled_files or self.label_search(path).may_have_label(path, text)


class RegisteredMarks:
    """Those in pytest's settings and in calls of ``addinivalue_line``. Ask only about a name that looks misspelt."""

    def __init__(self, reader: PythonReader, source: Source) -> None:
        self._reader = reader
        self._source = source

    def __contains__(self, name: object) -> bool:
        if name in self._reader.files.pytest(os.path.dirname(self._source.path)).markers or name in self._in_code:
            return True
        return self._reader.project.unparsable_files_spell(_REGISTER, str(name))

    @functools.cached_property
    def _in_code(self) -> frozenset[str]:
        """The lines may come from a list or a loop, so every string in a file that registers marks counts."""
        files = list(self._reader.project.uses_in_other_files(_REGISTER, self._source))
        if self._source.may_contain(_REGISTER):
            files.append(Uses(self._source.tree))
        return mark_names(line for uses in files if uses and _REGISTER in uses.called for line in uses.strings)


def read_marks(reader: PythonReader, evaluator: Evaluator, *, is_named: bool) -> Reading:
    """Read what a file declares. ``is_named`` says that pytest may be given the file, whatever it is called."""
    dead = DeadLabelFinder(reader, evaluator, is_named=is_named)
    marks = declared_marks(reader, evaluator, dead)
    return Reading(marks, registered=RegisteredMarks(reader, evaluator.source), dead_labels=dead.found())
