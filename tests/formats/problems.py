"""Seeded problems that use every kind of bound, and the comparison of two problems."""

import numpy as np
from scipy import sparse

from psvopt import Problem
from psvopt._base.arrays import dense

AWKWARD_NAMES = [
    ["a b", "a_b", "a\tb", "a\nb", "", "$x", "*x", "x" * 300, "x" * 301, "é" * 200],
    ["RHS", "rhs", "RANGES", "BOUNDS", "NAME", "OBJSENSE", "ENDATA", "MAX", "QUADOBJ", "SOS"],
    ["objective", "constant", "RHS1", "RNG1", "BND1", "'MARKER'", "MARKER", "FREE", "S1", "UP"],
    ["1", "2", "1e5", "-", "+", "-1", "inf", "nan", "größe", "x[1,'a']"],
    ["N", "E", "S2", "S3", "MAXIMIZE", "min_cost", "'a$b", "a*", "#", "'INTORG'"],
]
EDGES = {
    "empty": Problem(c=[]),
    "only a constant": Problem(c=[], offset=2.5),
    "no rows": Problem(c=[1, -1], lower=[-2, -np.inf], upper=[5, -3]),
    "no entries": Problem(c=[0, 1], A=np.zeros((2, 2)), row_upper=1, lower=0),
    "unbounded": Problem(c=[1, 1], A=[[1, -1]], row_lower=0, row_upper=1, maximize=True),
    "infeasible": Problem(c=[1], A=[[1], [1]], row_lower=[2, 0], row_upper=[3, 1]),
    "crossed row": Problem(c=[1], A=[[1]], row_lower=2, row_upper=1),
    "crossed columns": Problem(c=[1, 1], lower=[0, 3], upper=[-1, 2], offset=1),
    "lopsided range": Problem(c=[-1], A=[[1]], row_lower=-1e15, row_upper=0.1),
}


def random_problem(seed, quadratic=False, **names):
    """Feasible and bounded: the costs come from multipliers on the finite bounds."""
    rng = np.random.default_rng(seed)
    A = rng.normal(size=(12, 10)) * (rng.random((12, 10)) < 0.5)
    A[rng.integers(12)] = A[:, rng.integers(10)] = 0
    x = rng.normal(size=10) * 3
    row_lower, row_upper, y = _bounds_around(A @ x, rng)
    lower, upper, z = _bounds_around(x, rng)
    sign, root = (-1) ** seed, rng.normal(size=(10, 10)) * (rng.random((10, 10)) < 0.3)
    return Problem(
        c=sign * (A.T @ y + z) + 0.0,
        A=sparse.csr_array(A) if seed % 3 else A,
        row_lower=row_lower,
        row_upper=row_upper,
        lower=lower,
        upper=upper,
        Q=sign * (root @ root.T + np.eye(10)) if quadratic else None,
        offset=rng.normal() if seed % 4 else 0.0,
        maximize=sign < 0,
        **names,
    )


def _bounds_around(values, rng):
    kinds = rng.permutation(np.resize(["below", "above", "both", "fixed", "free"], len(values)))
    slack = rng.random((2, len(values))) * (kinds != "fixed")
    lower = np.where(np.isin(kinds, ["above", "free"]), -np.inf, values - slack[0])
    upper = np.where(np.isin(kinds, ["below", "free"]), np.inf, values + slack[1])
    multipliers = np.isfinite(lower) * rng.random(len(values)) - np.isfinite(upper) * 0.5
    return lower, upper, multipliers


def assert_same_numbers(actual, expected):
    assert actual.shape == expected.shape
    assert (actual.maximize, actual.offset) == (expected.maximize, expected.offset)
    for field in ("c", "row_lower", "row_upper", "lower", "upper", "integer"):
        np.testing.assert_array_equal(getattr(actual, field), getattr(expected, field), field)
    assert (sparse.csr_array(actual.A) != sparse.csr_array(expected.A)).nnz == 0
    assert (actual.Q is None) == (expected.Q is None)
    if expected.Q is not None:
        np.testing.assert_array_equal(dense(actual.Q), dense(expected.Q))


def assert_same(actual, expected):
    assert_same_numbers(actual, expected)
    assert actual.name == expected.name
    assert list(actual.variables) == list(expected.variables)
    assert list(actual.constraints) == list(expected.constraints)
