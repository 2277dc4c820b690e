"""The semismooth Newton augmented Lagrangian method, for rows with thousands of columns.

Each round minimises a smoothed objective by Newton's method, with conjugate gradients on the rows
near the margin, so it needs only products with the rows and leaves sparse ones sparse. See Li, Sun
and Toh, "A Highly Efficient Semismooth Newton Augmented Lagrangian Method for Solving Lasso
Problems". As there, `sigma` is the weight of the augmenting term.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg

from psvopt._base.arrays import Floats, Ints, Matrix, dense
from psvopt.proofs.margins.dual import Dual
from psvopt.solving.caller import Deadline
from psvopt.svm.linear.interior import cholesky
from psvopt.svm.linear.polishing import SIGMA
from psvopt.svm.linear.problem import require_time

_MAX_STEPS = 1000
_MAX_PRODUCTS = 500  # in one step
_MAX_TO_FACTOR = 3000
_FIRST_SIGMA = 3.0  # over the squared length of a typical row
_BALANCING_SIGMA = 1e5
_GROWTH = 4.0
_INEXACT = 0.05
_ROUNDING = 1e-14
_VALUES_TO_SAMPLE = 10_000


def solve_semismooth(
    X: Matrix, dual: Dual, guess: Floats | None, tol: float, deadline: Deadline
) -> tuple[Floats, Floats]:
    """``(w, b)`` and the multipliers, with a gap well below `tol` unless the steps run out."""
    Z, square, (costs, targets) = signed(X, dual.signs), _typical_square(X), dual.at()
    u = np.zeros(Z.shape[1]) if guess is None else guess
    sigma = np.minimum(costs, _FIRST_SIGMA / square)
    centre, margins, noise = np.zeros(len(costs)), Z @ u, _ROUNDING * abs(Z).T
    best, last_gap, accuracy = (np.inf, u, centre), np.inf, _INEXACT
    for _ in range(_MAX_STEPS):
        require_time(deadline)
        wanted = centre + sigma * (targets - margins)
        alpha = wanted.clip(0, costs)
        residual = alpha @ Z - _normal(u)
        scale, objective, slackness = _judged(u, margins, alpha, costs, targets)
        unmet = residual * (abs(residual) > noise @ alpha)
        imbalance = unmet[:-1] @ unmet[:-1] / 2 + abs(unmet[-1])
        gap = (slackness + imbalance) / objective
        best = min(best, (gap, scale * u, alpha), key=lambda it: it[0])
        if not gap > tol / 100:
            break
        if imbalance <= _INEXACT * ((alpha - centre) ** 2 / sigma).sum() + tol / 1e4 * objective:
            if gap > last_gap / 10:
                sigma = sigma * _GROWTH
            centre, last_gap, margins, accuracy = alpha, gap, Z @ u, _INEXACT
            wanted = centre + sigma * (targets - margins)
            residual = wanted.clip(0, costs) @ Z - _normal(u)
        free = np.flatnonzero((wanted > 0) & (wanted < costs))
        step = _newton(Z[free], sigma[free], residual, square, accuracy, sigma.min())
        change = Z @ step
        length = _best_length(u, step, wanted, sigma * change, change, costs)
        u, margins = u + length * step, margins + length * change
        if length > 0.9:  # the step was right but for its accuracy
            accuracy = max(accuracy / 10, 1e-12)
    return best[1], best[2]


def balancing_steps(Z: Matrix, room: Floats, residual: Floats) -> Floats:
    """Changes of these signed rows' multipliers that take away most of the residual."""
    square = _typical_square(Z)
    sigma = np.minimum(SIGMA * room, _BALANCING_SIGMA / square)
    return np.asarray(-sigma * (Z @ _newton(Z, sigma, residual, square, 1e-12, sigma.max())))


def signed(X: Matrix, signs: Ints) -> Matrix:
    """The rows ``y (x, 1)``."""
    if not sparse.issparse(X):
        return np.column_stack([X, np.ones(len(X))]) * signs[:, None]
    Z = sparse.hstack([X, sparse.csr_array(np.ones((len(signs), 1)))], format="csr")
    Z.data *= np.repeat(signs, np.diff(Z.indptr))
    return Z


