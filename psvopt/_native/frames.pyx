# instructions: plain
"""Robust scaling for reduction/frames.py."""

from libc.math cimport fabs

import numpy as np


cdef double select(double* values, Py_ssize_t count, Py_ssize_t rank) noexcept nogil:
    """The value that sorting would put at `rank`, by Hoare's method."""
    cdef Py_ssize_t first = 0, last = count - 1, i, j
    cdef double pivot
    while first < last:
        pivot, i, j = values[rank], first, last
        while i <= j:
            while values[i] < pivot:
                i += 1
            while pivot < values[j]:
                j -= 1
            if i <= j:
                values[i], values[j], i, j = values[j], values[i], i + 1, j - 1
        first, last = i if j < rank else first, j if rank < i else last
    return values[rank]


def in_typical_units(const double[:, :] rows, const double[:] given=None):
    """The rows less an origin, in units of each column's median nonzero size.

    Returns them, the origin, the units, and weights that shrink outliers. Unless an origin is
    given, it is the columns' middle values.
    """
    cdef Py_ssize_t count = rows.shape[0], size = rows.shape[1], used, i, k
    results = np.empty((count, size), order="F"), np.empty(size), np.empty(size), np.ones(count)
    cdef double[::1, :] scaled = results[0]
    cdef double[::1] origin = results[1], units = results[2], weights = results[3]
    cdef double* column
    for k in range(size if count else 0):
        column, used = &scaled[0, k], 0
        for i in range(count):
            column[i] = rows[i, k]
        origin[k] = select(column, count, count // 2) if given is None else given[k]
        for i in range(count):
            column[used] = fabs(rows[i, k] - origin[k])
            used += column[used] != 0
        units[k] = select(column, used, used - 1 - used // 2) if used else 1
        for i in range(count):
            column[i] = (rows[i, k] - origin[k]) / units[k]
            weights[i] = min(weights[i], 3 / fabs(column[i]))
    return results
