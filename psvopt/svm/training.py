"""Fitting scikit-learn's `SVC` to two classes, and scoring rows faster than it does."""

from dataclasses import dataclass

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.data.grams import require_room_for_gram
from psvopt.data.kernels import Kernel

TOLERANCE = 1e-3  # of a margin: the default of `SVC`
_CACHE_MEGABYTES = 1000
_MOST_FOR_ROUGH = 5000  # larger coefficients would magnify five digits to a tenth of a margin
_MOST_GRAM_ROWS = 6000
_WIDE = 100  # features, from which a matrix product beats the kernel code of `SVC`


@dataclass(frozen=True)
class Machine:
    """An SVM for two classes. `support` holds the positions of its `vectors` among the rows.

    The vectors, and so the intercept, are measured from `origin`.
    """

    kernel: Kernel
    support: Ints
    origin: Floats
    vectors: Floats
    coefficients: Floats
    intercept: float

    def scores(self, X: Floats, rough: bool = False) -> Floats:
        """The decision function, which is positive for the sign +1."""
        sums = kernel_sums(self.kernel, X - self.origin, self.vectors, self.coefficients, rough)
        return sums + self.intercept


def fit(
    kernel: Kernel,
    X: Floats,
    signs: Ints,
    C: float,
    weights: Floats | None = None,
    tolerance: float = TOLERANCE,
) -> Machine:
    """Solve (26) for a fitted kernel. Row i has the penalty ``C * weights[i]``, above 0."""
    from sklearn import config_context
    from sklearn.svm import SVC

    # These two SVMs move with their rows, and `SVC` stalls on rows that are far from zero.
    origin = X.mean(axis=0) if kernel.name in ("linear", "rbf") else np.zeros(X.shape[1])
    X = X - origin
    gram_pays = len(X) <= _MOST_GRAM_ROWS and X.shape[1] >= _WIDE
    if callable(kernel.name) or gram_pays:
        require_room_for_gram(len(X))
        svc, rows = SVC(kernel="precomputed"), kernel.between(X, X)
    else:
        svc = SVC(kernel=kernel.name, gamma=kernel.gamma, degree=kernel.degree, coef0=kernel.coef0)
        rows = X
    with config_context(assume_finite=True):
        svc.set_params(C=C, tol=tolerance, cache_size=_CACHE_MEGABYTES).fit(rows, signs, weights)
    support = svc.support_
    return Machine(kernel, support, origin, X[support], svc.dual_coef_[0], svc.intercept_[0])


def kernel_sums(
    kernel: Kernel, X: Floats, vectors: Floats, coefficients: Floats, rough: bool = False
) -> Floats:
    """``K(X, vectors) @ coefficients``, by blocks. `coefficients` is a vector or a matrix."""
    rough = rough and bool(np.linalg.norm(coefficients) < _MOST_FOR_ROUGH)
    return kernel.sums(X, vectors, coefficients, rough)
