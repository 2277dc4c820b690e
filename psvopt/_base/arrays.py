"""Array types, and the conversion of what users pass into them."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = Any  # a two-dimensional Floats, or a scipy.sparse.csr_array

EPSILON = float(np.finfo(np.float64).eps)
_CELLS_A_RUN = 2**22  # a mask of many more would need fresh memory, which is slow
_ENCODE = (
    ". Encode that column as numbers, with pandas.get_dummies or scikit-learn's OneHotEncoder, "
    "or leave it out"
)


def as_floats(values: Any, what: str) -> Floats:
    """A dense float array, which shares memory with `values` where it can."""
    if type(values) is np.ndarray and values.dtype == np.float64:
        return values
    if sparse.issparse(values):
        values = values.toarray()
    try:
        array = np.asarray(unmasked(values, np.nan))
    except ValueError:
        raise InputError(f"{what} has rows of different lengths{_odd_row(values)}") from None
    if array.dtype.kind in "cmM":
        raise InputError(f"{what} must hold real numbers, not {array.dtype}")
    try:
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        where, value = next(item for item in np.ndenumerate(array) if not _is_number(item[1]))
        names = column_names(values)
        advice = _ENCODE if names and isinstance(value, str) else ""
        raise InputError(
            f"{what} has {str(value)!r}{place(where, names)}: not a number{advice}"
        ) from None


def unmasked(values: Any, missing: Any) -> Any:
    """With `missing` for each masked entry, since NumPy alone would use the hidden value."""
    if isinstance(values, list | tuple):
        kinds = set(map(type, values))
        if any(issubclass(kind, np.ma.MaskedArray) for kind in kinds):
            return [unmasked(part, missing) for part in values]
    if not isinstance(values, np.ma.MaskedArray):
        return values
    if not np.ma.is_masked(values):
        return values.data
    kind = float if missing is not None and values.dtype.kind == "f" else object
    return np.where(values.mask, missing, values.data.astype(kind))[()]


def column_names(table: Any) -> tuple[Any, ...]:
    """Those of a data frame of pandas, Polars or Arrow. Anything else has none."""
    if len(getattr(table, "shape", ())) != 2:
        return ()
    return tuple(getattr(table, "column_names", getattr(table, "columns", ())))


def place(where: tuple[int, ...], names: Sequence[Any] = ()) -> str:
    """An entry's position, to follow its value in a message."""
    if len(where) == 2:
        name = f" ({names[where[1]]})" if len(names) else ""
        return f" at row {where[0]}, column {where[1]}{name}"
    return f" at position {', '.join(map(str, where))}" if where else ""


def as_matrix(values: Any, what: str) -> Matrix:
    """A two-dimensional float matrix: CSR if `values` is sparse, dense otherwise."""
    if sparse.issparse(values) and values.ndim == 2:
        matrix = sparse.csr_array(values, copy=True)
        matrix.data = as_floats(matrix.data, what)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix
    matrix = as_floats(values, what)
    if matrix.ndim != 2:
        raise InputError(f"{what} must have two dimensions, but its shape is {matrix.shape}")
    return matrix


def require_finite(values: Matrix, what: str, names: Sequence[Any] = ()) -> None:
    """Raise an error that names the first NaN or infinity."""
    found = first_non_finite(values)
    if found:
        where, kind = found
        raise InputError(f"{what} has {kind}{place(where, names)}")


def require_row(i: Any, count: int) -> None:
    if not isinstance(i, Integral) or not 0 <= int(i) < count:
        raise InputError(f"there is no row {i!r}: rows are numbered from 0 to {count - 1}")


def first_non_finite(values: Matrix) -> tuple[tuple[int, ...], str] | None:
    """The position of the first NaN or infinity, and which of the two it is."""
    entries = values.data if sparse.issparse(values) else values
    runs = entries.size // _CELLS_A_RUN
    if runs and all(np.isfinite(run).all() for run in np.array_split(entries, runs)):
        return None
    finite = np.isfinite(entries)
    if finite.all():
        return None
    first = np.unravel_index(np.argmin(finite), finite.shape)
    kind = "NaN" if np.isnan(entries[first]) else "infinity"
    if sparse.issparse(values):
        first = tuple(axis[first] for axis in values.tocoo().coords)
    return tuple(map(int, first)), kind


def middle(rows: Floats) -> Floats:
    """Each column's middle value. Unlike a median it is one of the values, so it is not rounded."""
    return np.sort(rows, axis=0)[len(rows) // 2]


def slices(count: int, size: int) -> list[slice]:
    """`count` places, cut into runs of `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def unit_scaled(direction: Floats) -> Floats:
    """Scaled by a power of two, so without rounding, until its largest entry is about 1."""
    return np.ldexp(direction, -np.frexp(abs(direction).max(initial=0))[1])


def dense(matrix: Matrix) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def nonzeros(matrix: Matrix) -> tuple[Ints, Ints, Floats]:
    if isinstance(matrix, np.ndarray):
        rows, columns = np.nonzero(matrix)
        return rows, columns, matrix[rows, columns]
    rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
    return rows, matrix.indices, matrix.data


def are_equal(a: Matrix | None, b: Matrix | None) -> bool:
    """Whether two matrices hold the same numbers, however each is stored."""
    if a is b or a is None or b is None or a.shape != b.shape:
        return a is b
    if not (sparse.issparse(a) and sparse.issparse(b)):
        return np.array_equal(dense(a), dense(b))
    a, b = a.tocsr(), b.tocsr()
    is_alike = all(np.array_equal(vars(a)[it], vars(b)[it]) for it in ("data", "indices", "indptr"))
    return is_alike or not (a != b).nnz


def submatrix(matrix: Matrix, rows: Ints, columns: Ints) -> Matrix:
    return matrix[rows][:, columns] if sparse.issparse(matrix) else matrix[np.ix_(rows, columns)]


def scaled(matrix: Matrix, rows: Floats, columns: Floats) -> Matrix:
    """``diag(rows) @ matrix @ diag(columns)``, stored as `matrix` is."""
    if not sparse.issparse(matrix):
        return np.multiply(product := matrix * rows[:, None], columns, out=product)
    result = sparse.csr_array(matrix, copy=True)
    result.data *= np.repeat(rows, np.diff(result.indptr))
    result.data *= columns[result.indices]
    return result


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _odd_row(rows: Any) -> str:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    odd = next((i for i, length in enumerate(lengths) if length != lengths[0]), None)
    return "" if odd is None else f": row {odd} has {lengths[odd]} values, row 0 has {lengths[0]}"
