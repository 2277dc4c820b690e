"""The claim that some columns depend on the others in every row, and its check in floats."""

from dataclasses import dataclass

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask, slices

_ROUNDING = 1e-13
_MAX_CANCELLATION = 1e4
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Span:
    """Measured from the row `origin`, the other columns are ``X[:, columns] @ coefficients``."""

    columns: Ints
    origin: int
    coefficients: Floats

    def dependents(self, width: int) -> Ints:
        return np.delete(np.arange(width), self.columns)

    def strays(self, X: Floats) -> Mask:
        """For each row and dependent column, whether the claim fails there."""
        strays = np.zeros((len(X), X.shape[1] - len(self.columns)), bool)
        if not strays.size:
            return strays
        dependents = self.dependents(X.shape[1])
        origin, spread = X[self.origin], typical_sizes(X[:: len(X) // 500 + 1] - X[self.origin])
        for k in np.flatnonzero(spread == 0):  # it varies in a few rows, if at all
            spread[k] = abs(X[:, k] - origin[k]).max()
        # Numbers far from zero are coarse, but what is large beside their spread is real.
        floor = spread + np.minimum(abs(origin), 100 * spread)
        for part in slices(len(X), 1 + _CELLS_AT_ONCE // X.shape[1]):
            moved = X[part] - origin
            sizes = abs(moved) + floor
            error = moved[:, dependents] - moved[:, self.columns] @ self.coefficients
            terms = sizes[:, dependents] + sizes[:, self.columns] @ abs(self.coefficients)
            # Huge coefficients that cancel must not buy a wide tolerance.
            terms = np.minimum(terms, _MAX_CANCELLATION * sizes[:, dependents])
            strays[part] = ~(abs(error) <= _ROUNDING * terms) | ~np.isfinite(terms)
        return strays


def typical_sizes(values: Floats) -> Floats:
    """The median size of each column's nonzero values, which no outlier moves. 0 if it has none."""
    ordered = abs(values)
    ordered.sort(axis=0)
    middle = len(values) - 1 - (ordered != 0).sum(axis=0) // 2
    return ordered[middle, np.arange(values.shape[1])]
