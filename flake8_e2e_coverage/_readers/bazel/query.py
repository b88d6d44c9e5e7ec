"""Targets from ``bazel query --output=build``, a rule at a time."""

from __future__ import annotations

import ast
import contextlib
import errno
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TextIO

from ..._model.declarations import Position, Reading, Written
from ..._source.file import Unparsable, is_build_file, parse
from ..._support.errors import UserError
from ..._support.paths import is_inside
from ..._taxonomy.schema import Taxonomy
from .build import label, read_target

_LOCATION = re.compile(r"(\S.*?):(\d{1,9})(?::(\d{1,9}))?(?: +in \S+)?")
_OPENING = re.compile(r"([A-Za-z_][\w.]*)\(\s*")
_ATTRIBUTE = re.compile(r"\s+(\w+) = ")
_DRIVE = re.compile(r"[A-Za-z]:/")


class _Rule(NamedTuple):
    kind: str
    file: str
    line: int
    column: int
    name: str
    tags: list[str]
    unclaimed: list[str]
    exact: bool


def read_query(
    lines: Iterable[str], name: str, taxonomy: Taxonomy, required: Callable[[str], bool]
) -> Iterator[Reading]:
    """Yield one reading for each rule."""
    for rule, folders in _with_packages(_rules(lines, name), name, taxonomy.root):
        position = Position(rule.file, rule.line, rule.column)
        tags, unclaimed = ([Written("text", position, tag) for tag in each] for each in (rule.tags, rule.unclaimed))
        yield read_target(
            label("/".join(folders), rule.name),
            Written("text", position, rule.kind),
            tags,
            unclaimed,
            taxonomy,
            exact=rule.exact,
            required=required(os.path.join(taxonomy.root, *folders, os.path.basename(rule.file))),
        )


def _with_packages(rules: Iterable[_Rule], name: str, root: str) -> Iterator[tuple[_Rule, list[str]]]:
    """Packages outside the root start from their common folder. Until that is known, the rules wait on disk."""
    root_depth = len(root.rstrip(os.sep).split(os.sep))
    common: list[str] | None = None
    with _spool() as spool:
        for rule in rules:
            # The listing may come from Windows.
            file = os.path.normpath(rule.file if _DRIVE.match(rule.file) else os.path.join(root, rule.file))
            if not is_inside(file, root):
                folders = file.split(os.sep)[:-1]
                common = folders if common is None else _shared_start(common, folders)
            print(json.dumps(rule._replace(file=file)), file=spool)
        if not spool.tell():
            raise UserError(f"{name} holds no rule; it should be the output of 'bazel query --output=build'")
        spool.seek(0)
        for rule in (_Rule(*json.loads(line)) for line in spool):
            yield rule, rule.file.split(os.sep)[root_depth if is_inside(rule.file, root) else len(common or ()) : -1]


@contextlib.contextmanager
def _spool() -> Iterator[TextIO]:
    try:
        with tempfile.TemporaryFile("w+", encoding="ascii") as file:
            yield file
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EFBIG):  # any other is about the listing
            raise UserError(f"cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}") from None
        raise


def _shared_start(one: list[str], other: list[str]) -> list[str]:
    differences = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return one[: next(differences, len(other))]


def _rules(lines: Iterable[str], name: str) -> Iterator[_Rule]:
    """Each rule stands between a comment with its place, and indented comments with the calls that made it."""
    header: Position | None = None
    rule: _Rule | None = None
    in_macro = False
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if line.startswith("#  "):
            if rule and in_macro and (call := _position(line[1:])) and is_build_file(call.path):
                rule, in_macro = rule._replace(file=call.path, line=call.line, column=call.column), False
        elif line.startswith("# "):
            header = _position(line[1:]) or header
        elif opening := _OPENING.fullmatch(line):
            if rule:
                yield rule
            where = f"{name}, line {number}"
            rule = _rule(opening[1], header, _attributes(numbered, where), where)
            in_macro = header is not None and not is_build_file(header.path)
            header = None
    if rule:
        yield rule


def _position(text: str) -> Position | None:
    found = _LOCATION.fullmatch(text.strip())
    return (
        Position(found[1].replace("\\", "/"), int(found[2]), int(found[3] or 1)) if found and "\0" not in text else None
    )


def _attributes(numbered: Iterator[tuple[int, str]], where: str) -> dict[str, str]:
    """Read to the end of a rule, keeping only the attributes that matter. A list of deps can be huge."""
    kept: dict[str, list[str]] = {}
    current: list[str] | None = None
    for _, line in numbered:
        if attribute := _ATTRIBUTE.match(line):
            wanted = attribute[1] in ("name", "tags", "generator_location") or attribute[1].endswith("_tags")
            current = kept.setdefault(attribute[1], []) if wanted else None
            line = line[attribute.end() :]
        elif line.rstrip() == ")":
            return {key: "".join(parts) for key, parts in kept.items()}
        elif _OPENING.fullmatch(line):
            break
        if current is not None:
            current.append(line)
    raise UserError(f"{where}: the rule has no end; is the listing cut short?")


def _rule(kind: str, header: Position | None, attributes: dict[str, str], where: str) -> _Rule:
    values = {key: _literal(text) for key, text in attributes.items()}
    name, tags = values.get("name"), values.get("tags", [])
    if header is None or not isinstance(name, str):
        raise UserError(f"{where}: a rule needs a name and a '# file:line:column' line, as 'bazel query' writes them")
    if not is_build_file(header.path):  # it names the file of a macro, which is in another package
        header = _position(str(values.get("generator_location"))) or header
    tables = (value for key, value in values.items() if key.endswith("_tags") and isinstance(value, dict))
    unclaimed = [tag for table in tables for listed in table.values() for tag in _strings(listed)]
    return _Rule(kind, *header, name, _strings(tags), unclaimed, exact=isinstance(tags, list))


def _strings(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _literal(text: str) -> object:
    text = text.strip().removesuffix(",")
    try:
        return json.loads(text)  # nearly all of them are JSON too, which is read much faster
    except (ValueError, RecursionError):
        pass
    try:
        (statement,) = parse(text).body
        return ast.literal_eval(getattr(statement, "value", statement))
    except (Unparsable, ValueError, TypeError, RecursionError):
        return None
