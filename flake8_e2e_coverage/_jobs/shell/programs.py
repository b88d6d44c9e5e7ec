"""What a program does with its words: start pytest, start another program, or nothing that matters here."""

from __future__ import annotations

import contextlib
import glob
import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal

from ..._config.formats import toml_table
from ..._config.pytest_arguments import parse_arguments
from ..._config.pytest_settings import PYTEST_FILES, PytestConfig, config_in
from ..._model.declarations import UNKNOWN
from ..commands import PROJECT, Command
from ..disk import Disk
from ..places import TEMPORARY, inside, is_foreign, join, move, named_paths, relocate
from . import handover, images
from .conditions import MANUAL
from .expansion import ASSUMED, text_of
from .make import recipes
from .muting import muting
from .utilities import REMOVED, UTILITIES, follow_utility, program_name

if TYPE_CHECKING:
    from .interpreter import Shell


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Any program that is not listed may be a wrapper, so its words are searched for a command.
_INERT = _names("""
    [ apk apt apt-get awk aws black brew cat chmod chown choco cmake cp curl cut diff dnf dos2unix du
    echo egrep file flake8 gh git grep gsutil hash head isort jq kill killall ln ls mkdir mv mypy pgrep pip pip3 pkill
    pre-commit printf pylint pyright rg rm rsync ruff scp sed set shellcheck shfmt sort stat tail tar tee test touch tr
    type unzip virtualenv wc wget where whereis which write-host write-output yapf yq yum zip
""")
_WRAPPERS = _names("""
    command coverage dbus-run-session env exec find gosu mpiexec mpirun nice nohup numactl parallel retry setsid srun
    ssh stdbuf su sudo taskset time timeout torchrun uvx xargs xvfb-run
""")
_CONTAINERS = _names("docker docker-compose kubectl nerdctl nvidia-docker podman")
# These are wrappers only after `run` or `exec`.
_MANAGERS = _CONTAINERS | _names("conda hatch mamba micromamba pdm pipenv pipx pixi poetry rye uv")
_RUNNERS = _names("nose2 nosetests nox stestr tox unittest")
# These run tasks that are defined elsewhere, so only the task's name tells.
_TASK_RUNNERS = _names("bazel bazelisk hatch inv invoke just manage.py pdm pipenv pixi poe rye setup.py spin task")
_SHELLS = _names("bash dash ksh sh zsh")
_PYTEST = _names("py.test pytest pytest-3")
_PYTHON = re.compile(rf"(python|pypy)[\d.{UNKNOWN}]*t?|py")
# In `uv run --with pytest` the word is a name, not a command.
_NAMING_OPTIONS = _names(
    "--entrypoint --env --environment --extra --from --group --name --only-group --python --spec --with -n"
)
# More scripts than this that fit an unknown name are not each looked into.
_MAX_CANDIDATES = 20


def start(shell: Shell, words: Sequence[str]) -> None:
    name, arguments = program_name(words[0]), words[1:]
    if name in _PYTEST:
        _pytest(shell, arguments)
    elif name in _SHELLS:
        _shell(shell, arguments)
    elif words[0] in (".", "source") and arguments:
        _script(shell, arguments, sourced=True)
    elif name == "eval":
        _follow_text(shell, " ".join(arguments))
    elif _PYTHON.fullmatch(name):
        _python(shell, arguments)
    elif name in ("make", "gmake"):
        if _runs_tests(shell, recipes(arguments, shell.read), " ".join(words)):
            _add(shell, "runner", "make", cause="a recipe of make runs the tests")
    elif name in _RUNNERS:
        if not {"--version", "--help", "--notest", "--install-only", "--list", "-l"} & set(arguments):
            _add(shell, "runner", name, cause=f"{name} chooses the tests")
    elif name == "buildkite-agent":
        if [*arguments[:2]] == ["pipeline", "upload"] and _uploads_generated_steps(shell, arguments[2:]):
            _add(shell, "runner", name, cause="it uploads a pipeline that is generated")
    elif name.endswith(".py"):
        _python(shell, words)
    elif _is_script(shell, words[0]):
        _script(shell, words)
    elif name in _INERT or name in UTILITIES:
        follow_utility(shell, name, arguments)
        return
    elif name == "command" and arguments[:1] in (["-v"], ["-V"]):
        follow_utility(shell, "which", arguments)
        return
    elif not wrapped(shell, words):
        if name == "find":
            follow_utility(shell, name, arguments)
            return
        _unknown(shell, words)
    if words[0] not in (".", "source"):
        shell.write(UNKNOWN)


