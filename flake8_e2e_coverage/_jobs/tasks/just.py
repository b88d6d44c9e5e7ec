"""just: the recipes of a justfile, with their parameters and dependencies."""

from __future__ import annotations

import ast
import functools
import re
import shlex
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._model.declarations import UNKNOWN
from ..places import join
from .calls import (
    MAX_LENGTH,
    File,
    TaskCall,
    TaskLine,
    Unfollowed,
    deeper,
    for_name,
    has_option,
    option_value,
    python_script,
    split_options,
    unknown_like,
    values_of,
)

_WITH_VALUES = "-f --justfile -d --working-directory --shell --color --dotenv-path -E"
_RUNS_NOTHING = "-l --list -n --dry-run --dump --evaluate --fmt --help --summary --version"
_NAMES = ("justfile", "Justfile", ".justfile", "JUSTFILE")
_STRING = r"""(?s:'{3}.*?'{3}|"{3}.*?"{3}|`{3}.*?`{3})|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`"""
# A statement, with the indented lines below it.
_ITEM = re.compile(rf"(?m)^(?![\s#])((?:{_STRING}|\\\n|[^\n#])+).*((?:\n+[ \t].*)*)")
_GROUP = rf"\((?:{_STRING}|[^()]|\([^()]*\))*\)"
_HEADER = re.compile(rf"(?s)@?([\w-]+)((?:{_STRING}|{_GROUP}|[^:])*):(?!=)(.*)")
_PARAMETER = re.compile(rf"([*+]?)(\$?)([\w-]+)(?: *= *({_STRING}|[\w-]*{_GROUP}|[\w-]+))?")


class _Recipe(NamedTuple):
    # For each: its `*` or `+`, its `$`, its name and its default.
    parameters: Sequence[tuple[str, str, str, str]]
    dependencies: str
    body: str
    attributes: str
    file: File
    line: int


def lines(call: TaskCall) -> Iterator[TaskLine]:
    words, given = list(call.words), {}
    while "--set" in words[:-2]:
        start = words.index("--set")
        given[words[start + 1]] = words[start + 2]
        del words[start : start + 3]
    options, rest = split_options(words, _WITH_VALUES)
    if has_option(options, _RUNS_NOTHING):
        return
    while rest and re.match(r"[\w-]+=", rest[0]):
        name, _, given[name] = rest.pop(0).partition("=")
    below = ""
    if rest and "/" in rest[0]:  # the folder of the justfile
        below, _, name = rest.pop(0).rpartition("/")
        rest = [name, *rest] if name else rest
    file = call.at(below).nearest(values_of(options, "-f", "--justfile") or _NAMES)
    folder = option_value(options, "-d", "--working-directory")
    justfile = _Justfile(call, file, given, join(call.folder, folder or file.folder))
    yield from justfile.run_all(rest, 0)


