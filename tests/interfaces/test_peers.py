"""Random CVXPY and Pyomo models, against those libraries' other solvers."""

import shutil
from itertools import product

import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
import pytest
from pyomo.contrib.solver.common.factory import SolverFactory

import psvopt

OBJECTIVES = {
    "linear": lambda x, c: cp.sum(cp.multiply(c, x)),
    "norm1": lambda x, c: cp.sum(cp.abs(x - c)),
    "squares": lambda x, c: cp.sum_squares(x - c) + 2,
    "huber": lambda x, c: cp.sum(cp.huber(x - c)) + cp.max(x),
}
VARIABLES = [{}, {"nonneg": True}, {"bounds": [-1, 2]}, {"symmetric": True}]


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_cvxpy_agrees_with_clarabel(objective):
    rng, statuses = np.random.default_rng(len(objective)), set()
    for attributes, maximize, repeats, is_changeable in product(VARIABLES, *[[0, 1]] * 3):
        x, c = cp.Variable((3, 3), name="x", **attributes), rng.integers(-4, 5, (3, 3))
        side = rng.integers(-5, 4, 3)
        limits = [
            cp.sum(x, axis=0) <= (cp.Parameter(3, value=side) if is_changeable else side),
            cp.trace(x) == cp.Variable(name="x", bounds=[0, 1]),
            x[0] <= [np.inf, 1, 2],
        ]
        cost = OBJECTIVES[objective](x, c)
        goal = cp.Maximize(-cost) if maximize else cp.Minimize(cost)
        ours, theirs = cp.Problem(goal, limits * (1 + repeats)), cp.Problem(goal, limits)
        expected, duals = theirs.solve(solver=cp.CLARABEL), limits[0].dual_value
        assert ours.solve(solver=psvopt.cvxpy_solver()) == pytest.approx(expected, abs=1e-5)
        assert ours.status == theirs.status
        statuses.add(ours.status)
        if ours.status == "optimal" and objective == "squares" and not attributes:
            np.testing.assert_allclose(limits[0].dual_value, duals, atol=1e-3)
    assert {"optimal", "infeasible"} <= statuses


def storage(steps, kind, is_named, maximize=False, seed=0):
    """A level that a loop builds up, so that its expression is as deep as the horizon is long."""
    rng, m = np.random.default_rng(seed), pyo.ConcreteModel()
    m.x, m.level = pyo.Var(range(steps), bounds=(0, 1)), pyo.Expression(range(steps))
    m.parameter, m.fixed = pyo.Param(initialize=0.999, mutable=True), pyo.Var(initialize=0.999)
    m.fixed.fix()
    m.crossed, m.whole = pyo.Var(bounds=(2, 1)), pyo.Var(domain=pyo.Binary)
    keep, level = {"number": 0.999, "parameter": m.parameter, "fixed": m.fixed}[kind], 0
    for t in range(steps):
        level = (level * keep if t % 2 else keep * level) + m.x[t] / 0.87
        if is_named:
            m.level[t] = level
            level = m.level[t]
    m.need = pyo.Constraint(expr=(steps / 3, level + 0.1, steps / 2))
    cost = sum(price * m.x[t] for t, price in enumerate(rng.integers(1, 99, steps).tolist()))
    m.cost = pyo.Objective(expr=cost, sense=pyo.maximize if maximize else pyo.minimize)
    m.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    return m


@pytest.mark.parametrize(("peer", "steps"), [("highs", 20), ("glpk", 365), ("cbc", 365)])
def test_pyomo_agrees_with_its_other_solvers(peer, steps):
    if peer != "highs" and not shutil.which({"glpk": "glpsol"}.get(peer, peer)):
        pytest.skip(f"{peer} is not installed")
    options = product(["number", "parameter", "fixed"], [False, True], [False, True])
    for seed, chosen in enumerate(options):
        answers = []
        for solver in ("psvopt", peer):
            m = storage(steps, *chosen, seed)
            assert pyo.check_optimal_termination(pyo.SolverFactory(solver).solve(m))
            answers.append((pyo.value(m.cost), abs(m.dual[m.need])))
        assert answers[0] == pytest.approx(answers[1], rel=1e-5), chosen


def test_a_quotient_in_pyomo_is_taken_exactly():
    assert psvopt.solve(storage(4, "parameter", False), exact=True).status == "optimal"


def test_a_named_expression_that_is_used_twice_at_each_step_is_expanded_once():
    m = pyo.ConcreteModel()
    m.x, m.wealth = pyo.Var(bounds=(0, 1)), pyo.Expression(range(200))
    m.wealth[0] = m.x + 1
    for t in range(1, 200):
        m.wealth[t] = m.wealth[t - 1] + 0.01 * m.wealth[t - 1]
    m.gain = pyo.Objective(expr=m.wealth[199], sense=pyo.maximize)
    assert psvopt.solve(m).objective == pytest.approx(2 * 1.01**199)


def test_an_infinite_parameter_is_no_limit():
    m = pyo.ConcreteModel()
    m.x, m.y = pyo.Var(bounds=(0, 3)), pyo.Var(bounds=(0, 1))
    m.room = pyo.Param(initialize=np.inf, mutable=True)
    m.cap, m.cost = pyo.Constraint(expr=m.x <= m.y + m.room), pyo.Objective(expr=-m.x)
    assert psvopt.solve(m).objective == -3


def test_a_slightly_concave_square_is_not_taken_for_rounding():
    m = pyo.ConcreteModel()
    m.x = pyo.Var([0, 1])
    m.cost = pyo.Objective(expr=m.x[0] ** 2 - 1e-9 * m.x[1] ** 2)
    with pytest.raises(psvopt.InputError, match="not convex"):
        psvopt.solve(m)


@pytest.mark.parametrize(
    ("most", "tolerance", "status", "proof"),
    [
        (1, None, "optimal", "exact"),
        (0.99999999, None, "infeasible", "exact"),
        (0.99999999, 1e-7, "optimal", "nearby"),
    ],
)
def test_both_bridges_take_a_tolerance_and_report_the_proof(most, tolerance, status, proof):
    x = cp.Variable()
    problem = cp.Problem(cp.Minimize(x), [x >= 1, x <= most])
    problem.solve(solver=psvopt.cvxpy_solver(), tolerance=tolerance)
    assert (problem.status, problem.solver_stats.extra_stats.proof) == (status, proof)
    m = pyo.ConcreteModel()
    m.x = pyo.Var()
    m.least, m.most = pyo.Constraint(expr=m.x >= 1), pyo.Constraint(expr=m.x <= most)
    for given in ({"tolerance": tolerance}, {"options": {"tolerance": tolerance}}):
        told = pyo.SolverFactory("psvopt").solve(m, **given).solver
        assert (told.termination_condition, told.proof) == (status, proof)
    lenient = {"raise_exception_on_nonoptimal_result": False, "load_solutions": False}
    results = SolverFactory("psvopt", tolerance=tolerance).solve(m, **lenient)
    assert results.extra_info.proof == proof
