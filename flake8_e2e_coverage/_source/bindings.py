"""Where the statements of one module, class or function bind and change names. This is syntax only."""

from __future__ import annotations

import ast
import bisect
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, cast

from .text import Lines

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Body = ast.Module | Definition
# The enclosing statements that may not run all their arms, each with the arm taken.
Block = tuple[tuple[ast.stmt, int], ...]

BINDING = frozenset({"assign", "define", "import", "delete", "opaque"})
FOLLOWED_METHODS = frozenset({"append", "extend", "update"})
_CHANGING_METHODS = FOLLOWED_METHODS | {
    *("add", "clear", "discard", "insert", "pop", "popitem", "remove", "reverse", "setdefault", "sort"),
    *("difference_update", "intersection_update", "symmetric_difference_update", "__setitem__", "__delitem__"),
}
_IMPORTS = (ast.Import, ast.ImportFrom)
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)


class Step(NamedTuple):
    number: int
    block: Block
    statement: ast.stmt


class Event(NamedTuple):
    """One thing done to a name.

    ``method``, ``item``, ``attribute`` and ``augment`` are changes that can be followed. ``touch`` is any other change
    to a container, and ``pass`` hands the name to a call.
    """

    kind: Literal[
        "assign", "define", "import", "delete", "opaque", "augment", "method", "item", "attribute", "touch", "pass"
    ]
    step: Step
    node: ast.AST
    # For unpacking: the index and the number of targets at each depth.
    path: tuple[tuple[int, int], ...] = ()


def step_number(event: Event) -> int:
    return event.step.number


def always_before(earlier: Block, later: Block) -> bool:
    return later[: len(earlier)] == earlier


def exclusive(one: Block, other: Block) -> bool:
    """Tell whether two blocks are different arms of one ``if`` or ``match``."""
    for (statement, arm), (other_statement, other_arm) in zip(one, other, strict=False):
        if statement is not other_statement or isinstance(statement, _LOOPS):
            return False
        if arm != other_arm:
            return isinstance(statement, ast.If | ast.Match)
    return False


def loops(block: Block) -> set[ast.stmt]:
    return {statement for statement, _ in block if isinstance(statement, _LOOPS)}


def last_name(node: ast.expr) -> str:
    """Return ``c`` for ``c``, ``a.b.c`` and ``a.b.c()``."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def root_name(node: ast.expr) -> str:
    """Return ``a`` for ``a.b[0].c``."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def parameters(function: Function) -> list[ast.arg]:
    arguments = function.args
    every = *arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg
    return [argument for argument in every if argument]


def _at_import(test: ast.expr) -> bool | None:
    """Return what a condition is when pytest imports the file, if that is always the same."""
    match test:
        case ast.Constant(value=value):
            return bool(value)
        case ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"):
            return False
        case ast.UnaryOp(op=ast.Not(), operand=ast.Name() | ast.Attribute() as operand):
            return None if (inner := _at_import(operand)) is None else not inner
        case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() as operator], comparators=[right]):
            for name, text in (left, right), (right, left):
                if getattr(name, "id", "") == "__name__" and getattr(text, "value", "") == "__main__":
                    return isinstance(operator, ast.NotEq)
    return None


def _arms(statement: ast.stmt) -> Iterator[tuple[Sequence[ast.stmt], int | None]]:
    """Yield the bodies of a compound statement, numbering those that may not run."""
    if isinstance(statement, ast.If) and (taken := _at_import(statement.test)) is not None:
        yield statement.body if taken else statement.orelse, None
    elif isinstance(statement, ast.With | ast.AsyncWith):
        suppresses = any(last_name(item.context_expr) in ("suppress", "raises") for item in statement.items)
        yield statement.body, 0 if suppresses else None
    elif isinstance(statement, ast.Match):
        yield from ((case.body, arm) for arm, case in enumerate(statement.cases))
    elif isinstance(statement, (ast.If, *_LOOPS)):
        yield statement.body, 0
        yield statement.orelse, 1
    elif hasattr(statement, "finalbody"):  # try, or try with except*
        attempt = cast(ast.Try, statement)
        yield [*attempt.body, *attempt.orelse], 0 if attempt.handlers else None
        yield from ((handler.body, arm) for arm, handler in enumerate(attempt.handlers, 1))
        yield attempt.finalbody, None


