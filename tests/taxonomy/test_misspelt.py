"""A table under a misspelt name."""

import pytest

from flake8_e2e_coverage import TaxonomyError, load_taxonomy

VALUES = 'ALLOWED_VALUES = {"arch": ["moe"]}\n'


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("REQUIRED_DIM", "REQUIRED_DIMS"),
        ("REQUIERD_DIMS", "REQUIRED_DIMS"),
        ("required_dims", "REQUIRED_DIMS"),
        ("REQUIRED_DIMENSIONS", "REQUIRED_DIMS"),
        ("MULTIVALUE_DIM", "MULTI_VALUE_DIMS"),
        ("DIMS_LABEL", "DIM_LABELS"),
        ("NAME_PATTERN", "NAME_PATTERNS"),
    ],
)
def test_a_slip_is_refused(scratch, name, table):
    scratch.write("taxonomy.py", f"{VALUES}{name} = []")
    with pytest.raises(TaxonomyError, match=f"taxonomy.py: .*{name};.* {table},"):
        load_taxonomy("taxonomy", scratch.root)


def test_a_slip_in_a_class_that_holds_the_tables(scratch):
    scratch.write("taxonomy.py", f"class Tables:\n    {VALUES}    REQUIRED_DIM = []")
    with pytest.raises(TaxonomyError, match="REQUIRED_DIMS"):
        load_taxonomy("taxonomy:Tables", scratch.root)


@pytest.mark.parametrize(
    "source",
    [
        "MARKERS = REQUIRED = REQUIRE = PROBE = JOBS = CI_LABELS = REQUIRED_LIBS = _REQUIRED_DIMS = []",
        "REQUIRED_DIM = REQUIRED_DIMS = []",
        "REQUIRED_DIM = 'arch'\nDIM_ORDER = [REQUIRED_DIM]",
        "def required_dims(): ...",
        "from neighbour import *",
    ],
)
def test_other_names_are_the_modules_own(scratch, source):
    scratch.write("neighbour.py", "NAME_PATTERN = 'x'\ndef pattern(): return NAME_PATTERN")
    scratch.write("taxonomy.py", VALUES + source)
    assert list(load_taxonomy("taxonomy", scratch.root).dimensions) == ["arch"]
