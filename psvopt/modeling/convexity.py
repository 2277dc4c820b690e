"""Whether a symmetric matrix is positive semidefinite, and the nearest one that is."""

import warnings

import numpy as np
from scipy import sparse

from psvopt._base.arrays import EPSILON, Floats, Ints, Matrix, dense, first_non_finite, scaled
from psvopt.errors import InputError

_MAX_DENSE_SIZE = 2000
_MAX_CORRECTION = 1e-6  # of the norm; storing a matrix in float32 changes it by less


def require_convex(Q: Matrix, maximize: bool) -> None:
    """Refuse the Hessian of an objective that curves the wrong way."""
    sign = -1 if maximize else 1
    if is_semidefinite(-Q if maximize else Q):
        return
    needed = "negative semidefinite to maximise" if maximize else "positive semidefinite"
    cause = f"the QP is not convex: Q must be {needed}"
    if (core := _core(sign * Q)) and (least := np.linalg.eigvalsh(core[1])[0]) < 0:
        value = sign * least
        cause += f", but has the eigenvalue {value:.6g} ({value / 2:.6g} in the form x'Qx/2)"
    raise InputError(cause)


def nearest_semidefinite(matrix: Matrix, what: str) -> Matrix:
    """A square matrix, or with a warning the semidefinite one that it misses only by rounding.

    That is the nearest in the Frobenius norm: the eigenvalues of the wrong sign become zero.
    """
    if first_non_finite(matrix):
        return matrix
    sign = -1 if matrix.diagonal().sum() < 0 else 1
    symmetric = sign * (matrix / 2 + matrix.T / 2)
    if is_semidefinite(symmetric) or not (core := _core(symmetric)):
        return matrix
    used, (values, vectors) = core[0], np.linalg.eigh(core[1])
    if -values[0] > _MAX_CORRECTION * values[-1]:
        return matrix
    warnings.warn(
        f"{what} has the eigenvalue {sign * values[0]:.3g} beside {sign * values[-1]:.3g}, as if "
        "from rounding, so the nearest semidefinite matrix takes its place",
        stacklevel=3,
    )
    factor, size = vectors * np.sqrt(values.clip(min=0)), len(used)
    nearest = factor @ factor.T
    # On a unit diagonal each entry is off by size * EPSILON at most, and the norm size times that.
    nearest[np.diag_indices(size)] *= 1 + size * (size + 2) * EPSILON
    nearest = sparse.csr_array(nearest) if sparse.issparse(matrix) else nearest
    spread = sparse.eye_array(matrix.shape[0], format="csr")[used]
    return sign * spread.T @ nearest @ spread


def is_semidefinite(Q: Matrix) -> bool:
    diagonal = Q.diagonal()
    curved = diagonal > 0
    if sparse.issparse(Q) and Q.nnz == curved.sum():
        return True
    if (abs(Q) @ np.ones(len(diagonal)))[~curved].any():
        return False
    size = int(curved.sum())
    # On a unit diagonal the test does not depend on the variables' units.
    unit = 1 / np.sqrt(diagonal[curved])
    correlations = scaled(Q[curved][:, curved], unit, unit)
    rounding = 64 * size * EPSILON
    if sparse.issparse(Q) and size > _MAX_DENSE_SIZE:
        return _has_positive_pivots(correlations + rounding * sparse.eye_array(size))
    try:
        np.linalg.cholesky(dense(correlations) + rounding * np.eye(size))
    except np.linalg.LinAlgError:
        return False
    return True


def _core(Q: Matrix) -> tuple[Ints, Floats] | None:
    """The rows that are not zero, and their dense matrix, unless it is sparse and large."""
    used = np.flatnonzero(abs(Q) @ np.ones(Q.shape[0]))
    is_large = len(used) > _MAX_DENSE_SIZE and 10 * Q.size < len(used) ** 2
    return None if is_large else (used, dense(Q[used][:, used]))


def _has_positive_pivots(matrix: Matrix) -> bool:
    """Elimination down the diagonal, which is Cholesky's test for a sparse matrix."""
    try:
        factors = sparse.linalg.splu(
            matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
        )
    except RuntimeError:
        return False
    return bool((factors.perm_r == factors.perm_c).all() and (factors.U.diagonal() > 0).all())
