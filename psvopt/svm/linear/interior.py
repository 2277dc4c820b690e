"""The interior-point method on dense rows, whose only system has the size of ``(w, b)``."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack

from psvopt._base.arrays import Floats, slices
from psvopt.errors import UnprovedError
from psvopt.proofs.margins.dual import Dual
from psvopt.solving.caller import Deadline
from psvopt.svm.interior_point import REST, SHARE, SLACK, SURPLUS, iterates
from psvopt.svm.linear.coordinates import coordinates
from psvopt.svm.linear.polishing import Polished, polished, stacked
from psvopt.svm.linear.problem import Hinges, require_time

_MAX_STEPS = 400
_POLISH_FROM = 1e-9  # a relative gap
_MIN_GAP = 1e-17
_CLEAN = 1e-12  # the error of a polished answer that further steps would not improve
_FAR_TOO_COSTLY = 1e3
_SHIFTS = 10.0 ** np.arange(-15, 0, 2)
_SWAMPED = 1e-13
_CELLS_IN_CACHE = 2**15


def solve_dense(
    X: Floats, dual: Dual, guess: Floats | None, deadline: Deadline
) -> tuple[Floats, Floats]:
    """``(w, b)`` and the multipliers, of which those at a bound are exactly so."""
    space = coordinates(X, dual.signs)
    u = np.zeros(len(space.Z)) if guess is None else space.from_rows(guess)
    best = Polished(u, u, np.inf)
    system = _System(Hinges(space.Z, *dual.at()), u)
    for found in _candidates(system, dual.is_classifier, deadline):
        best = min(best, found, key=lambda it: it.error)
        if best.error <= _CLEAN:
            break
    if not best.error < np.inf:
        raise UnprovedError("the solver met numbers beyond the range of floats: scale the features")
    return space.to_rows(best.u), best.alpha


def _candidates(system: "_System", is_classifier: bool, deadline: Deadline) -> Iterator[Polished]:
    """From the points that are near enough to the optimum to show which rows lie on the margin."""
    hinges, lacks = system.hinges, system.hinges.targets - system.margins
    # If a centroid counted for all of its rows, it would steer the path alone.
    weights = np.sqrt(np.minimum(np.median(hinges.costs) / hinges.costs, 1))
    share = system.objective / float(2 * hinges.costs @ weights)
    before = _centred(lacks, 2 * max(float(np.median(abs(lacks))), share / 100, 1e-4) * weights)
    steps = iterates(system, before, hinges.costs, weights)
    for count in range(1, _MAX_STEPS + 1):
        require_time(deadline)
        # A classifier's multipliers add up to at most twice the optimum, which is at most that of
        # any multiple of u that separates the rows. So higher costs change nothing.
        u, least = system.u, system.margins.min()
        apart = float(u[:-1] @ u[:-1] / 2 / least**2) if least > 0 else np.inf
        ceiling = 4 * min(system.objective, apart)
        if is_classifier and _FAR_TOO_COSTLY * ceiling < hinges.costs.max():
            cheaper = hinges._replace(costs=np.minimum(hinges.costs, ceiling))
            yield from _candidates(_System(cheaper, u / max(least, 1)), True, deadline)
            return
        point, gap = next(steps, (before, 0.0))
        if not (0 < gap < np.inf and 0 < system.objective < np.inf):
            return
        if gap <= _POLISH_FROM * system.objective or count == _MAX_STEPS:
            # Of each product, the factor that falls faster is the one that ends at zero.
            ratios = point / before
            is_outside = (ratios[SHARE] < ratios[SURPLUS]) & (point[SHARE] < 0.5)
            is_inside = (ratios[REST] < ratios[SLACK]) & (point[REST] < 0.5)
            yield polished(hinges, system.u, hinges.costs * point[SHARE], is_outside, is_inside)
        if gap <= _MIN_GAP * system.objective:
            return
        before = point


def _centred(lacks: Floats, product: Floats) -> Floats:
    """The point whose margins lack so much, with both of its products equal to `product`."""
    smaller = product + product**2 / (np.hypot(product, lacks / 2) + abs(lacks) / 2)
    surplus, slack = smaller - np.minimum(lacks, 0), smaller + np.maximum(lacks, 0)
    return np.array([product / surplus, product / slack, surplus, slack])


class _System:
    def __init__(self, hinges: Hinges, u: Floats) -> None:
        self.hinges, self.u, self.change = hinges, u, u
        self.advance(0.0)

    def factor(self, point: Floats, rates: Floats) -> Floats | None:
        self.alpha, self.rates = self.hinges.costs * point[SHARE], rates
        self.root = _factor(self.hinges.Z, rates)
        return None if self.root is None else self.hinges.targets - self.margins

    def solve(self, lacks: Floats) -> Floats:
        residual = self.hinges.residual(self.u, self.alpha + self.rates * lacks)
        self.change = lapack.dpotrs(self.root, residual)[0]
        return self.rates * (lacks - self.change @ self.hinges.Z)

    def advance(self, length: float) -> None:
        self.u = self.u + length * self.change
        self.margins = self.u @ self.hinges.Z
        self.objective: float = self.hinges.objective(self.u, self.margins)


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
