"""Labels that reach no test. Whatever may give a label a way to one, even unseen, keeps us silent."""

from __future__ import annotations

import ast
import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..._infer import Context, Evaluator
from ..._infer.values import Const, Defined, MarkValue, Ref, Unknown, Value, is_class
from ..._model.declarations import DeadLabel, Position
from ..._source.references import Uses
from ..._source.syntax import Definition, Function, last_line, last_name
from ..._support.typos import normalize, within_two_edits
from . import collectable

if TYPE_CHECKING:
    from .reader import PythonReader

# With these hooks, a project collects by rules of its own.
_COLLECTION_HOOKS = ("pytest_pycollect_makeitem", "pytest_collect_file", "pytest_pycollect_makemodule")
# Other libraries' decorators that make a test, or a test's case, of a function whatever its name.
_MAKE_A_TEST = frozenset({"istest", "case", "scenario", "parametrize"})
_PLAIN_BASES = frozenset({"builtins.object", "abc.ABC", "typing.Generic"})
# The functions that pytest and unittest call around tests.
_SET_UP_OR_TEAR_DOWN = re.compile(r"(?i)(async)?(setup|teardown)_?(class|method|module|function)?")
# How to get at a variable without spelling its name.
_REFLECTION = ("globals", "locals", "vars")


class _Fault(NamedTuple):
    why: str
    # What must be mended. Many labels can share it.
    culprit: object


class _Label(NamedTuple):
    # That of the decorator or the statement.
    position: Position
    mark: MarkValue


