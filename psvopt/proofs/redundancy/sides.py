"""A problem's feasible region as one list of inequalities."""

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Mask, Matrix, dense
from psvopt._base.rationals import ExactMatrix
from psvopt.modeling.problem import Problem, altered

BOUND = -1  # in place of a row's number
_ALWAYS_DENSE = 1_000_000  # entries


class Sides:
    """``G x <= h``, with a line for each finite bound and then for each finite side of a row.

    An upper side comes before its lower one. `rows` says which row each side belongs to.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.width = problem, problem.shape[1]
        limits = np.empty((sum(problem.shape), 2))
        limits[:, 0] = np.append(problem.upper, problem.row_upper)
        limits[:, 1] = -np.append(problem.lower, problem.row_lower)
        self._keys = np.flatnonzero(np.isfinite(limits))
        lines, signs = self._keys >> 1, 1.0 - 2 * (self._keys & 1)
        self.h: Floats = limits.ravel()[self._keys]
        self.rows: Ints = np.maximum(lines - self.width, BOUND)
        self.bounds: Ints = np.arange(np.searchsorted(lines, self.width))
        self.G = _signed_lines(problem.A, lines[self.bounds], self.rows[len(self.bounds) :], signs)

    def __len__(self) -> int:
        return len(self.h)

    def of_rows(self, rows: Ints) -> Ints:
        """The bounds, and then the sides of these rows."""
        is_chosen = np.zeros(self.problem.shape[0] + 1, bool)
        is_chosen[rows] = is_chosen[BOUND] = True
        return np.flatnonzero(is_chosen[self.rows])

    def numbers(self, lines: Ints, is_lower: Mask) -> Ints:
        """The sides of lines that count the columns and then the rows. -1 for an infinite one."""
        keys = 2 * lines + is_lower
        places = np.minimum(np.searchsorted(self._keys, keys), len(self) - 1)
        return np.where(self._keys[places] == keys, places, -1)

    def block(self, sides: Ints) -> Floats:
        return dense(self.G[sides])

    def entries(self, sides: Ints) -> tuple[Ints, Ints, Floats]:
        """The nonzero ones of these lines: their places among them, their columns and values."""
        lines = ExactMatrix(self.G[sides])
        return lines.rows, lines.columns, lines.floats


def region_of_rows(problem: Problem, rows: Ints) -> Problem:
    """These rows and the bounds, with no objective."""
    A, lower, upper = problem.A[rows], problem.row_lower[rows], problem.row_upper[rows]
    region = Problem(np.zeros(problem.shape[1]), A, lower, upper, problem.lower, problem.upper)
    return altered(region, rounded=problem.rounded)


def _signed_lines(A: Matrix, columns: Ints, rows: Ints, signs: Floats) -> Matrix:
    count, width = len(signs), A.shape[1]
    stored = A.nnz if sparse.issparse(A) else A.size
    if count * width > max(_ALWAYS_DENSE, 4 * stored):
        units = sparse.eye_array(width, format="csr")[columns]
        stacked = sparse.vstack([units, sparse.csr_array(A)[rows]], format="csr")
        return sparse.csr_array(sparse.diags_array(signs) @ stacked)
    G = np.zeros((count, width))
    G[np.arange(len(columns)), columns] = 1
    np.take(dense(A), rows, axis=0, out=G[len(columns) :], mode="clip")
    G[signs < 0] *= -1
    return G
