"""Targets from ``bazel query --output=build``, a rule at a time."""

from __future__ import annotations

import ast
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from .._errors import UserError
from .._files import is_inside, relative
from .._model import Place, Reading, Tag, Written
from .._taxonomy.schema import Taxonomy
from .bazel import is_build_file, label, target_case
from .source import Unparsable, parse

_LOCATION = re.compile(r"#\s+(\S.*?):(\d+):(\d+)(?:\s+in \S+)?\s*")
_OPENING = re.compile(r"([A-Za-z_][\w.]*)\(\s*")
_ATTRIBUTE = re.compile(r"\s+(\w+) = ")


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
    common = None
    # Labels depend on the folder that all rules share, which is known only at the end. Until then they wait on disk.
    with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        for rule in _rules(lines, name):
            rule = rule._replace(file=os.path.normpath(os.path.join(taxonomy.root, rule.file)))
            if not is_inside(rule.file, taxonomy.root):
                folder = os.path.dirname(rule.file)
                common = folder if common is None else os.path.commonpath([common, folder])
            print(json.dumps(rule), file=spool)
        if not spool.tell():
            raise UserError(f"{name} holds no rule; it should be the output of 'bazel query --output=build'")
        spool.seek(0)
        for rule in (_Rule(*json.loads(line)) for line in spool):
            base = taxonomy.root if common is None or is_inside(rule.file, taxonomy.root) else common
            target = label(relative(os.path.dirname(rule.file), base), rule.name)
            place = Place(rule.file, rule.line, rule.column)
            tags, unclaimed = ([Written("text", place, tag) for tag in each] for each in (rule.tags, rule.unclaimed))
            kind = Written("text", place, rule.kind)
            case = target_case(
                target,
                tags,
                taxonomy,
                kind,
                rule.exact,
                required(os.path.join(taxonomy.root, relative(rule.file, base))),
            )
            yield Reading(tags=tuple(Tag(tag, target) for tag in (*tags, *unclaimed)), cases=(case,))


def _rules(lines: Iterable[str], name: str) -> Iterator[_Rule]:
    header: tuple[str, int, int] | None = None
    done: _Rule | None = None
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if located := _LOCATION.fullmatch(line):
            location = located[1].replace("\\", "/"), int(located[2][:9]), int(located[3][:9])
            if not line.startswith("#  "):
                header = location
            elif done and not is_build_file(done.file) and is_build_file(location[0]):
                # The header named a macro's file. The call stack after the rule has the package.
                done = done._replace(file=location[0], line=location[1], column=location[2])
        elif opening := _OPENING.fullmatch(line):
            if done:
                yield done
            where = f"{name}, line {number}"
            done = _rule(opening[1], header, _attributes(numbered, where), where)
            header = None
    if done:
        yield done


def _attributes(numbered: Iterator[tuple[int, str]], where: str) -> dict[str, str]:
    """Read to the end of a rule, keeping only the attributes that matter. A list of deps can be huge."""
    kept: dict[str, list[str]] = {}
    current: list[str] | None = None
    for _, line in numbered:
        if line.rstrip() == ")":
            return {key: "".join(parts) for key, parts in kept.items()}
        if attribute := _ATTRIBUTE.match(line):
            wanted = attribute[1] in ("name", "tags", "generator_location") or attribute[1].endswith("_tags")
            current = kept.setdefault(attribute[1], []) if wanted else None
            line = line[attribute.end() :]
        if current is not None:
            current.append(line)
    raise UserError(f"{where}: the rule has no end; is the listing cut short?")


def _rule(kind: str, header: tuple[str, int, int] | None, attributes: dict[str, str], where: str) -> _Rule:
    values = {key: _literal(text) for key, text in attributes.items()}
    name, tags = values.get("name"), values.get("tags", [])
    if header is None or not isinstance(name, str):
        raise UserError(f"{where}: a rule needs a name and a '# file:line:column' line, as 'bazel query' writes them")
    generated = _LOCATION.fullmatch(f"# {values.get('generator_location')}")
    if generated and not is_build_file(header[0]):
        header = generated[1], int(generated[2][:9]), int(generated[3][:9])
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
