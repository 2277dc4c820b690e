"""Numbers and problems in exact arithmetic. A float is read as the decimal that prints it."""

from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat, nmod_mat
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.modeling.problem import Problem

Rationals: TypeAlias = NDArray[Any]  # of flint.fmpq

_PRIME = 2**61 - 1


def rationals(values: NDArray[Any]) -> Rationals:
    """The exact values of finite floats or of `Fraction`s."""
    if values.dtype == object:
        return _objects([fmpq(v.numerator, v.denominator) for v in values])
    distinct, places = np.unique(values, return_inverse=True)
    exact = [fmpq(*Decimal(repr(value)).as_integer_ratio()) for value in distinct.tolist()]
    return _objects(exact)[places].reshape(values.shape)


def fractions(values: Rationals) -> NDArray[Any]:
    return _objects([Fraction(int(v.p), int(v.q)) for v in values])


def zeros(size: int) -> Rationals:
    return np.full(size, fmpq(0), dtype=object)


def solve_square(matrix: Rationals, right: Rationals) -> Rationals:
    """Solve an invertible system."""
    if not (right != 0).any():
        return zeros(len(right))
    return _objects(as_flint(matrix).solve(as_flint(right[:, None])).entries())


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


class ExactMatrix:
    """A sparse matrix of rationals."""

    def __init__(self, matrix: Matrix) -> None:
        entries = sparse.coo_array(matrix)
        self.shape = entries.shape
        self.rows, self.columns, self.values = entries.row, entries.col, rationals(entries.data)

    def times(self, x: Rationals) -> Rationals:
        return self._sums(self.rows, self.shape[0], self.columns, x)

    def transposed_times(self, y: Rationals) -> Rationals:
        return self._sums(self.columns, self.shape[1], self.rows, y)

    def block(self, rows: Ints, columns: Ints) -> Rationals:
        """The dense submatrix."""
        row_at, column_at = np.full(self.shape[0], -1), np.full(self.shape[1], -1)
        row_at[rows], column_at[columns] = np.arange(len(rows)), np.arange(len(columns))
        i, j = row_at[self.rows], column_at[self.columns]
        inside = (i >= 0) & (j >= 0)
        block = zeros(len(rows) * len(columns)).reshape(len(rows), len(columns))
        block[i[inside], j[inside]] = self.values[inside]
        return block

    def _sums(self, into: Ints, size: int, of: Ints, vector: Rationals) -> Rationals:
        present = (vector != 0)[of]
        sums = zeros(size)
        np.add.at(sums, into[present], self.values[present] * vector[of[present]])
        return sums


class ExactBounds:
    """Lower and upper bounds. An infinite one is marked as absent and holds zero."""

    def __init__(self, lower: Floats, upper: Floats) -> None:
        self.has_lower, self.has_upper = np.isfinite(lower), np.isfinite(upper)
        self.lower = rationals(np.where(self.has_lower, lower, 0.0))
        self.upper = rationals(np.where(self.has_upper, upper, 0.0))

    def side(self, values: Rationals) -> Ints:
        """-1 below the lower bound, 1 above the upper bound, and 0 within them."""
        below = self.has_lower & (values < self.lower)
        return (self.has_upper & (values > self.upper)).astype(int) - below

    def resists(self, values: Rationals, force: Rationals) -> NDArray[np.bool_]:
        """Whether each value rests on the bound that its force presses on: positive is down."""
        on_lower = self.has_lower & (values == self.lower)
        on_upper = self.has_upper & (values == self.upper)
        return np.where(force > 0, on_lower, (force == 0) | on_upper)

    def stops(self, direction: Rationals) -> NDArray[np.bool_]:
        """Whether there is a bound ahead in each entry's direction."""
        return np.where(direction < 0, self.has_lower, (direction > 0) & self.has_upper)


class ExactProblem:
    """A problem's numbers as rationals, with the objective turned into one to minimise."""

    def __init__(self, problem: Problem) -> None:
        self.c = rationals(problem.sign * problem.c)
        self.A = ExactMatrix(problem.A)
        self.Q = None if problem.Q is None else ExactMatrix(problem.sign * problem.Q)
        self.rows = ExactBounds(problem.row_lower, problem.row_upper)
        self.columns = ExactBounds(problem.lower, problem.upper)

    def gradient(self, x: Rationals) -> Rationals:
        return self.c if self.Q is None else self.c + self.Q.times(x)


def exact_objective(problem: Problem, point: NDArray[Any]) -> Fraction:
    x = rationals(point)
    slopes = rationals(problem.c)
    if problem.Q is not None:
        slopes = slopes + ExactMatrix(problem.Q).times(x) / 2
    total: Fraction = fractions(rationals(np.array([problem.offset])) + (slopes * x).sum())[0]
    return total


def signed_rows(X: Floats, signs: Ints) -> Rationals:
    """The rows ``y (x, 1)``."""
    return rationals(signs[:, None] * np.column_stack([X, np.ones(len(X))]))


def exact_margins(X: Floats, signs: Ints, hyperplane: NDArray[Any]) -> Rationals:
    """``y (w.x + b)`` for each row."""
    rows = signed_rows(X, signs)
    return _objects((as_flint(rows) * as_flint(rationals(hyperplane)[:, None])).entries())


def as_flint(matrix: Rationals) -> fmpq_mat:
    return fmpq_mat(*matrix.shape, matrix.ravel().tolist())


def _objects(values: list[Any]) -> NDArray[Any]:
    return np.fromiter(values, dtype=object, count=len(values))