def is_idle(name: str) -> bool:
    """Tell whether a program matters only by what it prints."""
    return name == "echo" or (name in _INERT and name not in UTILITIES and name not in ("set", "printf", "test"))


def _add(
    shell: Shell, kind: Literal["pytest", "file", "runner"], spelt: str, words: Sequence[str] = (), cause: str = ""
) -> None:
    conditions = [name[1:] for name in shell.variables if name.startswith("?") and name != MANUAL]
    if conditions and not cause:
        cause = f"it depends on {conditions[0]}, which is not followed"
    unset = shell.variables.get(MANUAL)
    command = Command(*shell.site(spelt), kind, shell.get("PWD"), tuple(words), cause)._replace(
        manual=f"it needs {' or '.join(unset)}, which no file sets" if unset else "",
        muted=muting(shell.running, shell.disk),
        removed=tuple(name.removeprefix(REMOVED) for name in shell.variables if name.startswith(REMOVED)),
    )
    command = relocate(command, shell.places)
    folder = inside(command.folder)
    if command.folder.startswith(TEMPORARY) and not named_paths(command):
        command = command._replace(folder=UNKNOWN)  # any part of the project may have been copied there
    elif folder and not shell.disk.kind(folder):
        command = relocate(command, {command.folder: UNKNOWN})  # CI makes it, from who knows what
    elif ASSUMED in shell.variables["PWD"][0]:
        command = command._replace(folder=_likely_folder(shell.disk, command))
    shell.commands.append(command)


def _likely_folder(disk: Disk, command: Command) -> str:
    """An image or a pipeline's template can choose the working directory, so go by where the paths exist."""
    paths = [path for path in named_paths(command) if not path.startswith("/")]
    if is_foreign(command.folder) and not named_paths(command):
        return UNKNOWN
    if command.folder != PROJECT or not paths or any(disk.kind(path.partition("/")[0]) for path in paths):
        return command.folder
    folders = {match.partition("/")[0] for path in paths for match in disk.glob(f"*/{glob.escape(path)}")}
    if len(folders) > 1:
        return UNKNOWN
    return join(PROJECT, folders.pop()) if folders else PROJECT


def _pytest(shell: Shell, arguments: Sequence[str]) -> None:
    try:
        words = [*shlex.split(shell.get("PYTEST_ADDOPTS") if "PYTEST_ADDOPTS" in shell.exported else ""), *arguments]
    except ValueError:
        words = [UNKNOWN, *arguments]
    if settings := shell.get(f">{shell.absolute('pytest.ini')}"):  # the job has written it
        overrides = [f"--override-ini={key}={value}" for key, value in re.findall(r"(?m)^(\w+) *= *(.*)", settings)]
        is_plain = UNKNOWN not in settings and not re.search(r"(?m)^[ \t]+\S", settings)
        words = [*(overrides if is_plain else [f"--config-file={UNKNOWN}"]), *words]
    is_rerun = shell.commands and not {"--lf", "--last-failed"}.isdisjoint(words)
    if not parse_arguments(words).idle_option:
        _add(shell, "pytest", "pytest", words, "--lf selects by the results of an earlier run" if is_rerun else "")