class DeadLabelFinder:
    def __init__(self, reader: PythonReader, evaluator: Evaluator, *, is_named: bool) -> None:
        self._found: dict[object, DeadLabel] = {}
        self._reader = reader
        self._evaluator = evaluator
        self._source = evaluator.source
        self._pytest = reader.files.pytest(os.path.dirname(self._source.path))
        self._is_test_file = is_named or self._pytest.is_test_file(self._source.path)
        folder, self._file_name = os.path.split(self._source.path)
        # The last parts by which imports can name this module. `from . import x` spells none.
        self._module_names = [self._file_name.removesuffix(".py")]
        if self._file_name == "__init__.py":
            self._module_names = [os.path.basename(folder), ""]

    def check_statement(self, statement: ast.stmt, value: Value, context: Context) -> None:
        """Look at a statement that is no definition, given the value of its expression."""
        match statement:
            case ast.Expr():
                self._check_bare_expression(statement, value, context)
            case (
                ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(ast.Name(id=name))
                | ast.AugAssign(ast.Name(id=name))
            ):
                self._check_assignment(name, statement, value, context)

    def check_definition(self, defined: Defined) -> None:
        node = defined.node
        above, below = collectable.lost_decorators(defined)
        line = range(node.lineno, node.lineno + 1)
        why = "above a decorator that drops marks; put it below that one"
        self._report(self._labels_on(defined, above), _Fault(why, (node, "above")), line)
        why = "below a decorator whose wrapper drops marks; put it above that one, or use functools.wraps there"
        self._report(self._labels_on(defined, below), _Fault(why, (node, "below")), line)
        kept = self._labels_on(defined, [each for each in node.decorator_list if each not in (*above, *below)])
        if not kept:
            return
        if collectable.is_fixture(defined):
            self._report(kept, _Fault(f"on the fixture {node.name}; put it on a test", node))
        elif fault := self._why_passed_over(defined) or self._why_never_run(defined):
            self._report(kept, fault)

    def _why_never_run(self, defined: Defined) -> _Fault | None:
        """Say why a test, or the class around it, has no say in what pytest runs under its name."""
        node, owner = defined.node, defined.context.scope.owner
        if self._own_fault(defined) or isinstance(defined.context.scope.body, Function):
            return None
        if factory := collectable.uncalled_factory(defined):
            name = self._source.segment(factory)
            return _Fault(f"on {node.name}, which never runs, since {name} makes a decorator; write @{name}()", node)
        if later := _replacement_of(defined):
            return _Fault(f"on {node.name}, which the one at line {later.lineno} replaces; rename one of them", node)
        if owner is None:
            return None
        # A subclass may be made for coroutines.
        if collectable.is_never_awaited(defined, owner) and not self._is_referred_to(owner.node.name, calls_count=True):
            return _Fault(f"on {node.name}, which nothing awaits; use unittest.IsolatedAsyncioTestCase", node)
        return self._why_never_run(owner)

    def _labels_on(self, defined: Defined, decorators: Sequence[ast.expr]) -> list[_Label]:
        decorator = self._evaluator.decorator
        return [each for node in decorators for each in self._labels(node, decorator(node, defined))]

    def _labels_in(self, statement: ast.stmt, value: Value, context: Context) -> list[_Label]:
        return self._labels(statement, self._evaluator.marks(value, context.origin(statement)))

    def _labels(self, node: ast.AST, applied: Iterable[Value]) -> list[_Label]:
        taxonomy = self._reader.taxonomy
        marks = [each for each in applied if isinstance(each, MarkValue)]
        labels = [mark for mark in marks if mark.name == taxonomy.marker or mark.name in taxonomy.marks]
        return [_Label(self._source.position(node), mark) for mark in labels]

    def _report(self, labels: Sequence[_Label], fault: _Fault, meant_for: range = range(0)) -> None:
        """One mistake gets one finding, at the first label that it costs."""
        earlier = self._found.get(fault.culprit)
        if labels and (earlier is None or labels[0].position < earlier.position):
            names = tuple(dict.fromkeys(mark.name for _, mark in labels))
            self._found[fault.culprit] = DeadLabel(names, labels[0].position, fault.why, meant_for)

    def found(self) -> tuple[DeadLabel, ...]:
        return tuple(self._found.values())

    def _check_bare_expression(self, statement: ast.Expr, value: Value, context: Context) -> None:
        labels = self._labels_in(statement, value, context)
        if not labels or any(self._may_be_applied_by_its_call(label.mark) for label in labels):
            return
        following = _definition_after(context)
        if following:
            self._report(labels, _Fault("as a statement of its own; add the @", statement), _lines_of(following))
        # Elsewhere, a helper that returns a mark may be called for what else it does.
        elif all(mark.origin.source is self._source and _holds(statement, mark.origin.node) for _, mark in labels):
            self._report(labels, _Fault("as a statement of its own; put it above a test, with an @", statement))

    def _may_be_applied_by_its_call(self, mark: MarkValue) -> bool:
        """``pytest.mark.gpu(function)`` works as a statement."""
        if not mark.calls or len(mark.calls[-1].node.args) != 1 or mark.calls[-1].node.keywords:
            return False
        positional, _ = self._evaluator.arguments(mark)
        return not positional or not isinstance(positional[-1], Const)

    def _check_assignment(self, name: str, statement: ast.stmt, value: Value, context: Context) -> None:
        scope = context.scope
        if isinstance(scope.body, Function) or not within_two_edits(normalize(name), "pytestmark"):
            return
        labels = self._labels_in(statement, value, context)
        if not labels:
            return
        if name != "pytestmark":
            if not self._is_used(name, lambda uses: uses.spells(name)):
                body = scope.body
                lines = _lines_of(body) if isinstance(body, ast.ClassDef) else range(len(self._source.lines) + 1)
                why = f"in {name}, which nothing reads; did you mean 'pytestmark'?"
                self._report(labels, _Fault(why, (scope, name)), lines)
        elif scope.owner:
            if fault := self._why_passed_over(scope.owner) or self._why_never_run(scope.owner):
                self._report(labels, fault)
        elif not self._is_test_file and not self._is_pytestmark_used():
            why = f"in the pytestmark of {self._file_name}, which is no test file; put it in the test files"
            self._report(labels, _Fault(why, self._source))

    def _is_pytestmark_used(self) -> bool:
        def takes_it(uses: Uses) -> bool:
            if not any(name in uses.imported for name in self._module_names):
                return False
            return "pytestmark" in uses.read or not self._taken_from_here(uses).isdisjoint(["pytestmark", "*"])

        if self._own_uses.spells("pytestmark") or self._is_used("pytestmark", takes_it) or self._is_star_imported:
            return True
        is_special = self._file_name in ("conftest.py", "__init__.py")
        return not is_special and self._may_be_collected_by_other_means

    def _why_passed_over(self, defined: Defined) -> _Fault | None:
        """Say why pytest never gets to a definition, unless it may."""
        scope, name = defined.context.scope, defined.node.name
        if _may_be_made_a_test(defined):
            return None
        if isinstance(scope.body, Function):
            return _why_lost_in_function(defined, Uses(scope.body))
        # A function of another name stays no test if others only call it, or import it in order to call it.
        calls_count = is_class(defined)
        fault = None
        if cause := self._own_fault(defined):
            fault = _Fault(f"on {name}, since {cause}", defined.node)
        elif scope.owner:
            fault = self._why_passed_over(scope.owner)
        elif not self._is_test_file and not self._is_star_imported:
            fault = _Fault(f"on {name}, since pytest does not collect {self._file_name}; rename the file", self._source)
            calls_count = True
        if fault is None or self._is_referred_to(name, calls_count=calls_count):
            return None
        return None if self._may_be_collected_by_other_means else fault

    def _own_fault(self, defined: Defined) -> str:
        """Say what keeps a definition from being collected, wherever it stands."""
        name, owner = defined.node.name, defined.context.scope.owner
        if not is_class(defined):
            may_be_unittest = owner and (name.startswith("test") or name == "runTest")
            if self._pytest.names_function(name) or may_be_unittest or _may_be_a_case(name):
                return ""
            if _SET_UP_OR_TEAR_DOWN.fullmatch(name):
                return f"it is no test; put the label {'on the class' if owner else 'in pytestmark'}"
            return "pytest does not collect a function of that name; rename it"
        built = self._evaluator.ancestry(defined)
        # A base that cannot be read may be a TestCase, for which neither the name nor a constructor counts.
        if built.unsure_bases or built.foreign_bases - _PLAIN_BASES:
            return ""
        if not self._pytest.names_class(name):
            return "pytest does not collect a class of that name; rename it"
        if collectable.has_constructor(defined):
            return "pytest does not collect a class that has a constructor; use setup_method or a fixture"
        return ""

    def _is_referred_to(self, name: str, *, calls_count: bool) -> bool:
        return self._is_used(name, lambda uses: uses.spells(name) if calls_count else uses.holds(name))

    def _is_used(self, word: str, is_use: Callable[[Uses], bool]) -> bool:
        return is_use(self._own_uses) or any(uses is None or is_use(uses) for uses in self._other_uses(word))

    def _other_uses(self, word: str) -> Iterator[Uses | None]:
        return self._reader.project.uses_in_other_files(word, self._source)

    def _taken_from_here(self, uses: Uses) -> set[str]:
        return {name for module in self._module_names for name in uses.imported.get(module, ())}

    @functools.cached_property
    def _own_uses(self) -> Uses:
        return Uses(self._source.tree)

    @functools.cached_property
    def _is_star_imported(self) -> bool:
        spelt = self._module_names[-1] or "import *"
        return any(uses is None or "*" in self._taken_from_here(uses) for uses in self._other_uses(spelt))

    @functools.cached_property
    def _may_be_collected_by_other_means(self) -> bool:
        """Code may hand pytest the file, go through the module's variables, or collect by a hook."""
        module = self._module_names[0]
        if not self._own_uses.called.isdisjoint(["globals", "__subclasses__"]):
            return True
        if not self._is_test_file and any(uses is None or uses.holds(module) for uses in self._other_uses(module)):
            return True
        conftests = self._reader.files.conftests(os.path.dirname(self._source.path))
        return any(hook in (self._reader.files.text(file) or "") for file in conftests for hook in _COLLECTION_HOOKS)


