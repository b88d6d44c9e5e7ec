"""Plain marks, arguments, gates and names as sources of values."""

import pytest
from reading import POLICY, assert_annotated, claims, read


@pytest.fixture
def policy(project):
    project.write("hw/__init__.py", "from .probes import *")
    project.write("hw/env.py", "from hw.probes import has_cuda, has_rocm\nHAS_CUDA = has_cuda()")
    project.write("hw/probes.py", "import functools\n@functools.cache\ndef has_cuda(n=0): ...\ndef has_rocm(): ...")
    return project.configure(POLICY)


@pytest.mark.parametrize(
    ("arguments", "claim"),
    [
        ("not env.has_cuda(9)", "device=any,cuda"),
        ("condition=not hw.env.has_cuda()", "device=any,cuda"),
        ("not hw.has_cuda()", "device=any,cuda"),
        ("not env.HAS_CUDA", "device=any,cuda"),
        ("not pytest.importorskip('hw.env').has_cuda()", "device=any,cuda"),
        ("lacks_cuda()", "device=any,cuda"),
        ("not (env.has_cuda() and os.name)", "device=any,cuda"),
        ("os.name or not env.has_cuda()", "device=any,cuda"),
        ("not (env.has_cuda() and env.has_rocm())", "device=any,cuda,rocm"),
        ("not env.has_cuda() or not env.has_rocm()", "device=any,cuda,rocm"),
        ("env.has_cuda()", ""),
        ("not not env.has_cuda()", ""),
        ("not env.has_cuda", ""),
        ("not other.has_cuda()", ""),
        ("not (env.has_cuda() or env.has_rocm())", "?"),
        ("not env.has_cuda() and os.name", "?"),
        ("env.has_cuda() is False", "?"),
        ("'not env.has_cuda()'", "?"),
    ],
)
def test_gates(policy, arguments, claim):
    head = "import hw.env, other\nfrom hw import env\ndef lacks_cuda(): return not env.has_cuda()\n"
    source = f"{head}@pytest.mark.skipif({arguments}, reason='')\ndef test_a(): ..."
    assert claims(policy, source) == [f"test_a {claim}".strip()]


def test_a_probe_is_known_by_its_name_where_its_package_is_not_found(project):
    source = "from hw.env import has_rocm as ok\n@pytest.mark.skipif(not ok(), reason='')\ndef test_a(): ..."
    assert claims(project.configure(POLICY), source) == ["test_a device=any,rocm"]


def test_a_probe_reached_by_a_relative_import(project):
    project.configure(POLICY).write("hw/__init__.py", "")
    source = "from .env import has_rocm\n@pytest.mark.skipif(not has_rocm(), reason='')\ndef test_a(): ..."
    assert claims(project, source, "hw/test_a.py") == ["test_a device=any,rocm"]


def test_skipIf_is_no_gate(policy):
    source = """
    from hw.env import has_cuda
    @pytest.mark.gpu
    @pytest.mark.skipIf(not has_cuda(), reason="")
    def test_a(): ...  # => COV008
    """
    assert_annotated(policy, source)


def test_a_parameters_skipif_does_not_hide_the_modules(policy):
    source = """
    from hw.env import has_cuda
    pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not has_cuda(), reason="")]
    @pytest.mark.parametrize("n", [pytest.param(1, marks=pytest.mark.skipif(os.name, reason=""))])
    def test_a(n): ...
    """
    assert claims(policy, source) == ["test_a resource=gpu device=any,cuda"]


def test_the_marks_of_both_bases_add_up(policy):
    source = """
    @pytest.mark.model("small")
    class Small: ...
    class Late:
        pytestmark = [pytest.mark.nightly]
    class TestBoth(Small, Late):
        def test_two_cards(self): ...
    """
    assert claims(policy, source) == ["TestBoth::test_two_cards stage=nightly model=small cards=two"]


def test_findings(policy):
    policy.configure(POLICY + "REQUIRED_DIMS = {'stage', 'model'}")
    source = """
    pytestmark = pytest.mark.premerge
    @pytest.mark.model("small,large")  # => COV003 small
    def test_arguments_are_not_split(): ...
    @pytest.mark.model(*["small", "large"])
    @pytest.mark.nightly
    def test_crowded(): ...  # => COV005 def
    @pytest.mark.model("small")
    def test_six_cards(): ...  # => COV003 def
    @pytest.mark.model(os.name)
    def test_unreadable(): ...
    @pytest.mark.parametrize("n", [pytest.param(1, marks=pytest.mark.gpu), 2, 3])
    def test_two_faults(n): ...  # => COV008 def; COV009 def
    """
    assert_annotated(policy, source, require=["tests"])


def test_one_missing_mark_is_one_finding(policy):
    policy.configure(POLICY + "REQUIRED_DIMS = {'stage'}\nREQUIRES = {'cards=two': 'stage=nightly'}")
    assert_annotated(policy, "def test_two_cards(): ...  # => COV009", require=["tests"])
    assert_annotated(policy, "def test_two_cards(): ...  # => COV008")


def test_messages_name_what_would_satisfy_them(policy):
    policy.configure(POLICY + "REQUIRED_DIMS = {'stage', 'model', 'cards'}")
    source = """
    from hw.env import has_cuda
    @pytest.mark.gpu
    def test_a(): ...
    @pytest.mark.skipif(not has_cuda(), reason="")
    def test_b(): ...
    """
    ungated, unclassified, unmarked, _ = (f.message for f in read(policy, source, require=["tests"]).findings)
    assert ungated == (
        "test_a has resource=gpu but no device; "
        "add @pytest.mark.skipif(not hw.env.has_cuda(), reason=...) or a gate on hw.env.has_rocm()"
    )
    assert unmarked == "test_b has device=any but no resource=gpu; add @pytest.mark.gpu"
    assert unclassified == (
        "test_a is not classified; add one of the marks premerge, nightly for stage, "
        "and @pytest.mark.model(...) with small, large for model, and a part of its name (one, two) for cards"
    )
