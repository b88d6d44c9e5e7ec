"""Ways out at the top of a test, of its set-up or of a fixture, before the test has done anything::

    @pytest.mark.parametrize("arch", ["dense", "moe"])
    def test_decode(arch):
        if arch == "moe":
            pytest.skip("broken")
        ...

Here the case ``moe`` is skipped. A condition counts only where literals, the constants of its file and the case's own
parameters settle it.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..._infer import Context, Scope
from ..._infer.values import Defined, Instance, Value
from ..._model.declarations import RowSkip
from ..._source.syntax import Function, dotted_parts, parameters
from .skips import is_skip

if TYPE_CHECKING:
    from .parameters import Parameters


class Top:
    """The statements that open a function: skips, and ``if`` statements with nothing else in them."""

    def __init__(self, function: Defined, *, is_test: bool = False) -> None:
        self.function = function
        self._statements: list[ast.stmt] = []
        body = function.node.body
        for statement in _without_preamble(body):
            # In a fixture, or with no code after it, a `return` switches nothing off.
            if not self._is_way_out(statement, statement, may_return=is_test and statement is not body[-1]):
                break
            self._statements.append(statement)

    @functools.cached_property
    def _scope(self) -> Scope:
        return self.function.context.evaluator.inside(self.function)

    def _before(self, statement: ast.stmt) -> Context:
        return self._scope.before(self._scope.bindings.step_of[statement])

    def _is_way_out(self, statement: ast.stmt, outermost: ast.stmt, *, may_return: bool) -> bool:
        match statement:
            case ast.If(body=body, orelse=orelse):
                inside = _without_preamble([*body, *orelse])
                return all(self._is_way_out(each, outermost, may_return=may_return) for each in inside)
            case ast.Return(value=None | ast.Constant(value=None)):
                return may_return
        return _may_skip(statement) and is_skip(statement, self._before(outermost))

    def deciding_parameters(self) -> list[str]:
        """Return the function's parameters that its conditions name."""
        if not self._statements or not isinstance(self.function.node, Function):
            return []
        conditions = [node.test for each in self._statements for node in ast.walk(each) if isinstance(node, ast.If)]
        named = {node.id for each in conditions for node in ast.walk(each) if isinstance(node, ast.Name)}
        return [each.arg for each in parameters(self.function.node) if each.arg in named]

    def leaves(self, arguments: Mapping[str, Value] = {}) -> bool:
        """Tell whether the function is certain to take a way out, given the values of some of its parameters."""
        evaluator = self.function.context.evaluator

        def leaves(statement: ast.stmt, context: Context) -> bool:
            if not isinstance(statement, ast.If):
                return True
            truth = evaluator.truth_in_test(statement.test, context, arguments)
            arms = [arm for when, arm in ((True, statement.body), (False, statement.orelse)) if truth in (when, None)]
            return all(any(leaves(each, context) for each in _without_preamble(arm)) for arm in arms)

        return any(leaves(statement, self._before(statement)) for statement in self._statements)


def _without_preamble(statements: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in statements:
        is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not is_docstring and not isinstance(statement, ast.Import | ast.ImportFrom):
            yield statement


def _may_skip(statement: ast.stmt) -> bool:
    """Most tests start with something else, and are spared the work of finding their variables."""
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr=name))):
            return name in ("skip", "xfail", "skipTest")
    return isinstance(statement, ast.Expr | ast.Return | ast.Raise)


class _Column(NamedTuple):
    """Where a parameter of a function gets its value from: the number of a table, and a name in that table."""

    table: int
    name: str


def skip_by_row(test: Top, given: Parameters) -> RowSkip | None:
    """Return a way to tell which cases leave at the top of the test or of a fixture, if their parameters decide."""
    tops = [("", test), *((name, Top(function)) for name, function in given.skipping_fixtures)]
    checks = [(top, columns) for fixture, top in tops if (columns := _columns(top, fixture, given))]
    if not checks:
        return None

    def applies(rows: Sequence[int | None]) -> bool:
        def value_in(column: _Column) -> Value:
            return given.listings[column.table].values(rows[column.table])[column.name]

        return any(top.leaves(_arguments(columns, value_in)) for top, columns in checks)

    return RowSkip(sorted({column.table for _, columns in checks for column in columns.values()}), applies)


def _columns(top: Top, fixture: str, given: Parameters) -> dict[str, _Column]:
    """``fixture`` is the name that the function has as a fixture, or empty for the test."""
    tables = {name: number for number, listing in enumerate(given.listings) for name in listing.names}
    columns = {}
    for parameter in top.deciding_parameters():
        name = fixture if parameter == "request" else parameter
        if name in tables and (parameter == "request" or name in given.direct or _gives_its_param(name, given)):
            columns[parameter] = _Column(tables[name], name)
    return columns


def _arguments(columns: Mapping[str, _Column], value_in: Callable[[_Column], Value]) -> dict[str, Value]:
    arguments = {parameter: value_in(column) for parameter, column in columns.items()}
    if param := arguments.get("request"):
        arguments["request"] = Instance(param.origin, None, {"param": param})
    return arguments


def _gives_its_param(name: str, given: Parameters) -> bool:
    """Tell whether a fixture's value is always ``request.param``."""
    definitions = given.fixtures.get(name, ())
    if len(definitions) != 1 or not definitions[0].offer.is_sure:
        return False
    nodes = ast.walk(definitions[0].fixture().function.node)
    results = [node.value for node in nodes if isinstance(node, ast.Return | ast.Yield)]
    return bool(results) and all(each and dotted_parts(each) == ("request", "param") for each in results)
