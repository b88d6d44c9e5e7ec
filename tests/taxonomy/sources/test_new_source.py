"""A source that the package has never heard of works everywhere, given one class and one row."""

import json

import pytest

from flake8_e2e_coverage._engine.features import taxonomy_from
from flake8_e2e_coverage._support.errors import TaxonomyError
from flake8_e2e_coverage._taxonomy.schema import Dimension
from flake8_e2e_coverage._taxonomy.sources import SOURCES
from flake8_e2e_coverage._taxonomy.sources.base import DimensionSource


class QueueSource(DimensionSource):
    """A queue takes the tests of its folder that have a certain mark and a certain architecture."""

    name = "queue"
    kinds = ("python",)
    tables = ("QUEUES",)

    def read_tables(self, draft):
        self.queues = dict(draft.entries("QUEUES"))
        if self.queues:
            draft.dimensions["queue"] = Dimension("queue", dict.fromkeys(self.queues, ""), self)

    def saved_tables(self):
        return {"QUEUES": self.queues}

    def validate(self, dimension, draft):
        if not self.queues:
            raise TaxonomyError(f"{dimension.name} needs QUEUES")

    def watched_marks(self):
        return [mark for _, mark, _ in self.queues.values()]

    def find_values(self, labels, found):
        marks = {mark.name for mark in labels.marks}
        for queue, (folder, mark, arch) in self.queues.items():
            if labels.id.startswith(folder) and mark in marks and ("arch", arch) in found.pairs:
                found.pairs.append(("queue", queue))

    def how_to_claim(self, selector, taxonomy):
        return f"a ticket ({self.choices(selector)})"

    def suggestion_lines(self, dimension, value):
        yield f"@pytest.mark.{self.queues[value][1]}"


TAXONOMY = """
ALLOWED_VALUES = {"arch": ["dense", "moe"]}
QUEUES = {"fast": ["tests/", "push", "dense"], "slow": ["tests/", "weekly", "moe"]}
REQUIRED_DIMS = {"queue"}
"""
TESTS = """
import pytest

@pytest.mark.e2e_coverage(arch="dense")
@pytest.mark.parametrize("size", [pytest.param(1, marks=pytest.mark.push)])
def test_queued(size): ...

@pytest.mark.e2e_coverage(arch="moe")
@pytest.mark.push
def test_stranded(): ...
"""


@pytest.fixture
def queued(scratch):
    scratch.configure(TAXONOMY, "e2e-coverage-require = tests").write("tests/test_a.py", TESTS)
    SOURCES.append(QueueSource)
    yield scratch
    SOURCES.remove(QueueSource)


def test_it_claims_from_the_id_the_marks_and_the_other_values(queued):
    tests = json.loads(queued.cli("list", "--format=json").out)["tests"]
    assert [test["values"] for test in tests] == [{"arch": ["dense"], "queue": ["fast"]}, {"arch": ["moe"]}]


def test_it_gives_the_advice_of_a_finding(queued):
    ((*_, code, message),) = queued.cli("check").findings
    assert (code, message) == ("COV009", "test_stranded is not classified; add a ticket (fast, slow) for queue")


def test_it_survives_a_snapshot_and_writes_its_suggestions(queued):
    queued.write("saved.json", queued.cli("list", "--format=json").out)
    result = queued.cli("gaps", "--from=snapshot", "saved.json", "--suggest")
    assert "queue=slow" in result.out and "@pytest.mark.weekly" in result.out


def test_it_is_known_to_validation(queued):
    with pytest.raises(TaxonomyError, match="did you mean 'queue'"):
        taxonomy_from({"ALLOWED_VALUES": {"lane": ["a"]}, "DIM_SOURCES": {"lane": "qeue"}})
    with pytest.raises(TaxonomyError, match="lane needs QUEUES"):
        taxonomy_from({"ALLOWED_VALUES": {"lane": ["a"]}, "DIM_SOURCES": {"lane": "queue"}})


@pytest.mark.parametrize(
    ("tables", "kinds", "reads_tags"),
    [
        ({}, ["python"], False),
        ({"DIM_SOURCES": {"a": "tag"}}, ["target"], True),
        ({"NAME_PATTERNS": ["no_group"]}, ["python", "target", "name"], False),
    ],
)
def test_the_sources_decide_what_a_taxonomy_can_label(tables, kinds, reads_tags):
    taxonomy = taxonomy_from({"ALLOWED_VALUES": {"a": ["x"]}, **tables})
    assert [kind for kind in ("python", "target", "name") if taxonomy.can_label(kind)] == kinds
    assert taxonomy.reads_tags == reads_tags


def test_only_the_probes_of_gate_dimensions_are_gates():
    probes = {"device": {"cuda": ["env.gpu", "env.cuda"], "rocm": "env.gpu"}, "arch": {"moe": "env.moe"}}
    values = {"device": ["cuda", "rocm"], "arch": ["moe"]}
    taxonomy = taxonomy_from({"ALLOWED_VALUES": values, "DIM_SOURCES": {"device": "gate"}, "PROBES": probes})
    assert taxonomy.gates == {"env.gpu": {("device", "cuda"), ("device", "rocm")}, "env.cuda": {("device", "cuda")}}
    assert taxonomy.gated_dimensions == {"device"}
