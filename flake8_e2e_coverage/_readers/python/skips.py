"""The marks and statements that switch a test off on every machine."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from ..._infer import Context, Evaluator, Scope
from ..._infer.values import Call, Defined, MarkValue, is_class, text_of
from ..._source.file import Unparsable, parse
from ..._source.syntax import find_argument
from .collectable import is_unittest_case

_UNCONDITIONAL = ("skip", "unittest.skip", "unittest.expectedFailure")
_UNITTEST_SET_UP = ("setUpClass", "setUp", "asyncSetUp")
_SKIPPING_CALLS = ("pytest.skip", "pytest.xfail")
_SKIPPING_EXCEPTIONS = ("unittest.SkipTest", "unittest.case.SkipTest", "pytest.skip.Exception")


def always_skips(mark: MarkValue, evaluator: Evaluator) -> bool:
    if mark.name in ("skipif", "xfail"):
        return _has_no_condition(mark) or any(_has_true_condition(call, evaluator) for call in mark.calls)
    if mark.name in ("unittest.skipIf", "unittest.skipUnless") and mark.calls:
        node, context = mark.calls[0]
        condition = find_argument(node, "condition", 0)
        return condition is not None and evaluator.truth(condition, context) is (mark.name == "unittest.skipIf")
    return mark.name in _UNCONDITIONAL


def _has_no_condition(mark: MarkValue) -> bool:
    """``**arguments`` may hold one."""
    for node, _ in mark.calls:
        if node.args or any(keyword.arg in ("condition", None) for keyword in node.keywords):
            return False
    return True


def _has_true_condition(call: Call, evaluator: Evaluator) -> bool:
    named = find_argument(call.node, "condition")
    for condition in [named] if named else call.node.args:
        if evaluator.truth(condition, call.context):
            code = text_of(evaluator.value(condition, call.context))
            if code is None or _is_true_code(code, evaluator):
                return True
    return False


def _is_true_code(code: str, evaluator: Evaluator) -> bool:
    """pytest evaluates a string among the variables of the test's module."""
    try:
        statements = parse(code.strip()).body
    except Unparsable:
        return False
    match statements:
        case [ast.Expr(value=condition)]:
            return bool(evaluator.truth(condition, evaluator.top.before(None)))
    return False


def skips_module(module: Scope) -> bool:
    """Tell whether importing a module always ends in a skip."""
    steps = [step for step in module.bindings.steps if is_skip(step.statement, module.before(step))]
    return any(module.evaluator.surely_runs(module, step) for step in steps)


def set_up_of(classes: Sequence[Defined], evaluator: Evaluator) -> list[Defined]:
    """Return the functions that pytest calls before a test. ``classes`` are those around it, outermost first."""
    found = [evaluator.member(evaluator.top, name) for name in ("setup_module", "setUpModule")]
    found += [evaluator.member(cls, "setup_class") for cls in classes]
    if classes:
        names = _UNITTEST_SET_UP if is_unittest_case(classes[-1]) else ()
        found += [evaluator.member(classes[-1], name) for name in (*names, "setup_method")]
    else:
        found.append(evaluator.member(evaluator.top, "setup_function"))
    return [each for each in found if isinstance(each, Defined) and not is_class(each)]


def is_skip(statement: ast.stmt, context: Context) -> bool:
    match statement:
        case ast.Expr(value=ast.Call() as call) | ast.Return(value=ast.Call() as call):
            if isinstance(call.func, ast.Attribute) and call.func.attr not in ("skip", "xfail"):
                return call.func.attr == "skipTest"
            return context.evaluator.foreign_name(call.func, context) in _SKIPPING_CALLS
        case ast.Raise(exc=ast.Call(func=raised)) | ast.Raise(exc=ast.expr() as raised):
            return context.evaluator.foreign_name(raised, context) in (*_SKIPPING_EXCEPTIONS, *_SKIPPING_CALLS)
    return False
