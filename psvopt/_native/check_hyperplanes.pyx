# rounding: fused
"""The loops of proofs/rows/hyperplanes.py and screens.py. Their bounds allow a fused product."""

from libc.float cimport DBL_EPSILON as EPSILON
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t

from psvopt._native.simd cimport combine, fill

import numpy as np

cdef enum:
    BLOCK = 256


def sure_margins(
    const double[:, ::1] X, const int8_t[::1] signs, const double[::1] w, double b, double[::1] out
):
    """A sum of n products errs by under n epsilons of their sizes, the reading of each included."""
    cdef Py_ssize_t i, k
    cdef double level, terms
    with nogil:
        for i in range(X.shape[0]):
            level, terms = b, fabs(b) + 1e-290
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


def apply_screen(pair, screen, const int64_t[::1] rows, uint8_t[::1] is_left):
    """Rows are gathered in blocks, a line for each coordinate, so that the loops are vectorised."""
    cdef const double[:, ::1] X = pair.X, rates = screen.rates
    cdef const double[:, ::1] transposed = np.ascontiguousarray(screen.transform.T)
    cdef const int8_t[::1] signs = pair.signs
    cdef const int64_t[::1] columns = pair.columns
    cdef const double[::1] centre = screen.centre
    cdef Py_ssize_t size = len(columns), group = screen.group, position = 0, count, b, k, g
    cdef double[:, :, ::1] planes = np.zeros((2, size, BLOCK))
    cdef double limit = screen.limit
    cdef int sign = screen.sign
    cdef Py_ssize_t[BLOCK] block
    cdef double[BLOCK] total
    cdef const double* row
    with nogil:
        while position < rows.shape[0]:
            count = 0
            while position < rows.shape[0] and count < BLOCK:
                block[count] = position
                count += is_left[position] & (signs[rows[position]] == sign)
                position += 1
            for b in range(count):
                row = &X[rows[block[b]], 0]
                for k in range(size):
                    planes[0, k, b] = row[columns[k]] - centre[k]
            for k in range(size):
                combine(&planes[1, k, 0], &transposed[k, 0], k + 1, &planes[0, 0, 0], BLOCK, BLOCK)
            fill(total, 0, BLOCK)
            for g in range(rates.shape[0]):
                k = g * group
                add_descent(total, &planes[1, k, 0], min(group, size - k), &rates[g, 0])
            for b in range(count):
                is_left[block[b]] = not -INFINITY < total[b] < limit


cdef void add_descent(
    double* total, double* point, Py_ssize_t width, const double* rates
) noexcept nogil:
    """From the largest coordinate down, each adds its size times the rate that it adds."""
    cdef double[10][BLOCK] digits
    cdef double[BLOCK] codes
    cdef double unit = 1
    cdef Py_ssize_t j, k, b
    for j in range(width):
        for b in range(BLOCK):
            digits[j][b] = 2 * unit if point[j * BLOCK + b] < 0 else unit
            point[j * BLOCK + b] = fabs(point[j * BLOCK + b])
        unit *= 3
    for j in range(width):
        fill(codes, 0, BLOCK)
        for k in range(j):
            for b in range(BLOCK):
                unit = digits[k][b]
                codes[b] += unit if point[k * BLOCK + b] >= point[j * BLOCK + b] else 0
        for k in range(j + 1, width):
            for b in range(BLOCK):
                unit = digits[k][b]
                codes[b] += unit if point[k * BLOCK + b] > point[j * BLOCK + b] else 0
        for b in range(BLOCK):
            unit = rates[<int32_t>(codes[b] + digits[j][b])] - rates[<int32_t>codes[b]]
            total[b] += point[j * BLOCK + b] * unit
