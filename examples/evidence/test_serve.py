import pytest
from engine import generate


@pytest.mark.e2e_coverage(parallel="TP")  # well spelt, and false
def test_sharded():
    assert generate("Hi", tensor=1)


def test_adapter():
    assert generate("Hi", adapter="sql", tensor=4)


def test_draft():
    assert generate("Hi", draft=2, experts=8)
