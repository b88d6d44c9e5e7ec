"""Where the statements of one module, class or function bind and change names.

``events`` has what whole statements do, in order, and the evaluator follows it. ``changes`` also has what happens
inside expressions. That takes a walk through every node, so it is found only for a value that can be changed.
"""

from __future__ import annotations

import ast
import bisect
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from .steps import Step, arms_of, steps_of
from .syntax import Body, Definition, Function, argument_nodes, bound_name, parameters, root_name

# The methods whose effect on a list or a dict the evaluator follows, and all that have one.
FOLLOWED_METHODS = frozenset({"append", "extend", "update"})
CHANGING_METHODS = FOLLOWED_METHODS | {
    *("add", "clear", "discard", "insert", "pop", "popitem", "remove", "reverse", "setdefault", "sort"),
    *("difference_update", "intersection_update", "symmetric_difference_update", "__setitem__", "__delitem__"),
}
# These give out the very objects that a dict holds.
_ITEM_METHODS = ("get", "setdefault", "values", "items")

Kind = Literal[
    "assign",  # x = 1
    "define",  # def x(): ...
    "import",  # import x
    "delete",  # del x
    "opaque",  # with f() as x: ...
    "loop",  # all that a `for` does to x, if its passes are followed
    "augment",  # x += [1]
    "method",  # x.append(1)
    "item",  # x[0] = 1
    "attribute",  # x.y = 1
    "mutate",  # x.pop(), or any other change that is not followed
    "pass",  # f(x)
]
_BINDING_KINDS = frozenset({"assign", "define", "import", "delete", "opaque", "loop"})
# For `a, (x, b) = ...`: the index of the target and the number of targets, at each depth.
Unpacking = tuple[tuple[int, int], ...]


class Event(NamedTuple):
    """One thing that a statement does to a name."""

    kind: Kind
    step: Step
    node: ast.AST
    unpacking: Unpacking = ()
    # For a `pass` among the `changes`: the call's argument.
    argument: ast.expr | None = None

    @property
    def binds(self) -> bool:
        """Whether the name gets another object, as opposed to its object being changed."""
        return self.kind in _BINDING_KINDS


def step_number(event: Event) -> int:
    return event.step.number


def count_before(events: list[Event], step: Step | None) -> int:
    """Count the events that come before a step. No step means the end."""
    return len(events) if step is None else bisect.bisect_left(events, step.number, key=step_number)


def is_call_on_self(call: ast.Call) -> bool:
    match call.func:
        case ast.Attribute(ast.Name("self") | ast.Call(ast.Name("super"))):
            return True
    return False