class _Justfile:
    def __init__(self, call: TaskCall, file: File, given: Mapping[str, str], folder: str) -> None:
        self._recipes: dict[str, _Recipe] = {}
        self._call, self._file, self._given, self._folder = call, file, given, folder
        self._modules: dict[str, File | None] = {}
        self._settings: dict[str, str] = {}
        self._variables: dict[str, str] = {}
        self._exported: list[str] = []
        self._done: set[tuple[str, ...]] = set()
        self._depth = 0
        self._read(file, 0)
        self._dotenv = call.dotenv(f"{file.folder}/.env") if self._is_set("dotenv-load") else {}

    def _read(self, file: File, depth: int) -> None:
        attributes = ""
        aliases: dict[str, str] = {}
        for item in _ITEM.finditer(file.text):
            head, body = item[1].replace("\\\n", " ").strip(), item[2]
            if head.startswith("["):
                attributes += head
                continue
            if assignment := re.fullmatch(r"(?s)(?:(set|alias|export) +)?([\w-]+) *:= *(.*)", head + body):
                kind, name, value = assignment.groups()
                {"set": self._settings, "alias": aliases}.get(kind, self._variables)[name] = value.strip()
                self._exported += [name] if kind == "export" else []
            elif switch := re.fullmatch(r"set +([\w-]+)", head):
                self._settings[switch[1]] = "true"
            elif imported := re.fullmatch(r"""import\?? +["'](.*)["']""", head):
                if inner := self._call.file(join(file.folder, imported[1])):
                    self._read(inner, deeper(depth))
            elif module := re.fullmatch(r"""mod\?? +([\w-]+)(?: +["'](.*)["'])?""", head):
                self._modules[module[1]] = self._module_file(join(file.folder, module[2] or module[1]))
            elif (header := _HEADER.fullmatch(head)) and not _is_for_another_system(attributes):
                line = file.text.count("\n", 0, item.start(2)) + 1
                recipe = _Recipe(_PARAMETER.findall(header[2]), header[3], body, attributes, file, line)
                self._recipes[header[1]] = recipe
                if re.search(r"[\[, ]default[\],]", attributes):  # the first recipe is the default
                    self._recipes = {header[1]: recipe} | self._recipes
            attributes = ""
        self._recipes |= {alias: self._recipes[name] for alias, name in aliases.items() if name in self._recipes}

    def _module_file(self, path: str) -> File | None:
        paths = [path, f"{path}.just", *(f"{path}/{name}" for name in ("mod.just", *_NAMES))]
        return next(filter(None, map(self._call.file, paths)), None)

    def _is_set(self, setting: str) -> bool:
        return self._settings.get(setting) == "true"

    def run_all(self, words: Sequence[str], depth: int) -> Iterator[TaskLine]:
        """Run the recipes of a command line, where each takes as many arguments as it has parameters."""
        rest = list(words) or list(self._recipes)[:1]
        while rest:
            name, *rest = rest
            recipe = self._recipes.get(name)
            count = len(rest)
            if recipe and not any(star for star, *_ in recipe.parameters):
                count = len(recipe.parameters)
            arguments, rest = rest[:count], rest[count:]
            yield from for_name(name, self._recipes, functools.partial(self._run, arguments=arguments, depth=depth))

    def _run(self, name: str, arguments: Sequence[str], depth: int) -> Iterator[TaskLine]:
        module, *inner = name.split("::")
        if file := self._modules.get(module):
            yield from _Justfile(self._call, file, {}, file.folder).run_all([*inner, *arguments], deeper(depth))
            return
        if name not in self._recipes:
            raise Unfollowed
        if (name, *arguments) in self._done:
            return
        self._done.add((name, *arguments))
        recipe, words = self._recipes[name], list(arguments)
        own: dict[str, str] = {}
        for index, (kind, _, parameter, default) in enumerate(recipe.parameters):
            words += [self._value(default, own)] if default and index >= len(words) else []
            own[parameter] = " ".join(words[index : None if kind else index + 1])
        before, _, after = recipe.dependencies.partition("&&")
        yield from self._dependencies(before, own, depth)
        yield from self._body(recipe, own, words)
        yield from self._dependencies(after, own, depth)

    def _dependencies(self, text: str, own: Mapping[str, str], depth: int) -> Iterator[TaskLine]:
        for dependency in re.findall(rf"{_GROUP}|[\w:-]+", text):
            term = rf"(?:{_STRING}|[\w-]*{_GROUP}|[\w:-]+)"
            name, *written = re.findall(rf"{term}(?: *[+/] *{term})*", dependency.removeprefix("(").removesuffix(")"))
            yield from self._run(name, [self._value(each, own) for each in written], deeper(depth))

    def _body(self, recipe: _Recipe, own: Mapping[str, str], words: Sequence[str]) -> Iterator[TaskLine]:
        text = textwrap.dedent(recipe.body).replace("{{{{", "{{ '{{' }}")
        text = re.sub(rf"\{{\{{((?:{_STRING}|.)*?)\}}\}}", lambda match: self._value(match[1], own), text)
        exports_all = self._is_set("export")
        env = {name: self._value(name, {}) for name in self._variables if exports_all or name in self._exported}
        env |= {name: own[name] for _, is_exported, name, _ in recipe.parameters if exports_all or is_exported}
        folder = join(self._folder, self._value(self._settings.get("working-directory", "'.'"), {}))
        if named := re.search(rf"working-directory[(:] *({_STRING})", recipe.attributes):
            folder = join(folder, self._value(named[1], own))
        folder = self._call.folder if "no-cd" in recipe.attributes else folder
        is_positional = self._is_set("positional-arguments") or "positional-arguments" in recipe.attributes
        options = re.findall(r"[-\w]+", self._settings.get("shell", ""))
        line = TaskLine(
            "", recipe.file.path, recipe.line, folder, self._dotenv | env, options, words if is_positional else ()
        )
        if text.lstrip().startswith("#!") or re.search(r"\bscript\b(?![\w -])", recipe.attributes):
            interpreter = text.lstrip().partition("\n")[0] + recipe.attributes
            options = interpreter.split() if "#!" in interpreter else ["-e", "-o", "pipefail"]
            is_python = re.search("python|uv run", interpreter)
            yield line._replace(text=python_script(text) if is_python else text, options=options)
            return
        for match in re.finditer(r"(?:\\\n|.)+", text):
            muted_by = "-" if re.match("@?-", match[0]) else ""
            number = recipe.line + text.count("\n", 0, match.start())
            yield line._replace(text=match[0].lstrip("@-"), line=number, muted_by=muted_by)

    def _value(self, expression: str, own: Mapping[str, str]) -> str:
        """just's expressions are Python's, once strings and names are set aside and ``if`` is turned round."""
        tokens: list[str] = []

        def set_aside(match: re.Match[str]) -> str:
            tokens.append(match[0])
            return match[0] if match[0] in ("if", "else") else f"_{len(tokens) - 1}"

        code = " ".join(re.sub(rf"{_STRING}|[A-Za-z_][\w-]*", set_aside, expression).split())
        for _ in range(code.count("if")):
            code = re.sub(
                r"if ([^{}]*?)\{([^{}]*)\} else (?:\{([^{}]*)\}|(\([^{}]*\))$)", r"((\2) if \1 else (\3\4))", code
            )
        self._depth = deeper(self._depth)
        try:
            value = self._evaluate(ast.parse(code, mode="eval").body, tokens, own)
        except SyntaxError:
            value = unknown_like(expression)
        self._depth -= 1
        return value if len(value) < MAX_LENGTH else UNKNOWN

    def _evaluate(self, node: ast.expr, tokens: Sequence[str], own: Mapping[str, str]) -> str:
        def value(inner: ast.expr) -> str:
            return self._evaluate(inner, tokens, own)

        match node:
            case ast.Name(name):
                return self._token(tokens[int(name[1:])], own)
            case ast.BinOp(left, ast.Add() | ast.Div() as operator, right):
                return value(left) + ("/" if isinstance(operator, ast.Div) else "") + value(right)
            case ast.IfExp(ast.Compare(left, [ast.Eq() | ast.NotEq() as operator], [right]), body, otherwise):
                if UNKNOWN in value(left) + value(right):
                    return unknown_like(f"{value(body)} {value(otherwise)}")
                return value(body if (value(left) == value(right)) == isinstance(operator, ast.Eq) else otherwise)
            case ast.Call(ast.Name(name), arguments):
                return self._function(tokens[int(name[1:])], [value(each) for each in arguments])
        raise SyntaxError

    def _token(self, token: str, own: Mapping[str, str]) -> str:
        if token[0] in "'\"" and "\\" not in token:
            return textwrap.dedent(token.strip(token[0]))
        if token[0] == "`":
            return self._call.at(self._folder).printed_by(token.strip("`"))
        if token in own or token in self._given:
            return own[token] if token in own else self._given[token]
        return self._value(self._variables[token], {}) if token in self._variables else unknown_like(token)

    def _function(self, name: str, arguments: Sequence[str]) -> str:
        if name in ("env", "env_var", "env_var_or_default") and arguments:
            found = (self._call.variable(arguments[0]), self._dotenv.get(arguments[0]), *arguments[1:], UNKNOWN)
            return next(each for each in found if each is not None)
        known = {"justfile_directory": self._file.folder, "invocation_directory": self._call.folder}
        known |= {"just_executable": "just", "quote": shlex.join(arguments)}
        return known.get(re.sub("_dir$", "_directory", name), unknown_like(" ".join(arguments)))


def _is_for_another_system(attributes: str) -> bool:
    return bool(re.search(r"\b(windows|macos)\b[],]", attributes)) and not re.search(r"\b(unix|linux)\b", attributes)
