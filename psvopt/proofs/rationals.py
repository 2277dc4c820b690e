"""Small dense systems, margins and objectives in exact arithmetic."""

from typing import Any

import numpy as np
from flint import fmpq_mat, nmod_mat
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt._base.rationals import Rationals, objects, rationals, zeros

_PRIME = 2**61 - 1


def solve_square(matrix: Rationals, right: Rationals) -> Rationals:
    """Solve an invertible system."""
    if not (right != 0).any():
        return zeros(len(right))
    return objects(as_flint(matrix).solve(as_flint(right[:, None])).entries())


def solve_any(matrix: Rationals, right: Rationals) -> Rationals:
    """Meet the earliest independent equations with the earliest independent unknowns."""
    columns = independent_columns(matrix)
    rows = independent_columns(matrix[:, columns].T)
    solution = zeros(matrix.shape[1])
    solution[columns] = solve_square(matrix[np.ix_(rows, columns)], right[rows])
    return solution


def independent_columns(matrix: Rationals) -> Ints:
    """Each column that does not depend on earlier ones.

    The work is done modulo a large prime: columns that are independent there are so in rationals.
    """
    if not matrix.size:
        return np.zeros(0, dtype=int)
    echelon, rank = nmod_mat(as_flint(matrix).numer_denom()[0], _PRIME).rref()
    pivots, column = [], 0
    for row in range(rank):
        while echelon[row, column] == 0:
            column += 1
        pivots.append(column)
    return np.array(pivots, dtype=int)


def signed_rows(X: Floats, signs: Ints) -> Rationals:
    """The rows ``y (x, 1)``."""
    return rationals(signs[:, None] * np.column_stack([X, np.ones(len(X))]))


def exact_margins(X: Floats, signs: Ints, hyperplane: NDArray[Any]) -> Rationals:
    """``y (w.x + b)`` for each row."""
    rows = signed_rows(X, signs)
    return objects((as_flint(rows) * as_flint(rationals(hyperplane)[:, None])).entries())


def as_flint(matrix: Rationals) -> fmpq_mat:
    return fmpq_mat(*matrix.shape, matrix.ravel().tolist())
