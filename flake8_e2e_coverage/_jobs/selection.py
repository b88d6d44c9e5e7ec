"""What a command's words ask of pytest: where it starts, what it passes over, and which filters it applies.

``selector.py`` puts each test through the result.
"""

from __future__ import annotations

import functools
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._config.pytest_arguments import Arguments, parse_arguments
from .._config.pytest_settings import PYTEST_FILES, PytestConfig, SettingsFile, settings_file, settings_in
from .._model.declarations import UNKNOWN
from .._support.paths import upward
from .._support.words import quote
from .commands import PROJECT, Command
from .disk import Disk
from .main_blocks import tests_called
from .places import ELSEWHERE

_WHERE = "--e2e-coverage-select"
# The settings that decide which tests there are.
_SELECTING_SETTINGS = ("addopts", "testpaths", "norecursedirs", "python_")
# A later step may look for failures in the report that one of these writes.
_REPORTS = frozenset({"--junitxml", "--junit-xml", "--json-report", "--report-log"})
# A file that is run by `python` must start its tests itself.
_STARTS_ITSELF = re.compile(r"""["']__main__["']|^(sys\.exit\(|raise SystemExit\()?(\w+\.)*(main|test\w*)\(""", re.M)


class Start(NamedTuple):
    """A file or folder that pytest is sent to."""

    # Absolute. With UNKNOWN in it, it stands for any path that fits.
    path: str
    # What follows the first ``::``.
    node: str = ""
    # The argument, as it is written.
    word: str = ""
    # Why pytest may not go there after all.
    doubt: str = ""


class Filters(NamedTuple):
    """What a command asks of each test that it collects. Any of these texts may have UNKNOWN in it."""

    marks: str = ""
    keywords: str = ""
    deselect: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    # Ids, which -k and --deselect go by, start here.
    rootdir: str = ""


class Selection(NamedTuple):
    command: Command
    starts: Sequence[Start] = ()
    # Those of its rootdir, with its own --ignore and --ignore-glob.
    config: PytestConfig = PytestConfig()
    filters: Filters = Filters()
    # Why the command is unreadable, if it is.
    doubt: str = ""
    # Whether what cannot be read may be any option, so that no test is sure to be selected.
    may_leave_out_any: bool = False
    # The arguments that name nothing.
    missing: Sequence[str] = ()
    # For `python FILE`, the file if it does not start its tests.
    idle_file: Start | None = None
    # An option from the settings with which it runs no test, such as `--collect-only`.
    idle_option: str = ""
    # Whether it comes from CI_JOBS.
    is_told: bool = False

    @property
    def place(self) -> str:
        return f"{self.command.path}:{self.command.line}" if self.command.path else "CI_JOBS"


def shown(text: str) -> str:
    """Return a word for a message."""
    return text.replace(PROJECT + "/", "").replace(UNKNOWN, "...")


