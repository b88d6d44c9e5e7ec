"""What a program does with its words: start pytest, start another program, or nothing that matters here."""

from __future__ import annotations

import contextlib
import functools
import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..._config.pytest_arguments import parse_arguments
from ..._config.pytest_settings import PYTEST_FILES, PytestConfig, config_in
from ..._model.declarations import UNKNOWN
from ..tasks import RUNNERS
from . import handover, wrappers
from .expansion import STDIN
from .found import add_command
from .running_tasks import follow_task
from .syntax import Script, text_of
from .utilities import INERT, follow_utility, program_name

if TYPE_CHECKING:
    from .interpreter import Shell

_PYTEST = ("py.test", "pytest", "pytest-3")
_SHELLS = ("bash", "dash", "ksh", "sh", "zsh")
_PYTHON = re.compile(rf"(python|pypy)[\d.{UNKNOWN}]*t?|py")
_GIVEN_PYTEST = re.compile(r"[=;& ]pytest (-|\w*/)|--entrypoint[= ]pytest")
# These find tests in a way of their own.
_OTHER_RUNNERS = ("nose2", "nosetests", "stestr", "trial", "unittest", "xmlrunner")
# So do these, with the subcommand `test`.
_BUILD_TOOLS = ("bazel", "bazelisk", "django", "django-admin", "manage.py", "pants", "rye", "setup.py", "spin")
# These start no tests themselves, and are no wrappers, but behind a wrapper they are the command.
_LAUNCHERS = ("cibuildwheel", "inv", "invoke", "nox", "xargs", *RUNNERS)


def start(shell: Shell, words: Sequence[str]) -> None:
    name, arguments = program_name(words[0]), words[1:]
    if words[0] in (".", "source") and arguments:
        _script(shell, arguments, sourced=True)
        return
    is_inert = name in INERT and not _is_script(shell, words[0])  # scripts/test is not the utility
    if is_inert or [name, *arguments[:1]] in (["command", "-v"], ["command", "-V"]):
        follow_utility(shell, "which" if name == "command" else name, arguments)
        return
    if name in _PYTEST:
        _pytest(shell, arguments)
    elif name in _SHELLS:
        _shell(shell, arguments)
    elif name == "eval":
        shell.follow_text(" ".join(arguments))
    elif _PYTHON.fullmatch(name):
        _python(shell, arguments)
    elif name in _OTHER_RUNNERS:
        add_command(shell, "runner", name, cause=f"{name} chooses the tests")
    elif name in RUNNERS and follow_task(shell, name, arguments):
        pass
    elif name.endswith(".py"):
        _python(shell, words)
    elif _is_script(shell, words[0]):
        _script(shell, words)
    elif not wrapped(shell, words):
        if name == "find":
            follow_utility(shell, name, arguments)
            return
        _unknown(shell, words)
    shell.write(UNKNOWN)


def _pytest(shell: Shell, arguments: Sequence[str]) -> None:
    try:
        words = [*shlex.split(shell.get("PYTEST_ADDOPTS") if "PYTEST_ADDOPTS" in shell.exported else ""), *arguments]
    except ValueError:
        words = [UNKNOWN, *arguments]
    if settings := shell.written("pytest.ini"):
        overrides = [f"--override-ini={key}={value}" for key, value in re.findall(r"(?m)^(\w+) *= *(.*)", settings)]
        is_plain = UNKNOWN not in settings and not re.search(r"(?m)^[ \t]+\S", settings)
        words = [*(overrides if is_plain else [f"--config-file={UNKNOWN}"]), *words]
    is_rerun = shell.commands and not {"--lf", "--last-failed"}.isdisjoint(words)
    if not parse_arguments(words).idle_option:
        add_command(
            shell, "pytest", "pytest", words, "--lf selects by the results of an earlier run" if is_rerun else ""
        )


