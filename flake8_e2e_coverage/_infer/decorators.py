"""What a definition's decorators put on it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from .._source.bindings import FOLLOWED_METHODS
from .._source.syntax import last_name
from . import classes, helpers, marks, mentions
from .budget import LIMIT_REACHED
from .values import Applied, Defined, Either, Map, MarkValue, Origin, Ref, Seq, Unknown, Value, arms_of, either, unknown

if TYPE_CHECKING:
    from .context import Context
    from .evaluator import Evaluator
    from .scope import Scope

# What a decorator is called with. The test itself would bring its own decorators and its body into the result.
_STAND_IN = ast.parse("def test(): pass").body[0]


class Use(NamedTuple):
    """One thing that is applied, where that happens, and whether it surely does."""

    value: Value
    origin: Origin
    is_sure: bool


def decorators(defined: Defined) -> tuple[Applied, ...]:
    """Infer a definition's decorators, bottom first, as pytest lists their marks."""
    if not defined.node.decorator_list:
        return ()
    context = defined.context
    known = context.scope.decorators
    if defined.node not in known:
        uses: list[Applied] = []
        for node in reversed(defined.node.decorator_list):
            lost = [Applied(context.origin(node), Unknown(context.origin(node), doubt=LIMIT_REACHED))]
            uses += context.evaluator.within_budget(lambda: _infer_decorator(node, context), lost)
        known[defined.node] = tuple(uses)
    return known[defined.node]


def _infer_decorator(node: ast.expr, context: Context) -> list[Applied]:
    return [Applied(use.origin, _effect(use.value, use.origin, context)) for use in marks.applied(node, context)]


def _effect(decorator: Value, origin: Origin, context: Context) -> Value:
    """Replace each of the project's functions in a decorator by the marks that it applies."""
    decorator = context.evaluator.resolve_import(decorator)
    if isinstance(decorator, Applied):
        return Applied(decorator.origin, _effect(decorator.value, decorator.origin, context))
    if isinstance(decorator, Seq):
        return decorator._replace(items=tuple(_effect(item, origin, context) for item in decorator.items))
    if isinstance(decorator, Either):
        return decorator._replace(arms=tuple(_effect(arm, origin, context) for arm in decorator.arms))
    if isinstance(decorator, Defined) and mentions.involves_any_mark([decorator], context.evaluator):
        return _call_decorator(decorator, origin, context) or decorator
    return decorator


def _call_decorator(decorator: Defined, origin: Origin, context: Context) -> Value | None:
    assert isinstance(_STAND_IN, ast.FunctionDef)
    test = Defined(origin, _STAND_IN, context)
    scope = helpers.open_call(decorator, [test], Map(origin, {}), origin, context)
    if scope is None or (result := helpers.result_at_call(scope, origin)) is None:
        return None
    arms = [_marks_on(arm, origin) for arm in arms_of(result)]
    if len(arms) > 1:
        arms = [either(origin, arms)]
    return Seq(origin, "list", (*arms, unknown(origin, *_side_effects(scope))))


def _marks_on(result: Value, origin: Origin) -> Value:
    """Return the marks on what a decorator gives back: the test, or a wrapper around it."""
    if not isinstance(result, Defined) or classes.is_class(result):
        return unknown(origin, result)
    if "pytestmark" in result.attributes:
        return Unknown(origin, doubt="a decorator sets its pytestmark")
    return Seq(origin, "list", (*decorators(result), *result.marks))


def _side_effects(scope: Scope) -> Iterator[Value]:
    """Yield the calls that a decorator makes and that cannot be followed. They may mark a class's methods."""
    for step in scope.bindings.steps:
        if not isinstance(step.statement, ast.Expr) or last_name(step.statement.value) in FOLLOWED_METHODS:
            continue
        if scope.may_run(step.block):
            value = scope.before(step).infer(step.statement.value)
            if isinstance(value, Unknown | MarkValue):
                yield value


def decorator_names(defined: Defined) -> set[str]:
    """Return the last part of each decorator's name, as it is spelt and as it is imported. Marks are left out."""
    names = set(map(last_name, defined.node.decorator_list))
    for _, value in decorators(defined):
        if isinstance(value, MarkValue):
            names.discard(value.name)
        if isinstance(value, Unknown) and value.callee:
            value = value.callee
        if isinstance(value, Ref):
            names.update(value.parts[-1:])
    return names


def is_fixture(function: Defined) -> bool:
    """Other libraries' decorators of the same name count too."""
    return bool(fixture_mark(function)) or not decorator_names(function).isdisjoint(["fixture", "yield_fixture"])


def fixture_mark(function: Defined) -> MarkValue | None:
    """Return the ``pytest.fixture`` that is on a function."""
    evaluator = function.context.evaluator
    for use in evaluator.within_budget(lambda: flatten([*decorators(function), *function.marks], evaluator), []):
        if isinstance(use.value, MarkValue) and use.value.name == marks.FIXTURE:
            return use.value
    return None


def flatten(values: Iterable[Applied], evaluator: Evaluator) -> list[Use]:
    """Take lists and choices apart."""
    return [each for use in values for each in _flatten(use.value, use.origin, evaluator)]


def _flatten(value: Value, origin: Origin, evaluator: Evaluator) -> list[Use]:
    evaluator.budget.spend(1)
    value = evaluator.resolve_import(value)
    if isinstance(value, Applied):
        return _flatten(value.value, value.origin, evaluator)
    if isinstance(value, Seq):
        return [each for item in value.items for each in _flatten(item, origin, evaluator)]
    if isinstance(value, Either):
        return _merge_arms([_flatten(arm, origin, evaluator) for arm in value.arms])
    return [Use(value, origin, is_sure=True)]


def _merge_arms(arms: list[list[Use]]) -> list[Use]:
    """A mark is sure if every arm surely applies it."""
    shared = set.intersection(*({_identity(use.value) for use in arm if use.is_sure} for arm in arms))
    merged = [use._replace(is_sure=_identity(use.value) in shared) for use in arms[0]]
    for arm in arms[1:]:
        merged += [use._replace(is_sure=False) for use in arm if _identity(use.value) not in shared]
    return merged


def _identity(value: Value) -> object:
    if isinstance(value, MarkValue):
        return value.name, value.calls
    return id(value)
