"""What all Python files of one run are read with."""

from __future__ import annotations

import functools
import os

from ..._infer import Evaluators, Watch
from ..._source.files import Files
from ..._source.label_search import LabelSearch, LabelSearches
from ..._taxonomy.schema import Taxonomy


class PythonReader:
    def __init__(self, taxonomy: Taxonomy, files: Files) -> None:
        self.taxonomy = taxonomy
        self.files = files
        self.evaluators = Evaluators(files, Watch(taxonomy.marker, taxonomy.watched, taxonomy.gates))
        self.is_checked = functools.cache(self._is_checked)
        self._searches = LabelSearches(files, self.is_checked)

    def _is_checked(self, mark: str) -> bool:
        """Tell whether a rule can find fault with a mark of this name."""
        return mark in self.taxonomy.watched or self.taxonomy.misspells_marker(mark)

    def matters(self, mark: str) -> bool:
        """Tell whether doubt about a mark of this name makes a test inexact."""
        return True

    def label_search(self, path: str) -> LabelSearch:
        return self._searches.for_folder(os.path.dirname(path))

    def may_declare_marks(self, path: str, text: str) -> bool:
        """Tell, without parsing it, whether a file can hold a mark that the rules check."""
        return not self.files.shortcuts.unlabelled_files or self.label_search(path).may_have_label(path, text)