def _unknown(shell: Shell, words: Sequence[str]) -> None:
    name = program_name(words[0])
    if name in _BUILD_TOOLS and not {"test", "coverage"}.isdisjoint(words[1:3]):
        add_command(shell, "runner", name, cause=f"{name} chooses the tests")
    elif _GIVEN_PYTEST.search(" ".join(words)) and "install" not in words:
        add_command(shell, "runner", "pytest", cause="it is not known what is done with pytest")
    elif name.strip(UNKNOWN) == "pytest":
        add_command(shell, "runner", "pytest", cause="the command cannot be folded")
    elif launcher := handover.launcher_among(shell, words):
        _hands_over(shell, name, launcher)
    elif UNKNOWN in words:
        shell.unknown_commands += 1
        script, node, *_ = next(site for site in reversed(shell.sites) if site.script.lines)
        if name == UNKNOWN and _may_run_tests(text_of(node), script.text):
            add_command(shell, "runner", text_of(node), cause="the command cannot be folded")


def _hands_over(shell: Shell, spelt: str, launcher: str) -> None:
    add_command(shell, "runner", max(spelt.split(UNKNOWN), key=len), cause=f"{launcher} may start the tests")


def _may_run_tests(command: str, script: str) -> bool:
    """Judge a command whose program is unknown. `$TEST_COMMAND` is likely to, and `eval "$(conda hook)"` is not."""
    command = re.sub(r"""^(eval|\w*sh -\w*c) |["']""", "", command)
    variable = re.match(r"\$\{?(\w+)", command)
    if not variable:
        return command == UNKNOWN or bool(re.match(rf"{UNKNOWN}\S* (-.* )?tests?\b", command))
    assigned = rf"\b{variable[1]}\+?=.*((?i:test)|\.sh\b)"
    return "test" in variable[1].lower() or bool(re.match(r"\S+ tests?/", command) or re.search(assigned, script))


def wrapped(shell: Shell, words: Sequence[str]) -> bool:
    """Look for a command among the words of what may be a wrapper, and follow it."""
    found = len(shell.commands)
    for name, options, command, is_text in wrappers.inner_commands(words, functools.partial(_is_program, shell)):
        first = command[0]
        with shell.child():
            wrappers.prepare(shell, name, options)
            if is_text:
                shell.follow_text(first)
            elif command == ["pytest"] and not wrappers.is_wrapper(name):
                add_command(shell, "runner", first, cause="it is not known what is done with pytest")
            elif first.endswith(".py") and _is_test_file(shell, first) and not wrappers.starts_python_files(name):
                add_command(
                    shell, "runner", program_name(first), [first], "it is not known what is done with the test file"
                )
            else:
                start(shell, command)
        if UNKNOWN not in first or len(shell.commands) > found:  # else it may have been an image's name
            return True
    return False


@contextlib.contextmanager
def as_wrapper(shell: Shell, arguments: Sequence[str]) -> Iterator[None]:
    """If a script or function runs a command that could not be folded, that may be the one among its arguments."""
    found, unknown = len(shell.commands), shell.unknown_commands
    yield
    if shell.variables and len(shell.commands) == found and shell.unknown_commands > unknown:
        wrapped(shell, [UNKNOWN, *arguments])


def _is_program(shell: Shell, word: str) -> bool:
    name = program_name(word)
    if word.startswith("-") or "=" in word or " " in word:
        return False
    if name in _PYTEST + _SHELLS or _PYTHON.fullmatch(name):
        return word == name or "/bin/" in f"/{word}" or word.startswith(UNKNOWN)
    is_known = word in _OTHER_RUNNERS + _BUILD_TOOLS + _LAUNCHERS or word in wrappers.MANAGERS
    return is_known or name.endswith(".py") or _is_script(shell, word)


def _shell(shell: Shell, arguments: Sequence[str]) -> None:
    flags, rest = "", list(arguments)
    while rest and rest[0].startswith(("-", "+")):
        flag = rest.pop(0)
        if not flag.startswith("--"):
            flags += flag
            del rest[: flag.endswith(("o", "O"))]
    if "n" in flags:  # only checks the syntax
        return
    options = arguments[: len(arguments) - len(rest)]
    if rest and "c" not in flags and "s" not in flags:
        _script(shell, rest, options)
        return
    with shell.process(options):
        text = rest[0] if rest and "c" in flags else shell.get(STDIN)
        shell.variables.update({"@": tuple(rest[2:] if "c" in flags else rest), STDIN: ()})
        shell.follow_text(text)


