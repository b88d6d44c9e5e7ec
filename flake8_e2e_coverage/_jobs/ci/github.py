"""GitHub Actions' workflows, with the reusable workflows and composite actions of the project that they use."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from ..._model.declarations import UNKNOWN
from ..._support.errors import UserError
from ..commands import PROJECT, PYTHON_VERSION, Command, mute
from ..disk import Disk
from ..places import join, repository_place
from ..shell.expansion import ASSUMED, OPEN_ENVIRONMENT, plain
from ..shell.interpreter import ENV_FILE, OUTPUT_FILE, STRICT, Shell
from ..shell.syntax import Script
from ..shell.utilities import program_name
from .github_expressions import OPEN, Default, equal, evaluate, render, truth
from .github_triggers import MANUAL_EVENTS, startable, triggers
from .systems import JobRun, as_text, combinations, documents, items, lines_of, table

# GitHub itself stops at ten levels of workflows, or of actions.
MAX_USES_DEPTH = 10
# The runs of jobs in one call of a reusable workflow, with all that it calls. A matrix has at most 256.
MAX_CALLED_RUNS = 5000
# An action with such an input may fetch another project, and run the command there.
_OTHER_PROJECT = re.compile("(package|repo|repository)([-_](name|url))?")
# The tests on such a branch or tag need not be the ones here.
_RELEASE = re.compile(r"(?i)release|stable|^v\d|\d\.[\dx]")
_MAY_FAIL = "`continue-on-error` hides its failure; remove that, or check the step's outcome in a later step"
Contexts = dict[str, Any]


def runs(disk: Disk, path: str, document: Any) -> Iterator[JobRun]:
    if not isinstance(table(document).get("jobs"), dict):
        return
    # Events that give a workflow the same contexts are followed together.
    alike: dict[tuple[str, str, bool, bool], list[str]] = {}
    settings = triggers(disk, document)
    for event in settings:
        # A reusable workflow sees its caller's event, so without a caller the name is unknown.
        name = event if event != "workflow_call" and "event_name" in disk.text(path) else UNKNOWN
        key = name, repr(_defaults(settings[event])), event in MANUAL_EVENTS, event == "workflow_call"
        alike.setdefault(key, []).append(event)
    for (name, _, is_manual, is_fallback), events in alike.items():
        inputs = _defaults(settings[events[0]])
        texts = {key: render(value, {}) for key, value in inputs.items()}
        github = {**OPEN, "workspace": PROJECT, "event_name": name, "event": {**OPEN, "inputs": texts}}
        manual = f"only {' or '.join(events)} starts it" if is_manual else ""
        for run in _workflow(disk, path, document, {"github": github, "inputs": inputs}, 1):
            commands = [each._replace(manual=manual or each.manual, triggers=tuple(events)) for each in run.commands]
            yield run._replace(commands=commands, is_fallback=is_fallback)


def _defaults(settings: Any, *, called: bool = False) -> dict[str, Any]:
    inputs: dict[str, Any] = {}
    for name, declared in table(table(settings).get("inputs")).items():
        declared = table(declared)
        empty = {"boolean": False, "number": 0}.get(as_text(declared.get("type")), "")
        is_asked_for = declared.get("required") or declared.get("type") == "choice"
        value = evaluate(declared.get("default", UNKNOWN if is_asked_for else empty), {})
        inputs[str(name).lower()] = value if called else Default(value)
    return inputs


def _given(caller: dict[Any, Any], contexts: Contexts) -> dict[str, Any]:
    return {str(name).lower(): value for name, value in table(evaluate(caller.get("with"), contexts)).items()}


def _workflow(disk: Disk, path: str, workflow: dict[Any, Any], contexts: Contexts, depth: int) -> Iterator[JobRun]:
    started = startable(table(workflow.get("jobs")), lambda job: _condition(_if(job, contexts)) is not False)
    for key, job in table(workflow.get("jobs")).items():
        job, name = table(job), f"{PurePosixPath(path).stem}/{key}"
        if str(key).lower() not in started:
            yield JobRun(name, [])
            continue
        strategy = evaluate(job.get("strategy", {}), contexts)
        for matrix in _matrix(strategy.get("matrix") if isinstance(strategy, dict) else strategy):
            inner = {**contexts, "matrix": matrix}
            called = _own_file(disk, as_text(job.get("uses")), depth)
            if called and disk.kind(called):
                callee = table(next(iter(documents(disk, called)), None))
                inputs = _defaults(table(callee.get("on")).get("workflow_call"), called=True)
                inputs |= _given(job, inner)
                for run in _called(disk, called, callee, {**contexts, "inputs": inputs}, depth + 1):
                    yield run._replace(matrix=[matrix, run.matrix]) if matrix else run
                continue
            settings = [table(table(owner.get("defaults")).get("run")) for owner in (workflow, job)]
            is_windows = "windows" in str(evaluate(job.get("runs-on"), inner)).lower()
            defaults = {"shell": "pwsh" if is_windows else "bash -e {0}", **settings[0], **settings[1]}
            container = _env(table(job.get("container")), inner, {})
            runner = _Job(disk, container | _env(job, inner, _env(workflow, inner, {})))
            runner.shell.doubts_defaults = _is_off_by_default(_if(job, contexts))
            runner.steps(path, [job] if "uses" in job else job.get("steps"), inner, defaults, {}, depth)
            if _may_fail(job, inner) and not re.search(rf"needs\W+({re.escape(str(key))}\b|\*)", disk.text(path)):
                mute(runner.shell.commands, 0, _MAY_FAIL)
            yield JobRun(name, runner.shell.commands, matrix)


def _called(disk: Disk, path: str, workflow: dict[Any, Any], contexts: Contexts, depth: int) -> list[JobRun]:
    """Workflows that each call several more multiply, so refuse them before they take minutes."""
    found = list(itertools.islice(_workflow(disk, path, workflow, contexts, depth), MAX_CALLED_RUNS + 1))
    if len(found) > MAX_CALLED_RUNS:
        raise UserError(f"a workflow that it uses has more than {MAX_CALLED_RUNS:,} runs of jobs")
    return found


def _may_fail(owner: dict[Any, Any], contexts: Contexts) -> bool:
    return "continue-on-error" in owner and render(owner["continue-on-error"], contexts) == "true"


@functools.lru_cache(maxsize=256)
def _reads_outcome(workflow: str, step_id: str) -> bool:
    return bool(re.search(rf"steps\W+({re.escape(step_id)}|\*)\W+outcome|\(steps\)", workflow))


def _own_file(disk: Disk, uses: str, depth: int) -> str:
    """Return the path of the workflow or action that `uses` names, if it is the project's."""
    if depth > MAX_USES_DEPTH:
        raise UserError(f"its workflows or actions use each other more than {MAX_USES_DEPTH} deep")
    if match := re.fullmatch(r"[\w-]+/([^/]+)/(.+)@.*", uses):
        return match[2] if repository_place(disk, match[1]) == PROJECT else ""
    return uses[2:] or "." if uses.startswith(("./", "$/")) else ""


