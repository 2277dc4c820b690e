"""LPs that always have an optimum, from which a missing proof about another problem is read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix
from psvopt.backends import Claim
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status
from psvopt.proofs.lp.conditions import recession
from psvopt.solving.scaling import Scaling


class LeastViolation:
    """Minimise the largest violation t of a row, in scaled units.

    At t = 0 the point is feasible. Above that, the duals are Farkas multipliers.
    """

    def __init__(self, problem: Problem, scaling: Scaling) -> None:
        self._size = problem.shape[0]
        self._floors = np.flatnonzero(np.isfinite(problem.row_lower))
        self._ceilings = np.flatnonzero(np.isfinite(problem.row_upper))
        rows = np.concatenate([self._floors, self._ceilings])
        is_floor = np.arange(len(rows)) < len(self._floors)
        give = np.where(is_floor, 1.0, -1.0) / scaling.rows[rows]
        self.problem = Problem(
            c=np.append(np.zeros(problem.shape[1]), 1.0),
            A=_joined([[problem.A[rows], give[:, None]]]),
            row_lower=np.where(is_floor, problem.row_lower[rows], -np.inf),
            row_upper=np.where(is_floor, np.inf, problem.row_upper[rows]),
            lower=np.append(problem.lower, 0.0),
            upper=np.append(problem.upper, np.inf),
        )

    def multipliers(self, duals: NDArray[Any]) -> NDArray[Any]:
        multipliers = np.zeros(self._size, duals.dtype)
        multipliers[self._floors] += duals[: len(self._floors)]
        multipliers[self._ceilings] += duals[len(self._floors) :]
        return multipliers


def steepest_ray(problem: Problem, scaling: Scaling) -> Problem:
    """The best direction within a box, among those that stay feasible for ever."""
    flat = np.zeros(0 if problem.Q is None else problem.shape[1])
    return Problem(
        c=problem.c,
        A=problem.A if problem.Q is None else _joined([[problem.A], [problem.Q]]),
        row_lower=np.append(recession(problem.row_lower), flat),
        row_upper=np.append(recession(problem.row_upper), flat),
        lower=np.maximum(recession(problem.lower), -scaling.columns),
        upper=np.minimum(recession(problem.upper), scaling.columns),
        maximize=problem.maximize,
    )


class Magnified:
    """An LP seen from a nearly optimal pair, with what is left of the errors enlarged.

    A solver's tolerances then apply to the errors, and its answer corrects them (Gleixner, Steffy
    and Wolter's iterative refinement). The rows' activities become variables, to carry the duals.
    """

    _ZOOM = 2.0**20
    # What is this large holds a variable in place just as well, and leaves a solver its digits.
    _LARGEST_COST, _LARGEST_BOUND = 1e3, 1e9

    def __init__(self, problem: Problem, x: Floats, duals: Floats) -> None:
        self._x, self._duals = x, duals
        at = np.append(x, problem.A @ x)
        costs = self._ZOOM * np.append(problem.c - problem.A.T @ duals, duals)
        self.problem = Problem(
            c=np.clip(costs, -self._LARGEST_COST, self._LARGEST_COST),
            A=_joined([[problem.A, -sparse.eye_array(len(duals))]]),
            row_lower=0.0,
            row_upper=0.0,
            lower=self._enlarged(np.append(problem.lower, problem.row_lower) - at),
            upper=self._enlarged(np.append(problem.upper, problem.row_upper) - at),
            maximize=problem.maximize,
        )

    def corrected(self, x: Floats, duals: Floats) -> Claim:
        point = self._x + x[: len(self._x)] / self._ZOOM
        return Claim(Status.OPTIMAL, point, self._duals + duals / self._ZOOM)

    def _enlarged(self, values: Floats) -> Floats:
        near = np.clip(values * self._ZOOM, -self._LARGEST_BOUND, self._LARGEST_BOUND)
        return np.where(np.isfinite(values), near, values)


def _joined(blocks: list[list[Matrix]]) -> Matrix:
    if any(sparse.issparse(block) for row in blocks for block in row):
        return sparse.block_array([[sparse.csr_array(block) for block in row] for row in blocks])
    return np.block(blocks)
