import pytest


@pytest.mark.e2e_coverage(arch="moe", feature="lroa,mtp")
def test_adapter_with_draft(): ...