class Bindings:
    def __init__(self, body: Body, may_have_walrus: Callable[[ast.stmt], bool], outer: Bindings | None = None) -> None:
        """``outer`` is for a loop, whose names are those of the body around it."""
        self.steps = steps_of(body)
        self.events: dict[str, list[Event]] = {}
        self.star_imports: list[Event] = []
        self.definitions: list[Definition] = []
        # The names that are declared `global` or `nonlocal`.
        self.declared_outer: set[str] = set()
        self._parameters = {each.arg for each in parameters(body)} if isinstance(body, Function) else set()
        # After `a = b` or `a = b[k]`, a change to one is a change to both. After `a = [b]`, `a` holds `b`.
        self._aliases: dict[str, set[str]] = outer._aliases if outer else {}
        self._holds: dict[str, set[str]] = outer._holds if outer else {}
        self._held_by: dict[str, set[str]] = outer._held_by if outer else {}
        # The changes that `events` has.
        self.in_order: set[ast.AST] = set()
        self._leaving: dict[ast.stmt, list[ast.stmt]] = {}
        for step in self.steps:
            if may_have_walrus(step.statement):
                self._record_walruses(step)
            self._record(step)

    @functools.cached_property
    def step_of(self) -> dict[ast.stmt, Step]:
        return {step.statement: step for step in self.steps}

    @functools.cached_property
    def yields(self) -> list[tuple[Step, ast.expr | None]]:
        """The statements that are just a ``yield``, each with what it gives."""
        alone = [(step, step.statement.value) for step in self.steps if isinstance(step.statement, ast.Expr)]
        return [(step, node.value) for step, node in alone if isinstance(node, ast.Yield | ast.YieldFrom)]

    def leaving(self, statements: Sequence[ast.stmt]) -> list[ast.stmt]:
        """Return those of a block's statements that are a ``return`` or a ``raise``, or have one inside."""
        if statements and statements[0] not in self._leaving:
            self._leaving[statements[0]] = [
                each
                for each in statements
                if isinstance(each, ast.Return | ast.Raise) or any(self.leaving(arm) for arm, _ in arms_of(each))
            ]
        return self._leaving[statements[0]] if statements else []

    def is_local(self, name: str) -> bool:
        if name in self.declared_outer:
            return False
        return name in self._parameters or any(event.binds for event in self.events.get(name, ()))

    def has_alias(self, name: str) -> bool:
        """Tell whether a variable gets its object from another by a plain ``a = b``."""
        return any(each.kind == "assign" and isinstance(each.node, ast.Name) for each in self.events.get(name, ()))

    def after_changes(self, name: str, step: Step | None) -> Step | None:
        """Return the point after the last change to the object that a name holds at a step."""
        if step is None:
            return None
        events = self.events.get(name, [])
        last = None
        for index in range(count_before(events, step), len(events)):
            event = events[index]
            if not event.binds:
                last = event.step
            elif not (last is event.step and isinstance(event.node, ast.Call)):  # `Base = mark(Base)` keeps the object
                break
        return step if last is None else Step(last.number + 1, step.block, last.statement)

    def changes(self, name: str) -> list[Event]:
        """Return all that may change what a name holds. ``.x`` stands for the attribute ``x`` of any object."""
        return self._changes.get(name, [])

    @functools.cached_property
    def _changes(self) -> dict[str, list[Event]]:
        found = [change for step in self.steps for node in _own_nodes(step) for change in self._changes_by(node, step)]
        by_name: dict[str, list[Event]] = {}
        for name, event in found:
            for each in [name] if event.kind == "attribute" else self._sharing(name, event):
                by_name.setdefault(each, []).append(event)
        return by_name

    def _changes_by(self, node: ast.AST, step: Step) -> Iterator[tuple[str, Event]]:
        match node:
            case ast.Call(ast.Attribute(holder, method)) if method in CHANGING_METHODS:
                yield _holder_name(holder), Event("method" if isinstance(holder, ast.Name) else "mutate", step, node)
            case ast.Call(ast.Name("setattr" | "delattr"), [holder, name, *_]):
                key = f".{name.value!s}" if isinstance(name, ast.Constant) else f"{root_name(holder)}.*"
                yield key, Event("attribute", step, node)
            case ast.Call():
                for argument in argument_nodes(node):
                    if name_given := _holder_name(argument):
                        yield name_given, Event("pass", step, node, argument=argument)
            case ast.Subscript(holder, ctx=ast.Store() | ast.Del()):
                yield _holder_name(holder), Event("item" if isinstance(holder, ast.Name) else "mutate", step, node)
            case ast.Attribute(holder, attribute, ast.Store() | ast.Del()) if root_name(holder) != "self":
                yield f".{attribute}", Event("attribute", step, node)
            case ast.AugAssign(target):
                yield _holder_name(target), Event("augment", step, node)
            case ast.comprehension(target, iterated):
                self._record_loop_alias(target, iterated)

    def _sharing(self, name: str, change: Event) -> set[str]:
        """Return the names whose objects a change by one name can reach, that name included."""
        found = {name, *self._aliases.get(name, ())}
        if change.kind in ("attribute", "pass", "augment"):  # these may not change an object at all
            return found
        # `a.append(c)` leaves alone what `a` holds. `a[0].append(c)` may not, nor a change by an alias of `a[0]`.
        changed_inside = found if change.kind == "mutate" else found - {name}
        found = found.union(*(self._holds.get(each, ()) for each in changed_inside))
        return found.union(*(self._held_by.get(each, ()) for each in found))

    def _record(self, step: Step) -> None:
        statement = step.statement
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.definitions.append(statement)
                self._add(statement.name, Event("define", step, statement))
            case ast.Import() | ast.ImportFrom():
                for alias in statement.names:
                    if name := bound_name(alias):
                        self._add(name, Event("import", step, alias))
                    else:
                        self.star_imports.append(Event("import", step, alias))
            case ast.Expr():
                self._record_call(statement.value, step)
            case ast.Assign():
                self._record_assignment(statement.targets, statement.value, step)
            case ast.AnnAssign(value=ast.expr() as value):
                self._record_assignment([statement.target], value, step)
            case ast.AugAssign(target=ast.Name(id=name)):
                self._add_change(name, Event("augment", step, statement))
            case ast.AugAssign():
                self._record_target(statement.target, None, step)
            case ast.Delete():
                for target in statement.targets:
                    self._record_target(target, None, step)
            case ast.Global() | ast.Nonlocal():
                self.declared_outer.update(statement.names)
            case ast.For() | ast.AsyncFor():
                self._record_target(statement.target, None, step)
                self._record_loop_alias(statement.target, statement.iter)
            case ast.With() | ast.AsyncWith():
                for item in statement.items:
                    if item.optional_vars:
                        self._record_target(item.optional_vars, None, step)
            case ast.Match():
                for case in statement.cases:
                    self._record_pattern(case.pattern, step)
            case _ if isinstance(alias_name := getattr(statement, "name", None), ast.Name):  # type X = ...
                self._record_target(alias_name, None, step)

    def _record_pattern(self, pattern: ast.pattern, step: Step) -> None:
        for node in ast.walk(pattern):
            match node:
                case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)) | ast.MatchMapping(rest=str(name)):
                    self._add(name, Event("opaque", step, node))

    def _record_walruses(self, step: Step) -> None:
        for node in _own_nodes(step):
            if isinstance(node, ast.NamedExpr):
                self._add(node.target.id, Event("opaque", step, node))
                self._record_alias(node.target, node.value)

    def _record_assignment(self, targets: list[ast.expr], value: ast.expr, step: Step) -> None:
        self._record_call(value, step)
        for target in targets:
            self._record_target(target, value, step)
            self._record_alias(target, value)
            self._record_alias(target, targets[0])

    def _record_target(self, target: ast.expr, value: ast.expr | None, step: Step, unpacking: Unpacking = ()) -> None:
        match target:
            case ast.Name(ctx=ast.Del()):
                self._add(target.id, Event("delete", step, target))
            case ast.Name(id=name):
                self._add(name, Event("assign", step, value, unpacking) if value else Event("opaque", step, target))
            case ast.Tuple(elts=elements) | ast.List(elts=elements):
                if any(isinstance(element, ast.Starred) for element in elements):
                    value = None
                for index, element in enumerate(elements):
                    self._record_target(element, value, step, (*unpacking, (index, len(elements))))
            case ast.Starred():
                self._record_target(target.value, None, step)
            case ast.Subscript(ast.Call(ast.Name("globals")), ast.Constant(str(name))):
                self.declared_outer.add(name)
                self._add(name, Event("opaque", step, target))
            case ast.Attribute(value=ast.Name(id=name)):
                self._add_change(name, Event("attribute", step, target))
            case ast.Subscript(value=ast.Name(id=name)) if value and not unpacking:
                self._add_change(name, Event("item", step, target))
            case _ if name := root_name(target):
                self._add_change(name, Event("mutate", step, target))

    def _record_call(self, call: ast.expr, step: Step) -> None:
        stands_alone = isinstance(step.statement, ast.Expr)
        match call:
            case ast.Call(ast.Attribute(ast.Name(name), method)) if stands_alone and method in FOLLOWED_METHODS:
                self._add_change(name, Event("method", step, call))
            case ast.Call(ast.Attribute(holder, method)) if method in CHANGING_METHODS:
                if name := root_name(holder):
                    self._add_change(name, Event("mutate", step, call))
            case ast.Call(ast.Name(), [ast.Call(ast.Attribute(attr="pop")) as popping], []):  # float(a.pop(k))
                self._record_call(popping, step)
            case ast.Call():
                if stands_alone and is_call_on_self(call):
                    self._add("self", Event("pass", step, call))
                for argument in (*call.args, *(keyword.value for keyword in call.keywords if keyword.arg)):
                    if isinstance(argument, ast.Name):
                        self._add_change(argument.id, Event("pass", step, call))

    def _record_loop_alias(self, target: ast.expr, iterated: ast.expr) -> None:
        if isinstance(iterated, ast.Call) and isinstance(iterated.func, ast.Name):  # enumerate(a), zip(a, b)
            iterated = ast.Tuple(iterated.args)
        for variable in _listed(target):
            for each in _listed(iterated):
                self._record_alias(variable, each)

    def _record_alias(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):  # a, b = c, d
            for variable, each in zip(target.elts, value.elts, strict=False):
                self._record_alias(variable, each)
        if not isinstance(target, ast.Name):
            return
        for each in _listed(value):
            if (name := _holder_name(each)) and name != target.id:
                forward, back = (self._aliases, self._aliases) if each is value else (self._holds, self._held_by)
                forward.setdefault(target.id, set()).add(name)
                back.setdefault(name, set()).add(target.id)

    def _add_change(self, name: str, event: Event) -> None:
        self._add(name, event)
        if event.kind != "pass":
            self.in_order.add(event.node)
        for other in self._sharing(name, event) - {name}:
            self._add(other, event if event.kind in ("attribute", "pass") else event._replace(kind="mutate"))

    def _add(self, name: str, event: Event) -> None:
        self.events.setdefault(name, []).append(event)


def _own_nodes(step: Step) -> Iterator[ast.AST]:
    """Yield a statement and all the nodes in it that are not in another statement."""
    pending: list[ast.AST] = [step.statement]
    while pending:
        node = pending.pop()
        yield node
        pending += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.stmt | ast.Constant)]


def _holder_name(node: ast.expr) -> str:
    """Return ``a`` for ``a[0].get(k)``, and ``.b`` for ``a.b[0]``."""
    while True:
        if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
            node = node.value
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _ITEM_METHODS:
            node = node.func.value
        elif isinstance(node, ast.Attribute):
            return f".{node.attr}"
        else:
            return node.id if isinstance(node, ast.Name) else ""


def _listed(node: ast.expr) -> list[ast.expr]:
    """Return the items of a display, or else the expression itself."""
    if isinstance(node, ast.List | ast.Tuple):
        return node.elts
    if isinstance(node, ast.Dict):  # `**other` is copied
        return [value for key, value in zip(node.keys, node.values, strict=True) if key]
    return [node]