class Resolver:
    """Turns the commands of one project into selections."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        # Many commands start from the same few folders.
        self._settings_in = functools.cache(self._read_settings_in)

    def resolve(self, command: Command) -> Selection:
        if command.kind == "runner":
            if command.folder.startswith(ELSEWHERE):  # it runs the tests of another repository
                return Selection(command)
            starts = [Start(path) for path in self._paths(command, command.words or [UNKNOWN])]
            # Nothing shows that it replaces addopts, so it does not bring back what those deselect.
            file, rootdir = self._settings(command, parse_arguments(()))
            filters = Filters(deselect=file.config().deselect, rootdir=rootdir)
            return Selection(command, starts, filters=filters, doubt=command.cause, may_leave_out_any=True)
        own = parse_arguments(self._with_files_read(command, command.words))
        file, rootdir = self._settings(command, own)
        config = file.config(own.every("--override-ini"))._replace(folder=rootdir)
        addopts = config.addopts if command.kind == "pytest" else ()
        arguments = parse_arguments(self._with_files_read(command, [*addopts, *command.words]))
        config = config._replace(
            ignore=tuple(self._paths(command, arguments.every("--ignore"))),
            ignore_glob=tuple(self._paths(command, arguments.every("--ignore-glob"))),
        )
        words = self._path_words(command, arguments, config)
        starts = [start for word in words if (start := self._start(command, word, "--pyargs" in arguments.options))]
        if not words:
            starts = self._starts_by_default(command, config)
        deselect, where = tuple(arguments.every("--deselect")), tuple(arguments.every(_WHERE))
        filters = Filters(arguments.last("-m").strip(), arguments.last("-k").strip(), deselect, where, rootdir)
        found = [start for start in starts if UNKNOWN in start.path or self._disk.kind(start.path)]
        selection = Selection(
            command, _with_contained_in_doubt(found), config, filters, idle_option=arguments.idle_option
        )
        if command.muted and not _REPORTS.isdisjoint(arguments.options):
            selection = selection._replace(command=command._replace(muted=""))
        selection = _with_doubt(selection, arguments, words)
        if "--noconftest" in arguments.options and filters.marks:
            command = command._replace(cause=command.cause or "--noconftest leaves out the marks that conftests add")
        if command.cause:
            return selection._replace(doubt=selection.doubt or command.cause, may_leave_out_any=True)
        selection = self._with_changed_in_doubt(selection)
        if selection.doubt:
            return selection
        selection = selection._replace(missing=[s.word for s in starts if s not in found and self._is_gone(s.path)])
        if command.kind == "file" and found and not _STARTS_ITSELF.search(self._disk.text(found[0].path)):
            return selection._replace(starts=(), idle_file=found[0])
        if command.kind == "file" and found and (called := tests_called(self._disk.text(found[0].path))):
            return selection._replace(starts=[found[0]._replace(node=name) for name in called])
        return selection

    def _with_changed_in_doubt(self, selection: Selection) -> Selection:
        """A path with UNKNOWN in it among those to ignore puts just the tests below it in doubt."""
        config, starts, cause = selection.config, selection.starts, selection.doubt
        for changed in selection.command.changed:
            path = os.path.normpath(os.path.join(self._disk.root, changed))
            inner = [start for start in starts if path in upward(start.path, stop_at_git=False)]
            is_reached = inner or any(start.path in upward(path, stop_at_git=False) for start in starts)
            if is_reached and (config.is_test_file(path) or self._holds_tests(path, config.python_files)):
                cause = cause or f"the job removes or rewrites {changed}"
                config = config._replace(ignore=(*config.ignore, UNKNOWN + path))
                starts = [start._replace(doubt=cause) if start in inner else start for start in starts]
        return selection._replace(config=config, starts=starts, doubt=cause)

    def _path(self, command: Command, word: str) -> str | None:
        """Return the absolute path that a word stands for here, or None if it is another project's."""
        path = word if word.startswith(UNKNOWN) else posixpath.join(command.folder, word)
        # Above a folder that is unknown lies another unknown one.
        path = posixpath.normpath(re.sub(rf"(?s).*{UNKNOWN}.*/\.\.(?=/|$)", UNKNOWN, path))
        if path == PROJECT or path.startswith(PROJECT + "/"):
            return os.path.normpath(self._disk.root + path.removeprefix(PROJECT))
        _, unknown, rest = path.partition(UNKNOWN)
        return os.path.normpath(UNKNOWN + rest) if unknown else None

    def _paths(self, command: Command, words: Sequence[str]) -> Iterator[str]:
        return (path for word in words if (path := self._path(command, word)))

    def _existing(self, command: Command, word: str) -> str | None:
        path = self._path(command, word)
        return path if path and UNKNOWN not in path and self._disk.kind(path) else None

    def _with_files_read(self, command: Command, words: Sequence[str]) -> Iterator[str]:
        """``@FILE`` stands for the lines of that file."""
        for word in words:
            if not word.startswith("@"):
                yield word
            elif path := self._existing(command, word[1:]):
                yield from filter(None, self._disk.text(path).split("\n"))
            else:
                yield UNKNOWN

    def _settings(self, command: Command, arguments: Arguments) -> tuple[SettingsFile, str]:
        """Find the settings and the rootdir as pytest does: upward from the folder that holds all the arguments."""
        working = self._existing(command, ".") or self._disk.root
        words = [word.partition("::")[0] for word in (*arguments.paths, *arguments.possible_paths)]
        paths = [path for word in words if (path := self._existing(command, word))]
        folders = [path if self._disk.kind(path) == "folder" else os.path.dirname(path) for path in paths] or [working]
        common = os.path.commonpath(folders)
        file = self._nearest_settings([common])
        rootdir = file and os.path.dirname(file.path)
        for name in "pyproject.toml", "setup.py":
            rootdir = rootdir or next((f for f in upward(common) if self._disk.kind(os.path.join(f, name))), None)
        if not rootdir and (file := self._nearest_settings(folders)):
            rootdir = os.path.dirname(file.path)
        if (given := arguments.last("--config-file")) and (path := self._existing(command, given)):
            self._disk.text(path)  # this records that the result depends on it
            file, rootdir = settings_file(path) or SettingsFile(path, {}), os.path.dirname(path)
        elif given == "/dev/null":
            file = None
        if given := arguments.last("--rootdir"):
            rootdir = self._existing(command, given) or rootdir
        rootdir = rootdir or os.path.commonpath([working, common])
        return file or SettingsFile(os.path.join(rootdir, "pytest.ini"), {}), rootdir

    def _read_settings_in(self, folder: str) -> SettingsFile | None:
        for name in PYTEST_FILES:
            self._disk.text(os.path.join(folder, name))  # this records that the result depends on it
        return settings_in(folder)

    def _nearest_settings(self, starts: Sequence[str]) -> SettingsFile | None:
        return next((file for start in starts for each in upward(start) if (file := self._settings_in(each))), None)

    def _path_words(self, command: Command, arguments: Arguments, config: PytestConfig) -> list[str]:
        words = [word or "." for word in arguments.paths]  # to pytest, an empty argument is the working directory
        words += [word for word in arguments.possible_paths if self._looks_like_tests(command, word, config)]
        # With no other path, it matters too much whether `--fast $WORD` has one.
        return words or [word for word in arguments.possible_paths if word.startswith(UNKNOWN)]

    def _looks_like_tests(self, command: Command, word: str, config: PytestConfig) -> bool:
        """Tell a path from the value of an option that only a conftest or a plugin declares."""
        file, colons, _ = word.partition("::")
        if file.endswith(".py"):
            return True
        path = self._path(command, file)
        if not word or colons or path is None or path.startswith(UNKNOWN):
            return False
        if UNKNOWN not in path and self._disk.kind(path):
            return self._holds_tests(path, config.python_files)
        parent = os.path.dirname(path.partition(UNKNOWN)[0])
        # A file of another kind, such as a report to write, is no test.
        is_data = bool(re.search(r"\.[a-z]+$", file))
        is_nested = "/" in file.strip("./") and parent != self._disk.root
        return is_nested and not is_data and self._holds_tests(parent, config.python_files)

    def _start(self, command: Command, word: str, is_module: bool) -> Start | None:
        file, _, node = word.partition("::")
        if is_module and not self._existing(command, file):
            stems = [f"{PROJECT}/{base}{file.replace('.', '/')}" for base in ("", "src/")]
            found = (self._existing(command, stem + suffix) for stem in stems for suffix in ("", ".py"))
            return Start(next(filter(None, found), f"{UNKNOWN}{os.sep}{file.replace('.', os.sep)}"), node, word)
        # A folder that is not here is one that CI makes, and so is not this project's.
        is_here = UNKNOWN in command.folder or file.startswith((UNKNOWN, "/")) or self._existing(command, ".")
        path = self._path(command, file)
        return Start(path, node, word) if path and is_here else None

    def _starts_by_default(self, command: Command, config: PytestConfig) -> list[Start]:
        working = self._path(command, ".")
        testpaths = [path for path in config.testpaths if self._disk.kind(path)]
        if working == config.folder and testpaths:
            return [Start(path) for path in testpaths]
        return [Start(working)] if working and (UNKNOWN in working or self._disk.kind(working) == "folder") else []

    def _holds_tests(self, path: str, python_files: tuple[str, ...]) -> bool:
        config = PytestConfig(python_files)
        seen = set()
        pending = [path]
        for folder in pending:
            if os.path.realpath(folder) in seen:  # links to folders can form a loop
                continue
            seen.add(os.path.realpath(folder))
            inside = self._disk.listing(folder)
            if any(map(config.is_test_file, inside)):
                return True
            pending += [each for each in inside if self._disk.kind(each) == "folder" and not config.skips_folder(each)]
        return False

    def _is_gone(self, path: str) -> bool:
        """An empty folder is a submodule that is not checked out, or a place that CI fills."""
        above = next(folder for folder in upward(path, stop_at_git=False) if self._disk.kind(folder))
        return self._disk.kind(above) == "file" or bool(self._disk.listing(above))


