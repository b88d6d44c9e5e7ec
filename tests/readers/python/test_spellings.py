"""Every way of writing a marker is checked, and each mistake is reported once, where it can be mended."""

import pytest
from reading import assert_annotated, claims, read

SOURCES = {
    "imports": """
        import pytest as pt
        from pytest import mark as m
        from pytest import *
        @pt.mark.e2e_coverage(arch="meo")  # => COV003 meo
        @m.e2e_coverage(arch="meo")  # => COV003 meo
        @mark.e2e_coverage.with_args(arch="meo")  # => COV003 meo
        @getattr(m, "e2e_coverage")(arch="meo")  # => COV003 meo
        @getattr(mark, "e2e" + "_coverage")(arch="meo")  # => COV003 meo
        def test_a(): ...
    """,
    "guarded import": """
        try:
            import pytest as pt
        except ImportError:
            pt = None
        @pt.mark.e2e_coverage(arch="meo")  # => COV003 meo
        def test_a(): ...
    """,
    "pytest rebound to something else": """
        import nose as pytest
        @pytest.mark.e2e_coverage(arch="meo")
        def test_a(): ...
        def test_b(pytest):
            pytest.mark.e2e_coverage(arch="meo")
    """,
    "aliases": """
        partial = cover(feature="lroa")  # => COV003 lroa
        unused = cover(owner="me")  # => COV002 owner
        TABLE = {"a": cover(arch="meo")}  # => COV003 meo
        @partial(arch="moe")
        def test_a(): ...
        @partial  # => COV001 partial
        def test_b(): ...
        @partial.with_args(arch="moe", feature="mtp")
        def test_c(): ...
    """,
    "pytestmark": """
        bare = cover()
        pytestmark = [pytest.mark.slow, bare] + [*[bare]]  # => COV001 bare]; COV001 bare]]
        pytestmark.append(bare)  # => COV001 bare
        if os.name:
            pytestmark += [bare if os.sep else cover(arch="meo")]  # => COV001 bare; COV003 meo
        class TestA:
            pytestmark = cover  # => COV006 cover
    """,
    "parameters": """
        def case(size, arch="dnese", **more):  # => COV003 dnese
            return pytest.param(size, marks=cover(arch=arch, **more))
        def bare(**keywords):
            return pytest.param(1, marks=[cover(**keywords)])
        ROWS = [pytest.param(x, marks=cover(arch="meo")) for x in os.listdir()]  # => COV003 meo
        @pytest.mark.parametrize(argnames="n", argvalues=[
            case(1),
            case(2, "meo"),  # => COV003 meo
            case(3, "moe", feature="lroa"),  # => COV003 lroa
            bare(feature="lora"),  # => COV001 bare
            pytest.param(4, **{"marks": cover()}),  # => COV001
        ])
        def test_a(n): ...
    """,
    "helpers": """
        BASE = {"arch": "moe"}
        def covering(feature, *more, parallel="TP", **changes):
            '''A docstring.'''
            keywords = {**BASE, "feature": ",".join([feature, *more]), "parallel": parallel}
            keywords.update(changes)
            return cover(**keywords)
        @functools.cache
        def wrong():
            return cover(arch="meo")  # => COV003 meo
        def never_called(arch):
            return cover(arch=arch, feature="lroa")  # => COV003 lroa
        @covering("lora", "mtp")
        @covering("lora", "mpt")  # => COV003 covering
        @covering("lora", arch="meo")  # => COV003 meo
        @covering("lora", owner="me")  # => COV002 owner
        @covering("lora", arch=os.name)  # => COV007 os.name
        @covering(os.name)  # => COV007 covering
        @wrong()
        @wrong()
        def test_a(): ...
    """,
    "calls that python would refuse": """
        def covering(arch, /, feature):
            return cover(arch=arch, feature=feature)
        @covering("meo")
        @covering("meo", "", "")
        @covering("meo", "", feature="")
        @covering("meo", "", other="")
        def test_a(): ...
    """,
    "choices that a call or a round settles": """
        def covering(arch, feature=None, *, flags=()):
            text = "" if feature is None else feature if isinstance(feature, (str, int)) else ",".join(feature)
            return cover(arch=arch if not flags else "meo", feature=text)  # => COV003 meo
        ROWS = [cover(arch=a, feature=f) if f else cover(arch=a) for a, f in [("moe", None), ("dense", "lora")]]
        ROWS += [pytest.param(a, marks=cover(arch=a) if a != "base" else ()) for a in ("moe", "base")]
        ROWS += [cover(arch=a) for a, n in [("moe", 1), ("x", 8)] if n < 8 and (a, n) != ("y", 1)]
        ROWS += [cover(arch=a, feature="lroa") for a in ("moe", "x_1") if not a.startswith("x")]  # => COV003 lroa
        @covering("moe")
        @covering("moe", ["lora", "mtp"])
        @covering("moe", "lroa")  # => COV003 lroa
        @cover(arch="moe", **({"feature": "lroa"} if os.name else {}))  # => COV003 lroa
        def test_a(): ...
    """,
    "other kinds of helper": """
        class Marks:
            @classmethod
            def of(cls, **keywords):
                return cover(arch=keywords.get("arch", "moe"), feature=keywords.get("feature") or "")
        moe = functools.partial(cover, arch="moe")
        @Marks.of()
        @Marks.of(arch="meo")  # => COV003 meo
        @moe(feature="lroa")  # => COV003 lroa
        def test_a(): ...
    """,
    "compose": """
        from tools import compose as both
        @compose(pytest.mark.slow, cover())  # => COV001 cover
        @both(cover(arch="meo"))  # => COV003 meo
        def test_a(): ...
    """,
    "applied by a call": """
        def plain(): ...
        test_a = cover(feature="lroa")(plain)  # => COV001 cover; COV003 lroa
        def wrapper(function):
            return cover(arch="meo")(function)  # => COV003 meo
        def factory(arch):
            @cover(arch=arch, feature="lroa")  # => COV003 lroa
            def made(): ...
            return made
    """,
    "add_marker": """
        def pytest_collection_modifyitems(items):
            for item in items:
                late = cover(feature="lora")
                item.add_marker(late)  # => COV001 late
        def test_a(request, arch):
            if arch:
                request.applymarker(marker=cover(arch=arch))  # => COV007 arch)
    """,
    "dicts": """
        BASE = {"arhc": "moe"}  # => COV002 arhc
        ONE, OTHER = dict(arch="moe"), dict(arch="meo")  # => COV003 meo
        @cover(**BASE)
        @cover(**BASE)
        @cover(**(ONE if os.name else OTHER))
        @cover(**{"feature": "lroa", **os.environ})  # => COV003 lroa; COV007 os.environ
        @cover(arch="moe", **ONE)  # => COV006 **ONE
        def test_a(): ...
    """,
    "positions": '''
        class Arch(enum.Enum):
            MOE = "meo"  # => COV003 meo
        @cover(note="混合", arch=r"meo")  # => COV003 meo
        @cover(arch="m\\x65o")  # => COV003 "m
        @cover(arch="m" "eo")  # => COV003 "m
        @cover(arch=Arch.MOE)
        @cover(arch="moe", feature="""lora,
            mpt""")  # => COV003 mpt
        def test_a(): ...
        \f
        x = "\u2028"; y = cover(arch="meo")  # => COV003 meo
    ''',
}


