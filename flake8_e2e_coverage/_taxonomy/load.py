"""Loading a taxonomy: running its source without leaving a trace in the process, and reading its tables."""

from __future__ import annotations

import ast
import contextlib
import importlib
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from .._support.errors import TaxonomyError, UserError
from .._support.paths import display_path, is_inside
from .._support.typos import misspells_table
from .._support.words import quote
from .locate import Location, locate, source_file
from .schema import Taxonomy


def find(setting: str, starts: Iterable[str], fallback_root: str) -> Location:
    try:
        return locate(setting, starts, fallback_root)
    except TaxonomyError as error:
        raise TaxonomyError(f"taxonomy {setting[-200:]!r}: {error}") from None


def load(
    location: Location,
    names: Collection[str],
    read: Callable[[str], bytes],
    validate: Callable[[Mapping[str, object]], Taxonomy],
) -> Taxonomy:
    """Run a taxonomy, and validate the tables that it has among ``names``. ``read`` gives each module's source."""
    try:
        with _imported(location, read) as (module, sources):
            holder = _holder(module, location.attribute)
            tables = {name: getattr(holder, name) for name in names if hasattr(holder, name)}
            # What `diff` prints is pasted at the end of the file, even if a class or an object has the tables.
            if holder is not module and hasattr(module, "ACCEPTED_GAPS"):
                tables["ACCEPTED_GAPS"] = {**tables.get("ACCEPTED_GAPS", {}), **module.ACCEPTED_GAPS}
            _refuse_misspelt_tables(holder, [name for name in names if name not in tables], sources)
            taxonomy = validate(tables)
    except KeyboardInterrupt:
        raise
    # SystemExit would hang flake8's workers, or end the run as a pass.
    except BaseException as error:
        raise TaxonomyError(f"taxonomy {display_path(location.file)}: {_cause(error, location)}") from None
    taxonomy.root, taxonomy.file = location.root, location.file
    return taxonomy


def _holder(module: object, attribute: str) -> object:
    """Return what has the tables: the module, or the object in it that the setting names after a colon."""
    holder = module
    for name in [part for part in attribute.split(".") if part]:
        if not hasattr(holder, name):
            raise TaxonomyError(f"it has no attribute {quote(attribute)}")
        holder = getattr(holder, name)
    return holder


def describe(error: BaseException) -> str:
    """Put an exception from users' code in one line."""
    if isinstance(error, SystemExit):
        return f"sys.exit({error.code!r}) was called"
    try:
        text = " ".join(str(error).split())
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _cause(error: BaseException, location: Location) -> str:
    if isinstance(error, UserError):
        return str(error)
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == location.file]
    return f"line {lines[-1]}: {describe(error)}" if lines else describe(error)


def _refuse_misspelt_tables(holder: object, absent: Collection[str], sources: Collection[bytes]) -> None:
    """Refuse a name such as ``REQUIRED_DIM``, which would silently turn a check off.

    ``holder`` is the module or object that has the tables, and ``sources`` the code that ran to make it.
    """
    # A name of one word is too near to ordinary ones: MARKERS is no slip for MARKER.
    tables = [table for table in absent if "_" in table]
    for name in dir(holder):
        for table in tables:
            if name.startswith("_") or not misspells_table(name, table):
                continue
            value = getattr(holder, name)
            if not callable(value) and not isinstance(value, ModuleType) and not _is_read(name, sources):
                advice = f"if you mean {table}, rename it; if it is your own, start it with an underscore"
                raise TaxonomyError(f"nothing reads {name}; {advice}")


def _is_read(name: str, sources: Iterable[bytes]) -> bool:
    for source in sources:
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Name(id=used, ctx=ast.Load()) | ast.Attribute(attr=used, ctx=ast.Load()) if used == name:
                    return True
    return False


