"""Dense and sparse rows in one form, so that a compiled loop over them is written once."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, middle, slices
from psvopt._base.compiled import inlined
from psvopt._base.threads import in_threads

_Result = TypeVar("_Result")
_CELLS_A_THREAD = 2**19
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
    """A point amid dense rows, which keeps an offset from swamping sums. Sparse rows get zero."""
    if sparse.issparse(X) or not len(X):
        return np.zeros(X.shape[1])
    return middle(X[:: len(X) // _ROWS_FOR_ORIGIN + 1])


def in_parts(
    work: Callable[[slice], _Result], count: int, cells: int, threads: int
) -> list[_Result]:
    """`work` on runs of `count` rows. The runs, and so the rounding, do not depend on `threads`."""
    size = count // min(cells // _CELLS_A_THREAD + 1, 16) + 1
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