def _with_contained_in_doubt(starts: Sequence[Start]) -> list[Start]:
    """This matters where only the inner argument leads to a file, as to one with an odd name."""
    whole = {start.path for start in starts if not start.node}
    doubt = "pytest 9 drops an argument that another one contains, and older releases do not"
    return [
        start if whole.isdisjoint(list(upward(start.path, stop_at_git=False))[1:]) else start._replace(doubt=doubt)
        for start in starts
    ]


def _with_doubt(selection: Selection, arguments: Arguments, words: Sequence[str]) -> Selection:
    """Say which word that could select cannot be folded."""
    # A word that starts with what is unknown may be an option, unless it ends like a path.
    anything = [word for word in words if word.startswith(UNKNOWN) and not re.search(r"/|\.py|::", word)]
    anything += [name for name in arguments.options if UNKNOWN in name]
    anything += [word for name in ("--config-file", "--rootdir") for word in arguments.every(name) if UNKNOWN in word]
    overrides = [word for word in arguments.every("--override-ini") if UNKNOWN in word]
    anything += [word for word in overrides if word.startswith((UNKNOWN, *_SELECTING_SETTINGS))]
    if anything:
        starts = selection.starts if words else [Start(UNKNOWN)]
        return selection._replace(starts=starts, doubt="an argument cannot be read", may_leave_out_any=True)
    for start in selection.starts:
        if UNKNOWN in start.word:
            return selection._replace(doubt=f"the path {quote(shown(start.word))} cannot be read")
        if UNKNOWN in start.path:
            cause = "its working directory cannot be read"
            return selection._replace(
                doubt=cause if UNKNOWN in selection.command.folder else f"{start.word} is not here"
            )
    options = {"-m": [arguments.last("-m")], "-k": [arguments.last("-k")]}
    options |= {name: list(arguments.every(name)) for name in ("--ignore", "--ignore-glob", "--deselect", _WHERE)}
    for name, values in options.items():
        if any(UNKNOWN in value for value in values):
            return selection._replace(doubt=f"the value of {name} cannot be read")
    return selection
