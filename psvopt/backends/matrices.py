"""A matrix in the form that solvers take."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.modeling.problem import Problem


class Compressed(NamedTuple):
    starts: Ints
    indices: Ints
    values: Floats


def by_rows(matrix: Matrix) -> Compressed:
    """The nonzero entries in order. To convert a small dense matrix, SciPy takes far longer."""
    if sparse.issparse(matrix):
        packed = matrix.tocsr()
        packed = packed if packed.has_sorted_indices else packed.sorted_indices()
        return Compressed(packed.indptr, packed.indices, packed.data)
    (rows, columns), entries = matrix.shape, matrix.ravel()
    places = (entries != 0).nonzero()[0]
    starts = places.searchsorted(np.arange(rows + 1) * columns)
    return Compressed(
        starts, places - np.repeat(np.arange(rows) * columns, np.diff(starts)), entries[places]
    )


def one_sided(problem: Problem, with_bounds: bool = True) -> tuple[Matrix, Matrix, Floats, int]:
    """``rows @ x <= limits``, in which the first so many are equalities.

    Returns `pick`, `rows`, `limits` and that number. `pick` makes them of the rows and bounds.
    """
    count = sum(problem.shape) if with_bounds else problem.shape[0]
    lower = np.append(problem.row_lower, problem.lower)[:count]
    upper = np.append(problem.row_upper, problem.upper)[:count]
    fixed = lower == upper
    groups = fixed, np.isfinite(upper) & ~fixed, np.isfinite(lower) & ~fixed
    picked = np.concatenate([np.flatnonzero(group) for group in groups])
    signs = np.repeat([1.0, 1.0, -1.0], [group.sum() for group in groups])
    shape = len(picked), sum(problem.shape)
    pick = sparse.csr_array((signs, (np.arange(len(picked)), picked)), shape)
    rows = pick @ sparse.vstack([sparse.csr_array(problem.A), sparse.eye_array(problem.shape[1])])
    return pick, rows, np.where(signs > 0, upper[picked], -lower[picked]), int(fixed.sum())