def _unknown(shell: Shell, words: Sequence[str]) -> None:
    name = program_name(words[0])
    if name in _CONTAINERS and (image := _image_that_runs_tests(shell, words)):
        _add(shell, "runner", name, cause=f"{image} may start the tests")
    elif read := handover.file_with_tests(shell, words):
        _add(shell, "runner", name, cause=f"{read} may start the tests")
    elif name in _TASK_RUNNERS and any(re.search("^[^-]*(test|cov)", word) for word in words[1:3]):
        if not {"install", "sync", "add", "env"} & set(words):
            _add(shell, "runner", name, cause=f"{name} runs a task that is defined elsewhere")
    elif name == "cibuildwheel":
        _cibuildwheel(shell)
    elif file := next((word.partition("::")[0] for word in words if ".py::" in word), None):  # as for `modal run`
        if handover.starts_tests(shell, file):
            _add(shell, "runner", program_name(file), cause=f"{shell.locate(file)} starts the tests")
    elif UNKNOWN in words:
        shell.unknown_commands += 1
        script, text = next((script, text_of(node)) for script, node in reversed(shell.sites) if script.lines)
        if name == UNKNOWN and _may_run_tests(text, script.text):
            _add(shell, "runner", text, cause="the command cannot be folded")


def _image_that_runs_tests(shell: Shell, words: Sequence[str]) -> str:
    found = images.commands_about_tests(shell, words)
    return next((file for file, text in found if _runs_tests(shell, text, file)), "")


def _uploads_generated_steps(shell: Shell, arguments: Sequence[str]) -> bool:
    """A pipeline that comes from a YAML file is read where it stands."""
    node, piped = shell.sites[-1][1], shell.get("<")
    whole = node.parent if node.parent and node.parent.type == "pipeline" else node
    if re.search(r"\.ya?ml\b(?![.-])", " ".join([text_of(whole), *arguments])):
        return False
    # A generator that is known to start the tests has had its own entry.
    is_reported = any(each.kind == "runner" and each.text in text_of(whole) for each in shell.commands)
    return not is_reported and (piped.strip() == UNKNOWN or "pytest" in piped)


def _cibuildwheel(shell: Shell) -> None:
    """It runs its test command in a temporary folder. One that is set for a single platform is not followed."""
    text = shell.disk.text("pyproject.toml")
    declared = (toml_table("pyproject.toml", text, "tool", "cibuildwheel") or {}).get("test-command", "")
    command = shell.get("CIBW_TEST_COMMAND") or (declared if isinstance(declared, str) else " && ".join(declared))
    with shell.child():
        shell.export({"PWD": TEMPORARY})
        _follow_text(shell, re.sub(r"\{(project|package)\}", PROJECT, command))
    if len(re.findall(r"(?m)^test-command", text)) > bool(declared):
        _add(shell, "runner", "cibuildwheel", cause="cibuildwheel has a test command for some platforms alone")


def _may_run_tests(command: str, script: str) -> bool:
    """Judge a command whose program is unknown. `$TEST_COMMAND` is likely to, and `eval "$(conda hook)"` is not."""
    command = re.sub(r"""^(eval|\w*sh -\w*c) |["']""", "", command)
    variable = re.match(r"\$\{?(\w+)", command)
    if not variable:
        return command == UNKNOWN
    assigned = rf"\b{variable[1]}\+?=.*((?i:test)|\.sh\b)"
    return "test" in variable[1].lower() or bool(re.match(r"\S+ tests?/", command) or re.search(assigned, script))


