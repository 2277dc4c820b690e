"""Small integer problems, and their answers by enumeration in fractions."""

import itertools
from fractions import Fraction

import numpy as np

from psvopt import Problem

INF = np.inf


def exact(number):
    return Fraction(repr(float(number))) if np.isfinite(number) else number


def random_problem(seed):
    """Coefficients from 1 to 1e9, and at most one continuous variable, which may be free."""
    rng = np.random.default_rng(seed)
    n, m, digits = rng.integers(2, 6), rng.integers(1, 5), rng.choice([1, 2, 5, 9])

    def numbers(*shape):
        sizes = np.rint(10 ** rng.uniform(0, digits, shape))
        return sizes * rng.choice([-1, 0, 1, 1], shape) / rng.choice([1, 1, 10])

    A, c, integer = numbers(m, n), numbers(n), np.arange(n) >= rng.integers(2)
    lower = rng.choice([0, 0, -2, 0.5], n)
    upper = lower + rng.choice([1, 1, 2, 3], n)
    activity = A @ np.rint(rng.uniform(lower, upper))
    if not integer[0]:
        lower[0], upper[0] = rng.choice([lower[0], -INF]), rng.choice([upper[0], 1e9, INF])
    below, above = (
        np.round(activity + sign * rng.choice([0, 1, -1, INF, INF, 10**digits / 7], m), 1)
        for sign in (-1, 1)
    )
    sides = np.minimum(below, above), np.maximum(below, above)
    offset, maximize = rng.choice([0, 0, 7.5]), rng.integers(2)
    return Problem(c, A, *sides, lower, upper, None, offset, maximize, integer=integer)


def enumerated(problem):
    """The best objective: None if there is no point, and infinite if there is no best."""
    A, c = ([*map(exact, it)] for it in (problem.A.ravel(), problem.c))
    A, first = np.reshape(A, problem.shape), int(not problem.integer[0])
    ranges = zip(np.ceil(problem.lower[first:]), np.floor(problem.upper[first:]), strict=True)
    values = []
    for x in itertools.product(*(range(int(low), int(high) + 1) for low, high in ranges)):
        low, high = (exact(it[0]) * first if first else 0 for it in (problem.lower, problem.upper))
        for row, *sides in zip(A, problem.row_lower, problem.row_upper, strict=True):
            below, above = (exact(it) - row[first:] @ x for it in sides)
            if first and row[0]:
                below, above = sorted([below / row[0], above / row[0]])
                low, high = max(low, below), min(high, above)
            elif not below <= 0 <= above:
                low, high = 1, 0
        if low <= high:
            rest = np.dot(c[first:], x) + exact(problem.offset)
            values += [rest + c[0] * end if first and c[0] else rest for end in (low, high)]
    return (max if problem.maximize else min)(values, default=None)


def require_true(result, best):
    """Whatever the result says is so."""
    if result.status == "infeasible":
        assert best is None
    elif result.status == "unbounded":
        assert best in (INF, -INF)
    elif result.status != "unknown":
        sign, x = result.problem.sign, result.x[result.problem.integer]
        assert (x == np.rint(x)).all() and best is not None
        bound = result.certificate.bound
        assert bound is None or sign * bound <= sign * best
        assert result.proof == "nearby" or sign * result.exact_objective >= sign * best
        assert result.status == "feasible" or abs(result.objective - best) <= 1e-6 * abs(best)


def knapsacks(seed=1, n=18, m=4):
    """It needs cuts and branches."""
    rng = np.random.default_rng(seed)
    A = rng.integers(10, 100, (m, n))
    c = A.sum(axis=0) // m + rng.integers(20, size=n)
    return Problem(c, A, None, A.sum(axis=1) // 2, 0, 1, maximize=True, integer=True)
