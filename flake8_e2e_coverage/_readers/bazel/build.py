"""Bazel targets and their tags, from BUILD files and from ``bazel query --output=build``."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator, Sequence

from ..._infer import containers
from ..._infer.evaluator import Evaluator
from ..._infer.scope import Context
from ..._infer.values import Const, Either, Map, Seq, Unknown, Value, children, constant
from ..._model.declarations import Reading, Tag, Written
from ..._source.bindings import last_name
from ..._support.paths import relative
from ..._taxonomy.schema import Taxonomy
from ..claims import CaseBuilder
from ..python.marks import written

# Bazel makes a test rule's name end in `_test`. A macro may also be `tf_cc_tests` or `xla_test_gpu`.
_TEST_RULE = re.compile(r"_tests?(?!_suite|_lib|_data|_util)(_|$)")


def label(package: str, name: str) -> str:
    return f"//{'' if package == '.' else package}:{name}"


def read_build(evaluator: Evaluator, *, required: bool) -> Reading:
    package = relative(os.path.dirname(evaluator.source.path), evaluator.disk.root)
    # In Python a call may change the list that it is given. Here, one list of tags commonly serves many rules.
    for events in evaluator.top.bindings.events.values():
        events[:] = [event for event in events if event.kind != "pass"]
    readings = []
    for step in evaluator.top.bindings.steps:
        if isinstance(statement := step.statement, ast.Expr):
            context = evaluator.top.before(step)
            for call, inside, sure in evaluator.within_budget(lambda: list(_calls(statement.value, context)), ()):
                if any(keyword.arg == "name" for keyword in call.keywords):
                    readings.append(_target(call, inside, package, sure=sure, required=required))
    tags = tuple(tag for reading in readings for tag in reading.tags)
    return Reading(tags=tags, cases=tuple(case for reading in readings for case in reading.cases))


def _calls(node: ast.expr, context: Context, *, sure: bool = True) -> Iterator[tuple[ast.Call, Context, bool]]:
    """Yield the calls that a statement makes, and whether it surely does. A BUILD file has no ``for`` or ``if``."""
    if isinstance(node, ast.Call):
        yield node, context, sure
    elif isinstance(node, ast.List | ast.Tuple):
        for element in node.elts:
            yield from _calls(element, context, sure=sure)
    elif isinstance(node, ast.IfExp):
        for arm in node.body, node.orelse:
            yield from _calls(arm, context, sure=False)
    elif isinstance(node, ast.ListComp):
        for inside, also in containers.iterations(node.generators, context):
            yield from _calls(node.elt, inside, sure=sure and also)


def _target(call: ast.Call, context: Context, package: str, *, sure: bool, required: bool) -> Reading:
    evaluator = context.evaluator

    def fold(node: ast.expr) -> Value:
        return evaluator.within_budget(lambda: context.infer(node), Unknown(context.origin(node)))

    given = {keyword.arg: keyword.value for keyword in call.keywords}
    position = context.origin(call).position
    name = constant(fold(given["name"]))
    own = containers.sequence(fold(given["tags"]), evaluator).items if "tags" in given else ()
    others = [item for item in own if not isinstance(item, Const)]
    tables = (fold(node) for key, node in given.items() if key and key.endswith("_tags"))
    return read_target(
        label(package, name if isinstance(name, str) else f"<line {position.line}>"),
        Written("text", position, last_name(call)),
        [written(item, evaluator) for item in own if isinstance(item, Const)],
        [written(item, evaluator) for item in _listed([*others, *(each for each in tables if isinstance(each, Map))])],
        evaluator.taxonomy,
        exact=sure and isinstance(name, str) and not others and None not in given,
        required=required,
    )


def _listed(items: Sequence[Value]) -> Iterator[Const]:
    """Yield the strings that lists hold, in either arm of a choice, but for the inputs of a computation."""
    pending = [(item, True) for item in items]
    seen = set()
    while pending:
        value, is_item = pending.pop()
        if isinstance(value, Const):
            yield from [value] if is_item else ()
        elif id(value) not in seen and not _is_computed(value):
            seen.add(id(value))
            holds_items = isinstance(value, Seq) or (is_item and isinstance(value, Either))
            pending += [(child, holds_items) for child in children(value)]


def _is_computed(value: Value) -> bool:
    """A call's arguments, the choices of a subscript and the tuple after ``%`` need not be tags."""
    if not isinstance(value, Unknown):
        return False
    formats = any(isinstance(part, Seq) and part.kind == "tuple" for part in value.parts)
    return formats or value.callee is not None or isinstance(value.origin.node, ast.Subscript)


def read_target(
    target: str,
    rule: Written,
    tags: Sequence[Written],
    unclaimed: Sequence[Written],
    taxonomy: Taxonomy,
    *,
    exact: bool,
    required: bool,
) -> Reading:
    """``rule`` is the kind of the target, at the place of its call. The ``unclaimed`` tags are only checked."""
    if rule.text == "test_suite":
        tags = list(map(_without_plus, tags))
    builder = CaseBuilder(taxonomy)
    builder.exact = exact
    builder.add_name(target)
    for tag in tags:
        if tag.kind != "text" or not tag.text or tag.text.startswith("-"):
            continue
        if dimension := taxonomy.owner("tag", tag.text):
            builder.pairs.append((dimension.name, tag.text))
        else:
            builder.uncertain_dimensions.update(taxonomy.of("tag"))
    # Libraries and suites have tags too, but only a test needs classifying.
    is_test = _TEST_RULE.search(rule.text) is not None
    case = builder.case(target, rule.position, "target", "active", labelled=bool(tags), required=required and is_test)
    checked = (Tag(tag, target) for tag in (*tags, *unclaimed) if tag.kind == "text" and tag.text)
    return Reading(tags=tuple(checked), cases=(case,))


def _without_plus(tag: Written) -> Written:
    """In a suite, ``+tag`` is the same as ``tag``."""
    return tag._replace(text=tag.text[1:], inside=tag.inside and tag.at(1)) if tag.text.startswith("+") else tag
