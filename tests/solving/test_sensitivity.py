import pickle
from dataclasses import replace

import highspy
import numpy as np
import pyomo.environ as pyo
import pytest
from scipy import sparse

import psvopt
from psvopt import Problem
from psvopt.solving import sensitivity
from tests.solving.test_solve import random_lp

BACKENDS = ["simplex", "highs", "glop", "clarabel", "pdlp"]
INF = np.inf


def generic_lp(seed):
    rng = np.random.default_rng(seed)
    A = rng.normal(size=(8, 12)) * 10.0 ** rng.integers(-2, 3, (8, 1))
    at, sizes = A @ rng.random(12), abs(A).mean(axis=1)
    low = at - sizes * rng.choice([0.7, INF], 8)
    high = np.where(np.isinf(low) | (rng.random(8) < 0.5), at + 9 * sizes * rng.random(8), INF)
    low[:2] = high[:2] = at[:2]
    return Problem(rng.normal(size=12), A, low, high, 0, 3, maximize=seed % 2)


def transport(size):
    """Degenerate on both sides, and one of its equations follows from the others."""
    one, eye = np.ones((1, size)), sparse.eye_array(size)
    A = sparse.vstack([sparse.kron(eye, one), sparse.kron(one, eye)])
    return Problem(np.random.default_rng(0).integers(1, 5, size**2), A, 2, 2, lower=0)


def highs_ranging(problem):
    highs, A = highspy.Highs(), sparse.csr_array(problem.A)
    highs.silent()
    highs.addVars(problem.shape[1], problem.lower, problem.upper)
    highs.changeColsCost(problem.shape[1], np.arange(problem.shape[1]), problem.c)
    highs.addRows(
        A.shape[0], problem.row_lower, problem.row_upper, A.nnz, A.indptr, A.indices, A.data
    )
    highs.changeObjectiveSense(highspy.ObjSense(problem.sign))
    highs.run()
    found = highs.getRanging()[1]
    cost = np.array([found.col_cost_dn.value_, found.col_cost_up.value_])[:, : problem.shape[1]]
    return cost, np.array([found.row_bound_dn.value_, found.row_bound_up.value_])


@pytest.mark.parametrize("backend", BACKENDS)
def test_every_backend_gives_the_ranges_of_highs(backend):
    for problem in map(generic_lp, range(4)):
        result = psvopt.solve(problem, backend)
        ranges, (cost, rhs) = result.sensitivity(), highs_ranging(problem)
        assert not ranges.degenerate
        np.testing.assert_allclose(ranges.cost, cost, rtol=1e-6)
        # HiGHS ranges another thing for a slack row, and lets one limit pass the other.
        low, high, binds = problem.row_lower, problem.row_upper, result.duals != 0
        at_upper = problem.sign * result.duals < 0
        rhs[0] = np.where(at_upper & (low < high), np.maximum(rhs[0], low), rhs[0])
        rhs[1] = np.where(~at_upper & (low < high), np.minimum(rhs[1], high), rhs[1])
        np.testing.assert_allclose(np.array(ranges.rhs)[:, binds], rhs[:, binds], rtol=1e-6)


def moves(result):
    """For each end of each range: the way to it, what moves, and the objective's slope."""
    problem, ranges = result.problem, result.sensitivity()
    for j, unit in enumerate(np.eye(problem.shape[1])):
        assert ranges.cost.lower[j] <= problem.c[j] <= ranges.cost.upper[j]
        for end in ranges.cost:
            yield end[j] - problem.c[j], {"c": unit}, result.x[j]
    activity = problem.A @ result.x
    for i, unit in enumerate(np.eye(problem.shape[0])):
        low, high = problem.row_lower[i], problem.row_upper[i]
        is_upper = high - activity[i] <= activity[i] - low + 1e-9
        side, moved = (high, ["row_upper"]) if is_upper else (low, ["row_lower"])
        moved = ["row_lower", "row_upper"] if low == high else moved
        assert ranges.rhs.lower[i] <= side <= ranges.rhs.upper[i]
        for end in ranges.rhs if np.isfinite(side) else ():
            yield end[i] - side, dict.fromkeys(moved, unit), result.duals[i]


def follows_the_slope(result, step, directions, slope):
    moved = {name: getattr(result.problem, name) + step * it for name, it in directions.items()}
    objective = psvopt.solve(replace(result.problem, **moved), "simplex").objective
    return objective == pytest.approx(result.objective + step * slope, rel=1e-9, abs=1e-9)


