"""The project's modules as a checked file sees them, and what its imports lead to."""

from __future__ import annotations

import os
from collections.abc import Collection, Hashable
from typing import TYPE_CHECKING

from .._model.declarations import Pair
from .._source.modules import Module, ModuleFinder
from .._support.paths import relative
from . import expressions, marks, unseen
from .budget import MAX_IMPORT_CHAIN
from .scope import Scope
from .values import Defined, Origin, Ref, Unknown, Value

if TYPE_CHECKING:
    from .evaluator import Evaluator

_PYTEST_STAR_NAMES = ("mark", "param", "fixture", "skip")


class Imports:
    def __init__(self, evaluator: Evaluator, finder: ModuleFinder) -> None:
        self.finder = finder
        self.files = finder.files
        self._evaluator = evaluator
        self._modules: dict[str, Scope | None] = {}
        self._probes: dict[str, frozenset[Pair]] | None = None

    def module_scope(self, file: str) -> Scope | None:
        self.files.needs.add(self.files.needs.of(file))
        if file not in self._modules:
            self._modules[file] = None
            if source := self.files.source(file):
                self._modules[file] = self._evaluator.semantics.scope_class(self._evaluator, source, source.tree)
        return self._modules[file]

    def reference(self, dotted: str) -> Ref:
        return Ref(self._evaluator.top.origin, tuple(dotted.split(".")))

    def modules_along(self, ref: Ref) -> list[Module]:
        modules = self.finder.along(ref.parts, ref.folder)
        self._need(modules[-1], ref)
        return modules

    def _need(self, work: Hashable, value: Value) -> None:
        """What is worked out in a module is shared, so all that use the module need what its values did."""
        needs = self.files.needs
        needs.add(need := needs.of(work))
        if value.origin.source is not self._evaluator.source:
            needs.of(value.origin.source.path).inner.add(need)

    def module_file(self, ref: Ref) -> str:
        """Return the file of the project's module that a name stands for, if it stands for one."""
        modules = self.modules_along(ref)
        return modules[-1].file if len(modules) > len(ref.parts) else ""

    def follow(self, value: Value) -> Value:
        """Follow an import to its end, and place what it yields at the expression that names it."""
        if not isinstance(value, Ref):
            return value
        end = self.chain(value)[-1]
        if isinstance(end, Ref):
            return marks.from_reference(end._replace(origin=value.origin))
        if isinstance(end, Unknown):
            return end._replace(origin=value.origin)
        return self.relocate(end, value.origin)

    def chain(self, value: Value) -> list[Value]:
        """Return a value, and each that it leads to in turn."""
        chain = [value]
        while isinstance(last := chain[-1], Ref) and (following := self._one_step(last)) is not None:
            if len(chain) == MAX_IMPORT_CHAIN:
                following = Unknown(last.origin, doubt="its imports run in a circle")
            chain.append(following)
        for ref in reversed(chain[:-1]):
            assert isinstance(ref, Ref)
            chain[-1] = unseen.through_import(ref, chain[-1])
        return chain

    def _one_step(self, ref: Ref) -> Value | None:
        """Go one module further. Return None for a module, and for a name outside the project."""
        modules = self.modules_along(ref)
        attributes = ref.parts[len(modules) - 1 :]
        if not attributes:
            return self._replacement_of_submodule(modules, ref.parts[-1:])
        file = modules[-1].file
        if not file:
            return None
        scope = self.module_scope(file)
        if scope is None:
            return self.unparsable(file, ref.origin)
        value = scope.find(attributes[0], None)
        if value is None:
            return self.unreadable_star(scope, ref.origin)
        if isinstance(value, Ref) and value.parts[-1:] == attributes[:1]:
            along = self.modules_along(value)
            if len(along) == len(value.parts) and along[-1].file == file:
                return None  # a package's `from . import _C` gets a compiled module, or what its __getattr__ serves
        for name in attributes[1:]:
            value = expressions.attribute(value, name, ref.origin, self._evaluator)
        return value

    def _replacement_of_submodule(self, modules: list[Module], last_part: tuple[str, ...]) -> Value | None:
        """Return what ``from .cover import cover`` in a package puts in place of the submodule ``cover``."""
        if len(modules) < 2 or not modules[-2].file or not (package := self.module_scope(modules[-2].file)):
            return None
        value = package.find(last_part[0], None)
        return value if isinstance(value, Ref) and value.parts[-2:] == last_part * 2 else None

    def unparsable(self, file: str, origin: Origin) -> Unknown:
        return Unknown(origin, doubt=f"it needs {relative(file, self.files.root)}, which cannot be parsed")

    def unreadable_star(self, scope: Scope, origin: Origin) -> Unknown | None:
        """Return what a missing name is worth, if it may come by ``import *`` from a module that cannot be parsed."""
        for ref in scope.star_modules():
            if (file := self.module_file(ref)) and self.module_scope(file) is None:
                return self.unparsable(file, origin)
        return None

    def star_names(self, ref: Ref, importer: Scope) -> Collection[str]:
        """Return the names that ``from module import *`` binds."""
        if ref.parts == ("pytest",):
            return _PYTEST_STAR_NAMES
        file = self.module_file(ref)
        # A module may be named after the installed package that it wraps.
        if file and file != importer.source.path and (scope := self.module_scope(file)):
            return scope.public_names()
        return ()

    def relocate(self, value: Value, origin: Origin) -> Value:
        """Place the plain data in a value at an origin, where it comes from another file."""

        return self._evaluator.semantics.placed(value, origin, self._evaluator)

    def probed_values(self, callee: Value) -> frozenset[Pair]:
        """Return the values that a function is a probe for, under any name that it goes by."""
        if self._evaluator.watch.probes:
            for each in self.chain(callee):
                if pairs := self._probed_by(each):
                    return pairs
        return frozenset()

    def is_probe(self, value: Value) -> bool:
        """Unlike ``probed_values``, this follows no import."""
        return bool(self._evaluator.watch.probes) and self._probed_by(value) is not None

    def _probed_by(self, value: Value) -> frozenset[Pair] | None:
        if self._probes is None:
            with self.files.needs.under(self.files.needs.of("probes")):
                self._probes = self._find_probes()
        self._need("probes", value)
        return self._probes.get(self._identity(value))

    def _find_probes(self) -> dict[str, frozenset[Pair]]:
        found: dict[str, frozenset[Pair]] = {}
        for dotted, pairs in self._evaluator.watch.probes.items():
            # A probe may be named by a package that only passes it on.
            for name in {dotted, *map(self._identity, self.chain(self.reference(dotted)))} - {""}:
                found[name] = found.get(name, frozenset()).union(pairs)
        # Where the name that a test uses is listed itself, that entry alone counts.
        return found | {dotted: frozenset(pairs) for dotted, pairs in self._evaluator.watch.probes.items()}

    def _identity(self, value: Value) -> str:
        """Return the dotted name of a reference or of a module's function."""
        if isinstance(value, Ref) and not value.folder:
            return value.dotted
        if isinstance(value, Ref):
            return self._dotted(value.folder, value.parts)
        if isinstance(value, Defined) and value.context.scope.parent is None:
            folder, file = os.path.split(value.origin.source.path)
            return self._dotted(folder, (file.removesuffix(".py"), value.node.name)).replace(".__init__.", ".")
        return ""

    def _dotted(self, folder: str, parts: tuple[str, ...]) -> str:
        package = folder.removeprefix(self.files.package_base(folder)).split(os.sep)
        return ".".join(part for part in (*package, *parts) if part)
