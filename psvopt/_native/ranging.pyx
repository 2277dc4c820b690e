# instructions: plain
"""Ratio tests on columns of a basis's inverse, which are mostly very sparse."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fabs
from libc.stdint cimport int64_t

import numpy as np


def ratio_tests(system, const double[:, :] room, const int64_t[::1] places, double noise):
    """How far each entry of a right-hand side may fall and rise before an unknown has no room.

    `system` is lower triangular, in sorted CSC form. `room` has how far each unknown may fall and
    rise, or NaN if it is not watched. A rate below `noise` of the largest counts as zero.
    """
    cdef const int64_t[::1] starts = system.indptr.astype(np.int64)
    cdef const int64_t[::1] rows = system.indices.astype(np.int64)
    cdef const double[::1] values = system.data
    cdef Py_ssize_t size = system.shape[0], count, p, j, k
    cdef double[::1] x = np.zeros(size), rates = np.empty(size)
    cdef int64_t[::1] moved = np.empty(size, np.int64)
    cdef double[:, ::1] steps = np.full((2, len(places)), np.inf)
    cdef double rate, largest
    for p in range(len(places)):
        PyErr_CheckSignals()
        x[places[p]], count, largest = 1, 0, 0
        for j in range(places[p], size):
            if x[j] == 0:
                continue
            rate, x[j] = x[j] / values[starts[j]], 0
            for k in range(starts[j] + 1, starts[j + 1]):
                x[rows[k]] -= values[k] * rate
            if room[0, j] >= 0:
                moved[count], rates[count], largest = j, rate, max(largest, fabs(rate))
                count += 1
        for k in range(count):
            j, rate = moved[k], rates[k]
            if fabs(rate) > noise * largest:
                steps[0, p] = min(steps[0, p], room[<int>(rate < 0), j] / fabs(rate))
                steps[1, p] = min(steps[1, p], room[<int>(rate > 0), j] / fabs(rate))
    return np.asarray(steps)
