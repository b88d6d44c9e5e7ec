"""Looking through the whole project for uses of a name. Only a candidate for a finding sets this off."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterator

from .._support.paths import through_root
from .contents import Content
from .file import Source, Unparsable
from .files import Files
from .syntax import last_name

# What parts the names in "tests/cases.py::TestA" or "package.module.name".
_NAME_SEPARATORS = re.compile(r"[./\\:]+")


class Uses:
    """How some code uses names. Defining a name is no use of it."""

    def __init__(self, tree: ast.AST) -> None:
        self.called: set[str] = set()
        # Variables and attributes that are read but not called, and names that an import renames.
        self.read: set[str] = set()
        self.strings: set[str] = set()
        # The last part of each imported module's name, with the names that are taken from it.
        self.imported: dict[str, set[str]] = {}
        callees = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.Call):
                callees.add(node.func)
                self.called.add(last_name(node))
            elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load) and node not in callees:
                self.read.add(last_name(node))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self.strings.add(node.value)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self._note_import(node)

    def _note_import(self, statement: ast.Import | ast.ImportFrom) -> None:
        for alias in statement.names:
            self.imported.setdefault(alias.name.rpartition(".")[2], set())
            if alias.asname:
                self.read.add(alias.name)
            if isinstance(statement, ast.ImportFrom):
                self.imported.setdefault((statement.module or "").rpartition(".")[2], set()).add(alias.name)

    @functools.cached_property
    def _names_in_strings(self) -> set[str]:
        return {part for string in self.strings for part in _NAME_SEPARATORS.split(string)}

    def holds(self, name: str) -> bool:
        """Tell whether the code gets hold of an object in some way other than to call it."""
        return name in self.read or name in self._names_in_strings

    def spells(self, name: str) -> bool:
        return self.holds(name) or name in self.called or name in self.imported


class ProjectSearch:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._uses: dict[str, tuple[Content, Uses | None]] = {}

    def renew(self) -> None:
        """Look at the disk again at the next search. To watch every file of a project would slow each edit."""
        self._files = self._files.renewed()

    def uses_in_other_files(self, word: str, checked: Source) -> Iterator[Uses | None]:
        """Yield the uses in each other file that spells a word. None stands for one that cannot be parsed."""
        own = through_root(checked.path, self._files.root)
        for path, text in self.texts.items():
            if word in text and path != own:
                yield self._uses_in(path)

    def _uses_in(self, path: str) -> Uses | None:
        content = self._files.content(path)
        if path not in self._uses or self._uses[path][0] is not content:
            try:
                self._uses[path] = content, Uses(self._files.checked_source(path).tree)
            except Unparsable:
                self._uses[path] = content, None
        return self._uses[path][1]

    def is_spelt(self, name: str, but_in: str) -> bool:
        """Tell whether a name stands as a whole word in any file but one."""
        whole = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        return any(name in text and whole.search(text) for path, text in self.texts.items() if path != but_in)

    def unparsable_files_spell(self, *words: str) -> bool:
        paths = (path for path, text in self.texts.items() if all(word in text for word in words))
        return any(self._uses_in(path) is None for path in paths)

    @property
    def texts(self) -> dict[str, str]:
        return self._files.project_texts()
