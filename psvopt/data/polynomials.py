"""The feature map of a polynomial kernel: monomials, scaled so that their products are its values.

The constant is left out, since an SVM's intercept takes its place.
"""

from collections import Counter
from itertools import combinations_with_replacement
from math import factorial, prod, sqrt

import numpy as np

from psvopt._base.arrays import Floats, Matrix, dense, slices
from psvopt.data.kernels import Kernel
from psvopt.data.monomials import Monomials
from psvopt.errors import InputError

_CELLS_AT_ONCE, _CELLS_TO_HOLD = 2**16, 2**22


def features(kernel: Kernel, X: Matrix) -> Matrix:
    """The rows in the space of a linear kernel, or of a fitted polynomial one with coef0 from 0."""
    if kernel.name == "linear":
        return X
    rows, width = X.shape
    # A monomial is `degree` factors, of which the last column stands for the constant.
    terms = list(combinations_with_replacement(range(width + (kernel.coef0 != 0)), kernel.degree))
    factors = np.array(terms[: Monomials(kernel.degree, kernel.coef0 == 0).count(width)])
    scales = np.array([sqrt(_orderings(term)) for term in terms[: len(factors)]])
    mapped = np.empty((rows, len(factors)))
    with np.errstate(all="ignore"):
        for part in slices(rows, _CELLS_AT_ONCE // len(factors) + 1):
            mapped[part] = _products(kernel, dense(X[part]), factors, scales).T
    return mapped


def feature_products(kernel: Kernel, X: Matrix, normals: Floats) -> Floats:
    """``features(kernel, X) @ normals``, in little memory."""
    if kernel.name == "linear":
        return np.asarray(X @ normals)
    found = np.empty((X.shape[0], *normals.shape[1:]))
    for part in slices(len(found), _CELLS_TO_HOLD // len(normals) + 1):
        found[part] = features(kernel, X[part]) @ normals
    return found


def _products(kernel: Kernel, X: Floats, factors: np.ndarray, scales: Floats) -> Floats:
    columns = np.vstack([sqrt(float(kernel.gamma)) * X.T, np.full(len(X), sqrt(kernel.coef0))])
    products: Floats = scales[:, None] * columns[factors[:, 0]]
    for factor in factors.T[1:]:
        products *= columns[factor]
    if not np.isfinite(products).all():
        raise InputError(f"{kernel.title} overflows on these rows: scale the features")
    return products


def _orderings(term: tuple[int, ...]) -> int:
    return factorial(len(term)) // prod(map(factorial, Counter(term).values()))
