"""Dense and sparse rows in one form, so that a compiled loop over them is written once."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, middle, slices
from psvopt._base.compiled import inlined
from psvopt._base.threads import in_threads

_Result = TypeVar("_Result")
_CELLS_A_THREAD = 2**21  # some milliseconds, below which starting a thread costs more than it gains
_ROWS_FOR_ORIGIN = 101


class Rows(NamedTuple):
    """The arrays of a CSR matrix. Dense rows have only `values`."""

    values: Floats
    columns: Ints | None
    starts: Ints | None
    width: int

    @classmethod
    def of(cls, X: Matrix) -> "Rows":
        if sparse.issparse(X):
            return cls(fixed(X.data), fixed(X.indices, None), fixed(X.indptr, None), X.shape[1])
        return cls(fixed(X).ravel(), None, None, X.shape[1])


def fixed(values: Any, dtype: Any = np.float64) -> Any:
    """A contiguous, read-only view: another layout or flag would be compiled for anew."""
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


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
    return sparse.csr_array((X.data - origin[X.indices], X.indices, X.indptr), X.shape)


def in_parts(
    work: Callable[[slice], _Result], count: int, cells: int, threads: int
) -> list[_Result]:
    """`work` on runs of `count` rows. The runs, and so the rounding, do not depend on `threads`."""
    size = (count >> min(2 * (cells // _CELLS_A_THREAD).bit_length(), 4)) + 1
    return in_threads(work, slices(count, size), threads)


@inlined
def extent(starts: Any, width: int, i: int) -> tuple[int, int]:
    """Where row i lies among the values."""
    if starts is None:
        return i * width, i * width + width
    return starts[i], starts[i + 1]


@inlined
def column(columns: Any, start: int, k: int) -> int:
    """The column of a row's value k."""
    if columns is None:
        return k
    return columns[start + k]


@inlined
def entry(values: Floats, i: int) -> float:
    """Row i's own number, or the one that all rows share."""
    return values[min(i, len(values) - 1)]
