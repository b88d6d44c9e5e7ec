"""The little that is read of a function of the product: the names of its parameters, and its own literals."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..._infer import classes
from ..._infer.values import Bound, Const, Defined, Entry, Map, Origin, Seq, Value, children, is_class, text_of, walk
from ..._source.syntax import Function, defaults
from .pieces import Words


def with_named_arguments(call: Bound) -> Bound:
    """Turn ``Engine(model, 2)`` into ``Engine(model=model, cards=2)``."""
    assert isinstance(call.function, Defined) and call.keywords is not None
    named = dict(zip(_parameter_names(call.function), call.positional, strict=False))
    entries: dict[object, Entry] = {
        name: Entry(Const(value.origin, name), value) for name, value in named.items() if name not in ("self", "cls")
    }
    keywords = call.keywords._replace(entries={**entries, **call.keywords.entries})
    return call._replace(positional=call.positional[len(named) :], keywords=keywords)


def _parameter_names(callee: Defined) -> list[str]:
    function = classes.find_attribute(callee, "__init__") if is_class(callee) else callee
    if isinstance(function, Defined) and isinstance(function.node, Function):
        names = [each.arg for each in (*function.node.args.posonlyargs, *function.node.args.args)]
        return names[1:] if is_class(callee) else names
    if classes.build_class(callee).foreign_bases - {"typing.NamedTuple", "builtins.object"}:
        return []  # the first fields may be a library's
    fields = [each for holder in reversed(classes.lineage(callee)) for each in _fields(holder)]
    return list(dict.fromkeys(name for name, _ in fields))


def _fields(cls: Defined) -> Iterator[tuple[str, ast.expr | None]]:
    for statement in cls.node.body:
        match statement:
            case ast.AnnAssign(ast.Name(name), annotation, default) if "ClassVar" not in ast.dump(annotation):
                yield name, default


def literals_in(callee: Defined) -> Iterator[Value]:
    """Yield the strings, lists and named literals in the text of a function, or of a class's constructor."""
    codes: list[Value | None] = [callee]
    if is_class(callee):
        yield _mapping(dict(_fields(callee)), callee.origin)
        codes = [classes.find_attribute(callee, name) for name in ("__init__", "__post_init__")]
    for code in codes:
        if isinstance(code, Defined) and isinstance(code.node, Function):
            source = code.origin.source
            yield _mapping(dict(defaults(code.node)), code.origin)
            body = code.node.body[1:] if ast.get_docstring(code.node, clean=False) else code.node.body
            nodes = [node for statement in body for node in ast.walk(statement)]
            yield from filter(None, (_literal(node, Origin(source, node)) for node in nodes))


def _literal(node: ast.AST, origin: Origin) -> Value | None:
    match node:
        case ast.Constant(value):
            return Const(origin, value)
        case ast.List(items) | ast.Tuple(items):
            return Seq(origin, "list", tuple(_literal(each, origin) or Const(origin, None) for each in items))
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return _mapping({str(key.value): value for key, value in pairs if isinstance(key, ast.Constant)}, origin)
        case ast.Call(keywords=keywords) if keywords:
            return _mapping({each.arg: each.value for each in keywords if each.arg}, origin)
        case ast.Assign([ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(str(name)))], value):
            return _mapping({name: value}, origin)
    return None


def _mapping(nodes: dict[str, ast.expr | None], origin: Origin) -> Map:
    values = {name: node and _literal(node, origin) for name, node in nodes.items()}
    return Map(origin, {name: Entry(Const(origin, name), value) for name, value in values.items() if value})


def has_literal_word(function: Defined, words: Words) -> bool:
    """Tell whether ``literals_in`` may give anything that bears on a clue."""
    source, node = function.origin.source, function.node
    if not words.may_be_in("\n".join(source.lines[node.lineno - 1 : node.end_lineno])):
        return False
    literals = list(literals_in(function))
    found = list(walk(literals))
    names = [str(key) for each in found if isinstance(each, Map) for key in each.entries]
    parts = [*literals, *(child for each in found for child in children(each))]
    return words.has_any((), [*names, *filter(None, map(text_of, parts))])
