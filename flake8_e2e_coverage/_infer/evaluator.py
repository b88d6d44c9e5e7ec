"""The door to the evaluator. Each method applies the budget and follows imports, so a reader need not.

Past a limit the answer is an ``Unknown`` with a ``doubt``, which makes a test inexact.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import os
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast

from .._model.declarations import Pair
from .._source.file import Source
from .._source.files import Files
from .._source.modules import MAX_SEARCH_PATHS, ModuleFinder
from .._source.needs import Need
from .._source.steps import Step
from . import classes, conditions, containers, decorators, faults, helpers, loops, marks, mentions, objects
from .budget import LIMIT_REACHED, Budget
from .context import Context
from .imports import Imports
from .scope import Scope
from .values import Defined, Map, MarkValue, Origin, Ref, Seq, Unknown, Value, is_class, perhaps, text_of

T = TypeVar("T")
U = TypeVar("U")


class Watch(NamedTuple):
    """What the caller wants to know about marks. The evaluator knows no taxonomy."""

    # The mark that takes only keywords.
    marker: str = ""
    # The marks whose arguments are inferred at once, and keep their origins.
    with_arguments: Collection[str] = ()
    # The values that each probe, by its dotted name, is a gate for.
    probes: Mapping[str, Collection[Pair]] = {}
    # Whether every call into the project is followed and every condition decided, as for a test that runs.
    # Otherwise only helpers are, which is far quicker and is all that marks need.
    follows_calls: bool = False


class Evaluator:
    """Serves one checked file at a time, and remembers the other modules from one to the next."""

    source: Source
    top: Scope
    budget: Budget
    # Returns an evaluator for the same file that follows calls.
    deep: Callable[[], Evaluator]

    def __init__(self, finder: ModuleFinder, watch: Watch) -> None:
        self.files = finder.files
        self.watch = watch
        self.follows_calls = watch.follows_calls
        self.imports = Imports(self, finder)
        # For each question put to `mentions`, the answer for each function.
        self.mention_answers: dict[object, weakref.WeakKeyDictionary[mentions.Code, bool]] = {}
        # Once a circle was cut or a limit reached, what is remembered depends on which file asked first.
        self.depends_on_order = False
        # What the evidence's tracer has found in calls between other files.
        self.traced: dict[object, Any] = {}
        self._done: dict[object, tuple[Any, Need]] = {}
        self.shared_scopes: list[Scope] = []
        self.temporary_scopes: list[Scope] = []

    def value(self, node: ast.expr, context: Context, *, follow: bool = True) -> Value:
        """Infer an expression. Without ``follow``, a module is read only if the value depends on it."""
        infer = context.infer if follow else context.infer_lazily
        return self.budget.run(lambda: infer(node), None) or _lost(context.origin(node))

    def resolved(self, value: Value) -> Value:
        """Follow a part of another value, which may still be an import."""
        if not isinstance(value, Ref):
            return value
        return self.budget.run(lambda: self.imports.follow(value), None) or _lost(value.origin)

    def items(self, value: Value) -> Seq:
        """Return what iterating over a value yields."""
        listed = self.budget.run(lambda: containers.sequence(value, self), None)
        if listed is None:
            return Seq(value.origin, "list", (_lost(value.origin),), complete=False)
        return listed._replace(items=tuple(self.resolved(item) for item in listed.items))

    def strings(self, value: Value) -> list[str | None]:
        """Return the names in ``"a, b"`` or ``["a", "b"]``. None stands for what cannot be read."""
        if (text := text_of(self.resolved(value))) is not None:
            return [name.strip() for name in text.split(",") if name.strip()]
        return [text_of(item) for item in self.items(value).items]

    def truth(self, node: ast.expr, context: Context) -> bool | None:
        """Return the truth of an expression that the literals and constants of its own file settle."""
        return self.budget.run(lambda: conditions.settled_truth(node, context), None)

    def truth_in_test(self, node: ast.expr, context: Context, arguments: Mapping[str, Value]) -> bool | None:
        """Return the truth of a condition in a test or a fixture, where these arguments may help to settle it."""
        with self.budget.apart():  # a test can have thousands of cases
            return self.budget.run(lambda: conditions.truth_in_test(node, context, arguments), None)

    def surely_runs(self, scope: Scope, step: Step) -> bool:
        """Tell whether a statement has no condition around it but those that its file's constants settle."""
        return not step.block or bool(self.budget.run(lambda: scope.is_settled(step.block), None))

    def file_of(self, name: str) -> str:
        """Return the file of one of the project's modules, which is given by its file or its dotted name."""
        return name if os.path.isabs(name) else self.imports.module_file(self.imports.reference(name))

    def module(self, file: str) -> Scope | Unknown:
        """It is unknown if it cannot be parsed."""
        return self.imports.module_scope(file) or self.imports.unparsable(file, self.top.origin)

    def inside(self, defined: Defined, *, pending: bool = False) -> Scope:
        """Open a class, or a function as no particular call would. With ``pending``, real calls will come."""
        if is_class(defined):
            return classes.body_scope(defined)
        return helpers.open_without_arguments(defined, pending=pending)

    def names(self, scope: Scope) -> tuple[list[str], Unknown | None]:
        """Return the names that a module or a class may end up with, and why there may be more."""
        found = self._in(scope, lambda: (scope.names(), self.imports.unreadable_star(scope, scope.origin)), None)
        return found or (list(scope.bindings.events), _lost(scope.origin))

    def is_steady(self) -> bool:
        """Tell whether all that it has worked out would be the same whichever file had asked first."""
        return not self.depends_on_order and not self.budget.was_exceeded

    def once(self, key: object, work: Callable[[], T]) -> T:
        """Work out something about a shared module once for as long as this evaluator lasts."""
        if key not in self._done:
            with self.files.needs.under() as need:
                self._done[key] = work(), need
        result, need = self._done[key]
        self.files.needs.add(need)
        return cast(T, result)

    def keep(self, key: object, work: Callable[[], T]) -> T:
        """Work out something about other modules, unless the cache has it. The result must be JSON."""
        return self.files.keep(key, os.path.dirname(self.source.path), work, self.is_steady)

    def foreign_name(self, node: ast.expr, context: Context) -> str:
        """Return the dotted name that an expression leads to, if that is outside the project."""

        def name_of(value: Value) -> str:
            return value.dotted if isinstance(value := self.resolved(value), Ref) else ""

        start = self.value(node, context, follow=False)
        if not isinstance(start, Ref) or not context.scope.is_temporary or len(self.imports.modules_along(start)) == 1:
            return name_of(start)
        return self.keep(("name", start.target), lambda: name_of(start._replace(holders=())))

    def star_imports(self) -> tuple[list[Scope], Unknown | None]:
        """Return the project's modules from which the checked file imports ``*``, and why there may be more."""

        def find() -> tuple[list[Scope], Unknown | None]:
            files = [file for ref in self.top.star_modules() if (file := self.imports.module_file(ref))]
            modules = [self.imports.module_scope(file) for file in files if file != self.source.path]
            return [each for each in modules if each], self.imports.unreadable_star(self.top, self.top.origin)

        return self.budget.run(find, None) or ([], _lost(self.top.origin))

    def public_names(self, module: Scope) -> Collection[str] | None:
        """Return what ``*`` takes from a module, or None past a limit."""
        return self._in(module, module.public_names, None)

    def member(self, holder: Scope | Defined, name: str, step: Step | None = None) -> Value | None:
        """Return a module's variable, at its end or before a step, or an attribute of a function or a class."""

        def find() -> Value | None:
            value = holder.find(name, step) if isinstance(holder, Scope) else classes.find_attribute(holder, name)
            return value and self.imports.follow(value)

        return self._in(holder if isinstance(holder, Scope) else holder.context.scope, find, _lost(holder.origin))

    def _in(self, scope: Scope, work: Callable[[], T], otherwise: U) -> T | U:
        """A module that many files share must not depend on how much of its budget one of them has left."""
        if scope.is_temporary:
            return self.budget.run(work, otherwise)
        with self.budget.apart():
            return self.budget.run(work, otherwise)

    def own_context(self, context: Context) -> Context:
        """Return this evaluator's view of a place in a module or a class. One in a function stays as it is."""
        scope, step = context
        if scope.parent is None:
            is_checked = scope.source is self.source
            module = self.top if is_checked else self.imports.module_scope(scope.source.path)
            return module.before(step) if module else context
        if scope.owner and is_class(scope.owner):
            return classes.body_scope(self.own_definition(scope.owner)).before(step)
        return context

    def own_definition(self, defined: Defined) -> Defined:
        return defined._replace(context=self.own_context(defined.context))

    def own_mark(self, mark: MarkValue) -> MarkValue:
        calls = tuple(call._replace(context=self.own_context(call.context)) for call in mark.calls)
        return mark._replace(calls=calls, positional=(), keywords=None)

    def result(self, function: Value, *arguments: Value) -> Value:
        """Return what a function gives for some arguments."""
        origin = function.origin
        called = self.budget.run(
            lambda: objects.call(function, arguments, Map(origin, {}), self.top.before(None)), None
        )
        return self.resolved(called) if called else Unknown(origin)

    def ancestry(self, cls: Defined) -> classes.Class:
        return self.budget.run(lambda: classes.build_class(cls), classes.Class(unsure_bases=(_lost(cls.origin),)))

    def marks(self, value: Value, origin: Origin, *, is_sure: bool = True) -> list[Value]:
        """Return what a list or a choice of marks applies: marks, and unknowns that may be some."""
        listed = value if is_sure else perhaps(origin, value)
        return self.budget.run(lambda: decorators.flatten(listed, origin, self.top.before(None)), [_lost(origin)])

    def decorator(self, node: ast.expr, defined: Defined) -> list[Value]:
        """Return what one of a definition's decorators applies."""
        return decorators.of_decorator(node, defined.context)

    def decorated_with(self, defined: Defined) -> list[tuple[str, ast.expr]]:
        """Return a definition's decorators from outside the project, each after the dotted name that it is bound to."""
        nodes, context = defined.node.decorator_list, defined.context
        return self.budget.run(lambda: [(name, n) for n in nodes for name in decorators.foreign_names(n, context)], [])

    def decorator_fault(self, node: ast.expr, defined: Defined) -> faults.Fault | None:
        """Tell how one of the project's decorators certainly spoils a test, if it does."""
        return self.budget.run(lambda: faults.of_decorator(node, defined.context), None)

    def argument(self, mark: MarkValue, keyword: str, index: int | None = None) -> Value | None:
        return self.budget.run(lambda: marks.find_mark_argument(mark, keyword, index), _lost(mark.origin))

    def arguments(self, mark: MarkValue) -> tuple[Sequence[Value], Map]:
        lost = (_lost(mark.origin),), Map(mark.origin, {}, _lost(mark.origin))
        positional, keywords = self.budget.run(lambda: marks.all_arguments(mark), lost)
        return [self.resolved(each) for each in positional], keywords

    def mentions(self, value: Value, matters: Callable[[str], bool]) -> bool:
        """Tell whether a mark whose name matters is involved in a value. It counts as called, as a decorator is."""
        return self.budget.run(lambda: mentions.involves_marks(value, matters, self), True)

    def runs(self, scope: Scope, step: Step) -> list[Context]:
        """Return a context for each pass of the loops around a statement, if they are known, or else one for all."""
        return self.budget.run(lambda: loops.each_run(scope, step), [scope.before(step)])

    def iterations(self, node: ast.ListComp, context: Context) -> list[tuple[Context, bool]]:
        """Return a context inside each pass of a comprehension, and whether that pass surely happens."""
        return self.budget.run(lambda: list(loops.iterations(node.generators, context)), [])