def _why_lost_in_function(defined: Defined, uses: Uses) -> _Fault | None:
    """``uses`` are those of the function around it."""
    name = defined.node.name
    if uses.holds(name) or (is_class(defined) and uses.spells(name)) or not uses.called.isdisjoint(_REFLECTION):
        return None
    return _Fault(f"on {name}, which is inside a function, where pytest does not look; move it out", defined.node)


def _replacement_of(defined: Defined) -> Definition | None:
    """Return the later definition that always takes this one's name, if nothing gets hold of this one first."""
    (scope, step), name = defined.context, defined.node.name
    assert step is not None
    for kind, later, node, *_ in scope.bindings.events[name]:
        if kind != "define" or later.number <= step.number or later.block != step.block[: len(later.block)]:
            continue
        between = [each.statement for each in scope.bindings.steps[step.number + 1 : later.number + 1]]
        # parameterized makes tests of other names.
        foreign = [dotted for dotted, _ in scope.evaluator.decorated_with(defined)]
        if _may_be_made_a_test(defined) or any("parameterized" in dotted for dotted in foreign):
            return None
        assert isinstance(node, Definition)
        uses = [Uses(each) for each in between]
        return None if any(each.spells(name) or each.called & set(_REFLECTION) for each in uses) else node
    return None


def _definition_after(context: Context) -> Definition | None:
    """Return the definition that follows a statement, with nothing between but other bare expressions."""
    assert context.step is not None
    steps = context.scope.bindings.steps
    for index in range(context.step.number + 1, len(steps)):
        statement = steps[index].statement
        if isinstance(statement, Definition):
            return statement
        if not isinstance(statement, ast.Expr):
            break
    return None


def _lines_of(definition: Definition) -> range:
    return range(definition.lineno, last_line(definition) + 1)


def _holds(statement: ast.stmt, node: ast.AST) -> bool:
    return any(each is node for each in ast.walk(statement))


def _may_be_made_a_test(defined: Defined) -> bool:
    """``__test__`` is a choice that was made on purpose, and one of the project's decorators may do anything."""
    if defined.context.evaluator.member(defined, "__test__") or collectable.has_decorator(defined, *_MAKE_A_TEST):
        return True
    if any(isinstance(each, Unknown) and not isinstance(each.callee, Ref) for each in collectable.applied_to(defined)):
        return True
    keywords = defined.node.keywords if isinstance(defined.node, ast.ClassDef) else ()
    return any(last_name(keyword.value) != "ABCMeta" for keyword in keywords)


def _may_be_a_case(name: str) -> bool:
    """pytest-cases finds such functions by their name, and passes their marks on."""
    return name.startswith("case_")
