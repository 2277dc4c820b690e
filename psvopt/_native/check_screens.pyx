# rounding: fused
"""The arithmetic of proofs/rows/screens.py, whose steps 1 to 4 derive the bounds."""

from libc.float cimport DBL_EPSILON as EPSILON
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t

from psvopt._native.simd cimport axpy, combine, fill

import numpy as np

cdef enum:
    BLOCK = 256
cdef double MAX_ERROR = 0.25  # steps 2 to 4
cdef double MIN_RATE = 1e-3  # any bound on w above 0 will do, where the rates are all but 0


def proved_rates(
    const double[:, ::1] T, const double[:, :] inverse, const double[:, :] directions,
    const int64_t[:, :] places, const double[:, :] weights, walls, const double[:] shift,
    Py_ssize_t group, int roundings,
):
    """Each probe's rate and what the shift may cost, or None. `places` are those of its walls."""
    cdef const double[:, ::1] vectors = np.ascontiguousarray(walls.vectors)
    cdef const double[:, :] sizes = walls.sizes
    cdef const double[:] levels = walls.levels
    cdef Py_ssize_t size = T.shape[0], count = directions.shape[0], p, s, j, k
    cdef double rounding = (2 * size + 2 * weights.shape[1] + 7 + roundings) * EPSILON
    cdef double[:, ::1] by_probe = np.zeros((2, count)), by_column = np.zeros((4, size))
    cdef double[::1] rates = by_probe[0], errors = by_probe[1]
    cdef double[::1] reach = by_column[0], spans = by_column[1], line = by_column[2]
    cdef double[::1] moved = by_column[3]
    cdef double steepest = 2 * MIN_RATE, largest = 0, lost = 0, weight, total
    for j in range(size):
        for k in range(size):
            if k < j and T[j, k] != 0:
                return None
            reach[j] += fabs(T[j, k])
    for j in range(size):
        for k in range(size):
            spans[j] += 2 * fabs(inverse[j, k]) * reach[k]
    for j in range(size):  # step 4
        fill(&moved[0], 0, size)
        moved[j], total = -1, 0
        for k in range(size):
            axpy(&moved[0], inverse[j, k], &T[k, 0], size)
            for s in range(k, size):
                total += rounding * fabs(inverse[j, k] * T[k, s]) * spans[s]
        for k in range(size):
            total += fabs(moved[k]) * spans[k]
        if not total <= MAX_ERROR * spans[j]:
            return None
    for p in range(count):  # step 1
        fill(&line[0], 0, size)
        for s in range(weights.shape[1]):
            j, weight = places[p, s], weights[p, s]
            axpy(&line[0], weight, &vectors[j, 0], size)
            rates[p] += weight * (levels[j] + rounding * fabs(levels[j]))
            for k in range(size):
                total = rounding * fabs(vectors[j, k]) + roundings * EPSILON * sizes[j, k]
                errors[p] += weight * total * reach[k]
        combine(&moved[0], &line[0], size, &T[0, 0], size, size)
        total = 0
        for k in range(size):
            errors[p] += fabs(directions[p, k] - moved[k])
            errors[p] += rounding * fabs(directions[p, k]) * spans[k]
            total += fabs(directions[p, k])
        if total == 1:  # step 2
            steepest = max(steepest, 2 * fabs(rates[p]))
            if not errors[p] < MAX_ERROR:
                return None
    for p in range(count):
        rates[p] += steepest * errors[p]
        largest = max(largest, fabs(rates[p]))
    for k in range(size):  # step 3
        lost += steepest * shift[k] * reach[k]
    result = np.asarray(rates) + 2 * group * rounding * largest
    return (result, lost) if lost < MAX_ERROR and np.isfinite(result).all() else None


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
