# The vector operations of simd.h, and short loops that every module may inline.

cdef extern from "simd.h" nogil:
    enum: BLOCK_BYTES, LEAST_POWER
    ctypedef union block:
        pass
    block load "block_load" (const void* source, int size)
    void store "block_store" (void* target, block a, int size)
    block spread "block_spread" (double value, int size)
    block add "block_add" (block a, block b, int size)
    block subtract "block_subtract" (block a, block b, int size)
    block multiply "block_multiply" (block a, block b, int size)
    # For powers below 100. Those below LEAST_POWER count as that, and NaN stays NaN.
    block exp2 "block_exp2" (block powers, int size)
    double dot "simd_dot" (const double* a, const double* b, Py_ssize_t count)


cdef inline void axpy(double* y, double a, const double* x, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        y[i] += a * x[i]


cdef inline void fill(double* target, double value, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        target[i] = value


cdef inline void copy(double* target, const double* source, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        target[i] = source[i]


cdef inline void combine(
    double* out, const double* factors, Py_ssize_t count,
    const double* lines, Py_ssize_t stride, Py_ssize_t length,
) noexcept nogil:
    """``out = factors @ lines``. Each block of `out` stays in registers until it is complete."""
    cdef Py_ssize_t width = BLOCK_BYTES // 8, first = 0, j
    cdef block total, line
    if length < width:
        fill(out, 0, length)
        for j in range(count):
            axpy(out, factors[j], lines + j * stride, length)
        return
    while first < length:
        first, total = min(first, length - width), spread(0, 8)  # the last two may overlap
        for j in range(count):
            if factors[j] != 0:
                line = load(lines + j * stride + first, 8)
                total = add(total, multiply(line, spread(factors[j], 8), 8), 8)
        store(out + first, total, 8)
        first += width
