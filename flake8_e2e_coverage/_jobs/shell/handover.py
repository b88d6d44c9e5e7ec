"""Commands that hand over to something that is not followed. They are unreadable if that starts tests.

``invoke all`` hands over to tasks.py, and ``node ci/steps.js`` to that file. Such a file is only searched for a test
command, and for the names of further files.
"""

from __future__ import annotations

import functools
import glob
import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..._config.formats import toml_table
from ..._model.declarations import UNKNOWN
from ..commands import PROJECT
from ..disk import COMPOSE_FILES, DOCKERFILES, near
from ..places import move
from .expansion import STDIN
from .utilities import INERT, program_name

if TYPE_CHECKING:
    from .interpreter import Shell


class _Convention(NamedTuple):
    # A pattern for the start of the command.
    command: str
    files: Sequence[str]
    # The program's own part of the file: the keys of a TOML table, or a pattern for lines.
    keys: Sequence[str] = ()
    lines: str = ""


_CONTAINER = r"(docker|nerdctl|nvidia-docker|podman)"
_STARTS_IMAGE = rf"{_CONTAINER}.* (run|up)"
_CONVENTIONS = (
    _Convention(rf"{_CONTAINER}.*[ -]build", near(*DOCKERFILES), lines=r"(?m)^RUN .*"),
    # An image's name does not tell which file it was built from.
    _Convention(_STARTS_IMAGE, near(*DOCKERFILES), lines=r"(?m)^(?:CMD|ENTRYPOINT) .*"),
    _Convention(
        rf"{_CONTAINER}.compose.* (run|up)",
        near(COMPOSE_FILES),
        lines=r"(?m)^( +)(?:command|entrypoint):.*(?:\n\1[ -].*)*",
    ),
    _Convention("cibuildwheel", ["pyproject.toml"], ("tool", "cibuildwheel")),
    _Convention("ctest", near("CMakeLists.txt")),
    _Convention("doit", ["dodo.py"]),
    _Convention("inv(oke)?", ["tasks.py", "tasks/*.py"]),
    _Convention("meson test", near("meson.build")),
    _Convention("nox(?!.* (--install-only|--list|-l|--version))", ["noxfile.py"]),
    _Convention("(npm|pnpm|yarn) (run|test)", ["package.json"]),
    _Convention("pipenv run", ["Pipfile"], ("scripts",)),
    _Convention("(pre-commit|prek) run", [".pre-commit-config.yaml"], lines=r"entry:.*"),
    _Convention("rye run", ["pyproject.toml"], ("tool", "rye", "scripts")),
    _Convention("(go-)?task", ["Taskfile.y*ml"]),
    _Convention("task", ["pyproject.toml"], ("tool", "taskipy")),
    _Convention("mise (run|r)", ["mise.toml", ".mise.toml"], ("tasks",)),
    # These are read as tasks. They come here if the file or the task is not found.
    _Convention("just", near("[jJ]ustfile", ".justfile", "*.just")),
    _Convention("g?make", ["[Mm]akefile", "GNUmakefile", "*.mk"]),
    _Convention(r"g?make .*(test|check)\S*", near("CMakeLists.txt", "Makefile.??")),
    *(_Convention(name, near(f"{name}*.toml")) for name in ("hatch", "pixi", "poe")),
    *(_Convention(name, near("pyproject.toml"), ("tool", name)) for name in ("hatch", "pdm", "pixi", "poe")),
)
_SCRIPT = re.compile(r".*\.(sh|bash|py|ps1|bat|cmd|[cm]?js|ts|rb|pl)")
_RUNNER = re.compile(r"(.*/bin/)?(pytest|py\.test|nox|tox)(\.exe)?|-mpytest")
# A command with one of these words only speaks of a program or a file.
_NOT_RUNNING = frozenset(
    {"add", "alias", "echo", "import", "importorskip", "install", "uninstall", "which", "write-host"}
)
_CALLS_TESTS = re.compile(r"(?m)^[^#\n]*\b(pytest\.(console_)?main|unittest\.main|TextTestRunner)\(")
# `["pytest", ...`, `"-m", "pytest"`, `"python -m pytest"` or `"pytest -v"`, but not a list of packages.
_SPELLS_COMMAND = re.compile(
    r"""(\[|run\(|-m["'],)\s*["']pytest["'](?!,\s*["']pytest-)|-m\W+unittest\b|-m pytest\b.*["']"""
    r"""|(["']|&& )pytest [-{t.]"""
)
_STARTS_PROGRAMS = re.compile(r'subprocess|os\.(system|exec)|"steps"|\brun\w*\(')


def launcher_among(shell: Shell, words: Sequence[str]) -> str:
    """Return what a program that is not known is handed, or reads by convention, and that starts tests."""
    line = " ".join([program_name(words[0]), *words[1:]])
    given = [shell.get(STDIN), *map(shell.written, words[1:])]
    given += [shell.get("CIBW_TEST_COMMAND")] if line.startswith("cibuildwheel") else []
    if any(map(_has_test_command, given)):
        return "the text that it is given"
    for path, text in _read_by_convention(shell, line):
        if _has_test_command(text) or _leads_to_tests(shell, [(path, text)]):
            return path
    names = [word.partition("::")[0] for word in words[1:] if UNKNOWN not in word]
    modules = [file for name in re.findall(r" (?:-m|--module) ([\w.]+)", line) for file in module_files(shell, name)]
    return launcher_named(shell, [*filter(_SCRIPT.fullmatch, names), *modules])


