# rounding: fused
"""The RBF and polynomial kernels in one pass, for vectors of few features, or few nonzero ones.

A tile of rows is transposed so that each feature fills one SIMD block. Each vector's values with
the whole tile are then worked out, and used, without leaving the registers.
"""

import numpy as np

from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uintptr_t
from libc.string cimport memcpy, memset

from psvopt._native.grams cimport add_lines
from psvopt._native.simd cimport (
    BLOCK_BYTES, add, axpy, block, dot, exp2, load, multiply, spread, store, subtract
)

cdef extern from * nogil:
    """
    /* Register by register: a whole block of differences beside the sums would spill. */
    INLINE block add_square(block s, const void *from, block centre, int size) {
        RETURN_BLOCK(
            s.f[i] + (centre.f[i] - load_floats(from, i)) * (centre.f[i] - load_floats(from, i)),
            s.d[i] + (centre.d[i] - load_doubles(from, i)) * (centre.d[i] - load_doubles(from, i)));
    }
    """
    block add_square(block total, const void* source, block centre, int size)

cpdef enum:
    MAX_FEATURES = 96  # a wider tile would not stay in the first cache
    TERMS_A_SUM = 64  # in the vectors' own precision; such sums are then added in double precision


def apply(
    const double[:, ::1] rows, const double[::1] origin, double unit, floating[::1] points,
    const int32_t[::1] columns, const int32_t[::1] starts, floating[::1] halves,
    int degree, double constant, floating[:, ::1] coefficients, floating[:, :] table,
    double[:, ::1] totals,
):
    """Write ``K(points, rows)`` to `table`, or else add ``K(rows, points) @ coefficients`` up.

    With u = `unit` (x - `origin`), the value of a row x with a point v is
    ``(u.v + constant) ** degree``, or for a degree of 0, ``2 ** (constant |u - v|^2 / 2)``.
    Points with `columns` are in CSR, and their distances come from products and from the `halves`
    of their squares. The result then has half of each u's square.
    """
    cdef Py_ssize_t size = sizeof(floating), lanes = BLOCK_BYTES // size, width = rows.shape[1]
    cdef Py_ssize_t outputs = 1 if totals is None else totals.shape[1], start = 0, count, i, j, k
    cdef Py_ssize_t used = table.shape[0] if totals is None else coefficients.shape[0]
    cdef char[::1] room = bytearray((width + outputs + 2) * BLOCK_BYTES)
    cdef double[::1] found = np.zeros(rows.shape[0])
    # Loads that straddle two cache lines would take twice as long.
    cdef floating* tile = <floating*>(<uintptr_t>&room[63] // 64 * 64)
    cdef floating* own = tile + width * lanes
    cdef floating* sums = own + lanes
    cdef block values, terms
    with nogil:
        while start < rows.shape[0]:
            count = min(lanes, rows.shape[0] - start)
            for i in range(count):
                for k in range(width):
                    tile[k * lanes + i] = <floating>(unit * (rows[start + i, k] - origin[k]))
            if halves is not None:
                values = spread(0, size)
                for k in range(width):
                    values = add_square(values, tile + k * lanes, spread(0, size), size)
                store(own, multiply(values, spread(0.5, size), size), size)
                for i in range(count):
                    found[start + i] = own[i]
            for j in range(used):
                if columns is None:
                    values = _dense(tile, &points[j * width], width, degree)
                else:
                    values = _sparse(tile, &points[0], &columns[0], starts[j], starts[j + 1])
                if halves is not None:
                    terms = add(load(own, size), spread(halves[j], size), size)
                    values = multiply(subtract(terms, values, size), spread(2, size), size)
                values = _finished(tile, values, degree, constant)
                if totals is None and count == lanes:
                    store(&table[j, start], values, size)
                    continue
                if totals is None:
                    store(sums, values, size)
                    memcpy(&table[j, start], sums, count * size)
                    continue
                for k in range(outputs):
                    terms = multiply(values, spread(coefficients[j, k], size), size)
                    store(sums + k * lanes, add(load(sums + k * lanes, size), terms, size), size)
                if (j + 1) % TERMS_A_SUM == 0 or j + 1 == used:
                    for k in range(outputs):
                        for i in range(count):
                            totals[start + i, k] += sums[k * lanes + i]
                    memset(sums, 0, outputs * BLOCK_BYTES)
            start += lanes
    return found


cdef inline block _dense(
    floating* tile, floating* point, Py_ssize_t width, int degree
) noexcept nogil:
    """Products, or squared distances from differences, which lose no digits to cancellation."""
    cdef Py_ssize_t size = sizeof(floating), lanes = BLOCK_BYTES // size, k
    cdef block total = spread(0, size), term
    if not degree:
        for k in range(width):
            total = add_square(total, tile + k * lanes, spread(point[k], size), size)
        return total
    for k in range(width):
        term = multiply(load(tile + k * lanes, size), spread(point[k], size), size)
        total = add(total, term, size)
    return total


cdef inline block _sparse(
    floating* tile, floating* values, const int32_t* columns, Py_ssize_t first, Py_ssize_t end
) noexcept nogil:
    cdef Py_ssize_t size = sizeof(floating), lanes = BLOCK_BYTES // size, k
    cdef block total = spread(0, size), term
    for k in range(first, end):
        term = multiply(load(tile + columns[k] * lanes, size), spread(values[k], size), size)
        total = add(total, term, size)
    return total


cdef inline block _finished(floating* kind, block sums, int degree, double constant) noexcept nogil:
    cdef Py_ssize_t size = sizeof(floating)
    if not degree:
        return exp2(multiply(sums, spread(constant / 2, size), size), size)
    cdef block base = add(sums, spread(constant, size), size), power = base
    for _ in range(1, degree):
        power = multiply(power, base, size)
    return power


def add_sums(
    const double[:, ::1] table, const int64_t[::1] rows, const int64_t[::1] starts,
    const double[::1] values, double[:, ::1] normals, double[::1] sums,
):
    """To zeros, the scores without an intercept of problems that lie end to end.

    `table` is the kernel matrix or, if there are `normals` to add up first, the features.
    """
    cdef Py_ssize_t width = table.shape[1], first, count, terms, k, t
    cdef double[::1] factors = np.empty(np.diff(starts).max())
    cdef int32_t[::1] lines = np.empty(len(factors), np.int32)
    with nogil:
        for k in range(starts.shape[0] - 1):
            first, count, terms = starts[k], starts[k + 1] - starts[k], 0
            for t in range(first, first + count):
                factors[terms], lines[terms] = values[t], rows[t]
                terms += values[t] != 0
            if normals is None:
                add_lines(
                    &sums[first], &rows[first], count, &table[0, 0], width,
                    &factors[0], &lines[0], terms,
                )
                continue
            for t in range(terms):
                axpy(&normals[k, 0], factors[t], &table[lines[t], 0], width)
            for t in range(first, first + count):
                sums[t] = dot(&normals[k, 0], &table[rows[t], 0], width)
