"""Telling whether a literal serves only marks. Rewriting one that a test also runs with would change the test."""

from __future__ import annotations

import ast

from .._model import Place
from .bindings import Function, last_name, root_name
from .project import Project
from .source import Source


class Sharing:
    def __init__(self, project: Project) -> None:
        self.source: Source = project.source
        self.mark_calls = project.mark_calls
        self.parents: dict[ast.AST, ast.AST] = {}
        self.reads: dict[str, list[ast.AST]] = {}
        self.by_line: dict[int, list[ast.expr | ast.keyword]] = {}
        self._names: dict[str, bool] = {}
        for node in ast.walk(self.source.tree):
            self.parents.update(dict.fromkeys(ast.iter_child_nodes(node), node))
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                self.reads.setdefault(last_name(node), []).append(node)
            elif isinstance(node, ast.Constant | ast.List | ast.Tuple | ast.Set | ast.keyword):
                for line in range(
                    node.lineno, (node.end_lineno or 0) + 1 if isinstance(node, ast.Constant) else node.lineno + 1
                ):
                    self.by_line.setdefault(line, []).append(node)

    def only_for_marks(self, place: Place) -> bool:
        before = [node for node in self.by_line.get(place.line, ()) if self.source.place(node) <= place]
        node = max(before, key=lambda node: self.source.place(node), default=None)
        try:
            return node is not None and self._ends_in_mark(node)
        except RecursionError:
            return False

    def _ends_in_mark(self, node: ast.AST) -> bool:
        parent = self.parents.get(node)
        if isinstance(parent, ast.keyword) and parent.arg and parent.arg.endswith("tags"):
            return True
        if isinstance(parent, ast.Call):
            if parent in self.mark_calls or last_name(parent) == "select":
                return True
            if last_name(parent) in ("update", "append", "extend") and (name := root_name(parent.func)):
                return node is parent.func or self._name_serves_marks(name)
            return last_name(parent) in ("dict", "copy") and self._ends_in_mark(parent)
        if isinstance(parent, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets = parent.targets if isinstance(parent, ast.Assign) else [parent.target]
            # An Enum's members are also reached by iterating, and by their values.
            if getattr(self.parents.get(parent), "bases", None):
                return False
            return node in targets or all(self._name_serves_marks(root_name(target)) for target in targets)
        if isinstance(parent, ast.comprehension):
            names = [each.id for each in ast.walk(parent.target) if isinstance(each, ast.Name)]
            return node is parent.iter and all(map(self._name_serves_marks, names))
        if isinstance(parent, ast.arguments):
            return self._default_serves_marks(parent, node)
        if isinstance(parent, ast.Subscript) and node is parent.slice:
            return isinstance(parent.ctx, ast.Store) and self._name_serves_marks(root_name(parent))
        if isinstance(parent, ast.IfExp) and node is parent.test:
            return False
        # Adding lists or merging dicts keeps their items, but adding strings makes a new value.
        if isinstance(parent, ast.BinOp):
            return not isinstance(node, ast.Constant) and self._ends_in_mark(parent)
        return isinstance(parent, _CARRIERS) and self._ends_in_mark(parent)

    def _default_serves_marks(self, arguments: ast.arguments, default: ast.AST) -> bool:
        pairs = [
            *zip(reversed([*arguments.posonlyargs, *arguments.args]), reversed(arguments.defaults), strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        function = self.parents[arguments]
        name = next(parameter.arg for parameter, value in pairs if value is default)
        reads = [node for node in ast.walk(function) if isinstance(node, ast.Name) and node.id == name]
        return isinstance(function, Function) and all(map(self._ends_in_mark, reads))

    def _name_serves_marks(self, name: str) -> bool:
        if name not in self._names:
            self._names[name] = True  # for a name that is built from itself
            self._names[name] = bool(name) and all(map(self._ends_in_mark, self.reads.get(name, ())))
        return self._names[name]


_CARRIERS = (
    *(ast.keyword, ast.Dict, ast.List, ast.Tuple, ast.Set, ast.Starred, ast.IfExp, ast.Subscript, ast.Attribute),
    *(ast.ListComp, ast.DictComp),
)
