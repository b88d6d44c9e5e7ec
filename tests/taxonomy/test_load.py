import os
import sys

import pytest

from flake8_e2e_coverage import Finding, Taxonomy, TaxonomyError, check_source, load_taxonomy

SMALL = "ALLOWED_VALUES = {'arch': ['dense', 'moe']}\n"


def values(where, root):
    return list(load_taxonomy(where, root).dimensions["arch"].values)


@pytest.mark.parametrize(
    ("file", "where"),
    [
        ("a/b/labels.py", "a.b.labels"),
        ("a/labels/__init__.py", "a.labels"),
        ("src/pkg/labels.py", "pkg.labels"),
        ("src/pkg/labels.py", "pkg/labels.py"),
        ("my labels/v1.0.py", "my labels\\v1.0.py"),
        ("a/labels/__init__.py", "a/labels/__init__.py"),
    ],
)
def test_the_root_is_the_folder_it_is_found_from(scratch, file, where):
    scratch.write(file, SMALL)
    start = scratch.write("src/deep/er/x", "").parent
    taxonomy = load_taxonomy(where, start)
    assert isinstance(taxonomy, Taxonomy) and taxonomy.root == str(scratch.root)


@pytest.mark.parametrize("where", ["labels:Outer.Inner", "labels.py:Outer.Inner"])
def test_an_attribute(scratch, where):
    scratch.write("labels.py", "class Outer:\n class Inner:\n  " + SMALL)
    assert values(where, scratch.root) == ["dense", "moe"]
    with pytest.raises(TaxonomyError, match=r"no attribute 'Outer\.Inner2'"):
        load_taxonomy(where + "2", scratch.root)


def test_an_absolute_path_takes_the_given_root(scratch, tmp_path):
    (tmp_path / "labels.py").write_text(SMALL)
    assert load_taxonomy(str(tmp_path / "labels.py"), scratch.root).root == str(scratch.root)
    with pytest.raises(TaxonomyError, match="no such file"):
        load_taxonomy(str(tmp_path / "other.py"))


@pytest.mark.parametrize("where", ["above", "above.py", "a..b", ".", "os.nothing", "sys"])
def test_the_search_stops_at_the_repository(scratch, tmp_path, where):
    (tmp_path / "above.py").write_text(SMALL)
    scratch.write(".git", "gitdir: elsewhere")
    with pytest.raises(TaxonomyError, match="not found"):
        load_taxonomy(where, scratch.root)


def test_installed_modules_and_entry_points(scratch, tmp_path, monkeypatch):
    site = tmp_path / "site"
    points = "[flake8_e2e_coverage.taxonomies]\nacme-labels = acme.labels:Labels\ndangling = gone\n"
    for name, text in {
        "single.py": SMALL,
        "acme/__init__.py": "import accelerator",
        "acme/labels.py": f"{SMALL}class Labels:\n ALLOWED_VALUES = {{'arch': ['own']}}",
        "acme-1.dist-info/METADATA": "Name: acme\nVersion: 1\n",
        "acme-1.dist-info/entry_points.txt": points,
    }.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text)
    monkeypatch.syspath_prepend(site)
    assert values("single", scratch.root) == values("acme.labels", scratch.root) == ["dense", "moe"]
    assert values("acme-labels", scratch.root) == ["own"]
    assert load_taxonomy("acme-labels", scratch.root).root == str(scratch.root)
    with pytest.raises(TaxonomyError, match="names gone"):
        load_taxonomy("dangling", scratch.root)


@pytest.mark.parametrize("where", ["pkg.sub.labels", "pkg/sub/labels.py"])
@pytest.mark.parametrize(
    "statement",
    [
        "from .base import MOE",
        "from . import base; MOE = base.MOE",
        "from pkg.sub.base import MOE",
        "from base import MOE",
        "from shared.names import MOE",
        "from . import MOE",
        "import os, sys; sys.path.append(os.path.dirname(__file__) + '/more'); from extra import MOE",
    ],
)
def test_neighbours_are_imported_afresh_and_leave_no_trace(scratch, where, statement):
    scratch.write("pkg/__init__.py", "import accelerator")
    scratch.write("pkg/sub/labels.py", statement + "\nALLOWED_VALUES = {'arch': [MOE]}")
    path, finders = sys.path[:], sys.meta_path[:]
    for value in "one", "three":
        for name in "pkg/sub/base.py", "pkg/sub/__init__.py", "shared/names.py", "pkg/sub/more/extra.py":
            scratch.write(name, f"MOE = {value!r}")
        assert values(where, scratch.root) == [value]
    assert (sys.path, sys.meta_path) == (path, finders)
    assert not {"pkg", "base", "shared", "extra"} & sys.modules.keys()


def test_a_module_of_the_same_name_is_put_back(scratch):
    before = sys.modules["support"]
    scratch.write("support/labels.py", SMALL)
    assert values("support.labels", scratch.root) and sys.modules["support"] is before


def test_it_cannot_print_read_or_wander(scratch, capfd):
    noise = "import os, sys\nprint(1); os.write(1, b'2'); os.system('echo 3'); sys.stdin.read(); os.chdir('/')\n"
    scratch.write("labels.py", noise + SMALL + "def taxonomy_from(): raise SystemExit")
    directory = os.getcwd()
    assert values("labels", scratch.root)
    assert (capfd.readouterr().out, os.getcwd()) == ("", directory)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("\nimport torch_npu", "line 2: ModuleNotFoundError: No module named 'torch_npu'"),
        ("raise SystemExit(0)", "sys.exit(0) was called"),
        ("raise BaseException", "line 1: BaseException"),
        ("class E(Exception):\n __str__ = None\nraise E", "line 3: E"),
        ("x = (", "SyntaxError: '(' was never closed (labels.py, line 1)"),
        ("input()", "EOFError"),
        ("X = 1", "ALLOWED_VALUES is not defined"),
    ],
)
def test_a_failure_names_the_file_and_the_cause(scratch, source, cause):
    scratch.write("labels.py", source)
    with pytest.raises(TaxonomyError) as caught:
        load_taxonomy("labels", scratch.root)
    assert "labels.py: " in str(caught.value) and cause in str(caught.value)


def test_an_interrupt_is_not_the_taxonomys_fault(scratch):
    scratch.write("labels.py", "raise KeyboardInterrupt")
    with pytest.raises(KeyboardInterrupt):
        load_taxonomy("labels", scratch.root)


def test_check_source(project):
    taxonomy = load_taxonomy("taxonomy", root=project.root)
    project.write("tests/names.py", "ARCH = 'meo'")
    source = "\ufeffimport pytest, names\r\n@pytest.mark.e2e_coverage(arch=names.ARCH)\r\ndef test_a(): ..."
    for given in source, source.encode():
        (finding,) = check_source(given, taxonomy, filename="tests/test_a.py")
        assert isinstance(finding, Finding)
        assert (finding.code, finding.path, finding.line, finding.column) == ("COV003", "tests/test_a.py", 2, 32)
    assert [finding.code for finding in check_source("def (", taxonomy)] == ["E999"]
    with pytest.raises(ImportError):
        from flake8_e2e_coverage import lint  # noqa: F401
