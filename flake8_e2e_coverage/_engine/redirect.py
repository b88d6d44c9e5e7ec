"""Running the base's taxonomy as if its checkout were the work tree."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec

from .._support.git import HOOK_VARIABLES
from .._support.paths import is_inside

# This program may itself be installed from the work tree.
_OURS = (__name__.partition(".")[0], "__main__")


@contextlib.contextmanager
def redirected(move: Callable[[str], str], checkout: str, folder: str) -> Iterator[None]:
    """Work in a folder of the checkout, with ``move`` applied to the paths in the environment and to imports."""
    environment, path, directory = dict(os.environ), sys.path[:], os.getcwd()
    finder = _MovingFinder(move)
    hidden = {name: sys.modules.pop(name) for name in _modules_from(lambda place: move(place) != place)}
    for name, value in environment.items():
        os.environ[name] = os.pathsep.join(map(move, value.split(os.pathsep)))
    for name in HOOK_VARIABLES:
        os.environ.pop(name, None)
    sys.path[:] = map(move, path)
    sys.meta_path.insert(0, finder)
    sys.path_importer_cache.clear()  # it remembers where a relative entry of sys.path led
    try:
        os.chdir(folder)
        yield
    finally:
        for name in _modules_from(lambda place: is_inside(place, checkout)):
            del sys.modules[name]
        os.chdir(directory)
        sys.meta_path.remove(finder)
        sys.path[:] = path
        sys.path_importer_cache.clear()
        os.environ.update(environment)
        sys.modules.update(hidden)


def _modules_from(is_wanted: Callable[[str], bool]) -> list[str]:
    names = []
    for name, module in list(sys.modules.items()):
        spec = getattr(module, "__spec__", None)
        if not spec or name.startswith(_OURS):
            continue
        # A namespace package has no file, and finds its folders through a parent that may have been unloaded.
        with contextlib.suppress(KeyError):
            if any(map(is_wanted, [spec.origin] if spec.origin else spec.submodule_search_locations or ())):
                names.append(name)
    return names


class _MovingFinder:
    """Moves what the other finders find. An editable install can have one of its own, which ignores ``sys.path``."""

    def __init__(self, move: Callable[[str], str]) -> None:
        self._move = move

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        specs = (finder.find_spec(name, path) for finder in sys.meta_path[sys.meta_path.index(self) + 1 :])
        spec = next(filter(None, specs), None)
        if not spec or not spec.origin or name.startswith(_OURS) or (file := self._move(spec.origin)) == spec.origin:
            return spec
        if not os.path.exists(file):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return importlib.util.spec_from_file_location(name, file)
