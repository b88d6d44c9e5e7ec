"""The project's files as one run sees them. Each question is put to the disk once."""

from __future__ import annotations

import contextlib
import functools
import glob
import os
import re
import stat
from collections.abc import Callable
from typing import Any, Literal, Protocol, TypeVar

from .._config.pytest_settings import PytestConfig, config_in
from .._support.errors import UserError
from .._support.paths import is_file, is_folder, is_inside, is_visible, read_config, through_root, upward, walk
from .contents import Content
from .file import Source, Unparsable, as_text, read_content
from .needs import Needs, Question, Topic
from .shortcuts import ALL_SHORTCUTS, Shortcuts
from .words import searchable

Kind = Literal["file", "folder"]
_KINDS = {stat.S_IFREG: "file", stat.S_IFDIR: "folder"}
T = TypeVar("T")


class Keeper(Protocol):
    def keep(self, key: object, work: Callable[[], T], is_lasting: Callable[[], bool]) -> T: ...


class Files:
    def __init__(self, root: str, shortcuts: Shortcuts = ALL_SHORTCUTS) -> None:
        self.root = root
        self.shortcuts = shortcuts
        # Why each module that was needed could not be read.
        self.failures: dict[str, Unparsable] = {}
        self.needs = Needs()
        self.cache: Keeper | None = None
        self.conftests = self.needs.cached(self._find_conftests)
        self.package_base = self.needs.cached(self._find_package_base)
        self.search_path = self.needs.cached(self._find_search_path)
        self.packages_in_folders = self.needs.cached(self._find_packages_in_folders)
        self._contents: dict[str, Content] = {}
        self._earlier_contents: dict[str, Content] = {}
        self._answers: dict[Question, Any] = {}
        self._sources: dict[str, Source | None] = {}
        self._modules: dict[str, dict[str, Kind]] = {}
        self._configs: dict[str, PytestConfig | None] = {}
        self._default_config = functools.cache(lambda top: PytestConfig(folder=_nearest_package_root(top)))
        self._up_to_root: dict[str, tuple[str, ...]] = {}

    def keep(self, key: object, folder: str, work: Callable[[], T], is_lasting: Callable[[], bool] = lambda: True) -> T:
        """Work out what other modules mean to the files of a folder, or take it from the cache. It must be JSON."""

        def along_search_path() -> T:
            self.search_path(folder)
            return work()

        return self.cache.keep((key, self.search_path(folder)), along_search_path, is_lasting) if self.cache else work()

    def renewed(self) -> Files:
        """Return the files as they are now. One that has not changed is not read or parsed again."""
        now = Files(self.root, self.shortcuts)
        now._earlier_contents = {**self._earlier_contents, **self._contents}
        return now

    def content(self, path: str) -> Content:
        if path not in self._contents:
            earlier = self._earlier_contents.get(path)
            self._contents[path] = earlier.renewed() if earlier else Content(path)
        return self._contents[path]

    def text(self, path: str) -> str | None:
        self.needs.ask("text", path)
        return self.content(path).text

    def config(self, path: str) -> str:
        """Return the text of a file that is not Python, such as a workflow, or nothing if it is not there."""
        return self._ask("config", path, read_config)

    def kind(self, path: str) -> str:
        """Return "file", "folder" or nothing."""
        return self._ask("kind", path, _kind)

    def glob(self, pattern: str, *, deep: bool = False) -> list[str]:
        """Return the matches of an absolute pattern, in order. Only with ``deep`` does ``**`` span folders."""
        return self._ask("deep glob" if deep else "glob", pattern, lambda each: sorted(glob.glob(each, recursive=deep)))

    def _ask(self, topic: Topic, path: str, ask: Callable[[str], T]) -> T:
        self.needs.ask(topic, path)
        if (topic, path) not in self._answers:
            self._answers[topic, path] = ask(path)
        answer: T = self._answers[topic, path]
        return answer

    def project_texts(self) -> dict[str, str]:
        """Return the searchable text of each Python file of the project."""

        def read_all(root: str) -> dict[str, str]:
            paths = [each.path for each in walk(root, is_visible) if each.name.endswith(".py") and is_file(each)]
            with self.needs.under():
                return {path: searchable(self.text(path) or "") for path in paths}

        return self._ask("project", self.root, read_all)

    def answer(self, topic: Topic, path: str) -> object:
        """Return this run's answer to a question, in a form that can be compared with another run's."""
        if topic in ("text", "unparsable"):
            return self.content(path).data
        if (topic, path) in self._answers and topic != "project":
            return self._answers[topic, path]
        # To ask again is no need of the work in hand. What cannot be read is reported where it is needed.
        with self.needs.under(), contextlib.suppress(UserError):
            match topic:
                case "names":
                    # A folder that becomes a package can hide a module further along the search path.
                    names = sorted(self.modules_in(path).items())
                    folders = [os.path.join(path, name) for name, kind in names if kind == "folder"]
                    return names, [self.kind(os.path.join(folder, "__init__.py")) == "file" for folder in folders]
                case "pytest":
                    return self.pytest(path)
                case "project":
                    return sorted(self.project_texts().items())
                case "config":
                    return self.config(path)
                case "kind":
                    return self.kind(path)
            return self.glob(path, deep=topic == "deep glob")
        return None

    def is_current(self) -> bool:
        """Tell whether the disk still answers each of this run's questions in the same way."""
        now = self.renewed()
        return all(now.answer(*question) == self.answer(*question) for question in self.needs.all_questions())

    def source(self, path: str) -> Source | None:
        """Parse a module that others import, and keep it for the rest of the run."""
        self.needs.add(self.needs.of(path))
        if path not in self._sources:
            with self.needs.under(self.needs.of(path)):
                try:
                    self.needs.ask("text", path)
                    content = self.content(path)
                    self._sources[path] = content.source = content.source or self.checked_source(path)
                except Unparsable as error:
                    self._sources[path] = None
                    self.failures[path] = error
                    self.needs.ask("unparsable", path)
        return self._sources[path]

    def checked_source(self, path: str) -> Source:
        """Parse a file in order to check it. Its tree is not kept, since most test files are needed only once."""
        text = self.text(path)
        if kept := self.content(path).source:
            return Source(path, kept.text, kept.tree, self.shortcuts)
        try:
            # To read it again raises the error that says why it cannot be read.
            return Source(path, as_text(read_content(path)) if text is None else text, shortcuts=self.shortcuts)
        except UserError as error:
            raise Unparsable(str(error)) from None

    def modules_in(self, folder: str) -> dict[str, Kind]:
        """Return the names in a folder that an import can lead to: Python files, and folders."""
        self.needs.ask("names", folder)
        if folder not in self._modules:
            found: dict[str, Kind] = {}
            for entry in _entries(folder):
                name = entry.name
                if name.endswith(".py") and is_file(entry):
                    found[name] = "file"
                elif name.isidentifier() and name != "__pycache__" and is_folder(entry):
                    found[name] = "folder"
            self._modules[folder] = found
        return self._modules[folder]

    def has_module(self, folder: str, file_name: str) -> bool:
        return self.modules_in(folder).get(file_name) == "file"

    def spells_tests(self, path: str) -> bool:
        """Tell from its text whether a file defines tests, and is not only named like one that does."""
        return bool(re.search(r"(?m)^\s*((async )?def test|class Test|class \w+\(.*Test)", self.text(path) or ""))

    def is_test_file(self, path: str) -> bool:
        return self.pytest(os.path.dirname(path)).is_test_file(path)

    def pytest(self, folder: str) -> PytestConfig:
        """Return pytest's settings for the tests in a folder."""
        self.needs.ask("pytest", folder)
        return self._rootdir_config(folder) or self._default_config(self.up_to_root(folder)[-1])

    def _rootdir_config(self, folder: str) -> PytestConfig | None:
        """pytest reads one file for a whole run, so one below the root counts only if there is none above it."""
        if folder not in self._configs:
            place = through_root(folder, self.root)
            if place != self.root and is_inside(place, self.root):
                self._configs[folder] = self._rootdir_config(os.path.dirname(place)) or config_in(place)
            else:
                self._configs[folder] = _nearest_config(place)
        return self._configs[folder]

    def up_to_root(self, folder: str) -> tuple[str, ...]:
        """Return a folder, and its parents within the project."""
        if folder not in self._up_to_root:
            above = upward(through_root(folder, self.root), stop_at_git=False)
            inside = tuple(each for each in above if is_inside(each, self.root))
            self._up_to_root[folder] = inside or (folder,)
        return self._up_to_root[folder]

    def _find_conftests(self, folder: str) -> list[str]:
        """Return the conftest.py files that apply in a folder, the nearest first. None above pytest's rootdir does."""
        rootdir = self.pytest(folder).folder
        above = upward(through_root(folder, self.root), stop_at_git=False)
        folders = [each for each in above if is_inside(each, rootdir) and self.has_module(each, "conftest.py")]
        return [os.path.join(each, "conftest.py") for each in folders]

    def _find_search_path(self, folder: str) -> tuple[str, ...]:
        """Return the folders in which a file of this folder finds its imports, in order."""
        added_by_pytest = map(self.package_base, [folder, *map(os.path.dirname, self.conftests(folder))])
        roots = self.root, os.path.join(self.root, "src")
        every = *added_by_pytest, *self.pytest(folder).pythonpath, *roots, *self.up_to_root(folder)
        for each in every:
            self.needs.ask("names", each)
        self.packages_in_folders()  # any import may end there
        return tuple(dict.fromkeys(every))

    def _find_packages_in_folders(self) -> dict[str, list[str]]:
        """Return the packages directly inside those folders of the root that are no packages, by name."""
        found: dict[str, list[str]] = {}
        for folder in self._subfolders(self.root):
            if not self.has_module(folder, "__init__.py"):
                for inner in self._subfolders(folder):
                    if self.kind(os.path.join(inner, "__init__.py")) == "file":
                        found.setdefault(os.path.basename(inner), []).append(inner)
        return found

    def _subfolders(self, folder: str) -> list[str]:
        return [
            os.path.join(folder, name) for name, kind in sorted(self.modules_in(folder).items()) if kind == "folder"
        ]

    def _find_package_base(self, folder: str) -> str:
        """Return the folder that pytest puts on ``sys.path`` for a file in this one."""
        while self.has_module(folder, "__init__.py") and os.path.basename(folder).isidentifier():
            folder = os.path.dirname(folder)
        return folder


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (OSError, ValueError):  # nothing can be imported from it either
        return []


def _kind(path: str) -> str:
    try:
        return _KINDS.get(stat.S_IFMT(os.stat(path).st_mode), "")
    except (OSError, ValueError):
        return ""


def _nearest_config(start: str) -> PytestConfig | None:
    for folder in upward(start):
        if config := config_in(folder):
            return config
    return None


def _nearest_package_root(start: str) -> str:
    """Return the rootdir that pytest takes when it finds no settings."""
    for folder in upward(start):
        if any(os.path.isfile(os.path.join(folder, name)) for name in ("pyproject.toml", "setup.py")):
            return folder
    return start
