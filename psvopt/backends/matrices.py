"""A matrix in the form that solvers take."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix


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
