"""Which calls in a BUILD file make tests. Macros are not followed, so their names have to tell."""

from __future__ import annotations

from collections.abc import Collection

_TEST_WORDS = frozenset({"test", "tests", "gtest", "pytest", "unittest", "unittests"})
# After one of those, these name something that tests use, as in `xla_test_library`.
_SUPPORT_WORDS = frozenset(
    {"alias", "binary", "config", "data", "deps", "filegroup", "files", "helper", "helpers", "lib", "library", "libs"}
    | {"group", "main", "runner", "srcs", "support", "toolchain", "util", "utils"}
)


def makes_tests(kind: str, arguments: Collection[str | None]) -> bool:
    """Accept ``cc_test``, ``tf_cc_tests``, ``xla_test_gpu`` and ``lit_test_suite``."""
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
