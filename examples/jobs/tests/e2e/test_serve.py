import pytest


def test_boot(): ...


@pytest.mark.nightly
@pytest.mark.cards(count=2)
@pytest.mark.e2e_coverage(feature="lora")
def test_adapter(): ...


# No job has four cards.
@pytest.mark.nightly
@pytest.mark.cards(count=4)
@pytest.mark.e2e_coverage(feature="mtp")
def test_draft(): ...


@pytest.mark.skip(reason="the driver cannot pin host memory")
@pytest.mark.e2e_coverage(feature="offload")
def test_offload(): ...
