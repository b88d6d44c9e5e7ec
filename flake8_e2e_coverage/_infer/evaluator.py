"""The methods by which readers ask what an expression is worth.

Each method limits its own work and follows imports, so a reader need not think of either. When a limit is reached, the
answer is an ``Unknown`` with a ``doubt``, which makes the test inexact.
"""

from __future__ import annotations

import ast
import contextlib
import os
import weakref
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from .._model.declarations import Pair
from .._source.file import Source
from .._source.files import Files
from .._source.modules import MAX_SEARCH_PATHS, ModuleFinder
from .._source.needs import Memo
from .._source.steps import Step
from . import classes, conditions, containers, decorators, faults, helpers, loops, marks, mentions
from .budget import LIMIT_REACHED, Budget
from .context import Context
from .imports import Imports
from .scope import Scope
from .semantics import Semantics
from .values import Defined, Map, MarkValue, Origin, Ref, Seq, Unknown, Value, is_class, perhaps, text_of

T = TypeVar("T")
U = TypeVar("U")
# Nearly all files need only two or three. The one that was used longest ago makes room.
_MAX_POOLS = 16


class Watch(NamedTuple):
    """The marks and probes that the caller cares about. This is all that the evaluator learns of the taxonomy."""

    # The mark that takes only keywords.
    marker: str = ""
    # The marks whose arguments are inferred at once, and keep their origins.
    with_arguments: Collection[str] = ()
    # The values that each probe, by its dotted name, is a gate for.
    probes: Mapping[str, Collection[Pair]] = {}


