"""Turning the names that a taxonomy defines into a consistent ``Taxonomy``."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from .._config.settings import DEFAULT_MARKER
from .._model.declarations import Pair
from .._support.errors import TaxonomyError, UserError
from .._support.words import hint, quote
from . import shapes
from .schema import Dimension, Selector, Taxonomy
from .selectors import check_value, find_dimension, parse_selector
from .shapes import entry

NAMES = (
    "ALLOWED_VALUES",
    "REQUIRED_DIMS",
    "MULTI_VALUE_DIMS",
    "DIM_ORDER",
    "DIM_LABELS",
    "INVALID_COMBOS",
    "RENAMED_VALUES",
    "MARKER",
    "DIM_SOURCES",
    "NAME_PATTERNS",
    "PROBES",
    "IMPLIES",
    "REQUIRES",
)
_SOURCES = ("keyword", "mark", "args:NAME", "gate", "tag", "name")


def validate(names: Mapping[str, object]) -> Taxonomy:
    if "ALLOWED_VALUES" not in names:
        raise TaxonomyError("ALLOWED_VALUES is not defined")
    return _Builder(names).build()


class _Builder:
    def __init__(self, names: Mapping[str, object]) -> None:
        self.names = names
        self.dimensions: dict[str, Dimension] = {}

    def build(self) -> Taxonomy:
        self.declare()
        with entry("MARKER"):
            marker = _mark_name(self.names.get("MARKER", DEFAULT_MARKER))
        self.set_flags()
        for name, value in self.entries("DIM_SOURCES"):
            with entry("DIM_SOURCES", name):
                self.set_source(name, shapes.string(value))
        patterns = tuple(self.patterns())
        for table, field, convert in (
            ("DIM_LABELS", "label", lambda value, _: shapes.string(value)),
            ("RENAMED_VALUES", "renamed", _renames),
            ("PROBES", "probes", _probes),
        ):
            for name, value in self.entries(table):
                with entry(table, name):
                    self.change(name, **{field: convert(value, self.find(name))})
        self.check_sources(marker)
        with entry("DIM_ORDER"):
            order = [self.find(name).name for name in self.members("DIM_ORDER")]
        return Taxonomy(
            dimensions={name: self.dimensions[name] for name in [*order, *self.dimensions]},
            marker=marker,
            invalid=tuple(self.invalid_combos()),
            patterns=patterns,
            implies=tuple((when, tuple(_single_values(when, then))) for when, then in self.rules("IMPLIES")),
            requires=tuple(self.rules("REQUIRES")),
        )

    def entries(self, table: str) -> list[tuple[str, object]]:
        with entry(table):
            return [(shapes.string(key), value) for key, value in shapes.mapping(self.names.get(table, {})).items()]

    def members(self, table: str) -> list[object]:
        with entry(table):
            return shapes.collection(self.names.get(table, ()))

    def find(self, name: object) -> Dimension:
        return find_dimension(shapes.string(name), self.dimensions)

    def change(self, name: object, **changes: object) -> None:
        vars(self.find(name)).update(changes)

    def declare(self) -> None:
        for name, declared in self.entries("ALLOWED_VALUES"):
            with entry("ALLOWED_VALUES", name):
                if not name or name != name.strip() or "=" in name or "," in name:
                    raise UserError("a dimension's name cannot be empty, hold '=' or ',', or have spaces around it")
                self.dimensions[name] = Dimension(name, shapes.described_values(declared))
        if not self.dimensions:
            raise TaxonomyError("ALLOWED_VALUES declares no dimension")

    def set_flags(self) -> None:
        for table, field in ("REQUIRED_DIMS", "required"), ("MULTI_VALUE_DIMS", "multi"):
            as_dict = isinstance(self.names.get(table), Mapping)
            for name, flag in self.entries(table) if as_dict else [(name, True) for name in self.members(table)]:
                with entry(table, name if as_dict else None):
                    if flag not in (True, False):
                        raise shapes.wrong_type(flag, "True or False")
                    self.change(name, **{field: bool(flag)})

    def set_source(self, name: str, source: str) -> None:
        if source.startswith("args:"):
            self.change(name, source="args", mark=_mark_name(source.removeprefix("args:").strip()))
        elif source in _SOURCES:
            self.change(name, source=source)
        else:
            raise UserError(f"{quote(source)} is not a source; {hint(source, _SOURCES)}")

    def patterns(self) -> Iterator[re.Pattern[str]]:
        declared = dict(self.entries("DIM_SOURCES"))
        named: set[str] = set()
        for index, text in enumerate(self.members("NAME_PATTERNS")):
            with entry("NAME_PATTERNS", index):
                pattern = _compile(text.pattern, text.flags) if isinstance(text, re.Pattern) else _compile(text)
                for name in pattern.groupindex:
                    if name in declared and self.find(name).source != "name":
                        raise UserError(f"{name} already has the source {declared[name]}")
                    self.change(name, source="name")
                named.update(pattern.groupindex)
            yield pattern
        for name, dimension in self.dimensions.items():
            if dimension.source == "name" and name not in named:
                raise TaxonomyError(f"DIM_SOURCES[{quote(name)}]: no entry of NAME_PATTERNS has a group of that name")

    def check_sources(self, marker: str) -> None:
        owners: dict[Pair, str] = {}
        for name, dimension in self.dimensions.items():
            with entry("ALLOWED_VALUES", name):
                if dimension.values is None and dimension.source in ("mark", "gate"):
                    raise UserError(f"a dimension with the source {dimension.source} must list its values")
                for value in dimension.values or ():
                    if dimension.source == "keyword" and "," in value:
                        raise UserError(f"{quote(value)} holds a comma, which separates values in the marker")
                    if dimension.source in ("mark", "tag"):
                        other = owners.setdefault((dimension.source, value), name)
                        if other != name:
                            raise UserError(f"the {dimension.source} {quote(value)} is also a value of {other}")
            with entry("DIM_SOURCES", name):
                if dimension.source == "gate" and not dimension.probes:
                    raise UserError("a dimension with the source gate needs an entry in PROBES")
        if any(dimension.source == "keyword" for dimension in self.dimensions.values()):
            for name, dimension in self.dimensions.items():
                if dimension.mark == marker:
                    raise TaxonomyError(
                        f"DIM_SOURCES[{quote(name)}]: {marker} is the marker, which takes only keywords"
                    )

    def invalid_combos(self) -> Iterator[Mapping[str, str]]:
        for index, combo in enumerate(self.members("INVALID_COMBOS")):
            with entry("INVALID_COMBOS", index):
                if not shapes.mapping(combo):
                    raise UserError("an empty rule would make every cell invalid")
                yield {
                    self.find(name).name: check_value(shapes.scalar(value), self.find(name))
                    for name, value in shapes.mapping(combo).items()
                }

    def rules(self, table: str) -> Iterator[tuple[Selector, tuple[Selector, ...]]]:
        for key, value in self.entries(table):
            with entry(table, key):
                when, *then = (parse_selector(text, self.dimensions) for text in [key, *shapes.strings(value)])
            yield when, tuple(then)


def _mark_name(value: object) -> str:
    name = shapes.string(value)
    if not name.isidentifier() or name.startswith("_"):
        raise UserError(f"{quote(name)} cannot be the name of a pytest mark")
    return name


def _compile(value: object, flags: int = 0) -> re.Pattern[str]:
    text = shapes.string(value)
    try:
        return re.compile(text, flags)
    except (re.error, OverflowError, RecursionError) as error:
        raise UserError(f"{quote(text)} is not a regular expression: {error}") from None


def _single_values(when: Selector, then: tuple[Selector, ...]) -> Iterator[Pair]:
    for selector in then:
        if len(selector.values) != 1:
            raise TaxonomyError(f"IMPLIES[{quote(str(when))}]: {quote(str(selector))} must name exactly one value")
        yield selector.dimension, selector.values[0]


def _renames(value: object, dimension: Dimension) -> dict[str, str | None]:
    """Map each old value to today's, through any chain of renames."""
    given = {
        shapes.scalar(old): None if new is None else shapes.scalar(new) for old, new in shapes.mapping(value).items()
    }
    final = {}
    for old, new in given.items():
        if old in (dimension.values or ()):
            raise UserError(f"{quote(old)} is still in ALLOWED_VALUES")
        seen = {old}
        while new is not None and new in given:
            if new in seen:
                raise UserError(f"{quote(old)} is renamed in a circle")
            seen.add(new)
            new = given[new]
        final[old] = None if new is None else check_value(new, dimension)
    return final


def _probes(value: object, dimension: Dimension) -> dict[str, tuple[str, ...]]:
    probes = {}
    for key, functions in shapes.mapping(value).items():
        name = check_value(shapes.scalar(key), dimension)
        probes[name] = tuple(shapes.strings(functions))
        if not probes[name]:
            raise UserError(f"{quote(name)} lists no function")
        for function in probes[name]:
            if "." not in function or not all(part.isidentifier() for part in function.split(".")):
                raise UserError(f"{quote(function)} is not a function's full dotted name, such as env.has_cuda")
    return probes
