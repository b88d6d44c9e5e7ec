"""Which tests ``python FILE`` runs, if the file starts no runner and calls them itself."""

from __future__ import annotations

import ast


def tests_called(text: str) -> list[str]:
    """Return the tests that a ``__main__`` block calls by name. Return none if the block does anything else."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    functions = {each.name: each for each in tree.body if isinstance(each, ast.FunctionDef)}
    called = []
    for statement in (inner for outer in tree.body for inner in _main_body(outer)):
        match statement:
            case ast.Expr(ast.Call(ast.Name(name))) if name.startswith("test") and name in functions:
                called.append(name)
            case _:
                return []
    for name in called:  # a test can call another
        named = [node.id for node in ast.walk(functions[name]) if isinstance(node, ast.Name)]
        called += [each for each in dict.fromkeys(named) if each in functions and each not in called]
    return [name for name in dict.fromkeys(called) if name.startswith("test")]


def _main_body(statement: ast.stmt) -> list[ast.stmt]:
    """Return the statements of a ``__main__`` block, or a call of a test that stands at the top level."""
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), body):
            return body
        case ast.Expr(ast.Call(ast.Name(name))) if name.startswith("test"):
            return [statement]
    return []
