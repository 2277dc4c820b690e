# Dense and sparse rows in one form, so that a loop over them is written once.

from libc.stdint cimport int64_t

cdef struct Rows:  # the arrays of a CSR matrix; dense rows have only `values`
    const double* values
    const int64_t* columns
    const int64_t* starts
    Py_ssize_t width

cdef struct Row:
    const double* values
    const int64_t* columns
    Py_ssize_t count


cdef inline Rows rows_in(arrays):
    """Of what `arrays_of` returns, which the caller keeps alive."""
    cdef const double[::1] values = arrays[0]
    cdef const int64_t[::1] columns = arrays[1], starts = arrays[2]
    if starts is None:
        return Rows(&values[0], NULL, NULL, arrays[3])
    return Rows(&values[0], &columns[0], &starts[0], arrays[3])


cdef inline Row row_at(Rows X, Py_ssize_t i) noexcept nogil:
    if X.starts == NULL:
        return Row(X.values + i * X.width, NULL, X.width)
    return Row(X.values + X.starts[i], X.columns + X.starts[i], X.starts[i + 1] - X.starts[i])


cdef inline Py_ssize_t column(Row row, Py_ssize_t k) noexcept nogil:
    return k if row.columns == NULL else row.columns[k]


cdef inline double entry(const double[::1] values, Py_ssize_t i) noexcept nogil:
    """Row i's own number, or the one that all rows share."""
    return values[min(i, values.shape[0] - 1)]
