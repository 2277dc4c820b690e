import dataclasses
import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psvopt import Model, Problem, read_mps, write_mps
from tests.formats.other_solvers import READERS, highs, ortools, solve_arrays
from tests.formats.problems import (
    AWKWARD_NAMES,
    EDGES,
    assert_same,
    assert_same_numbers,
    random_problem,
)


def round_trip(problem, path, **options):
    write_mps(problem, path, **options)
    return read_mps(path)


@pytest.mark.parametrize("objsense", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_a_round_trip_keeps_the_problem(tmp_path, seed, objsense):
    problem = random_problem(seed, quadratic=seed > 3, name="plan")
    assert_same(round_trip(problem, tmp_path / "a.mps", objsense=objsense), problem)


@pytest.mark.parametrize("case", EDGES)
def test_a_round_trip_keeps_edge_cases(tmp_path, case):
    assert_same(round_trip(EDGES[case], tmp_path / "a.mps"), EDGES[case])


@given(st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1))
def test_any_finite_bounds_come_back_exactly(tmp_path_factory, pairs):
    lower, upper = np.transpose(pairs)
    problem = Problem(upper, np.diag(lower), lower, upper, lower, upper)
    assert_same(round_trip(problem, tmp_path_factory.getbasetemp() / "bounds.mps"), problem)


@given(st.lists(st.text(), min_size=12, max_size=12, unique=True))
def test_any_names_can_be_written(tmp_path_factory, names):
    problem = random_problem(1, True, name=names[0], variables=names[:10], constraints=names)
    assert_same_numbers(round_trip(problem, tmp_path_factory.getbasetemp() / "names.mps"), problem)


def test_a_legal_name_is_not_displaced_by_a_mended_one(tmp_path):
    problem = Problem(c=[1, 2, 3, 4], variables=["a b", "a_b", "$", "constant"], offset=1)
    back = round_trip(problem, tmp_path / "a.mps")
    assert list(back.variables) == ["a_b_2", "a_b", "_$", "constant"]


def test_the_portable_form(tmp_path):
    model = Model("small plan")
    x = model.variable("x", 2, upper=[-1, np.inf])
    model.require(x[0] + 0.1 * x[1] <= 4, name="cap")
    model.maximize(3 * x[1] + 7)
    write_mps(model, tmp_path / "a.mps")
    lines = (tmp_path / "a.mps").read_text().splitlines()
    assert " | ".join(line.strip() for line in lines if line[0] != "*") == (
        "NAME small_plan FREE | ROWS | N objective | L cap | COLUMNS | x[0] cap 1"
        " | x[1] objective -3 | x[1] cap 0.1 | constant objective -7 | RHS | RHS1 cap 4"
        " | BOUNDS | MI BND1 x[0] | UP BND1 x[0] -1 | FR BND1 x[1] | FX BND1 constant 1 | ENDATA"
    )


def test_gz_gives_the_same_text_gzipped(tmp_path):
    for name in ("a.mps", "a.mps.gz"):
        write_mps(random_problem(0), tmp_path / name)
    assert (
        gzip.decompress((tmp_path / "a.mps.gz").read_bytes()) == (tmp_path / "a.mps").read_bytes()
    )


def test_a_constant_column_that_was_edited_stays_a_column(tmp_path):
    path = tmp_path / "a.mps"
    write_mps(Problem(c=[1], offset=5), path)
    path.write_text(path.read_text().replace("FX BND1 constant 1", "FX BND1 constant 2"))
    problem = read_mps(path)
    assert (list(problem.c), problem.offset, problem.lower[1]) == ([1, 5], 0, 2)


def assert_read_alike(reader, problem, path, objsense=False):
    write_mps(problem, path, objsense=objsense)
    (status, value), (expected_status, expected) = reader(path), solve_arrays(problem)
    assert status == expected_status
    if status == "optimal":
        sign = 1 if objsense else problem.sign
        assert sign * value == pytest.approx(expected, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("seed", range(6))
def test_other_tools_find_the_same_optimum(tmp_path, reader, seed):
    assert solve_arrays(random_problem(seed))[0] == "optimal"
    assert_read_alike(reader, random_problem(seed), tmp_path / "a.mps")


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("case", EDGES)
def test_other_tools_agree_on_edge_cases(tmp_path, reader, case):
    assert_read_alike(reader, EDGES[case], tmp_path / "a.mps")


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("names", AWKWARD_NAMES, ids=range(len(AWKWARD_NAMES)))
def test_other_tools_are_not_misled_by_names(tmp_path, reader, names):
    for seed, name in enumerate(names[:3], start=1):
        problem = dataclasses.replace(
            random_problem(seed), name=name, variables=names, constraints=[*names, "p", "q"]
        )
        assert_read_alike(reader, problem, tmp_path / "a.mps")


@pytest.mark.parametrize("reader", [highs, ortools])
def test_objsense_keeps_the_sign_of_the_optimum(tmp_path, reader):
    assert_read_alike(reader, random_problem(1), tmp_path / "a.mps", objsense=True)


@pytest.mark.parametrize("seed", range(4))
def test_highs_reads_a_qp_alike(tmp_path, seed):
    assert_read_alike(highs, random_problem(seed, quadratic=True), tmp_path / "a.mps")
