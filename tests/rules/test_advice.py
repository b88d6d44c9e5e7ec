"""The advice in a message can be followed."""

import pytest
from support import marked


def message(project, source):
    project.write("test_a.py", source)
    ((*_, text),) = project.cli("check").findings
    return text


@pytest.mark.parametrize(
    ("written", "advice"),
    [
        ("spec", "did you mean 'spec_decode' or 'spec_prefill'?"),
        ("Quantization", "did you mean 'quant'?"),
        ("de", "add it to the taxonomy"),
    ],
)
def test_a_part_of_a_value(project, written, advice):
    project.configure('ALLOWED_VALUES = {"feature": ["lora", "quant", "spec_decode", "spec_prefill"]}')
    assert advice in message(project, marked(feature=written))


def test_a_job_in_the_marker(project):
    project.configure('ALLOWED_VALUES = {"arch": ["moe"]}\nCI_JOBS = {"ci": "pytest"}')
    assert "remove it and have the job's command select the test" in message(project, marked(job="ci"))


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("class TestA(unittest.TestCase):\n @classmethod\n @moe\n def setUpClass(cls): ...", "on the class"),
        ("class TestA:\n @moe\n def teardown_method(self): ...", "on the class"),
        ("@moe\ndef setup_module(): ...", "in pytestmark"),
    ],
)
def test_a_label_on_a_set_up(project, source, advice):
    head = "import unittest, pytest\nmoe = pytest.mark.e2e_coverage(arch='moe')\n"
    assert message(project, head + source).endswith(f"put the label {advice}")