def test_the_slopes_hold_just_inside_each_end_and_fail_just_outside():
    for seed in range(2):
        result = psvopt.solve(generic_lp(seed))
        for way, *move in moves(result):
            assert follows_the_slope(result, 0.999 * np.clip(way, -1e4, 1e4), *move)
            assert np.isinf(way) or not follows_the_slope(result, 1.01 * way, *move)


@pytest.mark.parametrize("backend", ["highs", "clarabel"])
def test_the_ranges_hold_at_degenerate_optima_and_between_vertices(backend):
    results = [psvopt.solve(it, backend) for it in (transport(4), *map(random_lp, range(36)))]
    results = [result for result in results if result.status == "optimal"]
    assert sum(result.sensitivity().degenerate for result in results) > 2
    for result in results:
        for way, *move in moves(result):
            assert follows_the_slope(result, 0.999 * np.clip(way, -50, 50), *move)


@pytest.mark.parametrize("backend", ["highs", "clarabel"])
def test_an_equation_that_follows_from_others_but_for_rounding_changes_no_range(backend):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        A, x, c = rng.normal(size=(3, 7)), rng.random(7), rng.random(7)
        more = np.vstack([A, rng.random((2, 3)) @ A])
        plain, padded = (
            psvopt.solve(Problem(c, it, it @ x, it @ x, 0), backend) for it in (A, more)
        )
        np.testing.assert_allclose(padded.sensitivity().cost, plain.sensitivity().cost, rtol=1e-6)


@pytest.mark.parametrize(
    ("problem", "kinds"),
    [
        (Problem([1, 2], [[1, 1]], 1, lower=0), (False, False)),
        (Problem([1, 1], [[1, 1]], 1, lower=0), (False, True)),
        (Problem([1, 2], [[1, 1], [1, -1]], 1, lower=0), (True, False)),
    ],
)
def test_it_says_how_the_optimum_is_degenerate(problem, kinds):
    ranges = psvopt.solve(problem).sensitivity()
    assert (ranges.primal_degenerate, ranges.dual_degenerate) == kinds
    assert ("may be wider" in str(ranges)) == ranges.degenerate == any(kinds)


def test_a_problem_with_no_rows_or_no_columns_has_ranges():
    cost = psvopt.solve(Problem([1, -1], lower=0, upper=1)).sensitivity().cost
    assert np.array(cost).tolist() == [[0, -INF], [INF, 0]]
    rhs = psvopt.solve(Problem([], np.zeros((2, 0)), [-1, -INF])).sensitivity().rhs
    assert np.array(rhs).tolist() == [[-INF, -INF], [0, INF]]


def test_ranges_go_by_pyomos_components_and_survive_a_solvers_changes():
    model = pyo.ConcreteModel()
    model.x = pyo.Var([1, 2], bounds=(0, None))
    model.need = pyo.Constraint(expr=model.x[1] + model.x[2] >= 1)
    model.cost = pyo.Objective(expr=model.x[1] + 2 * model.x[2])
    assert psvopt.solve(model).sensitivity().cost_of(model.x) == ({1: 0, 2: 1}, {1: 2, 2: INF})
    solver = psvopt.Solver(model)
    solver.add_rows([1, 0], upper=4)
    assert solver.solve().sensitivity().rhs_of(model.need) == (0, 4)


def test_there_are_no_ranges_without_an_optimum_of_an_lp():
    with pytest.raises(psvopt.UnprovedError):
        psvopt.solve(Problem([1])).sensitivity()
    with pytest.raises(psvopt.InputError, match="QP"):
        psvopt.solve(Problem([1], Q=[[1]])).sensitivity()


def test_only_the_ranges_that_are_asked_for_are_worked_out(monkeypatch):
    result, counts, ratio_tests = psvopt.solve(generic_lp(0)), [], sensitivity.ratio_tests
    whole = pickle.loads(pickle.dumps(result.sensitivity()))
    monkeypatch.setattr(
        sensitivity, "ratio_tests", lambda *it: counts.append(len(it[2])) or ratio_tests(*it)
    )
    ranges = result.sensitivity()
    assert ranges.rhs_of("row[1]") == ranges.rhs_of("row[1]") == whole.rhs_of("row[1]")
    assert counts == [1]
    assert np.array_equal(ranges.cost, whole.cost) and np.array_equal(ranges.rhs, whole.rhs)
