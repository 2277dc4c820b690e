"""Coordinates in which a small dense problem is well conditioned."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.svm.linear.newton import MAX_DENSE

_WELL_CONDITIONED = 1e-5  # the least eigenvalue of the columns' correlations
_DEPENDENT = 1e-13  # a column's distance from the span of the others, relative to its length


class Coordinates(NamedTuple):
    """`Z` has a column ``y (x, 1)`` for each row x, which is seen from `mean` along the `axes`.

    The axes are orthonormal, so a normal keeps its length.
    """

    Z: Matrix
    axes: Matrix
    mean: Floats

    def to_rows(self, u: Floats) -> Floats:
        normal = self.axes @ u[:-1]
        return np.append(normal, u[-1] - normal @ self.mean)

    def from_rows(self, model: Floats) -> Floats:
        return np.append(model[:-1] @ self.axes, model[-1] + model[:-1] @ self.mean)


def coordinates(X: Matrix, signs: Ints) -> Coordinates:
    """The scales of the columns do not trouble a Cholesky factor, but their dependence does."""
    if sparse.issparse(X) or min(X.shape) > MAX_DENSE:
        return Coordinates(signed(X, signs), sparse.eye_array(X.shape[1]), np.zeros(X.shape[1]))
    lengths = np.sqrt(np.einsum("ij,ij->j", X, X))
    used = np.flatnonzero(lengths > 0)
    if len(used) < len(X):
        Z = signed(X[:, used], signs)
        scales = np.append(lengths[used], np.sqrt(len(X)))
        shifted = Z @ Z.T / scales / scales[:, None] - _WELL_CONDITIONED * np.eye(len(Z))
        if linalg.lapack.dpotrf(shifted)[1] == 0:
            axes = np.zeros((len(lengths), len(used)))
            axes[used, np.arange(len(used))] = 1
            return Coordinates(Z, axes, np.zeros(len(lengths)))
    mean = X.mean(axis=0)
    centred = X - mean
    spanning = _echelon(centred, _DEPENDENT * lengths)
    # Combining the rows, unlike reflecting them, leaves a large column its tiny weights.
    axes = spanning.T
    if len(spanning):
        axes = linalg.solve_triangular(np.linalg.qr(axes, "r"), spanning, trans="T").T
    return Coordinates(signed(centred @ axes, signs), axes, mean)


def signed(X: Matrix, signs: Ints) -> Matrix:
    """A column ``y (x, 1)`` for each row."""
    if sparse.issparse(X):
        return sparse.hstack([X * signs[:, None], signs[:, None]], "csr").T
    Z = np.empty((X.shape[1] + 1, len(X)))
    np.multiply(X.T, signs, out=Z[:-1])
    Z[-1] = signs
    return Z


def _echelon(X: Floats, noise: Floats) -> Floats:
    """Rows that span those of `X`, along which it spreads most, next most, and so on.

    What is within a column's `noise` is left out. Otherwise the rounding of a large column that
    depends on others would act as a feature, which a large C then fits.
    """
    found, rest = (
        [np.zeros((0, X.shape[1]))],
        np.linalg.qr(X, "r") if len(X) > 2 * X.shape[1] else X,
    )
    while (rest := rest * (np.linalg.norm(rest, axis=0) > noise)).any():
        R, order = linalg.qr(rest, mode="r", pivoting=True, check_finite=False)
        pivots, rest = R.diagonal(), R[: min(R.shape), np.argsort(order)]
        count = max(int(np.append(abs(pivots) > noise[order[: len(pivots)]], False).argmin()), 1)
        found.append(rest[:count] * (abs(rest[:count]) > noise / 2) / pivots[:count, None])
        rest = rest[count:]
    return np.vstack(found)
