"""Which of a project's files are test code. The rest is the product, whose functions are not followed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from .._config.entries import takes_in
from .._config.formats import ini_section, toml_table
from .._source.files import Files
from .._support.paths import relative

_TEST_WORD = re.compile(r"(?i)(?<![a-z])(tests?|testing)(?![a-z])")
_IS_PLUGIN = re.compile(r"(?m)^(@(pytest\w*\.)?fixture\b|def pytest_[a-z])")
# The keys under which build backends take the name of the project or of its packages.
_PACKAGING_KEYS = frozenset(
    {"name", "packages", "include", "includes", "only-include", "module", "module-name", "import-names"}
)
_BACKENDS = ("setuptools", "poetry", "hatch", "flit", "pdm", "maturin", "scikit-build", "uv")
_SETUP_ARGUMENT = re.compile(r"\b(?:name|packages|include)\s*=\s*(\[[^]]*\]|\([^)]*\)|[\"'][^\n]*?[\"'])")


class Boundary:
    """``helpers`` are the entries of TEST_HELPERS."""

    def __init__(self, files: Files, helpers: Sequence[str] = ()) -> None:
        self._files = files
        self._helpers = helpers
        self.is_test_code = files.needs.cached(self._is_test_code)
        self._is_test_folder = files.needs.cached(self._holds_tests)
        self._shipped_names = files.needs.cached(self._read_shipped_names)

    def _is_test_code(self, path: str) -> bool:
        files, name = self._files, relative(path, self._files.root)
        if "/" not in name or _TEST_WORD.search(name) or any(takes_in(entry, name) for entry in self._helpers):
            return True
        if files.is_test_file(path) or os.path.basename(path) == "conftest.py":
            return True
        if any(map(self._is_test_folder, files.up_to_root(os.path.dirname(path))[:-1])):
            return True
        return bool(_IS_PLUGIN.search(files.text(path) or ""))

    def _holds_tests(self, folder: str) -> bool:
        """A package that keeps its tests beside its modules is still the product."""
        files = self._files
        paths = [os.path.join(folder, name) for name in sorted(files.modules_in(folder))]
        has_tests = files.has_module(folder, "conftest.py") or any(
            files.is_test_file(path) and files.spells_tests(path) for path in paths
        )
        return has_tests and not self.is_shipped(folder)

    def is_shipped(self, folder: str) -> bool:
        """Tell whether a folder is ``src``, or in a package that the project's packaging names."""
        if relative(folder, self._files.root).partition("/")[0] == "src":
            return True
        package = os.path.relpath(folder, self._files.package_base(folder)).split(os.sep)[0]
        return package.lower() in self._shipped_names()

    def _read_shipped_names(self) -> set[str]:
        def text_of(name: str) -> tuple[str, str]:
            path = os.path.join(self._files.root, name)
            return path, self._files.config(path)

        pyproject = toml_table(*text_of("pyproject.toml")) or {}
        tools = pyproject.get("tool")
        tables = [tools.get(name) for name in _BACKENDS] if isinstance(tools, Mapping) else []
        tables += [
            ini_section(*text_of("setup.cfg"), name) for name in ("metadata", "options", "options.packages.find")
        ]
        texts = [
            *_packaging_texts([pyproject.get("project"), *tables]),
            *_SETUP_ARGUMENT.findall(text_of("setup.py")[1]),
        ]
        # "python/tvm" names the package tvm, and "engine.*" and the project "Engine" name engine.
        return {word.replace("-", "_").lower() for text in texts for word in re.findall(r"(?<![\w.-])\w[\w-]*", text)}


def _packaging_texts(data: object, key: str = "") -> Iterator[str]:
    if isinstance(data, str) and key in _PACKAGING_KEYS:
        yield data
    elif isinstance(data, list):
        for item in data:
            yield from _packaging_texts(item, key)
    elif isinstance(data, Mapping):
        # A source distribution has the tests too, and an author's name is no package's.
        for name in data.keys() - {"sdist", "authors", "maintainers", "envs"}:
            yield from _packaging_texts(data[name], name)