def launcher_named(shell: Shell, names: Iterable[str]) -> str:
    """Return the first file that starts tests, of those that some names stand for or may stand for."""
    paths = (path for name in names for path in _files_like(shell, name))
    return next((path for path in paths if _leads_to_tests(shell, [(path, shell.disk.text(path))])), "")


def module_files(shell: Shell, module: str) -> list[str]:
    stem = module.replace(".", "/")
    return [file for file in (f"{stem}.py", f"{stem}/__main__.py") if shell.locate(file)]


@functools.lru_cache(maxsize=64)
def python_starts_tests(code: str) -> bool:
    if "pytest" not in code and "unittest" not in code:
        return False
    return bool(_CALLS_TESTS.search(code) or (_STARTS_PROGRAMS.search(code) and _SPELLS_COMMAND.search(code)))


def _read_by_convention(shell: Shell, line: str) -> Iterator[tuple[str, str]]:
    folders = ["", f"{glob.escape(here)}/"] if (here := shell.locate(".")) not in ("", ".") else [""]
    if UNKNOWN in shell.get("PWD") or re.search(rf" (-C|--directory)[ =]?\S*{UNKNOWN}", line):
        folders += ["*/", "*/*/"]
    named = _deep_folders_named(shell, line) if re.match(_CONTAINER, line) else []
    for command, patterns, keys, lines in _CONVENTIONS:
        if re.match(rf"{command}( |$)", line):
            searched = folders + named
        elif named and command == _STARTS_IMAGE:  # the step that starts the image will not name this folder
            searched = named
        else:
            continue
        for path in (path for folder in searched for each in patterns for path in shell.disk.glob(folder + each)):
            text = shell.disk.text(path).replace("\\\n", " ")
            if keys:
                text = json.dumps(toml_table(path, shell.disk.text(path), *keys), default=str, indent=0)
            yield path, "\n".join(match[0] for match in re.finditer(lines, text)) if lines else text


def _deep_folders_named(shell: Shell, line: str) -> list[str]:
    """Return the folders of a container's ``--file`` and of its build, if they lie below the top two levels."""
    paths = [posixpath.dirname(shell.locate(file)) for file in re.findall(r" (?:-f|--file)[ =](\S+)", line)]
    paths += [shell.locate(line.rpartition(" ")[2])] if " build " in line else []
    return [f"{glob.escape(path)}/" for path in paths if "/" in path]


def _files_like(shell: Shell, name: str) -> list[str]:
    full = move(shell.absolute(name), shell.places)
    if UNKNOWN not in full:
        patterns = [glob.escape(shell.locate(name))]
    elif full.startswith(f"{PROJECT}/"):
        pattern = glob.escape(full.removeprefix(f"{PROJECT}/"))
        patterns = [pattern, pattern.replace(f"/{UNKNOWN}", "/*/*", 1)]
    else:
        last = glob.escape(full.rpartition("/")[2])
        patterns = [*near(last), f"*/*/{last}"]
    paths = [path for pattern in patterns for path in shell.disk.glob(pattern.replace(UNKNOWN, "*"))]
    is_file = [path for path in paths if shell.disk.kind(path) == "file"]
    return [path for path in is_file if _SCRIPT.fullmatch(path) or "." not in program_name(path)]


def _leads_to_tests(shell: Shell, files: list[tuple[str, str]]) -> bool:
    seen = {path for path, _ in files}
    for path, text in files:
        is_python = path.endswith(".py") or bool(re.match("#!.*python", text))
        if python_starts_tests(text) if is_python else _has_test_command(text):
            return True
        for name in _names_in(text, is_python=is_python):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            found = {shell.locate(name), beside if shell.disk.kind(beside) else ""} - seen - {""}
            files += [(each, shell.disk.text(each)) for each in sorted(found)]
            seen |= found
    return False


@functools.lru_cache(maxsize=256)
def _names_in(text: str, *, is_python: bool) -> list[str]:
    """Return the scripts and build files that a text leads to, and for Python the modules that may lie beside it."""
    imported = re.findall(r"(?m)^\s*(?:from|import) \.?(\w+)(?![\w.])", text) if is_python else []
    commands = _commands(text) if not is_python or _STARTS_PROGRAMS.search(text) else []
    scripts = [word.lstrip("/") for words in commands for word in words if _SCRIPT.fullmatch(word)]
    scripts += [f"{each}/CMakeLists.txt" for each in re.findall(r'(?i)add_subdirectory\(\s*"?([\w./-]+)', text)]
    scripts += [f"{each}/meson.build" for each in re.findall(r"\bsubdir\('([\w./-]+)'", text)]
    return list(dict.fromkeys([*scripts, *(f"{name}.py" for name in imported)]))


@functools.lru_cache(maxsize=256)
def _has_test_command(text: str) -> bool:
    if not re.search("test|[nt]ox", text):
        return False
    for words in _commands(text):
        if any(map(_RUNNER.fullmatch, words)) or re.search(r"-m unittest\b|\bmake .*\btest", " ".join(words)):
            return True
    return False


def _commands(text: str) -> list[list[str]]:
    """Split text of any language roughly into commands. A package with its version is one word."""
    pieces = re.split(r"&&|[;|\n]", re.sub(r"\\\n|(?<!\S)(#|// ).*", " ", text))
    commands = [
        re.findall(r"""[\w./-]+(?:\[|["']?:| ?[<>=~!]=| ?=|[<>]\d)?""", each.replace("\\", "/")) for each in pieces
    ]
    commands = [words for words in commands if words and words[0].lower() not in INERT]
    return [words for words in commands if _NOT_RUNNING.isdisjoint(word.rpartition(".")[2].lower() for word in words)]