def _if(owner: dict[Any, Any], contexts: Contexts) -> Any:
    if "if" not in owner:
        return True
    condition = owner["if"]
    is_bare = isinstance(condition, str) and "${{" not in condition
    return evaluate(f"${{{{ {condition} }}}}" if is_bare else condition, contexts)


def _condition(value: Any) -> bool | None:
    return None if isinstance(value, Default) else truth(value)


def _is_off_by_default(value: Any) -> bool:
    """A step or job with such an `if` runs only if someone gives an input, so the defaults do not say what it runs."""
    return isinstance(value, Default) and truth(value.value) is False


def _env(owner: dict[Any, Any], contexts: Contexts, outer: dict[str, str]) -> dict[str, str]:
    contexts = {**contexts, "env": {**OPEN, **outer}}
    written = owner.get("env")
    if isinstance(written, str) and not isinstance(written := evaluate(written, contexts), dict):
        return outer | {OPEN_ENVIRONMENT: "on"}  # it is one expression, whose value is not known
    return outer | {str(name): render(value, contexts) for name, value in table(written).items()}


def _matrix(matrix: Any) -> list[Any]:
    matrix = matrix.value if isinstance(matrix, Default) else matrix
    if not isinstance(matrix, dict):
        return [{} if matrix is None else OPEN]
    dimensions = {key: each.value if isinstance(each, Default) else each for key, each in matrix.items()}
    included, excluded = items(dimensions.pop("include", None)), items(dimensions.pop("exclude", None))
    found = combinations(dimensions) if dimensions else []
    found = [each for each in found if not any(_matches(each, pattern) for pattern in excluded)]
    added = []
    for extra in included:
        fixed = {key: value for key, value in table(extra).items() if key in dimensions}
        extended = [each for each in found if isinstance(extra, dict) and _matches(each, fixed)]
        for each in extended:
            each.update({key: value for key, value in extra.items() if key not in dimensions})
        if not extended:
            added.append(extra if isinstance(extra, dict) else OPEN)
    return found + added


