"""What one Bazel target claims, whether it was read from a BUILD file or from a query."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..._model.declarations import Labels, Reading, Tag, Written
from ..._taxonomy.schema import Taxonomy
from ..claims import CaseBuilder

# Bazel makes a test rule's name end in `_test`. A macro may also be `tf_cc_tests` or `xla_test_gpu`.
_TEST_RULE = re.compile(r"_tests?(?!_suite|_lib|_data|_util)(_|$)")


def label(package: str, name: str) -> str:
    if package == ".":
        return f"//:{name}"
    return f"//{package}:{name}"


def read_target(
    target: str,
    rule: Written,
    tags: Sequence[Written],
    possible_tags: Sequence[Written],
    taxonomy: Taxonomy,
    *,
    exact: bool,
    required: bool,
) -> Reading:
    """``rule`` is the kind of target, such as ``cc_test``. The ``possible_tags`` are checked, but claim nothing."""
    if rule.text == "test_suite":
        tags = [_without_plus(tag) for tag in tags]
    builder = CaseBuilder(taxonomy)
    builder.exact = exact
    builder.add_labels(Labels("target", target, tags=tags))
    # Libraries and suites have tags too, but only a test needs classifying.
    is_test = _TEST_RULE.search(rule.text) is not None
    case = builder.case(target, rule.position, "target", "active", labelled=bool(tags), required=required and is_test)
    checked = [Tag(tag, target) for tag in (*tags, *possible_tags) if _is_text(tag)]
    return Reading(tags=tuple(checked), cases=(case,))


def _is_text(tag: Written) -> bool:
    return tag.kind == "text" and bool(tag.text)


def _without_plus(tag: Written) -> Written:
    """In a suite, ``+tag`` is the same as ``tag``."""
    if not tag.text.startswith("+"):
        return tag
    if tag.inside:
        tag = tag._replace(inside=tag.at(1))
    return tag._replace(text=tag.text[1:])
