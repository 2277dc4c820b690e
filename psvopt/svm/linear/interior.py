"""Mehrotra's predictor-corrector method, whose number of steps hardly depends on C or on scales.

A row's multiplier is its cost times its share, and ``rest = 1 - share``. Its margin is its target
plus its surplus, less its slack. A point holds the four as its rows. They stay positive, while
``share * surplus`` and ``rest * slack`` are led to zero in proportion to the row's weight.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix
from psvopt._native import central_path
from psvopt.data.kernel_blocks import squared_lengths
from psvopt.errors import UnprovedError
from psvopt.proofs.margins.dual import Dual
from psvopt.solving.caller import Deadline
from psvopt.svm.linear.coordinates import coordinates
from psvopt.svm.linear.newton import MAX_DENSE, newton
from psvopt.svm.linear.polishing import Polished, polished
from psvopt.svm.linear.problem import Hinges

SHARE, REST, SURPLUS, SLACK = range(4)
_MAX_STEPS = 400
_PATIENCE, _FAR = 20, 1e-6  # steps, in which a relative gap above the second has to halve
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
    for found in _candidates(Hinges(space.Z, *dual.at()), u, deadline):
        best = min(best, found, key=lambda it: it.error)
        if best.error <= error:
            break
    if sparse.issparse(X) and best.error > _POOR and math.prod(X.shape) <= MAX_DENSE**2:
        return solve_interior(X.toarray(), dual, guess, deadline)  # whose factors keep more digits
    if not best.error < np.inf:
        raise UnprovedError("the solver met numbers beyond the range of floats: scale the features")
    return space.to_rows(best.u), best.alpha


def _candidates(hinges: Hinges, u: Floats, deadline: Deadline) -> Iterator[Polished]:
    """From the points that are near enough to the optimum to show which rows lie on the margin."""
    Z, costs, targets = hinges
    objective, is_classifier = hinges.objective(u, margins := u @ Z), targets.min() > 0.5
    # If a centroid counted for all of its rows, it would steer the path alone.
    weights = np.sqrt(np.minimum(np.median(costs) / costs, 1))
    point, earlier_gap = _first_point(hinges, u, weights), np.inf
    for count in range(1, _MAX_STEPS + 1):
        deadline.require_time()
        # A classifier's multipliers add up to at most twice the optimum, which is at most that of
        # any multiple of u that separates the rows. So higher costs change nothing.
        least = (margins / targets).min()
        apart = float(u[:-1] @ u[:-1] / 2 / least**2) if least > 0 else np.inf
        ceiling = 4 * min(objective, apart)
        if is_classifier and _FAR_TOO_COSTLY * ceiling < costs.max():
            cheaper = hinges._replace(costs=np.minimum(costs, ceiling))
            yield from _candidates(cheaper, u / max(least, 1), deadline)
            return
        before, (share, rest, surplus, slack) = point, point
        rates, residual = (
            costs / (surplus / share + slack / rest),
            hinges.residual(u, costs * share),
        )
        # No name holds the factor, since two may not fit in memory.
        point, change, gap = central_path.step(
            point, costs, weights, targets - margins, partial(newton(Z.T, rates), residual)
        )
        u = u + change
        objective = hinges.objective(u, margins := u @ Z)
        if not (0 < gap < np.inf and 0 < objective < np.inf):
            return
        if gap <= _POLISH_FROM * objective or count == _MAX_STEPS:
            # Of each product, the factor that falls faster is the one that ends at zero.
            ratios = point / before
            is_outside = (ratios[SHARE] < ratios[SURPLUS]) & (point[SHARE] < 0.5)
            is_inside = (ratios[REST] < ratios[SLACK]) & (point[REST] < 0.5)
            yield polished(hinges, u, costs * point[SHARE], is_outside, is_inside)
        if gap <= _MIN_GAP * objective:
            return
        if count % _PATIENCE == 0:
            # A gap that fell long before the residual jams the steps, so it is opened again.
            if gap > max(earlier_gap / 2, _FAR * objective):
                point, gap = _first_point(hinges, u, weights), np.inf
            earlier_gap = gap


def _first_point(hinges: Hinges, u: Floats, weights: Floats) -> Floats:
    """One that has the margins of `u`, and in which the two products of a row are equal."""
    (Z, costs, targets), margins = hinges, u @ hinges.Z
    lacks, mean = targets - margins, hinges.objective(u, margins) / float(2 * costs @ weights)
    product = 2 * max(float(np.median(abs(lacks))), mean / 100, 1e-4) * weights
    smaller = product + product**2 / (np.hypot(product, lacks / 2) + abs(lacks) / 2)
    surplus, slack = smaller - np.minimum(lacks, 0), smaller + np.maximum(lacks, 0)
    share, rest = product / surplus, product / slack
    if sparse.issparse(Z):  # a long row would take many steps to shed half of its cost
        lengths = np.sqrt(squared_lengths(Z.T))
        units = np.maximum(lengths / np.quantile(lengths, 0.1), 1)
        share, rest, surplus = share / units, 1 - share / units, surplus * units
    return np.array([share, rest, surplus, slack])
