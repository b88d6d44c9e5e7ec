"""An index of syntax trees: each node's parent and scope, and the places that spell each name. It knows no values."""

from __future__ import annotations

import ast
import functools
import re
from collections import defaultdict
from typing import NamedTuple

from ..._source.file import Source
from ..._source.syntax import last_name
from .routes import ANY_ITEM, Route, key_of, leading_attribute

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# Python makes one node for `Load`, `Add` and the like and uses it everywhere, so these have no single parent.
_SHARED_FIELDS = ("ctx", "op", "ops")
_WORD = re.compile(r"\w+")


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text))


class ParentLink(NamedTuple):
    """The node is ``parent.field``, or ``parent.field[number]``."""

    parent: ast.AST
    field: str
    number: int
    scope: ast.AST
    source: Source
    in_annotation: bool


class AttributeAccess(NamedTuple):
    """``receiver.name``, or ``getattr(receiver, "name")``."""

    node: ast.expr
    receiver: ast.expr


class Reads:
    """The reads of a variable, grouped by the part that they take. A proof then skips the other parts of a table."""

    def __init__(self) -> None:
        self.all: list[ast.AST] = []
        self._by_attribute: dict[str | None, list[ast.AST]] = defaultdict(list)
        self._by_key: dict[object, list[ast.AST]] = defaultdict(list)
        self._method_calls: list[ast.AST] = []

    def add(self, node: ast.AST, links: dict[ast.AST, ParentLink]) -> None:
        attribute: str | None = None
        key: object = ANY_ITEM
        match links[node].parent, links[node].field:
            # `__dict__` and its like lead to every attribute.
            case ast.Attribute(attr=name) as parent, _ if not name.startswith("_"):
                attribute = name
                if links[parent].field == "func":
                    self._method_calls.append(node)
            case ast.Subscript(ctx=ast.Load() | ast.Store()) as subscript, "value":
                key = key_of(subscript.slice)
        self.all.append(node)
        self._by_attribute[attribute].append(node)
        self._by_key[key].append(node)

    def reaching(self, route: Route) -> list[ast.AST]:
        """Return the reads that may take the part at which a route starts."""
        if attribute := leading_attribute(route):
            reads = self._by_attribute[attribute.name] + self._by_attribute[None]
            if attribute.owner == "enum":
                reads += self._method_calls
            return reads
        if route and isinstance(route[0], str | int):
            return self._by_key[route[0]] + self._by_key[ANY_ITEM]
        return self.all


