"""Crossover: from optimal multipliers to a vertex, where few lie strictly between their bounds.

Where many rows tie on the margin, an interior-point method makes each a support vector. By
Caratheodory's theorem, one more than there are features will do.
"""

import numpy as np

from psvopt._base.arrays import Floats, Ints, slices
from psvopt._native import hinges
from psvopt.svm.linear.coordinates import coordinates
from psvopt.svm.linear.table import Table

_MAX_FEATURES = 1000
_MAX_CELLS = 2**27
_ROWS_AN_INVERSE = 1000
_NO_PIVOT = 1e-9


def crossover(table: Table, support: Ints, alpha: Floats) -> tuple[Ints, Floats] | None:
    """Other support vectors and multipliers with the same sums, or None if these will do."""
    free = np.flatnonzero(alpha < table.dual.costs(support))
    if not table.width + 1 < len(free) < _MAX_CELLS / table.width or table.width > _MAX_FEATURES:
        return None
    rows, own = support[free], alpha[free]
    costs = table.dual.costs(rows)
    Z = coordinates(table.centred(rows), table.dual.signs[rows]).Z
    Z = np.ascontiguousarray(Z.T / abs(Z).max(axis=1))
    size, least = Z.shape[1], _NO_PIVOT * np.minimum(own, costs - own)
    basis = np.full(size, -1, np.int64)
    for part in slices(len(Z), _ROWS_AN_INVERSE):
        inverse = np.linalg.inv(np.where(basis >= 0, Z[basis].T, np.eye(size)))
        hinges.push(
            Z, costs, part.start, part.stop, own, basis, inverse.copy(), np.empty(size), _NO_PIVOT
        )
    alpha = alpha.copy()
    alpha[free] = np.where(own < least, 0, np.where(costs - own < least, costs, own))
    return support[alpha > 0], alpha[alpha > 0]