def _matches(value: Any, pattern: Any) -> bool:
    if isinstance(value, dict) and isinstance(pattern, dict):
        return all(_matches(value.get(key), each) for key, each in pattern.items())
    return value == pattern != UNKNOWN or bool(equal(value, pattern) and value is not None)


def _flatten(steps: Any) -> Iterator[dict[Any, Any]]:
    for step in map(table, items(steps)):
        yield from _flatten(step["parallel"]) if "parallel" in step else [step]


class _Job:
    def __init__(self, disk: Disk, env: dict[str, str]) -> None:
        self.disk, self.env = disk, env
        self.shell = Shell(disk)

    def steps(
        self, path: str, steps: Any, contexts: Contexts, defaults: dict[str, Any], outer: dict[str, str], depth: int
    ) -> None:
        results: dict[str, Any] = dict(OPEN)
        doubted = self.shell.doubts_defaults
        for step in _flatten(steps):
            env = _env(step, {**contexts, "steps": results}, self.env | outer)
            inner = {**contexts, "steps": results, "env": {**OPEN, **env}}
            value = _if(step, inner)
            condition = _condition(value)
            if condition is False:
                continue
            self.shell.doubts_defaults = doubted or _is_off_by_default(value)
            first = len(self.shell.commands)
            if "run" in step:
                settings = {
                    key: render(step.get(key, defaults.get(key)), inner) for key in ("shell", "working-directory")
                }
                text = _as_bash(render(_with_choices_spelt(step["run"], inner), inner), settings["shell"])
                folder = join(PROJECT, plain(settings["working-directory"]))
                self.shell.step(Script(text, path, lines_of(step["run"])), env, folder, _options(settings["shell"]))
            elif "uses" in step:
                self._action(path, step, inner, env, depth)
            if _may_fail(step, inner) and not _reads_outcome(self.disk.text(path), as_text(step.get("id"))):
                mute(self.shell.commands, first, _MAY_FAIL)
            for name, text in self.shell.take_saved(ENV_FILE).items():
                self.env[name] = text if condition or self.env.get(name) == text else UNKNOWN
            outputs = self.shell.take_saved(OUTPUT_FILE)
            results[as_text(step.get("id"))] = {**OPEN, "outputs": {**OPEN, **(outputs if condition else {})}}

    def _action(self, path: str, step: dict[Any, Any], contexts: Contexts, env: dict[str, str], depth: int) -> None:
        uses, given = as_text(step["uses"]), table(step.get("with"))
        if uses.startswith("actions/checkout@"):
            repository = plain(render(given.get("repository"), contexts))
            folder = join(PROJECT, plain(render(given.get("path"), contexts)))
            # What is computed is, as a rule, the fork that a pull request comes from.
            is_own = not repository or (UNKNOWN in repository and "matrix" not in given["repository"])
            place = PROJECT if is_own else repository_place(self.disk, repository)
            if UNKNOWN not in folder:
                self.shell.places[folder] = place
            branch = plain(render(given.get("ref"), contexts))
            if place == PROJECT and UNKNOWN not in branch and _RELEASE.search(branch):
                self.shell.doubt_the_rest(f"the checkout of {branch}")
            return
        if "python-version" in given:
            self.env[PYTHON_VERSION] = plain(render(given["python-version"], contexts))
        own = _own_file(self.disk, uses, depth)
        for name in ("action.yml", "action.yaml") if own else ():
            if file := self.shell.locate(f"{own}/{name}") or self.shell.locate(f"{own.partition('/')[2]}/{name}"):
                action = table(next(iter(documents(self.disk, file)), None))
                inputs = _defaults(action, called=True) | _given(step, contexts)
                github = {**contexts["github"], "action_path": join(PROJECT, own)}
                inner = {
                    **contexts,
                    "github": github,
                    "inputs": {key: render(each, {}) for key, each in inputs.items()},
                }
                env = {**env, "GITHUB_ACTION_PATH": github["action_path"]}
                changed = {key: value for key, value in env.items() if self.env.get(key) != value}
                self.steps(file, table(action.get("runs")).get("steps"), inner, {}, changed, depth + 1)
                return
        # Other people's actions and workflows, such as those that retry or start a container, are given shell text.
        found = len(self.shell.commands)
        named = given.get("working-directory", given.get("working_directory"))
        folder = join(PROJECT, plain(render(named, contexts))) + ASSUMED
        if "downstream" in uses or any(_OTHER_PROJECT.fullmatch(str(key)) for key in given):
            folder = UNKNOWN
        for key, value in given.items():
            if re.search("(^|[-_])(run|commands?|cmd|script)$", str(key)) and "github-script" not in uses:
                self.shell.step(Script(render(value, contexts), path, lines_of(value)), env, folder)
        line = lines_of(step["uses"])[0]
        if uses.startswith("docker://") and "args" in given:
            words = " ".join(render(given.get(key), contexts).replace("\n", " ") for key in ("entrypoint", "args"))
            self.shell.step(Script(words, path, lines_of(given["args"])), env)
        if "cibuildwheel" in uses:
            self.shell.step(Script("cibuildwheel", path, [line]), env)
        is_for_tests = re.search(r"workflows/.*(test|tox|nox)|(pytest|tox)(-action)?@|/run-(pytest|tox)", uses)
        if is_for_tests and len(self.shell.commands) == found:
            self.shell.commands.append(Command(path, line, uses, "runner", cause="it is defined in another repository"))


