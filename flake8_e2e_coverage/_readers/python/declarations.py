"""Finding the marks that a file writes or applies, starting from the few statements that can hold one."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING

from ..._infer import classes, clues, helpers
from ..._infer.values import Applied, Defined, MarkValue, Ref, Seq, Value, within
from ..._model.declarations import Mark
from ..._source.bindings import FOLLOWED_METHODS, Definition, Function, last_name, root_name
from .marks import as_mark, decorator_names, decorators, flatten, is_fixture

if TYPE_CHECKING:
    from ..._infer.evaluator import Evaluator
    from ..._infer.scope import Context, Scope

_ASSIGNED_TO = re.compile(r"\b(\w+) *= *(?:[^\n]|(?<=[(,])\n)*\Z")


def declared_marks(evaluator: Evaluator) -> tuple[Mark, ...]:
    finder = _Finder(evaluator)
    pending = [(evaluator.top, False)]
    while pending:
        pending += finder.visit(*pending.pop())
    return finder.marks()


def _callees(value: ast.expr) -> Collection[ast.expr]:
    """Return what is called to make a value, or the members of a table, once for each spelling."""
    callees: dict[tuple[str, str], ast.expr] = {}
    pending = [value]
    while pending:
        match node := pending.pop():
            case ast.Call() if last_name(node) in (*FOLLOWED_METHODS, "dict", "list", "tuple"):
                pending += [*node.args, *(keyword.value for keyword in node.keywords)]
            case ast.Call():
                callees[root_name(node.func), last_name(node)] = node.func
            case ast.List() | ast.Tuple():
                pending += node.elts
            case ast.Dict():
                pending += node.values
            case ast.ListComp() | ast.GeneratorExp():
                pending.append(node.elt)
            case ast.DictComp() | ast.Starred():
                pending.append(node.value)
            case ast.BinOp():
                pending += node.left, node.right
    return callees.values()


def _is_never_a_test(function: Defined) -> bool:
    """Tell whether a function misses ``python_functions``, and nothing else makes a test of it."""
    evaluator, name = function.context.evaluator, function.node.name
    if evaluator.pytest.names_function(name):
        return False
    scope = function.context.scope
    if getattr(scope.body, "bases", None) and (name.startswith("test") or name == "runTest"):  # unittest's own rule
        return False
    if scope.source.sets_test_flag and any(event.kind == "attribute" for event in scope.bindings.events[name]):
        return False
    # It may be collected under another name, or be wrapped by something that is.
    text = scope.source.text
    before = (
        text[max(index - 200, 0) : index]
        for index in clues.occurrences(text, name)
        if clues.word_at(text, index) == name
    )
    return not any(evaluator.pytest.names_function(match[1]) for each in before if (match := _ASSIGNED_TO.search(each)))


class _Finder:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.clues = clues.lines(evaluator.source.text, evaluator.taxonomy)
        self.uses: list[tuple[Applied, Defined | None]] = []
        self.values: list[Value] = []

    def visit(self, scope: Scope, in_function: bool) -> list[tuple[Scope, bool]]:
        """Fold what may hold marks in one scope, and return the inner scopes that may too."""
        inner = []
        for step in scope.bindings.steps:
            statement = step.statement
            if isinstance(statement, Definition):
                inner += self.definition(
                    Defined(scope.before(step).origin(statement), statement, scope.before(step)), in_function
                )
            else:
                # What a module holds, or a function returns, may be used in another file.
                self.statement(
                    scope.before(step), statement, eager=not in_function or isinstance(statement, ast.Return)
                )
        for event in scope.bindings.events.get("pytestmark", ()):
            after = event.step._replace(number=event.step.number + 1)
            self.add(lambda: scope.find("pytestmark", after))
        return inner

    def definition(self, defined: Defined, in_function: bool) -> list[tuple[Scope, bool]]:
        node = defined.node
        if node.decorator_list and (
            self.clues.between(node.decorator_list[0].lineno, node.lineno)
            or not (in_function or self.has_foreign_decorators(node, defined.context))
        ):
            self.uses += [(use, None if in_function else defined) for use in decorators(defined)]
        if not isinstance(node, Function):
            if self.clues.touch(node) or not (in_function or self.is_plain_class(node, defined.context)):
                return [(defined.context.enter(node), in_function)]
            return []
        last, outer = node.body[-1], defined.context.scope
        returned = last.value if isinstance(last, ast.Return) and outer.parent is None else None
        if not self.clues.between(node.lineno, node.end_lineno or 0) and not self.may_mark(
            returned, outer.before(None)
        ):
            return []
        # pytest supplies the arguments of these, so no call will come at which to judge them.
        hosted = node.name.startswith("pytest_") or self.evaluator.pytest.names_function(node.name)
        return [(helpers.standalone(defined, pending=not hosted and not is_fixture(decorator_names(defined))), True)]

    def has_foreign_decorators(self, node: Definition, context: Context) -> bool:
        """Tell whether all come from outside the project and pytest, as ``@property`` and ``@mock.patch(...)`` do."""
        for decorator in node.decorator_list:
            name = root_name(decorator.func if isinstance(decorator, ast.Call) else decorator)
            root = (
                self.evaluator.within_budget(lambda: context.lookup(name, context.origin(decorator)), None)
                if name
                else None
            )
            if not isinstance(root, Ref) or root.folder or len(self.evaluator.modules(root)) > 1:
                return False
            if root.parts[0] in ("pytest", "functools", "*") or "compose" in (root.parts[-1], last_name(decorator)):
                return False
        return True

    def is_plain_class(self, node: ast.ClassDef, context: Context) -> bool:
        """Tell whether its body holds only constants and methods with such decorators. Most do."""
        return all(
            self.has_foreign_decorators(member, context)
            if isinstance(member, Function)
            else isinstance(getattr(member, "value", member), (ast.Constant, ast.Pass, type(None)))
            for member in node.body
        )

    def statement(self, context: Context, statement: ast.stmt, *, eager: bool) -> None:
        value = getattr(statement, "value", None)
        if self.clues.touch(statement):
            children = ast.iter_child_nodes(statement)
            nodes = [value] if value else [n for n in children if isinstance(n, ast.expr) and self.clues.touch(n)]
        elif eager and self.may_mark(value, context):
            nodes = [value]
        else:
            return
        for node in nodes:
            self.add(lambda: context.infer(node))

    def may_mark(self, value: ast.expr | None, context: Context) -> bool:
        """Tell whether a value with no clue on its lines may still call an alias of a mark, or a helper."""
        callees = _callees(value) if value else ()
        return bool(callees) and self.evaluator.within_budget(
            lambda: any(self.gives_marks(f, context) for f in callees), False
        )

    def gives_marks(self, function: ast.expr, context: Context) -> bool:
        if not root_name(function):
            return False
        callee = context.infer_lazily(function)
        if isinstance(callee, Ref):
            return self.evaluator.may_lead_to(callee, lambda _, text: clues.names_a_mark(text, self.evaluator.taxonomy))
        if isinstance(callee, Defined):
            return not classes.is_class(callee) and bool(self.clues)
        return isinstance(callee, MarkValue)

    def add(self, work: Callable[[], Value | None]) -> None:
        if value := self.evaluator.within_budget(work, None):
            self.values.append(value)

    def marks(self) -> tuple[Mark, ...]:
        evaluator = self.evaluator
        marks: list[Mark] = []
        done: set[int] = set()
        seen: dict[int, Value] = {id(use): use for use, _ in self.uses}
        uses, values = self.uses, self.values
        loose: list[MarkValue] = []
        while uses or values:
            for use, target in uses:
                for value, origin, certain in evaluator.within_budget(lambda: list(flatten([use], evaluator)), ()):
                    values.append(value)
                    if isinstance(value, MarkValue) and self.matters(value):
                        done.add(id(value))
                        mark = as_mark(value, evaluator, origin, certain=certain)
                        marks.append(mark._replace(misplaced=self.misplaced(mark, target)))
            found = list(within(values, seen))
            uses = [(value, None) for value in found if isinstance(value, Applied)]
            loose += [value for value in found if isinstance(value, MarkValue)]
            values = [row for value in found for row in self.rows(value)]
        return (
            *marks,
            *(as_mark(value, evaluator) for value in loose if id(value) not in done and self.matters(value)),
        )

    def rows(self, value: Value) -> Iterable[Value]:
        """Return the parameters that a ``parametrize`` spells out. Imported ones are checked in their own file."""
        if not isinstance(value, MarkValue) or value.name != "parametrize":
            return ()
        rows = [row for table in value.positional[1:2] for row in (table.items if isinstance(table, Seq) else [table])]
        return [row for row in rows if not isinstance(row, Seq)]

    def matters(self, mark_value: MarkValue) -> bool:
        return mark_value.name in self.evaluator.taxonomy.watched or self.evaluator.taxonomy.misspells_marker(
            mark_value.name
        )

    def misplaced(self, mark: Mark, target: Defined | None) -> str:
        if target is None or classes.is_class(target) or mark.name != self.evaluator.taxonomy.marker:
            return ""
        if is_fixture(decorator_names(target)):
            return f"the fixture {target.node.name}"
        return f"{target.node.name}, which pytest does not collect" if _is_never_a_test(target) else ""