def _normal(u: Floats) -> Floats:
    return np.append(u[:-1], 0)


def _typical_square(X: Matrix) -> float:
    """A row's squared length, but for the few columns that are far larger than the others."""
    values = X.data if sparse.issparse(X) else X.ravel()
    some = abs(values[:: len(values) // _VALUES_TO_SAMPLE + 1])
    return float(np.median(some[some > 0]) ** 2 * len(values) / X.shape[0]) if some.any() else 1.0


def _judged(
    u: Floats, margins: Floats, alpha: Floats, costs: Floats, targets: Floats
) -> tuple[float, float, float]:
    """A multiple of `u`, its objective, and the gap but for the residual.

    Where the costs are high, it pays to scale the model until no margin falls short of 1.
    """
    options: list[tuple[float, Any, Any]] = []
    for scale in (1.0, 1 / float(margins.min(initial=1.0, where=margins > 0.5)) + _ROUNDING):
        lack, square = targets - scale * margins, u[:-1] @ u[:-1] / 2
        loss = costs @ np.maximum(lack, 0)
        options.append(
            (scale, scale**2 * square + loss, loss - alpha @ lack + (scale - 1) ** 2 * square)
        )
    return min(options, key=lambda it: it[1])


def _newton(
    Z: Matrix, sigma: Floats, residual: Floats, square: float, accuracy: float, least: float
) -> Floats:
    """Solves ``(I + Z.T @ diag(sigma) @ Z) @ step = residual``, where I lacks the intercept.

    Only large columns are scaled. Scaling all would scatter the many eigenvalues that are 1.
    """
    size, transposed = len(residual), Z.T
    diagonal = np.append(np.ones(size - 1), 0 if len(sigma) else least)
    typical = 1 + square * sigma.max(initial=0)
    scales = np.maximum((diagonal + sigma @ (Z * Z)) / typical, diagonal) ** -0.5

    def product(vector: Floats) -> Floats:
        vector = scales * vector
        return np.asarray(scales * (diagonal * vector + transposed @ (sigma * (Z @ vector))))

    system = LinearOperator((size, size), product, dtype=float)
    can_factor = min(Z.shape) <= _MAX_TO_FACTOR
    patience = min(_MAX_PRODUCTS, 50 + min(Z.shape) // 10) if can_factor else _MAX_PRODUCTS
    step, unfinished = cg(system, scales * residual, rtol=accuracy, maxiter=patience)
    exact = _by_factoring(Z, sigma, residual) if unfinished and can_factor and len(sigma) else None
    return np.asarray(scales * step) if exact is None else exact


def _by_factoring(Z: Matrix, sigma: Floats, residual: Floats) -> Floats | None:
    """The same through the products of the columns, or of the rows if they are fewer."""
    if Z.shape[1] <= Z.shape[0]:
        factor = cholesky(dense(Z.T * sigma @ Z) + np.diag(_normal(np.ones(len(residual)))))
        return None if factor is None else np.asarray(lapack.dpotrs(factor, residual)[0])
    rows, signs = Z[:, :-1], dense(Z[:, [-1]]).ravel()
    factor = cholesky(dense(rows @ rows.T) + np.diag(1 / sigma))
    if factor is None:
        return None
    by_normal, by_intercept = lapack.dpotrs(factor, np.column_stack([rows @ residual[:-1], signs]))[
        0
    ].T
    shift = (residual[-1] - signs @ by_normal) / (signs @ by_intercept)
    return np.append(residual[:-1] - (by_normal + shift * by_intercept) @ rows, shift)


def _best_length(
    u: Floats, step: Floats, wanted: Floats, drop: Floats, change: Floats, costs: Floats
) -> float:
    """Where the smoothed objective stops falling along `step`, if it does before a whole step."""
    from scipy.optimize import brentq  # slow to import, and only wide rows need it

    start, growth = u[:-1] @ step[:-1], step[:-1] @ step[:-1]

    def slope(length: float) -> float:
        return float(start + length * growth - change @ (wanted - length * drop).clip(0, costs))

    if not slope(0) < 0 < slope(1):
        return 1.0
    return float(brentq(slope, 0, 1, xtol=1e-300, rtol=1e-3, disp=False))
