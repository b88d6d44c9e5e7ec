"""Words that name values are filters, and the reader keeps their place."""

import pytest

TAXONOMY = {
    "ALLOWED_VALUES": {
        "arch": ["dense", "moe", "mamba"],
        "quant": ["W8A8", "W8A8_dynamic"],
        "feature": ["lora", "mtp"],
    },
    "MULTI_VALUE_DIMS": ["feature"],
}
TESTS = [
    ("t.py::one", {"arch": ["moe"], "quant": ["W8A8"], "feature": ["lora"]}),
    ("t.py::two", {"arch": ["moe"], "quant": ["W8A8_dynamic"]}),
    ("t.py::three", {"arch": ["dense"], "feature": ["lora"]}),
    ("t.py::four", {"arch": ["mamba"], "feature": ["mtp"]}),
]


@pytest.fixture
def report(snapshot_report):
    return snapshot_report(TAXONOMY, TESTS)


def test_a_search_for_a_value_gives_what_its_filter_does(report):
    report.visit("view=gaps&dim.arch=moe")
    expected = report.totals, report.text("#view")
    report.visit("view=gaps").search("arch=moe")
    assert (report.totals, report.text("#view")) == expected and "dense" not in expected[1]


@pytest.mark.parametrize(
    "text", ["quant=W8A8", "feature=lora and arch=moe", "arch=moe,dense", "arch=moe feature=mtp,lora"]
)
def test_a_search_selects_what_where_does(report, scratch, text):
    wheres = [f"--where={each}" for each in text.replace(" and ", " ").split()]
    listed = scratch.json("list", "--from=snapshot", "run.json", *wheres)["tests"]
    report.visit("view=tests").search(text)
    assert report.tests == [each["id"].partition("::")[2] for each in listed] != []


@pytest.mark.parametrize("text, hint", [("arch=moe or arch=dense", "--where"), ("arch=meo", "names no value")])
def test_what_the_search_does_not_understand_gets_a_hint(report, text, hint):
    report.search(text)
    assert hint in report.text("#hint")


def test_the_failed_tests_are_not_counted_again_without_those_that_failed(snapshot_report):
    report = snapshot_report(TAXONOMY, [(*TESTS[0], "failed"), (*TESTS[0], "passed"), (*TESTS[1], "failed")])
    report.follow("2 tests failed")
    assert report.text("#tests .summary") == "2 test functions."


def test_the_focus_stays_with_its_test_when_a_value_is_pressed(snapshot_report):
    tests = [(f"t.py::test_{n:03}", {"arch": ["moe" if n >= 40 else "dense"]}) for n in range(100)]
    report = snapshot_report(TAXONOMY, tests).visit("view=tests")
    report.page.locator("tr", has_text="test_041").get_by_role("button").press("Enter")
    assert report.page.evaluate("document.activeElement.closest('tr').querySelector('b').textContent") == "test_041"
    assert 0 <= report.page.evaluate("document.activeElement.getBoundingClientRect().top") < 720


def test_back_returns_to_the_same_place_in_the_heat_map(snapshot_report):
    values = [f"value{n}" for n in range(30)]
    report = snapshot_report({"ALLOWED_VALUES": {"a": values, "b": ["x"]}}, [("t", {"a": values[-1:], "b": ["x"]})])
    report.resize(360, 640)
    box = report.visit("rows=b&columns=a").page.locator('[data-key="heat"]')
    box.evaluate("box => box.scrollTo({ left: 10000 })")
    left = box.evaluate("box => box.scrollLeft")
    report.follow("1 test", "#heat")
    report.page.go_back()
    assert box.evaluate("box => box.scrollLeft") == left > 0


def test_bars_and_tabs_are_high_enough_to_tap(report):
    report.resize(360, 640)
    heights = report.page.locator(".bar, #tabs a").evaluate_all("all => all.map(each => each.offsetHeight)")
    assert min(heights) >= 44


CONTRAST = """(mark) => {
    const light = (text) => text.match(/\\d+/g).slice(0, 3).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
    const { color, opacity } = getComputedStyle(mark);
    return opacity * light(color) / light(getComputedStyle(mark.closest(".card")).backgroundColor);
}"""


def test_a_ruled_out_cell_can_be_read_in_the_dark(report):
    assert report.visit("theme=dark&dim.arch=moe").page.locator("#heat .excluded").first.evaluate(CONTRAST) > 4.5
