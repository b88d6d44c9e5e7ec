"""The view from one checked file: what its imports lead to, and how much folding it may still do."""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import TypeVar

from .._model.declarations import Pair
from .._source.file import Source
from .._source.files import Files, Module, package_base
from .._taxonomy.schema import Taxonomy
from . import clues
from .scope import Context, Scope
from .values import Defined, Origin, Ref, Unknown, Value, moved

T = TypeVar("T")
U = TypeVar("U")

# Steps for one declaration and for a whole file, beyond what its length earns. A step folds a node or builds an item.
STEPS = 200_000
FILE_STEPS = 1_000_000
# The reader knows what these mean, so a project folder of the same name must not hide them.
_KNOWN = frozenset({"abc", "builtins", "dataclasses", "enum", "functools", "os", "pytest", "sys", "typing", "unittest"})
_SMALL = 20_000  # characters
_PYTEST_NAMES = ("mark", "param", "fixture", "skip")


class OverBudget(Exception):
    pass


class Evaluator:
    def __init__(self, source: Source, taxonomy: Taxonomy, disk: Files) -> None:
        self.source = source
        self.taxonomy = taxonomy
        self.disk = disk
        self.pytest = disk.pytest(os.path.dirname(source.path))
        self.opened: list[Scope] = []
        self.top = Scope(self, source, source.tree)
        self.probes: dict[str, set[Pair]] = {}
        for name, dimension in taxonomy.of("gate").items():
            for value, functions in dimension.probes.items():
                for function in functions:
                    self.probes.setdefault(function, set()).add((name, value))
        # Results that other modules keep for the length of this view, by what they are and the node they are about.
        self.memo: dict[tuple[str, object], object] = {}
        self.depth = 0
        # The calls that were found to make a watched mark and nothing else.
        self.mark_calls: set[ast.Call] = set()
        self._scopes: dict[str, Scope | None] = {source.path: self.top}
        self._modules: dict[tuple[tuple[str, ...], str], list[Module]] = {}
        self._left = FILE_STEPS + 4 * len(source.text)
        self._floor: int | None = None

    def close(self) -> None:
        """Break the circles between scopes and values, so that the tree is freed at once and not by the collector."""
        for scope in self.opened:
            vars(scope).clear()
        vars(self).clear()

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._floor is not None and self._left < self._floor:
            raise OverBudget

    def within_budget(self, work: Callable[[], T], otherwise: U) -> T | U:
        """Do some folding within the budget.

        Work inside other work gets half of what is left, so that one runaway value does not cost the marker around
        it. When the file's budget is gone, there is still enough for a literal marker.
        """
        outer = self._floor
        if outer is None:
            self._floor = self._left - (STEPS + 2 * len(self.source.text) if self._left > 0 else 1000)
        else:
            self._floor = (self._left + outer) // 2
        try:
            return work()
        except (OverBudget, RecursionError):
            return otherwise
        finally:
            self._floor = outer

    def scope(self, file: str) -> Scope | None:
        if file not in self._scopes:
            source = self.disk.source(file)
            self._scopes[file] = Scope(self, source, source.tree) if source else None
        return self._scopes[file]

    def modules(self, ref: Ref) -> list[Module]:
        """Return the modules that the leading parts of a name stand for, after the package that it starts in."""
        key = ref.parts, ref.folder
        if key not in self._modules:
            self._modules[key] = self._find_modules(ref)
        return self._modules[key]

    def _find_modules(self, ref: Ref) -> list[Module]:
        if ref.folder:
            init = os.path.join(ref.folder, "__init__.py")
            found = [Module(init if os.path.isfile(init) else "", (ref.folder,))]
        elif ref.parts[0] in _KNOWN or ref.parts[0] == "*":
            return [Module("", ())]
        else:
            folders = self.disk.search_path(os.path.dirname(self.source.path))
            # Only what pytest puts first on the path can hide the standard library.
            found = [Module("", folders[:1] if ref.parts[0] in sys.stdlib_module_names else folders)]
        for part in ref.parts:
            module = self.disk.module(found[-1].folders, part)
            if module is None:
                break
            found.append(module)
        return found

    def follow_import(self, ref: Ref) -> Value | None:
        """Follow a name into the module that holds it. Return None for a module, or a name outside the project."""
        modules = self.modules(ref)
        depth = len(modules) - 1
        if depth == len(ref.parts):
            return self._namesake(modules)
        if not modules[-1].file:
            return None
        scope = self.scope(modules[-1].file)
        if scope is None:
            return Unknown(ref.origin, may_hide_marks="mark" in (self.disk.text(modules[-1].file) or "mark"))
        value = scope.find(ref.parts[depth], None)
        for name in ref.parts[depth + 1 :]:
            value = value and Context(scope, None).attribute(value, name, ref.origin)
        return value

    def _namesake(self, modules: list[Module]) -> Value | None:
        """Return what ``from .cover import cover`` in a package puts in place of the submodule."""
        name = os.path.basename(modules[-1].file).removesuffix(".py")
        package = modules[-2].file if len(modules) > 1 else ""
        if not package or not re.search(rf"from\s+[\w.]*\b{re.escape(name)}\s+import", self.disk.text(package) or ""):
            return None
        scope = self.scope(package)
        value = scope and scope.find(name, None)
        return value if isinstance(value, Ref) and value.parts[-2:] == (name, name) else None

    def import_chain(self, value: Value) -> Iterator[Value]:
        """Yield a value, then each that it leads to. A circle of imports leads to an unknown."""
        for _ in range(64):
            yield value
            if not isinstance(value, Ref) or (following := self.follow_import(value)) is None:
                return
            value = following
        yield Unknown(value.origin)

    def resolve_import(self, value: Value) -> Value:
        """Follow an import to its end, and place what it yields at the expression that names it."""
        if not isinstance(value, Ref):
            return value
        *_, end = self.import_chain(value)
        return end._replace(origin=value.origin) if isinstance(end, Ref | Unknown) else self.relocate(end, value.origin)

    def relocate(self, value: Value, origin: Origin) -> Value:
        """Place the plain data in a value at a spot, where it comes from another file."""

        def is_foreign(inner: Value) -> bool:
            self.spend(1)
            return inner.origin.source is not origin.source and inner.origin.source is not self.source

        return moved(value, origin, is_foreign)

    def star(self, ref: Ref) -> list[str]:
        """Return the names that ``from module import *`` binds."""
        if ref.parts == ("pytest",):
            return list(_PYTEST_NAMES)
        modules = self.modules(ref)
        scope = self.scope(modules[-1].file) if len(modules) > len(ref.parts) and modules[-1].file else None
        return scope.public_names() if scope else []

    def may_lead_to(self, ref: Ref, clue: Callable[[str, str], bool]) -> bool:
        """Tell, without parsing, whether a name is worth following.

        It is if its module's path or text holds a clue, or if a small module may only be passing it on.
        """
        file, name = self._home(ref)
        text = self.disk.text(file) or "" if file else ""
        return bool(file) and (clue(file, text) or (len(text) < _SMALL and not clues.definition(text, name)))

    def definition(self, value: Value) -> str:
        """Return the text of the ``def`` or ``class`` that an imported name stands for, without parsing its module."""
        if not isinstance(value, Ref) or len(self.modules(value)) != len(value.parts):
            return ""
        file, name = self._home(value)
        return clues.definition(self.disk.text(file) or "", name) if file else ""

    def _home(self, ref: Ref) -> tuple[str, str]:
        """Return the project's file that should hold a name, if there is one, and the name within it."""
        modules = self.modules(ref)
        return ("", "") if len(modules) > len(ref.parts) else (modules[-1].file, ref.parts[len(modules) - 1])

    def full_names(self, value: Value) -> list[str]:
        """Return the dotted names that a reference or a function can go by."""
        if isinstance(value, Ref) and not value.folder:
            return [value.dotted]
        if isinstance(value, Ref):
            stem = os.path.join(value.folder, *value.parts)
        elif isinstance(value, Defined) and value.context.scope.parent is None:
            module = value.origin.source.path.removesuffix(".py").removesuffix(os.sep + "__init__")
            stem = os.path.join(module, value.node.name)
        else:
            return []
        folder = value.folder if isinstance(value, Ref) else os.path.dirname(value.origin.source.path)
        bases = (package_base(folder), *self.disk.search_path(os.path.dirname(self.source.path)))
        return [stem[len(base) + 1 :].replace(os.sep, ".") for base in bases if stem.startswith(base + os.sep)]

    def ref(self, dotted: str) -> Ref:
        return Ref(Origin(self.source, self.source.tree), tuple(dotted.split(".")))
