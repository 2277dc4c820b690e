"""Mehrotra's interior-point method for a subproblem on which SMO crawls.

Its number of steps hardly depends on C or on the kernel's conditioning, but each step factors the
kernel matrix.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from psvopt._base.arrays import EPSILON, Floats
from psvopt.svm.kernel.subproblem import Subproblem

MOST_ROWS = 2500  # so that no step keeps Ctrl-C waiting
_MOST_STEPS = 80
_TO_BOUNDARY = 0.995
_SIDES = np.array([[1.0], [-1.0]])  # how the distances from the two bounds follow a value


class _Point(NamedTuple):
    """Or a direction. `distances` and `prices` have a row for each of the two bounds."""

    distances: Floats
    prices: Floats
    intercept: float

    def along(self, direction: "_Point", share: float) -> "_Point":
        """That share of the way to the nearest bound, but at most one whole step."""
        rates = direction.distances / self.distances, direction.prices / self.prices
        length = share / max(-rates[0].min(), -rates[1].min(), share)
        return _Point(
            self.distances + length * direction.distances,
            self.prices + length * direction.prices,
            self.intercept + length * direction.intercept,
        )

    def products(self) -> Floats:
        return self.distances * self.prices


def cost(rows: int) -> int:
    """About how many rows SMO visits in the time that `improve` takes."""
    return rows**3 + 300 * rows**2 + 10**7


def improve(problem: Subproblem, K: Floats, target: float, pulse: Callable[[], None]) -> Floats:
    """New values, with a violation of about `target` if rounding allows that."""
    widths = problem.high - problem.low
    # From a distance to the margins that it is worth, so that it can be compared with its price.
    worth = np.maximum(K.diagonal(), 1 / widths)
    slopes = problem.moved_to(problem.low + widths / 2, K).slopes
    prices = np.full((2, len(K)), float(abs(slopes - slopes.mean()).max()) + 1)
    point, ridge = _Point(np.array([widths, widths]) / 2, prices, slopes.mean()), 4 * EPSILON
    for _ in range(_MOST_STEPS):
        pulse()
        if np.minimum(worth * point.distances, point.prices).max() < target / len(K):
            break
        try:
            point = _step(problem, K, point, ridge)
        except LinAlgError:  # rounding has made the matrix indefinite
            ridge *= 16
    is_bound = worth * point.distances < point.prices
    is_low = point.distances[0] < point.distances[1]
    values = np.where(is_bound[0] & is_low, problem.low, _values(problem, point))
    return _balanced(problem, np.where(is_bound[1] & ~is_low, problem.high, values))


def _values(problem: Subproblem, point: _Point) -> Floats:
    """Each from its nearer bound, which loses fewer digits."""
    above, below = point.distances
    return np.where(above < below, problem.low + above, problem.high - below)


def _step(problem: Subproblem, K: Floats, point: _Point, ridge: float) -> _Point:
    values = _values(problem, point)
    residuals = problem.moved_to(values, K).slopes - point.intercept
    imbalance = (values - problem.values).sum()
    system = K.copy()
    system.flat[:: len(K) + 1] += ridge * K.diagonal() + (point.prices / point.distances).sum(0)
    factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    level = cho_solve(factor, np.ones(len(K)), check_finite=False)

    def toward(products: Floats) -> _Point:
        wanted = products / point.distances
        move = cho_solve(factor, residuals + wanted[0] - wanted[1], check_finite=False)
        shift = (move.sum() + imbalance) / level.sum()
        moves = _SIDES * (move - shift * level)
        return _Point(moves, wanted - point.prices * (1 + moves / point.distances), shift)

    boldest, mean = toward(np.zeros_like(point.prices)), point.products().mean()
    centring = (point.along(boldest, 1.0).products().mean() / mean) ** 3
    return point.along(toward(centring * mean - boldest.products()), _TO_BOUNDARY)


def _balanced(problem: Subproblem, values: Floats) -> Floats:
    """With the sum that they had. The free values make up for the rest, as far as they can."""
    excess = (values - problem.values).sum()
    rooms = (problem.low if excess > 0 else problem.high) - values
    inner = rooms * ((problem.low < values) & (values < problem.high))
    rooms = inner if abs(inner.sum()) > abs(excess) else rooms
    return np.clip(values - excess * rooms / (rooms.sum() or 1), problem.low, problem.high)
