import pytest


def test_config(): ...


@pytest.mark.e2e_coverage(feature="lora")
def test_merge(): ...
