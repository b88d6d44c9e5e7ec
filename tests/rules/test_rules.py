import pytest
from reading import assert_annotated, read
from support import TAXONOMY


def found(project, arguments):
    findings = read(project, f"@cover({arguments})\ndef test_a(): ...").findings
    return [f"{finding.code} {finding.message}" for finding in findings]


@pytest.mark.parametrize(
    ("value", "hint"),
    [
        ("peft", "it is now called 'lora'"),
        ("PEFT", "it is now called 'lora'"),
        ("medusa", "it is retired, so remove it"),
        ("Multi-LoRA", "write 'multi_lora'"),
        ("multi lora", "write 'multi_lora'"),
        ("tp", "it belongs to parallel"),
        ("mpt", "did you mean 'mtp'?"),
        ("eagle", "did you mean 'eagle3'?"),
        ("a/b", "add it to the taxonomy, or use one of lora, multi_lora, mtp, eagle3"),
    ],
)
def test_the_best_hint_for_a_value(project, value, hint):
    assert found(project, f"arch='', feature={value!r}") == [f"COV003 {value!r} is not a value of feature; {hint}"]


def test_a_sign_or_a_gap_between_digits_is_no_mere_spelling(project):
    project.configure("ALLOWED_VALUES = {'cards': [2, 'v10', 'v1-1']}")
    findings = read(project, "\n".join(f"cover(cards={text!r})" for text in ("-2", "v1_0", "V1_1"))).findings
    assert [finding.fix and finding.fix.text for finding in findings] == [None, None, "v1-1"]


def test_an_escaped_or_joined_list_is_rewritten_whole(project):
    findings = read(project, "cover(feature='lora\\tmtp')\ncover(feature=\"lora;\" 'mtp')").findings
    assert [finding.fix.text for finding in findings] == ["'lora,mtp'", '"lora,mtp"']


def test_a_long_list_of_values_is_shortened(project):
    project.configure("ALLOWED_VALUES = {'arch': list(range(500))}")
    assert found(project, "arch='moe'")[0].endswith("use one of 0, 1, 2, 3, 4, 5 and 494 more")


@pytest.mark.parametrize(
    ("value", "clean"),
    [
        *((f"'lora{separator}mtp'", "lora,mtp") for separator in (*";|+/ ，、", "\\t", " ; ", ",,", ",lora,")),
        ("'lora, mtp,'", "lora, mtp"),
        ("';lora'", "lora"),
        ("','", ""),
        ("('lora', 'mtp', 'lora')", "lora,mtp"),
        ("{'lora'}", "lora"),
        ("[]", ""),
    ],
)
def test_a_malformed_list_is_one_finding_and_still_counts(project, value, clean):
    (finding,) = found(project, f"arch='', feature={value}")
    assert finding.startswith("COV004") and finding.endswith(f"write {clean!r}")
    assert ",".join(read(project).cases[0].values.get("feature", ())) == clean.replace(" ", "")


def test_a_value_may_hold_a_separator(project):
    project.configure(
        "ALLOWED_VALUES = {'arch': ['a/b', 'a', 'b', 'c d'], 'n': None}\nMULTI_VALUE_DIMS = ['arch', 'n']"
    )
    assert found(project, "arch='a/b,c d', n='x/y z'") == []
    assert [each[:6] for each in found(project, "arch='A/B'")] == ["COV003"]
    assert found(project, "arch='c d; a'")[0].endswith("write 'c d,a'")
    assert [each[:6] for each in found(project, "n='x,,x'")] == ["COV004"]


def test_values(project):
    source = """
    @cover(arch=" moe ", feature="", note="any, thing;")
    @cover(arch="moe", note=os.name)
    @cover(arch="dense,moe")  # => COV005 moe
    @cover(arch="moe,MOE")  # => COV003 MOE
    @cover(arch="moe,meo")  # => COV003 meo
    @cover(arch="moe", feature="zz,zz")  # => COV003 zz; COV004
    @cover(arch="moe,moe")  # => COV004 moe")
    @cover(arch=["dense", "moe"])  # => COV004 [; COV005 moe
    @cover(arch="moe", note=["a", "b"])  # => COV004 [; COV005 b"
    @cover(arch="moe", feature="lora mpt")  # => COV004; COV003 mpt
    @cover(arch=True)  # => COV003 True
    @cover(arch=None, feature={}, parallel=b"TP")  # => COV006 None; COV006 {; COV006 b"
    @cover(arch=[None, [], os.name])  # => COV004 [; COV006 None; COV006 []; COV007 os
    def test_a(): ...
    """
    assert_annotated(project, source)


