"""Proving from text alone that a file, or a statement, has no label in it.

A label is a pytest mark whose name the caller cares about. It can start only where a file says ``pytest``, and gets
from there to other files only by imports, and to other statements only by names.
"""

from __future__ import annotations

import ast
import copy
import functools
import keyword
import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .._support.graphs import leads_to
from .file import Source, Unparsable, parse
from .files import Files
from .modules import (
    MAX_SEARCH_PATHS,
    MODULE_LOADERS,
    REMEMBERED_TEXTS,
    Import,
    Module,
    ModuleFinder,
    WrittenImport,
    possible_imports,
)
from .needs import Need
from .syntax import Body, Function, first_line, last_line
from .words import any_between, line_numbers, normalized, searchable, words_by_line

# A package that is handed around may be asked for any submodule. If its own tests counted, all that uses the package
# would seem to have labels. They are left out, and code that does ask for them is searched like code that says pytest.
_OWN_TESTS = ("tests", "conftest")
SPELT_NAMES = ("pytest", *_OWN_TESTS)
_PYTEST = re.compile(r"pytest\b")
# One pattern for both would be ten times slower.
_OWN_TESTS_WORDS = [re.compile(rf"{word}\b(?![\w.]* import\b)") for word in _OWN_TESTS]
_ATTRIBUTE = re.compile(r"\.(\w+)(?:\.(\w+))?")
_IMPORTED_NAMES = re.compile(r" import\b *(\((?:#.*|[^)#])*\)|(?:\\\n|.)*)")
_LINE_END = re.compile(r"[ \t]*[#\n]")
# What stands before a name that is part of a longer one, or of an import.
_NO_USE = re.compile(r"(?:\w|\bimport |\bas |\nfrom )\Z")
# A quote, or another word.
_BEFORE_NAME = re.compile(r"""(?:[.'"`]|(?<![\w.])([A-Za-z]+) +)\Z""")
_AFTER_NAME = re.compile(r"""[\w.]+(?:['"`]| +([A-Za-z]\w*))""")
_NEARBY = 20
_KEYWORDS = frozenset({*keyword.kwlist, "match", "case", "type"})


class _Export(NamedTuple):
    """What can come out of a module: its own values, or what it has imported under a name, or with a star both."""

    file: str
    name: str = ""
    # With these it stands for all the submodules of a package, which many modules may take.
    folders: tuple[str, ...] = ()


class LabelSearches:
    """Keeps one search for all the folders in which imports lead to the same labels."""

    def __init__(self, files: Files, is_label: Callable[[str], bool]) -> None:
        self._files = files
        self._makers = LabelMakers(files, is_label)
        self._searches: list[LabelSearch] = []

    def for_folder(self, folder: str) -> LabelSearch:
        search_path = self._files.search_path(folder)
        for search in self._searches:
            if search.move_to(search_path):
                return search
        search = LabelSearch(ModuleFinder(self._files, search_path), self._makers)
        self._searches = [search, *self._searches][:MAX_SEARCH_PATHS]
        return search


