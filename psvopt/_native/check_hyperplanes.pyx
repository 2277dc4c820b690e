# rounding: fused
"""The loops of proofs/rows/hyperplanes.py. Their bounds allow a fused product."""

from libc.float cimport DBL_EPSILON as EPSILON
from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int8_t

from psvopt._native.simd cimport combine

import numpy as np


def sure_margins(
    const double[:, ::1] X, const int8_t[::1] signs, const double[::1] w, double b, double[::1] out
):
    """A sum of n products errs by under n epsilons of their sizes, the reading of each included."""
    cdef Py_ssize_t i, k
    cdef double level, terms, underflow = DBL_MIN * (len(w) + np.abs(w).sum())
    with nogil:
        for i in range(X.shape[0]):
            level, terms = b, fabs(b) + underflow
            for k in range(X.shape[1]):
                level += w[k] * X[i, k]
                terms += fabs(w[k] * X[i, k])
            out[i] = signs[i] * level - 2 * (X.shape[1] + 2) * EPSILON * terms


def violations(
    const double[:, ::1] others,
    const double[:, ::1] centred,
    const int8_t[::1] other_signs,
    const double[:, ::1] points,
    const int8_t[::1] signs,
    const double[:, ::1] normals,
    const double[::1] clear,
    double[:, ::1] out,
):
    """For each hyperplane through a point: how far its class crosses, and how near the other comes.

    Both are shares of the terms of a row's level. `centred` is ``(others - others[0]).T``, and by
    it a row whose level is above `clear` is passed over.
    """
    cdef Py_ssize_t count = others.shape[0], size = others.shape[1], q, j, k
    cdef double[::1] levels = np.empty(count)
    cdef double own, level, terms
    with nogil:
        for q in range(points.shape[0]):
            combine(&levels[0], &normals[q, 0], size, &centred[0, 0], count, count)
            own, out[q, 0], out[q, 1] = 0, 0, INFINITY
            for k in range(size):
                own += normals[q, k] * (points[q, k] - others[0, k])
            for j in range(count):
                if other_signs[j] * (levels[j] - own) > clear[q]:
                    continue
                level = terms = 0
                for k in range(size):
                    level += other_signs[j] * normals[q, k] * (others[j, k] - points[q, k])
                    terms += fabs(normals[q, k] * (others[j, k] - points[q, k]))
                if other_signs[j] != signs[q]:
                    out[q, 1] = min(out[q, 1], level / terms if terms > 0 else 0)
                elif terms > 0:
                    out[q, 0] = max(out[q, 0], EPSILON - level / terms)