class FileIndex:
    """The places in one file, by the name that they spell."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.nodes: list[ast.AST] = []
        self.attributes: dict[str, list[AttributeAccess]] = defaultdict(list)
        # By each word in the string.
        self.strings: dict[str, list[ast.Constant]] = defaultdict(list)
        # By the last part of what is imported, which may be `*`.
        self.imports: dict[str, list[ast.alias]] = defaultdict(list)
        # By the last part of what is called.
        self.calls: dict[str, list[ast.Call]] = defaultdict(list)
        # The `name` of each `case Class(name=...)`.
        self.matched_attributes: set[str] = set()
        self.has_pytest_hooks = False

    @functools.cached_property
    def imported_modules(self) -> frozenset[str]:
        """The last names of the modules that it imports, among those of what it imports from them."""
        names = {name for name, aliases in self.imports.items() if aliases}
        for node in self.nodes:
            if isinstance(node, ast.ImportFrom) and node.module:
                names.add(node.module.rpartition(".")[2])
        return frozenset(names)

    def add(self, node: ast.AST) -> None:
        self.nodes.append(node)
        match node:
            case ast.Attribute():
                self.attributes[node.attr].append(AttributeAccess(node, node.value))
            case ast.Call(func=ast.Name(id="getattr"), args=[receiver, ast.Constant(value=str(name)), *_]):
                self.attributes[name].append(AttributeAccess(node, receiver))
            case ast.Call():
                self.calls[last_name(node)].append(node)
            case ast.Constant(value=str(text)):
                for word in words_in(text):
                    self.strings[word].append(node)
            case ast.alias():
                self.imports[node.name.rpartition(".")[2]].append(node)
            case ast.MatchClass():
                self.matched_attributes.update(node.kwd_attrs)
            case ast.FunctionDef() if node.name.startswith("pytest_"):
                self.has_pytest_hooks = True


class Syntax:
    """Covers several files, since a proof follows a literal into the helpers that it is given to."""

    def __init__(self) -> None:
        self.links: dict[ast.AST, ParentLink] = {}
        # These two are keyed by the scope that owns a variable, and its name.
        self.reads: dict[tuple[ast.AST, str], Reads] = defaultdict(Reads)
        self.binders: dict[tuple[ast.AST, str], list[ast.AST]] = {}
        # For each class, the reads of `self` and `cls` in all its methods.
        self.self_reads: dict[ast.AST, Reads] = defaultdict(Reads)
        self._declared: dict[tuple[ast.AST, str], ast.Global | ast.Nonlocal] = {}
        self._files: dict[Source, FileIndex] = {}

    def index(self, source: Source) -> FileIndex:
        if source not in self._files:
            file = self._files[source] = FileIndex(source)
            self._link_nodes(file)
            self._find_binders(file)
            self._find_reads(file)
        return self._files[source]

    def file_of(self, node: ast.AST) -> FileIndex:
        if isinstance(node, ast.Module):  # it has no link, but one that holds a literal has a statement
            node = node.body[0]
        return self._files[self.links[node].source]

    def owner(self, node: ast.AST, name: str) -> ast.AST:
        """Return the scope whose variable a name means at this node."""
        link = self.links[node]
        if isinstance(self._declared.get((link.scope, name)), ast.Global):
            return link.source.tree
        if (link.scope, name) in self.binders:
            return link.scope
        return self._outer_owner(link.scope, name)

    def binders_of(self, variable: ast.Name) -> list[ast.AST]:
        return self.binders.get((self.owner(variable, variable.id), variable.id), [])

    def class_of_self(self, variable: ast.Name) -> ast.ClassDef | None:
        """If a name is the first parameter of a method, return the method's class."""
        method = self.owner(variable, variable.id)
        if not isinstance(method, FUNCTIONS):
            return None
        parameters = [*method.args.posonlyargs, *method.args.args]
        is_first = bool(parameters) and parameters[0].arg == variable.id
        is_static = "staticmethod" in map(last_name, method.decorator_list)
        scope = self.links[method].scope
        if is_first and not is_static and isinstance(scope, ast.ClassDef):
            return scope
        return None

    def _outer_owner(self, scope: ast.AST, name: str) -> ast.AST:
        while scope in self.links:
            scope = self.links[scope].scope
            # A class's variables are not visible from the scopes inside it.
            if (scope, name) in self.binders and not isinstance(scope, ast.ClassDef):
                break
        return scope

    def _link_nodes(self, file: FileIndex) -> None:
        # A loop, since a deep tree would overflow the stack.
        pending: list[tuple[ast.AST, ast.AST, bool]] = [(file.source.tree, file.source.tree, False)]
        while pending:
            parent, parent_scope, parent_in_annotation = pending.pop()
            for field, children in ast.iter_fields(parent):
                if isinstance(children, ast.AST):
                    children = [children]
                if not children or not isinstance(children, list) or field in _SHARED_FIELDS:
                    continue
                scope = self._scope_of_field(parent, field, parent_scope)
                in_annotation = parent_in_annotation or field in ("annotation", "returns")
                for number, child in enumerate(children):
                    if isinstance(child, ast.AST):
                        self.links[child] = ParentLink(parent, field, number, scope, file.source, in_annotation)
                        file.add(child)
                        pending.append((child, scope, in_annotation))

    def _scope_of_field(self, parent: ast.AST, field: str, parent_scope: ast.AST) -> ast.AST:
        match parent, field:
            case ast.arguments(), "defaults" | "kw_defaults":
                return parent_scope
            case ast.arguments(), _:
                return self.links[parent].parent
            # A comprehension's first iterable is evaluated outside it.
            case ast.comprehension(), "iter" if self.links[parent].number == 0:
                return self.links[parent_scope].scope
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda() | ast.ClassDef(), "body":
                return parent
            case _ if isinstance(parent, _COMPREHENSIONS):
                return parent
        return parent_scope

    def _find_binders(self, file: FileIndex) -> None:
        for node in file.nodes:
            if isinstance(node, ast.Global | ast.Nonlocal):
                for name in node.names:
                    self._declared[self.links[node].scope, name] = node
        for node in file.nodes:
            if name := bound_name(node):
                variable = self.links[node].scope, name
                if variable not in self._declared:
                    self.binders.setdefault(variable, []).append(node)

    def _find_reads(self, file: FileIndex) -> None:
        for node in file.nodes:
            match node:
                case ast.Name(ctx=ast.Load()):
                    self._add_read(node)
                case ast.AugAssign(target=ast.Name() as target):
                    self._add_read(target)

    def _add_read(self, node: ast.Name) -> None:
        owner = self.owner(node, node.id)
        self.reads[owner, node.id].add(node, self.links)
        if isinstance(owner, ast.ClassDef):  # `arch = arch` in a class reads the outer one
            self.reads[self._outer_owner(owner, node.id), node.id].add(node, self.links)
        elif class_node := self.class_of_self(node):
            self.self_reads[class_node].add(node, self.links)


def bound_name(node: ast.AST) -> str:
    """Return the variable that a node binds, if any."""
    match node:
        case ast.Name(ctx=ast.Store() | ast.Del()):
            return node.id
        case ast.arg():
            return node.arg
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
    return ""
