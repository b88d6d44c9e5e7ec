"""The results of checking a file, as JSON for the cache."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any

import attrs

from .._model.cases import Case, CodeFacts, Doubts, JobFacts, Labelling, Part, RunFacts, Sighting
from .._model.declarations import Edit, Position
from .._model.findings import Finding
from .._support.paths import relative_as_spelt

# The groups of a case's fields. A finished case has nothing in `making`.
_GROUPS: dict[str, Any] = {"labels": Labelling, "doubts": Doubts, "code": CodeFacts, "jobs": JobFacts, "run": RunFacts}
# How to get back the fields that JSON does not keep as they are. The others hold scalars and tuples.
_DECODERS: dict[str, Callable[[Any], object]] = {
    "values": lambda claim: {name: tuple(values) for name, values in claim.items()},
    "uncertain": frozenset,
    "hidden": frozenset,
    "active": tuple,
    "parts": lambda parts: tuple(Part(*_as_tuples(part)) for part in parts),
    "shown": lambda items: {tuple(pair): Sighting(Position(*position), *rest) for pair, (position, *rest) in items},
}


def _encoded(group: Any) -> dict[str, object]:
    """Return the fields of a case or of one of its groups, leaving out those that have their default."""
    fields = {}
    for name, value in zip(group._fields, group, strict=True):
        if value == group._field_defaults.get(name):
            continue
        if name in _GROUPS:
            value = _encoded(value)
        elif name == "shown":
            value = list(value.items())
        fields[name] = sorted(value) if isinstance(value, frozenset) else value
    return fields


def _decoded(saved: dict[str, Any]) -> dict[str, Any]:
    for name, value in saved.items():
        if name in _GROUPS:
            saved[name] = _GROUPS[name](**_decoded(value))
        elif isinstance(value, (list, dict)):
            decode: Callable[[Any], object] = _DECODERS.get(name, _as_tuples)
            saved[name] = decode(value)
    return saved


def _as_tuples(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_as_tuples, value))
    return value


class Codec:
    """Results as JSON. Paths are relative to the root, since the base of a diff is in another folder each time."""

    def __init__(self, root: str) -> None:
        self.relative: Callable[[str], str] = functools.cache(lambda path: relative_as_spelt(path, root))
        self.absolute: Callable[[str], str] = functools.cache(lambda path: os.path.normpath(os.path.join(root, path)))

    def encode_case(self, case: Case) -> dict[str, object]:
        return {**_encoded(case), "position": self._encode_position(case.position)}

    def decode_case(self, saved: dict[str, Any]) -> Case:
        position = self._decode_position(saved.pop("position"))
        return Case(position=position, **_decoded(saved))

    def encode_finding(self, finding: Finding) -> dict[str, object]:
        fields = attrs.asdict(finding, recurse=False)
        fields["path"] = self.relative(finding.path)
        if fix := finding.fix:
            fields["fix"] = self._encode_position(fix.start), self._encode_position(fix.end), fix.text, fix.is_safe
        return fields

    def decode_finding(self, saved: dict[str, Any]) -> Finding:
        fields = {name: _as_tuples(value) for name, value in saved.items()}
        fields["path"] = self.absolute(saved["path"])
        if saved["fix"]:
            start, end, text, is_safe = saved["fix"]
            fields["fix"] = Edit(self._decode_position(start), self._decode_position(end), text, is_safe)
        return Finding(**fields)

    def _encode_position(self, position: Position) -> tuple[str, int, int]:
        return self.relative(position.path), position.line, position.column

    def _decode_position(self, saved: tuple[str, int, int]) -> Position:
        return Position(self.absolute(saved[0]), saved[1], saved[2])
