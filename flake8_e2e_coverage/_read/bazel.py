"""Bazel targets and their tags, from BUILD files and from ``bazel query --output=build``."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator

from .._files import relative
from .._model import Case, Reading, Tag, Written
from .._taxonomy.schema import Taxonomy
from . import containers
from .bindings import last_name
from .claims import Tally
from .marks import written
from .project import Project
from .scope import At
from .values import Const, Either, Map, Seq, Unknown, Value, children, constant

BUILD_FILES = ("BUILD", "BUILD.bazel")


def is_build_file(path: str) -> bool:
    return os.path.basename(path) in BUILD_FILES


def label(package: str, name: str) -> str:
    return f"//{'' if package == '.' else package}:{name}"


def read_build(project: Project, *, required: bool) -> Reading:
    package = relative(os.path.dirname(project.source.path), project.disk.root)
    tags: list[Tag] = []
    cases = []
    for step in project.top.bindings.steps:
        if isinstance(statement := step.statement, ast.Expr):
            at = project.top.at(step)
            for call, inside, sure in project.attempt(lambda: list(_calls(statement.value, at)), ()):
                if target := _target(call, inside, package, sure=sure, required=required):
                    tags += target[0]
                    cases.append(target[1])
    return Reading(tags=tuple(tags), cases=tuple(cases))


def _calls(node: ast.expr, at: At) -> Iterator[tuple[ast.Call, At, bool]]:
    if isinstance(node, ast.Call):
        yield node, at, True
    elif isinstance(node, ast.List | ast.Tuple):
        for element in node.elts:
            yield from _calls(element, at)
    elif isinstance(node, ast.ListComp):
        for inside, sure in containers.iterations(node.generators, at):
            yield from ((call, inner, sure and also) for call, inner, also in _calls(node.elt, inside))


def _target(call: ast.Call, at: At, package: str, *, sure: bool, required: bool) -> tuple[list[Tag], Case] | None:
    project = at.project

    def fold(node: ast.expr) -> Value:
        return project.attempt(lambda: at.fold(node), Unknown(at.spot(node)))

    given = {keyword.arg: keyword.value for keyword in call.keywords}
    if "name" not in given:
        return None
    place = at.spot(call).place
    name = constant(fold(given["name"]))
    target = label(package, name if isinstance(name, str) else f"<line {place.line}>")
    own = containers.sequence(fold(given["tags"]), project) if "tags" in given else Seq(at.spot(call), "list", ())
    certain = [written(item, project) for item in own.items if isinstance(item, Const)]
    others = [item for item in own.items if not isinstance(item, Const)]
    exact = sure and isinstance(name, str) and not others and None not in given
    tables = (fold(node) for key, node in given.items() if key and key.endswith("_tags"))
    unclaimed = [written(each, project) for each in _listed([*others, *(t for t in tables if isinstance(t, Map))])]
    case = target_case(target, certain, project.taxonomy, Written("text", place, last_name(call)), exact, required)
    return [Tag(each, target) for each in (*certain, *unclaimed) if each.kind == "text"], case


def _listed(values: list[Value]) -> Iterator[Const]:
    """Yield the strings in the lists among the values. The arguments of a macro need not be tags."""
    while values:
        value = values.pop()
        if isinstance(value, Seq | Either):
            yield from (item for item in children(value) if isinstance(item, Const))
        if isinstance(value, Unknown) and (
            value.callee is None or getattr(value.callee, "parts", ())[-1:] == ("select",)
        ):
            values += value.parts
        elif not isinstance(value, Unknown):
            values += children(value)


def target_case(
    target: str, tags: list[Written], taxonomy: Taxonomy, rule: Written, exact: bool, required: bool
) -> Case:
    """``rule`` is the kind of the target, at the place of its call."""
    tally = Tally(taxonomy)
    tally.exact = exact
    tally.add_name(target)
    for tag in tags:
        if tag.kind != "text" or not tag.text or tag.text.startswith("-"):
            continue
        if dimension := taxonomy.owner("tag", tag.text):
            tally.pairs.append((dimension.name, tag.text))
        else:
            tally.doubtful.update(taxonomy.of("tag"))
    # Libraries and suites have tags too, but only a test needs classifying.
    is_test = "test" in rule.text and rule.text != "test_suite"
    return tally.case(target, rule.place, "target", "active", labelled=bool(tags), required=required and is_test)
