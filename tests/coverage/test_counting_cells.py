"""Counts, suggestions and losses, against brute force."""

import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flake8_e2e_coverage._coverage.cells import Space, matrix
from flake8_e2e_coverage._coverage.diff import diff
from flake8_e2e_coverage._coverage.gaps import gaps
from flake8_e2e_coverage._coverage.snapshot import Snapshot
from flake8_e2e_coverage._coverage.suggest import lower_bound, suggest
from flake8_e2e_coverage._engine.features import taxonomy_from
from flake8_e2e_coverage._model.cases import Case, Labelling
from flake8_e2e_coverage._model.declarations import Position
from flake8_e2e_coverage._support.errors import UserError

PLACE = Position("f.py", 1, 1)


@st.composite
def suites(draw, fewest_in_view=1):
    """Two states of one suite, the dimensions in view and a strength."""
    names = "abcde"[: draw(st.integers(2, 5))]
    values = {name: list("zyxw"[: draw(st.integers(1, 4))]) for name in names}
    multi = [name for name in names if draw(st.booleans())]
    written = {
        name: st.lists(st.sampled_from(values[name]), min_size=1, max_size=1 + (name in multi), unique=True).map(
            ",".join
        )
        for name in names
    }
    rules = st.fixed_dictionaries({}, optional=written).filter(bool)
    rules |= st.one_of(st.fixed_dictionaries({name: written[name]}) for name in names)
    allowed = {name: draw(st.sampled_from([values[name]] * 3 + [None])) for name in names}
    invalid = draw(st.lists(rules, max_size=5))
    taxonomy = taxonomy_from({"ALLOWED_VALUES": allowed, "MULTI_VALUE_DIMS": multi, "INVALID_COMBOS": invalid})
    claims = st.lists(st.sampled_from([(n, v) for n in names for v in values[n]]), max_size=7).map(taxonomy.claim)
    statuses = st.sampled_from(["active", "passed", "active", "failed", "skipped"])
    cases = st.lists(
        st.tuples(st.sampled_from("tuv"), st.just(PLACE), claims, statuses).map(lambda fields: Case(*fields)),
        max_size=6,
    )
    hidden = draw(st.sets(st.sampled_from(names), max_size=len(names) - fewest_in_view))
    view = [name for name in names if name not in hidden]
    strength = draw(st.integers(1, len(view))) if len(view) > 1 else 1 + (view[0] in multi)
    return Snapshot(taxonomy, draw(cases)), Snapshot(taxonomy, draw(cases)), view, strength


def is_valid(cell, taxonomy):
    rules = ({(name, value) for name in rule for value in rule[name].split(",")} for rule in taxonomy.invalid)
    return not any(rule <= set(cell) for rule in rules)


def all_cells(snapshot, view, strength, own_pairs=False):
    def axis(name):
        claimed = sorted({value for case in snapshot.cases for value in case.values.get(name, ())})
        return [(name, value) for value in snapshot.taxonomy.dimensions[name].values or claimed]

    cells = [cell for axes in itertools.combinations(map(axis, view), strength) for cell in itertools.product(*axes)]
    for name in view:
        if own_pairs and strength == 2 and snapshot.taxonomy.dimensions[name].multi:
            cells += itertools.combinations(axis(name), 2)
    return [cell for cell in cells if is_valid(cell, snapshot.taxonomy)]


def covering(cell, snapshot):
    running = [case for case in snapshot.cases if case.status in ("active", "passed")]
    return {case.test for case in running if all(value in case.values.get(name, ()) for name, value in cell)}


@given(suites())
def test_gaps_are_the_valid_cells_that_no_test_covers(suite):
    snapshot, _, view, strength = suite
    found, cells = gaps(snapshot, view, strength), all_cells(snapshot, view, strength, len(view) == 1)
    assert found.possible == len(cells)
    assert found.missing == [cell for cell in cells if not covering(cell, snapshot)]
    assert list(found.unused) == [cell[0] for cell in all_cells(snapshot, view, 1) if not covering(cell, snapshot)]
    assert found.covered <= found.space.most_covered(snapshot.cases, strength)
    weights = [math.prod(len(covering([pair], snapshot)) for pair in cell) for cell in found.ranked()]
    assert all(weights) and weights == sorted(weights, reverse=True)


@given(suites())
def test_a_dimension_against_itself_has_pairs_and_a_diagonal(suite):
    snapshot, *_ = suite
    for name in [name for name, dimension in snapshot.taxonomy.dimensions.items() if dimension.multi]:
        table = matrix(snapshot, name, name)
        for row, counts in table.cells.items():
            for column, count in zip(table.column_values, counts, strict=True):
                cell = {(name, row), (name, column)}
                expected = len(covering(cell, snapshot)) if is_valid(cell, snapshot.taxonomy) else None
                assert (count and count.tests) == expected
        cells = all_cells(snapshot, [name], 1) + all_cells(snapshot, [name], 2, own_pairs=True)
        assert table.totals == (sum(bool(covering(cell, snapshot)) for cell in cells), len(cells))


