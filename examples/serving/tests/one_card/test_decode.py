import pytest
from engine import generate
from tests.marks import DENSE, MOE, VISION, covers

PROMPT = "The capital of Peru is"


@pytest.mark.e2e_model(DENSE)
@pytest.mark.e2e_coverage(arch="dense", feature="", precision="BF16")
def test_greedy():
    assert len(generate(DENSE, PROMPT, tokens=8)) == 8


@pytest.mark.e2e_model(DENSE)
@pytest.mark.parametrize(
    "precision", [pytest.param(name, marks=covers("dense", "prefix_cache", name)) for name in ("BF16", "FP8", "INT4")]
)
def test_cached_prefix(precision):
    assert generate(DENSE, PROMPT, precision=precision, cache=True) == generate(DENSE, PROMPT)


@pytest.mark.e2e_model(MOE)
@covers("moe", "mtp")
class TestSpeculation:
    def test_same_tokens(self):
        assert generate(MOE, PROMPT, draft=2) == generate(MOE, PROMPT)

    @covers("moe", "mtp,chunked_prefill")
    def test_after_a_long_prompt(self):
        assert generate(MOE, PROMPT * 500, draft=2, chunk=512) == generate(MOE, PROMPT * 500)


@pytest.mark.e2e_model(VISION)
@covers("vision", "chunked_prefill")
def test_image_in_chunks():
    assert generate(VISION, "<image>", chunk=64) == generate(VISION, "<image>")


@pytest.mark.skip(reason="the grammar compiler is being replaced")
@pytest.mark.e2e_model(DENSE)
@covers("dense", "guided_json")
def test_schema():
    assert generate(DENSE, PROMPT, schema={"type": "array"})
