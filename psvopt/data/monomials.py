"""The feature maps of a polynomial kernel: its monomials, plain or scaled.

An SVM is trained on `features`, whose products are the kernel's values. A reduction takes the plain
`Monomials`, since the scales change no verdict and would break ties. Both leave out the constant,
whose place the intercept takes.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb, factorial, prod, sqrt

import numpy as np

from psvopt._base.arrays import Floats, Matrix, dense, middle, slices
from psvopt._base.decimals import as_wholes, differences
from psvopt.data.kernels import Kernel
from psvopt.data.samples import MAX_DENSE_BYTES
from psvopt.errors import InputError

_MAX_DIGITS = 15  # every decimal of 15 digits has a float of its own
_MAX_SWAMPING = 1e4  # of a monomial by offsets
_MAX_DEGREE = 64
_ALWAYS_FEW = 2000
_CELLS_AT_ONCE, _CELLS_TO_HOLD = 2**16, 2**22


@dataclass(frozen=True)
class Monomials:
    """Those of exactly `degree` if `homogeneous`, as for ``coef0=0``; else all from degree 1."""

    degree: int
    homogeneous: bool

    def count(self, width: int) -> int:
        if self.homogeneous:
            return comb(width + self.degree - 1, self.degree)
        return comb(width + self.degree, self.degree) - 1

    def suit(self, rows: int, width: int) -> bool:
        """Whether they fit in memory, and are not far more than a Gram matrix has columns."""
        if not 1 <= self.degree <= _MAX_DEGREE:
            return False
        count = self.count(width)
        return count <= max(rows, _ALWAYS_FEW) and 16 * rows * count <= MAX_DENSE_BYTES

    def of(self, X: Floats) -> tuple[Floats, bool]:
        """The mapped rows, and whether each value is the exact product of the decimals in `X`."""
        shifted = X if self.homogeneous else _near_zero(X, self.degree)
        wholes, places = as_wholes(shifted)
        is_exact = shifted is X or bool((as_wholes(X)[1] <= _MAX_DIGITS).all())
        columns = []
        for factors in self.factors(X.shape[1]):
            with np.errstate(all="ignore"):
                product, shift = wholes[:, factors].prod(axis=1), places[factors].sum()
                if shift <= _MAX_DIGITS and abs(product).max() < 10.0**_MAX_DIGITS:
                    columns.append(product / 10.0**shift)
                else:
                    columns.append(_rounded_product(shifted[:, factors]))
                    is_exact &= len(factors) == 1
        return np.column_stack(columns), is_exact

    def factors(self, width: int) -> Iterator[list[int]]:
        """The columns that multiply to each monomial."""
        for degree in range(self.degree if self.homogeneous else 1, self.degree + 1):
            yield from map(list, combinations_with_replacement(range(width), degree))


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


def _rounded_product(factors: Floats) -> Floats:
    product: Floats = factors.prod(axis=1)
    vanishes = (abs(product) < np.finfo(float).tiny) & factors.all(axis=1)
    if vanishes.any() or not np.isfinite(product).all():
        raise InputError("the poly kernel overflows or vanishes on these rows: scale the features")
    return product


def _near_zero(X: Floats, degree: int) -> Floats:
    """A shift leaves the span of all monomials as it is, and keeps an offset from swamping them."""
    origin = middle(X)
    spread = abs(X - origin).max(axis=0)
    far = (spread > 0) & (abs(origin) / _MAX_SWAMPING ** (1 / degree) > spread)
    if not far.any():
        return X
    shifted = X.copy()
    shifted[:, far] = differences(X[:, far], origin[far])
    return shifted
