"""tox: which environments a call runs, and the commands of each."""

from __future__ import annotations

import itertools
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._model.declarations import UNKNOWN
from ..commands import PYTHON_VERSION
from ..places import ELSEWHERE, TEMPORARY, join
from .calls import (
    TaskCall,
    TaskLine,
    as_list,
    deeper,
    fill_in,
    for_name,
    option_value,
    split_options,
    unknown_like,
    values_of,
)
from .tox_config import Config, expand_names, read_config

_WITH_VALUES = """-c --conf -e -f -m -x --override --root --workdir --skip-env --installpkg --result-json --hashseed
--colored --runner -i --index-url --force-dep --exit-and-dump-after"""
_RUNS_NOTHING = """c config d devenv de depends l list man q quickstart schema -a -b -h -l -n --devenv --help --listenvs
--listenvs-all --notest --pkg-only --sdistonly --showconfig --version"""
# The settings that decide which commands run, and how.
_DECIDING = re.compile("commands|env|dir|base|labels")


def lines(call: TaskCall) -> Iterator[TaskLine]:
    end = call.words.index("--") if "--" in call.words else len(call.words)
    options, others, rest = [], [], list(call.words[:end])
    while rest:
        more, rest = split_options(rest, _WITH_VALUES)
        options += more
        if rest and options and options[-1][0] in ("-f", "-m"):  # these take several values
            options[-1] = options[-1][0], f"{options[-1][1]} {rest.pop(0)}"
        elif rest:
            others.append(rest.pop(0))
    if {*others[:1], *(name for name, _ in options)} & set(_RUNS_NOTHING.split()):
        return
    is_legacy = not {"r", "run", "p", "run-parallel", "e", "exec"} & set(others[:1])
    named = [word for word in others if is_legacy and not re.fullmatch(r"le|legacy|all|auto|true|false|\d+", word)]
    if call.folder.startswith(ELSEWHERE):
        return
    config = read_config(call, option_value(options, "-c", "--conf"))
    posargs = [*(word for word in named if word != UNKNOWN), *call.words[end + 1 :]]
    overrides = [*values_of(options, "-x", "--override"), call.variable("TOX_OVERRIDE") or ""]
    is_changed = any(_DECIDING.search(each.partition("=")[0].rpartition(".")[2]) for each in overrides)
    skipped = option_value(options, "--skip-env") or call.variable("TOX_SKIP_ENV") or ""
    is_in_doubt = is_changed or UNKNOWN in skipped

    def lines_of(name: str) -> Iterator[TaskLine]:
        environment = _ToxEnvironment(call, config, name, posargs)
        if others[:1] in (["e"], ["exec"]):
            yield environment.line(posargs)
        elif not skipped or UNKNOWN in skipped or not re.match(skipped, name):
            yield from environment.lines()

    # A word that cannot be folded may be `-e`.
    for name in [UNKNOWN] if UNKNOWN in others else _chosen(call, config, options):
        for line in for_name(name, [*config.names, name.replace(UNKNOWN, "py")], lines_of):
            yield line._replace(depends_on="an override of tox's settings") if is_in_doubt else line


def _chosen(call: TaskCall, config: Config, options: Sequence[tuple[str, str]]) -> list[str]:
    factors = [set(re.split("[- ]", each)) for each in values_of(options, "-f")]
    labels = " ".join(values_of(options, "-m")).split()
    if any(UNKNOWN in word for word in (*labels, *values_of(options, "-f"))):
        return [UNKNOWN]
    if factors or labels:
        labelled = [name for label in labels for name in config.labelled(label)]
        has_factors = [name for name in config.names if any(each <= set(name.split("-")) for each in factors)]
        return list(dict.fromkeys([*labelled, *has_factors]))
    given = ",".join(values_of(options, "-e")) or call.variable("TOX_ENV") or call.variable("TOXENV")
    if given:
        return config.names if given == "ALL" else expand_names(given)
    return _for_python(call, config) or config.env_list or ["py"]


def _for_python(call: TaskCall, config: Config) -> list[str]:
    """Return what the table of tox-gh or tox-gh-actions names, for the job's Python or if that is not known for any."""
    version = ".".join((call.variable(PYTHON_VERSION) or "").split(".")[:2])
    table = config.plugin_table("gh", "python") or config.plugin_table("gh-actions", "python")
    rows = table.get(version) or [name for names in table.values() for name in names]
    if config.plugin_table("gh", "python"):
        return list(dict.fromkeys(rows))
    choices = [rows] if rows else []
    for name in config.keys_of("gh-actions:env"):
        by_value, value = config.plugin_table("gh-actions:env", name), call.variable(name) or ""
        choices += [by_value[value]] if value in by_value else []
    wanted = [set("-".join(each).split("-")) for each in itertools.product(*choices) if each]
    return [name for name in config.env_list if any(each <= set(name.split("-")) for each in wanted)]


