"""What all Python files of one run are read with."""

from __future__ import annotations

import functools
import os
import weakref
from typing import TYPE_CHECKING

from ..._infer import Evaluator, Evaluators, Scope, Watch
from ..._source.files import Files
from ..._source.label_search import LabelSearch, LabelSearches
from ..._source.references import ProjectSearch
from ..._taxonomy.schema import Taxonomy

if TYPE_CHECKING:
    from .fixtures import Provider


class PythonReader:
    def __init__(self, taxonomy: Taxonomy, files: Files) -> None:
        self.taxonomy = taxonomy
        self.files = files
        self.evaluators = Evaluators(files, Watch(taxonomy.marker, taxonomy.watched, taxonomy.gates))
        # The fixtures of conftests and plugins, kept for as long as the evaluator that read them.
        self.providers: weakref.WeakKeyDictionary[Evaluator, dict[Scope, Provider]] = weakref.WeakKeyDictionary()
        self.project = ProjectSearch(files)
        # Tells whether a rule can find fault with a mark of this name.
        self.is_checked = functools.cache(taxonomy.is_about)
        self._searches = LabelSearches(files, self._is_label)

    def matters(self, mark: str) -> bool:
        """Tell whether doubt about a mark of this name makes a test inexact."""
        return self._is_label(mark) or (mark == "skipif" and bool(self.taxonomy.gates))

    def _is_label(self, mark: str) -> bool:
        return self.is_checked(mark) or mark in self.taxonomy.job_marks

    def label_search(self, path: str) -> LabelSearch:
        return self._searches.for_folder(os.path.dirname(path))

    def may_declare_marks(self, path: str, text: str) -> bool:
        """Tell, without parsing it, whether a file can hold a mark that the rules check."""
        return not self.files.shortcuts.unlabelled_files or self.label_search(path).may_have_label(path, text)