@given(suites(fewest_in_view=2))
def test_a_matrix_counts_test_functions(suite):
    snapshot, _, (columns, rows, *_), _ = suite
    table = matrix(snapshot, rows, columns)
    shown = {
        ((columns, column), (rows, row)): count.tests
        for row, counts in table.cells.items()
        for column, count in zip(table.column_values, counts, strict=True)
        if count is not None
    }
    assert shown == {cell: len(covering(cell, snapshot)) for cell in all_cells(snapshot, [columns, rows], 2)}


@given(suites())
def test_suggestions_are_valid_close_every_gap_and_come_best_first(suite):
    snapshot, _, view, strength = suite
    found = gaps(snapshot, view, strength)
    rows, left, gains = suggest(found.space, found.missing), set(found.missing), []
    for row in rows:
        assert is_valid(row, snapshot.taxonomy) and (len(dict(row)) == len(row) or len(view) < strength)
        closed = {cell for cell in left if set(cell) <= set(row)}
        gains.append(len(closed))
        left -= closed
    assert not left and all(gains) and gains == sorted(gains, reverse=True)
    assert len(rows) >= lower_bound(found.missing)
    assert rows == suggest(found.space, found.missing)


@given(suites())
def test_a_diff_is_the_difference_of_what_is_covered(suite):
    base, head, view, strength = suite
    both = base._replace(cases=[*base.cases, *head.cases])
    cells = [cell for each in range(1, strength + 1) for cell in all_cells(both, view, each, own_pairs=True)]
    result = diff(base, head, view, strength)
    lost = {cell: sorted(covering(cell, base)) for cell in cells if covering(cell, base) and not covering(cell, head)}
    assert ({cell: loss.tests for cell, loss in result.lost.items()}, result.blocking) == (lost, bool(lost))
    assert set(result.gained) == {cell for cell in cells if covering(cell, head) and not covering(cell, base)}
    assert sum(result.possible) == len(cells)
    for test, verdict in result.verdicts.items():
        if any(test in covering(cell, base) - covering(cell, head) for cell in cells):
            assert verdict in ("regressed", "removed")


def grid(*sizes, **names):
    taxonomy = taxonomy_from({"ALLOWED_VALUES": {f"d{i}": list(range(size)) for i, size in enumerate(sizes)}, **names})
    return Space(taxonomy, taxonomy.dimensions, ())


@pytest.mark.parametrize(
    ("sizes", "strength", "most"),
    [([3] * 4, 2, 9), ([7, 6, 5, 4, 3, 3], 2, 42), ([2] * 10, 2, 8), ([2] * 60, 2, 18), ([500, 400, 3], 1, 500)],
)
def test_suggestions_are_few(sizes, strength, most):
    space = grid(*sizes)
    assert len(suggest(space, list(space.cells(strength)))) <= most


def test_counting_never_lists_the_product():
    space = grid(*[100] * 30, INVALID_COMBOS=[{"d0": 0, "d29": 0}])
    assert space.size(15) == math.comb(30, 15) * 100**15 - math.comb(28, 13) * 100**13


def test_rules_too_tangled_to_count_are_refused():
    rules = [{f"d{i}": value, f"d{i + 8}": value} for i in range(8) for value in range(4)]
    with pytest.raises(UserError, match="too tangled"):
        grid(*[4] * 16, INVALID_COMBOS=rules).size(12)


def test_a_diff_limits_the_covered_cells_and_not_the_possible_ones():
    taxonomy = grid(2000, 2000).taxonomy
    small = Snapshot(taxonomy, [Case("t", PLACE, {"d0": ("1",), "d1": ("1",)})])
    assert diff(small, small, ["d0", "d1"], 2).possible == (4000, 4_000_000)
    huge = Snapshot(taxonomy, [Case("t", PLACE, {name: tuple(d.values) for name, d in taxonomy.dimensions.items()})])
    with pytest.raises(UserError, match="limit of 1,000,000"):
        diff(small, huge, ["d0", "d1"], 2)


@pytest.mark.parametrize(
    ("value", "test", "mentions"),
    [
        ("310P", "tests/_310p/test_a.py::test_a", True),
        ("sleep_wake", "test_a.py::TestSleepWake::test_a", True),
        ("LoRA", "test_a.py::test_LoRA", True),
        ("requires-gpu", "//ops:requires_gpu_test", True),
        ("TP", "test_http.py::test_a", False),
        ("sleep_wake", "test_a.py::test_wake_sleep", False),
        ("py", "test_a.py::test_a", False),
        ("+", "test_a.py::test_a", False),
    ],
)
def test_an_id_mentions_a_value_in_whole_words(value, test, mentions):
    cases = [Case(test, PLACE, {}), Case(test + "_marked", PLACE, {}, labels=Labelling(classified=True))]
    found = gaps(Snapshot(taxonomy_from({"ALLOWED_VALUES": {"a": [value]}}), cases), ["a"], 1)
    assert found.unused == {("a", value): [test] * mentions}
