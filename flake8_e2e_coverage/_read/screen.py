"""Choosing the files that can have a finding, without parsing the rest.

A marker reaches a file either by being named in it or through a chain of imports from a module that names it. Every
link of such a chain has to spell the next module's name. So the search starts at the modules that name the marker, and
works back through the files that spell theirs.
"""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator

from .._files import is_inside
from .._taxonomy.schema import Taxonomy
from . import clues
from .bazel import is_build_file
from .disk import Disk
from .python import has_plain_sources

# Reading a file costs about a hundredth of parsing it. Past that, parsing all that was asked for is the cheaper way.
_OTHERS_PER_FILE = 100


def worth_parsing(files: Collection[str], taxonomy: Taxonomy, disk: Disk, needed: Callable[[str], bool]) -> set[str]:
    plain = has_plain_sources(taxonomy)
    chosen = {path for path in files if is_build_file(path) or needed(path) or (plain and disk.is_test_file(path))}
    if len(chosen) == len(files):
        return chosen
    bases = {base for folder in set(map(os.path.dirname, files)) for base in disk.search_path(folder)}
    modules = {path for path in files if not is_build_file(path)}
    for path in _importable(bases):
        modules.add(path)
        if len(modules) > _OTHERS_PER_FILE * (len(files) + 10):
            return set(files)
    return chosen | _reached(modules, taxonomy, disk).intersection(files)


def _importable(bases: Iterable[str]) -> Iterator[str]:
    pending = sorted(bases)
    seen = set(pending)
    while pending:
        folder = pending.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError:  # nothing can be imported from it either
            continue
        if any(entry.name == "pyvenv.cfg" for entry in entries) and folder not in bases:
            continue
        for entry in entries:
            if entry.name.endswith(".py"):
                yield entry.path
            elif entry.name.isidentifier() and entry.path not in seen and os.path.isdir(entry):
                seen.add(entry.path)
                # A link to a folder above it would never end.
                if not entry.is_symlink() or not is_inside(os.path.realpath(folder), os.path.realpath(entry)):
                    pending.append(entry.path)


def _reached(modules: Collection[str], taxonomy: Taxonomy, disk: Disk) -> set[str]:
    texts = {path: disk.text(path) for path in modules}
    # One that cannot be read is chosen too, so that this gets reported.
    reached = {path for path, text in texts.items() if text is None or clues.names_a_mark(text, taxonomy)}
    rest = {path: text for path, text in texts.items() if text}
    suppliers = {path for path in reached if _really_names_a_mark(path, taxonomy, disk)}
    while suppliers:
        rest = {path: text for path, text in rest.items() if path not in suppliers}
        suppliers = _importers(suppliers, rest)
        reached |= suppliers
    return reached


def _really_names_a_mark(path: str, taxonomy: Taxonomy, disk: Disk) -> bool:
    """A docstring or a hook that only talks about the marker supplies it to nobody."""
    source = disk.source(path)
    if source is None:
        return False
    lines = clues.Lines(source.text, clues.mark_names(source.text, taxonomy))
    pending: list[ast.AST] = [source.tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Attribute) and clues.names_a_mark("." + node.attr, taxonomy):
            return True
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "getattr":
            return True
        pending += (child for child in ast.iter_child_nodes(node) if lines.touch(child))
    return False


def _importers(suppliers: Collection[str], texts: dict[str, str]) -> set[str]:
    packages = [os.path.dirname(path) for path in suppliers if os.path.basename(path) == "__init__.py"]
    names = {os.path.basename(path).removesuffix(".py") for path in (*suppliers, *packages)} - {"__init__"}
    found = {path for path, text in texts.items() if _spells_any(text, names)}
    # `from . import x` does not spell its package.
    for package in packages:
        found.update(path for path, text in texts.items() if is_inside(path, package) and _RELATIVE.search(text))
    return found


def _spells_any(text: str, names: Collection[str]) -> bool:
    # With many names, one pass over the words beats a search for each.
    if len(names) > 40:
        return not set(_WORD.findall(text)).isdisjoint(names)
    return any(clues.word_at(text, index) == name for name in names for index in clues.occurrences(text, name))


_RELATIVE = re.compile(r"from[\s\\]*\.")
_WORD = re.compile(r"\w+")
