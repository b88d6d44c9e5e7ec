"""Where each node of some syntax trees stands, and where each variable is read. This is syntax only."""

from __future__ import annotations

import ast
from collections import defaultdict
from typing import NamedTuple

from ..._source.bindings import Definition, last_name
from ..._source.file import Source

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class ParentLink(NamedTuple):
    parent: ast.AST
    field: str
    number: int
    scope: ast.AST
    source: Source


class Usage:
    def __init__(self) -> None:
        self.links: dict[ast.AST, ParentLink] = {}
        # By the scope that owns the variable, and its name.
        self.reads: dict[tuple[ast.AST, str], list[ast.AST]] = defaultdict(list)
        # By module and name: `x.name` and `getattr(x, "name")`, each with its `x`.
        self.attributes: dict[tuple[ast.AST, str], list[tuple[ast.AST, ast.expr]]] = defaultdict(list)
        self._nodes: dict[Source, list[ast.AST]] = {}
        self._bound: set[tuple[ast.AST, str]] = set()

    def add(self, source: Source) -> list[ast.AST]:
        """Take in a file, once, and return its nodes."""
        if source not in self._nodes:
            self._nodes[source] = self._seat(source)
            self._index(self._nodes[source], source.tree)
        return self._nodes[source]

    def owner(self, node: ast.AST, name: str) -> ast.AST:
        """Return the scope whose variable a name means at this node."""
        scope = self.links[node].scope
        return scope if (scope, name) in self._bound else self._outer_owner(scope, name)

    def _outer_owner(self, scope: ast.AST, name: str) -> ast.AST:
        while scope in self.links:
            scope = self.links[scope].scope
            if (scope, name) in self._bound and not isinstance(scope, ast.ClassDef):
                break
        return scope

    def _seat(self, source: Source) -> list[ast.AST]:
        nodes: list[ast.AST] = [source.tree]
        for parent in nodes:  # which grows, so that no depth overflows the stack
            around = self.links[parent].scope if parent in self.links else parent
            for field, value in ast.iter_fields(parent):
                # An annotation does not run with a value. All nodes share their contexts and operators.
                if field in ("annotation", "returns", "ctx", "op", "ops"):
                    continue
                scope = self._scope(parent, field, around)
                for number, child in enumerate(value if isinstance(value, list) else (value,)):
                    if isinstance(child, ast.AST):
                        self.links[child] = ParentLink(parent, field, number, scope, source)
                        nodes.append(child)
        return nodes[1:]

    def _scope(self, parent: ast.AST, field: str, around: ast.AST) -> ast.AST:
        if isinstance(parent, ast.arguments):
            return around if field.endswith("defaults") else self.links[parent].parent
        if isinstance(parent, ast.comprehension) and field == "iter" and self.links[parent].number == 0:
            return self.links[around].scope
        opens = isinstance(parent, _COMPREHENSIONS) or (field == "body" and isinstance(parent, Definition | ast.Lambda))
        return parent if opens else around

    def _index(self, nodes: list[ast.AST], module: ast.Module) -> None:
        names = []
        lent: set[tuple[ast.AST, str]] = set()
        for node in nodes:
            seat = self.links[node]
            match node:
                case ast.Name(ctx=ast.Load()):
                    names.append(node)
                case ast.Name(id=name) | ast.arg(arg=name) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                    self._bound.add((seat.scope, name))
                case ast.AugAssign(target=ast.Name() as target):
                    names.append(target)
                case ast.alias():
                    self._bound.add((seat.scope, node.asname or node.name))
                case ast.Global() | ast.Nonlocal():
                    lent.update((seat.scope, name) for name in node.names)
                case ast.Attribute(ctx=ast.Load()):
                    self.attributes[module, node.attr].append((node, node.value))
                case ast.Call(args=[holder, ast.Constant(value=str(name)), *_]) if last_name(node) == "getattr":
                    self.attributes[module, name].append((node, holder))
        self._bound -= lent
        for node in names:
            owner = self.owner(node, node.id)
            self.reads[owner, node.id].append(node)
            if isinstance(owner, ast.ClassDef):  # `arch = arch` in a class reads the outer one
                self.reads[self._outer_owner(owner, node.id), node.id].append(node)