class _Importer:
    """Imports the taxonomy and its neighbours from source, since a .pyc can hide an edit."""

    def __init__(self, location: Location, read: Callable[[str], bytes]) -> None:
        self.location = location
        self._read = read
        self.folders = list(dict.fromkeys([location.root, location.base, os.path.dirname(location.file)]))
        self.top_level_names = {location.module.partition(".")[0]}
        self.sources: list[bytes] = []
        # The folder of each package that merely leads to the taxonomy.
        self.parents: dict[str, str] = {}
        name, folder = location.module, location.file.removesuffix(os.sep + "__init__.py")
        while name := name.rpartition(".")[0]:
            folder = self.parents[name] = os.path.dirname(folder)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name == self.location.module:
            return self._spec(name, self.location.file)
        if name in self.parents:
            return self._spec(name, os.path.join(self.parents[name], "__init__.py"))
        top, _, _ = name.partition(".")
        if path is None and top in sys.stdlib_module_names:
            return None
        if path is not None and top not in self.top_level_names:  # a submodule of an installed package
            return None
        file = self._find_file(name, path)
        if file is None:
            return None
        self.top_level_names.add(top)
        return self._spec(name, file)

    def _find_file(self, name: str, path: Sequence[str] | None) -> str | None:
        stems = [os.path.join(folder, name.rpartition(".")[2]) for folder in path or self.folders]
        for stem in stems:
            if file := source_file(stem):
                return file
        # A folder with no __init__.py is a package only if nothing installed has its name.
        if PathFinder.find_spec(name, path) is None:
            for stem in stems:
                if os.path.isdir(stem):
                    return os.path.join(stem, "__init__.py")
        return None

    def _spec(self, name: str, file: str) -> ModuleSpec:
        spec = ModuleSpec(name, self, origin=file)  # type: ignore[arg-type]
        spec.has_location = True
        if os.path.basename(file) == "__init__.py":
            spec.submodule_search_locations = [os.path.dirname(file)]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ not in self.parents:
            self._run(module)
            return

        def run_when_needed(name: str) -> object:
            """A parent's __init__.py runs only if the taxonomy wants a name from it."""
            stem = os.path.join(self.parents[module.__name__], name)
            if (name.startswith("__") and name != "__all__") or os.path.isfile(stem + ".py") or os.path.isdir(stem):
                raise AttributeError(name)
            del vars(module)["__getattr__"]
            self._run(module)
            return getattr(module, name)

        vars(module)["__getattr__"] = run_when_needed

    def _run(self, module: ModuleType) -> None:
        file = str(module.__file__)
        if os.path.exists(file):
            self.sources.append(self._read(file))
            exec(compile(self.sources[-1], file, "exec", dont_inherit=True), vars(module))

    def owns(self, name: str, module: object) -> bool:
        """Tell whether a module is the project's, and so must be unloaded for a later edit to show."""
        file = getattr(module, "__file__", None) or ""
        in_project = is_inside(file, self.location.root) and "-packages" not in file and file.endswith(".py")
        return name.partition(".")[0] in self.top_level_names or (in_project and not is_inside(file, sys.base_prefix))


@contextlib.contextmanager
def _imported(location: Location, read: Callable[[str], bytes]) -> Iterator[tuple[ModuleType, list[bytes]]]:
    """Import the taxonomy for the length of a block. Yield its module, and the content of each file that ran."""
    importer = _Importer(location, read)
    before = dict(sys.modules)
    path, directory = sys.path[:], os.getcwd()
    # Another package of the same name, such as an installed `tests`, must not answer for ours.
    hidden = {name: sys.modules.pop(name) for name in before if name.partition(".")[0] in importer.top_level_names}
    sys.meta_path.insert(0, importer)
    try:
        with silenced():
            yield importlib.import_module(location.module), importer.sources
    finally:
        sys.meta_path.remove(importer)
        sys.path[:] = path
        os.chdir(directory)
        for name, module in list(sys.modules.items()):
            if before.get(name) is not module and importer.owns(name, module):
                del sys.modules[name]
        sys.modules.update(hidden)


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Keep users' code away from standard input and output, which belong to the host."""
    streams = sys.stdin, sys.stdout
    with open(os.devnull, "r+", encoding="utf-8", errors="replace") as null, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # Child processes and C code write to the descriptor, not to sys.stdout.
        descriptor = os.dup(1)
        if sys.__stdout__:
            sys.__stdout__.flush()
        os.dup2(null.fileno(), 1)
        sys.stdin = sys.stdout = null
        try:
            yield
        finally:
            sys.stdin, sys.stdout = streams
            if sys.__stdout__:
                sys.__stdout__.flush()
            os.dup2(descriptor, 1)
            os.close(descriptor)
