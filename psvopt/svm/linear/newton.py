"""Newton's equations for the changes `du` of ``(w, b)`` and `da` of some rows' multipliers.

With the signed rows Z, they are ``da = rates * (lacks - Z @ du)`` and ``(dw, 0) = residual + da @
Z``. `residual` is the multipliers' ``(w, b)`` less the model's ``(w, 0)``, and `lacks` are what
the margins lack of their targets.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg

from psvopt._base.arrays import EPSILON, Floats, Matrix, dense, scaled, slices
from psvopt.data.kernel_blocks import squared_lengths

Newton: TypeAlias = Callable[[Floats, Floats], tuple[Floats, Floats]]  # (residual, lacks) to both

SIGMA = 1e9  # how far a multiplier may move for a unit of margin, in its distances from a bound
MAX_DENSE = 2000  # rows or columns, whichever are fewer
MAX_TO_FACTOR = 8192  # likewise, which takes 512 MB
_NARROW, _MANY_ROWS = 1000, 20_000
_FLOOR = 1e-11  # keeps a direction that the rows do not span from magnifying rounding
_DAMPING = 1e-13
_SHIFTS = 10.0 ** np.arange(-15, 0, 2)
_SWAMPED = 1e-13
_CELLS_IN_CACHE = 2**15
_MAX_PRODUCTS = 2000


def newton(Z: Matrix, rates: Floats, is_exact: bool = False) -> Newton:
    """If it `is_exact`, the accuracy for narrow rows does not depend on the columns' scales."""
    if is_exact and Z.shape[1] <= _NARROW and Z.shape[0] <= _MANY_ROWS:
        Z = dense(Z)
    if sparse.issparse(Z) or Z.shape[1] > MAX_DENSE + 1:
        return _by_smaller_side(Z, rates)
    return (_by_reflections if is_exact else _by_columns)(Z, rates)


def _by_columns(Z: Floats, rates: Floats) -> Newton:
    """Rows that tie on the margin can swamp the regulariser in a product, but not in QR."""
    gram, roots = np.eye(Z.shape[1]), np.sqrt(rates)
    gram[-1, -1] = 0
    for part in slices(len(rates), max(_CELLS_IN_CACHE // len(gram), 2 * len(gram))):
        block = Z.T[:, part] * roots[part]
        gram += block @ block.T
    factor = cholesky(gram)
    if not (factor.diagonal() ** 2 > _SWAMPED * gram.diagonal()).all():
        factor = np.asarray(np.linalg.qr(_stacked(Z * roots[:, None]), "r"))

    def solve(residual: Floats, lacks: Floats) -> tuple[Floats, Floats]:
        change = lapack.dpotrs(factor, residual + (rates * lacks) @ Z)[0]
        return change, rates * (lacks - Z @ change)

    return solve


def _by_reflections(Z: Floats, rates: Floats) -> Newton:
    roots = np.sqrt(rates)
    Q, R = linalg.qr(
        _stacked(roots[:, None] * Z), mode="economic", overwrite_a=True, check_finite=False
    )

    def solve(residual: Floats, lacks: Floats) -> tuple[Floats, Floats]:
        half = lapack.dtrtrs(R, residual, trans=1)[0] + (roots * lacks) @ Q[: len(Z)]
        return lapack.dtrtrs(R, half)[0], roots * (roots * lacks - Q[: len(Z)] @ half)

    return solve


def _stacked(rows: Floats) -> Floats:
    """Weighted rows, on top of the root of the regulariser."""
    diagonal = _FLOOR * np.linalg.norm(rows, axis=0)
    diagonal[:-1] = np.hypot(diagonal[:-1], 1)
    return np.vstack([rows, np.diag(diagonal)])


def _by_smaller_side(Z: Matrix, rates: Floats) -> Newton:
    """By the products of the rows, or of the columns if they are fewer.

    A column that would swamp the others in them is damped, and later steps make up for that.
    """
    roots, is_tall = np.sqrt(rates), Z.shape[0] > Z.shape[1]
    units = (EPSILON if is_tall else _DAMPING) * (rates @ (Z * Z))
    units[:-1] += 1
    units **= -0.5
    A = scaled(Z, roots, units)
    inverse = _inverse(A.T if is_tall else A)

    def solve(residual: Floats, lacks: Floats) -> tuple[Floats, Floats]:
        residual, lacks = units * residual, roots * lacks
        if is_tall:
            change = inverse(residual + lacks @ A)
            return units * change, roots * (lacks - A @ change)
        steps = inverse(lacks - A @ residual)
        return units * (residual + steps @ A), roots * steps

    return solve


def _inverse(A: Matrix) -> Callable[[Floats], Floats]:
    """Of ``I + A @ A.T``."""
    size = A.shape[0]
    if size <= MAX_TO_FACTOR:
        gram = dense(A @ A.T)
        gram.flat[:: size + 1] += 1
        return partial(linalg.cho_solve, (cholesky(gram), False), check_finite=False)
    system = LinearOperator((size, size), lambda x: x + A @ (A.T @ x), dtype=float)
    jacobi = sparse.diags_array(1 / (1 + squared_lengths(A)))
    return lambda given: cg(system, given, rtol=1e-12, maxiter=_MAX_PRODUCTS, M=jacobi)[0]


def cholesky(matrix: Floats) -> Floats:
    """With as little added to the diagonal as rounding demands. Beyond floats, it holds NaN."""
    for shift in _SHIFTS if np.isfinite(matrix).all() else ():
        shifted = matrix.copy()
        shifted.flat[:: len(matrix) + 1] *= 1 + shift
        factor, failed = lapack.dpotrf(shifted.T, overwrite_a=True)
        if not failed:
            return np.asarray(factor)
    return matrix * np.nan
