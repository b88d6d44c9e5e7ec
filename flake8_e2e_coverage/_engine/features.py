"""The features that stand on the core, and loading a taxonomy with those that it uses.

A feature is imported only once a taxonomy defines one of its tables.
"""

from __future__ import annotations

import contextlib
import importlib
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from .._source.files import Files
from .._support.paths import read_bytes
from .._taxonomy.load import find, load
from .._taxonomy.locate import Location
from .._taxonomy.schema import Taxonomy
from .._taxonomy.validate import table_names, validate

if TYPE_CHECKING:
    from .._evidence.taxonomy import EvidenceRules
    from .._jobs.selector import JobSelector
    from .._model.cases import JobCommand
    from .._readers.python.reader import PythonReader

# Each feature's package, with its tables. The package's `taxonomy.extension` reads them.
FEATURES = {
    "_jobs": ("CI_FILES", "CI_JOBS"),
    "_evidence": ("VALUE_EVIDENCE", "IGNORED_EVIDENCE", "INFERRED_DIMS", "TEST_HELPERS", "DATA_CASES"),
}


def all_table_names() -> list[str]:
    return [*table_names(), *(name for names in FEATURES.values() for name in names)]


def taxonomy_from(tables: Mapping[str, object], files: Files | None = None) -> Taxonomy:
    """Validate a taxonomy's tables. Without ``files``, as for a snapshot, no feature reads the project."""
    used = [package for package, names in FEATURES.items() if not tables.keys().isdisjoint(names)]
    modules = [importlib.import_module(f"..{package}.taxonomy", __package__) for package in used]
    return validate(tables, [module.extension(tables, files) for module in modules])


def load_taxonomy(where: str, root: str | os.PathLike[str] = ".") -> Taxonomy:
    """Load the taxonomy that a setting names, searching upward from ``root``."""
    start = os.path.abspath(root)
    location = find(os.fspath(where), [start], start)
    return load_at(location, Files(location.root))


def load_at(location: Location, files: Files, only: Sequence[str] = ()) -> Taxonomy:
    """All that the taxonomy is made from is read through ``files``, which records it. ``only`` names tables."""

    def read(path: str) -> bytes:
        files.needs.ask("text", path)
        # To read it again raises the error that says why it cannot be read.
        return files.content(path).data or read_bytes(path)

    def make(tables: Mapping[str, object]) -> Taxonomy:
        return taxonomy_from({name: tables[name] for name in tables if name in only or not only}, files)

    return load(location, all_table_names(), read, make)


@contextlib.contextmanager
def reading_project(root: str, *, use_cache: bool) -> Iterator[Files]:
    """Yield the files for a taxonomy and its features. What they work out from other files is kept between runs."""
    files = Files(root)
    if not use_cache:
        yield files
        return
    from .._source.cache import Cache

    cache = files.cache = Cache(files, root, warns=False)
    try:
        yield files
    finally:
        cache.save()


def evidence_rules(taxonomy: Taxonomy) -> EvidenceRules | None:
    if len(taxonomy.extensions) == len(taxonomy.all_sources):
        return None
    from .._evidence.taxonomy import rules_of

    return rules_of(taxonomy)


def job_selector(reader: PythonReader) -> JobSelector | None:
    if not reader.taxonomy.has_jobs:
        return None
    from .._jobs.selector import JobSelector
    from .._jobs.taxonomy import source_of

    return JobSelector(reader, source_of(reader.taxonomy).jobs)


def job_commands(taxonomy: Taxonomy) -> dict[str, list[JobCommand]]:
    """Return each job's commands, for a snapshot."""
    if not taxonomy.has_jobs:
        return {}
    from .._jobs.catalogue import as_written
    from .._jobs.taxonomy import source_of

    return {name: as_written(selections) for name, selections in source_of(taxonomy).jobs.selections.items()}
