import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psvopt import Problem
from psvopt.formats.models.files import read_lp
from psvopt.formats.models.lp.writer import write_lp
from tests.formats.other_solvers import LP_READERS, cplex, gurobi, highs, scip, solve_arrays
from tests.formats.problems import AWKWARD_NAMES, EDGES, assert_same_numbers, random_problem

KEYWORDS = [
    ["st", "s.t.", "subject", "to", "bounds", "free", "end", "gen", "bin", "semi"],
    ["inflow", "nano", "e1", "E", "e", "int", "min", "a;b", "a/b", "a:b"],
    ["a-b", "a+b", "a<b", "a\\b", "a^2", ".a", ",a", "a|b", "sos", "lazy"],
    ["E24", "ee", "e.", "e1e", "scenario", "(a", "b)", "user", "such", "Constant"],
]


def round_trip(problem, path):
    write_lp(problem, path)
    return read_lp(path)


def assert_solved_alike(reader, problem, path):
    write_lp(problem, path)
    status, value = solve_arrays(problem)
    assert reader(path) == (status, pytest.approx(value, abs=1e-5))


@pytest.mark.parametrize("seed", range(8))
def test_a_round_trip_keeps_the_problem(tmp_path, seed):
    problem = random_problem(seed, quadratic=seed > 3, name="a plan")
    back = round_trip(problem, tmp_path / "a.lp.gz")
    assert_same_numbers(back, problem)
    assert (back.name, back.variables[1], back.constraints[11]) == ("a plan", "x(1)", "row(11)")


@pytest.mark.parametrize("case", EDGES)
def test_a_round_trip_keeps_edge_cases(tmp_path, case):
    assert_same_numbers(round_trip(EDGES[case], tmp_path / "a.lp"), EDGES[case])


@given(st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1))
def test_any_finite_bounds_come_back_exactly(tmp_path_factory, pairs):
    lower, upper = np.transpose(pairs)
    A = np.vstack([np.diag(lower), upper])
    problem = Problem(upper, A, [*lower, -np.inf], [*upper, np.inf], lower, upper)
    assert_same_numbers(round_trip(problem, tmp_path_factory.getbasetemp() / "a.lp"), problem)


@given(st.lists(st.text(), min_size=12, max_size=12, unique=True))
def test_any_names_can_be_written(tmp_path_factory, names):
    problem = random_problem(1, True, name=names[0], variables=names[:10], constraints=names)
    assert_same_numbers(round_trip(problem, tmp_path_factory.getbasetemp() / "a.lp"), problem)


@pytest.mark.parametrize("reader", LP_READERS)
def test_other_tools_find_the_same_optimum_whatever_the_names(tmp_path, reader):
    for seed, names in enumerate(AWKWARD_NAMES + KEYWORDS):
        problem = random_problem(seed, variables=names, constraints=[*names, "p", "q"])
        assert_solved_alike(reader, problem, tmp_path / "a.lp")
        assert_same_numbers(read_lp(tmp_path / "a.lp"), problem)


@pytest.mark.parametrize("reader", LP_READERS)
@pytest.mark.parametrize("case", EDGES)
def test_other_tools_agree_on_edge_cases(tmp_path, reader, case):
    assert_solved_alike(reader, EDGES[case], tmp_path / "a.lp")


@pytest.mark.parametrize("reader", [highs, scip, gurobi, cplex])
@pytest.mark.parametrize("sign", [1, -1])
def test_other_tools_read_a_quadratic_objective(tmp_path, reader, sign):
    Q = sign * np.array([[2, -1], [-1, 3]])
    problem = Problem([1, -2], [[1, 1]], 1, 5, -4, 4, Q, offset=3, maximize=sign < 0)
    assert_solved_alike(reader, problem, tmp_path / "a.lp")
