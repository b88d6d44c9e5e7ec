import pytest

from flake8_e2e_coverage._model.declarations import Labels, Position, Written
from flake8_e2e_coverage._readers.cases import CaseBuilder
from flake8_e2e_coverage._taxonomy.validate import validate


@pytest.mark.parametrize(
    ("tags", "pairs", "uncertain"),
    [
        (["gpu"], [("tag", "gpu"), ("size", "big")], set()),
        (["-gpu", ""], [("size", "big")], set()),
        (["gup"], [("size", "big")], {"tag"}),
    ],
)
def test_a_target_claims_by_its_tags_and_its_name(tags, pairs, uncertain):
    values = {"tag": ["gpu"], "size": ["big"]}
    tables = {"ALLOWED_VALUES": values, "DIM_SOURCES": {"tag": "tag"}, "NAME_PATTERNS": [":(?P<size>[a-z]+)"]}
    builder = CaseBuilder(validate(tables))
    written = [Written("text", Position("BUILD", 1, 1), tag) for tag in tags]
    builder.add_labels(Labels("target", "//ops:big_test", tags=written))
    assert (builder.pairs, builder.uncertain_dimensions) == (pairs, uncertain)