def _with_choices_spelt(text: Any, contexts: Contexts) -> str:
    """Turn a line that is only ``${{ condition && 'a' || 'b' }}`` into an ``if``, so that both commands are read."""

    def spell(match: re.Match[str]) -> str:
        if UNKNOWN not in render(match[0], contexts):
            return match[0]
        return f"if [ {UNKNOWN} ]; then {match[1]}; else {match[2]}; fi"

    return re.sub(r"(?m)^ *\$\{\{[^{}|]*&& *'([^'\n]+)' *\|\| *'([^'\n]+)' *\}\} *$", spell, as_text(text))


def _options(shell: str) -> list[str]:
    """Return the options that a step's shell starts with. Nothing is known to be off in a shell of another kind."""
    program, *options = shell.split() or [""]
    if program == "sh" and not options:
        return ["-e"]
    return options if options and program_name(program) in ("bash", "sh") and UNKNOWN not in shell else [*STRICT]


def _as_bash(text: str, shell: str) -> str:
    """Respell a step for another interpreter, line for line. Simple commands are much the same in Windows' shells."""
    if re.match(r"python", shell):
        return f"python <<'<end>'\n{text}\n<end>"
    if re.match(r"pwsh|powershell|cmd", shell):
        text = re.sub(r"(?m)[`^]$", r"\\", text.replace("\\", "/"))
        # A branch or a loop on one line is not bash's, so its test command is unreadable.
        text = re.sub(r"(?im)^ *(if|for|foreach|while|try)\b(?!.* install ).*\bpytest\b.*", f"pytest {UNKNOWN}", text)
        text = re.sub(r"(?im)^(\s*)(?:\$env:|set )(\w+) *= *", r"\1export \2=", text)
        return re.sub(r"(?i)\$env:(\w+)|%(\w+)%", r"${\1\2}", text)
    return "" if re.match(r"node|perl|ruby|Rscript|julia", shell) else text