class Bindings:
    def __init__(self, body: Body, *, walruses: Lines) -> None:
        self.steps: list[Step] = []
        self.events: dict[str, list[Event]] = {}
        self.stars: list[Event] = []
        self.definitions: list[Definition] = []
        self.declared_outer: set[str] = set()
        self._parameters = {a.arg for a in parameters(body)} if isinstance(body, Function) else set()
        # Names that share an object after `a = b` or `a = b[k]`, so that changing one changes both.
        self._twins: dict[str, set[str]] = {}
        pending: list[tuple[ast.stmt, Block]] = [(statement, ()) for statement in reversed(body.body)]
        while pending:
            statement, block = pending.pop()
            step = Step(len(self.steps), block, statement)
            self.steps.append(step)
            if walruses and not isinstance(statement, Definition) and walruses.touch(statement):
                self._note_walruses(step)
            if not self._note(step):
                for inner, arm in reversed(list(_arms(statement))):
                    inner_block = block if arm is None else (*block, (statement, arm))
                    pending += [(each, inner_block) for each in reversed(inner)]

    def binds(self, name: str) -> bool:
        """Tell whether the name is this function's own."""
        if name in self.declared_outer:
            return False
        return name in self._parameters or any(event.kind in BINDING for event in self.events.get(name, ()))

    def after_changes(self, name: str, step: Step | None) -> Step | None:
        """Return the point after the last change to the object that a name holds at a step."""
        events = self.events.get(name, [])
        last = None
        for event in events[bisect.bisect_left(events, step.number, key=step_number) :] if step else ():
            if event.kind not in BINDING:
                last = event.step
            elif not (last is event.step and isinstance(event.node, ast.Call)):  # `Base = mark(Base)` keeps the object
                break
        return Step(last.number + 1, step.block, last.statement) if last and step else step

    def outer_changes(self) -> Iterator[tuple[str, str]]:
        """Yield each name of an outer scope that this function rebinds or changes."""
        for name, events in self.events.items():
            if name in self.declared_outer:
                yield name, "rebinds"
            elif not self.binds(name) and any(event.kind in ("method", "item", "touch") for event in events):
                yield name, "changes"

    def _note(self, step: Step) -> bool:
        """Record a statement's events, and tell whether it is simple."""
        statement = step.statement
        if isinstance(statement, Definition):
            self.definitions.append(statement)
            self._add(statement.name, Event("define", step, statement))
        elif isinstance(statement, _IMPORTS):
            for alias in statement.names:
                if alias.name == "*":
                    self.stars.append(Event("import", step, alias))
                else:
                    self._add(alias.asname or alias.name.partition(".")[0], Event("import", step, alias))
        elif isinstance(statement, ast.Expr):
            self._note_call(statement.value, step)
        elif isinstance(statement, _ASSIGNMENTS):
            if statement.value:
                self._note_call(statement.value, step)
                self._note_assignment(statement, statement.value, step)
        elif isinstance(statement, ast.AugAssign):
            if isinstance(statement.target, ast.Name):
                self._change(statement.target.id, Event("augment", step, statement))
            else:
                self._note_target(statement.target, None, step)
        elif isinstance(statement, ast.Delete):
            for target in statement.targets:
                self._note_target(target, None, step)
        elif isinstance(statement, ast.Global | ast.Nonlocal):
            self.declared_outer.update(statement.names)
        else:
            self._note_header(step)
            return False
        return True

    def _note_header(self, step: Step) -> None:
        statement = step.statement
        if isinstance(statement, ast.For | ast.AsyncFor):
            self._note_target(statement.target, None, step)
            self._pair(statement.target, statement.iter)
        elif isinstance(statement, ast.With | ast.AsyncWith):
            for item in statement.items:
                if item.optional_vars:
                    self._note_target(item.optional_vars, None, step)
        elif isinstance(statement, ast.Match):
            for node in (node for case in statement.cases for node in ast.walk(case.pattern)):
                if name := getattr(node, "name", None) or getattr(node, "rest", None):
                    self._add(name, Event("opaque", step, node))

    def _note_walruses(self, step: Step) -> None:
        for child in ast.iter_child_nodes(step.statement):
            for node in ast.walk(child) if isinstance(child, ast.expr) else ():
                if isinstance(node, ast.NamedExpr):
                    self._add(node.target.id, Event("opaque", step, node))

    def _note_assignment(self, statement: ast.Assign | ast.AnnAssign, value: ast.expr, step: Step) -> None:
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        for target in targets:
            self._note_target(target, value, step)
            self._pair(target, value)
            self._pair(target, targets[0])

    def _note_target(
        self, target: ast.expr, value: ast.expr | None, step: Step, path: tuple[tuple[int, int], ...] = ()
    ) -> None:
        if isinstance(target, ast.Name):
            if value:
                self._add(target.id, Event("assign", step, value, path))
            else:
                self._add(target.id, Event("delete" if isinstance(target.ctx, ast.Del) else "opaque", step, target))
        elif isinstance(target, ast.Tuple | ast.List):
            starred = any(isinstance(element, ast.Starred) for element in target.elts)
            for index, element in enumerate(target.elts):
                self._note_target(element, None if starred else value, step, (*path, (index, len(target.elts))))
        elif isinstance(target, ast.Starred):
            self._note_target(target.value, None, step)
        elif isinstance(target, ast.Subscript | ast.Attribute) and (name := root_name(target)):
            direct = isinstance(target.value, ast.Name)
            if isinstance(target, ast.Attribute) and direct:
                self._change(name, Event("attribute", step, target))
            else:
                self._change(name, Event("item" if direct and value and not path else "touch", step, target))

    def _note_call(self, call: ast.expr, step: Step) -> None:
        if isinstance(call, ast.ListComp):  # [cases.append(x) for x in ...]
            call = call.elt
        if not isinstance(call, ast.Call):
            return
        if isinstance(call.func, ast.Attribute) and call.func.attr in _CHANGING_METHODS:
            alone = isinstance(step.statement, ast.Expr) and step.statement.value is call
            followed = alone and isinstance(call.func.value, ast.Name) and call.func.attr in FOLLOWED_METHODS
            if name := root_name(call.func.value):
                self._change(name, Event("method" if followed else "touch", step, call))
            return
        for argument in (*call.args, *(keyword.value for keyword in call.keywords if keyword.arg)):
            if isinstance(argument, ast.Name):
                self._change(argument.id, Event("pass", step, call))

    def _pair(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name) and (name := root_name(value)) and name != target.id:
            self._twins.setdefault(name, set()).add(target.id)
            self._twins.setdefault(target.id, set()).add(name)

    def _change(self, name: str, event: Event) -> None:
        self._add(name, event)
        for twin in self._twins.get(name, ()):
            self._add(twin, event if event.kind in ("attribute", "pass") else event._replace(kind="touch"))

    def _add(self, name: str, event: Event) -> None:
        self.events.setdefault(name, []).append(event)