def wrapped(shell: Shell, words: Sequence[str]) -> bool:
    """Look for a command among the words of what may be a wrapper, and follow it."""
    name = "docker" if [*words[:2]] == [UNKNOWN, "run"] and "--rm" in words else program_name(words[0])
    first, found = 1, len(shell.commands)
    if name in _MANAGERS:
        first = next((index + 1 for index, word in enumerate(words) if word in ("run", "exec")), len(words))
    elif name == "find":
        first = next((index + 1 for index, word in enumerate(words) if word.startswith("-exec")), len(words))
    for index in range(first, len(words)):
        word, previous = words[index], words[index - 1]
        if word in ("install", "uninstall", "pip", "echo") or (previous in (words[0], "-exec") and is_idle(word)):
            return False
        is_text = " " in word and (name == "ssh" or previous in ("-c", "-lc", "--run", "--command"))
        is_name = name in _MANAGERS and previous in _NAMING_OPTIONS
        if not is_text and (is_name or not _is_program(shell, word)):
            continue
        command = ["python", *words[index - 1 :]] if previous == "-m" else list(words[index:])
        if name in ("xargs", "parallel", "find"):
            command = [each.replace("{}", UNKNOWN) for each in command if each not in (";", "+")]
            command += [] if "{}" in "".join(words[index:]) else [UNKNOWN]
        with shell.child():
            _prepare(shell, name, words[first:index])
            if is_text:
                _follow_text(shell, word)
            elif command == ["pytest"] and name not in _WRAPPERS | _MANAGERS | {UNKNOWN}:
                _add(shell, "runner", word, cause="it is not known what is done with pytest")
            elif command[0].endswith(".py") and _is_test_file(shell, word) and not _is_launcher(name):
                _add(
                    shell, "runner", program_name(word), [word], cause="it is not known what is done with the test file"
                )
            else:
                start(shell, command)
        if UNKNOWN not in word or len(shell.commands) > found:  # else it may have been an image's name
            return True
    if any(re.search(r"(^|[=;&] ?|-m )pytest (-|\w*/)", word) for word in words[first:]) or (
        re.search(r"--entrypoint[= ]pytest", " ".join(words))
    ):
        _add(shell, "runner", "pytest", cause="it is not known what is done with pytest")
    return False


def _is_launcher(name: str) -> bool:
    return name in _WRAPPERS | _MANAGERS or bool(re.search(rf"run$|launch|deepspeed|accelerate|{UNKNOWN}", name))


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
    if name in _PYTEST | _SHELLS or _PYTHON.fullmatch(name):
        return word == name or "/bin/" in f"/{word}" or word.startswith(UNKNOWN)
    known = word in _RUNNERS | _MANAGERS | {"make", "xargs", "poe"}
    return known or name.endswith((".py", ".sh")) or _is_script(shell, word)


def _prepare(shell: Shell, name: str, options: Sequence[str]) -> None:
    """Apply what a wrapper's own words say of the command's variables and working directory."""
    if name in _CONTAINERS:
        shell.export({"PYTEST_ADDOPTS": shell.get("PYTEST_ADDOPTS") if "PYTEST_ADDOPTS" in options else ""})
    folder = PROJECT + ASSUMED if name in _CONTAINERS or name == "ssh" else shell.variables["PWD"][0]
    pairs = [part for word in options for part in (word.split("=", 1) if word.startswith("--") else [word])]
    for option, value in zip(["", *pairs], pairs, strict=False):
        if match := re.fullmatch(r"(?s)([A-Za-z_]\w*)=(.*)", value):
            shell.export({match[1]: match[2]})
        elif option in ("-w", "--workdir") and name in _CONTAINERS:
            folder = join("/", value) + ASSUMED
        elif option in ("--directory", "--chdir", "--cwd") or (name, option) == ("env", "-C"):
            folder = shell.absolute(value)
        elif option in ("-v", "--volume") and ":/" in value:
            source, target = value.split(":")[:2]
            if source.startswith((PROJECT, ".")) and shell.locate(source):
                shell.places[join("/", target)] = move(shell.absolute(source), shell.places)
    shell.export({"PWD": folder})


def _follow_text(shell: Shell, text: str, name: str = "") -> None:
    shell.follow(shell.script._replace(text=text, path="", lines=()), name=name)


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
        text = rest[0] if rest and "c" in flags else shell.get("<")
        shell.variables.update({"@": tuple(rest[2:] if "c" in flags else rest), "<": ()})
        _follow_text(shell, text)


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
    full, path = shell.absolute(words[0]), shell.locate(words[0])
    written = shell.get(f">{full}")
    text = written or shell.read(full)
    if not text:
        _unknown_script(shell, words, sourced=sourced)
    elif re.match("#!.*python", text):
        _python(shell, words)
    elif path.endswith((".ps1", ".bat", ".cmd")):
        if "pytest" in text:
            _add(shell, "runner", program_name(path), cause=f"{path} is not a shell script that can be read")
    else:
        script = shell.script._replace(text=text, path=path, lines=() if written else range(1, text.count("\n") + 2))
        with as_wrapper(shell, words[1:]):
            if sourced:
                shell.source(script, full, words[1:])
            else:
                shebang = text.partition("\n")[0].split() if text.startswith("#!") else []
                shell.execute(script, full, words[1:], [*options, *shebang])


