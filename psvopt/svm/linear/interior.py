"""The interior-point method on rows that are written out, dense or sparse."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix
from psvopt.data.kernel_blocks import squared_lengths
from psvopt.errors import UnprovedError
from psvopt.proofs.margins.dual import Dual
from psvopt.solving.caller import Deadline
from psvopt.svm.interior_point import REST, SHARE, SLACK, SURPLUS, iterates
from psvopt.svm.linear.coordinates import coordinates
from psvopt.svm.linear.newton import MAX_DENSE, newton
from psvopt.svm.linear.polishing import Polished, polished
from psvopt.svm.linear.problem import Hinges, require_time

_MAX_STEPS = 400
_POLISH_FROM = 1e-9  # a relative gap
_MIN_GAP = 1e-17
_CLEAN = 1e-12  # the error of a polished answer that further steps would not improve
_POOR = 1e-7
_FAR_TOO_COSTLY = 1e3


def solve_interior(
    X: Matrix, dual: Dual, guess: Floats | None, deadline: Deadline, error: float = _CLEAN
) -> tuple[Floats, Floats]:
    """``(w, b)`` and the multipliers, of which those at a bound are exactly so."""
    space = coordinates(X, dual.signs)
    u = np.zeros(space.Z.shape[0]) if guess is None else space.from_rows(guess)
    best = Polished(u, u, np.inf)
    system = _System(Hinges(space.Z, *dual.at()), u)
    for found in _candidates(system, deadline):
        best = min(best, found, key=lambda it: it.error)
        if best.error <= error:
            break
    if sparse.issparse(X) and best.error > _POOR and math.prod(X.shape) <= MAX_DENSE**2:
        return solve_interior(X.toarray(), dual, guess, deadline)  # whose factors keep more digits
    if not best.error < np.inf:
        raise UnprovedError("the solver met numbers beyond the range of floats: scale the features")
    return space.to_rows(best.u), best.alpha


def _candidates(system: "_System", deadline: Deadline) -> Iterator[Polished]:
    """From the points that are near enough to the optimum to show which rows lie on the margin."""
    hinges, lacks = system.hinges, system.hinges.targets - system.margins
    # If a centroid counted for all of its rows, it would steer the path alone.
    weights = np.sqrt(np.minimum(np.median(hinges.costs) / hinges.costs, 1))
    share = system.objective / float(2 * hinges.costs @ weights)
    before = _centred(lacks, 2 * max(float(np.median(abs(lacks))), share / 100, 1e-4) * weights)
    if sparse.issparse(hinges.Z):  # a long row would take many steps to shed half of its cost
        lengths = np.sqrt(squared_lengths(hinges.Z.T))
        units = np.maximum(lengths / np.quantile(lengths, 0.1), 1)
        before[SHARE] /= units
        before[REST] = 1 - before[SHARE]
        before[SURPLUS] *= units
    is_classifier = hinges.targets.min() > 0.5
    steps = iterates(system, before, hinges.costs, weights)
    for count in range(1, _MAX_STEPS + 1):
        require_time(deadline)
        # A classifier's multipliers add up to at most twice the optimum, which is at most that of
        # any multiple of u that separates the rows. So higher costs change nothing.
        u, least = system.u, (system.margins / hinges.targets).min()
        apart = float(u[:-1] @ u[:-1] / 2 / least**2) if least > 0 else np.inf
        ceiling = 4 * min(system.objective, apart)
        if is_classifier and _FAR_TOO_COSTLY * ceiling < hinges.costs.max():
            cheaper = hinges._replace(costs=np.minimum(hinges.costs, ceiling))
            yield from _candidates(_System(cheaper, u / max(least, 1)), deadline)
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

    def factor(self, point: Floats, rates: Floats) -> Floats:
        self.residual = self.hinges.residual(self.u, self.hinges.costs * point[SHARE])
        self.newton: Any = None  # two factors may not fit in memory
        self.newton = newton(self.hinges.Z.T, rates)
        return self.hinges.targets - self.margins

    def solve(self, lacks: Floats) -> Floats:
        self.change, steps = self.newton(self.residual, lacks)
        return steps

    def advance(self, length: float) -> None:
        self.u = self.u + length * self.change
        self.margins = self.u @ self.hinges.Z
        self.objective: float = self.hinges.objective(self.u, self.margins)