@pytest.mark.parametrize("name", SOURCES)
def test_in_one_file(project, name):
    assert_annotated(project, SOURCES[name])


def test_another_file_is_checked_there_and_what_a_use_adds_at_the_use(project):
    helpers = """
    STALE = "sparse"
    KEYWORDS = {"arch": STALE, "owner": ""}
    class Arch(enum.Enum):
        OLD = "sparse"
    wrong = cover(arch="meo")  # => COV003 meo
    misspelt = pytest.mark.e2e_coverge  # => COV006 pytest
    partial = cover(feature="lora")
    ROWS = [pytest.param(1, marks=partial)]  # => COV001 partial
    def covering(arch="dnese", suffix=""):  # => COV003 dnese
        return cover(arch=arch, feature="lora" + suffix, parallel="XP")  # => COV003 XP
    """
    assert_annotated(project, helpers, "support/marks.py")
    source = """
    from support.marks import *
    from support import marks
    @wrong
    @misspelt(arch="moe")
    @partial  # => COV001 partial
    @partial(arch="meo")  # => COV003 meo
    @cover(arch=marks.STALE)  # => COV003 marks
    @cover(arch=Arch.OLD)  # => COV003 Arch
    @cover(**KEYWORDS)  # => COV002 KEYWORDS; COV003 KEYWORDS
    @covering()
    @covering("meo")  # => COV003 meo
    @covering("moe", ",mpt")  # => COV003 covering
    @covering(STALE)  # => COV003 STALE
    @marks.pytest.mark.e2e_covrage()  # => COV006 marks
    @pytest.mark.parametrize("n", ROWS)
    def test_a(n): ...
    """
    assert_annotated(project, source)


