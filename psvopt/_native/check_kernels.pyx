# rounding: fused
"""The RBF and polynomial kernels in one pass, for dense rows of few features.

A tile of rows is transposed so that each feature fills one SIMD block. Each vector's values with
the whole tile are then worked out, and used, without leaving the registers.
"""

from cython cimport floating
from libc.stdint cimport uintptr_t
from libc.string cimport memcpy, memset

from psvopt._native.simd cimport BLOCK_BYTES, add, block, exp2, load, multiply, spread, store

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
    const double[:, ::1] rows, const double[::1] origin, double unit, floating[:, ::1] points,
    int degree, double constant, floating[:, ::1] coefficients, floating[:, :] table,
    double[:, ::1] totals,
):
    """Write ``K(points, rows)`` to `table`, or else add ``K(rows, points) @ coefficients`` up.

    With u = `unit` (x - `origin`), the value of a row x with a point v is
    ``(u.v + constant) ** degree``, or for a degree of 0, ``2 ** (constant |u - v|^2)``.
    """
    cdef Py_ssize_t size = sizeof(floating), lanes = BLOCK_BYTES // size, width = rows.shape[1]
    cdef Py_ssize_t outputs = 1 if totals is None else totals.shape[1], start = 0, count, i, j, k
    cdef char[::1] room = bytearray((width + outputs + 1) * BLOCK_BYTES)
    # Loads that straddle two cache lines would take twice as long.
    cdef floating* tile = <floating*>(<uintptr_t>&room[63] // 64 * 64)
    cdef floating* sums = tile + width * lanes
    cdef block values, terms
    with nogil:
        while start < rows.shape[0]:
            count = min(lanes, rows.shape[0] - start)
            for i in range(count):
                for k in range(width):
                    tile[k * lanes + i] = <floating>(unit * (rows[start + i, k] - origin[k]))
            for j in range(points.shape[0]):
                values = _values(tile, &points[j, 0], width, degree, constant)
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
                if (j + 1) % TERMS_A_SUM == 0 or j + 1 == points.shape[0]:
                    for k in range(outputs):
                        for i in range(count):
                            totals[start + i, k] += sums[k * lanes + i]
                    memset(sums, 0, outputs * BLOCK_BYTES)
            start += lanes


cdef inline block _values(
    floating* tile, floating* point, Py_ssize_t width, int degree, double constant
) noexcept nogil:
    """Distances come from differences, which lose no digits to cancellation."""
    cdef Py_ssize_t size = sizeof(floating), lanes = BLOCK_BYTES // size, k
    cdef block total = spread(constant if degree else 0, size), term
    if not degree:
        for k in range(width):
            total = add_square(total, tile + k * lanes, spread(point[k], size), size)
        return exp2(multiply(total, spread(constant, size), size), size)
    for k in range(width):
        term = multiply(load(tile + k * lanes, size), spread(point[k], size), size)
        total = add(total, term, size)
    term = total
    for _ in range(1, degree):
        term = multiply(term, total, size)
    return term
