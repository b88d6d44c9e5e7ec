import pytest
from engine import generate
from tests.marks import DENSE, MOE, covers

PROMPT = "Count to ten:"


@pytest.mark.e2e_model(DENSE)
@covers("dense", "lora", parallel="TP")
def test_sharded_adapter():
    assert generate(DENSE, PROMPT, adapter="sql", tensor=4) == generate(DENSE, PROMPT, adapter="sql")


@pytest.mark.e2e_model(MOE)
@pytest.mark.parametrize(
    "precision",
    [
        pytest.param("BF16", marks=covers("moe", "", "BF16", parallel="TP,EP")),
        pytest.param("FP8", marks=covers("moe", "mtp", "FP8", parallel="EP")),
    ],
)
def test_experts(precision):
    options = {"BF16": {"tensor": 2}, "FP8": {"draft": 2}}[precision]
    assert generate(MOE, PROMPT, precision=precision, experts=4, **options) == generate(MOE, PROMPT)