def test_a_module_that_only_passes_an_imported_alias_on_is_checked(project):
    read(project, "def by_arch(arch): return cover(arch=arch)", "support/marks.py")
    project.write("support/__init__.py", "from .marks import by_arch, cover")
    project.write(
        "support/more.py",
        """
        from support import by_arch, cover as c
        one = c(owner="me")  # => COV002 owner
        two = by_arch("meo")  # => COV003 meo
        ROWS = [*(by_arch(x) for x in ["meo"])] + []  # => COV003 meo
        ROWS.append({1: by_arch("meo")})  # => COV003 meo
        def three():
            return c(team="us")  # => COV002 team
        """,
    )
    assert_annotated(project, None, "support/more.py")


LAYOUTS = {
    "beside the test": ({"tests/marks.py": "ARCH = 'moe'"}, "from marks import ARCH"),
    "src": ({"src/pkg/marks.py": "ARCH = 'moe'"}, "import pkg.marks as m; ARCH = m.ARCH"),
    "relative": ({"tests/__init__.py": "", "marks.py": "ARCH = 'moe'"}, "from ..marks import ARCH"),
    "package itself": ({"tests/__init__.py": "ARCH = 'moe'"}, "from . import ARCH"),
    "pythonpath": (
        {"pytest.ini": "[pytest]\npythonpath = lib", "lib/marks.py": "ARCH = 'moe'", "marks.py": "ARCH = 'dense'"},
        "from marks import ARCH",
    ),
    "own folder first": ({"tests/marks.py": "ARCH = 'moe'", "marks.py": "ARCH = 'dense'"}, "from marks import ARCH"),
    "conftest's folder before pythonpath": (
        {"tox.ini": "[pytest]\npythonpath = lib", "lib/m.py": "ARCH = ''", "conftest.py": "", "m.py": "ARCH = 'moe'"},
        "from m import ARCH",
    ),
    "the standard library's names": (
        {"tests/__init__.py": "", "tests/code.py": "ARCH = 'dense'", "code.py": "ARCH = 'moe'"},
        "from code import ARCH",
    ),
    "__all__": (
        {"a.py": "ARCH = 'moe'", "b.py": "__all__ = ['X']\nX = ARCH = 'dense'"},
        "from a import *\nfrom b import *",
    ),
    "later star": ({"a.py": "ARCH = 'moe'"}, "ARCH = 'dense'\nfrom a import *\nfrom nowhere import *"),
    "stars in a circle": ({"a.py": "from b import *", "b.py": "from a import *\nARCH = 'moe'"}, "from a import *"),
    "a name over its module": (
        {"pkg/__init__.py": "from .ARCH import ARCH", "pkg/ARCH.py": "ARCH = 'moe'"},
        "from pkg import ARCH",
    ),
    "a package that imports its submodule": (
        {"pkg/__init__.py": "from . import marks\nfrom .marks import ARCH", "pkg/marks.py": "ARCH = 'moe'"},
        "from pkg import marks; ARCH = marks.ARCH",
    ),
    "tried two ways": (
        {"tests/marks.py": "ARCH = 'moe'"},
        "try:\n from pkg.marks import ARCH\nexcept ImportError:\n from marks import ARCH",
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_modules_are_found_as_pytest_would(project, name):
    files, imports = LAYOUTS[name]
    for path, text in files.items():
        project.write(path, text)
    assert claims(project, imports + "\n@cover(arch=ARCH)\ndef test_a(): ...") == ["test_a arch=moe"]


@pytest.mark.parametrize(
    "text", ["from b import ARCH", "ARCH = (", "\0", "OTHER = 1", "from tests.test_a import ARCH", None], ids=repr
)
def test_a_circular_broken_or_missing_module_is_unreadable(project, text):
    project.write("b.py", "from a import ARCH")
    if text:
        project.write("a.py", text)
    assert_annotated(project, "from a import ARCH\n@cover(arch=ARCH)  # => COV007 ARCH\ndef test_a(): ...")


def test_a_compiled_submodule_brings_no_doubt(project):
    project.write("pkg/__init__.py", "from . import _C")
    source = "from pkg import _C\n@_C.jit\n@cover(arch='moe')\ndef test_a(): ..."
    assert claims(project, source) == ["test_a arch=moe"]
