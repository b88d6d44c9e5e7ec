import pytest

from flake8_e2e_coverage._config.settings import is_required, load_settings
from flake8_e2e_coverage._support.errors import UserError

TOML = '[tool.e2e-coverage]\ntaxonomy = "from_toml"\nrequire = ["toml"]\n'
INI = "[flake8]\ne2e-coverage-taxonomy = from_ini\n"


def settings_of(scratch, *flags, cwd=".", **options):
    (scratch.root / cwd).mkdir(parents=True, exist_ok=True)
    return load_settings(*flags, start=str(scratch.root / cwd), **options)


def test_a_flag_beats_flake8s_section_which_beats_pyproject(scratch):
    scratch.write("sub/pyproject.toml", TOML)
    assert settings_of(scratch, cwd="sub/deep")[:3] == ("from_toml", ("toml",), str(scratch.root / "sub"))
    scratch.write("tox.ini", INI)
    assert settings_of(scratch, cwd="sub/deep")[:3] == ("from_ini", ("toml",), str(scratch.root))
    assert settings_of(scratch, "from_flag", "", cwd="sub/deep")[:2] == ("from_flag", ())


def test_like_flake8_only_the_first_file_with_a_section_counts(scratch):
    scratch.write(".flake8", INI)
    scratch.write("setup.cfg", "[metadata]\n# [flake8] is elsewhere\n")
    scratch.write("pyproject.toml", '[project]\ndependencies = ["flake8-e2e-coverage"]\n')
    assert settings_of(scratch).taxonomy == "from_ini"
    scratch.write("tox.ini", "[flake8:local-plugins]\n")
    assert settings_of(scratch).taxonomy is None


def test_the_home_folder_counts_only_if_it_is_meant_to(scratch, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(scratch.root))
    scratch.write(".flake8", "[flake8]\nextend-ignore = COV003\n")
    assert settings_of(scratch).flake8 and not settings_of(scratch, cwd="work").flake8
    scratch.write(".flake8", INI)
    assert settings_of(scratch, cwd="work").taxonomy == "from_ini"


def test_a_broken_file_matters_only_to_a_project_that_uses_the_plugin(scratch):
    scratch.write("setup.cfg", "[flake8]\nno value here\n")
    assert settings_of(scratch).taxonomy is None
    with pytest.raises(UserError, match=r"setup\.cfg.*no value here"):
        settings_of(scratch, "from_flag")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("pyproject.toml", TOML.replace("require", "required"), "no setting 'required'; did you mean 'require'"),
        ("pyproject.toml", TOML.replace("e2e-", "e2e_"), r"write \[tool.e2e-coverage\]"),
        ("pyproject.toml", TOML.replace('"toml"', "1"), "require must be a list of strings"),
        ("pyproject.toml", TOML.replace('"from_toml"', '["a"]'), "taxonomy must be a string"),
        ("pyproject.toml", TOML.replace('"from_toml"', "bare"), "line 2"),
        ("pyproject.toml", "[tool]\ne2e-coverage = 1\n", "tool.e2e-coverage must be a table"),
        ("setup.cfg", INI.replace("taxonomy", "taxonmy"), "did you mean 'e2e-coverage-taxonomy'"),
        ("setup.cfg", INI + "stray\n", "stray"),
    ],
)
def test_a_mistake_is_named_with_its_file(scratch, name, text, message):
    scratch.write(name, text)
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        settings_of(scratch)


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("a, b/c d", ("a", "b/c", "d")),
        ("\n  a\\b  # why\n  ; c\n  d,\n", ("a/b", "d")),
        ("\"x y\", 'z' w", ("x y", "z", "w")),
        ('[\n  "a",\n  "b",\n  ]', ("a", "b")),
        ("[ab]/test_[cd]", ("[ab]/test_[cd]",)),
        ("slow tests, slow tests/*.py", ("slow tests", "slow tests/*.py")),
    ],
)
def test_lists_of_paths(scratch, text, entries):
    scratch.write("slow tests/test_a.py", "")
    scratch.write("setup.cfg", f"{INI}e2e_coverage_require = {text}\n")
    assert settings_of(scratch).require == entries


def test_entries_of_a_toml_list_are_whole(scratch):
    scratch.write("pyproject.toml", TOML.replace('"toml"', "'a b', '', 'c\\d'"))
    assert settings_of(scratch).require == ("a b", "c/d")


def test_an_absolute_path_is_spelt_from_the_project(scratch):
    assert settings_of(scratch, None, f"'{scratch.root / 'tests'}'").require == ("tests",)


@pytest.mark.parametrize(
    ("entry", "required"),
    [
        *((entry, True) for entry in [".", "t", "./t/e2e/", "t/e2e/test_a.py", "t/*", "**/e2e", "t/**", "test_?.py"]),
        *((entry, False) for entry in ["t/e2", "e2e", "t/*.py", "t e2e", "t/e2e/test_a.py/x"]),
    ],
)
def test_what_an_entry_takes_in(entry, required):
    assert is_required("t/e2e/test_a.py", [entry]) == required
