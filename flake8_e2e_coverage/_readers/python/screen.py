"""Choosing the files that can have a finding, without parsing the rest.

A marker reaches a file either by being named in it or through a chain of imports from a module that names it. Every
link of such a chain has to spell the next module's name. So the search starts at the modules that name the marker, and
works back through the files that spell theirs.
"""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from ..._infer import clues
from ..._source.file import is_build_file
from ..._source.files import Files, package_base
from ..._support.paths import is_inside
from ..._taxonomy.schema import Taxonomy

# Reading a file costs about a hundredth of parsing it. Past that, parsing all that was asked for is the cheaper way.
_OTHERS_PER_FILE = 100
_RELATIVE = re.compile(r"from[\s\\]*\.")
_WORD = re.compile(r"\w+")
_MODULE_BEFORE = re.compile(r"\s*(?:from|import) (\w[\w.]*)\.")


def worth_parsing(files: Collection[str], taxonomy: Taxonomy, disk: Files, needed: Callable[[str], bool]) -> set[str]:
    plain = taxonomy.has_plain_sources
    chosen = {path for path in files if is_build_file(path) or needed(path) or (plain and disk.is_test_file(path))}
    modules = {path for path in files if not is_build_file(path)}
    if len(chosen) == len(files):
        return chosen
    for path in _importable(_bases(modules, disk)):
        modules.add(path)
        if len(modules) > _OTHERS_PER_FILE * (len(files) + 10):
            return set(files)
    return chosen | _reached(modules, taxonomy, disk).intersection(files)


def _bases(files: Iterable[str], disk: Files) -> set[str]:
    """Return all folders of the files' search paths. Asking for each path would cost more, and add none."""
    folders = set(map(os.path.dirname, files))
    bases = {disk.root, package_base(disk.root)}
    for folder in folders:
        bases.update(disk.pytest(folder).pythonpath)
        if not is_inside(folder, disk.root):
            bases.update(disk.search_path(folder))
        while folder not in bases and is_inside(folder, disk.root):
            bases.add(folder)
            folder = os.path.dirname(folder)
    return bases


def _importable(bases: Collection[str]) -> Iterator[str]:
    pending = list(bases)
    seen = set(bases)
    while pending:
        folder = pending.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError:  # nothing can be imported from it either
            continue
        if folder not in bases and any(entry.name == "pyvenv.cfg" for entry in entries):
            continue
        for entry in entries:
            if entry.name.endswith(".py"):
                yield entry.path
            elif entry.name.isidentifier() and entry.path not in seen and os.path.isdir(entry):
                seen.add(entry.path)
                # A link to a folder above it would never end.
                if not entry.is_symlink() or not is_inside(os.path.realpath(folder), os.path.realpath(entry)):
                    pending.append(entry.path)


def _reached(modules: Collection[str], taxonomy: Taxonomy, disk: Files) -> set[str]:
    texts = {path: text for path in modules if (text := disk.text(path)) is not None}
    # One that cannot be read is chosen too, so that this gets reported.
    reached = set(modules) - texts.keys()
    suppliers = set()
    for path, text in texts.items():
        if offsets := list(clues.mark_names(text, taxonomy)):
            reached.add(path)
            if _supplies(path, text, offsets, taxonomy, disk):
                suppliers.add(path)
    while suppliers:
        texts = {path: text for path, text in texts.items() if path not in suppliers}
        suppliers = _importers(suppliers, texts)
        reached |= suppliers
    return reached


def _supplies(path: str, text: str, offsets: list[int], taxonomy: Taxonomy, disk: Files) -> bool:
    """Tell whether importing a module that names the marker can lead to a finding.

    A docstring supplies nothing. Nor does a decorator, unless ``REQUIRES`` judges the tests that inherit it.
    """
    in_decorators = all(clues.line_before(text, offset).lstrip().startswith("@") for offset in offsets)
    if in_decorators:
        return bool(taxonomy.requires)
    source = disk.source(path)
    lines = clues.Lines(text, offsets)
    pending: list[ast.AST] = [source.tree] if source else []
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Attribute) and clues.names_a_mark(node.attr, taxonomy):
            return True
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "getattr":
            return True
        left_out = () if taxonomy.requires else getattr(node, "decorator_list", ())
        pending += (child for child in ast.iter_child_nodes(node) if lines.touch(child) and child not in left_out)
    return False


def _importers(suppliers: Collection[str], texts: Mapping[str, str]) -> set[str]:
    packages = [os.path.dirname(path) for path in suppliers if os.path.basename(path) == "__init__.py"]
    folders_by_name: dict[str, set[str]] = {}
    for stem in (*packages, *(path.removesuffix(".py") for path in suppliers)):
        folder, name = os.path.split(stem)
        folders_by_name.setdefault(name, set()).add(folder)
    folders_by_name.pop("__init__", None)
    found = {path for path, text in texts.items() if _spells_any(text, folders_by_name)}
    # `from . import x` does not spell its package.
    for package in packages:
        found.update(path for path, text in texts.items() if is_inside(path, package) and _RELATIVE.search(text))
    return found


def _spells_any(text: str, folders_by_name: Mapping[str, Collection[str]]) -> bool:
    # With many names, one pass over the words beats a search for each.
    names = folders_by_name.keys() & _WORD.findall(text) if len(folders_by_name) > 40 else folders_by_name.keys()
    return any(
        clues.word_at(text, index) == name and _may_import(text, index, folders_by_name[name])
        for name in names
        for index in clues.occurrences(text, name)
    )


def _may_import(text: str, index: int, folders: Collection[str]) -> bool:
    """Tell whether the word at an index may stand for a module of that name in one of the folders."""
    before = clues.line_before(text, index)
    if package := _MODULE_BEFORE.fullmatch(before):
        return any(folder.endswith(os.sep + package[1].replace(".", os.sep)) for folder in folders)
    if before.rstrip().endswith(".") or "import" in before or "from" in before:
        return True
    # What is left is a name among others, on a later line of an import.
    return all(word.isidentifier() for word in before.replace(",", " ").split()) and "import" in text[:index]
