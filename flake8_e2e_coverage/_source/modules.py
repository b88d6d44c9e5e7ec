"""Finding the project's modules by name, as an import under pytest would."""

from __future__ import annotations

import ast
import functools
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from .file import Unparsable, parse
from .files import Files
from .needs import Memo
from .syntax import bound_name

# The evaluator knows what these mean, so a project folder of the same name must not hide them.
_KNOWN = frozenset({"abc", "builtins", "dataclasses", "enum", "functools", "os", "pytest", "sys", "typing", "unittest"})
# What is known under this many search paths is kept. Files are checked folder by folder, so few are in use at a time.
MAX_SEARCH_PATHS = 4
# The functions that import the module that a string names.
MODULE_LOADERS = ("importorskip", "import_module")
# A module is searched again for each search path that finds other modules.
REMEMBERED_TEXTS = 4096
_IMPORT = re.compile(r"import\b(?:[\w.,* \t\f]|\\\n)*(?:\((?:#.*|[^)#])*\))?")
_FROM = re.compile(r".*\b(from\b(?:[\w. \t\f]|\\\n)*)$", re.DOTALL)
_QUOTED_NAME = "[\"'](\\w[\\w.]*)[\"']"


class Module(NamedTuple):
    """A module's file, unless it is a namespace package, and the folders of its submodules."""

    file: str
    folders: tuple[str, ...]


class Import(NamedTuple):
    """The dotted name that an import binds a name to. For ``import *``, that of the module."""

    parts: tuple[str, ...]
    # Where a relative import starts.
    folder: str = ""


class WrittenImport(NamedTuple):
    offset: int
    # The name that it binds. A star, and a call that loads a module, have none.
    name: str
    imported: Import
    is_star: bool = False


_TOP = Module("", ())
StandInTest = Callable[[Module | None, Module | None], bool]


class ModuleFinder:
    """Serves one search path at a time, and can move on to another that would have given the same answers."""

    def __init__(self, files: Files, search_path: tuple[str, ...]) -> None:
        self.files = files
        self.search_path = search_path
        self._top_level: dict[str, Module | None] = {}
        # The names for which `_top_level` may hold what an earlier search path found.
        self._stand_ins: set[str] = set()
        self._found = Memo(files.needs)
        self._real_path = functools.cache(os.path.realpath)
        self._submodule_names = functools.cache(self._list_submodule_names)
        self._find = functools.cache(self._find_in_folders)

    def move_to(self, search_path: tuple[str, ...], may_stand_in: StandInTest | None = None) -> bool:
        """Take another search path, unless it finds something else for a name that was looked up.

        A caller that cannot tell some modules apart says so with ``may_stand_in``, and keeps getting the first.
        """
        if search_path != self.search_path:
            # A name that is in no folder of either path is missing under both.
            present = set().union(*map(self._submodule_names, {*search_path, *self.search_path}), self._stand_ins)
            compared: set[str] = set()
            # Asking `may_stand_in` can look up more names.
            while names := (present & self._top_level.keys()) - compared:
                compared |= names
                for name in sorted(names):
                    known, found = self._top_level[name], self._find_top_level(name, search_path)
                    if found == known:
                        continue
                    if may_stand_in is None or not may_stand_in(known, found):
                        return False
                    self._stand_ins.add(name)
        self.search_path = search_path
        return True

    def along(self, parts: tuple[str, ...], folder: str = "") -> list[Module]:
        """Return the package that a dotted name starts from, then a module for each leading part that is one.

        A relative import starts from a folder.
        """
        return self._found.get((parts, folder), self._find_and_note, parts, folder)

    def _find_and_note(self, parts: tuple[str, ...], folder: str) -> list[Module]:
        found, needs = self._find_along(parts, folder), self.files.needs
        needs.add(need := needs.of(found[-1]))
        # Whether there is a top-level module is a need of the search path's.
        need.inner.update(needs.question("names", each) for module in found for each in module.folders)
        need.inner.update(needs.of(each.file) for each in found[-2:] if each.file)
        return found

    def submodule_files(self, package: Module, but: Collection[str] = ()) -> list[str]:
        packages = [package]
        seen = set()
        for current in packages:
            for folder in current.folders:
                self.files.needs.ask("names", folder)
                # Links to folders can form a loop.
                if (real := self._real_path(folder)) not in seen:
                    seen.add(real)
                    found = [
                        self._find(name, (folder,)) for name in sorted(self._submodule_names(folder).difference(but))
                    ]
                    packages += [module for module in found if module]
        return [each.file for each in packages[1:] if each.file]

    def _list_submodule_names(self, folder: str) -> set[str]:
        return {name.removesuffix(".py") for name in self.files.modules_in(folder)}

    def _find_along(self, parts: tuple[str, ...], folder: str) -> list[Module]:
        if folder:
            found = [self._package(folder)]
        elif first := self._top_level_module(parts[0]):
            found = [_TOP, first]
        else:
            return [_TOP]
        for part in parts[len(found) - 1 :]:
            module = self._find(part, found[-1].folders)
            if module is None:
                break
            found.append(module)
        return found

    def _top_level_module(self, name: str) -> Module | None:
        if name not in self._top_level:
            self._top_level[name] = self._find_top_level(name, self.search_path)
        return self._top_level[name]

    def _find_top_level(self, name: str, search_path: tuple[str, ...]) -> Module | None:
        if name in _KNOWN:
            return None
        if name in sys.stdlib_module_names:  # only what pytest puts first on the path can hide it
            return self._find(name, search_path[:1])
        return self._find(name, search_path) or self._only_package_in_a_folder(name)

    def _only_package_in_a_folder(self, name: str) -> Module | None:
        """Find ``python/NAME``. A project with much C++ keeps its package there, and installs it from there."""
        found = self.files.packages_in_folders().get(name, ())
        return self._package(found[0]) if len(found) == 1 else None

    def _find_in_folders(self, name: str, folders: tuple[str, ...]) -> Module | None:
        portions: list[str] = []
        for folder in folders:
            modules = self.files.modules_in(folder)
            if modules.get(name) == "folder":
                package = self._package(os.path.join(folder, name))
                if package.file:
                    return package
                portions += package.folders
            if modules.get(name + ".py") == "file":
                return Module(os.path.join(folder, name + ".py"), ())
        return Module("", tuple(portions)) if portions else None

    def _package(self, folder: str) -> Module:
        has_file = self.files.has_module(folder, "__init__.py")
        return Module(os.path.join(folder, "__init__.py") if has_file else "", (folder,))


