"""Linear systems in floats, damped so that dependent rows do no harm."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix, dense
from psvopt._base.blas import one_blas_thread
from psvopt._native.elimination import transversal

_MAX_DENSE = 150
_DAMPING = 1e-8


def small_step(M: Matrix, right: Floats) -> Floats:
    """Least squares, with no long step along a direction that `M` hardly sees."""
    columns = M.shape[1]
    if M.shape[0] == columns:  # as a rule, and then ten times as fast
        with suppress(np.linalg.LinAlgError, ZeroDivisionError):
            step = _solve_square(M, right) if sparse.issparse(M) else np.linalg.solve(M, right)
            if abs(step).max() < 1e6 * abs(right).max():
                return np.asarray(step, float)
    if not sparse.issparse(M) or sum(M.shape) <= _MAX_DENSE:
        damped = np.vstack([np.asarray_chkfinite(dense(M)), _DAMPING * np.eye(columns)])
        return np.asarray(np.linalg.lstsq(damped, np.append(right, np.zeros(columns)))[0], float)
    none = sparse.csr_array((columns, columns))
    return saddle_solver(none, M, _DAMPING)(np.zeros(columns), right)[0]


def saddle_solver(
    H: Matrix, M: Matrix, damping: float
) -> Callable[[Floats, Floats], tuple[Floats, Floats]]:
    """Solve ``H a + M'b = f`` and ``M a = g``."""
    rows, columns = M.shape
    shift = np.repeat([damping, -damping], [columns, rows])
    if rows + columns <= _MAX_DENSE:
        H, M = dense(H), dense(M)
        system = np.block([[H, M.T], [M, np.zeros((rows, rows))]]) + np.diag(shift)
        solve = np.linalg.pinv(system, rtol=1e-15, hermitian=True).__matmul__
    else:
        H, M = sparse.csr_array(H), sparse.csr_array(M)
        solve = _factored(sparse.block_array([[H, M.T], [M, None]]) + sparse.diags_array(shift))

    def halves(f: Floats, g: Floats) -> tuple[Floats, Floats]:
        both = solve(np.concatenate([f, g]))
        return both[:columns], both[columns:]

    return halves


def _solve_square(M: Matrix, right: Floats) -> Floats:
    """SuperLU may crash on a singular matrix, so one entry of each row and column is nudged."""
    columns = np.arange(len(right))
    rows = transversal(M.indptr.astype(np.intc), M.indices.astype(np.intc))
    nudges = 1e-14 * abs(M.data).max() * np.sqrt(2 + columns / len(columns))
    return _factored(M + sparse.csr_array((nudges, (rows, columns)), M.shape))(right)


def _factored(matrix: Matrix) -> Any:
    from scipy.sparse.linalg import splu  # slow to import

    with one_blas_thread():  # its BLAS calls are small: on a busy machine, threads slow them down
        return splu(matrix.tocsc()).solve
