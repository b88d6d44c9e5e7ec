"""Following a literal through variables, containers and helpers to all that uses it.

What is not known to be a mark, or to pass the literal on unchanged, counts as running with it.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._infer.evaluator import Evaluator
from ..._infer.values import Defined
from ..._source.bindings import last_name, root_name
from ..._source.file import is_build_file
from ..._support.words import normalize
from .usage import Usage


class Attribute(NamedTuple):
    name: str


# Where the literal lies in a value, outermost first. A step is an index, a dict's key, a class's attribute, None for
# any item, or KEY if the literal is itself a key. The empty path is the literal.
Path = tuple[object, ...]
KEY = object()
Holder = tuple[ast.AST, Path]
# The ways in which a test or a fixture reaches its own class or module.
SELVES = ("self", "cls", "instance", "module")
_MAX_DEPTH = 12
_SAME_ITEMS = ("list", "tuple", "set", "frozenset", "sorted", "reversed", "chain")


class Export(NamedTuple):
    """A module's variable that holds the literal, and that other files can import."""

    file: str
    name: str
    path: Path


class _Escapes(Exception):
    """The literal gets to something other than a mark."""


class EscapeAnalysis:
    def __init__(self, usage: Usage, evaluator: Evaluator) -> None:
        self.usage = usage
        # The view from the file in which the trail goes on.
        self.evaluator = evaluator
        self.exports: list[Export] = []
        self.seen: set[Holder] = set()
        self._dimensions: set[object] = set()

    def ends_in_marks(self, starts: Iterable[Holder], steps: int) -> bool:
        """Go on from some nodes. A literal that serves two dimensions fails too: a fix for one may break the other."""
        try:
            pending = list(starts)
            while pending:
                holder = pending.pop()
                if holder not in self.seen:
                    self.seen.add(holder)
                    _require(len(holder[1]) <= _MAX_DEPTH and len(self.seen) <= steps)
                    pending += self._onward(*holder)
        except _Escapes:
            return False
        return len(self._dimensions) <= 1

    def _onward(self, node: ast.AST, path: Path) -> Iterator[Holder]:
        """Yield what holds the literal next."""
        parent, field, number, _, _ = self.usage.links[node]
        match parent, field:
            case ast.Call() as call, "keywords":
                yield from self._by_keyword(call, _container(path))
            case ast.Call() as call, "args":
                yield from self._by_position(call, _index(call.args, number), path)
            case ast.keyword(arg=name), _:
                yield parent, (name, *path) if name else path
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items), _:
                yield parent, (_index(items, number), *path)
            case ast.Starred(), _:
                yield from ((parent, item) for item in _items(path))
            case ast.Dict(), "keys":
                yield parent, (KEY, *path)
            case ast.Dict(keys=keys), _:
                yield parent, (_constant(key), *path) if (key := keys[number]) else _container(path)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp(), "elt" | "value":
                yield parent, (None, *path)
            case ast.IfExp(), "body" | "orelse":
                yield parent, path
            case ast.BinOp(op=ast.Add() | ast.BitOr()), _:
                yield parent, _merged(path)
            case ast.Subscript() as subscript, "value":
                yield from _subscripted(subscript, _container(path))
            case ast.Attribute() as attribute, _:
                yield from self._attribute(attribute, path)
            case ast.Assign(targets=targets), "value":
                yield from (holder for target in targets for holder in self._bind(target, path))
            case ast.AnnAssign(target=target), "value":
                yield from self._bind(target, path)
            case ast.AugAssign(target=target, op=ast.Add() | ast.BitOr()), _:
                yield from self._bind(target, _merged(path))
            case ast.comprehension(target=target) | ast.For(target=target), "iter":
                yield from (holder for item in _items(path) for holder in self._bind(target, item))
            case ast.arguments() as arguments, _:
                ordered = [*arguments.posonlyargs, *arguments.args][-len(arguments.defaults) :]
                yield from self._bind((ordered if field == "defaults" else arguments.kwonlyargs)[number], path)
            case _:
                raise _Escapes

    def _attribute(self, node: ast.Attribute, path: Path) -> Iterator[Holder]:
        call, field, *_ = self.usage.links[node]
        if not path:  # an Enum member
            _require(node.attr in ("name", "value"))
            if node.attr == "value":
                yield node, path
        elif isinstance(path[0], Attribute):
            _require(field != "func")
            if path[0].name == node.attr:
                yield node, path[1:]
        elif node.attr == "copy":
            yield call, path
        elif node.attr in ("items", "values"):
            _require(path[0] is not KEY)
            yield call, (None, 1, *path[1:]) if node.attr == "items" else (None, *path[1:])
        else:
            _require(node.attr in ("append", "extend", "update") or (node.attr == "keys" and path[0] is not KEY))

    def _by_keyword(self, call: ast.Call, path: Path) -> Iterator[Holder]:
        """The path starts from the dict of the call's keywords."""
        key = path[0]
        if helper := self._helper(call):
            named = [each for each in (*helper.args.args, *helper.args.kwonlyargs) if key in (each.arg, None)]
            yield from (holder for parameter in named for holder in self._bind(parameter, path[1:]))
            if not named or (key is None and helper.args.kwarg):
                yield from self._bind(helper.args.kwarg, path)
        elif call in self.evaluator.mark_calls:
            self._dimensions.add(normalize(key) if isinstance(key, str) else key)
        elif last_name(call) in ("dict", "update"):
            yield from self._built_in(call, 0, path)
        else:
            _require(is_build_file(self.evaluator.source.path) and f"_{key}".endswith("_tags"))

    def _by_position(self, call: ast.Call, index: int | None, path: Path) -> Iterator[Holder]:
        if helper := self._helper(call):
            ordered = [*helper.args.posonlyargs, *helper.args.args]
            filled = [each for number, each in enumerate(ordered) if index in (number, None)]
            yield from (holder for parameter in filled for holder in self._bind(parameter, path))
            if not filled or (index is None and helper.args.vararg):
                yield from self._bind(helper.args.vararg, (None, *path))
        elif call in self.evaluator.mark_calls:
            self._dimensions.add("*")
        else:
            yield from self._built_in(call, index, path)

    def _built_in(self, call: ast.Call, index: int | None, path: Path) -> Iterator[Holder]:
        name, receiver = last_name(call), getattr(call.func, "value", None)
        if name in ("copy", "deepcopy"):
            yield call, _container(path)
        elif name in ("dict", "update"):
            _require(_container(path)[0] is KEY or isinstance(path[0], str))  # and no list of pairs
            yield from [(call, path)] if name == "dict" else self._bind(receiver, path)
        elif name in ("append", "extend"):
            items = [path] if name == "append" else _items(path)
            yield from (holder for item in items for holder in self._bind(receiver, (None, *item)))
        elif name in ("zip", "product", "enumerate"):
            yield from ((call, (None, 1 if name == "enumerate" else index, *item)) for item in _items(path))
        else:
            _require(name in _SAME_ITEMS)
            yield from ((call, (None, *item)) for item in _items(path))

    def _helper(self, call: ast.Call) -> ast.FunctionDef | None:
        """Return the function that a call leads to, if that is one of the project's."""
        source, name = self.usage.links[call].source, root_name(call.func)
        scope = self.evaluator.scope(source.path)
        if scope is None or not name or self.usage.owner(call, name) is not source.tree:
            return None
        callee = self.evaluator.within_budget(lambda: scope.before(None).infer(call.func), None)
        if not isinstance(callee, Defined) or not isinstance(callee.node, ast.FunctionDef):
            return None
        _require(all(last_name(each) in ("cache", "lru_cache", "staticmethod") for each in callee.node.decorator_list))
        self.usage.add(callee.origin.source)
        return callee.node

    def _bind(self, target: ast.AST | None, path: Path) -> Iterator[Holder]:
        """Yield what reads the literal once it is stored."""
        match target:
            case ast.Name(id=name) | ast.arg(arg=name):
                yield from self.variable(target, name, path)
            case ast.Subscript(value=container, slice=key) if not isinstance(key, ast.Slice):
                yield from self._bind(container, (_constant(key), *path))
            case ast.Starred(value=rest):
                yield from self._bind(rest, (None, *path))
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                for item in _items(path):
                    for number, each in enumerate(targets):
                        if not isinstance(path[0], int) or _index(targets, number) in (path[0], None):
                            yield from self._bind(each, item)
            case _:
                raise _Escapes

    def variable(self, binder: ast.AST, name: str, path: Path) -> Iterator[Holder]:
        """Yield what reads a name that a node binds."""
        owner, source = self.usage.owner(binder, name), self.usage.links[binder].source
        reads = self.usage.reads[owner, name]
        # A function that seems to ignore an argument may be a stub, or may use `locals()`.
        _require(reads or not isinstance(binder, ast.arg))
        yield from ((read, path) for read in reads)
        if isinstance(owner, ast.Module | ast.ClassDef):
            attributes = self.usage.attributes[source.tree, name]
            yield from ((read, path) for read, holder in attributes if last_name(holder) in SELVES)
        if isinstance(owner, ast.ClassDef):
            # The methods of any other base class may read it.
            _require(all(last_name(base).endswith(("str", "Enum")) for base in owner.bases))
            yield from self.variable(owner, owner.name, (Attribute(name), *path))
        elif isinstance(owner, ast.Module) and (export := Export(source.path, name, path)) not in self.exports:
            self.exports.append(export)


