"""The interior-point method for a subproblem on which SMO stalls. Each step factors its matrix."""

from collections.abc import Callable
from itertools import islice

import numpy as np
from scipy.linalg import lapack

from psvopt._base.arrays import EPSILON, Floats
from psvopt.svm.interior_point import iterates
from psvopt.svm.kernel.subproblem import Subproblem

MAX_ROWS = 2500  # so that no step keeps Ctrl-C waiting
_MAX_STEPS = 80


def cost(rows: int) -> int:
    """About how many rows SMO visits in the time that `improve` takes."""
    return rows**3 + 300 * rows**2 + 10**7


def improve(problem: Subproblem, K: Floats, target: float, pulse: Callable[[], None]) -> Floats:
    """New values, with a violation of about `target` if rounding allows that."""
    widths = problem.high - problem.low
    # From a share to the margins that it is worth, so that it can be compared with a slack.
    worth = np.maximum(K.diagonal() * widths, 1)
    slopes = problem.moved_to(problem.low + widths / 2, K).slopes
    point = np.full((4, len(K)), 0.5)
    point[2:] = abs(slopes - slopes.mean()).max() + 1
    steps = iterates(_System(problem, K, slopes.mean()), point, widths, 1 / widths)
    for point, _ in islice(steps, _MAX_STEPS):
        pulse()
        if np.minimum(worth * point[:2], point[2:]).max() < target / len(K):
            break
    is_bound, is_low = worth * point[:2] < point[2:], point[0] < point[1]
    values = np.where(is_bound[0] & is_low, problem.low, _values(problem, point))
    return _balanced(problem, np.where(is_bound[1] & ~is_low, problem.high, values))


class _System:
    """Of the size of the rows. Each multiplier is measured from its value's lower bound."""

    def __init__(self, problem: Subproblem, K: Floats, intercept: float) -> None:
        self.problem, self.K, self.intercept, self.ridge = problem, K, intercept, 4 * EPSILON

    def factor(self, point: Floats, rates: Floats) -> Floats | None:
        K, values = self.K, _values(self.problem, point)
        while self.ridge < 1:
            self.root = K.copy()
            self.root.flat[:: len(K) + 1] += self.ridge * K.diagonal() + 1 / rates
            self.root, failed = lapack.dpotrf(self.root.T, 1, 0, overwrite_a=True)
            if not failed:
                self.level = lapack.dpotrs(self.root, np.ones(len(K)), 1)[0]
                self.surplus = (values - self.problem.values).sum()
                return np.asarray(self.problem.moved_to(values, K).slopes - self.intercept)
            self.ridge *= 16  # rounding has made the matrix indefinite
        return None

    def solve(self, lacks: Floats) -> Floats:
        moves = lapack.dpotrs(self.root, lacks, 1)[0]
        self.shift = (moves.sum() + self.surplus) / self.level.sum()
        return np.asarray(moves - self.shift * self.level)

    def advance(self, length: float) -> None:
        self.intercept += length * self.shift


def _values(problem: Subproblem, point: Floats) -> Floats:
    """Each from its nearer bound, which loses fewer digits."""
    above, below = point[:2] * (problem.high - problem.low)
    return np.where(above < below, problem.low + above, problem.high - below)


def _balanced(problem: Subproblem, values: Floats) -> Floats:
    """With the sum that they had. The free values make up for the rest, as far as they can."""
    excess = (values - problem.values).sum()
    rooms = (problem.low if excess > 0 else problem.high) - values
    inner = rooms * ((problem.low < values) & (values < problem.high))
    rooms = inner if abs(inner.sum()) > abs(excess) else rooms
    return np.clip(values - excess * rooms / (rooms.sum() or 1), problem.low, problem.high)
