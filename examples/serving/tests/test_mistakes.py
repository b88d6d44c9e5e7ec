"""Each of these tests has a wrong label. pytest runs them all without a word."""

import pytest
from engine import generate


@pytest.mark.e2e_coverage(arch="moe", feature="lroa", precision="BF16")
def test_adapter():
    assert generate("moe", "Hi", adapter="sql")


@pytest.mark.e2e_coverage(arch="moe", feature="lora;mtp", precision="fp8")
def test_adapter_with_draft():
    assert generate("moe", "Hi", adapter="sql", draft=2)


@pytest.mark.e2e_coverage(arch="dense", feature="prefix_cache")
def test_cache():
    assert generate("dense", "Hi", cache=True)


def test_offload():
    assert generate("dense", "Hi", offload=True)
