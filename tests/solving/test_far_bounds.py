import sys

import numpy as np
import pytest

import psvopt
from psvopt import Problem
from psvopt.solving.caller import Deadline
from psvopt.solving.rational.simplex import solve_exactly
from tests.solving.test_solve import assert_same

BACKENDS = ["simplex", "highs", "glop", "clarabel"]
SIZE = 90
rng = np.random.default_rng(0)
POSITIVE, SIGNED = rng.random((SIZE, SIZE)), rng.normal(size=(SIZE, SIZE))
c, b, weights = rng.random(SIZE), 1 + rng.random(SIZE), rng.random(SIZE)
FIRST = np.arange(SIZE) == 0


def packing(huge):
    return Problem(c, POSITIVE, -huge, b, 0, huge, maximize=True)


def free(huge):
    return Problem(SIGNED.T @ weights, SIGNED, b, huge, -huge, huge)


def infeasible(huge):
    return Problem(c, np.vstack([SIGNED, -weights @ SIGNED]), 1, huge, -huge, huge)


def unbounded(huge):
    return Problem(-c, POSITIVE * ~FIRST, None, b, 0, np.where(FIRST, np.inf, huge))


@pytest.mark.parametrize("build", [packing, free, infeasible, unbounded])
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_huge_bound_that_stands_for_infinity_changes_nothing(build, backend):
    truth = psvopt.solve(build(np.inf))
    for huge in (1e12, 1e31, sys.float_info.max):
        assert_same(psvopt.solve(build(huge), backend), truth)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_huge_bound_that_binds_is_kept(backend):
    result = psvopt.solve(Problem(-c, POSITIVE * ~FIRST, None, b, 0, 1e31), backend)
    assert (result.status, result.x[0]) == ("optimal", pytest.approx(1e31))


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_problem_whose_own_limits_are_huge_needs_no_recovery(backend):
    problem = Problem(-c, POSITIVE, None, 1e20 * b, 0, np.where(FIRST, 1, np.inf))
    assert psvopt.solve(problem, backend).attempts[0].recovery in ("", "polishing")


def test_a_qp_with_huge_bounds():
    def curved(huge):
        return Problem(-c, POSITIVE, None, b, 0, huge, Q=np.eye(SIZE))

    assert_same(psvopt.solve(curved(1e31), "clarabel"), psvopt.solve(curved(np.inf)))


@pytest.mark.parametrize("exact", [False, True])
def test_an_optimum_beyond_the_largest_float_is_shown_as_infinite(exact):
    result = psvopt.solve(Problem([-1], [[0.5]], row_upper=sys.float_info.max), exact=exact)
    assert (result.status, result.objective, result.x[0]) == ("optimal", -np.inf, np.inf)


def test_the_rational_simplex_starts_from_a_guess_whose_rows_overflow():
    problem = Problem([1], [[3], [1]], [-np.inf, 2], upper=sys.float_info.max)
    assert solve_exactly(problem, problem.upper, None, Deadline()).x[0] == 2


@pytest.mark.parametrize(("cost", "entry"), [(-2, 1), (-1, 0.5)])
def test_an_optimum_that_overflows_makes_no_other_point_optimal(cost, entry):
    report = psvopt.audit(Problem([cost], [[entry]], row_upper=sys.float_info.max), [1])
    assert (report.feasible, report.optimal, report.gap) == (True, False, np.inf)


def extreme(seed):
    """Its products and quotients overflow."""
    rng = np.random.default_rng(seed)

    def numbers(*shape):
        return rng.integers(-2, 3, shape) * 10.0 ** rng.choice([0, 0, -310, -200, 190, 300], shape)

    low, F = numbers(2), rng.integers(-2, 3, (2, 3))
    Q = F.T @ F if seed % 2 else None
    return Problem(numbers(3), numbers(2, 3), low, low + abs(numbers(2)), -abs(numbers(3)), Q=Q)


@pytest.mark.filterwarnings("error")
def test_numbers_at_the_ends_of_the_floats_raise_nothing_and_print_nothing(capfd):
    for problem in map(extreme, range(60)):
        result = psvopt.solve(problem, "simplex" if problem.Q is None else "clarabel")
        assert result.status == "unknown" or psvopt.check(problem, result.certificate)
        assert result.explain(time_limit=1) and str(result)
        if result.status == "optimal" and problem.Q is None:
            assert len(result.sensitivity().cost.lower) == len(result.reduced_costs) == 3
    assert capfd.readouterr() == ("", "")
