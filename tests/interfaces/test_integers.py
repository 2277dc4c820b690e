"""Integer models through each way in."""

from itertools import product

import cvxpy as cp
import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from pyomo.contrib.solver.common.factory import SolverFactory
from pyomo.contrib.solver.common.results import SolutionStatus

import psvopt
from psvopt.testing.judging import require_feasible
from psvopt.testing.problems import market_split
from tests.pyomo_solvers import THROUGH_PYOMO

HARD = market_split()
HASTY = {"time_limit": 0.4, "proof_time": 0.05}


def fixed_charge(most=np.inf):
    model = psvopt.Model()
    is_open, flow = model.variable("open", binary=True), model.variable("flow", lower=0)
    bought = model.variable("bought", lower=0, upper=most)
    model.require(flow <= 1e9 * is_open, name="link")
    model.require(flow + bought >= 100, name="demand")
    model.minimize(500 * is_open + flow + 20 * bought)
    return model


@pytest.mark.parametrize("most", [0, np.inf])
@pytest.mark.parametrize("backend", ["auto", "highs", "scip", *THROUGH_PYOMO])
def test_a_big_m_pays_its_fixed_charge(backend, most):
    result = psvopt.solve(fixed_charge(most), backend)
    assert (result.status, result.objective, result.x.tolist()) == ("optimal", 600, [1, 100, 0])


@pytest.mark.parametrize(
    "solve", [psvopt.solve, pyo.SolverFactory("psvopt").solve, SolverFactory("psvopt").solve]
)
def test_pyomo_gets_whole_numbers_and_prices(solve):
    m = psvopt.to_pyomo(fixed_charge())
    m.dual, m.idle = pyo.Suffix(direction=pyo.Suffix.IMPORT), pyo.Var(domain=pyo.Integers)
    m.idle.set_value(0.5, skip_validation=True)
    solve(m)
    assert (m.open.value, m.flow.value, m.dual[m.demand], m.idle.value) == (1, 100, 1, 0)


def test_pyomo_loads_a_feasible_point():
    def point(m):
        return np.array([it.value for it in m.x.values()], float)

    first, second, third, fourth = (psvopt.to_pyomo(HARD) for _ in range(4))
    assert psvopt.solve(first, **HASTY).status == "feasible"
    results = pyo.SolverFactory("psvopt").solve(second, **HASTY)
    assert results.solver.termination_condition == "feasible"
    assert results.problem.lower_bound < results.problem.upper_bound
    results = pyo.SolverFactory("psvopt").solve(third, options=HASTY, load_solutions=False)
    third.solutions.load_from(results)
    lenient = {"raise_exception_on_nonoptimal_result": False}
    results = SolverFactory("psvopt").solve(fourth, **HASTY, **lenient)
    assert results.solution_status == SolutionStatus.feasible
    assert results.incumbent_objective == pytest.approx(pyo.value(fourth.objective))
    for m in (first, second, third, fourth):
        require_feasible(HARD, point(m))


def test_an_sos_is_refused_by_name():
    m = psvopt.to_pyomo(psvopt.Problem([1, 1], lower=0, upper=1))
    m.one = pyo.SOSConstraint(var=m.x, sos=1)
    with pytest.raises(psvopt.InputError, match="'one' is of type SOSConstraint"):
        psvopt.solve(m)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
def test_cvxpy_loads_a_feasible_point():
    pick = cp.Variable(50, boolean=True)
    misses = HARD.A[:, :50] @ pick - HARD.row_lower
    problem = cp.Problem(cp.Maximize(-cp.norm1(misses)))
    value = problem.solve(solver=psvopt.cvxpy_solver(), **HASTY)
    assert (problem.status, set(pick.value)) == ("user_limit", {0, 1})
    assert value == -abs(misses.value).sum()
    with pytest.raises(cp.SolverError, match=r"MIP|integer"):
        problem.solve(solver=psvopt.cvxpy_solver("glop"))