def imported_by(alias: ast.alias, statement: ast.stmt, path: str) -> Import:
    """Return what one name of an import statement brings into the file at a path."""
    if not isinstance(statement, ast.ImportFrom):
        parts = alias.name.split(".")
        return Import(tuple(parts if alias.asname else parts[:1]))  # `import a.b` binds `a`
    for _ in range(statement.level):
        path = os.path.dirname(path)
    parts = [*(statement.module or "").split("."), alias.name]
    return Import(tuple(part for part in parts if part not in ("", "*")), path if statement.level else "")


@functools.lru_cache(maxsize=REMEMBERED_TEXTS)
def possible_imports(text: str, path: str) -> list[WrittenImport]:
    """Return every import in a text. Only they are parsed, so one in a comment counts too."""
    found = []
    offset = text.find("import")
    while offset >= 0:
        for statement in _statements_at(text, offset):
            found += [
                WrittenImport(offset, bound_name(each), imported_by(each, statement, path), each.name == "*")
                for each in statement.names
            ]
        offset = text.find("import", offset + 1)
    return found + [WrittenImport(offset, "", Import(tuple(name.split(".")))) for offset, name in _loaded_names(text)]


def _loaded_names(text: str) -> Iterator[tuple[int, str]]:
    """Yield the literals that are given to a loader, themselves or by a variable, each after its offset."""
    loaders = [loader for loader in MODULE_LOADERS if loader in text]
    aliases = [each for loader in loaders for each in re.findall(rf"{loader}\s+as\s+(\w+)", text)]
    for loader in [*loaders, *aliases]:
        for call in re.finditer(rf"{loader}\((?:\s|#.*\n)*(?:\w+\s*=\s*)?(?:{_QUOTED_NAME}|(\w+))", text):
            assigned = re.finditer(rf"{call[2]}\b[^=\n]*=\s*{_QUOTED_NAME}", text) if call[2] else [call]
            yield from ((each.start(1), each[1]) for each in assigned)


def _statements_at(text: str, offset: int) -> list[ast.Import | ast.ImportFrom]:
    names = _IMPORT.match(text, offset)
    if names is None:
        return []
    start = text.rfind("\n", 0, offset)
    while start > 0 and text[start - 1] == "\\":
        start = text.rfind("\n", 0, start)
    source = _FROM.match(text, start + 1, offset)
    if source is None:
        return _parse_import(names[0])
    # In a comment a backslash joins no lines, so a `from` on an earlier line may not belong to it.
    return _parse_import(source[1] + names[0]) + (_parse_import(names[0]) if "\n" in source[1] else [])


@functools.lru_cache(maxsize=REMEMBERED_TEXTS)
def _parse_import(text: str) -> list[ast.Import | ast.ImportFrom]:
    try:
        return [each for each in parse(text).body if isinstance(each, ast.Import | ast.ImportFrom)]
    except Unparsable:  # prose
        return []