class Evaluator:
    """Answers questions about one checked file at a time. The modules that it imports are kept for the next file."""

    source: Source
    top: Scope
    budget: Budget
    # Returns an evaluator for the same file with other semantics. What it learns serves all files with an equal key.
    with_semantics: Callable[[Hashable, Callable[[], Semantics]], Evaluator]

    def __init__(self, finder: ModuleFinder, watch: Watch, semantics: Semantics) -> None:
        self.files = finder.files
        self.watch = watch
        self.semantics = semantics
        self.imports = Imports(self, finder)
        # For each question put to `mentions`, the answer for each function.
        self.mention_answers: dict[object, weakref.WeakKeyDictionary[mentions.Searched, bool]] = {}
        # After a circle of imports was cut short, the remembered values depend on which file asked first.
        self.depends_on_order = False
        self._done = Memo(self.files.needs)
        self.shared_scopes: list[Scope] = []
        self.temporary_scopes: list[Scope] = []

    def running(self) -> Evaluator:
        """Return an evaluator for the same file that follows the code as a test would run it."""
        from .running.semantics import RunningSemantics

        return self.with_semantics(RunningSemantics, RunningSemantics)

    def value(self, node: ast.expr, context: Context, *, follow: bool = True) -> Value:
        """Infer an expression. Without ``follow``, a module is read only if the value depends on it."""
        infer = context.infer if follow else context.infer_lazily
        return self.budget.run(lambda: infer(node), None) or _lost(context.origin(node))

    def resolved(self, value: Value) -> Value:
        """Follow an imported name to its value. The items of a list or a dict can still be such names."""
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
        """Tell whether a statement always runs: each condition around it is settled by its file's constants."""
        return not step.block or bool(self.budget.run(lambda: scope.is_settled(step.block), None))

    def file_of(self, name: str) -> str:
        """Return the file of a module of the project, given either its path or its dotted name."""
        return name if os.path.isabs(name) else self.imports.module_file(self.imports.reference(name))

    def module(self, file: str) -> Scope | Unknown:
        """Return the scope of a module, or an unknown value if its file cannot be parsed."""
        return self.imports.module_scope(file) or self.imports.unparsable(file, self.top.origin)

    def inside(self, defined: Defined, *, pending: bool = False) -> Scope:
        """Return the scope of a class, or of a function whose arguments are unknown.

        ``pending`` says that the function is a helper, whose arguments will be judged at each of its calls.
        """
        if is_class(defined):
            return classes.body_scope(defined)
        return helpers.open_without_arguments(defined, pending=pending)

    def names(self, scope: Scope) -> tuple[list[str], Unknown | None]:
        """Return the names that a module or a class binds, and an unknown value if a star import may add more."""
        found = self._in(scope, lambda: (scope.names(), self.imports.unreadable_star(scope, scope.origin)), None)
        return found or (list(scope.bindings.events), _lost(scope.origin))

    def is_steady(self) -> bool:
        """Tell whether the remembered values would be the same whichever checked file had asked first."""
        return not self.depends_on_order and not self.budget.was_exceeded

    def once(self, key: object, work: Callable[[], T]) -> T:
        """Do some work about an imported module, or return its result if this evaluator has done it before."""
        return self._done.get(key, work)

    def keep(self, key: object, work: Callable[[], T]) -> T:
        """Like ``once``, but the result also goes into the cache for later runs, so it must be JSON."""
        return self.files.keep(key, os.path.dirname(self.source.path), lambda: self.once(key, work), self.is_steady)

    def foreign_name(self, node: ast.expr, context: Context) -> str:
        """Return ``"pytest.skip"`` or the like if an expression names something outside the project, or else ``""``."""

        def name_of(value: Value) -> str:
            return value.dotted if isinstance(value := self.resolved(value), Ref) else ""

        start = self.value(node, context, follow=False)
        if not isinstance(start, Ref) or not context.scope.is_temporary or len(self.imports.modules_along(start)) == 1:
            return name_of(start)
        return self.keep(("name", start.target), lambda: name_of(start._replace(holders=())))

    def star_imports(self) -> tuple[list[Scope], Unknown | None]:
        """Return the modules from which the checked file imports ``*``, and an unknown value if one is unreadable."""

        def find() -> tuple[list[Scope], Unknown | None]:
            files = [file for ref in self.top.star_modules() if (file := self.imports.module_file(ref))]
            modules = [self.imports.module_scope(file) for file in files if file != self.source.path]
            return [each for each in modules if each], self.imports.unreadable_star(self.top, self.top.origin)

        return self.budget.run(find, None) or ([], _lost(self.top.origin))

    def star_names(self, module: Ref) -> Collection[str] | None:
        """Return the names that the checked file's ``from module import *`` binds, or None if there may be more."""
        file = self.imports.module_file(module)
        scope = self.imports.module_scope(file) if file else None
        if scope is None or self._in(scope, lambda: self.imports.unreadable_star(scope, scope.origin), True):
            return None
        return self.public_names(scope)

    def public_names(self, module: Scope) -> Collection[str] | None:
        """Return the names that ``import *`` takes from a module, or None if a limit is reached."""
        return self._in(module, module.public_names, None)

    def member(self, holder: Scope | Defined, name: str, step: Step | None = None) -> Value | None:
        """Return a module's variable, at its end or before a step, or an attribute of a function or a class."""

        def find() -> Value | None:
            value = holder.find(name, step) if isinstance(holder, Scope) else classes.find_attribute(holder, name)
            return value and self.imports.follow(value)

        return self._in(holder if isinstance(holder, Scope) else holder.context.scope, find, _lost(holder.origin))

    def _in(self, scope: Scope, work: Callable[[], T], otherwise: U) -> T | U:
        """Work in an imported module gets a budget of its own, since the result will serve other files too."""
        if scope.is_temporary:
            return self.budget.run(work, otherwise)
        with self.budget.apart():
            return self.budget.run(work, otherwise)

    def own_context(self, context: Context) -> Context:
        """Translate another evaluator's context into this one's. A context inside a function is returned as it is."""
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

    def result(self, function: Value, argument: Value) -> Value:
        """Return what a function gives for one argument. Ask the evaluator that ``running`` returns."""
        from .running import objects

        return objects.result(function, argument, self)

    def ancestry(self, cls: Defined) -> classes.Class:
        return self.budget.run(lambda: classes.build_class(cls), classes.Class(unsure_bases=(_lost(cls.origin),)))

    def marks(self, value: Value, origin: Origin, *, is_sure: bool = True) -> list[Value]:
        """Flatten a value such as that of ``pytestmark`` into marks, and unknown values that may hide marks."""
        listed = value if is_sure else perhaps(origin, value)
        return self.budget.run(lambda: decorators.flatten(listed, origin, self.top.before(None)), [_lost(origin)])

    def decorator(self, node: ast.expr, defined: Defined) -> list[Value]:
        """Return the marks that a decorator applies. A decorator that is no mark gives an unknown value."""
        return decorators.of_decorator(node, defined.context)

    def decorated_with(self, defined: Defined) -> list[tuple[str, ast.expr]]:
        """Return the dotted name and the node of each decorator of a definition that comes from a library."""
        nodes, context = defined.node.decorator_list, defined.context
        return self.budget.run(lambda: [(name, n) for n in nodes for name in decorators.foreign_names(n, context)], [])

    def decorator_fault(self, node: ast.expr, defined: Defined) -> faults.Fault | None:
        """Tell whether a decorator of the project's drops the test's marks, or lacks its parentheses."""
        return self.budget.run(lambda: faults.of_decorator(node, defined.context), None)

    def argument(self, mark: MarkValue, keyword: str, index: int | None = None) -> Value | None:
        return self.budget.run(lambda: marks.find_mark_argument(mark, keyword, index), _lost(mark.origin))

    def arguments(self, mark: MarkValue) -> tuple[Sequence[Value], Map]:
        lost = (_lost(mark.origin),), Map(mark.origin, {}, _lost(mark.origin))
        positional, keywords = self.budget.run(lambda: marks.all_arguments(mark), lost)
        return [self.resolved(each) for each in positional], keywords

    def mentions(self, value: Value, matters: Callable[[str], bool]) -> bool:
        """Tell whether a value, or any code that calling it would run, names a mark for which ``matters`` is true."""
        return self.budget.run(lambda: mentions.involves_marks(value, matters, self), True)

    def runs(self, scope: Scope, step: Step) -> list[Context]:
        """Return a context for each pass of the loops around a statement. Unknown loops give a single context."""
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
    """A pool of evaluators. A checked file gets one that already knows its imports, if there is such a one."""

    def __init__(self, files: Files, watch: Watch, semantics: Semantics | None = None) -> None:
        self.files = files
        self._watch = watch
        self._semantics = semantics or Semantics()
        self._idle: list[Evaluator] = []
        # What is remembered of a module depends on the semantics, so those evaluators are kept apart.
        self._other_pools: dict[Hashable, Evaluators] = {}

    def _pool(self, key: Hashable, make: Callable[[], Semantics]) -> Evaluators:
        pool = self._other_pools.pop(key, None) or Evaluators(self.files, Watch(self._watch.marker), make())
        self._other_pools = dict([*self._other_pools.items(), (key, pool)][-_MAX_POOLS:])
        return pool

    @contextlib.contextmanager
    def open(self, source: Source) -> Iterator[Evaluator]:
        evaluator = self._take(self.files.search_path(os.path.dirname(source.path)))
        evaluator.source = source
        evaluator.budget = Budget(len(source.text))
        evaluator.top = self._semantics.scope_class(evaluator, source, source.tree)
        siblings: dict[Hashable, Evaluator] = {}

        def sibling(key: Hashable, make: Callable[[], Semantics]) -> Evaluator:
            if key not in siblings:
                siblings[key] = opened.enter_context(self._pool(key, make).open(source))
            return siblings[key]

        with contextlib.ExitStack() as opened:
            evaluator.with_semantics = sibling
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
        return Evaluator(ModuleFinder(self.files, search_path), self._watch, self._semantics)
