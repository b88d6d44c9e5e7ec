"""From a setting to a ``Taxonomy``, or to a ``TaxonomyError`` with the cause."""

from __future__ import annotations

import os
from collections.abc import Iterable

from .._support.errors import TaxonomyError, UserError
from .._support.paths import display_path, read_bytes
from .._support.words import quote
from .execute import imported
from .locate import Location, locate
from .misspelt import refuse_misspelt_tables
from .schema import Taxonomy
from .validate import table_names, validate


def load_taxonomy(where: str, root: str | os.PathLike[str] = ".") -> Taxonomy:
    """Load the taxonomy that a setting names, searching upward from ``root``."""
    start = os.path.abspath(root)
    return load(find(os.fspath(where), [start], start))


def find(setting: str, starts: Iterable[str], fallback_root: str) -> Location:
    try:
        return locate(setting, starts, fallback_root)
    except TaxonomyError as error:
        raise TaxonomyError(f"taxonomy {setting[-200:]!r}: {error}") from None


def load(location: Location) -> Taxonomy:
    try:
        with imported(location) as (module, files):
            holder = _holder(module, location.attribute)
            tables = {name: getattr(holder, name) for name in table_names() if hasattr(holder, name)}
            refuse_misspelt_tables(holder, [name for name in table_names() if name not in tables], files.values())
            taxonomy = validate(tables)
    except KeyboardInterrupt:
        raise
    # SystemExit would hang flake8's workers, or end the run as a pass.
    except BaseException as error:
        raise TaxonomyError(f"taxonomy {display_path(location.file)}: {_cause(error, location)}") from None
    taxonomy.root, taxonomy.files = location.root, files
    return taxonomy


def _holder(module: object, attribute: str) -> object:
    """Return what has the tables: the module, or the object in it that the setting names after a colon."""
    holder = module
    for name in filter(None, attribute.split(".")):
        if not hasattr(holder, name):
            raise TaxonomyError(f"it has no attribute {quote(attribute)}")
        holder = getattr(holder, name)
    return holder


def is_current(taxonomy: Taxonomy) -> bool:
    """Tell whether its files are as they were. Times and sizes can stay the same through an edit."""
    try:
        return all(read_bytes(file) == content for file, content in taxonomy.files.items())
    except UserError:
        return False


def describe(error: BaseException) -> str:
    """Put an exception from users' code in one line."""
    if isinstance(error, SystemExit):
        return f"sys.exit({error.code!r}) was called"
    try:
        text = " ".join(str(error).split())
    except Exception:
        text = ""
    if not text:
        return type(error).__name__
    return f"{type(error).__name__}: {text}"


def _cause(error: BaseException, location: Location) -> str:
    if isinstance(error, UserError):
        return str(error)
    line = ""
    trace = error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == location.file:
            line = f"line {trace.tb_lineno}: "
        trace = trace.tb_next
    return line + describe(error)
