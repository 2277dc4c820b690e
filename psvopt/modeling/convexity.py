"""Whether a symmetric matrix is positive semidefinite, up to rounding."""

import numpy as np
from scipy import sparse

from psvopt._base.arrays import EPSILON, Matrix, dense, scaled

_DENSE_UP_TO = 2000


def is_semidefinite(Q: Matrix) -> bool:
    diagonal = Q.diagonal()
    curved = diagonal > 0
    if (abs(Q) @ np.ones(len(diagonal)))[~curved].any():
        return False
    size = int(curved.sum())
    # On a unit diagonal the test does not depend on the variables' units.
    unit = 1 / np.sqrt(diagonal[curved])
    correlations = scaled(Q[curved][:, curved], unit, unit)
    rounding = 64 * size * EPSILON
    if sparse.issparse(Q) and size > _DENSE_UP_TO:
        return _has_positive_pivots(correlations + rounding * sparse.eye_array(size))
    try:
        np.linalg.cholesky(dense(correlations) + rounding * np.eye(size))
    except np.linalg.LinAlgError:
        return False
    return True


def _has_positive_pivots(matrix: Matrix) -> bool:
    """Elimination down the diagonal, which is Cholesky's test for a sparse matrix."""
    try:
        factors = sparse.linalg.splu(
            matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
        )
    except RuntimeError:
        return False
    return bool((factors.perm_r == factors.perm_c).all() and (factors.U.diagonal() > 0).all())