def test_cvxpy_keeps_the_places_and_bounds_of_integers():
    X, y = cp.Variable((2, 3), integer=True), cp.Variable(2, boolean=True, bounds=[-4, [0.5, 7]])
    z, caps = cp.Variable(), np.arange(6).reshape(2, 3)
    problem = cp.Problem(cp.Maximize(z + cp.sum(X) + cp.sum(y)), [caps + 0.5 >= X, z <= 0.5])
    assert problem.solve(solver=psvopt.cvxpy_solver()) == 16.5
    assert (X.value.tolist(), y.value.tolist()) == (caps.tolist(), [0, 1])


def test_linprog_aligns_integrality_and_gives_a_feasible_point_at_a_limit():
    costs, kinds = pd.Series({"a": -1, "b": -1}), pd.Series({"b": 1, "a": 0})
    answer = psvopt.linprog(costs, bounds=(0, 2.5), integrality=kinds)
    assert (answer.status, answer.x.tolist(), answer.fun) == (0, [2.5, 2], -4.5)
    assert answer.mip_dual_bound == pytest.approx(-4.5, rel=1e-6)
    assert answer.mip_gap <= 1e-6
    hard = {"A_eq": HARD.A, "b_eq": HARD.row_lower, "bounds": np.c_[HARD.lower, HARD.upper]}
    hasty = {"options": {"mip_max_nodes": 5}, "proof_time": 0.05}
    answer = psvopt.linprog(HARD.c, **hard, integrality=HARD.integer, **hasty)
    assert (answer.status, answer.success) == (1, False)
    assert answer.mip_dual_bound < answer.fun
    require_feasible(HARD, answer.x)


def test_an_audit_names_a_leak_and_a_fraction():
    leaky = psvopt.audit(fixed_charge(), {"open": 1e-7, "flow": 100})
    assert (leaky.feasible, leaky.optimal, leaky.optimum) == (False, False, 600)
    assert [(it.name, it.leak, it.amount) for it in leaky.violations] == [("link", "open", 100)]
    assert "leaks through open" in leaky.explain()
    assert psvopt.audit(fixed_charge(), {"open": 1e-9, "flow": 100}).violations[0].leak is None
    half = psvopt.audit(fixed_charge(), {"open": 0.5, "flow": 100})
    assert (half.feasible, [it.is_fractional for it in half.violations]) == (False, [True])
    assert "open is 0.5, which is not a whole number" in half.explain()


def test_an_audit_calls_a_point_optimal_only_with_a_tree():
    assert psvopt.audit(fixed_charge(), [1 - 1e-8, 100, 0]).optimal
    assert psvopt.audit(fixed_charge(), psvopt.solve(fixed_charge())).optimal
    closed = psvopt.audit(fixed_charge(), [0, 0, 100])
    assert (closed.feasible, closed.optimal, closed.gap) == (True, False, 1400)
    report = psvopt.audit(HARD, psvopt.solve(HARD, **HASTY), **HASTY)
    assert (report.feasible, report.optimal, report.status) == (True, False, "feasible")
    assert (report.optimum, report.gap) == (None, None)
    assert "No optimum was proved" in report.explain()


def test_rounding_in_a_file_excuses_nothing_through_a_big_m(tmp_path):
    path = tmp_path / "answer"
    path.write_text("Optimal - objective value 1\n0 open 1 0\n1 flow 1.00000004e9 0\n")
    model = psvopt.Model()
    model.require(model.variable("flow") <= 1e9 * model.variable("open", binary=True))
    assert not psvopt.audit(model, path, tolerance=1e-9).feasible


def test_an_audit_needs_a_tree_whose_gap_is_within_its_own_tolerance():
    weights = [31, 47, 53, 61, 29, 37]
    gains = np.sqrt(weights)
    problem = psvopt.Problem(gains, [weights], None, 130, 0, 1, maximize=True, integer=True)
    best = max(
        (it for it in product([0, 1], repeat=6) if np.dot(it, weights) <= 130), key=gains.dot
    )
    report = psvopt.audit(problem, best, tolerance=0)
    assert report.optimal
    assert psvopt.check(problem, report.certificate, exact=True)


@pytest.mark.parametrize("value", [1 - 1e-7, 1 + 1e-7])
def test_an_audit_takes_absolute_values_at_the_whole_point(value):
    model = psvopt.Model()
    model.minimize(psvopt.absolute(1000 * model.variable("x", integer=True) - 999.5))
    assert psvopt.audit(model, {"x": value}).optimal
