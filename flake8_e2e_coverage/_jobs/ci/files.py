"""From CI files to the commands of each job."""

from __future__ import annotations

import contextlib
import functools
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from ..._model.declarations import UNKNOWN
from ..._support.errors import UserError
from ..commands import Command, Found
from ..disk import Disk
from ..places import Places, is_foreign, project_prefixes, relocate

if TYPE_CHECKING:
    from .systems import JobRun

DEFAULT_PATTERNS = (
    ".github/workflows/*.yml",
    ".github/workflows/*.yaml",
    ".buildkite/**/*.yml",
    ".buildkite/**/*.yaml",
)
# Any other CI file is a shell script.
DOCUMENT_SUFFIXES = (".yml", ".yaml", ".json")
_UPLOAD = re.compile(r"""pipeline upload (?:--\S+ )*["']?([\w./-]+\.ya?ml)\b""")


def default_files(disk: Disk) -> list[str]:
    paths = {path for pattern in DEFAULT_PATTERNS for path in disk.glob(pattern, deep=True)}
    return sorted(path for path in paths if disk.kind(path) == "file")


def read_jobs(
    disk: Disk, files: Sequence[str], texts: Mapping[str, str]
) -> tuple[Found, Mapping[str, Sequence[Command]]]:
    """Return the jobs of the files, and the commands of each shell text."""
    failures: list[str] = []

    def read(source: str, reader: Callable[[], Iterable[JobRun]]) -> list[JobRun]:
        try:
            return list(reader())
        except (UserError, RecursionError) as error:
            cause = str(error) if isinstance(error, UserError) else "it is nested too deeply"
            failures.append(cause if cause.startswith(f"cannot read {source}:") else f"cannot read {source}: {cause}")
            return []

    runs = [
        run for path in _with_uploaded(disk, files) for run in read(path, functools.partial(_file_runs, disk, path))
    ]
    called = {run.job for run in runs if not run.is_fallback}
    runs = [run for run in runs if not run.is_fallback or run.job not in called]
    told = [
        run
        for job, text in texts.items()
        for run in read(f"CI_JOBS[{job!r}]", functools.partial(_script_runs, disk, job, text, ""))
    ]
    prefixes = project_prefixes(disk, [command for run in runs + told for command in run.commands])
    jobs = {job: commands for job, commands in _gather(runs, prefixes).items() if commands}
    return Found(jobs, failures), {job: [] for job in texts} | _gather(told, prefixes)


def _with_uploaded(disk: Disk, files: Sequence[str]) -> list[str]:
    """Add the pipelines that these hand to ``buildkite-agent pipeline upload``."""
    found = list(files)
    for path in found:
        with contextlib.suppress(UserError):  # reading the file's jobs will report it
            lines = [line.partition("#")[0] for line in disk.text(path).split("\n") if "pipeline upload" in line]
            uploaded = dict.fromkeys(map(posixpath.normpath, _UPLOAD.findall("\n".join(lines))))
            found += [each for each in uploaded if each not in found and disk.kind(each) == "file"]
    return found


def read_jobs_once(
    disk: Disk, files: Sequence[str], texts: Mapping[str, str]
) -> tuple[Found, Mapping[str, Sequence[Command]]]:
    """Take the commands from the cache, if the disk still gives the answers that they were read from."""

    def work() -> tuple[Any, Any]:
        found, told = read_jobs(disk, files, texts)
        failures.extend(found.failures)
        return found.jobs, told

    failures: list[str] = []
    cache = disk.files.cache
    if cache is None:
        return read_jobs(disk, files, texts)
    jobs, told = cache.keep(("jobs", files, texts), work, lambda: not failures)
    return Found(_restored(jobs), failures), _restored(told)


def _restored(saved: Mapping[str, list[list[Any]]]) -> dict[str, list[Command]]:
    commands = {job: [Command(*fields) for fields in saved[job]] for job in saved}
    return {job: list(map(_with_tuples, commands[job])) for job in commands}


def _with_tuples(command: Command) -> Command:
    return command._replace(
        words=tuple(command.words), triggers=tuple(command.triggers), changed=tuple(command.changed)
    )


def _file_runs(disk: Disk, path: str) -> Iterator[JobRun]:
    # These import the parsers, which a project without CI files need not wait for.
    from . import buildkite, github
    from .systems import documents

    # Each system passes over a document that is not of its kind.
    systems = (github.runs, buildkite.runs)
    if path.endswith(DOCUMENT_SUFFIXES):
        for document in documents(disk, path):
            for system in systems:
                yield from system(disk, path, document)
    elif path.endswith((".sh", ".bash")) or re.match(r"#!.*sh\b", disk.text(path)):
        yield from _script_runs(disk, PurePosixPath(path).stem, disk.text(path), path)
    else:
        raise UserError("it is neither YAML nor a shell script")


def _script_runs(disk: Disk, job: str, text: str, path: str) -> Iterator[JobRun]:
    from ..shell.interpreter import Shell
    from ..shell.syntax import Script
    from .systems import JobRun

    shell = Shell(disk)
    shell.step(Script(text, path, range(1, text.count("\n") + 2)))
    yield JobRun(job, shell.commands)


def _gather(runs: Sequence[JobRun], prefixes: Places) -> dict[str, list[Command]]:
    """List each job's commands once, and note the words that are assembled from its matrix."""
    placed = [[_place(command, prefixes) for command in run.commands] for run in runs]
    # For each line of a job, the words that it has in every combination that reaches it.
    constant: dict[tuple[str, str, int], set[tuple[str, str]]] = {}
    for run, commands in zip(runs, placed, strict=True):
        here: dict[tuple[str, str, int], set[tuple[str, str]]] = {}
        for command in commands if run.matrix else ():
            words = here.setdefault((run.job, command.path, command.line), set())
            words.update((command.folder, word) for word in command.words)
        constant.update({site: words & constant.get(site, words) for site, words in here.items()})
    jobs: dict[str, dict[Command, Command]] = {}
    for run, commands in zip(runs, placed, strict=True):
        whole = set(_values(run.matrix))
        for command in commands:
            same = constant[run.job, command.path, command.line] if run.matrix else None
            varying = [word for word in command.words if same is not None and (command.folder, word) not in same]
            built = [word for word in varying if word not in whole and not word.startswith("-")]
            assembled = {word: f"{command.path}:{command.line}:{index}" for index, word in enumerate(built)}
            key = command._replace(text="", assembled=(), manual="", triggers=())  # type: ignore[arg-type]
            first = jobs.setdefault(run.job, {}).setdefault(key, command._replace(assembled=assembled))
            triggers = tuple(dict.fromkeys([*first.triggers, *command.triggers]))
            jobs[run.job][key] = first._replace(manual=command.manual and first.manual, triggers=triggers)
    return {job: list(commands.values()) for job, commands in jobs.items()}


def _place(command: Command, prefixes: Places) -> Command:
    command = relocate(command, prefixes) if prefixes else command
    if is_foreign(command.folder) and UNKNOWN in command.folder:  # the unknown part may lead into the project
        return command._replace(folder=command.folder[command.folder.index(UNKNOWN) :])
    return command


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list, tuple)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    else:
        yield from [str(value), *(word.strip("\"'") for word in str(value).split())]