def _unknown_script(shell: Shell, words: Sequence[str], *, sourced: bool) -> None:
    """A script is not here, or its name cannot be folded. In that case, see if one that fits the name runs tests."""
    full = move(shell.absolute(words[0]), shell.places)
    if sourced and "activate" not in full:
        shell.set_options([UNKNOWN])
    if wrapped(shell, [UNKNOWN, *words[1:]]) or UNKNOWN not in full or (sourced and program_name(full) == UNKNOWN):
        return
    if full.startswith(f"{PROJECT}/"):
        patterns = [glob.escape(full[len(PROJECT) + 1 :])]
    else:
        name = glob.escape(full.rpartition("/")[2]) + (".sh" if full.endswith(UNKNOWN) else "")
        patterns = [folder + name for folder in ("", "*/", "*/*/", ".[!.]*/", ".[!.]*/*/")]
    paths = [path for pattern in patterns for path in shell.disk.glob(pattern.replace(UNKNOWN, "*"))]
    paths = [path for path in paths if _is_script(shell, f"{PROJECT}/{path}")]
    texts = [shlex.join(["bash", f"{PROJECT}/{path}", *words[1:]]) for path in paths]
    if len(texts) > _MAX_CANDIDATES or _runs_tests(shell, "\n".join(texts), full):
        _add(shell, "runner", max(words[0].split(UNKNOWN), key=len), cause="the script's name cannot be folded")


def _runs_tests(shell: Shell, text: str, name: str) -> bool:
    found, places = len(shell.commands), dict(shell.places)
    with shell.child():
        _follow_text(shell, text, name)
    runs = len(shell.commands) > found
    del shell.commands[found:]
    shell.places = places
    return runs


def _python(shell: Shell, arguments: Sequence[str]) -> None:
    rest = list(arguments)
    while rest and re.match("-.", rest[0]) and not re.match("-[A-Za-z]?[cm]", rest[0]):
        del rest[: 2 if rest[0] in ("-W", "-X") else 1]
    first = rest[0] if rest else "-"
    if match := re.fullmatch("-[A-Za-z]?m(.*)", first):
        module, *rest = [match[1], *rest[1:]] if match[1] else rest[1:] or [""]
        stem = module.replace(".", "/")
        files = [file for file in (f"{stem}.py", f"{stem}/__main__.py") if shell.locate(file)]
        if module:
            start(shell, [files[0] if files and module not in _PYTEST else module, *rest])
    elif first.startswith("-"):
        if handover.python_starts_tests(shell.get("<") if first == "-" else "\n".join(rest[1:2])):
            _add(shell, "runner", "pytest", cause="Python code starts the tests")
    elif first.endswith(".py") and _is_test_file(shell, first):
        _add(shell, "file", program_name(first), [first])
    elif program_name(first) in _PYTEST:
        _pytest(shell, rest[1:])
    elif handover.starts_tests(shell, first) or (
        shell.locate(first) and re.search("^run.*(test|suite)|test_?runner", program_name(first))
    ):
        _add(shell, "runner", program_name(first), cause=f"{shell.locate(first)} starts the tests")
    elif UNKNOWN in program_name(first) and re.search(
        r"\btests?[/_ ]", shell.script.text if first == UNKNOWN else shell.absolute(first)
    ):
        _add(shell, "runner", "python", cause="the file's name cannot be folded")
    elif not wrapped(shell, rest) and first != UNKNOWN:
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
