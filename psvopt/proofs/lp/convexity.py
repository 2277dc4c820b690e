"""The proof that a symmetric matrix is positive semidefinite, without which KKT proves nothing."""

from collections import defaultdict
from typing import Any

import numpy as np
from flint import fmpq_mat
from scipy import linalg, sparse
from scipy.sparse import csgraph

from psvopt._base.arrays import EPSILON, Floats, Matrix, scaled
from psvopt._base.rationals import ExactMatrix
from psvopt._native.check_sums import allowances
from psvopt.proofs.certificates import Refusal
from psvopt.proofs.lp.inequalities import Inequalities
from psvopt.proofs.lp.vectors import Vector

MAX_STEPS = 10**7  # of an elimination in rationals, weighted by the length of their numbers
_MAX_DENSE = 3000


def require_semidefinite(Q: Matrix, tolerance: float | None) -> bool:
    """Return whether a block had to be taken as `Problem` tested it, which is up to rounding.

    That is allowed only where the block's numbers may move, or where it is too large.
    """
    Q, is_rounded = sparse.csr_array(Q), False
    if _is_diagonally_dominant(Q):
        return False
    count, labels = csgraph.connected_components(Q, directed=False)
    for members in (np.flatnonzero(labels == k) for k in np.flatnonzero(np.bincount(labels) > 1)):
        block = Q[members][:, members] if count > 1 else Q
        dense = block.toarray() if len(members) <= _MAX_DENSE else None
        if dense is not None and _is_definite(dense):
            continue
        fixed = np.add.reduceat(allowances(block.data, tolerance), block.indptr[:-1]) == 0
        if not fixed.all():
            require_semidefinite(block[fixed][:, fixed], tolerance)
            is_rounded = True
        elif dense is None or not _has_definite_core(dense):
            is_rounded |= not _eliminate(ExactMatrix(block), tolerance is not None)
    return is_rounded


def _is_diagonally_dominant(Q: Matrix) -> bool:
    if Q.nnz == np.count_nonzero(Q.diagonal() > 0):
        return True
    ones = np.ones(Q.shape[0])
    signed = sparse.csr_array(sparse.diags_array(abs(Q.diagonal()) + Q.diagonal()) - abs(Q))
    try:
        Inequalities(
            signed, 0 * ones, np.inf * ones, Vector.of(ones), None, str, ones < 0
        ).require()
    except Refusal:
        return False
    return True


def _is_definite(Q: Floats) -> bool:
    """Cholesky's factors in floats are those of a matrix within (n + 1) EPSILON / 2 of its trace.

    So the matrix is definite if they exist with that much less on the diagonal (Rump, "Verification
    of positive definiteness"). The rest of the shift is for reading its floats as decimals.
    """
    units = np.ldexp(1.0, -np.frexp(Q.diagonal())[1] // 2)
    if not (units < 2.0**400).all():  # then no entry that matters is near underflow
        return False
    Q = scaled(Q, units, units)
    shift = (len(Q) + 4) * EPSILON * abs(Q.diagonal()).sum()
    return bool(np.isfinite(Q).all() and linalg.lapack.dpotrf(Q - shift * np.eye(len(Q)))[1] == 0)


def _has_definite_core(Q: Floats) -> bool:
    """A definite principal block with the rank of the whole leaves a Schur complement of zero."""
    units = 1 / np.sqrt(Q.diagonal())
    order, rank = linalg.lapack.dpstrf(scaled(Q, units, units), tol=1e-9)[1:3]
    core = np.ix_(order[:rank] - 1, order[:rank] - 1)
    exact = ExactMatrix(Q).dense().ravel().tolist()
    return _is_definite(Q[core]) and fmpq_mat(*Q.shape, exact).rref()[1] == rank


def _eliminate(Q: ExactMatrix, limited: bool) -> bool:
    """No pivot is negative, and a zero pivot has an empty row. False if the steps run out."""
    upper: dict[int, dict[int, Any]] = defaultdict(dict)
    for i, j, value in zip(Q.rows.tolist(), Q.columns.tolist(), Q.values, strict=True):
        if i <= j:
            upper[i][j] = value
    steps = 0
    for k in range(Q.shape[0]):
        pivot = upper[k].pop(k, 0)
        row = sorted((j, value) for j, value in upper.pop(k).items() if value)
        if pivot < 0 or (pivot == 0 and row):
            raise Refusal("Q is not exactly semidefinite")
        steps += len(row) and len(row) ** 2 * (1 + pivot.height_bits() // 256)
        if limited and steps > MAX_STEPS:
            return False
        for position, (i, value) in enumerate(row):
            factor = value / pivot
            for j, other in row[position:]:
                upper[i][j] = upper[i].get(j, 0) - factor * other
    return True
