from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import psvopt
from benchmarks.solving import chebyshev
from psvopt import Problem
from psvopt.backends.simplex.backend import Simplex
from tests.solving.test_solve import assert_same

ROWS = 3000


def tall_problems():
    rng = np.random.default_rng(0)
    A, b, c = rng.normal(size=(ROWS, 4)), 1 + rng.random(ROWS), rng.normal(size=4)
    last, grid = np.arange(ROWS) == ROWS - 1, rng.integers(-2, 3, (ROWS, 4))
    cone = np.column_stack([A[:, :3], -abs(A[:, 3])])
    upwards, thin = [0, 0, 0, -1], sparse.csr_array(A * (rng.random(A.shape) < 0.4))
    return {
        "fit": (chebyshev(ROWS, 6), "optimal"),
        "exact fit": (replace(chebyshev(ROWS, 4), row_upper=0), "optimal"),
        "sparse": (Problem(c, thin, -b, b, upper=0.1, offset=3, maximize=True), "optimal"),
        "degenerate": (Problem(c, grid, None, abs(grid).sum(axis=1)), "optimal"),
        "scales": (Problem(c, A * [1e-6, 1, 1e3, 1e6] * b[:, None] ** 20, None, b), "optimal"),
        "equation": (Problem(c, A, np.where(last, 0.1, -9), np.where(last, 0.1, b)), "optimal"),
        "huge bounds": (Problem(c, A, -1e30, b, -1e30, 1e30), "optimal"),
        "one row bounds it": (
            Problem(upwards, np.where(last[:, None], 1, cone), None, b),
            "optimal",
        ),
        "unbounded": (Problem(upwards, cone, None, b - 3), "unbounded"),
        "infeasible": (Problem(c, A, None, np.where(last, -9, b)), "infeasible"),
        "an empty row fails": (Problem(c, A * ~last[:, None], None, b - 9 * last), "infeasible"),
        "a ray but no point": (
            Problem(upwards, A * [1, 1, 1, 0], None, np.where(last, -9, b)),
            "infeasible",
        ),
    }


@pytest.mark.parametrize("name", tall_problems())
def test_auto_proves_a_tall_lp_from_a_few_rows(name, monkeypatch):
    problem, status = tall_problems()[name]
    sizes, solve = [], Simplex.solve
    monkeypatch.setattr(
        Simplex, "solve", lambda s, p, t: sizes.append(p.shape[0]) or solve(s, p, t)
    )
    result = psvopt.solve(problem)
    assert (result.status, result.backend, result.problem) == (status, "simplex", problem)
    assert max(sizes) < ROWS / 8
    assert_same(result, psvopt.solve(problem, "highs"))


def test_a_named_backend_or_its_options_get_the_whole_problem():
    problem = chebyshev(ROWS, 3)
    assert psvopt.solve(problem, options={"presolve": "off"}).backend == "highs"
    assert psvopt.solve(problem, time_limit=0).attempts[0].out_of_time
