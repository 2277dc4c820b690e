"""Coordinates in which a small dense problem is well conditioned."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from psvopt._base.arrays import Floats, Ints
from psvopt.svm.linear.problem import Hinges

_WELL_CONDITIONED = 1e-5  # the least eigenvalue of the columns' correlations
_DEPENDENT = 1e-13  # a column's distance from the span of the others, relative to its length
_NO_SHARE = 1e-11
_FAVOUR = 0.02  # among equal columns, the power of its scale that picks the largest
_GRADED = 1e3


class Coordinates(NamedTuple):
    """``(w, b)`` is ``basis @ u``, and ``u = inverse @ (w, b)`` has the same margins."""

    hinges: Hinges
    basis: Floats
    inverse: Floats


def coordinates(X: Floats, signs: Ints, costs: Floats) -> Coordinates:
    """The scales of the columns do not trouble a Cholesky factor, but their dependence does."""
    if X.shape[1] > len(X):
        return _in_span(X, signs, costs)
    Z = np.empty((X.shape[1] + 1, len(X)))
    np.multiply(X.T, signs, out=Z[:-1])
    Z[-1] = signs
    gram = Z @ Z.T
    lengths = np.sqrt(gram.diagonal())
    used = np.flatnonzero(lengths > 0)
    basis = np.eye(len(Z))[:, used]
    inverse, Z, lengths = basis.T, Z if len(used) == len(Z) else Z[used], lengths[used]
    if not _is_definite(gram[np.ix_(used, used)] / lengths / lengths[:, None]):
        Z, forth, back = _whitened(Z, lengths)
        basis, inverse = basis @ forth, back @ inverse
    root = basis[:-1][used[:-1]]
    return Coordinates(Hinges(Z, costs, root, root.T @ root), basis, inverse)


def _is_definite(correlations: Floats) -> bool:
    shifted = correlations - _WELL_CONDITIONED * np.eye(len(correlations))
    return bool(linalg.lapack.dpotrf(shifted)[1] == 0)


def _whitened(Z: Floats, lengths: Floats) -> tuple[Floats, Floats, Floats]:
    """Orthonormal features, with the maps from and to their coordinates.

    Of the normals that give the same margins, the shortest is meant. Left in, a dependent column
    would act as a feature made of rounding errors, which a large C then fits.
    """
    scales = (lengths / lengths.max()) ** _FAVOUR / lengths
    R, order = linalg.qr(Z.T * scales, mode="r", pivoting=True, check_finite=False)
    kept = abs(R.diagonal()) > _DEPENDENT * (scales * lengths)[order[: min(R.shape)]]
    rank = int(np.append(kept, False).argmin())
    square, chosen, others = R[:rank, :rank], order[:rank], order[rank:]
    forth, back = np.zeros((len(Z), rank)), np.zeros((rank, len(Z)))
    forth[chosen] = scales[chosen, None] * linalg.solve_triangular(square, np.eye(rank))
    back[:, order] = R[:rank] / scales[order]
    features = forth.T @ Z
    if len(others):
        shares = linalg.solve_triangular(square, R[:rank, rank:])
        null = np.zeros((len(Z), len(others)))
        null[chosen], null[others] = shares * (abs(shares) > _NO_SHARE), -np.eye(len(others))
        null *= scales[:, None]
        null /= np.linalg.norm(null[:-1], axis=0)
        forth -= null @ linalg.lstsq(null[:-1], forth[:-1], lapack_driver="gelsy")[0]
    return features, forth, back


def _in_span(X: Floats, signs: Ints, costs: Floats) -> Coordinates:
    """With more columns than rows, the normal lies in the span of the rows."""
    sizes = abs(X).max(axis=0)
    order = np.argsort(-sizes)  # so that large columns leave the small ones their digits
    is_graded = sizes.max() > _GRADED * np.median(sizes)
    Q, R, *pivots = linalg.qr(X.T[order], mode="economic", pivoting=is_graded, check_finite=False)
    rows = R.T[np.argsort(pivots[0])] if pivots else R.T
    span = linalg.block_diag(Q[np.argsort(order)], 1)
    hinges, basis, inverse = coordinates(rows, signs, costs)
    return Coordinates(hinges, span @ basis, inverse @ span.T)