def _is_script(shell: Shell, word: str) -> bool:
    if word.endswith((".sh", ".bash", ".ps1", ".bat", ".cmd")):
        return True
    if "/" not in word or "." in program_name(word):
        return False
    if UNKNOWN in program_name(word):
        return bool(shell.locate(posixpath.dirname(word)))
    # The shell itself runs a file that has no #! line.
    return shell.read(word).startswith("#!") or bool(re.search(r"(?m)^\s*(python\S* -m )?pytest\b", shell.read(word)))


def _script(shell: Shell, words: Sequence[str], options: Sequence[str] = (), *, sourced: bool = False) -> None:
    full, path, written = shell.absolute(words[0]), shell.locate(words[0]), shell.written(words[0])
    text = written or shell.read(full)
    if re.match("#!.*python", text):
        _python(shell, words)
    elif text and not path.endswith((".ps1", ".bat", ".cmd")):
        script = Script(text, path, () if written else range(1, text.count("\n") + 2))
        with as_wrapper(shell, words[1:]):
            if sourced:
                shell.source(script, full, words[1:])
            else:
                shebang = text.partition("\n")[0].split() if text.startswith("#!") else []
                shell.execute(script, full, words[1:], [*options, *shebang])
    elif not wrapped(shell, [UNKNOWN, *words[1:]]) and not (sourced and program_name(full) == UNKNOWN):
        name = f"{UNKNOWN}.sh" if words[0] == UNKNOWN else words[0]
        if launcher := handover.launcher_named(shell, [name]):
            _hands_over(shell, words[0], launcher)
    if sourced and not text and "activate" not in full:
        shell.set_options([UNKNOWN])


def _python(shell: Shell, arguments: Sequence[str]) -> None:
    rest = list(arguments)
    while rest and re.match("-.", rest[0]) and not re.match("-[A-Za-z]?[cm]", rest[0]):
        del rest[: 2 if rest[0] in ("-W", "-X") else 1]
    first = rest[0] if rest else "-"
    if match := re.fullmatch("-[A-Za-z]?m(.*)", first):
        module, *rest = [match[1], *rest[1:]] if match[1] else rest[1:] or [""]
        files = [] if module in _PYTEST else handover.module_files(shell, module)
        if module:
            start(shell, [files[0] if files else module, *rest])
    elif first.startswith("-"):
        if handover.python_starts_tests(shell.get(STDIN) if first == "-" else "\n".join(rest[1:2])):
            _hands_over(shell, "pytest", "its Python code")
    elif first.endswith(".py") and _is_test_file(shell, first):
        add_command(shell, "file", program_name(first), [first])
    elif program_name(first) in _PYTEST:
        _pytest(shell, rest[1:])
    elif UNKNOWN in program_name(first) and re.search(
        r"\btests?[/_ ]", shell.script.text if first == UNKNOWN else shell.absolute(first)
    ):
        add_command(shell, "runner", "python", cause="the file's name cannot be folded")
    elif first == UNKNOWN:
        wrapped(shell, rest)
    elif launcher := handover.launcher_named(shell, [first]):
        _hands_over(shell, program_name(first), launcher)
    elif not wrapped(shell, rest):
        _unknown(shell, rest)


def _is_test_file(shell: Shell, word: str) -> bool:
    folder = shell.locate(word)
    while True:
        folder = posixpath.dirname(folder)
        # Reading the settings through the disk records that the result depends on them.
        texts = [shell.disk.text(posixpath.join(folder, name)) for name in PYTEST_FILES]
        config = config_in(os.path.join(shell.disk.root, folder)) if "python_files" in "".join(texts) else None
        if config or not folder:
            return (config or PytestConfig()).is_test_file(shell.absolute(word))