class _ToxEnvironment:
    def __init__(self, call: TaskCall, config: Config, name: str, posargs: Sequence[str]) -> None:
        self._call, self._config, self._name, self._posargs = call, config, name, posargs
        self._depth = 0
        # The variables whose values are being worked out. One that names itself means the caller's.
        self._pending: list[str] = []
        self._variables = self._read_variables(self._setting("set_env"))
        self._folder = join(config.file.folder, self._text(self._setting("change_dir") or "."))
        if self._folder != call.folder:  # tox respells the arguments that are paths
            paths = [join(call.folder, word) for word in posargs]
            self._posargs = [
                path if word and call.locate(path) else word for word, path in zip(posargs, paths, strict=True)
            ]

    def lines(self) -> Iterator[TaskLine]:
        is_ignored = self._text(self._setting("ignore_outcome") or "").lower() in ("true", "yes", "on", "1")
        for key in "commands_pre", "commands", "commands_post":
            for written, words in self._commands(self._setting(key)):
                muted_by = "ignore_outcome" if is_ignored else ""
                if words and words[0].startswith(("-", "!")):
                    prefix, program = words[0][0], words[0][1:]
                    words = [program, *words[1:]] if program else words[1:]
                    if prefix == "-" and not is_ignored:
                        muted_by = prefix
                number = self._config.line_of(self._name, key, written)
                yield self.line(words)._replace(path=self._config.file.path, line=number, muted_by=muted_by)

    def line(self, words: Sequence[str]) -> TaskLine:
        env = {name: self._variable(name) or "" for name in self._variables}
        passed = re.findall(r"[^\s,]+", " ".join(self._words(self._setting("pass_env"))))
        return TaskLine(
            shlex.join(words), "", 0, self._folder, env, passed=[each.replace(UNKNOWN, "*") for each in passed]
        )

    def _setting(self, key: str) -> Any:
        return self._config.setting(self._name, key)

    def _commands(self, value: Any) -> Iterator[tuple[str, list[str]]]:
        """Yield the start of each command as it is written, and its words."""
        for written in value.split("\n") if isinstance(value, str) else self._items(value):
            if not isinstance(written, str):
                yield next((each for each in as_list(written) if isinstance(each, str)), ""), self._words(written)
                continue
            for line in self._text(written).split("\n"):
                try:
                    yield written, shlex.split(re.sub(r"\\([{}:\[\]])", r"\1", line))
                except ValueError:
                    yield written, unknown_like(line).split()

    def _read_variables(self, value: Any) -> dict[str, Any]:
        variables: dict[str, Any] = {}
        for item in value.split("\n") if isinstance(value, str) else self._items(value):
            if isinstance(item, Mapping):
                variables |= item
                variables |= self._dotenv(variables.pop("file")) if "file" in variables else {}
            elif item.startswith("file|"):
                variables |= self._dotenv(item[5:])
            elif reference := re.fullmatch(r"\{(\[.*)\}", item):
                self._depth = deeper(self._depth)
                variables = self._read_variables(self._config.referred(self._name, reference[1])) | variables
            elif "=" in item:
                name, text = item.split("=", 1)
                variables[name.strip()] = UNKNOWN if re.search(r"; *\w+_\w+ *[=!<>]", text) else text.strip()
        return variables

    def _dotenv(self, path: str) -> dict[str, str]:
        self._variables = {}
        return self._call.dotenv(join(self._config.file.folder, self._text(path)))

    def _variable(self, name: str) -> str | None:
        if name not in self._variables or name in self._pending:
            return self._call.variable(name)
        self._pending.append(name)
        value = self._text(self._variables[name])
        self._pending.pop()
        return value

    def _items(self, value: Any) -> list[Any]:
        """Return the items of a TOML list, with what each of its ``replace`` tables stands for."""
        items = []
        for item in as_list(self._replaced(value)):
            is_spread = isinstance(item, Mapping) and "replace" in item and item.get("extend")
            items += as_list(self._replaced(item)) if is_spread else [self._replaced(item)]
        return items

    def _replaced(self, value: Any) -> Any:
        if not isinstance(value, Mapping) or "replace" not in value:
            return value
        if value["replace"] == "posargs":
            return [re.sub("[{}]", r"\\\g<0>", word) for word in self._posargs] or self._items(value.get("default"))
        if value["replace"] == "env":
            found = self._variable(value.get("name", ""))
            return self._replaced(value.get("default", "")) if found is None else found
        if value["replace"] == "ref":
            self._depth = deeper(self._depth)
            referred = self._replaced(self._config.referred(self._name, value))
            referred = self._items(referred) if isinstance(referred, list) else referred
            self._depth -= 1
            return referred
        return unknown_like(str(value))

    def _words(self, value: Any) -> list[str]:
        return [re.sub(r"\\([{}])", r"\1", self._text(item)) for item in self._items(value)]

    def _text(self, value: Any) -> str:
        value = self._replaced(value)
        if not isinstance(value, str):
            return "true" if value is True else UNKNOWN
        self._depth = deeper(self._depth)
        text = fill_in(re.sub(r"(?<!\\)\[\]", "{posargs}", value), self._substitute)
        self._depth -= 1
        return text

    def _substitute(self, inside: str) -> str:
        kind, _, rest = inside.partition(":")
        if kind == "posargs":
            return shlex.join(self._posargs) or self._text(rest)
        if kind == "env":
            name, _, default = rest.partition(":")
            found = self._variable(self._text(name)) if "{" not in name else UNKNOWN
            return self._text(default) if found is None else found
        if kind == "tty":
            return self._text(rest.partition(":")[2])
        if inside.startswith("["):
            return self._text(self._config.referred(self._name, inside))
        known = {"/": "/", ":": ":", "envname": self._name, "envpython": "python", "envtmpdir": TEMPORARY}
        known |= dict.fromkeys(["toxinidir", "toxroot"], self._config.file.folder)
        if (name := inside.replace("_", "")) in known:
            return known[name]
        return UNKNOWN if re.match(r"\w+(:|$)", inside) else f"{{{self._text(inside)}}}"