class LabelSearch:
    def __init__(self, finder: ModuleFinder, makers: LabelMakers) -> None:
        self.finder = finder
        self.makers = makers
        # For each module, whether a label can come out of it.
        self._known: dict[_Export, bool] = {}
        self._needs = finder.files.needs
        # What it took to show that this search may serve the present search path.
        self._move = Need()
        self._imported_by = functools.cache(self._list_imported)
        self._package_has_label = self._needs.cached(self._search_package)
        self._imported_names = functools.cache(self._list_imported_names)
        self._behind = self._needs.cached(self._list_behind)

    def move_to(self, search_path: tuple[str, ...]) -> bool:
        if search_path != self.finder.search_path:
            with self._needs.under() as need:
                if not self.finder.move_to(search_path, self._are_without_labels):
                    return False
            self._move = need
        return True

    def may_have_label(self, path: str, text: str) -> bool:
        text = searchable(text)
        if next(self.makers.made_in(text), None) is not None:
            return True
        return any(self.may_bring_label(each, path, text) for each in possible_imports(text, path))

    def may_bring_label(self, written: WrittenImport, path: str, text: str) -> bool:
        """Tell whether a label may come by one import of a file, which has this searchable text."""
        self._needs.add(self._move)
        for reach in self._used_by(written, text):
            with self._needs.under() as need:
                search = functools.partial(self._leads_to_label, reach)
                if self.finder.files.keep(reach, os.path.dirname(path), search):
                    return True  # that only has more of the file read, so no result rests on it
            self._needs.add(need)
        return False

    def _are_without_labels(self, *modules: Module | None) -> bool:
        """Tell whether nothing in these modules leads to a label. It is then all one which of them an import finds."""
        return not any(self._package_has_label(module) for module in modules if module)

    def _search_package(self, module: Module) -> bool:
        files = [module.file, *self.finder.submodule_files(module)]
        return any(self._leads_to_label(_Export(file, "*")) for file in files if file)

    def _leads_to_label(self, reach: _Export) -> bool:
        self._needs.current.inner.update([self._needs.of((self, reach)), self._move])
        if reach not in self._known:
            with self._needs.under():
                leads_to(reach, self._may_make_label, self._imported_by, self._known)
        return self._known[reach]

    def _may_make_label(self, module: _Export) -> bool:
        if not module.file:
            return False
        self._needs.of((self, module)).inner.add(self._needs.question("text", module.file))
        return self.makers.may_make_label(module.file)

    def _list_imported(self, module: _Export) -> list[_Export]:
        with self._needs.under(self._needs.of((self, module))) as need:
            found = self._find_imported(module)
        need.inner.update(self._needs.of((self, each)) for each in found)
        return found

    def _find_imported(self, module: _Export) -> list[_Export]:
        file, wanted, folders = module
        if folders:
            return [_Export(each, "*") for each in self.finder.submodule_files(Module("", folders), _OWN_TESTS)]
        text = self._text(file)
        if not wanted:
            imports = possible_imports(text, file)
            return list(dict.fromkeys(reach for each in imports for reach in self._used_by(each, text)))
        # Whoever takes a package from here may ask it for any submodule.
        passed_on = [each.imported for each in possible_imports(text, file) if wanted in ("*", each.name)]
        return [_Export(file), *(reach for imported in passed_on for reach in self._behind(imported))]

    def _text(self, file: str) -> str:
        return searchable(self.finder.files.text(file) or "")

    def _used_by(self, written: WrittenImport, text: str) -> list[_Export]:
        """Return what a text may take from the project's modules by one import."""
        _, name, imported, _ = written
        uses = [imported]
        if name and self._is_module(imported):
            taken = dict.fromkeys(use.attributes for use in uses_of(name, text))
            uses = [Import(imported.parts + each, imported.folder) for each in taken]
        return [reach for use in uses for reach in self._behind(use)]

    def _is_module(self, imported: Import) -> bool:
        return len(self.finder.along(*imported)) > len(imported.parts)

    def _list_behind(self, imported: Import) -> list[_Export]:
        modules = self.finder.along(*imported)
        if self._is_module(imported):
            own = [_Export(each.file, "*") for each in modules[-2:] if each.file]
            return [*own, _Export("", "", modules[-1].folders)] if modules[-1].folders else own
        file, name = modules[-1].file, imported.parts[len(modules) - 1]
        if not file:
            return []
        return [_Export(file, name if name in self._imported_names(file) else "")]

    def _list_imported_names(self, file: str) -> set[str]:
        return {each.name for each in possible_imports(self._text(file), file)}


class Use(NamedTuple):
    """``name.a.b(...)`` has the attributes ``("a", "b")``, and is called."""

    attributes: tuple[str, ...]
    is_called: bool


@functools.lru_cache(maxsize=REMEMBERED_TEXTS)
def uses_of(name: str, text: str) -> dict[Use, list[int]]:
    """Return each way in which a text may use an imported name, with the offsets at which it does."""
    by_spelling: dict[str, list[int]] = {}
    for match in re.finditer(rf"{name}\b(?<!\w{name})(?:\s*\.[^\W\d]\w*)*\(?", text):
        offsets = by_spelling.setdefault(match[0], [])
        if offsets or _may_be_variable(text, match.start()):
            offsets.append(match.start())
    found: dict[Use, list[int]] = {}
    for spelling, offsets in by_spelling.items():
        if offsets:
            attributes = tuple(part.strip() for part in spelling.removesuffix("(").split(".")[1:])
            found.setdefault(Use(attributes, spelling.endswith("(")), []).extend(offsets)
    return found


def forget_texts() -> None:
    """Let go of what is remembered by a file's whole text. In an editor each keystroke makes a new one."""
    for remembering in uses_of, possible_imports, normalized:
        remembering.cache_clear()


def _may_be_variable(text: str, offset: int) -> bool:
    """Judge by what stands beside a dotted name. A module that is only talked about would draw in all its imports."""
    start = max(offset - _NEARBY, 0)
    beside = _BEFORE_NAME.search(text, start, offset), _AFTER_NAME.match(text, offset)
    return not _NO_USE.search(text, start, offset) and all(match[1] in _KEYWORDS for match in beside if match)


