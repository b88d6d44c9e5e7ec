"""Check the labels on tests against a taxonomy, without importing the tests.

PYTEST_DONT_REWRITE: pytest would otherwise warn in a process that has imported this package before it starts.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._engine.features import load_taxonomy
    from ._engine.lint import check_source
    from ._model.findings import Finding
    from ._support.errors import TaxonomyError
    from ._taxonomy.schema import Taxonomy

__all__ = ["Finding", "Taxonomy", "TaxonomyError", "check_source", "load_taxonomy"]

# Every flake8 and pytest run imports this package, so the names load on first use.
_MODULE_OF = {
    "Finding": "._model.findings",
    "Taxonomy": "._taxonomy.schema",
    "TaxonomyError": "._support.errors",
    "check_source": "._engine.lint",
    "load_taxonomy": "._engine.features",
}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name], __name__), name)
