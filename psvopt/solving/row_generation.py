"""LPs with far more rows than columns, solved on a growing subset of the rows.

An optimum rests on no more rows than there are columns, and a proof of infeasibility on one more.
See Clarkson, "Las Vegas algorithms for linear and integer programming when the dimension is small".
"""

import logging
from dataclasses import replace

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints
from psvopt._base.subsets import Review, solve_on_subset
from psvopt.backends import Claim
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Status
from psvopt.proofs.lp.conditions import recession
from psvopt.solving.caller import Caller

_MIN_ROWS = 2_000
_MIN_ROWS_A_COLUMN = 25
_MAX_COLUMNS = 300
_MAX_SPARSE_COLUMNS = 60  # beyond that, HiGHS gains more from the zeros than the subsets save
_ADDED_A_COLUMN = 6
_NOISE = 1e-13  # a violation this small beside its row's terms is left to the check
_log = logging.getLogger(__name__)


def is_tall(problem: Problem) -> bool:
    rows, columns = problem.shape
    if problem.Q is not None or rows < max(_MIN_ROWS, _MIN_ROWS_A_COLUMN * columns):
        return False
    if columns <= _MAX_SPARSE_COLUMNS:
        return True
    return columns <= _MAX_COLUMNS and bool(4 * (problem.A != 0).sum() >= rows * columns)


def claim_from_subsets(problem: Problem, caller: Caller) -> tuple[Claim, None]:
    """A claim about the whole problem, still unchecked. Rows that were left out get no weight."""
    subsets = _Subsets(problem, caller)
    count = min(2 * subsets.room, problem.shape[0])
    first = np.sort(np.random.default_rng(0).choice(problem.shape[0], count, replace=False))
    claim = solve_on_subset(first, subsets.solve, subsets.review)
    whole = replace(
        claim,
        duals=subsets.on_all_rows(claim.duals),
        multipliers=subsets.on_all_rows(claim.multipliers),
        message=f"{claim.message}, on {len(subsets.rows):,} of the rows",
        iterations=subsets.iterations,
    )
    return whole, None


class _Subsets:
    def __init__(self, problem: Problem, caller: Caller) -> None:
        self.problem, self.caller, self.iterations = problem, caller, 0
        self.room = 20 + _ADDED_A_COLUMN * problem.shape[1]
        A = problem.A
        squares = A.power(2).sum(axis=1) if sparse.issparse(A) else np.einsum("ij,ij->i", A, A)
        self.lengths = np.sqrt(squares)

    def solve(self, rows: Ints) -> Claim:
        whole, self.rows = self.problem, rows
        part = Problem(whole.c, whole.A[rows], whole.row_lower[rows], whole.row_upper[rows])
        part = altered(part, lower=whole.lower, upper=whole.upper, maximize=whole.maximize)
        claim = self.caller.ask(part)
        self.iterations += claim.iterations or 0
        return claim

    def review(self, claim: Claim, rows: Ints) -> Review:
        """Rows that block the ray, or else rows that the point violates."""
        if claim.status not in (Status.OPTIMAL, Status.UNBOUNDED) or claim.x is None:
            return Review()
        sides = self.problem.row_lower, self.problem.row_upper
        found = rows[:0]
        if claim.ray is not None:
            found = self._violators(claim.ray, recession(sides[0]), recession(sides[1]))
        if not len(found):
            found = self._violators(claim.x, *sides)
        _log.debug("on %d rows it is %s, and %d others object", len(rows), claim.status, len(found))
        return Review(found, self._room())

    def on_all_rows(self, weights: Floats | None) -> Floats | None:
        if weights is None:
            return None
        whole = np.zeros(self.problem.shape[0])
        whole[self.rows] = weights
        return whole

    def _violators(self, v: Floats, lower: Floats, upper: Floats) -> Ints:
        """Those that are farthest from `v` come first."""
        activity = self.problem.A @ v
        excess = np.maximum(lower - activity, activity - upper)
        excess[self.rows] = 0
        found = np.flatnonzero(excess > 0)
        distances = excess[found] / self.lengths[found]
        real = distances > _NOISE * np.linalg.norm(v)  # which bounds the terms, and costs less
        if not real.any():
            real = excess[found] > _NOISE * (abs(self.problem.A[found]) @ abs(v))
        found, distances, worst = found[real], distances[real], self._room() // 2
        return found[np.argpartition(-distances, worst)] if len(found) > worst else found

    def _room(self) -> int:
        """It grows with the subset, so that no problem takes many rounds."""
        return max(self.room, len(self.rows) // 4)
