"""Loading YAML as plain data that knows its lines. Tags are ignored, so nothing is ever constructed from one."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from .errors import UserError

# Generated pipelines reach a megabyte or so.
MAX_CHARACTERS = 10_000_000
# A Kubernetes pod inside a pipeline is some 15 levels deep. Readers of the data may recurse.
MAX_NESTING = 60
# Aliases of aliases can make a few lines stand for billions of values.
MAX_ALIASED_VALUES = 1_000_000
# As in YAML 1.2, `on` and `no` are text.
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")
# Longer digits are slow to convert, and no setting has them.
_MAX_DIGITS = 100
_PYYAML = yaml.SafeLoader("")
_PLAIN_TAGS = [f"tag:yaml.org,2002:{name}" for name in ("bool", "float", "int", "null")]


def _as_ci_does(text: str) -> object:
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[2] else int(text)
    return _CONSTANTS.get(text.lower(), text)


def as_pyyaml_does(text: str) -> object:
    """Return what a test that loads a file with PyYAML gets for an unquoted word, such as ``32_768`` or ``on``."""
    tag = _PYYAML.resolve(yaml.ScalarNode, text, (True, False))
    if tag not in _PLAIN_TAGS or len(text) > _MAX_DIGITS:
        return text
    try:
        return _PYYAML.yaml_constructors[tag](_PYYAML, yaml.ScalarNode(tag, text))
    except ValueError:  # `0x_`
        return text


class Text(str):
    # The first and last line of the content, from 1.
    line: int
    last_line: int


class YamlMapping(dict[Any, Any]):
    line: int


def load_documents(text: str, read_word: Callable[[str], object] = _as_ci_does) -> list[Any]:
    """Strings and mappings know their lines. An error gives the cause, and the caller names the file."""
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"it has more than {MAX_CHARACTERS:,} characters")
    try:
        return _Builder(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), read_word).documents()
    except yaml.MarkedYAMLError as error:
        where = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise UserError(f"{where}{error.problem}") from None
    except yaml.YAMLError as error:
        raise UserError(str(error).partition("\n")[0]) from None


class _Builder:
    """Works from the parser's events, because PyYAML's composer has no limits, and in C overflows the stack."""

    def __init__(self, events: Iterator[Any], read_word: Callable[[str], object]) -> None:
        self.events = events
        self.read_word = read_word
        # Each anchor's value, and how many values that stands for.
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.written = self.aliased = 0

    def documents(self) -> list[Any]:
        return [self._value(event, 1) for event in self.events if isinstance(event, yaml.NodeEvent)]

    def _value(self, event: Any, depth: int) -> Any:
        line = event.start_mark.line + 1
        if depth > MAX_NESTING:
            raise UserError(f"line {line}: it is nested more than {MAX_NESTING} levels deep")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise UserError(f"line {line}: the alias *{event.anchor} follows no complete anchor")
            value, size = self.anchors[event.anchor]
            self.aliased += size
            if self.aliased > MAX_ALIASED_VALUES:
                raise UserError(f"line {line}: its aliases stand for more than {MAX_ALIASED_VALUES:,} values")
            return value
        before = self.written + self.aliased
        self.written += 1
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event, line, self.read_word)
        else:
            inner = itertools.takewhile(lambda each: not isinstance(each, yaml.CollectionEndEvent), self.events)
            items = [self._value(each, depth + 1) for each in inner]
            value = _table(items, line) if isinstance(event, yaml.MappingStartEvent) else items
        if event.anchor:
            self.anchors[event.anchor] = value, self.written + self.aliased - before
        return value


def _scalar(event: Any, line: int, read_word: Callable[[str], object]) -> Any:
    if event.implicit[0] and not isinstance(value := read_word(event.value), str):
        return value
    text = Text(event.value)
    text.line = line + (event.style in ("|", ">"))
    text.last_line = max(text.line, event.end_mark.line + bool(event.end_mark.column))
    return text


def _table(items: list[Any], line: int) -> YamlMapping:
    table = YamlMapping()
    table.line = line
    for key, value in zip(items[::2], items[1::2], strict=True):
        if key == "<<":
            for merged in value if isinstance(value, list) else [value]:
                if isinstance(merged, dict):
                    table.update({name: each for name, each in merged.items() if name not in table})
        elif not isinstance(key, (list, dict)):
            table[key] = value
    return table