def _require(condition: object) -> None:
    if not condition:
        raise _Escapes


def _container(path: Path) -> Path:
    """To take the literal itself apart, or to add to it, is to depend on its spelling."""
    _require(path)
    return path


def _constant(node: ast.expr) -> object:
    return node.value if isinstance(node, ast.Constant) else None


def _index(nodes: list[ast.expr], number: int) -> int | None:
    """Only the rows of a table are told apart by position, so a long list is not searched for stars."""
    return number if number < 32 and not any(isinstance(node, ast.Starred) for node in nodes[: number + 1]) else None


def _items(path: Path) -> list[Path]:
    """Return where the literal lies in what iterating yields. A dict yields none of its values."""
    _require(_container(path)[0] is not KEY)
    return [] if isinstance(path[0], str) else [path[1:]]


def _merged(path: Path) -> Path:
    return (None, *path[1:]) if isinstance(_container(path)[0], int) else path


def _subscripted(node: ast.Subscript, path: Path) -> Iterator[Holder]:
    step = path[0].name if isinstance(path[0], Attribute) else path[0]
    _require(step is not KEY and not isinstance(node.ctx, ast.Del))
    key = _constant(node.slice)
    if isinstance(node.ctx, ast.Load) and (None in (key, step) or key == step):
        yield node, _merged(path) if isinstance(node.slice, ast.Slice) else path[1:]
