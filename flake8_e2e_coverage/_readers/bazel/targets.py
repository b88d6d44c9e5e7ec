"""What one Bazel target claims, whether it was read from a BUILD file or from a query."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import attrs

from ..._model.declarations import Labels, Position, Reading, Tag, Written
from ..._support.paths import is_inside, relative
from ..._taxonomy.schema import Taxonomy
from ..cases import CaseBuilder


class Target(NamedTuple):
    label: str
    position: Position
    # The rule or macro that makes it, such as `cc_test`.
    kind: str
    is_test: bool
    tags: Sequence[Written]
    # These are checked, but claim nothing.
    possible_tags: Sequence[Written] = ()
    # Strings in computed parts, which need not be tags at all.
    computed_tags: Sequence[Written] = ()
    doubt: Doubt | None = None


class Doubt(NamedTuple):
    """Why a target is inexact."""

    position: Position
    cause: str


def label(package: str, name: str) -> str:
    if package == ".":
        return f"//:{name}"
    return f"//{package}:{name}"


def read_target(target: Target, taxonomy: Taxonomy, *, required: bool) -> Reading:
    tags = target.tags
    if target.kind == "test_suite":
        tags = [_without_plus(tag) for tag in tags]
    builder = CaseBuilder(taxonomy)
    builder.add_labels(Labels("target", target.label, tags=tags))
    case = builder.case(
        target.label, target.position, "target", "active", labelled=bool(tags), required=required and target.is_test
    )
    case = attrs.evolve(case, is_test=target.is_test)
    if target.doubt:
        case = attrs.evolve(case, exact=False, reason=_reason(target.doubt, taxonomy.root))
    checked = [Tag(tag, target.label) for tag in (*tags, *target.possible_tags)]
    checked += [Tag(tag, target.label, is_computed=True) for tag in target.computed_tags]
    return Reading(tags=tuple(tag for tag in checked if _is_text(tag.written)), cases=(case,))


def _reason(doubt: Doubt, root: str) -> str:
    path = doubt.position.path
    if is_inside(path, root):  # a query may come from another machine
        path = relative(path, root)
    return f"{path}:{doubt.position.line}: {doubt.cause}"


def _is_text(tag: Written) -> bool:
    return tag.kind == "text" and bool(tag.text)


def _without_plus(tag: Written) -> Written:
    """In a suite, ``+tag`` is the same as ``tag``."""
    if not tag.text.startswith("+"):
        return tag
    if tag.inside:
        tag = tag._replace(inside=tag.at(1))
    return tag._replace(text=tag.text[1:])
