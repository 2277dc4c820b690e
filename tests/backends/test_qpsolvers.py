import time

import numpy as np
import pytest

import psvopt
from psvopt.backends import get_backend, qpsolvers
from psvopt.errors import BackendError

pytest.importorskip("qpsolvers")
SOLVERS = ["osqp", "piqp", "daqp", "scs", "proxqp", "qpalm", "cvxopt", "ecos", "quadprog"]


def installed(solver):
    try:
        return get_backend(f"qpsolvers:{solver}")
    except BackendError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("solver", ["piqp", "scs"])
def test_conformance(solver):
    psvopt.testing.check_backend(installed(solver), rays=False)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("solver", SOLVERS)
def test_the_duals_of_every_kind_of_row_have_their_signs(solver, sign):
    """An equality, a lower side, an upper side, a range at each end, and a slack row."""
    low, high = [1, 2, -np.inf, 1, -9, -5], [1, np.inf, -3, 4, -1, 5]
    lower = [*[-np.inf] * 6, 2]
    problem = psvopt.Problem(
        np.zeros(7), np.eye(6, 7), low, high, lower, Q=sign * np.eye(7), maximize=sign < 0
    )
    claim = installed(solver).solve(problem)
    assert claim.status == "optimal" and claim.seconds > 0
    np.testing.assert_allclose(claim.x, [1, 2, -3, 1, -1, 0, 2], atol=1e-3)
    np.testing.assert_allclose(sign * claim.duals, [1, 2, -3, 1, -1, 0], atol=1e-3)
    assert psvopt.solve(problem, installed(solver)).objective == pytest.approx(10 * sign)


def test_a_solver_stops_at_its_own_time_limit():
    endless = installed("osqp").with_options({"eps_abs": 1e-300, "eps_rel": 0, "max_iter": 9})
    endless.options["max_iter"] = 10**9
    A = np.random.default_rng(0).normal(size=(30, 30))
    claim = endless.solve(psvopt.Problem(np.ones(30), A, 1, 2, Q=A.T @ A), 0.05)
    assert claim.out_of_time and claim.iterations > 0


@pytest.mark.parametrize(
    ("solver", "said"), [("piqp", "the nearest: 'eps_abs'"), ("osqp", "Unrecognized.*epsabs")]
)
def test_an_unknown_option_is_refused(solver, said):
    with pytest.raises(BackendError, match=said):
        installed(solver).with_options({"epsabs": 1e-3})


def test_what_is_missing_is_named(monkeypatch):
    with pytest.raises(BackendError, match=r"finds no 'acme', only .*piqp"):
        get_backend("qpsolvers:acme")
    monkeypatch.setattr(qpsolvers, "find_spec", lambda _: None)
    with pytest.raises(BackendError, match=r"psvopt\[qpsolvers\]"):
        get_backend("qpsolvers:acme")


def test_a_solver_without_a_time_limit_is_stopped(monkeypatch):
    backend = installed("piqp")
    monkeypatch.setattr(qpsolvers, "_quietly", lambda *_: time.sleep(600))
    assert backend.solve(psvopt.Problem([1], lower=0), 0.01).out_of_time
