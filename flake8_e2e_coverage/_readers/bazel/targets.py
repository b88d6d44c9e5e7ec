"""What one Bazel target claims, whether it was read from a BUILD file or from a query."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..._model.declarations import Doubt, Labels, Position, Reading, Tag, Written
from ..._taxonomy.items import FoundValues
from ..._taxonomy.schema import Taxonomy
from ..stages import with_implied
from ..written import with_unread_marks, written_case

_TEST_WORDS = frozenset({"test", "tests", "gtest", "pytest", "unittest", "unittests"})
# After a test word, these words name something that tests use, as in `xla_test_library`.
_SUPPORT_WORDS = frozenset(
    {"alias", "binary", "config", "data", "deps", "filegroup", "files", "helper", "helpers", "lib", "library", "libs"}
    | {"group", "main", "runner", "srcs", "support", "toolchain", "util", "utils"}
)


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


def label(package: str, name: str) -> str:
    return f"//:{name}" if package == "." else f"//{package}:{name}"


def read_target(target: Target, taxonomy: Taxonomy, *, required: bool) -> Reading:
    tags = target.tags
    if target.kind == "test_suite":
        tags = [_without_plus(tag) for tag in tags]
    found, labels = FoundValues(taxonomy), Labels("target", target.label, tags=tags)
    found.add_labels(labels)
    if target.doubt:
        found.doubt(*(name for name, dimension in taxonomy.dimensions.items() if dimension.source.reads_tags))
    required = required and target.is_test
    case = written_case(found, labels, target.position, "active", labelled=bool(tags), required=required)
    if target.doubt:
        case = with_unread_marks(case, target.doubt, taxonomy)
    (case,) = with_implied([case._replace(is_test=target.is_test)], taxonomy)
    checked = [Tag(tag, target.label) for tag in (*tags, *target.possible_tags)]
    checked += [Tag(tag, target.label, is_computed=True) for tag in target.computed_tags]
    return Reading(tags=tuple(tag for tag in checked if tag.written.kind == "text" and tag.written.text), cases=(case,))


def _without_plus(tag: Written) -> Written:
    """In a suite, ``+tag`` is the same as ``tag``."""
    if not tag.text.startswith("+"):
        return tag
    if tag.inside:
        tag = tag._replace(inside=tag.at(1))
    return tag._replace(text=tag.text[1:])


def makes_tests(kind: str, arguments: Collection[str | None]) -> bool:
    """Judge a macro by its name, such as ``tf_cc_tests`` or ``lit_test_suite``, since macros are not followed."""
    words = kind.strip("_").split("_")
    if words[-1] in _TEST_WORDS:
        return True
    if words[0] == "test" or _TEST_WORDS.isdisjoint(words):
        return False
    # A macro such as `lit_test_suite` makes a test of each source. One that is given `tests` only gathers them.
    if "suite" in words and "tests" in arguments:
        return False
    last_test_word = max(index for index, word in enumerate(words) if word in _TEST_WORDS)
    return _SUPPORT_WORDS.isdisjoint(words[last_test_word:])
