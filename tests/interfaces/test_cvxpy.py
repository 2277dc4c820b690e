"""CVXPY's own cases, from the installed package, and what psvopt adds to them."""

import inspect
import subprocess
import sys

import cvxpy as cp
import numpy as np
import pytest
from cvxpy.tests import solver_test_helpers as standard
from cvxpy.tests import test_qp_solvers as qps

import psvopt

LEFT_OUT = {
    "test_lp_7": "it imports the solver SDPA",
    "test_lp_bound_attr": "it reads a conic solver's data; test_qp_bound_attr is its twin",
}
CASES = {
    name: getattr(group, name)
    for group in (qps, standard.StandardTestLPs, standard.StandardTestQPs)
    for name in vars(group)
    if name.startswith("test_") and name not in LEFT_OUT
    if list(inspect.signature(getattr(group, name)).parameters)[:1] == ["solver"]
}


@pytest.mark.filterwarnings("ignore:Reading from a sparse CVXPY expression")
@pytest.mark.parametrize("name", CASES)
def test_a_case_of_cvxpys(name):
    case, solver = CASES[name], psvopt.cvxpy_solver()
    wanted = inspect.signature(case).parameters
    linear = [attr for attr in qps.DIM_REDUCING_ATTRS if not attr.keys() & {"PSD", "NSD"}]
    for attr in linear if "attr" in wanted else [None]:
        more = {"use_quad_obj": False, "attr": attr}
        case(solver, **{key: value for key, value in more.items() if key in wanted})


@pytest.mark.parametrize("backend", ["auto", "simplex"])
def test_the_result_holds_the_ray_under_the_variables_names(backend):
    x, y = cp.Variable(2, name="x"), cp.Variable(name="y")
    problem = cp.Problem(cp.Maximize(y), [x >= 0, x[1] <= 1, x[0] == 2 * y])
    assert problem.solve(solver=psvopt.cvxpy_solver(backend)) == np.inf
    result = problem.solver_stats.extra_stats
    assert result.runaway == {"x[0]": 1, "y": 0.5}
    assert psvopt.check(result.problem, result.certificate)


def test_values_and_duals_of_matrices_agree_with_clarabel():
    X, target = cp.Variable((2, 3)), np.arange(6).reshape(2, 3)
    limits = [cp.sum(X, axis=0) == [1, 2, 3], 0.1 * target <= X]
    problem = cp.Problem(cp.Maximize(7 - cp.sum_squares(X - target)), limits)
    answers = [
        [problem.solve(solver=solver), X.value, *(limit.dual_value for limit in limits)]
        for solver in (psvopt.cvxpy_solver(), cp.CLARABEL)
    ]
    for ours, expected in zip(*answers, strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-5)


def test_options_reach_the_solve():
    x = cp.Variable()
    problem, solver = cp.Problem(cp.Minimize(x + 1), [3 * x >= 1]), psvopt.cvxpy_solver("highs")
    problem.solve(solver=solver, exact=True, presolve="off")
    assert str(problem.solver_stats.extra_stats.exact_objective) == "4/3"
    with pytest.raises(cp.SolverError):
        problem.solve(solver=solver, time_limit=0)
    with pytest.raises(psvopt.BackendError, match="presolve"):
        problem.solve(solver=solver, presolv="off")


@pytest.mark.parametrize(
    "objective", [lambda: cp.norm(cp.Variable(2)), lambda: cp.Variable(boolean=True) ** 2]
)
def test_what_is_no_lp_or_qp_is_refused(objective):
    with pytest.raises(cp.SolverError):
        cp.Problem(cp.Minimize(objective())).solve(solver=psvopt.cvxpy_solver())


def test_without_cvxpy_the_error_says_what_to_install():
    script = "import sys, psvopt; sys.modules['cvxpy'] = None; psvopt.cvxpy_solver()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install cvxpy" in done.stderr.splitlines()[-1]
