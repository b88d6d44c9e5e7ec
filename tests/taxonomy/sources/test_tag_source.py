import pytest

from flake8_e2e_coverage._engine.features import taxonomy_from
from flake8_e2e_coverage._model.declarations import Labels, Position, Written
from flake8_e2e_coverage._taxonomy.items import FoundValues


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
    found = FoundValues(taxonomy_from(tables))
    written = [Written("text", Position("BUILD", 1, 1), tag) for tag in tags]
    found.add_labels(Labels("target", "//ops:big_test", tags=written))
    assert (found.pairs, found.uncertain_dimensions) == (pairs, uncertain)