def test_keywords(project):
    project.configure(TAXONOMY + "REQUIRED_DIMS = {'arch', 'feature'}\nDIM_SOURCES = {'parallel': 'mark'}")
    assert found(project, "") == [
        'COV001 e2e_coverage lacks arch, feature; add them, as arch="" where it does not apply'
    ]
    assert found(project, "arch='', features=''") == [
        "COV002 'features' is not a dimension of e2e_coverage; did you mean 'feature'?"
    ]
    assert [each[:6] for each in found(project, "arch='', arches=''")] == ["COV001", "COV002"]
    assert found(project, "arch='', feature='', parallel='TP'")[0].endswith("use one of the marks TP, EP")
    assert [each[:6] for each in found(project, "**os.environ")] == ["COV007"]
    assert [each[:6] for each in found(project, "'moe'")] == ["COV006"]


def test_misuse(project):
    project.write("pytest.ini", "[pytest]\nmarkers =\n  e2e_coverages(x): another mark")
    source = """
    @cover(arch="moe")  # => COV006 cover
    @pytest.fixture
    def test_rows(): ...
    @cover()  # => COV006 cover; COV001 cover
    def run(): ...
    @cover  # => COV006 cover
    @pytest.mark.e2e_covreage(arch="meo")  # => COV006 pytest
    @pytest.mark.E2E_coverage()  # => COV006 pytest
    @pytest.mark.e2e_cover(arch="meo")
    @pytest.mark.e2e_coverages()
    def test_a(): ...
    @cover(arch="moe")
    def renamed(): ...
    class TestB:
        test_b = staticmethod(
            renamed)
    @cover(arch="moe")
    def forced(): ...
    forced.__test__ = True
    @cover(arch="moe")
    class Base(unittest.TestCase):
        @cover(arch="moe")
        def runTest(self): ...
    """
    assert_annotated(project, source)


def test_one_mistake_gets_one_finding(project):
    project.configure(TAXONOMY + "REQUIRES = {'arch=moe': ['parallel']}\nIMPLIES = {'feature=mtp': 'parallel=TP'}")
    source = """
    @pytest.mark.e2e_coverge(arch="moe")  # => COV006
    def test_misspelt_marker(): ...
    @cover(arch="moe", parallel="XP")  # => COV003
    def test_unknown_value(): ...
    @cover(arch="moe", feature="mpt")  # => COV003
    def test_unknown_value_that_would_imply(): ...
    @cover(arch="moe", paralel="TP")  # => COV002
    def test_unknown_keyword(): ...
    @cover(arch="moe", parallel=os.name)  # => COV007
    def test_unreadable(): ...
    @cover(arch="moe", feature="mtp")
    def test_implied(): ...
    @cover(arch="moe")
    def test_unmet(): ...  # => COV008
    """
    assert_annotated(project, source, require=["tests"])


def test_implied_values_and_invalid_combos_cause_no_finding(project):
    extra = "IMPLIES = {'feature=mtp': 'arch=moe'}\nINVALID_COMBOS = [{'arch': 'dense', 'feature': 'mtp'}]"
    assert found(project.configure(TAXONOMY + extra), "arch='dense', feature='mtp'") == []
    assert read(project).cases[0].values["arch"] == ("dense", "moe")


@pytest.mark.parametrize("marker", ["covers", "cv"])
def test_another_name_for_the_marker(project, marker):
    project.configure(TAXONOMY + f"MARKER = {marker!r}")
    source = f"""
    alias = pytest.mark.{marker}(arch="meo")  # => COV003
    @pytest.mark.{marker}x()  # => COV006
    @cover(arch="meo")
    def test_a(): ...
    """
    assert_annotated(project, source)
