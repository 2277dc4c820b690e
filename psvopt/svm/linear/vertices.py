"""Of all optimal multipliers, some of which few lie strictly between their bounds.

Where many rows tie on the margin, an interior-point method makes each a support vector. By
Caratheodory's theorem, one more than there are features will do.
"""

import numpy as np

from psvopt._base.arrays import Floats, Ints, slices
from psvopt._base.compiled import compiled
from psvopt._base.loops import add_multiple, dot
from psvopt.svm.linear.coordinates import coordinates
from psvopt.svm.linear.table import Table

_MOST_FEATURES = 1000
_MOST_CELLS = 2**27
_ROWS_AN_INVERSE = 1000
_NO_PIVOT = 1e-9


def at_a_vertex(table: Table, support: Ints, alpha: Floats) -> tuple[Ints, Floats] | None:
    """Other support vectors and multipliers with the same sums, or None if these will do."""
    free = np.flatnonzero(alpha < (table.costs[support] if len(table.costs) > 1 else table.costs))
    if not table.width + 1 < len(free) < _MOST_CELLS / table.width or table.width > _MOST_FEATURES:
        return None
    rows, own = support[free], alpha[free]
    costs = table.costs_of(rows)
    Z = coordinates(table.centred(rows), table.signs[rows]).Z
    Z = np.ascontiguousarray(Z.T / abs(Z).max(axis=1))
    size, least = Z.shape[1], _NO_PIVOT * np.minimum(own, costs - own)
    basis = np.full(size, -1)
    for part in slices(len(Z), _ROWS_AN_INVERSE):
        inverse = np.linalg.inv(np.where(basis >= 0, Z[basis].T, np.eye(size)))
        _push(Z, costs, part.start, part.stop, own, basis, inverse.copy(), np.empty(size))
    alpha = alpha.copy()
    alpha[free] = np.where(own < least, 0, np.where(costs - own < least, costs, own))
    return support[alpha > 0], alpha[alpha > 0]


@compiled
def _push(
    Z: Floats,
    costs: Floats,
    first: int,
    end: int,
    alpha: Floats,
    basis: Ints,
    inverse: Floats,
    shares: Floats,
) -> None:
    """Each multiplier moves to its nearer bound, unless one of the basis meets a bound first.

    The basis makes up for the move. A place of -1 in it is empty, and can make up for nothing.
    """
    for i in range(first, end):
        move = -alpha[i] if 2 * alpha[i] < costs[i] else costs[i] - alpha[i]
        leaving, pivot = -1, _NO_PIVOT
        for k in range(len(basis)):
            shares[k], j = dot(inverse[k], Z[i]), basis[k]
            if j < 0 and abs(shares[k]) > pivot:
                move, leaving, pivot = 0.0, k, abs(shares[k])
            elif j >= 0 and abs(shares[k]) > _NO_PIVOT:
                after = alpha[j] - move * shares[k]
                if move != 0 and (after < 0 or after > costs[j]):
                    move, leaving = (alpha[j] - min(max(after, 0.0), costs[j])) / shares[k], k
        for k in range(len(basis)):
            j = basis[k]
            if j >= 0:
                alpha[j] = min(max(alpha[j] - move * shares[k], 0.0), costs[j])
        alpha[i] += move
        if leaving >= 0:
            basis[leaving], row = i, inverse[leaving]
            for k in range(len(basis)):
                if k != leaving:
                    add_multiple(inverse[k], -shares[k] / shares[leaving], row)
            for k in range(len(row)):
                row[k] /= shares[leaving]
