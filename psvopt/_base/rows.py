"""Dense and sparse rows, treated alike."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, middle, slices
from psvopt._base.threads import in_threads

_Result = TypeVar("_Result")
_CELLS_A_THREAD = 2**21  # some milliseconds, below which starting a thread costs more than it gains
_ROWS_FOR_ORIGIN = 101


def arrays_of(X: Matrix) -> tuple[Any, ...]:
    """As the compiled loops take them: the values, any columns and starts of CSR, and the width."""
    if sparse.issparse(X):
        return flat(X.data), flat(X.indices, np.int64), flat(X.indptr, np.int64), X.shape[1]
    return flat(X), None, None, X.shape[1]


def flat(values: Any, dtype: Any = np.float64) -> Any:
    return np.ascontiguousarray(values, dtype).ravel()


def origin_of(X: Matrix) -> Floats:
    """A point amid the rows, which keeps an offset from swamping sums.

    It is zero in each column that some sparse row lacks, so only stored values are moved.
    """
    count, origin = X.shape[0], np.zeros(X.shape[1])
    some = X[:: count // _ROWS_FOR_ORIGIN + 1]
    if count and not sparse.issparse(X):
        return middle(some)
    if count and X.has_canonical_format and some.count_nonzero(axis=0).max() == some.shape[0]:
        full = np.flatnonzero(np.bincount(X.indices) == count)
        origin[full] = middle(some[:, full].toarray())
    return origin


def taken(X: Matrix, rows: Ints, threads: int = 1) -> Matrix:
    """``X[rows]`` for row numbers from 0, which `take` gets several times sooner if dense."""
    if sparse.issparse(X):
        return X[rows]
    if threads == 1 or len(rows) * X.shape[1] < _CELLS_A_THREAD or not X.flags.c_contiguous:
        return X.take(rows, axis=0)
    out = np.empty((len(rows), X.shape[1]), X.dtype)
    # With any other mode, `take` would fill a copy first.
    in_parts(lambda part: X.take(rows[part], 0, out[part], "clip"), len(rows), out.size, threads)
    return out


def moved(X: Matrix, origin: Floats) -> Matrix:
    """``X - origin``, for an origin that `origin_of` gave."""
    if not sparse.issparse(X):
        return X - origin
    values = X.data - origin[X.indices] if origin.any() else X.data
    return sparse.csr_array((values, X.indices, X.indptr), X.shape)


def in_parts(
    work: Callable[[slice], _Result], count: int, cells: int, threads: int
) -> list[_Result]:
    """`work` on runs of `count` rows. The runs, and so the rounding, do not depend on `threads`."""
    size = (count >> min(2 * (cells // _CELLS_A_THREAD).bit_length(), 4)) + 1
    return in_threads(work, slices(count, size), threads)
