"""Checking the types of the plain data that a taxonomy is written in."""

from __future__ import annotations

import contextlib
import enum
import os
import posixpath
from collections.abc import Collection, Iterator, Mapping, Set

from .._support.errors import TaxonomyError, UserError
from .._support.paths import is_glob
from .._support.words import quote
from .items import as_text


@contextlib.contextmanager
def entry(name: str, key: object = None) -> Iterator[None]:
    """Say which name and entry a complaint is about."""
    try:
        yield
    except TaxonomyError:
        raise
    except UserError as error:
        where = name
        if isinstance(key, str):
            where += f"[{quote(key)}]"
        elif key is not None:
            where += f"[{key}]"
        raise TaxonomyError(f"{where}: {error}") from None


def wrong_type(value: object, expected: str) -> UserError:
    if value is None:
        return UserError(f"expected {expected}, not None")
    return UserError(f"expected {expected}, not {type(value).__name__}")


def string(value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(value, "a string")
    return as_text(value) or ""


def mark_name(value: object) -> str:
    name = string(value)
    if not name.isidentifier() or name.startswith("_"):
        raise UserError(f"{quote(name)} cannot be the name of a pytest mark")
    return name


def scalar(value: object) -> str:
    text = as_text(value)
    if text is None:
        raise wrong_type(value, "a string, a number or an Enum member")
    if not text.strip():
        raise UserError("a value is empty")
    return text.strip()


def path_text(value: object) -> str:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    return string(value).strip()


def project_path(value: object) -> str:
    """Return a folder, file or glob, spelt as for ``require``."""
    text = path_text(value).replace("\\", "/")
    if not text:
        raise UserError("a path is empty")
    if os.path.isabs(text):
        raise UserError(f"{quote(text)} is absolute; spell it from the project root")
    path = posixpath.normpath(text)
    # Without any slash, a glob would apply at every depth.
    if "/" in text and "/" not in path and is_glob(path):
        return f"./{path}"
    return path


def mapping(value: object) -> Mapping[object, object]:
    if not isinstance(value, Mapping):
        raise wrong_type(value, "a dict")
    return value


def collection(value: object) -> list[object]:
    """Return the members of a list, tuple or set. A set has no order of its own, so it is sorted."""
    if not isinstance(value, Collection) or isinstance(value, str | bytes | Mapping):
        raise wrong_type(value, "a set, list or tuple")
    # A dict's keys are a Set too, but ordered.
    if isinstance(value, Set) and not hasattr(value, "__reversed__"):
        return sorted(value, key=lambda member: as_text(member) or "")
    return list(value)


def strings(value: object) -> list[str]:
    """Accept one string in place of a list of them."""
    if isinstance(value, str):
        return [string(value)]
    return [string(member) for member in collection(value)]


def described_values(declared: object) -> dict[str, str] | None:
    if declared is None:
        return None
    if isinstance(declared, enum.EnumMeta):
        return dict.fromkeys(map(scalar, declared.__members__.values()), "")
    if isinstance(declared, Mapping):
        return {scalar(value): _description(text) for value, text in declared.items()}
    if isinstance(declared, str | bytes) or not isinstance(declared, Collection):
        raise wrong_type(declared, "a set, list, tuple, dict, Enum class or None")
    return dict.fromkeys(map(scalar, collection(declared)), "")


def _description(text: object) -> str:
    if text is None:
        return ""
    return string(text)
