"""A point in the code at which expressions are inferred."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from .._source.steps import Step
from .._source.syntax import Function
from . import expressions
from .values import Defined, Origin, Ref, Unknown, Value

if TYPE_CHECKING:
    from .evaluator import Evaluator
    from .scope import Scope


class Context(NamedTuple):
    """Just before a step of a scope, or with no step at its end."""

    scope: Scope
    step: Step | None

    @property
    def evaluator(self) -> Evaluator:
        return self.scope.evaluator

    def origin(self, node: ast.AST) -> Origin:
        return Origin(self.scope.source, node)

    def infer(self, node: ast.expr) -> Value:
        return self.scope.evaluator.imports.follow(expressions.infer_lazily(node, self))

    def infer_lazily(self, node: ast.expr) -> Value:
        """Infer an expression, leaving imports unfollowed where its value does not depend on them."""
        return expressions.infer_lazily(node, self)

    def infer_after_import(self, node: ast.expr) -> Value:
        """Infer an expression whose object pytest looks at only after the import, when later changes to it show."""
        if isinstance(node, ast.Name):
            for scope, step in self.outward():
                if scope.find(node.id, step) is not None:
                    return Context(scope, scope.bindings.after_changes(node.id, step)).infer_lazily(node)
        return self.infer_lazily(node)

    def outward(self) -> Iterator[Context]:
        """Yield this context, then those whose names it sees."""
        context: Context | None = self
        while context:
            yield context
            context = context.scope.parent

    def lookup(self, name: str, origin: Origin) -> Value:
        for scope, step in self.outward():
            if (value := scope.find(name, step)) is not None:
                return value
            if isinstance(scope.body, Function) and scope.bindings.is_local(name):
                return Unknown(origin)
        if hasattr(builtins, name):
            return Ref(origin, ("builtins", name))
        # It may come by a star import from outside the project.
        return self.evaluator.imports.unreadable_star(scope, origin) or Ref(origin, ("*", name))

    def with_variables(self, variables: Mapping[str, Value]) -> Context:
        """Step into one pass of a comprehension."""
        return self.scope.inner(None, self._outside_classes(), variables, self.scope.caller).before(None)

    def enter(self, defined: Defined, given: Mapping[str, Value], caller: Context | None = None) -> Scope:
        """Open the scope of a class or function that is defined here."""
        outer = self.when_called_from(caller) if isinstance(defined.node, Function) else self._outside_classes()
        return self.scope.inner(defined.node, outer, given, caller, defined)

    def _outside_classes(self) -> Context:
        """A class's names are not seen from the scopes inside it."""
        return next(context for context in self.outward() if not isinstance(context.scope.body, ast.ClassDef))

    def when_called_from(self, caller: Context | None) -> Context:
        """A function sees the names around it as they are when it is called, not when it is defined."""
        scope, step = self._outside_classes()
        home = scope.home
        while caller:
            if caller.scope.home is home:
                return caller
            caller = caller.scope.home.caller or caller.scope.home.parent
        defined_at = step and home.bindings.step_of[step.statement]
        return Context(home, home.exit_after(defined_at))
