"""What the readers of the CI systems share."""

from __future__ import annotations

import functools
import itertools
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..._model.declarations import UNKNOWN
from ..._support.errors import UserError
from ..._support.yaml_files import load_documents
from ..commands import Command
from ..disk import Disk

# GitHub allows 256 combinations after `exclude`, and Buildkite fewer.
MAX_COMBINATIONS = 4096


class JobRun(NamedTuple):
    """A job in one combination of its matrix."""

    job: str
    commands: Sequence[Command]
    matrix: Any = None
    # It is a reusable job with its default inputs, which counts only if no file calls it.
    is_fallback: bool = False


# A reusable workflow or action is read for every job that uses it.
_load = functools.lru_cache(maxsize=64)(load_documents)


def documents(disk: Disk, path: str) -> list[Any]:
    try:
        return _load(disk.text(path))
    except UserError as error:
        raise UserError(f"cannot read {path}: {error}") from None


def table(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def as_text(value: Any) -> str:
    if isinstance(value, (list, dict)):
        return UNKNOWN
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)


def lines_of(value: Any, default: int = 1) -> list[int]:
    """Return the line in its file of each line of a YAML string."""
    first, last = getattr(value, "line", default), getattr(value, "last_line", default)
    return [min(first + row, last) for row in range(as_text(value).count("\n") + 1)]


def combinations(dimensions: Mapping[Any, Any]) -> list[dict[Any, Any]]:
    lists = [items(values) for values in dimensions.values()]
    if math.prod(len(values) for values in lists) > MAX_COMBINATIONS:
        raise UserError(f"a matrix has more than {MAX_COMBINATIONS:,} combinations")
    return [dict(zip(dimensions, values, strict=True)) for values in itertools.product(*lists)]