class LabelledLines:
    """Tells which lines of a module, or of a function in it, may have to do with a label.

    ``entries`` are the lines on which a label may be made or imported. None stands for all.
    """

    def __init__(self, source: Source, entries: list[int] | None) -> None:
        self._source = source
        self._entries = entries
        self._words = words_by_line(searchable(source.text)) if entries else []
        # The names that may hold a label, for the module and for each function around these lines.
        self._carriers: list[set[str]] = []
        self._add_carriers(source.tree)

    def inside(self, function: Function) -> LabelledLines:
        inner = copy.copy(self)
        inner._add_carriers(function)
        return inner

    def touch(self, first: int, last: int) -> bool:
        if self._entries is None or any_between(self._entries, first, last):
            return True
        words = self._words[first - 1 : last]
        return not all(all(map(carriers.isdisjoint, words)) for carriers in self._carriers if carriers)

    def _add_carriers(self, outermost: Body) -> None:
        """A name carries a label if a statement that binds or changes it has to do with one."""
        if not self._entries:
            return
        pending: list[tuple[str, ast.stmt]] = []
        bodies = [outermost]
        for body in bodies:
            bindings = self._source.bindings(body)
            bodies += [inner for inner in bindings.definitions if isinstance(inner, ast.ClassDef)]
            for name, events in bindings.events.items():
                pending += [(name, event.step.statement) for event in events]
        carriers: set[str] = set()
        self._carriers = [*self._carriers, carriers]
        count = -1
        while count < len(carriers):
            count = len(carriers)
            for name, statement in pending:
                if name not in carriers and self.touch(first_line(statement), last_line(statement)):
                    carriers.add(name)


class LabelMakers:
    def __init__(self, files: Files, is_label: Callable[[str], bool]) -> None:
        self._files = files
        self._is_label = is_label
        self.may_make_label = functools.cache(self._may_make_label)

    def made_in(self, text: str) -> Iterator[int]:
        """Yield the offsets in a searchable text."""
        for match in _PYTEST.finditer(text):
            if not self._is_harmless(match):
                yield match.start()
        for match in (each for word in _OWN_TESTS_WORDS for each in word.finditer(text)):
            if _may_be_attribute(text, match.start()):
                yield match.start()

    def _is_harmless(self, use: re.Match[str]) -> bool:
        """Tell whether one occurrence of the word ``pytest`` surely leads to no label. Any other may be an alias."""
        text, (start, end) = use.string, use.span()
        if attribute := _ATTRIBUTE.match(text, end):  # pytest.raises, pytest.mark.other
            return attribute[1] != "mark" or (bool(attribute[2]) and not self._is_label(attribute[2]))
        if imported := _IMPORTED_NAMES.match(text, end):  # from pytest import fixture
            return "mark" not in imported[1] and "*" not in imported[1]
        return text.endswith("import ", 0, start) and bool(_LINE_END.match(text, end))

    def _may_make_label(self, path: str) -> bool:
        text = self._files.text(path)
        if text is None:
            return True
        text = searchable(text)
        try:
            may_start_label = functools.partial(
                _may_start_label, has_loader=any(each in text for each in MODULE_LOADERS)
            )
            return _has_node_on(line_numbers(self.made_in(text), text), text, may_start_label)
        except Unparsable:
            return True


def _may_be_attribute(text: str, offset: int) -> bool:
    """The dot may be on an earlier line, even before a comment."""
    line_start = text.rfind("\n", 0, offset) + 1
    if before := text[line_start:offset].rstrip():
        return before.endswith(".")
    return True


def _may_start_label(node: ast.AST, *, has_loader: bool) -> bool:
    if isinstance(node, ast.Constant):  # as a rule it is in a list of requirements
        return has_loader and node.value == "pytest"
    if isinstance(node, ast.Attribute):
        return node.attr in SPELT_NAMES
    return any(value == "pytest" for _, value in ast.iter_fields(node))


def _has_node_on(lines: list[int], text: str, is_wanted: Callable[[ast.AST], bool]) -> bool:
    """Tell a word in the code from one in a comment or a string. To parse one file can spare all that import it."""
    pending: list[ast.AST] = [parse(text)] if lines else []
    while pending:
        node = pending.pop()
        if is_on(lines, node):
            if is_wanted(node):
                return True
            pending += ast.iter_child_nodes(node)
    return False


def is_on(lines: list[int], node: ast.AST) -> bool:
    """Tell whether a node may reach one of some lines."""
    if isinstance(node, ast.stmt):
        return any_between(lines, first_line(node), last_line(node))
    return not isinstance(node, ast.expr) or any_between(lines, node.lineno, last_line(node))