def _lost(origin: Origin) -> Unknown:
    return Unknown(origin, doubt=LIMIT_REACHED)


def _free(scopes: list[Scope]) -> None:
    """Break the circles between scopes and values, so that their trees are freed at once and not by the collector."""
    for scope in scopes:
        vars(scope).clear()
    scopes.clear()


def _close(evaluator: Evaluator) -> None:
    _free(evaluator.shared_scopes)
    vars(evaluator).clear()


class Evaluators:
    """Lends each checked file an evaluator, if possible one that already knows the modules that it imports."""

    def __init__(self, files: Files, watch: Watch) -> None:
        self.files = files
        self._watch = watch
        self._idle: list[Evaluator] = []

    @functools.cached_property
    def _deep(self) -> Evaluators:
        """What is remembered of a module depends on whether calls are followed, so these are kept apart."""
        return Evaluators(self.files, Watch(self._watch.marker, follows_calls=True))

    @contextlib.contextmanager
    def open(self, source: Source) -> Iterator[Evaluator]:
        evaluator = self._take(self.files.search_path(os.path.dirname(source.path)))
        evaluator.source = source
        evaluator.budget = Budget(len(source.text))
        evaluator.top = Scope(evaluator, source, source.tree)
        with contextlib.ExitStack() as opened:
            evaluator.deep = functools.cache(lambda: opened.enter_context(self._deep.open(source)))
            yield evaluator
        _free(evaluator.temporary_scopes)
        if not evaluator.is_steady() or not self.files.shortcuts.shared_modules:
            _close(evaluator)
            return
        self._idle.insert(0, evaluator)
        if len(self._idle) > MAX_SEARCH_PATHS:
            _close(self._idle.pop())

    def _take(self, search_path: tuple[str, ...]) -> Evaluator:
        for evaluator in self._idle:
            if evaluator.imports.finder.move_to(search_path):
                self._idle.remove(evaluator)
                return evaluator
        return Evaluator(ModuleFinder(self.files, search_path), self._watch)
