"""Mehrotra's interior-point method for (26), whose only system has the size of ``(w, b)``.

Unlike SMO's, its number of steps hardly depends on C or on the scales of the features.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from psvopt._base.arrays import EPSILON, Floats, Ints, slices
from psvopt.errors import UnprovedError
from psvopt.solving.caller import Deadline
from psvopt.svm.linear import newton_steps as steps
from psvopt.svm.linear.coordinates import coordinates
from psvopt.svm.linear.newton_steps import REST, SHARE, SLACK, SURPLUS
from psvopt.svm.linear.polishing import polished, stacked
from psvopt.svm.linear.problem import Hinges, require_time

_MOST_STEPS = 400
_POLISH_FROM = 1e-9  # a relative gap
_LEAST_GAP = 1e-17
_CLEAN = 1e-12  # the flaw of a polished answer that further steps would not improve
_FAR_TOO_COSTLY = 1e3
_SHIFTS = 10.0 ** np.arange(-15, 0, 2)
_SWAMPED = 1e-13
_CELLS_IN_CACHE = 2**15


class _Iterate(NamedTuple):
    u: Floats
    alpha: Floats
    is_outside: np.ndarray
    is_inside: np.ndarray
    gap: float


def solve_dense(
    X: Floats, signs: Ints, costs: Floats, guess: Floats | None, deadline: Deadline
) -> tuple[Floats, Floats]:
    """``(w, b)`` and the multipliers, of which those at a bound are exactly so."""
    space = coordinates(X, signs)
    hinges, u = (
        Hinges(space.Z, costs),
        np.zeros(len(space.Z)) if guess is None else space.from_rows(guess),
    )
    best = None
    for hinges_now, it in _iterates(hinges, u, deadline):
        found = polished(hinges_now, it.u, it.alpha, it.is_outside, it.is_inside)
        if best is None or found.flaw < best.flaw:
            best = found
        if best.flaw <= _CLEAN:
            break
    if best is None or not best.flaw < np.inf:
        raise UnprovedError("the solver met numbers beyond the range of floats: scale the features")
    return space.to_rows(best.u), best.alpha


def _iterates(hinges: Hinges, u: Floats, deadline: Deadline) -> Iterator[tuple[Hinges, _Iterate]]:
    """Those that are near enough to the optimum to show which rows lie on the margin."""
    path = _Path(hinges, u)
    for count in range(1, _MOST_STEPS + 1):
        require_time(deadline)
        # The multipliers add up to at most twice the optimum, so higher costs change nothing.
        ceiling = 4 * path.least_objective()
        if _FAR_TOO_COSTLY * ceiling < path.hinges.costs.max():
            hinges = hinges._replace(costs=np.minimum(hinges.costs, ceiling))
            path = _Path(hinges, path.u / max(path.margins.min(), 1))
        before = path.point
        if not path.step():
            break
        gap = path.gap / path.objective
        if gap <= _POLISH_FROM or count == _MOST_STEPS:
            # Of each product, the factor that falls faster is the one that ends at zero.
            ratios = path.point / before
            alpha = hinges.costs * path.point[SHARE]
            is_outside = (ratios[SHARE] < ratios[SURPLUS]) & (path.point[SHARE] < 0.5)
            is_inside = (ratios[REST] < ratios[SLACK]) & (path.point[REST] < 0.5)
            yield hinges, _Iterate(path.u, alpha, is_outside, is_inside, gap)
        if gap <= _LEAST_GAP:
            break


class _Path:
    def __init__(self, hinges: Hinges, u: Floats) -> None:
        self.hinges, self.u, costs = hinges, u, hinges.costs
        self.margins = u @ hinges.Z
        self.objective = hinges.objective(u, self.margins)
        # If a centroid counted for all of its rows, it would steer the path alone.
        self.weights = np.sqrt(np.minimum(np.median(costs) / costs, 1))
        self.count = float(2 * costs @ self.weights)
        distance = float(np.median(abs(self.margins - 1)))
        product = 2 * max(distance, self.objective / self.count / 100, 1e-4)
        self.point = steps.centred(self.margins, product * self.weights)
        self.direction, self.aims = np.zeros((4, len(costs))), np.zeros((2, len(costs)))
        self.yields, self.loads = np.empty((2, len(costs)))
        self.gap = steps.gap_after(self.point, self.direction, 0.0, costs)

    def least_objective(self) -> float:
        """Its own, or that of the multiple of `u` which separates the rows, if one does."""
        least = self.margins.min()
        apart = self.u[:-1] @ self.u[:-1] / (2 * least**2) if least > 0 else np.inf
        return float(min(self.objective, apart))

    def step(self) -> bool:
        """False if the numbers have left the range of floats."""
        point, direction, (Z, costs) = self.point, self.direction, self.hinges
        steps.predict(point, self.margins, costs, self.yields, self.loads)
        factor = _factor(Z, self.yields)
        if factor is None:
            return False
        self.aims[:] = 0
        length = min(self._aim(factor)[1], 1.0)
        shrink = steps.gap_after(point, direction, length, costs) / self.gap
        targets = shrink**3 * self.gap / self.count * self.weights
        direction[SHARE] *= length  # the second-order terms of a step that cannot be taken mislead
        steps.correct(point, direction, targets, self.yields, self.aims, self.loads)
        change, length = self._aim(factor)
        length = min(length * np.clip(1 - shrink, 0.99, 0.9999), 1.0)
        self.gap = steps.gap_after(point, direction, length, costs)
        direction[REST] = -direction[SHARE]
        self.point, self.u = point + length * direction, self.u + length * change
        self.margins = self.u @ Z
        self.objective = self.hinges.objective(self.u, self.margins)
        return bool(0 < self.gap < np.inf and 0 < self.objective < np.inf)

    def _aim(self, factor: Floats) -> tuple[Floats, float]:
        """Newton's change of `u`, and the longest step that keeps the point positive."""
        change = lapack.dpotrs(factor, self.hinges.pull(self.u, self.loads))[0]
        steps.follow(self.point, self.margins + change @ self.hinges.Z, self.aims, self.direction)
        return change, 1 / max(self.direction[REST].max(), EPSILON)


def _factor(Z: Floats, weights: Floats) -> Floats | None:
    """The triangular factor of Newton's system.

    Rows that tie on the margin can swamp the regulariser in a product, but not in a QR factor.
    """
    gram, roots = np.eye(len(Z)), np.sqrt(weights)
    gram[-1, -1] = 0
    for part in slices(len(weights), max(_CELLS_IN_CACHE // len(Z), 2 * len(Z))):
        block = Z[:, part] * roots[part]
        gram += block @ block.T
    factor = cholesky(gram)
    if factor is None or (factor.diagonal() ** 2 > _SWAMPED * gram.diagonal()).all():
        return factor
    return np.asarray(np.linalg.qr(stacked(Z.T * roots[:, None]), "r"))


def cholesky(matrix: Floats) -> Floats | None:
    """With as little added to the diagonal as rounding demands."""
    if not np.isfinite(matrix).all():
        return None
    for shift in _SHIFTS:
        shifted = matrix.copy()
        shifted.flat[:: len(matrix) + 1] *= 1 + shift
        factor, failed = lapack.dpotrf(shifted.T, overwrite_a=True)
        if not failed:
            return np.asarray(factor)
    return None
