"""A covariance of more assets than months is singular, and once it is stored, indefinite."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from scipy import sparse

import psvopt

STORED = {
    "float32": lambda S: S.astype(np.float32),
    "12 decimals": lambda S: S.round(12),
    "sparse": lambda S: sparse.csr_array(S.round(12)),
    "frame": lambda S: pd.DataFrame(S.round(12)).rename(index=str, columns=str).iloc[:, ::-1],
}


def market(seed, assets=60):
    rng = np.random.default_rng(seed)
    returns = rng.normal(0.01, 0.05, (24, assets)) + rng.normal(0, 0.03, (24, 1))
    return returns.mean(axis=0), np.cov(returns.T)


def by_clarabel(gain, covariance):
    held = cp.Variable(len(gain), nonneg=True)
    risk = cp.quad_form(held, cp.psd_wrap(covariance))
    problem = cp.Problem(cp.Minimize(risk - gain @ held / 10), [cp.sum(held) == 1])
    return problem, problem.solve(solver=cp.CLARABEL, tol_gap_abs=1e-12, tol_gap_rel=1e-10)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("stored", STORED)
def test_quad_form_takes_the_nearest_semidefinite_matrix(stored, sign):
    gain, covariance = market(len(stored) + sign)
    model = psvopt.Model()
    held = model.variable("held", list(map(str, range(60))), lower=0)
    model.require(held.sum() == 1)
    with pytest.warns(UserWarning, match="nearest semidefinite"):
        risk = psvopt.quad_form(held, STORED[stored](sign * covariance))
    (model.minimize if sign > 0 else model.maximize)(risk - sign * gain @ held / 10)
    expected = by_clarabel(gain, covariance)[1]
    assert sign * psvopt.solve(model).objective == pytest.approx(expected, rel=1e-5)


def test_that_matrix_is_semidefinite_in_rationals_too():
    model = psvopt.Model()
    held = model.variable("held", 30, lower=0)
    model.require(held.sum() == 1)
    with pytest.warns(UserWarning, match="nearest semidefinite"):
        model.minimize(psvopt.quad_form(held, market(0, 30)[1].round(12)))
    assert psvopt.solve(model, exact=True).status == "optimal"


def test_a_matrix_that_is_further_off_is_refused_with_its_eigenvalue():
    model = psvopt.Model()
    x = model.variable("x", 2)
    form = psvopt.quad_form(x, [[1, 1.25], [1.25, 1]])
    model.minimize(form)
    with pytest.raises(psvopt.InputError, match=r"not convex.*eigenvalue.*-0\.25"):
        model.build()
    model.minimize(form + psvopt.sum_squares(x))
    assert psvopt.solve(model).objective == 0


@pytest.mark.parametrize("stored", ["float32", "12 decimals"])
def test_through_cvxpy_and_pyomo(stored):
    gain, covariance = market(1)
    covariance = STORED[stored](covariance).astype(float)
    problem, expected = by_clarabel(gain, covariance)
    m = pyo.ConcreteModel()
    m.x = pyo.Var(range(60), bounds=(0, None))
    m.budget = pyo.Constraint(expr=sum(m.x.values()) == 1)
    risk = sum(value * m.x[i] * m.x[j] for (i, j), value in np.ndenumerate(covariance))
    m.cost = pyo.Objective(expr=risk - sum(gain[i] / 10 * m.x[i] for i in m.x))
    with pytest.warns(UserWarning, match="nearest semidefinite"):
        found = problem.solve(solver=psvopt.cvxpy_solver()), psvopt.solve(m).objective
    assert found == pytest.approx((expected, expected), rel=1e-5)
